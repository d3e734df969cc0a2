"""Fit labels by correcting the mixture's lexicon: first from all labels, then from verdicts alone."""

from __future__ import annotations

from collections import Counter
from dataclasses import dataclass, replace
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
from tweetlang.languages.table import is_listed
from tweetlang.learner import vw
from tweetlang.learner.author_evidence import author_factors
from tweetlang.learner.codes import Codes
from tweetlang.learner.correction import Correction, Features
from tweetlang.learner.fit import Fit, Standing
from tweetlang.learner.folds import FROM_LABELS, FROM_VERDICTS, Folds
from tweetlang.learner.hashed_learner import rows_to_learn
from tweetlang.mixture.em import TEMPERING
from tweetlang.mixture.stage import Mixture
from tweetlang.runtime.columns import stack
from tweetlang.runtime.progress import Progress
from tweetlang.settings import Settings
from tweetlang.text.batch import chunks, pack
from tweetlang.text.tokenize import Floats

FEWEST_POSTS = 10  # for a language to be corrected, and to count as learned
FEWEST_FOLDS = 3
TYPICAL_WORDS = 30  # of a language, by which its nearest neighbour is found
UNWEIGHED = 20.0  # log-odds by which a label trails that is none of its post's candidates
VERDICT = 3.0  # the importance of a verdict, where another post has 1
_PART = 500_000  # posts that are labelled at once


class Answered(NamedTuple):
    """The answers of a judge who may be wrong, as evidence about the posts."""

    claims: pl.Series  # each post's answer, or null
    upheld: pl.Series  # the same, where the answer is more likely right than wrong
    numbers: NDArray[np.int64]  # each post's row of `likelihood`
    likelihood: Floats  # answer x variety, with 1 at its highest; the last row is all ones, for no answer


@dataclass(eq=False)
class CorrectedFit(Fit):
    """One correction for each fold. The arrays are learned post x candidate."""

    mixture: Mixture
    posts: Posts  # the mixture's, with the verdicts that have come since
    corrections: list[Correction]
    strengths: tuple[float, float]  # of the part from labels, and of that from verdicts
    candidates: Values  # the mixture's varieties
    by_words: Floats  # their probabilities, by the correction that left the post out
    chances: Floats  # the same, given the post's code and verdict too
    out_of_fold: Standing  # of each label, by those
    code_trust: float
    answered: Answered | None
    by_author: Floats | None

    def answers(self, texts: pl.Series) -> Values:
        lexicon, first = self.mixture.lexicon, self.corrections[0]
        log_odds = np.concatenate([lexicon.log_odds(packed) for packed in chunks(texts)])
        features, columns = Features.of(texts, lexicon, first.keys), first.columns(lexicon.languages)
        used, of_varieties = np.unique(self.classes.of(lexicon.languages), return_inverse=True)
        members = np.eye(len(used), dtype=np.float32)[of_varieties]
        odds = (
            np.exp(log_odds + features.scores(each.weights)[:, columns].clip(-30, 30))
            for each in self.corrections
        )
        return np.stack([used[(each @ members).argmax(axis=1)] for each in odds])

    def likeliest_labels(self) -> Values:
        """Return each post's likeliest class by its corrected scores, its code and the judge's answer."""
        if not any(self.strengths) and self.answered is None and self.by_author is None:
            return self.labels.values  # Nothing is known that the mixture and the rounds did not use.
        parts = np.array_split(np.arange(len(self.posts)), -(-len(self.posts) // _PART))
        return np.concatenate([self._likeliest_classes(rows) for rows in parts])

    def _likeliest_classes(self, rows: NDArray[np.int64]) -> Values:
        mixture, average, values = self.mixture, self._average, self.labels.values[rows]
        model = _codes(mixture, self.posts, self.labels, self.answered, self.by_author, rows)
        log_odds, is_learned = mixture.findings.log_odds[rows], np.isin(rows, self.rows, assume_unique=True)
        places = self.rows.searchsorted(rows[is_learned])
        log_odds[is_learned] = np.log(np.maximum(self.by_words[places], 1e-30))
        if not is_learned.all():
            features = Features.of(self.posts.texts.gather(rows[~is_learned]), mixture.lexicon, average.keys)
            columns = average.columns(mixture.varieties)[model.candidates[~is_learned]]
            log_odds[~is_learned] += np.take_along_axis(features.scores(average.weights), columns, 1)
        classes = self.classes.of(mixture.varieties)[model.candidates]
        is_label = _is_label(self.classes, classes, values)
        standing = _standing(classes, is_label, model.chances(log_odds, self.code_trust))
        return np.where(is_label.any(axis=1), standing.answers(values), values)

    @property
    def _average(self) -> Correction:
        return replace(
            self.corrections[0], weights=np.mean([each.weights for each in self.corrections], axis=0)
        )

    def _classifier(self) -> Classifier:
        mixture = self.mixture
        lexicon = self._average.compiled_into(mixture.lexicon, mixture.words, mixture.grams)
        return Classifier(self.target, lexicon, learned=_learned(lexicon, mixture.posts.memory))


class Corrector:
    """Fits sets of labels for the posts of one mixture."""

    def __init__(self, mixture: Mixture, settings: Settings, pool: vw.Pool, progress: Progress) -> None:
        self._mixture, self._settings, self._progress = mixture, settings, progress
        posts = mixture.posts
        self._by_author = author_factors(mixture) if settings.authors else None
        self._rows = rows = rows_to_learn(posts, settings.train.most_posts)
        progress(f"finding the features of {len(rows):,} posts")
        features = Features.of(posts.texts.gather(rows), mixture.lexicon)
        self._start = Correction.recalled(posts.memory.correction, _commonest(mixture.lexicon), features.keys)
        features.words.resize(features.words.shape[0], len(self._start.keys))
        count = max(settings.train.shuffles, FEWEST_FOLDS)
        fold = np.random.default_rng(settings.seed).integers(count, size=len(posts))[posts.writers[rows]]
        languages, self._ties = len(self._start.languages), _ties(mixture, self._start)
        self._folds = Folds(features, fold, count, languages, pool, settings.train, settings.seed)

    def fit(self, labels: Labels, posts: Posts, stage: str, answered: Answered | None = None) -> CorrectedFit:
        """`posts` are the mixture's, with the verdicts that have come since."""
        self._progress.reset()
        self._progress("correcting the lexicon")
        mixture, rows, folds = self._mixture, self._rows, self._folds
        log_odds, model = (
            mixture.findings.log_odds[rows],
            _codes(mixture, posts, labels, answered, self._by_author, rows),
        )
        candidates, judged = model.candidates, _claims(posts, answered).gather(rows).is_not_null().to_numpy()
        columns = self._start.columns(mixture.varieties)[candidates]

        def corrected(weights: Floats) -> Floats:
            return log_odds + np.take_along_axis(folds.features.scores(weights), columns, 1)

        start = corrected(self._start.weights)
        classes = posts.classes.of(mixture.varieties)[candidates]
        chosen = model.chances(start)
        likeliest = np.take_along_axis(classes, chosen.argmax(axis=1)[:, None], 1)[:, 0]
        labels = _completed(labels, rows, likeliest, judged & ~labels.locked[rows], stage)
        is_label = _is_label(posts.classes, classes, labels.values[rows])
        # Where a label is not what the words and the code suggest, it is taken as far as it is certain.
        fitting = is_label & model.allowed
        overruled = ~np.take_along_axis(fitting, chosen.argmax(axis=1)[:, None], 1)[:, 0]
        chosen[overruled] = softmax(np.log(chosen[overruled]) + 200 * fitting[overruled], axis=1)
        # One that a round flipped is the correction's own opinion, which would grow by being learned again.
        is_flipped = (labels.values != mixture.findings.values)[rows] & ~judged
        certainty = np.where(overruled, labels.importance[rows] * ~is_flipped, 1)
        importance = posts.weights[rows] * fitting.any(axis=1) * certainty
        weighted = importance * np.where(judged, VERDICT, 1)
        tied = np.r_[self._ties, np.int16(-1)][columns]
        first = folds.learn(tied, start, chosen, weighted, FROM_LABELS, model.strength)
        second = first._replace(strength=0, weights=[0 * each for each in first.weights])
        if model.judged.any():
            second = folds.learn(
                tied, first.log_odds, chosen, importance * judged, FROM_VERDICTS, model.strength
            )

        sums = (
            self._start.weights + (one + other)[:, self._ties]
            for one, other in zip(first.weights, second.weights, strict=True)
        )
        corrections = [replace(self._start, weights=each) for each in sums]
        code_trust = self._settings.mixture.code_trust * model.heat / TEMPERING.heat
        chances = model.chances(second.log_odds, code_trust)
        each_one = [
            _standing(classes, is_label, softmax(corrected(each.weights), axis=1)) for each in corrections
        ]
        return CorrectedFit(
            posts.target,
            posts.classes,
            "logistic",
            labels,
            rows,
            stack(each_one),
            mixture,
            posts,
            corrections,
            (first.strength, second.strength),
            candidates,
            softmax(second.log_odds, axis=1),
            chances,
            stack([_standing(classes, is_label, chances)]),
            code_trust,
            answered,
            self._by_author,
        )


def _claims(posts: Posts, answered: Answered | None) -> pl.Series:
    return posts.verdicts if answered is None else posts.verdicts.fill_null(answered.claims)


def _codes(
    mixture: Mixture,
    posts: Posts,
    labels: Labels,
    answered: Answered | None,
    by_author: Floats | None,
    rows: NDArray[np.int64],
) -> Codes:
    claims = _claims(posts, answered).gather(rows)
    candidates, _ = make_room(mixture.findings.candidates[rows], claims, mixture.varieties)
    candidates, allowed = make_room(candidates, labels.limits.gather(rows), mixture.varieties)
    likelihood = None if answered is None else answered.likelihood[answered.numbers[rows, None], candidates]
    codes, names = admitting(posts.codes.gather(rows), mixture.varieties, False)
    judged = claims.is_not_null().to_numpy()
    # Verdicts of one kind, as examples are, say nothing of where it ends: any bias would fit them better.
    kinds = np.unique(posts.classes.settled_by(claims)[judged])
    has_a_say = judged & (len(kinds) > 1)
    weights = posts.weights[rows] * (has_a_say | ~judged)
    return Codes(
        codes,
        names,
        candidates,
        allowed,
        has_a_say,
        weights,
        mixture.lexicon.tempering.heat,
        likelihood,
        1.0 if by_author is None else by_author[rows],
    )


def _is_label(classes: Classes, candidates: Values, labels: Values) -> Mask:
    """Post x candidate: whether the candidate's class counts as the post's label."""
    return np.array(count_alike(classes.names))[candidates, labels[:, None]]


def make_room(candidates: Values, limits: pl.Series, varieties: list[str]) -> tuple[Values, Mask]:
    """The candidates, and whether each post's limit allows them.

    Where a verdict rules them all out, a variety that it allows takes the place of the last.
    """
    numbers, admitted = admitting(limits, varieties, True)
    candidates, unforeseen = candidates.copy(), ~admitted[numbers[:, None], candidates].any(axis=1)
    candidates[unforeseen, -1] = admitted.argmax(axis=1)[numbers[unforeseen]]
    return candidates, admitted[numbers[:, None], candidates]


def _completed(labels: Labels, rows: NDArray[np.int64], likeliest: Values, open_: Mask, stage: str) -> Labels:
    """Give the likeliest class to posts without a label, and to those whose answer is not a fact."""
    values = labels.values.copy()
    values[rows] = np.where((values[rows] == UNLABELLED) | open_, likeliest, values[rows])
    return labels.change(values != labels.values, values, stage)


def _standing(classes: Values, is_label: Mask, chances: Floats) -> Standing:
    """The arrays are post x candidate."""
    rivals = np.take_along_axis(classes, np.where(is_label, -1, chances).argmax(axis=1)[:, None], 1)
    own, other = ((chances * side).sum(axis=1) + 1e-6 for side in (is_label, (classes == rivals) & ~is_label))
    margins = np.where(is_label.any(axis=1), np.log(own / other), -UNWEIGHED)
    return Standing(margins.astype(np.float32), rivals[:, 0])


def _commonest(lexicon: Lexicon) -> list[str]:
    """The languages to correct: the lexicon's first ones that have enough posts, and at least one."""
    first = zip(lexicon.languages[:HEAD], lexicon.posts, strict=False)
    common = (
        scored_as(language) for language, posts in first if posts >= FEWEST_POSTS and language != UNKNOWN
    )
    return list(dict.fromkeys(common)) or lexicon.languages[:1]


def _ties(mixture: Mixture, start: Correction) -> Values:
    """For each language, the column that it learns in.

    One that only the earlier model had posts of follows its nearest neighbour. Else the two would drift
    apart, with no post to hold them.
    """
    lexicon = mixture.lexicon
    memory = mixture.posts.memory
    ties = np.arange(len(start.languages), dtype=np.int16)
    columns, earlier = start.columns(lexicon.languages), start.columns(list(map(language_of, memory.posts)))
    posts = np.bincount(columns + 1, lexicon.posts, len(ties) + 1)
    present = (posts - np.bincount(earlier + 1, list(memory.posts.values()), len(ties) + 1))[
        1:
    ] >= FEWEST_POSTS
    for column in np.flatnonzero(~present & present.any()):
        log_odds = lexicon.log_odds(pack([memory.commonest_words(start.languages[column], TYPICAL_WORDS)]))[0]
        neighbours = np.flatnonzero(np.r_[present, False][columns])
        ties[column] = columns[neighbours[log_odds[neighbours].argmax()]]
    return ties


def _learned(lexicon: Lexicon, memory: Memory) -> dict[str, int]:
    """The posts of each language that the user taught."""
    posts: Counter[str] = Counter()
    for language, count in zip(lexicon.languages, lexicon.posts.tolist(), strict=True):
        posts[language] += round(count)
    del posts[UNKNOWN]
    return {
        code: count
        for code, count in posts.most_common()
        if count >= FEWEST_POSTS or code in memory.taught or not is_listed(code)
    }
