"""Build the table that shows what one round of label correction did to each post that it looked at.

Training corrects noisy language labels in *rounds*. A label is *disputed* if a trained model predicts another
one for the post. A round ranks the disputed labels by how strongly the model disagrees, flips the first
`top_k` of them, and trains again. If the run has a *judge* (a data field, a function or a language model that
can say what language a post is in), the round also asks it about some posts.

A run stores each round's table in its folder `disagreements/`, so that a person can inspect the changes.
"""

import numpy as np
import polars as pl

from tweetlang.evaluation.measure import classify
from tweetlang.evaluation.truth import Study
from tweetlang.method.results import Evaluation

RUNNERS_UP = 100  # How many disputed labels are listed beyond the round's `top_k`.


def round_table(study: Study, before: Evaluation, after: Evaluation, top_k: int) -> pl.DataFrame:
    """Compare the labels before a round with those after it.

    Parameters
    ----------
    study
        The run's corpus, which supplies each post's id and its true label, where that is known.
    before, after
        The labels and the trained models of the stage before the round, and of the round itself.
    top_k
        The number of disputed labels that a round may flip.

    Returns
    -------
    polars.DataFrame
        First the posts that the judge was asked about, then the others whose labels were flipped, and then
        those whose disputed labels were kept. `model` and `probability` are the classifier's answer before
        the round. `code` is the language label that the post came with, and `truth` is its true label or
        null. `verdict` is the judge's answer, if it gave one. `disagreement`, by which the round ranked the
        labels, is the squared difference between a model's prediction and the label, averaged over the
        models if several scored the post.
    """
    assert after.ranking is not None
    # `old`, `new` and `flipped` have an entry for every post. `asked` and `disputed` hold row numbers.
    # `after.asked` pairs the rows that the judge was asked about with its answers, and `after.ranking` lists
    # the disputed labels, the strongest disagreement first.
    old, new = (each.posts.classes.column(each.labels.values) for each in (before, after))
    asked, answers = after.asked or (np.empty(0, np.int64), [])
    flipped = old.ne_missing(new).to_numpy()
    disputed = after.ranking.rows[: top_k + RUNNERS_UP]
    # The order is: asked, flipped (by rank), any others that changed, and the remaining disputed posts. A
    # post that is in several of these groups stays only in the first.
    ordered = np.concatenate([asked, disputed[flipped[disputed]], np.flatnonzero(flipped), disputed])
    rows = pl.Series(ordered).unique(maintain_order=True).to_numpy()
    model, probability = classify(before.fit.classifier, after.posts.texts.gather(rows))
    # The asked posts are the table's first rows, so the other rows are padded with null verdicts.
    verdicts = pl.Series(answers, dtype=pl.String).extend_constant(None, len(rows) - len(asked))
    was_asked = np.arange(len(rows)) < len(asked)
    # A post's outcome is the first of these whose mask is true. If none is, the judge confirmed its label.
    outcomes = {
        "flipped": flipped[rows],
        "kept": ~was_asked,
        "no answer": verdicts.is_null().to_numpy(),
        "kept despite the verdict": after.posts.classes.contradict(verdicts, after.labels.values[rows]),
    }
    # How strongly the model disputes each label, by the post's row. Other posts get null.
    disagreement = dict(zip(disputed.tolist(), after.ranking.disagreement.tolist(), strict=False))
    columns = {
        "text": after.posts.texts.gather(rows),
        "outcome": np.select(list(outcomes.values()), list(outcomes), "confirmed"),
        "label_before": old.gather(rows),
        "label_after": new.gather(rows),
        "verdict": verdicts,
        "model": model,
        "probability": probability,
        "code": study.about["code"].gather(rows),
        "truth": study.known.gather(rows),
        "asked": was_asked,
        "flipped": flipped[rows],
        "disagreement": pl.Series([disagreement.get(row) for row in rows.tolist()], dtype=pl.Float64),
        "id": study.about["id"].gather(rows),
    }
    return pl.DataFrame(columns)
