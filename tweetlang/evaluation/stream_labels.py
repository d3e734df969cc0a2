"""Label every post of a large corpus, part by part, after a run has learned from a sample of it.

A post of the sample keeps its row of the run's labels table, whose columns are described in `outcome.py`.
Any other post gets its likeliest language by Bayes' rule:

    P(language | text, code) is proportional to P(language | text) * P(code | language)

The *code* is the noisy language label that the post came with. The first factor comes from the trained
classifier, which may also use the author's earlier posts. The second is estimated by counting the pairs of
code and corrected language in the sample. `_Labeller._code_factors` adjusts it in two ways.

A label is one of the run's *classes*. These are either all the languages, or just two: one *target* language
(class 1) and everything else (class 0).
"""

from collections.abc import Iterable, Iterator
from dataclasses import replace

import numpy as np
import polars as pl

from tweetlang.classifier import AuthorHistory
from tweetlang.evaluation.label_check import ALL_CODES
from tweetlang.evaluation.outcome import with_labels
from tweetlang.evaluation.training_run import TrainingRun
from tweetlang.labels.classes import UNLABELLED, claim_table
from tweetlang.languages import ALL, UNKNOWN
from tweetlang.learner.codes import code_likelihoods
from tweetlang.method.results import FINAL
from tweetlang.text.words import words_of

_ROWS = 2**14  # How many posts are labelled at once. Each needs a probability for every language.


def label_stream(run: TrainingRun, parts: Iterable[pl.DataFrame]) -> Iterator[pl.DataFrame]:
    """Yield the labels table for each part of the corpus, with the same columns as `TrainingRun.labels`."""
    sample = run.labels()
    labeller = _Labeller(run, sample)
    for part in parts:
        in_sample = sample.join(part.select("id"), "id", "semi")
        others = part.join(in_sample.select("id"), "id", "anti", maintain_order="left")
        rows = pl.concat([in_sample, *map(labeller.label, others.iter_slices(_ROWS))], how="diagonal")
        # The join puts the rows back in the order of the part.
        yield part.select("id").join(rows.select(sample.columns), "id", maintain_order="left")


class _Labeller:
    """Labels posts that the run has not seen. It remembers their authors, so it must get them in order."""

    def __init__(self, run: TrainingRun, sample: pl.DataFrame) -> None:
        """Count codes and languages in `sample`, which is the labels table of the posts in the `run`."""
        # `run.fit` holds the run's final classifier and its classes.
        self._fit, self._settings, self._history = run.fit, run.settings, AuthorHistory()
        self._classifier = replace(run.fit.classifier, target=ALL)  # This one names every language it knows.
        self._languages, posts = [*self._classifier.languages, UNKNOWN], run.study.posts
        model = self._classifier.model
        # The model has a prior in `shares` for each way of writing a language, such as Serbian in Latin and
        # in Cyrillic letters. The product with this boolean matrix adds them up for each language.
        self._prior = np.maximum(np.equal.outer(self._languages, model.languages) @ model.shares, 1e-12)
        # Add to the sample's table all of each post's `codes`, its `words`, and whether a person reviewed it.
        learned = run.study.about.select("reviewed", codes=posts.codes, words=posts.words)
        learned = learned.head(len(sample)).hstack(sample).filter(pl.col("words") != "")

        # Count the sample by code and language. A language that the classifier cannot name is counted under
        # the model's first one, which in a model of two classes stands for everything but the target.
        language_index = pl.col("language").cast(pl.Enum(self._languages), strict=False).to_physical()
        fallback_index = self._languages.index(model.languages[0])
        # The columns are `codes`, `language` (an index into `_languages`) and `len`, the number of posts.
        self._counts = learned.group_by("codes", language_index.fill_null(fallback_index)).len()

        # A reviewer's label also applies to any post outside the sample that has the same words.
        # `unreviewed` is the label that a reviewed post would have had otherwise.
        reviewed = learned.filter("reviewed").select("words", "label", "language", "unreviewed")
        self._reviewed = reviewed.unique("words", keep="last")

    def label(self, posts: pl.DataFrame) -> pl.DataFrame:
        """Return the rows of the labels table for these posts."""
        texts, words, classes = posts["text"], words_of(posts["text"]), self._fit.classes
        codes, has_words = posts.select(ALL_CODES).to_series(), (words != "").to_numpy()
        use_authors = self._settings.authors and posts["author"].count()
        votes = self._classifier.author_votes(texts, posts["author"], self._history) if use_authors else None
        # `joint` is the unnormalised posterior, in the shape (post, language).
        joint = self._classifier.probabilities(texts, authors=votes) * self._code_factors(codes)

        # With one target, choose between it and the rest first, and then the likeliest language on that side.
        class_of_language = classes.of(self._languages)
        if classes.has_target:
            # `class_of_language` is 1 for the target and 0 for the rest, so the product is the target's mass.
            target_wins = 2 * joint @ class_of_language > joint.sum(axis=1)
            joint *= class_of_language == target_wins[:, None]  # Zero the languages on the losing side.
        # A post whose row is all zeros gets the last language, which is `UNKNOWN`.
        best = np.where(joint.any(axis=1), joint.argmax(axis=1), len(self._languages) - 1)
        # `values` holds each post's label, as a class number.
        values, language = class_of_language[best], pl.Series(self._languages).gather(best)
        # A model that knows only the target and `UNKNOWN` cannot name the language of any other post.
        if len(self._languages) == 2:
            language = language.scatter(np.flatnonzero(has_words & (values == 0)), None)

        # A post keeps its code if that is the chosen class or a close relative, such as Malay for Indonesian.
        # `given` is the class that the code names, or `UNLABELLED` if it names none.
        given = classes.settled_by(posts["code"])
        values = np.where((given != UNLABELLED) & ~classes.contradict(posts["code"], values), given, values)
        posts = posts.select("id", "text", "code", "author", "detected", words, held_out=False)
        table = with_labels(posts, codes, np.where(has_words, values, UNLABELLED), self._fit)
        language = language if classes.has_target else table["label"].fill_null(UNKNOWN)
        return self._with_reviews(table.with_columns(language=language))

    def _code_factors(self, codes: pl.Series) -> np.ndarray:
        """Return the factor by which each post's code favours each language, in the shape post x language.

        The factor is (P(code | language) * (1 + n / prior)) ** code_trust. Here n is the language's number
        of posts in the sample, and prior is the model's prior for it, which is more even than the sample.
        The classifier's probabilities already include that prior, so multiplying them by (prior + n) / prior
        replaces it with the sample's smoothed counts. That lowers the labels' error by about 0.1 percentage
        points. The setting `mixture.code_trust`, from 0 to 1, tempers the whole factor.
        """
        # Number the distinct codes of the sample and of these posts together. `is_own_code` has the shape
        # (code, language), and says whether the code stands for the language or for a close relative of it.
        numbers, is_own_code = claim_table(pl.concat([self._counts["codes"], codes]), self._languages, False)
        sample_codes, post_codes = np.split(numbers, [len(self._counts)])
        counts = np.zeros(is_own_code.shape)
        counts[sample_codes, self._counts["language"]] = self._counts["len"]
        factors = code_likelihoods(counts, is_own_code) * (1 + counts.sum(axis=0) / self._prior)
        return (factors**self._settings.mixture.code_trust).astype(np.float32)[post_codes]

    def _with_reviews(self, table: pl.DataFrame) -> pl.DataFrame:
        """Give the duplicates of reviewed posts the reviewer's answer, and fill in the column `stage`.

        `stage` says what changed a post's label: "review", or `FINAL` for the classifier. It is null if the
        label is the one that the post came with.
        """
        is_reviewed = pl.col("words").is_in(self._reviewed["words"].implode())
        table = table.with_columns(unreviewed=pl.when(is_reviewed).then("label"))
        stage = pl.when(is_reviewed).then(pl.lit("review")).otherwise(pl.lit(FINAL))
        is_changed = pl.col("label").ne_missing(pl.col("given")) & (pl.col("words") != "")
        return table.update(self._reviewed, "words").with_columns(stage=pl.when(is_changed).then(stage))
