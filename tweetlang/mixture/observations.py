"""Turns posts, and what an earlier model remembers, into the arrays that the mixture is fitted to.

A *variety* is one way of writing a language, and its *tag* is its name. A post's *code* is the language field
that it came with. Its *limit* is the set of languages allowed by a reviewer's verdict and by the prefilter,
which goes by script or characters. The *memory* holds the counts from an earlier model or a user's words.

The varieties are numbered in this order: those with a shipped word *list*, the *learned* ones, which have
none, and last the *unknown* variety, which takes the posts that no language fits.
"""

from dataclasses import dataclass

import numpy as np
import polars as pl
from numpy.typing import NDArray
from scipy.sparse import csr_array

from tweetlang.constants import CONSTANTS
from tweetlang.labels.classes import claim_table
from tweetlang.labels.memory import language_of
from tweetlang.labels.posts import Mask, Posts
from tweetlang.mixture.expectation import Matrix
from tweetlang.mixture.listed import Listed, ListSpelling, unknown_counts
from tweetlang.mixture.privacy import shared_words
from tweetlang.mixture.select_varieties import Choice
from tweetlang.mixture.spelling import Speller
from tweetlang.mixture.varieties import Varieties
from tweetlang.text.batch import Points
from tweetlang.text.features import Featuriser
from tweetlang.text.tokenize import Floats
from tweetlang.text.vocabulary import Tokens, Vocabulary, places_in, tokenise


@dataclass(eq=False)
class Observations:
    """Everything that stays fixed during EM."""

    posts: Posts
    varieties: Varieties
    tags: list[str]  # The name of each variety but the unknown one.
    vocabulary: Vocabulary  # The words of the posts and of the memory.
    shared: Mask  # (word,): whether a model may store the word. See `privacy.py`.
    list_frequencies: Floats  # (word,): its highest frequency in any shipped list.
    listed_probabilities: csr_array  # (word, variety): its probability by the variety's list.
    speller: Speller  # It has only the lists' n-grams, since others could reveal a word of one post.
    prior_grams: Matrix  # (gram, variety): the n-gram counts of the lists.
    remembered: csr_array  # (word, variety): the word counts of the memory.
    remembered_grams: csr_array  # (gram, variety): its pruned n-gram counts of rare words.
    names: Mask  # (code, variety): whether the code names the variety's language. Row 0 is for no code.
    allowed: Mask  # (limit, variety): whether a verdict or the prefilter allows it. Row 0 is for no limit.
    not_latin: Mask  # (variety,): whether it is learned from posts in a script other than Latin.
    # The remaining fields have an entry for each post.
    tokens: Tokens
    codes: Points  # A row of `names`.
    limits: Points  # A row of `allowed`.
    seeds: Points  # The variety that the post starts in, or -1.
    is_latin: Mask

    def by_variety(self, values: dict[str, float]) -> NDArray[np.float64]:
        """Turn a dictionary by tag into a (variety,) array, with 0 for the varieties that it lacks."""
        return np.array([*(values.get(tag, 0) for tag in self.tags), 0], float)


def observe(
    posts: Posts, limits: pl.Series, lists: Listed, base: ListSpelling, choice: Choice, featuriser: Featuriser
) -> Observations:
    """Tokenise the posts, and set up the varieties in `choice`.

    `limits` has, for each post, the languages that a verdict or the prefilter allows, or null for any.
    `lists` holds all the word lists, and `base` is the character n-gram model that was fitted to them.
    """
    memory, features = posts.memory, featuriser.settings
    varieties = Varieties(lists.take(choice.listed), list(map(language_of, choice.learned)), features)
    tags = [*varieties.listed.tags, *choice.learned]

    # Each remembered word is tokenised as one more text after the posts, so that all share one vocabulary.
    # `Tokens` is in compressed sparse row form: text n has the tokens from `bounds[n]` to `bounds[n + 1]`.
    # So the posts' tokens are those before `end`, and the memory's are the rest.
    together, vocabulary = tokenise(pl.concat([posts.texts, memory.counts["word"]]), featuriser)
    end = together.bounds[len(posts)]
    tokens = Tokens(together.bounds[: len(posts) + 1], together.words[:end], together.weights[:end])
    # A remembered word may give several tokens, each of which gets that word's variety and count.
    tokens_each = np.diff(together.bounds[len(posts) :])
    cells = together.words[end:], np.repeat(_columns(memory.counts, tags), tokens_each)
    counts = np.repeat(memory.counts["count"].to_numpy(), tokens_each)
    remembered = csr_array((counts, cells), (vocabulary.size, len(varieties)), np.float32)
    # A model may store the words that several people used, and those that are in the memory.
    shared = shared_words(posts, tokens, vocabulary.size)
    shared[together.words[end:]] = True

    in_lists = lists.frequencies_at(lists.find(vocabulary.keys))

    # The prior n-gram counts of a listed variety are its list's. These varieties come first, and their number
    # is `varieties.lists`. The learned varieties and the unknown one, which is last, derive theirs from
    # `background`, the counts of an average list.
    speller, _, list_counts, background = base
    prior_grams = np.zeros((len(background), len(varieties)), np.float32)
    prior_grams[:, : varieties.lists] = list_counts[choice.listed].T.toarray(order="C")
    prior_grams[:, varieties.is_learned] = CONSTANTS.learned_background * background[:, None]
    prior_grams[:, -1] = unknown_counts(background)
    # Remembered n-grams that the speller has no row for are dropped.
    rows = places_in(speller.grams.keys, memory.spelling["key"].to_numpy())
    cells = rows[rows >= 0], _columns(memory.spelling, tags)[rows >= 0]
    remembered_grams = csr_array((memory.spelling["count"].to_numpy()[rows >= 0], cells), prior_grams.shape)

    # Turn the posts' codes, and then their limits, into a row for each post in a small boolean table.
    code_rows, names = claim_table(posts.codes, varieties.languages, are_verdicts=False)
    limit_rows, allowed = claim_table(limits, varieties.languages, are_verdicts=True)
    # A limit that allows none of the varieties sends its posts to the unknown one.
    allowed[~allowed.any(axis=1), -1] = True
    return Observations(
        posts=posts,
        varieties=varieties,
        tags=tags,
        vocabulary=vocabulary,
        shared=shared,
        list_frequencies=in_lists.max(axis=1).toarray(),
        listed_probabilities=varieties.listed_probabilities(in_lists[:, choice.listed]),
        speller=speller,
        prior_grams=prior_grams,
        remembered=remembered,
        remembered_grams=remembered_grams,
        names=names,
        allowed=allowed,
        not_latin=np.array([*(tag in choice.learned and "-Latn-" not in tag for tag in tags), False]),
        tokens=tokens,
        codes=code_rows,
        limits=limit_rows,
        seeds=np.where(choice.seeds < 0, np.int32(-1), choice.seeds + np.int32(varieties.lists)),
        is_latin=choice.is_latin,
    )


def _columns(table: pl.DataFrame, tags: list[str]) -> NDArray[np.integer]:
    """Return the number of the variety in each row of one of the memory's tables."""
    return table["variety"].cast(pl.Enum(tags)).to_physical().to_numpy()
