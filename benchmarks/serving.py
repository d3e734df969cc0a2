"""Time a classifier against its peers, from raw strings to decisions, on the same cores.

python benchmarks/serving.py [DATA_FOLDER] [--many ALL_LANGUAGES] [--model ENGLISH]
"""

import os
import time
import timeit
from collections.abc import Callable
from functools import partial
from typing import Any

import pandas as pd
import polars as pl
from common import gold_sets, parser_for, print_header, print_row
from peers import WITH_THE_SLOWEST as PEERS

import tweetlang
from tweetlang.reading import read_posts

REPEATS = 4
SLOW_PEERS_GET = 300  # posts

Answer = Callable[[Any], Any]


def ways_to_call(answer: Answer, texts: list[str]) -> dict[str, Callable[[], object]]:
    """Return a function for each form in which the texts can be passed."""
    series, pandas = pl.Series(texts), pd.Series(texts, dtype="string[pyarrow]")
    tens = [texts[start : start + 10] for start in range(0, len(texts), 10)]
    return {
        "a list": partial(answer, texts),
        "a polars Series": partial(answer, series),
        "a pandas Series": partial(answer, pandas),
        "a polars expression": partial(series.to_frame("text").select, answer(pl.col("text"))),
        "ten texts a call": lambda: list(map(answer, tens)),
        "one text a call": lambda: list(map(answer, texts)),
    }


def contenders(answers: dict[str, Answer], top: Answer, texts: list[str], cores: int) -> dict[str, float]:
    """Return each contender's microseconds a post. They take turns, so that all meet the same noise."""

    def microseconds(work: Callable[[], object], posts: int) -> float:
        clock = time.process_time if cores == 1 else time.perf_counter
        return 1e6 * timeit.timeit(work, timer=clock, number=1) / posts

    fastest, *others = PEERS
    whole: dict[str, Callable[[], object]] = {fastest: partial(PEERS[fastest](), texts)}
    for name, answer in answers.items():
        whole |= {f"{name}, {way}": work for way, work in ways_to_call(answer, texts).items()}
    whole["`top`, a list"] = partial(top, texts)
    turns = [{name: microseconds(work, len(texts)) for name, work in whole.items()} for _ in range(REPEATS)]
    few = texts[:: len(texts) // SLOW_PEERS_GET]
    slow = {
        peer: min(microseconds(partial(PEERS[peer](), few), len(few)) for _ in range(2)) for peer in others
    }
    return {name: min(turn[name] for turn in turns) for name in whole} | slow


def main() -> None:
    parser = parser_for(__doc__)
    parser.add_argument("--many", default="starter")
    parser.add_argument("--model", help="for `predict`; by default the other model is asked about English")
    arguments = parser.parse_args()
    many = tweetlang.load(arguments.many)
    english = (
        tweetlang.load(arguments.model).predict if arguments.model else partial(many.predict, language="en")
    )
    answers: dict[str, Answer] = {"`detect`": many.detect, "`predict`": english}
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
            columns[f"{name}, {count} core{'s' * (count > 1)}"] = contenders(answers, many.top, texts, count)

    print_header("µs a post (speed against eldc)", *columns)
    fastest, *_ = names = list(next(iter(columns.values())))
    for name in names:
        print_row(
            [name, *(f"{each[name]:.2f} ({each[fastest] / each[name]:.2f}x)" for each in columns.values())]
        )


if __name__ == "__main__":
    main()
