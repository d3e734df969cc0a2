"""Build the table of corrected labels, which a run stores as labels.parquet and `tweetlang.train` returns.

A post's `code` is the language field that it came with. `given` is that code as a label, and `label` is the
label after all corrections. With one target language, labels are true or false, and otherwise they are
language codes. docs/reviewing.md describes the other columns.
"""

import numpy as np
import polars as pl

from tweetlang.evaluation.measure import classify
from tweetlang.evaluation.truth import Study
from tweetlang.labels.classes import UNLABELLED, Values
from tweetlang.labels.labels import Labels
from tweetlang.languages import ALL, UNKNOWN, name
from tweetlang.learner.fit import Fit
from tweetlang.method.relabel import rank_disagreements
from tweetlang.mixture.stage import Mixture

_COLUMNS = (
    *("id", "text", "code", "given", "label", "score", "stage", "language", "disagreement", "held_out"),
    *("author", "detected", "predicted", "unreviewed"),
)


def labels_table(study: Study, fit: Fit, labels: Labels, mixture: Mixture | None) -> pl.DataFrame:
    """Return a row for each post of a run, with its given label, its final label and the classifier's answer.

    `study` holds the posts. `fit` is the last trained model, and `labels` are the final labels. `mixture` is
    the mixture model that inferred each post's language, if the run had one.
    """
    posts, classes, values = study.posts, study.posts.classes, labels.values
    table = with_labels(study.about.with_columns(text=posts.texts), posts.codes, values, fit)
    changed = np.flatnonzero(table["label"].ne_missing(table["given"]).to_numpy() & posts.has_words)
    # `stage` names the stage that last changed each label, and is null where the given label still holds.
    stage = pl.Series(dtype=pl.String).clear(len(posts)).scatter(changed, labels.changed_by[changed].tolist())

    # How strongly the model disputes a label is reported only if that label is still the final one.
    disputed, disagreement = rank_disagreements(fit, fit.standing), np.full(len(posts), np.nan)
    disagreement[disputed.rows] = disputed.disagreement
    disagreement[values != fit.labels.values] = np.nan

    inferred = mixture.languages(values) if mixture else classes.column(values)
    if inferred.dtype == pl.Boolean:  # Without the mixture, only the target's posts have a known language.
        inferred = inferred.replace_strict({True: posts.target}, default=None, return_dtype=pl.String)
    # Where a reviewer's answer (a verdict) names the language, it replaces the inferred one.
    language = posts.verdicts.zip_with(pl.Series(posts.is_named), inferred)

    # A reviewed post also keeps the label that it would have had otherwise, in case the review is undone.
    is_reviewed = labels.locked & study.about["reviewed"].to_numpy()
    unreviewed = np.where(is_reviewed, mixture.findings.unreviewed if mixture else posts.given, UNLABELLED)
    return table.with_columns(
        stage=stage,
        language=language.scatter(np.flatnonzero(~posts.has_words), UNKNOWN),
        disagreement=pl.Series(disagreement, nan_to_null=True),
        held_out=posts.held_out,
        unreviewed=classes.column(unreviewed),
    ).select(_COLUMNS)


def with_labels(posts: pl.DataFrame, all_codes: pl.Series, values: Values, fit: Fit) -> pl.DataFrame:
    """Add `given`, `label`, `predicted` and `score` to posts that have the columns `text` and `code`.

    `values` has each post's final class. `all_codes` has all the codes that it came with, joined by spaces.
    If there are several and the final class is among them, that one counts as the given label.
    """
    classes, has_several = fit.classes, all_codes.str.contains(" ").fill_null(False).to_numpy()
    # `first` is the class that the post's first code names.
    first = classes.settled_by(posts["code"])
    is_among = has_several & (values != UNLABELLED) & ~classes.contradict(all_codes, values)
    given = classes.column(np.where(is_among & (first != UNLABELLED), values, first))
    predicted, score = classify(fit.classifier, posts["text"])
    return posts.with_columns(given=given, label=classes.column(values), predicted=predicted, score=score)


def count_to_quote(labels: pl.DataFrame, target: str) -> str:
    """Say how many posts of a labels table are in the target language, or how many languages there are."""
    wordless = labels["label"].is_null() & (labels["language"] == UNKNOWN)
    rest = f" Without words, and so without a label: {wordless.sum():,}." if wordless.any() else ""
    if target == ALL:
        languages = labels["label"].drop_nulls().unique()
        return f"The posts are in {(languages != UNKNOWN).sum()} languages, by the column `label`.{rest}"
    return (
        f"{labels['label'].sum():,} posts are {name(target)} by their corrected labels: quote this count. "
        f"From the text alone, as in `tweetlang filter`, it is {labels['predicted'].sum():,}.{rest}"
    )
