"""Time a default run on 100,000 and on a million distinct posts.

python benchmarks/scale.py [DATA_FOLDER]
"""

import tempfile
from pathlib import Path

import numpy as np
import polars as pl
from common import parser_for, print_header, print_row
from processes import cost_of

from tweetlang.reading import read_posts

SIZES = (100_000, 1_000_000)


def varied_posts(real: pl.DataFrame, count: int) -> pl.DataFrame:
    """Each is the start of one real post and the end of another with the same code, cut anywhere.

    A cut inside a word makes a new word, so the vocabulary grows as a real one does, or faster.
    """
    rng = np.random.default_rng(0)
    first = real.sample(count, with_replacement=True, seed=0)
    partners = real.sort("code", maintain_order=True).with_row_index("row")
    spans = partners.group_by("code").agg(start=pl.col("row").min(), size=pl.len())
    first = first.join(spans, on="code", nulls_equal=True, maintain_order="left")
    second = partners["text"].gather((first["start"] + rng.random(count) * first["size"]).cast(pl.Int64))
    cut = pl.Series(rng.uniform(0.2, 0.8, count))
    head, tail = (((pl.col(name).str.len_chars() * cut).cast(pl.Int64)) for name in ("text", "second"))
    text = pl.col("text").str.head(head) + pl.col("second").str.slice(tail)
    return first.with_columns(second=second).select(
        id=pl.int_range(count).cast(pl.String), text=text, lang="code"
    )


def main() -> None:
    data = parser_for(__doc__).parse_args().data
    real = read_posts(data / "stream").posts
    print_header("posts", "time", "memory", "scratch", "against the first")
    costs = []
    for size in SIZES:
        with tempfile.TemporaryDirectory() as scratch:
            varied_posts(real, size).write_ndjson(Path(scratch, "posts.jsonl"))
            inputs = ("data.path=posts.jsonl", f"eval.gold={data / 'gold' / 'umass.jsonl'}")
            costs.append(cost_of("-m", "experiments.run", *inputs, folder=Path(scratch)))
        ratio = costs[-1].seconds / costs[0].seconds
        print_row([f"{size:,}", *costs[-1].cells(), f"{costs[-1].scratch_gb:.2f} GB", f"{ratio:.1f}x"])


if __name__ == "__main__":
    main()
