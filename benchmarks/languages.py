"""Compares the starter, trained models and other detectors at naming every language of the tweet sets.

python benchmarks/languages.py [DATA_FOLDER] [--keep FOLDER] [--no-peers]

It prints error and macro-F1 with close relatives merged, as most other detectors need. For tweetlang's models
it also prints the error with every language apart, and the expected calibration error.
"""

from collections.abc import Iterable
from pathlib import Path

import numpy as np
import polars as pl
from common import MANY_LANGUAGES, parser_for, posts_in, print_header, print_row, scored
from peers import PEERS, PREPROCESSING

import tweetlang
from tweetlang.classifier import Classifier
from tweetlang.evaluation.measure import macro_f1
from tweetlang.evaluation.stats import calibration_error
from tweetlang.languages import UNKNOWN, normalise
from tweetlang.reading import read_gold, read_posts

SLOWEST = "lingua"  # gets only the preprocessing that suits the others best


def figures(gold: pl.DataFrame, codes: Iterable[str | None]) -> tuple[float, float]:
    """Return the error and the macro-F1 of the answers in %, with close relatives merged."""
    true, found = scored(gold["code"]), scored(codes)
    return 100 * (true != found).mean(), 100 * macro_f1(true, found)


def peer_figures(peer: str, gold: pl.DataFrame) -> tuple[float, float]:
    """Return another detector's figures, with the preprocessing that suits it best on this set."""
    ways = PREPROCESSING[2:3] if peer.startswith(SLOWEST) else PREPROCESSING
    return min(figures(gold, PEERS[peer]()(list(map(clean, gold["text"])))) for clean in ways)


def exactly_right(codes: np.ndarray, gold: pl.DataFrame) -> np.ndarray:
    """Return whether each answer is the gold language itself, and not just a close relative of it."""
    return codes == np.array([normalise(code) or UNKNOWN for code in gold["code"]])


def error_apart(classifier: Classifier, gold: pl.DataFrame) -> str:
    """Format the error in %, with every language apart."""
    return f"{100 - 100 * exactly_right(classifier.detect(gold['text']), gold).mean():.2f}"


def calibration(classifier: Classifier, gold: pl.DataFrame) -> str:
    """Format the expected calibration error of the probability that comes with each answer."""
    codes, probabilities = classifier.classify(gold["text"])
    return f"{calibration_error(probabilities, exactly_right(codes, gold)):.3f}"


def main() -> None:
    parser = parser_for(__doc__)
    parser.add_argument("--keep", type=Path, help="a folder for the default models")
    parser.add_argument("--no-peers", action="store_true")
    arguments = parser.parse_args()
    golds = {
        name: read_gold(arguments.data / path).posts.drop_nulls("code")
        for name, (path, _) in MANY_LANGUAGES.items()
    }

    def trained(label: str | None) -> dict[str, Classifier]:
        """Train a model on each corpus, from the named label column or none, and return one for each set."""
        models = {}
        for corpus in dict.fromkeys(corpus for _, corpus in MANY_LANGUAGES.values()):
            names = [name for name, (_, its) in MANY_LANGUAGES.items() if its == corpus]
            posts = read_posts(posts_in(arguments.data, corpus)).posts
            gold = pl.concat(golds[name] for name in names)
            classifier = tweetlang.train(posts, "text", label, "all", gold=gold, progress=False).classifier
            models |= dict.fromkeys(names, classifier)
            if label and arguments.keep:
                classifier.save(arguments.keep / f"{corpus}-all.npz")
        return models

    def cells(rows: Iterable[tuple[float, float]]) -> list[str]:
        return [f"{error:.2f} / {f1:.1f}" for error, f1 in rows]

    print_header("error / macro-F1", *golds)
    ours = {"the lists alone: `starter`": dict.fromkeys(golds, tweetlang.load("starter"))}
    ours |= {"plus the posts: no labels": trained(None), "plus their labels: `target=all`": trained("code")}
    for title, models in ours.items():
        print_row(
            [title, *cells(figures(gold, models[name].detect(gold["text"])) for name, gold in golds.items())]
        )
    for peer in () if arguments.no_peers else PEERS:
        print_row([peer, *cells(peer_figures(peer, gold) for gold in golds.values())])

    for heading, measure in (
        ("error, every language apart", error_apart),
        ("expected calibration error", calibration),
    ):
        print_header(heading, *golds)
        for title, models in ours.items():
            print_row([title, *(measure(models[name], gold) for name, gold in golds.items())])


if __name__ == "__main__":
    main()
