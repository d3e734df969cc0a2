"""Build the table of final labels, which a run stores as labels.parquet and `tweetlang.train` returns."""

import numpy as np
import polars as pl

from tweetlang.evaluation.measure import classify
from tweetlang.evaluation.truth import Study
from tweetlang.labels.classes import UNLABELLED
from tweetlang.labels.labels import Labels
from tweetlang.languages import ALL, UNKNOWN, name
from tweetlang.learner.fit import Fit
from tweetlang.method.relabel import rank_disagreements
from tweetlang.mixture.stage import Mixture


def labels_table(study: Study, fit: Fit, labels: Labels, mixture: Mixture | None) -> pl.DataFrame:
    """Return every post with its given label, its final label and the final classifier's answer."""
    posts, classes, values = study.posts, study.posts.classes, labels.values
    predicted, score = classify(fit.classifier, posts.texts)
    disputed = rank_disagreements(fit, fit.standing)
    disagreement = np.full(len(posts), np.nan)
    disagreement[disputed.rows] = disputed.disagreement
    disagreement[values != fit.labels.values] = np.nan

    # If a post carries several codes and its final label is one of them, that one counts as the given label.
    upheld = (
        (values != UNLABELLED)
        & ~classes.contradict(posts.codes, values)
        & posts.codes.str.contains(" ").fill_null(False).to_numpy()
    )
    first = classes.settled_by(study.about["code"])
    given = np.where(upheld & (first != UNLABELLED), values, first)
    changed = np.flatnonzero((values != given) & posts.has_words)
    stage = pl.repeat(None, len(posts), dtype=pl.String, eager=True)
    stage.scatter(changed, labels.changed_by[changed].tolist())
    named = mixture.languages(values) if mixture else classes.column(values)
    if named.dtype == pl.Boolean:  # without the mixture, only the target's posts have a known language
        named = named.replace_strict({True: posts.target}, default=None, return_dtype=pl.String)
    language = posts.verdicts.zip_with(pl.Series(posts.is_named), named)
    unreviewed = np.where(
        labels.locked & study.about["reviewed"].to_numpy(),
        mixture.findings.unreviewed if mixture else posts.given,
        UNLABELLED,
    )
    return pl.DataFrame(
        {
            "id": study.about["id"],
            "text": posts.texts,
            "code": study.about["code"],
            "given": classes.column(given),
            "label": classes.column(values),
            "score": score,
            "stage": stage,
            "language": language.scatter(np.flatnonzero(~posts.has_words), UNKNOWN),
            "disagreement": pl.Series(disagreement, nan_to_null=True),
            "held_out": posts.held_out,
            "author": study.about["author"],
            "detected": study.about["detected"],
            "predicted": predicted,
            "unreviewed": classes.column(unreviewed),
        }
    )


def count_to_quote(labels: pl.DataFrame, target: str) -> str:
    """Say how many posts are in the target language, or how many languages there are."""
    wordless = labels["label"].is_null() & (labels["language"] == UNKNOWN)
    rest = f" Without words, and so without a label: {wordless.sum():,}." if wordless.any() else ""
    if target == ALL:
        languages = labels["label"].drop_nulls().unique()
        return f"The posts are in {(languages != UNKNOWN).sum()} languages, by the column `label`.{rest}"
    return (
        f"{labels['label'].sum():,} posts are {name(target)} by their corrected labels: quote this count. "
        f"From the text alone, as in `tweetlang filter`, it is {labels['predicted'].sum():,}.{rest}"
    )
