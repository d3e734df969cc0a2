"""Naming every language: error in %, macro-F1 and calibration, and what posts and their labels buy.

python benchmarks/languages.py [DATA_FOLDER] [--keep FOLDER]
"""

from pathlib import Path

import polars as pl
from common import MANY_LANGUAGES, parser_for, posts_in, print_header, print_row, scored
from peers import PEERS, PREPROCESSING

import tweetlang
from tweetlang.classifier import Classifier
from tweetlang.evaluation.measure import macro_f1
from tweetlang.evaluation.stats import calibration_error
from tweetlang.reading import read_gold, read_posts

SLOWEST = "lingua"  # gets only the preprocessing that suits the others best


def figures(gold: pl.DataFrame, codes: object) -> tuple[float, float]:
    true, found = scored(gold["code"]), scored(codes)
    return 100 * (true != found).mean(), 100 * macro_f1(true, found)


def peer_figures(peer: str, gold: pl.DataFrame) -> tuple[float, float]:
    """Under whichever preprocessing gives the peer the fewest errors on this very set."""
    ways = PREPROCESSING[2:3] if peer.startswith(SLOWEST) else PREPROCESSING
    return min(figures(gold, PEERS[peer]()(list(map(clean, gold["text"])))) for clean in ways)


def calibration(classifier: Classifier, gold: pl.DataFrame) -> float:
    codes, probabilities = classifier.classify(gold["text"])
    return calibration_error(probabilities, scored(codes) == scored(gold["code"]))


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

    def cells(rows: object) -> list[str]:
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

    print_header("expected calibration error", *golds)
    for title, models in ours.items():
        print_row([title, *(f"{calibration(models[name], gold):.3f}" for name, gold in golds.items())])


if __name__ == "__main__":
    main()
