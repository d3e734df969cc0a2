"""Measure the time, memory and accuracy of a default run and its export, on millions of posts.

python benchmarks/scale.py [DATA_FOLDER] [--sizes N N] [--targets CODE CODE]
"""

import tempfile
from pathlib import Path

import numpy as np
import polars as pl
from common import parser_for, print_header, print_row
from processes import cost_of

from tweetlang.reading import read_posts

PART = 500_000  # Posts that are generated at once.


def varied_posts(real: pl.DataFrame, count: int, first_id: int = 0) -> pl.DataFrame:
    """Make posts by joining the start of one real post to the end of another with the same code.

    A cut inside a word makes a new word, so the vocabulary grows as a real one does, or faster.
    """
    rng = np.random.default_rng(first_id)
    first = real.sample(count, with_replacement=True, seed=first_id)
    partners = real.sort("code", maintain_order=True).with_row_index("row")
    spans = partners.group_by("code").agg(start=pl.col("row").min(), size=pl.len())
    first = first.join(spans, on="code", nulls_equal=True, maintain_order="left")
    second = partners["text"].gather((first["start"] + rng.random(count) * first["size"]).cast(pl.Int64))
    cut = pl.Series(rng.uniform(0.2, 0.8, count))
    head, tail = (((pl.col(name).str.len_chars() * cut).cast(pl.Int64)) for name in ("text", "second"))
    text = pl.col("text").str.head(head) + pl.col("second").str.slice(tail)
    return first.with_columns(second=second).select(
        id=pl.int_range(first_id, first_id + count).cast(pl.String), text=text, lang="code"
    )


def measure(posts: Path, size: int, target: str, gold: Path, folder: Path) -> list[str]:
    """Run and export in a new folder, check that no post was lost, and return a row of the table."""
    run = cost_of(
        "-m", "experiments.run", f"target={target}", f"data.path={posts}", f"eval.gold={gold}", folder=folder
    )
    export = cost_of("-m", "experiments.export", "--to", "labels.parquet", folder=folder)
    assert pl.scan_parquet(folder / "labels.parquet").select(pl.len()).collect().item() == size
    accuracy = pl.read_csv(next(folder.rglob("evaluations.csv")))["accuracy"][-1]
    waits = f"{run.scratch_gb:.2f} GB", f"{run.longest_silence:.0f} s"
    return [f"{size:,}, `target={target}`", f"{accuracy:.2%}", *run.cells(), *waits, *export.cells()]


def main() -> None:
    parser = parser_for(__doc__)
    parser.add_argument("--sizes", type=int, nargs="+", default=[1_000_000, 5_000_000, 20_000_000])
    parser.add_argument("--targets", nargs="+", default=["all"])
    arguments = parser.parse_args()
    real, gold = read_posts(arguments.data / "stream").posts, arguments.data / "gold" / "twitter2015.jsonl"
    print_header("posts", "accuracy", "time", "memory", "scratch", "longest silence", "export", "memory")
    for size in arguments.sizes:
        with tempfile.TemporaryDirectory() as scratch:
            posts = Path(scratch, "posts.jsonl")
            with posts.open("wb") as file:
                for start in range(0, size, PART):
                    varied_posts(real, min(PART, size - start), start).write_ndjson(file)
            for target in arguments.targets:
                print_row(measure(posts, size, target, gold, Path(scratch, target)))


if __name__ == "__main__":
    main()
