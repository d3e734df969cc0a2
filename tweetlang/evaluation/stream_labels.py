"""Label every post of a large corpus, part by part, after a run has learned from a sample of it.

A post of the sample keeps its row of the run's labels table. Any other post gets its likeliest language by
Bayes' rule: the classifier reads its text, with its author's earlier posts, and the result is multiplied by
the likelihood of the post's code. That likelihood is counted from the sample's corrected labels.

A post's *code* is the language field that it came with, and its *claim* is that code together with any
further languages that the field names. A *verdict* is a reviewer's statement of its language.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from dataclasses import replace

import numpy as np
import polars as pl
from numpy.typing import NDArray

from tweetlang.classifier import AuthorHistory
from tweetlang.evaluation.measure import classify
from tweetlang.evaluation.training_run import TrainingRun
from tweetlang.labels.classes import UNLABELLED, admitting
from tweetlang.languages import ALL, UNKNOWN
from tweetlang.method.pipeline import FINAL
from tweetlang.text.words import words_of

_ROWS = 2**14  # Posts that are labelled at once. Each has a probability for every language.
_CLAIM = pl.coalesce(pl.concat_str("code", "also", separator=" "), "code")


def label_stream(run: TrainingRun, parts: Iterable[pl.DataFrame]) -> Iterator[pl.DataFrame]:
    """Yield the labels table for each part of the corpus, with the same columns as `TrainingRun.labels`."""
    sample = run.labels()
    labeller = _Labeller(run, sample)
    for part in parts:
        learned = sample.join(part.select("id"), "id", "semi")
        others = part.join(learned.select("id"), "id", "anti", maintain_order="left")
        rows = pl.concat([learned, *map(labeller.label, others.iter_slices(_ROWS))], how="diagonal")
        yield part.select("id").join(rows.select(sample.columns), "id", maintain_order="left")


class _Labeller:
    """Labels posts that the run has not seen. It remembers their authors, so it must get them in order."""

    def __init__(self, run: TrainingRun, sample: pl.DataFrame) -> None:
        posts, self._settings = run.study.posts, run.settings
        self._classifier, self._classes = run.fit.classifier, posts.classes
        self._of_all = replace(self._classifier, target=ALL)
        self._languages, self._history = [*self._of_all.languages, UNKNOWN], AuthorHistory()
        model = self._classifier.model
        self._prior = np.maximum(np.equal.outer(self._languages, model.languages) @ model.shares, 1e-12)

        # A model of one language against the rest may have a single class for all the other languages.
        language = sample["language"].cast(pl.Enum(self._languages), strict=False).to_physical()
        rest = self._languages.index(model.languages[0])
        known = pl.DataFrame({"claim": posts.codes[: len(sample)], "language": language.fill_null(rest)})
        self._counts = known.filter(posts.has_words[: len(sample)]).drop_nulls().group_by(pl.all()).len()

        verdicts = sample.select("label", "language", "unreviewed", words=posts.words[: len(sample)])
        is_reviewed = run.study.about["reviewed"][: len(sample)] & (verdicts["words"] != "")
        self._verdicts = verdicts.filter(is_reviewed).unique("words", keep="last")

    def label(self, posts: pl.DataFrame) -> pl.DataFrame:
        """Return the rows of the labels table for these posts."""
        texts, words, classes = posts["text"], words_of(posts["text"]), self._classes
        claims, has_words = posts.select(_CLAIM).to_series(), (words != "").to_numpy()
        use_authors = self._settings.authors and posts["author"].count()
        votes = self._of_all.author_votes(texts, posts["author"], self._history) if use_authors else None
        joint = self._of_all.probabilities(texts, authors=votes) * self._code_likelihoods(claims)

        # The label is the likeliest class, and the language is the likeliest one within that class.
        of_language = classes.of(self._languages)
        if classes.are_two:
            joint *= of_language == (2 * joint @ of_language > joint.sum(axis=1))[:, None]
        best = np.where(joint.any(axis=1), joint.argmax(axis=1), len(self._languages) - 1)
        values, given = of_language[best], classes.settled_by(posts["code"])

        # A post keeps its code if that agrees with the chosen class. If it came with several codes, the one
        # that agrees is reported as its given label.
        stands = (given != UNLABELLED) & ~classes.contradict(claims, values)
        values = np.where(stands & ~classes.contradict(posts["code"], values), given, values)
        values, given = (
            np.where(has_words, each, UNLABELLED) for each in (values, np.where(stands, values, given))
        )
        predicted, score = classify(self._classifier, texts)
        label, language = classes.column(values), pl.Series(self._languages).gather(best)
        if len(self._languages) == 2:  # Such a model cannot name the other languages.
            language = language.scatter(np.flatnonzero(has_words & (values == 0)), None)
        table = posts.select("id", "text", "code", "author", "detected").with_columns(
            given=classes.column(given),
            label=label,
            language=label.fill_null(UNKNOWN) if self._settings.target == ALL else language,
            stage=pl.when(pl.Series(values != given)).then(pl.lit(FINAL)),
            score=score,
            predicted=predicted,
            held_out=False,
            words=words,
        )
        return self._with_verdicts(table)

    def _code_likelihoods(self, claims: pl.Series) -> NDArray[np.float32]:
        """Return P(code | language) as post x language, up to a factor. Posts without a code get ones.

        Each code is smoothed with one post in the languages that it names, and one spread as the prior is.
        """
        numbers, named = admitting(claims, self._languages, False)
        counts = self._prior * (1 + named / np.maximum(named @ self._prior, 1e-12)[:, None])
        seen = self._counts.join(pl.DataFrame({"claim": claims, "number": numbers}).unique(), "claim")
        counts[seen["number"], seen["language"]] += seen["len"].to_numpy()
        return ((counts / self._prior) ** self._settings.mixture.code_trust).astype(np.float32)[numbers]

    def _with_verdicts(self, table: pl.DataFrame) -> pl.DataFrame:
        """Give the copies of reviewed posts their verdict, and the label to restore if it is withdrawn."""
        is_copy = pl.col("words").is_in(self._verdicts["words"].implode())
        table = table.with_columns(unreviewed=pl.when(is_copy).then("label")).update(self._verdicts, "words")
        by_review = pl.when(pl.col("label").ne_missing(pl.col("given"))).then(pl.lit("review"))
        return table.with_columns(stage=pl.when(is_copy).then(by_review).otherwise("stage"))
