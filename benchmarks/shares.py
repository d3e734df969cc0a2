"""Measure how near `tweetlang audit` comes to the true shares, and how often its intervals cover them.

python benchmarks/shares.py [DATA_FOLDER] [--models FOLDER] [--all]
"""

from collections import Counter
from collections.abc import Iterator
from functools import cache
from pathlib import Path
from time import process_time
from unittest.mock import patch

import numpy as np
import polars as pl
from common import MANY_LANGUAGES, hide_detected, parser_for, posts_in, print_header, print_row, scored
from peers import PEERS, PREPROCESSING

import tweetlang
from tweetlang.auditing import counts
from tweetlang.auditing.intervals import JudgedSample, binomial, prediction_powered
from tweetlang.classifier import Classifier
from tweetlang.evaluation import evidence
from tweetlang.languages import UNKNOWN, scored_as
from tweetlang.reading import Fields, read_gold, read_posts
from tweetlang.text.words import words_of

MIXES, RESAMPLES, SAMPLE_SIZES = 20, 400, (30, 100, 300, 1000)
NEAREST_PEERS = ("eldc", "pycld2", "py3langid")
GROUPS, ASSIGNMENTS, DRAWS = 12, 20, 100
ENOUGH_ERRORS = 5  # A sample that can expect this many errors on a language tests its interval properly.


@cache
def gold(data: Path, name: str) -> pl.DataFrame:
    posts = read_gold(data / MANY_LANGUAGES[name][0]).posts.drop_nulls("code")
    posts = posts.filter(words_of(posts["text"]) != "")
    return posts.with_columns(truth=pl.Series(scored(posts["code"]))).select("text", "truth")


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


@cache
def labelled(data: Path, corpus: str) -> pl.DataFrame:
    posts = read_posts(posts_in(data, corpus), Fields(extra=("true_lang",))).posts
    posts = posts.filter(words_of(posts["text"]) != "")
    return posts.select("text", "author", lang="code", truth=pl.Series(scored(posts["field:true_lang"])))


def shares_in(table: pl.DataFrame) -> dict[str, float]:
    return {scored_as(code): share for code, share in table.select("language", "share").rows()}


def distance(estimate: dict[str, float], truth: np.ndarray) -> float:
    """Return the total variation distance in %: the share of the posts that would have to change language."""
    true = counted(truth)
    return 50 * sum(abs(estimate.get(code, 0) - true.get(code, 0)) for code in {*estimate, *true})


def counted(codes: np.ndarray) -> dict[str, float]:
    return {code: posts / len(codes) for code, posts in Counter(codes.tolist()).items()}


def mixes(truth: np.ndarray) -> Iterator[tuple[str, list[np.ndarray]]]:
    """Yield samples of rows. A re-mix takes a random number of each language's posts, up to 500."""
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
            if peer.split()[0] in NEAREST_PEERS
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
                shares = [shares_in(tweetlang.audit(posts[rows], classifier).shares) for rows in samples]
                ours = np.mean(
                    [distance(one, truth[rows]) for one, rows in zip(shares, samples, strict=True)]
                )
                cells += [f"{ours:.2f}", f"{ours / best:.2f}"]
            print_row(cells)


def coverage(title: str, classifier: Classifier, posts: pl.DataFrame) -> None:
    """Print the intervals' coverage when the file is the dump, and random samples of it are judged."""
    random, groups = np.random.default_rng(0), evidence.groups(posts["text"])
    truth = posts["truth"].to_numpy()
    codes = np.array([code for code, _ in Counter(truth).most_common()])[:, None]
    true, said = truth == codes, scored(classifier.detect(posts["text"])) == codes  # language x post
    shares, errors = true.mean(axis=1), (true != said).mean(axis=1)

    alone = {
        scored_as(each["language"]): each for each in tweetlang.audit(posts, classifier).shares.to_dicts()
    }
    inside = sum(
        alone[code]["low"] <= share <= alone[code]["high"]
        for code, share in zip(codes[:, 0], shares, strict=True)
        if code in alone
    )
    cells, every, with_errors = [title, f"{inside} of {len(codes)}"], [], []
    for size in SAMPLE_SIZES:
        samples = [random.choice(len(posts), size, replace=False) for _ in range(RESAMPLES)]
        bounds = []
        for rows in samples:
            sample = JudgedSample(said.T[rows], true.T[rows], 0 * rows, np.ones(size), rows, groups[rows])
            bounds.append(prediction_powered(said.sum(axis=1)[None], np.array([len(posts)]), sample)[1:])
        low, high = np.moveaxis(bounds, 1, 0)
        covered = 100 * ((low <= shares + 1e-12) & (shares - 1e-12 <= high)).mean(axis=0)
        cells.append(f"{covered.mean():.1f}")
        every += covered.tolist()
        with_errors += covered[errors * size >= ENOUGH_ERRORS].tolist()
        if size == 300:
            plain = binomial(shares, size)
            width = f"{100 * (high - low)[:, 0].mean():.1f} / {100 * (plain.high - plain.low)[0]:.1f}"
    print_row([*cells, f"{np.mean(with_errors):.1f}", f"{min(every):.1f}", width])


def wrong_labels(posts: pl.DataFrame, models: dict[str, Classifier]) -> list[str]:
    fields = [tweetlang.audit(posts, each).findings.field for each in models.values()]
    true = (scored(posts["lang"]) != posts["truth"].to_numpy()).mean()
    return [f"{100 * share:.1f}" for share in (true, *(x for f in fields for x in (f.disagreement, f.wrong)))]


def in_groups(posts: pl.DataFrame, seed: int = 0) -> Iterator[tuple[str, pl.DataFrame]]:
    """Assign authors to groups at random, and then posts so that each language rises or falls."""
    random = np.random.default_rng(seed)
    authors = posts["author"].rank("dense").to_numpy() - 1
    yield "by author", posts.with_columns(group=random.integers(GROUPS, size=authors.max() + 1)[authors])
    groups = np.zeros(len(posts), int)
    for place, (code, count) in enumerate(Counter(posts["truth"]).most_common()):
        trend = np.geomspace(1, 5, GROUPS)[:: (-1) ** place]
        groups[posts["truth"].to_numpy() == code] = random.choice(GROUPS, count, p=trend / trend.sum())
    yield "with trends", posts.with_columns(group=groups)


def misplaced(posts: pl.DataFrame, models: dict[str, Classifier]) -> None:
    print_header("misplaced in a group, %", "counted", "audit", "worst group", f"mean of {ASSIGNMENTS}")
    for name, classifier in models.items():
        posts = posts.with_columns(said=scored(classifier.detect(posts["text"])))
        assignments = [dict(in_groups(posts, seed)) for seed in range(ASSIGNMENTS)]
        for title in assignments[0]:
            plain, ours = np.moveaxis([by_group(each[title], classifier) for each in assignments], 2, 0)
            figures = plain[0].mean(), ours[0].mean(), ours[0].max(), ours.max(axis=1).mean()
            print_row([f"{name}, {title}", *(f"{each:.2f}" for each in figures)])


def by_group(posts: pl.DataFrame, classifier: Classifier) -> list[tuple[float, float]]:
    """Return each group's distance from its true shares, for the uncorrected answers and for the audit."""
    table, distances = tweetlang.audit(posts, classifier, "group").shares, []
    for (group,), own in posts.group_by("group"):
        truth, audited = own["truth"].to_numpy(), shares_in(table.filter(group=str(group)))
        distances.append((distance(counted(own["said"].to_numpy()), truth), distance(audited, truth)))
    return distances


def listed(data: Path, folder: Path | None) -> None:
    print_header("languages", "absent but listed", "their posts", "present but not listed", "their posts")
    for name, (_, corpus) in MANY_LANGUAGES.items():
        posts = gold(data, name)
        true = Counter(posts["truth"])
        for title, source in ("trained", corpus), ("starter", "starter"):
            table = tweetlang.audit(posts, model(data, source, folder)).shares
            found = {scored_as(code): count for code, count in table.select("language", "posts").rows()}
            absent = [found[code] for code in found.keys() - true.keys() - {UNKNOWN}]
            missed = [true[code] for code in true.keys() - found]
            print_row([f"{name}, {title}", len(absent), sum(absent), len(missed), sum(missed)])


def author_coverage(posts: pl.DataFrame, models: dict[str, Classifier]) -> None:
    """Print the coverage when the file's authors are the population, and each dump is a bootstrap of them."""
    posts = dict(in_groups(posts))["with trends"].with_columns(pl.col("group").cast(pl.String))
    of_author = 1 / pl.len().over("author", "group")
    both = pl.concat([posts, posts.with_columns(group=pl.lit("all"))]).with_columns(weight=of_author)
    truth = both.group_by("group", language="truth").agg(n=pl.len(), weight=pl.sum("weight"))
    truth = truth.with_columns(pl.col("n", "weight") / pl.col("n", "weight").sum().over("group"))
    authors, with_keys = posts["author"].unique().sort().to_frame(), counts.with_keys

    def apart(posts: pl.DataFrame) -> pl.DataFrame:
        """Treat an author who is drawn twice as two people, whose posts are not copies of each other."""
        return with_keys(posts).with_columns(key=pl.col("key") + pl.col("author"))

    print_header("coverage, %", "whole", "groups", "of authors: whole", "groups", "wider by")
    for name, classifier in models.items():
        tables = []
        for seed in range(DRAWS):
            drawn = authors.sample(fraction=1, with_replacement=True, seed=seed).with_row_index("drawn")
            dump = posts.join(drawn, "author").drop("author")
            with patch.object(counts, "with_keys", apart):
                done = tweetlang.audit(dump, classifier, "group", "drawn", label=None)
            tables += [done.shares, done.overall.select(pl.lit("all").alias("group"), pl.all())]
        found, cells = truth.join(pl.concat(tables), ["group", "language"]), []
        whole = pl.col("group") == "all"
        for true, low, high in ("n", "low", "high"), ("weight", "author_low", "author_high"):
            for among in whole, ~whole:
                inside = found.filter(among).select(pl.col(true).is_between(low, high)).to_series().sum()
                cells.append(f"{100 * inside / (DRAWS * len(truth.filter(among))):.1f}")
        tops = [
            tweetlang.audit(each, classifier).shares.row(0, named=True)
            for each in (posts, posts.drop("author"))
        ]
        known, unknown = (each["high"] - each["low"] for each in tops)
        print_row([name, *cells, f"{known / unknown:.1f}"])


def timings(posts: pl.DataFrame, classifier: Classifier) -> None:
    print_header("CPU seconds", "detect", "audit", "by group")
    classifier.detect(posts["text"])  # loads the kernels
    for size in 100, 10_000, 300_000:
        many = dict(in_groups(posts))["by author"].sample(size, with_replacement=True, seed=0)
        times = [process_time()]
        classifier.detect(many["text"])
        for by in None, "group":
            times.append(process_time())
            tweetlang.audit(many, classifier, by)
        print_row([f"{size:,} posts", *(f"{each:.3f}" for each in np.diff([*times, process_time()]))])


def main() -> None:
    parser = parser_for(__doc__)
    parser.add_argument(
        "--models", type=Path, help="a folder with iberia-all.npz and the like, to skip training"
    )
    parser.add_argument("--all", action="store_true", help="also the other gold files and the peers")
    arguments = parser.parse_args()
    data, folder = arguments.data, arguments.models

    def models(corpus: str) -> dict[str, Classifier]:
        return {"trained": model(data, corpus, folder), "starter": model(data, "starter", folder)}

    misplaced(labelled(data, "iberia"), models("iberia"))
    author_coverage(labelled(data, "iberia"), models("iberia"))
    timings(labelled(data, "iberia"), model(data, "starter", folder))
    print_header("wrong labels, %", "true", "disputed", "audit", "starter disputes", "starter's audit")
    for corpus in ("iberia", "africa") if arguments.all else ("iberia",):
        print_row([corpus, *wrong_labels(labelled(data, corpus), models(corpus))])
    if not arguments.all:
        return
    distances(data, folder)
    listed(data, folder)
    sizes = (f"{size:,} judged" for size in SAMPLE_SIZES)
    print_header("coverage, %", "model alone", *sizes, f"{ENOUGH_ERRORS} errors or more", "lowest", "width")
    for name, (_, corpus) in MANY_LANGUAGES.items():
        coverage(name, model(data, corpus, folder), gold(data, name))
    coverage("iberia, by africa's model", model(data, "africa", folder), gold(data, "iberia"))
    coverage("africa, by iberia's model", model(data, "iberia", folder), gold(data, "africa"))


if __name__ == "__main__":
    main()
