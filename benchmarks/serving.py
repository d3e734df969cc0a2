"""Time a classifier against its peers, from raw strings to decisions, on the same cores.

python benchmarks/serving.py [DATA_FOLDER] [--model ENGLISH] [--many ALL_LANGUAGES]
"""

import os
import timeit
from collections.abc import Callable
from functools import partial

import pandas as pd
import polars as pl
from common import gold_sets, parser_for, print_header, print_row
from peers import PEERS

import tweetlang
from tweetlang.classifier import Classifier
from tweetlang.reading import read_posts

REPEATS = 7
SLOW_PEERS_GET = 1000  # posts


def microseconds(work: Callable[[], object], posts: int) -> float:
    return 1e6 * timeit.timeit(work, number=1) / posts


def contenders(english: Classifier, many: Classifier, texts: list[str]) -> dict[str, float]:
    """Microseconds a post. The first is the fastest peer. They take turns, to meet the same noise."""
    fastest, *others = PEERS
    detect, few = PEERS[fastest](), texts[:: len(texts) // SLOW_PEERS_GET]
    series, pandas = pl.Series(texts), pd.Series(texts, dtype="string[pyarrow]")
    hundreds = [texts[start : start + 100] for start in range(0, len(texts), 100)]
    whole = {fastest: lambda: detect(texts)}
    for name, answer in {"`predict`": english.predict, "`detect`": many.detect}.items():
        whole |= {
            f"{name}, a list": partial(answer, texts),
            f"{name}, a polars Series": partial(answer, series),
            f"{name}, a pandas Series": partial(answer, pandas),
            f"{name}, a polars expression": partial(series.to_frame("text").select, answer(pl.col("text"))),
            f"{name}, 100 texts a call": lambda answer=answer: list(map(answer, hundreds)),
            f"{name}, one text a call": lambda answer=answer: list(map(answer, texts)),
        }
    turns = [{name: microseconds(work, len(texts)) for name, work in whole.items()} for _ in range(REPEATS)]
    slow = {
        peer: min(microseconds(partial(PEERS[peer](), few), len(few)) for _ in range(2)) for peer in others
    }
    return {name: min(turn[name] for turn in turns) for name in whole} | slow


def main() -> None:
    parser = parser_for(__doc__)
    parser.add_argument("--model", default="production")
    parser.add_argument("--many", default="starter")
    arguments = parser.parse_args()
    models = tweetlang.load(arguments.model), tweetlang.load(arguments.many)
    cores = sorted(os.sched_getaffinity(0))
    inputs = {
        "stream": read_posts(arguments.data / "stream").posts["text"].to_list(),
        "gold sets": pl.concat(gold_sets(arguments.data).values())["text"].to_list(),
    }
    columns = {}
    for count in sorted({1, len(cores)}):
        for thread in os.listdir("/proc/self/task"):  # noqa: PTH208
            os.sched_setaffinity(int(thread), cores[:count])
        for name, texts in inputs.items():
            columns[f"{name}, {count} core{'s' * (count > 1)}"] = contenders(*models, texts)

    print_header("µs a post (speed against eldc)", *columns)
    fastest, *_ = names = list(next(iter(columns.values())))
    for name in names:
        print_row(
            [name, *(f"{each[name]:.2f} ({each[fastest] / each[name]:.2f}x)" for each in columns.values())]
        )


if __name__ == "__main__":
    main()
