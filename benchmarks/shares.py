"""How near `tweetlang audit` comes to the true shares, beside the peers, and what its intervals cover.

python benchmarks/shares.py [DATA_FOLDER] [--models FOLDER]
"""

from collections import Counter
from collections.abc import Iterator
from functools import cache
from pathlib import Path

import numpy as np
import polars as pl
from common import MANY_LANGUAGES, hide_detected, parser_for, posts_in, print_header, print_row, scored
from peers import PEERS, PREPROCESSING

import tweetlang
from tweetlang.auditing.findings import Findings, audit
from tweetlang.auditing.intervals import Judged, binomial, powered
from tweetlang.classifier import Classifier
from tweetlang.evaluation import evidence
from tweetlang.evaluation.question import Question
from tweetlang.languages import scored_as
from tweetlang.reading import Fields, read_gold, read_posts
from tweetlang.text.words import copy_keys

MIXES, RESAMPLES, SAMPLE_SIZES = 20, 400, (30, 100, 300, 1000)
TELLING = 5  # errors on a language that a sample can be expected to hold


@cache
def gold(data: Path, name: str) -> pl.DataFrame:
    posts = read_gold(data / MANY_LANGUAGES[name][0]).posts.drop_nulls("code")
    posts = posts.filter(copy_keys(posts["text"]) != "")
    return posts.with_columns(truth=pl.Series(scored(posts["code"])), code=pl.lit(None, pl.String))


@cache
def model(data: Path, corpus: str, folder: Path | None) -> Classifier:
    if corpus == "starter":
        return tweetlang.load(corpus)
    if folder and (path := folder / f"{corpus}-all.npz").exists():
        return tweetlang.load(path)
    posts = hide_detected(read_posts(posts_in(data, corpus)).posts)
    held_out = pl.concat(
        gold(data, name).select("text", lang="truth")
        for name in MANY_LANGUAGES
        if MANY_LANGUAGES[name][1] == corpus
    )
    return tweetlang.train(
        posts.select("text", lang="code"), target="all", gold=held_out, progress=False
    ).classifier


def audited(classifier: Classifier, posts: pl.DataFrame) -> Findings:
    return audit(classifier, Question(classifier), [posts]).findings


def distance(estimate: dict[str, float], truth: np.ndarray) -> float:
    """Total variation in %: the share of the posts that would have to change language."""
    true = counted(truth)
    return 50 * sum(abs(estimate.get(code, 0) - true.get(code, 0)) for code in {*estimate, *true})


def counted(codes: np.ndarray) -> dict[str, float]:
    return {code: posts / len(codes) for code, posts in Counter(codes.tolist()).items()}


def mixes(truth: np.ndarray) -> Iterator[tuple[str, list[np.ndarray]]]:
    """Rows of the file. A re-mix takes a random number of each language's posts, up to 500."""
    random = np.random.default_rng(0)
    rows = [np.flatnonzero(truth == code) for code, posts in Counter(truth.tolist()).items() if posts >= 30]

    def remix(languages: int) -> np.ndarray:
        chosen = [random.permutation(rows[each])[:500] for each in random.permutation(len(rows))[:languages]]
        return np.concatenate([each[: max(round(len(each) * random.random() ** 2), 5)] for each in chosen])

    yield "whole", [np.arange(len(truth))]
    yield "re-mixed", [remix(len(rows)) for _ in range(MIXES)]
    yield "four languages", [remix(4) for _ in range(MIXES)]


def distances(data: Path, folder: Path | None) -> None:
    print_header("distance, %", "best peer", "", "counted", "audit", "ratio", "starter's audit", "ratio")
    for name, (_, corpus) in MANY_LANGUAGES.items():
        posts = gold(data, name)
        truth, texts = posts["truth"].to_numpy(), posts["text"].to_list()
        answers = [
            (peer, scored(PEERS[peer]()(list(map(clean, texts)))))
            for peer in PEERS
            for clean in PREPROCESSING
        ]
        trained, starter = model(data, corpus, folder), model(data, "starter", folder)
        own = scored(trained.detect(texts))
        for title, samples in mixes(truth):

            def of_counts(codes: np.ndarray, samples=samples, truth=truth) -> float:
                return np.mean([distance(counted(codes[rows]), truth[rows]) for rows in samples])

            best, peer = min((of_counts(codes), peer) for peer, codes in answers)
            cells = [f"{name}, {title}", f"{best:.2f}", peer.split()[0], f"{of_counts(own):.2f}"]
            for classifier in trained, starter:
                found = [audited(classifier, posts[rows]).shares for rows in samples]
                shares = [{scored_as(code): each.share for code, each in one.items()} for one in found]
                ours = np.mean(
                    [distance(one, truth[rows]) for one, rows in zip(shares, samples, strict=True)]
                )
                cells += [f"{ours:.2f}", f"{ours / best:.2f}"]
            print_row(cells)


def coverage(title: str, classifier: Classifier, posts: pl.DataFrame) -> None:
    """The file is the dump, and random samples of it are judged."""
    random, groups = np.random.default_rng(0), evidence.groups(posts["text"])
    truth = posts["truth"].to_numpy()
    codes = np.array([code for code, _ in Counter(truth).most_common()])[:, None]
    true, said = truth == codes, scored(classifier.detect(posts["text"])) == codes  # language x post
    shares, errors = true.mean(axis=1), (true != said).mean(axis=1)

    alone = {scored_as(code): each for code, each in audited(classifier, posts).shares.items()}
    inside = sum(
        alone[code].low <= share <= alone[code].high
        for code, share in zip(codes[:, 0], shares, strict=True)
        if code in alone
    )
    cells, every, telling = [title, f"{inside} of {len(codes)}"], [], []
    for size in SAMPLE_SIZES:
        samples = [random.choice(len(posts), size, replace=False) for _ in range(RESAMPLES)]
        bounds = [
            [
                powered(yes.sum(), len(posts), Judged(yes[rows], real[rows], groups[rows]))[1:]
                for yes, real in zip(said, true, strict=True)
            ]
            for rows in samples
        ]
        low, high = np.moveaxis(bounds, 2, 0)
        covered = 100 * ((low <= shares + 1e-12) & (shares - 1e-12 <= high)).mean(axis=0)
        cells.append(f"{covered.mean():.1f}")
        every += covered.tolist()
        telling += covered[errors * size >= TELLING].tolist()
        if size == 300:
            plain = binomial(shares[0], size)
            width = f"{100 * (high - low)[:, 0].mean():.1f} / {100 * (plain.high - plain.low):.1f}"
    print_row([*cells, f"{np.mean(telling):.1f}", f"{min(every):.1f}", width])


def wrong_labels(data: Path, folder: Path | None) -> None:
    print_header("wrong labels, %", "true", "disputed", "audit", "starter disputes", "starter's audit")
    for corpus in "iberia", "africa":
        posts = read_posts(posts_in(data, corpus)).posts
        truth = read_posts(posts_in(data, corpus), Fields(label="true_lang")).posts["code"]
        wrong = (scored(posts["code"]) != scored(truth))[(copy_keys(posts["text"]) != "").to_numpy()].mean()
        fields = [audited(model(data, each, folder), posts).field for each in (corpus, "starter")]
        shares = [wrong, *(share for each in fields for share in (each.disagreement, each.wrong))]
        print_row([corpus, *(f"{100 * share:.1f}" for share in shares)])


def main() -> None:
    parser = parser_for(__doc__)
    parser.add_argument(
        "--models", type=Path, help="a folder with stream-all.npz and the like, to skip training"
    )
    arguments = parser.parse_args()
    data, folder = arguments.data, arguments.models
    distances(data, folder)
    wrong_labels(data, folder)
    sizes = (f"{size:,} judged" for size in SAMPLE_SIZES)
    print_header("coverage, %", "model alone", *sizes, f"{TELLING} errors or more", "lowest", "width")
    for name, (_, corpus) in MANY_LANGUAGES.items():
        coverage(name, model(data, corpus, folder), gold(data, name))
    coverage("iberia, by africa's model", model(data, "africa", folder), gold(data, "iberia"))
    coverage("africa, by iberia's model", model(data, "iberia", folder), gold(data, "africa"))


if __name__ == "__main__":
    main()
