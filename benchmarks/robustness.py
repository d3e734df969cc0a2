"""Whether the default pipeline ever does worse than the given labels: five hard corpora, five seeds each.

python benchmarks/robustness.py [DATA_FOLDER]
"""

from pathlib import Path

import numpy as np
import polars as pl
from accuracy import evaluations, our_error
from common import GOLD_SETS, gold_sets, hide_detected, parser_for, print_header, print_row

from tweetlang.evaluation.truth import prepare
from tweetlang.reading import read_posts
from tweetlang.settings import Settings

SEEDS = range(5)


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


def main() -> None:
    data = parser_for(__doc__).parse_args().data
    gold = gold_sets(data)
    print_header("best given → worst final", *GOLD_SETS, "worse than given")
    for name, frames in corpora(data).items():
        errors = []
        for seed, frame in zip(SEEDS, frames, strict=True):
            steps = evaluations(
                prepare(hide_detected(frame), "en", pl.concat(gold.values())), Settings(seed=seed)
            )
            errors.append(
                [[our_error(steps[at].fit.classifier, each) for each in gold.values()] for at in (0, -1)]
            )
        given, final = np.swapaxes(errors, 0, 1)
        ranges = (f"{best:.2f} → {worst:.2f}" for best, worst in zip(given.min(0), final.max(0), strict=True))
        print_row([name, *ranges, f"{(final > given).sum()} of {final.size}"])


if __name__ == "__main__":
    main()
