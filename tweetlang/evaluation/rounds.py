"""Tabulate what one round of label correction did, for a run's files in `disagreements/`.

In a round, the model ranks the training labels that it disputes, and flips the first `top_k` of them. If the
run has a *judge* (a field, a function or a language model), the round also asks it about some posts. The
judge's answer for a post is called its verdict.
"""

import numpy as np
import polars as pl

from tweetlang.evaluation.measure import classify
from tweetlang.evaluation.truth import Study
from tweetlang.method.results import Evaluation

RUNNERS_UP = 100  # How many disputed labels are listed beyond the round's `top_k`.


def round_table(study: Study, before: Evaluation, after: Evaluation, top_k: int) -> pl.DataFrame:
    """Compare the labels of the stage `before` a round with those `after` it.

    The posts that the judge was asked about come first, then the others whose labels were flipped, and then
    those whose disputed labels were kept. `model` and `probability` are the classifier's answer before the
    round. `code` is the label that the post came with, and `truth` is its right label, where that is known.
    """
    assert after.ranking is not None
    old, new = (each.posts.classes.column(each.labels.values) for each in (before, after))
    asked, answers = after.asked or (np.empty(0, np.int64), [])
    flipped = old.ne_missing(new).to_numpy()
    disputed = after.ranking.rows[: top_k + RUNNERS_UP]
    # Join the groups of row numbers in the table's order. A post stays only where it first appears.
    ordered = np.r_[asked, disputed[flipped[disputed]], np.flatnonzero(flipped), disputed]
    rows = pl.Series(ordered).unique(maintain_order=True).to_numpy()
    model, probability = classify(before.fit.classifier, after.posts.texts.gather(rows))
    verdicts = pl.Series([*answers, *[None] * (len(rows) - len(asked))], dtype=pl.String)
    was_asked = np.arange(len(rows)) < len(asked)
    outcomes = {  # The first that holds describes the post. If none does, the judge confirmed its label.
        "flipped": flipped[rows],
        "kept": ~was_asked,
        "no answer": verdicts.is_null().to_numpy(),
        "kept despite the verdict": after.posts.classes.contradict(verdicts, after.labels.values[rows]),
    }
    # How strongly the model disputes each label, by the post's row. Other posts get null.
    disagreement = dict(zip(disputed.tolist(), after.ranking.disagreement.tolist(), strict=False))
    return pl.DataFrame(
        {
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
            "disagreement": pl.Series(list(map(disagreement.get, rows.tolist())), dtype=pl.Float64),
            "id": study.about["id"].gather(rows),
        }
    )
