"""Build the table of corrected labels, which a training run stores as labels.parquet.

Training corrects the noisy language labels of posts in several stages. Each stage trains several models, on
different folds or random orders of the posts, and its classifier is their average.

The table has a row for each post, and `tweetlang.train` returns some of its columns. If the run learns to
recognise one *target* language, a label is true or false, and otherwise it is a language code. Besides `id`,
`text` and `author`, the columns are:

- `code`: the language code that the post came with. `given` is that code as a label.
- `label`: the label after all corrections. `stage` names the stage that last changed it, if it has changed.
- `language`: the post's inferred language, which is a code even where `label` is only true or false.
- `predicted` and `score`: the final classifier's answer from the text alone, and its probability. With one
  target, `score` is always the probability of the target.
- `disagreement`: how strongly the last stage's models dispute the post's label. It is the squared difference
  between a model's prediction and the label, averaged over those models, and is 0.25 on the decision
  boundary. It is null unless the post was trained on and at least one model predicts another label.
- `held_out`: whether the post was kept out of training.
- `detected`: the platform's own guess at the language, if there is one besides `code`.
- `unreviewed`: for a post that a person has labelled, the label that it would have had otherwise.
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

    `study` holds the run's posts, and `study.about` their ids and other metadata. `fit` holds the last
    trained models, and `labels` are the final labels. `mixture` is the mixture model that inferred each
    post's language from its words and its code, if the run had one.

    A *verdict* is an answer about a post's language that overrules its code. It comes from a person who
    reviewed the post, or from a *judge*, which is a field, function or language model that the run asked.
    """
    # `values` has each post's class number, or `UNLABELLED`. `classes.column` turns such numbers into labels.
    posts, classes, values = study.posts, study.posts.classes, labels.values
    table = with_labels(study.about.with_columns(text=posts.texts), posts.codes, values, fit)
    changed = np.flatnonzero(table["label"].ne_missing(table["given"]).to_numpy() & posts.has_words)
    # Start from a column of nulls, and write the stage's name into the rows whose label has changed.
    stage = pl.Series(dtype=pl.String).clear(len(posts)).scatter(changed, labels.changed_by[changed].tolist())

    # `fit.standing` holds each model's margin on each label that it was trained on (`fit.labels`). If a label
    # has been changed since then, that margin no longer describes it, so its disagreement is left out.
    disputed, disagreement = rank_disagreements(fit, fit.standing), np.full(len(posts), np.nan)
    disagreement[disputed.rows] = disputed.disagreement
    disagreement[values != fit.labels.values] = np.nan

    inferred = mixture.languages(values) if mixture else classes.column(values)
    if inferred.dtype == pl.Boolean:  # Without the mixture, only the target's posts have a known language.
        inferred = inferred.replace_strict({True: posts.target}, default=None, return_dtype=pl.String)
    # A verdict that names a language (`pt`, unlike `not-en`) replaces the inferred language.
    language = posts.verdicts.zip_with(pl.Series(posts.is_named), inferred)

    # A reviewed post also keeps the label that it would have had otherwise, in case the review is undone.
    # `labels.locked` marks the labels that any verdict has fixed, and "reviewed" narrows those to a person's.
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

    `values` has the class number of each post's final label. `all_codes` has all the codes that the post came
    with, joined by spaces. The given label is normally the first code. But if a post came with `pt es` and
    ends as `es`, then `es` counts as its given label, so that it is not reported as changed.
    """
    classes, has_several = fit.classes, all_codes.str.contains(" ").fill_null(False).to_numpy()
    first_class = classes.settled_by(posts["code"])
    is_among_codes = has_several & (values != UNLABELLED) & ~classes.contradict(all_codes, values)
    given = classes.column(np.where(is_among_codes & (first_class != UNLABELLED), values, first_class))
    predicted, score = classify(fit.classifier, posts["text"])
    return posts.with_columns(given=given, label=classes.column(values), predicted=predicted, score=score)


def count_to_quote(labels: pl.DataFrame, target: str) -> str:
    """Return the sentences that end a run's log, with the count of posts that a user should report.

    That is the number of posts in the target language by their corrected labels. If the target is "all", the
    sentences give the number of languages instead.
    """
    wordless = labels["label"].is_null() & (labels["language"] == UNKNOWN)
    rest = f" Without words, and so without a label: {wordless.sum():,}." if wordless.any() else ""
    if target == ALL:
        languages = labels["label"].drop_nulls().unique()
        return f"The posts are in {(languages != UNKNOWN).sum()} languages, by the column `label`.{rest}"
    by_labels = f"{labels['label'].sum():,} posts are {name(target)} by their corrected labels"
    by_text = f"From the text alone, as in `tweetlang filter`, it is {labels['predicted'].sum():,}"
    return f"{by_labels}: quote this count. {by_text}.{rest}"
