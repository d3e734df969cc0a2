"""Label every post of a large corpus, part by part, after a run has learned from a sample of it.

A post of the sample keeps its row of the run's labels table (see `outcome`). Any other post gets its
likeliest language by Bayes' rule. The classifier reads its text, together with its author's earlier posts,
and the result is multiplied by P(code | language). The *code* is the noisy language label that the post came
with, and that probability is counted from the sample's corrected labels.
"""

from collections.abc import Iterable, Iterator
from dataclasses import replace

import numpy as np
import polars as pl

from tweetlang.classifier import AuthorHistory
from tweetlang.evaluation.label_check import ALL_CODES
from tweetlang.evaluation.outcome import with_labels
from tweetlang.evaluation.training_run import TrainingRun
from tweetlang.labels.classes import UNLABELLED, admitting
from tweetlang.languages import ALL, UNKNOWN
from tweetlang.learner.codes import code_likelihoods
from tweetlang.method.pipeline import FINAL
from tweetlang.text.words import words_of

_ROWS = 2**14  # How many posts are labelled at once. Each needs a probability for every language.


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
        """Count codes and languages in `sample`, which is the labels table of the posts in the `run`."""
        self._fit, self._settings, self._history = run.fit, run.settings, AuthorHistory()
        self._classifier = replace(run.fit.classifier, target=ALL)  # This one names every language it knows.
        self._languages, posts = [*self._classifier.languages, UNKNOWN], run.study.posts
        model = self._classifier.model
        # The model's prior for each language, summed over the language's varieties (its ways of writing).
        self._prior = np.maximum(np.equal.outer(self._languages, model.languages) @ model.shares, 1e-12)
        learned = run.study.about.select("reviewed", codes=posts.codes, words=posts.words)
        learned = learned.head(len(sample)).hstack(sample).filter(pl.col("words") != "")

        # Count the sample by code and language. A model of one language against the rest may have a single
        # class for all the other languages, which comes first.
        language = pl.col("language").cast(pl.Enum(self._languages), strict=False).to_physical()
        rest = self._languages.index(model.languages[0])
        # The columns are `codes`, `language` (an index into `_languages`) and `len`, the number of posts.
        self._counts = learned.group_by("codes", language.fill_null(rest)).len()

        reviewed = learned.filter("reviewed").select("words", "label", "language", "unreviewed")
        self._reviewed = reviewed.unique("words", keep="last")

    def label(self, posts: pl.DataFrame) -> pl.DataFrame:
        """Return the rows of the labels table for these posts."""
        texts, words, classes = posts["text"], words_of(posts["text"]), self._fit.classes
        codes, has_words = posts.select(ALL_CODES).to_series(), (words != "").to_numpy()
        use_authors = self._settings.authors and posts["author"].count()
        votes = self._classifier.author_votes(texts, posts["author"], self._history) if use_authors else None
        # `joint` is (post, language): the posterior, up to a factor for each post.
        joint = self._classifier.probabilities(texts, authors=votes) * self._code_factors(codes)

        # With one target, choose between it and the rest first, and then the likeliest language on that side.
        class_of_language = classes.of(self._languages)
        if classes.are_two:
            # The target is class 1. It wins if it has over half of the row's total. The losing side is
            # zeroed.
            joint *= class_of_language == (2 * joint @ class_of_language > joint.sum(axis=1))[:, None]
        # A post whose row is all zeros gets the last language, which is `UNKNOWN`.
        best = np.where(joint.any(axis=1), joint.argmax(axis=1), len(self._languages) - 1)
        values, language = class_of_language[best], pl.Series(self._languages).gather(best)
        if len(self._languages) == 2:  # Such a model cannot name the other languages.
            language = language.scatter(np.flatnonzero(has_words & (values == 0)), None)

        # A post keeps its code if that is the chosen class or a close relative, such as Malay for Indonesian.
        given = classes.settled_by(posts["code"])
        values = np.where((given != UNLABELLED) & ~classes.contradict(posts["code"], values), given, values)
        posts = posts.select("id", "text", "code", "author", "detected", words, held_out=False)
        table = with_labels(posts, codes, np.where(has_words, values, UNLABELLED), self._fit)
        language = language if classes.are_two else table["label"].fill_null(UNKNOWN)
        return self._with_reviews(table.with_columns(language=language))

    def _code_factors(self, codes: pl.Series) -> np.ndarray:
        """Return the factor by which each post's code favours each language, in the shape post x language.

        It is P(code | language), times the ratio of the language's share in the sample to its share in the
        model's prior, which is more even. That ratio lowers the labels' error by about 0.1 points.
        """
        seen = len(self._counts)
        # `names` is (code, language), and says whether the code names the language. `rows` indexes it: the
        # first `seen` entries are for the sample's counts, and the rest for these posts.
        rows, names = admitting(pl.concat([self._counts["codes"], codes]), self._languages, False)
        counts = np.zeros(names.shape)  # The shape is code x language.
        counts[rows[:seen], self._counts["language"]] = self._counts["len"]
        factors = code_likelihoods(counts, names) * (1 + counts.sum(axis=0) / self._prior)
        return (factors**self._settings.mixture.code_trust).astype(np.float32)[rows[seen:]]

    def _with_reviews(self, table: pl.DataFrame) -> pl.DataFrame:
        """Give the duplicates of reviewed posts the reviewer's answer, and say what changed each label."""
        is_reviewed = pl.col("words").is_in(self._reviewed["words"].implode())
        table = table.with_columns(unreviewed=pl.when(is_reviewed).then("label"))
        stage = pl.when(is_reviewed).then(pl.lit("review")).otherwise(pl.lit(FINAL))
        is_changed = pl.col("label").ne_missing(pl.col("given")) & (pl.col("words") != "")
        return table.update(self._reviewed, "words").with_columns(stage=pl.when(is_changed).then(stage))
