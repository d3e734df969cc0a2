"""Time a default run on a million and on ten million varied posts.

python benchmarks/scale.py [DATA_FOLDER] [--sizes N N] [--targets CODE CODE]
"""

import tempfile
from pathlib import Path

import numpy as np
import polars as pl
from common import parser_for, print_header, print_row
from processes import cost_of

from tweetlang.reading import read_posts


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
    parser = parser_for(__doc__)
    parser.add_argument("--sizes", type=int, nargs="+", default=[1_000_000, 10_000_000])
    parser.add_argument("--targets", nargs="+", default=["en", "all"])
    arguments = parser.parse_args()
    real, gold = read_posts(arguments.data / "stream").posts, arguments.data / "gold" / "twitter2015.jsonl"
    print_header("posts", "time", "memory", "scratch", "longest silence", "against the first")
    firsts: dict[str, float] = {}
    for size in arguments.sizes:
        with tempfile.TemporaryDirectory() as scratch:
            posts = Path(scratch, "posts.jsonl")
            varied_posts(real, size).write_ndjson(posts)
            for target in arguments.targets:
                inputs = (f"target={target}", f"data.path={posts}", f"eval.gold={gold}")
                cost = cost_of("-m", "experiments.run", *inputs, folder=Path(scratch, target))
                ratio = cost.seconds / firsts.setdefault(target, cost.seconds)
                rest = f"{cost.scratch_gb:.2f} GB", f"{cost.longest_silence:.0f} s", f"{ratio:.1f}x"
                print_row([f"{size:,}, `target={target}`", *cost.cells(), *rest])


if __name__ == "__main__":
    main()
