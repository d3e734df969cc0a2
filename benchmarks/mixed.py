"""Spans on real mixed posts: words wrong, exact languages, plain tweets called mixed, and the time.

python benchmarks/mixed.py [DATA_FOLDER] [--trained]
"""

import gzip
import json
import time
from bisect import bisect_right
from collections import Counter
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl
from common import parser_for, print_header, print_row

import tweetlang
from tweetlang.classifier import Classifier
from tweetlang.classifier.spans import shares
from tweetlang.languages import scored_as

Post = dict[str, Any]
CHANCES = (0, 0.05, 0.6)


def posts_by_pair(data: Path) -> dict[str, list[Post]]:
    pairs: dict[str, list[Post]] = {}
    with gzip.open(data / "mixed.jsonl.gz") as lines:
        for post in map(json.loads, lines):
            pairs.setdefault(post["pair"], []).append(post)
    return pairs


def measure(classifier: Classifier, posts: list[Post], plain: list[str], **options: Any) -> list[float]:
    """In %: words wrong, exact languages by the tagged words and by all spans, and plain tweets called mixed.

    A word's answer is the span that holds its first letter.
    """
    wrong = exact = exact_spans = 0
    for post, spans in zip(posts, classifier.spans([post["text"] for post in posts], **options), strict=True):
        starts, answers = [start for start, _, _ in spans], set()
        for start, end, code in post["words"]:
            first = next((at for at in range(start, end) if post["text"][at].isalpha()), start)
            span = bisect_right(starts, first) - 1
            answer = scored_as(spans[span][2]) if span >= 0 and first < spans[span][1] else None
            wrong += answer != scored_as(code)
            answers.add(answer)
        true = {scored_as(word[2]) for word in post["words"]}
        exact += answers == true
        exact_spans += {scored_as(span[2]) for span in spans} == true
    words = sum(len(post["words"]) for post in posts)
    mixed = shares(classifier, plain, options.get("mixing")).mixed.mean() if plain else np.nan
    return [100 * wrong / words, 100 * exact / len(posts), 100 * exact_spans / len(posts), 100 * mixed]


def trained_on(posts: list[Post]) -> Classifier:
    """Each post is labelled with its commonest language, as a platform might; no word has a tag."""
    labels = [Counter(word[2] for word in post["words"]).most_common(1)[0][0] for post in posts]
    frame = pl.DataFrame({"text": [post["text"] for post in posts], "lang": labels})
    return tweetlang.train(frame, "text", "lang", "all", progress=False, workers=1).classifier


def print_setting(setting: str, figures: dict[str, list[float]]) -> None:
    *means, mixed = np.mean(list(figures.values()), axis=0)
    by_pair = (f"{each[0]:.1f} / {each[1]:.0f}" for each in figures.values())
    print_row(
        [setting, *(f"{mean:.1f}" for mean in means), "" if np.isnan(mixed) else f"{mixed:.1f}", *by_pair]
    )


def microseconds(function: Callable[[list[str]], Any], texts: list[str]) -> str:
    times = []
    for _ in range(5):
        start = time.process_time()
        function(texts)
        times.append(time.process_time() - start)
    return f"{min(times) / len(texts) * 1e6:.1f}"


def pycld2_spans(texts: list[str]) -> list[Any]:
    import pycld2

    found = []
    for text in texts:
        try:
            found.append(pycld2.detect(text, returnVectors=True)[3])
        except pycld2.error:
            found.append(())
    return found


def main() -> None:
    parser = parser_for(__doc__)
    parser.add_argument("--trained", action="store_true", help="also train a model on each pair's posts")
    arguments = parser.parse_args()
    pairs, starter = posts_by_pair(arguments.data), tweetlang.load("starter", workers=1)
    plain = pl.read_ndjson(arguments.data / "gold" / "twitter2015.jsonl")["text"].to_list()

    settings: dict[str, Callable[[str], list[float]]] = {
        "the starter": lambda pair: measure(starter, pairs[pair], plain),
        "the pair given": lambda pair: measure(starter, pairs[pair], [], languages=pair.split("-")),
    }
    if arguments.trained:
        settings["trained on the pair's posts"] = lambda pair: measure(
            trained_on(pairs[pair]), pairs[pair], plain
        )
    for chance in CHANCES:
        settings[f"the starter, `mixing={chance}`"] = partial(
            lambda chance, pair: measure(starter, pairs[pair], plain, mixing=chance), chance
        )
    print_header("%", "words wrong", "exact languages", "in all spans", "plain tweets called mixed", *pairs)
    for setting, figures_of in settings.items():
        print_setting(setting, {pair: figures_of(pair) for pair in pairs})

    sentences = pl.read_ndjson(arguments.data / "world" / "wide.jsonl.gz")["text"]
    print(f"\nSentences of world/wide called mixed: {shares(starter, sentences).mixed.mean():.1%}")

    functions = {"`spans`": starter.spans, "`composition`": starter.composition, "pycld2": pycld2_spans}
    texts = {
        "mixed posts": [post["text"] for posts in pairs.values() for post in posts],
        "plain tweets": plain,
    }
    print_header("µs a post", *functions)
    for name, each in texts.items():
        print_row([name, *(microseconds(function, each) for function in functions.values())])


if __name__ == "__main__":
    main()
