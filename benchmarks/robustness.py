"""Whether the default pipeline ever does worse than the given labels: hard corpora and rare targets.

python benchmarks/robustness.py [DATA_FOLDER]
"""

from pathlib import Path

import numpy as np
import polars as pl
from accuracy import evaluations, our_error
from common import (
    GOLD_SETS,
    MANY_LANGUAGES,
    gold_sets,
    hide_detected,
    parser_for,
    posts_in,
    print_header,
    print_row,
)

from tweetlang.classifier import Classifier
from tweetlang.evaluation.truth import prepare
from tweetlang.reading import read_gold, read_posts
from tweetlang.settings import Settings

SEEDS = range(3)
RARE_TARGETS = {"gl": "iberia", "eu": "iberia", "ca": "iberia", "pcm": "africa", "ts": "africa"}


def corpora(data: Path) -> dict[str, list[pl.DataFrame]]:
    """Each corpus for each seed. Twitter's own `lang` says what is English, and what is right."""
    posts, old = (read_posts(data / "stream" / name).posts for name in ("", "2011.jsonl.gz"))
    english, other = posts.filter(detected="en"), posts.filter(pl.col("detected") != "en")
    right = pl.concat([english, other]).with_columns(code="detected")
    return {
        "2011.jsonl.gz alone": [old for _ in SEEDS],
        "500 posts": [posts.sample(500, seed=seed) for seed in SEEDS],
        "5,000 posts": [posts.sample(5000, seed=seed) for seed in SEEDS],
        "95% English": [pl.concat([english, other.sample(len(english) // 19, seed=seed)]) for seed in SEEDS],
        "labels already right": [right for _ in SEEDS],
    }


def first_and_last(posts: pl.DataFrame, gold: pl.DataFrame, target: str, seed: int) -> list[Classifier]:
    steps = evaluations(prepare(hide_detected(posts), target, gold), Settings(target, seed))
    return [steps[at].fit.classifier for at in (0, -1)]


def f1(classifier: Classifier, gold: pl.DataFrame) -> float:
    found, true = classifier.predict(gold["text"]), (gold["code"] == classifier.target).to_numpy()
    return 2 * (found & true).sum() / (found.sum() + true.sum())


def main() -> None:
    data = parser_for(__doc__).parse_args().data
    print_header("best given → worst final", "error", "F1", "worse than given")
    for target, name in RARE_TARGETS.items():
        posts, gold = read_posts(posts_in(data, name)).posts, read_gold(data / MANY_LANGUAGES[name][0]).posts
        pairs = [first_and_last(posts, gold, target, seed) for seed in SEEDS]
        errors, scores = (
            np.array([[score(each, gold) for each in pair] for pair in pairs]).T for score in (our_error, f1)
        )
        worse = ((errors[1] > errors[0]) | (scores[1] < scores[0])).sum()
        ranges = (
            f"{errors[0].min():.2f} → {errors[1].max():.2f}",
            f"{scores[0].max():.2f} → {scores[1].min():.2f}",
        )
        print_row([f"`{target}` on {name}", *ranges, f"{worse} of {len(SEEDS)}"])

    golds = gold_sets(data)
    print_header("best given → worst final", *GOLD_SETS, "worse than given")
    for name, frames in corpora(data).items():
        pairs = [
            first_and_last(frame, pl.concat(golds.values()), "en", seed) for seed, frame in enumerate(frames)
        ]
        errors = [[[our_error(model, each) for each in golds.values()] for model in pair] for pair in pairs]
        given, final = np.swapaxes(errors, 0, 1)
        ranges = (f"{best:.2f} → {worst:.2f}" for best, worst in zip(given.min(0), final.max(0), strict=True))
        print_row([name, *ranges, f"{(final > given).sum()} of {final.size}"])


if __name__ == "__main__":
    main()
