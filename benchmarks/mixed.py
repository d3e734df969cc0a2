"""Measure spans on real mixed posts: wrong words, exact sets of languages, false alarms, and speed.

python benchmarks/mixed.py [DATA_FOLDER] [--trained] [--ablate]
"""

import gzip
import json
import time
from bisect import bisect_right
from collections import Counter
from collections.abc import Callable
from dataclasses import replace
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
# The value that switches off each constant of `span_kernels.Costs`. `floor` acts only in a trained model.
NEUTRAL = {
    "switch": 0,
    "tagging": 1,
    "english": 0,
    "most": 1e3,
    "length": 0,
    "name": 1,
    "hashtag": 0.45,
    "short": 1,
}


def posts_by_pair(data: Path) -> dict[str, list[Post]]:
    pairs: dict[str, list[Post]] = {}
    with gzip.open(data / "mixed.jsonl.gz") as lines:
        for post in map(json.loads, lines):
            pairs.setdefault(post["pair"], []).append(post)
    return pairs


def measure(classifier: Classifier, posts: list[Post], plain: list[str], **options: Any) -> list[float]:
    """Return, in percent: wrong words, exact languages (by tagged words, by all spans) and false alarms.

    A word's answer is the span that holds its first letter. A false alarm is a plain tweet that is called
    mixed.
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
    """Train on posts that are labelled only with their commonest language, as a platform might do."""
    labels = [Counter(word[2] for word in post["words"]).most_common(1)[0][0] for post in posts]
    frame = pl.DataFrame({"text": [post["text"] for post in posts], "lang": labels})
    return tweetlang.train(frame, "text", "lang", "all", progress=False, workers=1).classifier


def print_setting(setting: str, figures: dict[str, list[float]]) -> None:
    *means, mixed = np.mean(list(figures.values()), axis=0)
    by_pair = (f"{each[0]:.1f} / {each[1]:.0f}" for each in figures.values())
    print_row(
        [setting, *(f"{mean:.1f}" for mean in means), "" if np.isnan(mixed) else f"{mixed:.1f}", *by_pair]
    )


def print_ablation(starter: Classifier, pairs: dict[str, list[Post]], plain: list[str]) -> None:
    """Print what is lost without each constant, on all pairs and with each pair left out in turn."""

    def figures(**costs: float) -> tuple[np.ndarray, float]:
        mixing = starter.model.mixing
        own = replace(
            starter, model=replace(starter.model, mixing=mixing | {"costs": mixing["costs"] | costs})
        )
        return np.array([measure(own, posts, [])[0] for posts in pairs.values()]), 100 * shares(
            own, plain
        ).mixed.mean()

    print_header(
        "points added without", "words wrong", "least, a pair left out", "worst pair", "tweets mixed"
    )
    wrong, mixed = figures()
    for name, value in NEUTRAL.items():
        own_wrong, own_mixed = figures(**{name: value})
        added = own_wrong - wrong
        others = (added.sum() - added) / (len(added) - 1)
        cells = added.mean(), others.min(), added.max(), own_mixed - mixed
        print_row([name, *(f"{cell:+.2f}" for cell in cells)])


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
    parser.add_argument("--ablate", action="store_true", help="only show what each constant is worth")
    arguments = parser.parse_args()
    pairs, starter = posts_by_pair(arguments.data), tweetlang.load("starter", workers=1)
    plain = pl.read_ndjson(arguments.data / "gold" / "twitter2015.jsonl")["text"].to_list()
    if arguments.ablate:
        print_ablation(starter, pairs, plain)
        return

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
