"""Find the lowest probability threshold at which a classifier is shown to reach a wanted precision.

This is `python -m experiments.pin --precision`. A post's *score* is the classifier's probability that it is
in the language, and the post is *kept* if its score reaches the threshold.

Measuring precision needs *truth*, which means posts whose languages are known. That is either the run's
evaluation set, or the labels (*verdicts*) that a person gave with `python -m experiments.review`. The
threshold is chosen on one half of the truth, the *selection half*. Its precision and recall are measured on
the other, the *report half*, so that the choice does not inflate them.
"""

import math
from collections.abc import Iterator
from datetime import UTC, datetime
from typing import Any, NamedTuple

import numpy as np
import polars as pl

from experiments.pin.card import USUAL_THRESHOLD
from experiments.records import Run
from experiments.review import reviews_file
from experiments.review.queues import Review
from experiments.review.subjects import of_run
from tweetlang import Classifier, TweetlangError
from tweetlang.evaluation import evidence, stats
from tweetlang.evaluation.thresholds import measures_recall, with_weights
from tweetlang.labels.sampling import stable_buckets
from tweetlang.labels.verdicts import read_verdicts
from tweetlang.languages import name
from tweetlang.text.words import words_of

CANDIDATES = (*(each / 100 for each in range(1, 100)), 0.995, 0.999, 0.9995, 0.9999)  # The thresholds to try.
_MIN_KEPT = 10  # A precision that rests on fewer kept posts than this is too noisy to use.


class Sample(NamedTuple):
    """Posts whose language is known."""

    source: str  # Where they come from, in words.
    # One row for each distinct post, with the columns `score`, `is_target` (whether it is in the language),
    # `half` ("select" or "report") and `weight` (the inverse of its sampling rate).
    posts: pl.DataFrame
    lowest: float = 0  # The lowest threshold to try. The posts are a uniform sample only from this score up.
    has_recall: bool = True  # Whether enough posts with low scores are labelled to estimate recall.


def for_precision(run: Run, classifier: Classifier, code: str, wanted: float) -> dict[str, Any]:
    """Choose the threshold for the language `code`, and return the entry for the model card's `precision`.

    The truth is the run's evaluation set or a person's verdicts, whichever has more posts that score at least
    the default threshold of 0.5.
    """
    samples = [*_run_truth(run, classifier, code), *_verdicts(run, code)]
    sample = max(samples, key=lambda each: (each.posts["score"] >= USUAL_THRESHOLD).sum(), default=None)
    try:
        if sample is None:
            raise TweetlangError("The run has no truth.")
        threshold = lowest_threshold(sample, wanted)
    except TweetlangError as reason:
        raise TweetlangError(
            f"No threshold is shown to give {name(code)} a precision of {100 * wanted:g}%. {reason} "
            f"For more truth, judge the Kept queue of python -m experiments.review {run.id[:8]} "
            f"--language {code}, or run with a larger eval.gold. Nothing was changed."
        ) from None
    report = sample.posts.filter(half="report")
    kept = report.filter(pl.col("score") >= threshold)
    # The sampling weights of the true positives, and of all the posts that are in the language.
    hits, targets = (each.filter("is_target")["weight"].to_numpy() for each in (kept, report))
    return {
        "wanted": wanted,
        "threshold": threshold,
        "truth": sample.source,
        "report_half_kept": len(kept),
        "precision": len(hits) / len(kept) if len(kept) else None,
        "interval_95": list(stats.wilson_interval(len(hits), len(kept))) if len(kept) else None,
        "recall": float(hits.sum() / targets.sum()) if sample.has_recall and len(targets) else None,
    }


def lowest_threshold(sample: Sample, wanted: float) -> float:
    """Return the lowest threshold whose precision has a 95% Wilson interval that lies above `wanted`.

    Let a threshold keep n posts of the selection half with precision p, and let w be `wanted` and z = 1.96.
    The lower end of the Wilson interval reaches w exactly if p > w and

        n >= z² w (1 - w) / (p - w)²

    If no threshold keeps that many posts, raise an error that estimates how many more labels it would take.
    """
    select = sample.posts.filter(half="select")
    thresholds = np.array([each for each in CANDIDATES if each >= sample.lowest])
    keeps = select["score"].to_numpy() >= thresholds[:, None]  # The shape is (thresholds, posts).
    kept = keeps.sum(axis=1)
    precision = (keeps & select["is_target"].to_numpy()).sum(axis=1) / np.maximum(kept, 1)
    # Rule out the thresholds that keep very few posts. If all do, only those that keep the most remain.
    precision[kept < min(_MIN_KEPT, kept.max(initial=0))] = 0
    with np.errstate(divide="ignore"):
        # `needed` is the least n of the formula, and is infinite where the precision is not above `wanted`.
        needed = stats.Z_95**2 * wanted * (1 - wanted) / np.maximum(precision - wanted, 0) ** 2
        shortfall = needed / kept  # The factor by which the sample would have to grow.
    if (shortfall <= 1).any():
        return float(thresholds[shortfall <= 1][0])
    if np.isfinite(shortfall).any():
        best = shortfall.argmin()
        raise TweetlangError(
            f"The truth, {sample.source}, is too small. At {thresholds[best]:g}, {precision[best]:.1%} of "
            f"{kept[best]:,} kept posts on its selection half are right. At that rate it takes about "
            f"{math.ceil((shortfall[best] - 1) * len(sample.posts)):,} more labelled posts like these."
        )
    if not select["is_target"].any():
        raise TweetlangError(f"The selection half of {sample.source} has no post in that language.")
    # No threshold is precise enough. Even a perfect model (p = 1) would need n = z² w / (1 - w) kept posts on
    # the selection half, and so twice that many in all.
    fewest = 2 * math.ceil(stats.Z_95**2 * wanted / (1 - wanted))
    found = f"On the selection half of {sample.source}, the highest is {precision.max(initial=0):.1%}."
    need = f"a model that is more precise than you ask, and labels for at least {fewest:,} kept posts"
    raise TweetlangError(f"{found} It takes {need}.")


def _run_truth(run: Run, classifier: Classifier, code: str) -> Iterator[Sample]:
    """Yield the run's evaluation set with the classifier's scores, if the run has one."""
    if len(truth := run.truth()):
        # A run for one language stores `is_target`. A run for every language stores codes: `lang` merges
        # close relatives, such as Malay and Indonesian, and `exact_lang`, if present, keeps them apart.
        language = truth.get_column("exact_lang", default=truth["lang"])
        is_target = truth.get_column("is_target", default=language.is_in(classifier.wanted(code)))
        score = pl.Series(classifier.probability(truth["text"], language=code))
        posts = truth.select("half", score=score, is_target=is_target, weight=1.0)
        # Keep one post from each group of near-duplicates, since they are not independent evidence.
        is_original = pl.Series(evidence.groups(truth["text"])).is_first_distinct()
        yield Sample(run.tags["truth"], posts.filter(is_original))


def _verdicts(run: Run, code: str) -> Iterator[Sample]:
    """Yield a person's verdicts on randomly drawn posts, if there are any that the run has not trained on.

    The review page draws two random samples. Its queue "sample" draws from all posts, and its queue "kept"
    from those that score at least `kept_from`. This is stratified sampling, so the posts are weighted.
    """
    if not ((path := reviews_file(run)) and path.exists() and run.has("labels.parquet")):
        return
    review = Review(of_run(run, code), path)
    scores, cut = review.posts["score"], review.kept_from
    # The run trained on the verdicts that existed when it started, except those of the queue "sample". Leave
    # those training posts out, matching them by `key`, which is a post's normalised words. `judged_in_turn`
    # returns the labelled posts that the two queues reached in their random order.
    earlier = read_verdicts(path, until=datetime.fromtimestamp(run.info.start_time / 1000, UTC))
    learned = words_of(pl.Series([each.text for each in earlier if each.queue != "sample"], dtype=pl.String))
    judged = review.judged_in_turn(cut).filter(~pl.col("key").is_in(learned.implode()))
    posts = with_weights(scores, judged, cut).unique("key")
    # A hash of its words puts each post in a half, so more verdicts never move a post to the other half.
    half = pl.Series(["select", "report"]).gather(stable_buckets(posts["key"], 2, salt="half"))
    if len(posts):
        source, lowest = f"your verdicts ({len(posts):,} posts)", cut if review.judged("kept") else 0.0
        yield Sample(source, posts.with_columns(half=half), lowest, measures_recall(scores, judged, cut))
