"""What the benchmarks share: the data folder, the gold sets, and Markdown tables."""

import argparse
from collections.abc import Iterable
from pathlib import Path

import numpy as np
import polars as pl

from tweetlang.languages import UNKNOWN, normalise, scored_as
from tweetlang.reading import read_gold

GOLD_SETS = ("umass", "twitter2015", "languages")
# Each gold file that names every language, and the posts that its model learns from.
MANY_LANGUAGES = {
    "twitter2015": ("gold/twitter2015.jsonl", "stream"),
    "languages": ("gold/languages.jsonl", "stream"),
    "iberia": ("iberia/gold.jsonl.gz", "iberia"),
    "africa": ("africa/gold.jsonl.gz", "africa"),
}


def parser_for(description: str | None) -> argparse.ArgumentParser:
    def data_folder(name: str) -> Path:
        if not Path(name, "stream").is_dir():
            raise argparse.ArgumentTypeError(f"there is no folder {Path(name, 'stream')}")
        return Path(name).resolve()

    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("data", nargs="?", type=data_folder, default="../shared/data")
    return parser


def gold_sets(data: Path) -> dict[str, pl.DataFrame]:
    return {name: read_gold(data / "gold" / f"{name}.jsonl").posts for name in GOLD_SETS}


def posts_in(data: Path, corpus: str) -> Path:
    return data / corpus if corpus == "stream" else data / corpus / "posts.jsonl.gz"


def scored(codes: Iterable[str | None]) -> np.ndarray:
    return np.array([scored_as(normalise(code) or UNKNOWN) for code in codes])


def hide_detected(posts: pl.DataFrame) -> pl.DataFrame:
    return posts.with_columns(detected=pl.lit(None, pl.String))


def print_header(*columns: str) -> None:
    print()
    print_row(columns)
    print("|---|" + "--:|" * (len(columns) - 1))


def print_row(cells: Iterable[object]) -> None:
    print("| " + " | ".join(map(str, cells)) + " |", flush=True)
