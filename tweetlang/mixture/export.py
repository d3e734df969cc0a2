"""Compiles a fitted mixture into a `Lexicon`: the tables from which a classifier scores a text.

Each stored word gets a row with the evidence that the E step would find for a post of just that word. The
spelling model becomes a row for each n-gram. The lexicon sees only the text, not the language field.

*Evidence* is a log-likelihood ratio for each *variety*, which is one way of writing a language. The *spelling
model* is the character n-gram model that scores the words without a row. The *lists* are the shipped word
lists, and the *corpus* is the posts that the mixture was fitted to. The spelling model holds *costs*, which
are negative log-probabilities in integer steps, `STEPS` to a unit.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy.sparse import csr_array, vstack

from tweetlang.classifier.evidence import UNLISTED
from tweetlang.classifier.gram_rows import SCRIPTS, GramRows, pack_grams
from tweetlang.classifier.lexicon import Lexicon
from tweetlang.classifier.word_rows import HEAD, pack_words
from tweetlang.constants import CONSTANTS
from tweetlang.languages import ALL, UNKNOWN, same_language
from tweetlang.languages.table import VARIETIES
from tweetlang.mixture.em import TEMPERING
from tweetlang.mixture.estimate import Estimate
from tweetlang.mixture.expectation import Matrix, OwnCounts, VarietyWeights, WordProbabilities, add_evidence
from tweetlang.mixture.spelling import STEPS
from tweetlang.mixture.varieties import word_priors
from tweetlang.text.features import Featuriser
from tweetlang.text.tokenize import Floats, Keys
from tweetlang.text.vocabulary import Tokens, Vocabulary

# The n-gram table of a script has a column for a variety if the variety's probability of that script's
# letters is at least this fraction of the highest among all varieties.
WRITES_IN = 0.1


class Exported(NamedTuple):
    """A lexicon, and how it relates to the mixture."""

    lexicon: Lexicon
    words: Vocabulary  # The words of its rows, from row 1 on.
    varieties: NDArray[np.int64]  # For each of its varieties, the number in the mixture.


def export(
    model: Estimate, featuriser: Featuriser, target: str, workers: int = 1, least_shares: ArrayLike = 0
) -> Exported:
    """Compile the model into a lexicon for one `target` language, or for `ALL`. It changes `model.costs`.

    `least_shares` is a (variety,) lower limit for the prior probabilities.
    """
    varieties, settings, speller = model.varieties, model.settings, model.speller
    # A mixture that has seen no post gives the *starter*, the classifier that ships with tweetlang.
    for_all = CONSTANTS.for_all if model.posts.any() else CONSTANTS.for_starter
    calibration = for_all if target == ALL else CONSTANTS.for_one
    evenness = calibration.evenness if settings.evenness is None else settings.evenness
    # The prior is smoothed towards the world's shares, as later posts will hold languages that these lack.
    world = varieties.world_shares**CONSTANTS.world_share_power
    shares = np.maximum((model.shares + evenness * world / world.sum()) / (1 + evenness), least_shares)
    weights, is_target = model.weights(shares), varieties.named(same_language(target))
    # Let the catch-all variety, `UNKNOWN`, win the texts that fit no language well.
    speller.fit_unknown(model.costs, varieties.fits)
    # The lexicon's first columns go to the target and the catch-all variety, and then to the commonest
    # varieties.
    rank = np.where(is_target | varieties.named([UNKNOWN]), np.inf, model.shares)
    gram_rows, gram_keys, order = _gram_rows(model, rank)

    # `in_lists` has the chosen words' (word, variety) probabilities, and `in_corpus` their corpus rows.
    words, in_lists, in_corpus, worth = _choose_words(model, weights)
    # Row -1 of the padded counts is empty, and serves the words that the corpus lacks.
    counts = vstack([model.corpus.counts, csr_array((1, len(order)), dtype=np.float32)], "csr")[in_corpus]
    # Add the corpus's counts to the lists' probabilities. They are divided by `weights.prior`, because the E
    # step multiplies the sum by it.
    whole = in_lists + counts.multiply(weights.per_count / weights.prior)
    word_rows, kept = pack_words(_evidence(model, weights, words, whole, order), worth, len(order), workers)

    # The probability of a word without a row: the list's spelled share, plus the corpus's unstored words.
    unstored = np.maximum(model.words - counts.sum(axis=0), 0)
    spelled = weights.prior * (1 - varieties.coverage) + weights.per_count * unstored
    # The log prior has penalties for the catch-all variety, and for varieties that have no list and of which
    # the corpus has few words.
    prior = np.log(shares * np.where(is_target, settings.target_weight, 1)) - varieties.penalty
    prior = calibration.prior_scale * prior - model.new_penalty
    # These are the rows PRIOR, UNLISTED, SHARE and FLOOR that `classifier.evidence` describes.
    numbers = np.stack([prior, *map(np.log, (spelled * shares, shares, model.borrowing))], dtype=np.float32)
    # English has the most words to learn from, so a word without a row is seldom English, and English is
    # penalised for such words. There is no penalty if the target is another single language, because a target
    # such as Nigerian Pidgin would then take English posts.
    if words.size and target in (ALL, "en"):
        numbers[UNLISTED, weights.english] += calibration.english_spelled
    lexicon = Lexicon(
        featuriser,
        [varieties.languages[each] for each in order],
        words.keys[kept],
        word_rows,
        gram_keys,
        gram_rows,
        numbers.take(order, axis=1),
        order.tolist().index(weights.english),
        TEMPERING._replace(inverse_temperature=calibration.word_scale * TEMPERING.inverse_temperature),
        model.posts[order].astype(np.float32),
        unknown=int(order.argmax()),  # The catch-all variety is the mixture's last.
        order=speller.max_n,
    )
    return Exported(lexicon, words.take(kept), order)


def _gram_rows(model: Estimate, rank: Floats) -> tuple[GramRows, Keys, NDArray[np.int64]]:
    """Pack the spelling model. Return its rows, their keys, and the order of the lexicon's varieties.

    The varieties of highest `rank` come first. The others are sorted by script, so that the table of one
    script needs only a few blocks of columns.
    """
    # `best` is each n-gram's lowest cost in any variety, and `rows` is (n-gram, variety).
    speller, best = model.speller, model.costs.min(axis=1, keepdims=True)
    rows = model.costs - best
    rows = np.negative(rows.clip(max=128, out=rows), out=rows).view(np.int8)  # Log-odds against the best.
    # An n-gram of order 0 stands for any letter of one script, so its row shows which varieties use that
    # script.
    of_scripts = np.flatnonzero(speller.grams.orders == 0)[1:]  # The first is for the end of a word.
    scripts, used = np.zeros(len(rows), np.int64), np.zeros((SCRIPTS, len(rank)), bool)  # (script, variety)
    scripts[of_scripts] = np.arange(len(of_scripts))
    used[1 : len(of_scripts)] = rows[of_scripts[1:]] >= STEPS * np.log(WRITES_IN)
    for _ in range(speller.max_n):  # A gram at the end of a word has the script of the letters before it.
        scripts = np.maximum.reduce([scripts, scripts[speller.shorter], scripts[speller.history]])
    # `head` fills the first block of columns. Each other variety is sorted by the first script that it uses.
    head, others = np.split(np.argsort(-rank, kind="stable"), [HEAD])
    order = np.r_[head, others[np.argsort(used[:, others].argmax(axis=0), kind="stable")]]
    # An n-gram's parent, against which its row is stored, is its suffix if that is in the same script.
    parents = np.where(scripts[speller.shorter] == scripts, speller.shorter, np.int32(0))
    gram_rows, kept = pack_grams(rows, STEPS, order, scripts, parents, used[:, order])
    return gram_rows, speller.grams.keys[kept], order


def _choose_words(
    model: Estimate, weights: VarietyWeights
) -> tuple[Vocabulary, csr_array, NDArray[np.int32], Floats]:
    """Choose the `mixture.vocabulary` words that get a row, from the lists and the corpus's shared words.

    A word is *shared* if `mixture.privacy` allows a model to store it. The words of highest *worth* are
    chosen. Worth is the word's frequency summed over the varieties, each weighted by its share raised to a
    power below 1, so that the words of rare varieties get rows too.

    Return the words, their (word, variety) probabilities in the lists, each one's place in the corpus or -1,
    and their worth.
    """
    varieties, listed, (corpus, shared, counts) = model.varieties, model.varieties.listed, model.corpus
    # The candidates are the listed words, followed by the words that only the corpus has.
    # `places` maps each corpus word to its candidate, and `in_corpus` maps back, with -1 for none.
    places = listed.find(corpus.keys)
    unlisted = np.flatnonzero(places < 0)
    places[unlisted] = listed.vocabulary.size + np.arange(len(unlisted))
    in_corpus = np.full(listed.vocabulary.size + len(unlisted), -1, np.int32)
    in_corpus[places] = np.arange(corpus.size)

    def frequencies(shares: Floats) -> Floats:
        """Return each candidate's frequency in the lists and the corpus, given each variety's weight."""
        in_lists = (shares * varieties.coverage)[: varieties.lists] @ listed.frequencies
        total = np.pad(in_lists[:-1], (0, len(unlisted)))
        total[places] += counts @ (weights.per_count * shares) * shared
        return total

    favour = weights.share**CONSTANTS.row_share_power
    favour[: varieties.lists] *= [VARIETIES[tag].row_weight for tag in listed.tags]
    worth = frequencies(favour)
    count = min(model.settings.vocabulary, int(np.count_nonzero(worth)))
    # Take the `count` candidates of highest worth. A stable sort breaks the ties at the cutoff by position.
    best = np.flatnonzero(worth >= np.partition(worth, -count)[-count])
    best = np.sort(best[np.argsort(-worth[best], kind="stable")[:count]])
    is_listed = best < listed.vocabulary.size
    words = listed.vocabulary.take(best[is_listed]).join(corpus.take(in_corpus[best[~is_listed]]))
    # Frequent words come first, which keeps their rows close together in the processor's cache.
    order = np.argsort(-frequencies(model.shares)[best], kind="stable")
    in_lists = varieties.listed_probabilities(listed.frequencies_at(np.where(is_listed, best, -1)[order]))
    return words.take(order), in_lists, in_corpus[best[order]], worth[best[order]]


def _evidence(
    model: Estimate, weights: VarietyWeights, words: Vocabulary, whole: csr_array, order: NDArray[np.int64]
) -> Callable[[NDArray[np.int64]], Matrix]:
    """Return a function that gives the E step's evidence for some of the words, each alone in a post.

    `whole` has the words' probabilities in the lists and in the corpus. The evidence is (word, variety), with
    the varieties in the given `order`.
    """
    model.costs, whole = model.costs.take(order, axis=1), whole[:, order]
    spelled, english = 1 - model.varieties.coverage[order], order.tolist().index(weights.english)
    # Reorder each array of weights. The last field is the number of the English variety.
    ordered = VarietyWeights._make([*(each.take(order, axis=-1) for each in weights[:-1]), english])

    def evidence_of(some: NDArray[np.int64]) -> Matrix:
        own, ones = words.take(some), np.ones(len(some), np.float32)
        numbers = np.arange(len(some), dtype=np.int32)
        prior, scales = word_priors(own, whole[some], spelled, model.speller, model.costs)
        # The counts are already in the prior, so a scale of 0 switches off those that the E step would add.
        probabilities = WordProbabilities(prior, prior, 0 * scales, own.spans, own.trusts)
        # Each word is a post of its own, and has no counts of its own for leave-one-out to subtract.
        posts, nothing = Tokens(np.arange(len(some) + 1), numbers, ones), OwnCounts(0 * numbers, 0 * ones)
        evidence = np.zeros_like(prior)
        add_evidence(posts, probabilities, ordered, nothing, evidence[0].copy(), ones.copy(), evidence)
        return evidence

    return evidence_of
