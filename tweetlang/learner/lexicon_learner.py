"""The default learner: it fits labels by adding a linear correction to the mixture's lexicon.

The correction is trained on soft targets: each post's posterior given its text, code, author and verdict. To
save work, a post is scored only for its few likeliest varieties, which are called its candidates.
"""

from __future__ import annotations

from collections import Counter
from dataclasses import dataclass, replace
from functools import partial
from typing import NamedTuple

import numpy as np
import polars as pl
from numpy.typing import NDArray
from scipy.special import softmax

from tweetlang.classifier import Classifier
from tweetlang.classifier.lexicon import Lexicon
from tweetlang.classifier.word_rows import HEAD
from tweetlang.labels.classes import UNLABELLED, Classes, Values, admitting
from tweetlang.labels.labels import Labels
from tweetlang.labels.memory import Memory, language_of
from tweetlang.labels.posts import Mask, Posts
from tweetlang.languages import UNKNOWN, count_alike, scored_as
from tweetlang.languages.table import is_full, is_listed
from tweetlang.learner import vw
from tweetlang.learner.author_evidence import author_factors
from tweetlang.learner.codes import Codes
from tweetlang.learner.constants import CORRECTION
from tweetlang.learner.correction import Correction, Features
from tweetlang.learner.fit import Fit, Standing
from tweetlang.learner.folds import Folds, Learned
from tweetlang.learner.hashed_learner import rows_to_learn
from tweetlang.mixture.em import TEMPERING
from tweetlang.mixture.stage import Mixture
from tweetlang.runtime.columns import stack
from tweetlang.runtime.progress import Progress
from tweetlang.settings import Settings
from tweetlang.text.batch import chunks, pack
from tweetlang.text.tokenize import Floats

FEWEST_POSTS = 10  # A language with fewer posts is neither corrected nor reported as learned.
FEWEST_FOLDS = 3
TYPICAL_WORDS = 30  # So many of a language's commonest words are used to find its nearest neighbour.
UNSCORED = 20.0  # A label that is not among its post's candidates trails by this many log-odds.
_PART = 500_000  # Posts that are labelled at once.


class Answered(NamedTuple):
    """The answers of a judge who may be wrong, as evidence about the posts."""

    claims: pl.Series  # (post,): its answer, or null
    upheld: pl.Series  # (post,): the same, but only where the answer is more likely right than wrong
    numbers: NDArray[np.int64]  # (post,): its row of `likelihood`
    likelihood: Floats  # (answer, variety), scaled to a maximum of 1. The last row is all 1, for no answer.


@dataclass(eq=False)
class Context:
    """Everything that is known about the posts apart from their texts."""

    mixture: Mixture
    posts: Posts  # These are the mixture's posts, with any verdicts that have come since.
    limits: pl.Series  # See `Labels`.
    answered: Answered | None
    by_author: Floats | None  # See `author_factors`.

    @property
    def claims(self) -> pl.Series:
        """Each post's verdict or, failing that, its answer from the judge."""
        verdicts = self.posts.verdicts
        return verdicts if self.answered is None else verdicts.fill_null(self.answered.claims)

    def of(self, rows: NDArray[np.int64]) -> Codes:
        """Return the evidence about these posts, for each of their candidates."""
        mixture, posts, answered, claims = self.mixture, self.posts, self.answered, self.claims.gather(rows)
        candidates, _ = make_room(mixture.findings.candidates[rows], claims, mixture.varieties)
        candidates, allowed = make_room(candidates, self.limits.gather(rows), mixture.varieties)
        # Verdicts that all name one class, as examples do, would be fitted best by an ever larger bias.
        # They therefore have no say in the correction's strength.
        judged = claims.is_not_null().to_numpy()
        have_a_say = len(np.unique(posts.classes.settled_by(claims)[judged])) > 1
        return Codes(
            *admitting(posts.codes.gather(rows), mixture.varieties, False),
            candidates,
            allowed,
            judged & have_a_say,
            posts.weights[rows] * (have_a_say | ~judged),
            mixture.lexicon.tempering.inverse_temperature,
            None if answered is None else answered.likelihood[answered.numbers[rows, None], candidates],
            1.0 if self.by_author is None else self.by_author[rows],
        )


@dataclass(eq=False)
class CorrectedFit(Fit):
    """A lexicon with one correction for each fold. The matrices are (training post, candidate)."""

    context: Context
    corrections: list[Correction]
    strength: float  # the multiple of the learned weights that held-out folds chose; 0 for none
    candidates: Values  # indices of the mixture's varieties
    log_odds: Floats  # from the text alone, by the correction that did not train on the post
    posterior: Floats  # the probabilities given the context too
    out_of_fold: Standing  # how each label stands in `posterior`
    code_trust: float  # the power to which a code's likelihood is raised

    @property
    def mixture(self) -> Mixture:
        return self.context.mixture

    def answers(self, texts: pl.Series) -> Values:
        lexicon, first = self.mixture.lexicon, self.corrections[0]
        log_odds = np.concatenate([lexicon.log_odds(packed) for packed in chunks(texts)])
        if not any(each.weights.any() for each in self.corrections):
            added = [np.zeros(1, np.float32)] * len(self.corrections)
        else:
            features, columns = Features.of(texts, lexicon, first.keys), first.columns(lexicon.languages)
            added = [features.scores(each.weights)[:, columns].clip(-30, 30) for each in self.corrections]
        used, of_varieties = np.unique(self.classes.of(lexicon.languages), return_inverse=True)
        members = np.eye(len(used), dtype=np.float32)[of_varieties]
        return np.stack([used[(np.exp(log_odds + each) @ members).argmax(axis=1)] for each in added])

    def likeliest_labels(self) -> Values:
        """Return each post's likeliest class, given its corrected scores and its context."""
        count = len(self.labels.values)
        parts = np.array_split(np.arange(count), -(-count // _PART))
        return np.concatenate([self._likeliest_classes(rows) for rows in parts])

    def _likeliest_classes(self, rows: NDArray[np.int64]) -> Values:
        mixture, average, values = self.mixture, self._average, self.labels.values[rows]
        evidence, log_odds = self.context.of(rows), mixture.findings.log_odds[rows]
        is_learned = np.isin(rows, self.rows, assume_unique=True)
        log_odds[is_learned] = self.log_odds[self.rows.searchsorted(rows[is_learned])]
        if not is_learned.all() and average.weights.any():
            features = Features.of(
                mixture.posts.texts.gather(rows[~is_learned]), mixture.lexicon, average.keys
            )
            columns = average.columns(mixture.varieties)[evidence.candidates[~is_learned]]
            log_odds[~is_learned] += np.take_along_axis(features.scores(average.weights), columns, 1)
        classes = self.classes.of(mixture.varieties)[evidence.candidates]
        is_label = _is_label(self.classes, classes, values)
        standing = _standing(classes, is_label, evidence.chances(log_odds, self.code_trust))
        # A code that was too rare to learn has no variety, so the model cannot dispute it.
        return np.where(np.isin(values, self.classes.of(mixture.varieties)), standing.answers(values), values)

    @property
    def _average(self) -> Correction:
        weights = np.mean([each.weights for each in self.corrections], axis=0)
        return replace(self.corrections[0], weights=weights)

    def _classifier(self) -> Classifier:
        mixture = self.mixture
        lexicon = self._average.compiled_into(mixture.lexicon, mixture.words, mixture.grams)
        return Classifier(self.target, lexicon, learned=_learned(lexicon, mixture.posts.memory))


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
        features.words.resize(features.words.shape[0], len(self._start.keys))
        count = max(settings.train.shuffles, FEWEST_FOLDS)
        fold = np.random.default_rng(settings.seed).integers(count, size=len(posts))[posts.writers[rows]]
        self._unjudged: Learned | None = None  # Flipped labels teach nothing, so this is learned only once.
        self._is_repetitive = _is_repetitive(posts)
        languages, self._ties = len(self._start.languages), _ties(mixture, self._start)
        self._folds = Folds(features, fold, count, languages, pool, settings.train, settings.seed)

    def fit(self, labels: Labels, posts: Posts, stage: str, answered: Answered | None = None) -> CorrectedFit:
        """Learn the correction. `posts` are the mixture's, with any verdicts that have come since."""
        self._progress.reset()
        self._progress("correcting the lexicon")
        mixture, rows, folds = self._mixture, self._rows, self._folds
        context = Context(mixture, posts, labels.limits, answered, self._by_author)
        evidence, judged = context.of(rows), context.claims.gather(rows).is_not_null().to_numpy()
        columns = self._start.columns(mixture.varieties)[evidence.candidates]
        classes = posts.classes.of(mixture.varieties)[evidence.candidates]

        def corrected(weights: Floats) -> Floats:
            added = np.take_along_axis(folds.features.scores(weights), columns, 1) if weights.any() else 0
            return mixture.findings.log_odds[rows] + added

        start = corrected(self._start.weights)
        targets = evidence.chances(start)
        likeliest = np.take_along_axis(classes, targets.argmax(axis=1)[:, None], 1)[:, 0]
        values = labels.values.copy()
        values[rows] = np.where(judged | (values[rows] == UNLABELLED), likeliest, values[rows])
        labels = labels.change(values != labels.values, values, stage)
        is_label = _is_label(posts.classes, classes, labels.values[rows])
        importance = posts.weights[rows] * np.where(judged, CORRECTION.verdict_weight, 1)
        # Between two languages with full word lists, a code mostly reveals its users' slang and topics, which
        # say nothing about a post's language. There, only a verdict teaches.
        has_full_list = np.array([*map(is_full, mixture.varieties)])[evidence.candidates]
        both_full = has_full_list & np.take_along_axis(has_full_list, targets.argmax(axis=1)[:, None], 1)
        importance = importance[:, None] * (judged[:, None] | ~both_full)

        tied = np.r_[self._ties, np.int16(-1)][columns]
        importance *= tied == columns  # A language that has no posts here could only ever learn to lose.
        is_unjudged = answered is None and posts is mixture.posts
        learned = (is_unjudged and self._unjudged) or folds.learn(
            tied, start, targets, importance, partial(evidence.strength, self._is_repetitive)
        )
        self._unjudged = learned if is_unjudged else self._unjudged
        sums = (self._start.weights + each[:, self._ties] for each in learned.weights)
        corrections = [replace(self._start, weights=each) for each in sums]

        code_trust = (
            self._settings.mixture.code_trust * evidence.inverse_temperature / TEMPERING.inverse_temperature
        )
        posterior = evidence.chances(learned.log_odds, code_trust)
        in_sample = [softmax(corrected(each.weights), axis=1) for each in corrections]
        return CorrectedFit(
            *(posts.target, posts.classes, "logistic", labels, rows),
            standing=stack([_standing(classes, is_label, each) for each in in_sample]),
            context=context,
            corrections=corrections,
            strength=learned.strength,
            candidates=evidence.candidates,
            log_odds=learned.log_odds,
            posterior=posterior,
            out_of_fold=stack([_standing(classes, is_label, posterior)]),
            code_trust=code_trust,
        )


def make_room(candidates: Values, limits: pl.Series, varieties: list[str]) -> tuple[Values, Mask]:
    """Return the candidates, and whether each post's limit allows each of them.

    Where a limit rules out all of a post's candidates, a variety that it allows replaces the last one.
    """
    numbers, admitted = admitting(limits, varieties, True)
    candidates, unforeseen = candidates.copy(), ~admitted[numbers[:, None], candidates].any(axis=1)
    candidates[unforeseen, -1] = admitted.argmax(axis=1)[numbers[unforeseen]]
    return candidates, admitted[numbers[:, None], candidates]


def _is_repetitive(posts: Posts) -> bool:
    """Tell whether most distinct posts repeat the first or the last three words of an earlier one.

    Such near copies fall into different folds, so a correction that only memorised them would seem to
    generalise. The codes of such a corpus cannot test a correction.
    """
    words = posts.words.filter(posts.is_original).str.strip_chars().str.split(" ")
    start, end = (
        each.list.join(" ").is_first_distinct() for each in (words.list.head(3), words.list.tail(3))
    )
    return bool(2 * (start & end).sum() < len(words))


def _is_label(classes: Classes, candidates: Values, labels: Values) -> Mask:
    """Tell, for each post and candidate, whether the candidate's class is scored as the post's label."""
    return np.array(count_alike(classes.names))[candidates, labels[:, None]]


def _standing(classes: Values, is_label: Mask, probabilities: Floats) -> Standing:
    """Compare each label with the likeliest other class. The arguments are (post, candidate)."""
    rivals = np.take_along_axis(classes, np.where(is_label, -1, probabilities).argmax(axis=1)[:, None], 1)
    sides = is_label, (classes == rivals) & ~is_label
    own, other = ((probabilities * side).sum(axis=1) + 1e-6 for side in sides)
    margins = np.where(is_label.any(axis=1), np.log(own / other), -UNSCORED)
    return Standing(margins.astype(np.float32), rivals[:, 0])


def _commonest(lexicon: Lexicon) -> list[str]:
    """Choose the languages to correct: the lexicon's first ones that have enough posts, and at least one."""
    first = zip(lexicon.languages[:HEAD], lexicon.posts, strict=False)
    common = [language for language, posts in first if posts >= FEWEST_POSTS and language != UNKNOWN]
    return list(dict.fromkeys(map(scored_as, common))) or lexicon.languages[:1]


def _ties(mixture: Mixture, start: Correction) -> Values:
    """Return, for each corrected language, the column of weights in which it learns.

    That is its own, unless only the model that the run started from had posts in it. Such a language shares
    the updates of its nearest neighbour, which would otherwise drift into it with no post to object.
    """
    lexicon, memory, count = mixture.lexicon, mixture.posts.memory, len(start.languages)
    columns, earlier = start.columns(lexicon.languages), start.columns(list(map(language_of, memory.posts)))
    all_posts = np.bincount(columns + 1, lexicon.posts, count + 1)[1:]
    earlier_posts = np.bincount(earlier + 1, list(memory.posts.values()), count + 1)[1:]
    present, ties = all_posts - earlier_posts >= FEWEST_POSTS, np.arange(count, dtype=np.int16)
    for column in np.flatnonzero(~present & present.any()):
        log_odds = lexicon.log_odds(pack([memory.commonest_words(start.languages[column], TYPICAL_WORDS)]))[0]
        neighbours = np.flatnonzero(np.r_[present, False][columns])
        ties[column] = columns[neighbours[log_odds[neighbours].argmax()]]
    return ties


def _learned(lexicon: Lexicon, memory: Memory) -> dict[str, int]:
    """Count the training posts of each language that the user's data taught."""
    posts: Counter[str] = Counter()
    for language, count in zip(lexicon.languages, lexicon.posts.tolist(), strict=True):
        posts[language] += round(count)
    del posts[UNKNOWN]
    return {
        code: count
        for code, count in posts.most_common()
        if count >= FEWEST_POSTS or code in memory.taught or not is_listed(code)
    }
