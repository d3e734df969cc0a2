"""Tabulate what one round did: every post that it asked about or relabelled, and the runners-up."""

import numpy as np
import polars as pl

from tweetlang.evaluation.measure import classify
from tweetlang.evaluation.truth import Study
from tweetlang.method.pipeline import Evaluation

RUNNERS_UP = 100  # disputed labels that are listed beyond the round's top k


def round_table(study: Study, before: Evaluation, after: Evaluation, top_k: int) -> pl.DataFrame:
    """Compare the labels before and after a round.

    The asked posts come first, then the other flipped ones, then those whose disputed labels were kept.
    `model` and `probability` are the classifier's view of the text before the round.
    """
    assert after.ranking is not None
    old, new = (each.posts.classes.column(each.labels.values) for each in (before, after))
    asked, answers = after.asked or (np.empty(0, np.int64), [])
    flipped = old.ne_missing(new).to_numpy()
    disputed = after.ranking.rows[: top_k + RUNNERS_UP]
    ordered = np.r_[asked, disputed[flipped[disputed]], np.flatnonzero(flipped), disputed]
    rows = pl.Series(ordered).unique(maintain_order=True).to_numpy()
    model, probability = classify(before.fit.classifier, after.posts.texts.gather(rows))
    verdicts = pl.Series([*answers, *[None] * (len(rows) - len(asked))], dtype=pl.String)
    was_asked = np.arange(len(rows)) < len(asked)
    disputes_label = after.posts.classes.contradict(verdicts, after.labels.values[rows])
    outcomes = {  # the first that holds describes the post
        "flipped": flipped[rows],
        "kept": ~was_asked,
        "no answer": verdicts.is_null().to_numpy(),
        "kept despite the verdict": disputes_label,
    }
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
