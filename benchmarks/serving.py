"""Time a classifier against its peers, from raw strings to decisions, on the same cores.

python benchmarks/serving.py [DATA_FOLDER] [--model FOLDER]
"""

import os
import timeit
from collections.abc import Callable

import pandas as pd
import polars as pl
from common import gold_sets, parser_for, print_header, print_row
from peers import PEERS

import tweetlang
from tweetlang.reading import read_posts

REPEATS = 7
SLOW_PEERS_GET = 5000  # posts


def microseconds(work: Callable[[], object], posts: int, repeats: int = REPEATS) -> float:
    return 1e6 * min(timeit.repeat(work, number=1, repeat=repeats)) / posts


def contenders(model: str, texts: list[str]) -> dict[str, float]:
    """Microseconds a post. The first is the fastest peer."""
    classifier, (fastest, *others) = tweetlang.load(model), PEERS
    detect, few = PEERS[fastest](), texts[:: len(texts) // SLOW_PEERS_GET]
    series, pandas = pl.Series(texts), pd.Series(texts)
    hundreds = [texts[start : start + 100] for start in range(0, len(texts), 100)]
    whole = {
        fastest: lambda: [code == "en" for code in detect(texts)],
        "tweetlang, a list": lambda: classifier.predict(texts),
        "tweetlang, a polars Series": lambda: classifier.predict(series),
        "tweetlang, a pandas Series": lambda: classifier.predict(pandas),
        "tweetlang, 100 texts a call": lambda: list(map(classifier.predict, hundreds)),
        "tweetlang, one text a call": lambda: list(map(classifier.predict, texts)),
    }
    slow = {peer: microseconds(lambda peer=peer: PEERS[peer]()(few), len(few), 2) for peer in others}
    return {name: microseconds(work, len(texts)) for name, work in whole.items()} | slow


def main() -> None:
    parser = parser_for(__doc__)
    parser.add_argument("--model", default="production")
    arguments = parser.parse_args()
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
            columns[f"{name}, {count} core{'s' * (count > 1)}"] = contenders(arguments.model, texts)

    print_header("µs a post (speed against eldc)", *columns)
    fastest, *_ = names = list(next(iter(columns.values())))
    for name in names:
        print_row(
            [name, *(f"{each[name]:.2f} ({each[fastest] / each[name]:.2f}x)" for each in columns.values())]
        )


if __name__ == "__main__":
    main()
