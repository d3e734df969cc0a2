"""The default learner, which trains a linear *correction* on top of the mixture's lexicon.

The *lexicon* holds each word's and character n-gram's log-odds for every *variety*, which is one way of
writing a language. To save work, a post is scored only for its few likeliest varieties, its *candidates*.

The correction is trained on soft targets: each post's posterior given its text and its *context*, which is
its language field (its *code*), its author, and any verdict or answer from a judge. The posts' current labels
are only compared with the result, so flipping a label teaches this learner nothing.

A *judge* is a field, function or language model that the run asks, and its answers are weighed. A *verdict*
is an answer that counts as a fact, as a person's does. Either kind is a *claim* about a post's language.

The correction is scaled by a factor, its *strength*, which is chosen on held-out folds and is 0 if it does
not help. Its weights have a *column* for each language that is corrected, and -1 stands for no column. A
label's *standing* is its margin in log-odds over the likeliest other class, its *rival*.
"""

from dataclasses import dataclass, replace
from functools import partial

import numpy as np
import polars as pl
from scipy.special import softmax

from tweetlang.classifier import Classifier
from tweetlang.classifier.lexicon import Lexicon
from tweetlang.classifier.word_rows import HEAD
from tweetlang.constants import CONSTANTS
from tweetlang.labels.classes import UNLABELLED, Classes, Values
from tweetlang.labels.labels import Labels
from tweetlang.labels.memory import language_of
from tweetlang.labels.posts import Posts
from tweetlang.languages import UNKNOWN, scored_as
from tweetlang.learner import vw
from tweetlang.learner.author_evidence import author_factors
from tweetlang.learner.context import Answered, Context
from tweetlang.learner.corrected_lexicon import FEWEST_POSTS, CorrectedLexicon
from tweetlang.learner.correction import Correction, Features
from tweetlang.learner.fit import Fit, Standing
from tweetlang.learner.folds import Folds
from tweetlang.learner.hashed_learner import rows_to_learn
from tweetlang.mixture.em import TEMPERING
from tweetlang.mixture.stage import Mixture
from tweetlang.runtime.columns import stack
from tweetlang.runtime.progress import Progress
from tweetlang.settings import Settings
from tweetlang.text.batch import pack
from tweetlang.text.tokenize import Floats

FEWEST_FOLDS = 3
TYPICAL_WORDS = 30  # So many of a language's commonest words are used to find its nearest neighbour.
UNSCORED = 20.0  # A label that is not among its post's candidates trails by this many log-odds.
_PART = 500_000  # Posts that are labelled at once.


@dataclass(eq=False)
class CorrectedFit(Fit):
    """A corrected lexicon, and how the labels stand against it."""

    model: CorrectedLexicon
    out_of_fold: Standing  # How each label stands in `model.posterior`.

    @property
    def classifier(self) -> Classifier:
        return self.model.classifier

    def answers(self, texts: pl.Series) -> Values:
        return self.model.answers(texts)

    def likeliest_labels(self) -> Values:
        """Return each post's likeliest class, given its corrected scores and its context."""
        values, class_of = self.labels.values.copy(), self.classes.of(self.model.context.mixture.varieties)
        for rows in np.array_split(np.arange(len(values)), -(-len(values) // _PART)):
            candidates, posterior = self.model.posterior_of(rows)
            labels = values[rows]
            best = _standing(self.classes, class_of[candidates], labels, posterior).answers(labels)
            # A code that was too rare to learn has no variety, so the model cannot dispute it.
            values[rows] = np.where(np.isin(labels, class_of), best, labels)
        return values


class Corrector:
    """Fits any number of label sets for the posts of one mixture, and shares their features between fits."""

    def __init__(self, mixture: Mixture, settings: Settings, pool: vw.Pool, progress: Progress) -> None:
        self._mixture, self._settings, self._progress = mixture, settings, progress
        posts = mixture.posts
        self._by_author = author_factors(mixture) if settings.authors else None
        self._rows = rows = rows_to_learn(posts, settings.train.most_posts)
        progress(f"finding the features of {len(rows):,} posts")
        features = Features.of(posts.texts.gather(rows), mixture.lexicon)
        # This is all zeros, unless the run starts from an earlier model.
        self._start = Correction.recalled(posts.memory.correction, _commonest(mixture.lexicon), features.keys)
        # Add empty columns for the features that only the earlier model's correction has.
        features.words.resize(features.words.shape[0], len(self._start.keys))
        count, rng = max(settings.train.shuffles, FEWEST_FOLDS), np.random.default_rng(settings.seed)
        # Folds are drawn by author, so that one author's posts are never on both sides of a split.
        fold = rng.integers(count, size=len(posts))[posts.author_numbers[rows]]
        self._unjudged: CorrectedLexicon | None = None  # The model without new verdicts or answers.
        self._is_repetitive = _is_repetitive(posts)
        languages, self._ties = len(self._start.languages), _ties(mixture, self._start)
        self._folds = Folds(features, fold, count, languages, pool, settings.train, settings.seed)

    def fit(self, labels: Labels, posts: Posts, stage: str, answered: Answered | None = None) -> CorrectedFit:
        """Learn the correction. `posts` are the mixture's, with any verdicts that have come since.

        A training post that has a verdict, an answer or no label gets the likeliest class as its label.
        """
        context = Context(self._mixture, posts, labels.limits, answered, self._by_author)
        # Without new verdicts or answers the targets are the same as before, so the model is reused.
        if answered is None and posts is self._mixture.posts:
            model = self._unjudged = self._unjudged or self._learn(context)
        else:
            model = self._learn(context)
        # `classes` is (training post, candidate): the class of each candidate.
        rows, classes = self._rows, posts.classes.of(self._mixture.varieties)[model.candidates]
        likeliest = np.take_along_axis(classes, model.targets.argmax(axis=1)[:, None], 1)[:, 0]
        values, is_judged = labels.values.copy(), context.claims.is_not_null().to_numpy()
        values[rows] = np.where((is_judged | (values == UNLABELLED))[rows], likeliest, values[rows])
        labels = labels.change(values != labels.values, values, stage)
        # Compare the labels with each fold's text-only prediction, and with the held-out posterior.
        stand = partial(_standing, posts.classes, classes, labels.values[rows])
        in_sample, out_of_fold = stack([*map(stand, model.in_sample)]), stack([stand(model.posterior)])
        loss = "logistic"
        return CorrectedFit(posts.target, posts.classes, loss, labels, rows, in_sample, model, out_of_fold)

    def _learn(self, context: Context) -> CorrectedLexicon:
        """Train a correction on each fold, towards the posteriors that the context gives."""
        self._progress.reset()
        self._progress("correcting the lexicon")
        mixture, rows, folds, evidence = self._mixture, self._rows, self._folds, context.of(self._rows)
        columns = self._start.columns(mixture.varieties)[evidence.candidates]

        def corrected(weights: Floats) -> Floats:
            """Return the (post, candidate) log-odds of the mixture, plus a correction's scores."""
            added = np.take_along_axis(folds.features.scores(weights), columns, 1) if weights.any() else 0
            return mixture.findings.log_odds[rows] + added

        start = corrected(self._start.weights)
        # A language that only an earlier model had posts in is *tied*: it learns in the column of a similar
        # language (see `_ties`). `tied` has each candidate's column. The appended -1 keeps -1 as is.
        targets, tied = evidence.posterior(start), np.r_[self._ties, np.int16(-1)][columns]
        # No post here is in a tied language, so comparing with it would only ever lower its weights.
        importance = self._importance(context, evidence.candidates, targets) * (tied == columns)
        strength_of = partial(evidence.strength, self._is_repetitive)
        learned = folds.learn(tied, start, targets, importance, strength_of)
        # Each fold's final weights are the earlier model's plus the new ones, which tied languages copy.
        sums = [self._start.weights + each[:, self._ties] for each in learned.weights]
        # The mixture weighed each code against log-odds of the text that had one inverse temperature. The
        # lexicon is calibrated with another, so the code's weight is scaled alike to keep their balance.
        code_trust = self._settings.mixture.code_trust
        trust = code_trust * evidence.inverse_temperature / TEMPERING.inverse_temperature
        return CorrectedLexicon(
            context,
            rows,
            corrections=[replace(self._start, weights=each) for each in sums],
            strength=learned.strength,
            code_trust=trust,
            candidates=evidence.candidates,
            targets=targets,
            in_sample=[softmax(corrected(each), axis=1) for each in sums],
            log_odds=learned.log_odds,
            posterior=evidence.posterior(learned.log_odds, trust),
        )

    def _importance(self, context: Context, candidates: Values, targets: Floats) -> Floats:
        """Return the (post, candidate) weight of comparing each candidate with its post's likeliest.

        A judged post always teaches. Any other teaches through its code and its author, with two exceptions.
        Between two varieties with full word lists, a code mostly reveals its users' slang and topics, which
        say nothing about a post's language. And once the codes have failed to give a useful correction, they
        are kept out of the corrections that are learned from a judge's answers.
        """
        is_judged = context.claims.gather(self._rows).is_not_null().to_numpy()[:, None]
        has_full_list = self._mixture.has_full_list[candidates]
        both_full = has_full_list & np.take_along_axis(has_full_list, targets.argmax(axis=1)[:, None], 1)
        codes_teach = ~both_full & (self._unjudged is None or self._unjudged.strength > 0)
        weights = np.where(is_judged, CONSTANTS.verdict_weight, codes_teach)
        return context.posts.weights[self._rows, None] * weights


def _is_repetitive(posts: Posts) -> bool:
    """Tell whether most distinct posts repeat the first or the last three words of an earlier one.

    Such near copies fall into different folds, so a correction that only memorised them would seem to
    generalise. The codes of such a corpus cannot test a correction.
    """
    words = posts.words.filter(posts.is_original).str.strip_chars().str.split(" ")
    # For each post, whether its first three words, and its last three, are seen there for the first time.
    start = words.list.head(3).list.join(" ").is_first_distinct()
    end = words.list.tail(3).list.join(" ").is_first_distinct()
    return bool(2 * (start & end).sum() < len(words))


def _standing(names: Classes, classes: Values, labels: Values, probabilities: Floats) -> Standing:
    """Compare each post's label with its likeliest other class.

    `classes` and `probabilities` are (post, candidate). A close relative of the label counts as the label.
    """
    is_label = names.alike[classes, labels[:, None]]
    rivals = np.take_along_axis(classes, np.where(is_label, -1, probabilities).argmax(axis=1)[:, None], 1)
    # The margin is the log of the ratio of two sums: the label's candidates', and the rival's.
    sides = is_label, (classes == rivals) & ~is_label
    own, other = ((probabilities * side).sum(axis=1) + 1e-6 for side in sides)
    margins = np.where(is_label.any(axis=1), np.log(own / other), -UNSCORED)
    return Standing(margins.astype(np.float32), rivals[:, 0])


def _commonest(lexicon: Lexicon) -> list[str]:
    """Choose the languages to correct: the lexicon's first ones that have enough posts, and at least one."""
    # A lexicon's first `HEAD` varieties are the target, the unknown one and the commonest.
    first = zip(lexicon.languages[:HEAD], lexicon.posts, strict=False)
    common = [language for language, posts in first if posts >= FEWEST_POSTS and language != UNKNOWN]
    return list(dict.fromkeys(map(scored_as, common))) or lexicon.languages[:1]


def _ties(mixture: Mixture, start: Correction) -> Values:
    """Return, for each corrected language, the column of weights in which it learns.

    That is its own, unless only the model that the run started from had posts in it. Such a language shares
    the updates of its nearest neighbour. Otherwise the neighbour's weights would grow on the words that the
    two share, and with no posts to push back, the absent language would lose them.
    """
    lexicon, memory, count = mixture.lexicon, mixture.posts.memory, len(start.languages)
    columns, earlier = start.columns(lexicon.languages), start.columns(list(map(language_of, memory.posts)))
    # The lexicon's counts include the earlier model's posts. `present` marks the languages with enough new
    # ones. The shift by 1 drops the varieties that have no column.
    all_posts = np.bincount(columns + 1, lexicon.posts, count + 1)[1:]
    earlier_posts = np.bincount(earlier + 1, list(memory.posts.values()), count + 1)[1:]
    present, ties = all_posts - earlier_posts >= FEWEST_POSTS, np.arange(count, dtype=np.int16)
    for column in np.flatnonzero(~present & present.any()):
        # The nearest neighbour is the present language that best fits this one's commonest words.
        log_odds = lexicon.log_odds(pack([memory.commonest_words(start.languages[column], TYPICAL_WORDS)]))[0]
        # These are the varieties of the present languages. The appended False serves the column -1.
        neighbours = np.flatnonzero(np.r_[present, False][columns])
        ties[column] = columns[neighbours[log_odds[neighbours].argmax()]]
    return ties
