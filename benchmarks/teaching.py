"""Measures how well a language without a list is taught by examples, and how well `start=` keeps it.

python benchmarks/teaching.py [DATA_FOLDER]
"""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from unittest.mock import patch

import numpy as np
import polars as pl
from common import parser_for, posts_in, print_header, print_row, scored

import tweetlang
from tweetlang.languages import normalise
from tweetlang.mixture.listed import read_lists
from tweetlang.reading import Fields, read_gold, read_posts

EXAMPLES, MANY_EXAMPLES = 20, 200
OTHER_POSTS = 6000  # A language of world/social is hidden among this many posts of the stream.
QUICK = {"progress": False, "prefilter": "none", "mixture": {"every_language": False}}


@contextmanager
def taken_out(language: str, script: str = "") -> Iterator[None]:
    """Train as if no list were of this language, or of it in this script."""
    listed, starter = read_lists(), tweetlang.load("starter")
    lacking = np.array(
        [tag == f"{language}-{script}" if script else tag.split("-")[0] == language for tag in listed.tags]
    )
    hidden = np.equal(starter.model.languages, language)
    starter = replace(starter, model=starter.model.shifted(-500.0 * hidden))
    with (
        patch("tweetlang.mixture.stage.read_lists", lambda: listed.take(~lacking)),
        patch("tweetlang.starter.load_starter", lambda: starter),
    ):
        yield


def taught(posts: pl.DataFrame, gold: pl.DataFrame, language: str, wrong: str) -> list[object]:
    """Return a row of the table for one language, which is taken out of the lists.

    `posts` has `text`, `code` and `truth`. A few of the language's posts become examples, and the others get
    the `wrong` code.
    """
    own = posts.filter(truth=language)
    examples = own.head(EXAMPLES).select("text", lang="truth")
    posts = pl.concat(
        [posts.filter(pl.col("truth").ne_missing(language)), own[EXAMPLES:].with_columns(code=pl.lit(wrong))]
    )
    with taken_out(language):
        result = tweetlang.train(posts, "text", "code", "all", examples=examples, **QUICK)
    found, true = result.classifier.detect(gold["text"]) == language, (gold["code"] == language).to_numpy()
    f1 = 2 * (found & true).sum() / (found.sum() + true.sum())
    return [
        f"`{language}` under `{wrong}`",
        len(own) - EXAMPLES,
        (result.labels["label"] == language).sum(),
        f"{f1:.2f}",
    ]


def teach(data: Path, stream: pl.DataFrame, social: pl.DataFrame, languages: list[str]) -> None:
    print_header(f"{EXAMPLES} examples", "hidden posts", "labelled so", "F1 on unseen posts")
    africa = read_posts(posts_in(data, "africa"), Fields(extra=("true_lang",))).posts
    gold = read_gold(data / "africa" / "gold.jsonl.gz").posts
    print_row(taught(africa.select("text", "code", truth="field:true_lang"), gold, "ts", "en"))
    others = stream.sample(2 * OTHER_POSTS, seed=0, shuffle=True).select("text", "code", truth="detected")
    for language in languages:
        own = social.filter(truth=language).sample(fraction=1, seed=0, shuffle=True)
        seen, unseen = own[: 2 * len(own) // 3], own[2 * len(own) // 3 :]
        gold = pl.concat([others[OTHER_POSTS:], unseen]).select("text", code=pl.col("truth").fill_null("und"))
        print_row(taught(pl.concat([others[:OTHER_POSTS], seen]), gold, language, "id"))


def keep_a_variety(stream: pl.DataFrame, social: pl.DataFrame) -> None:
    """Check that posts in an unusual script keep their right code, with and without a list of it."""
    print_header("Arabic in Latin letters, labelled `ar`", "posts", "kept", "the stream's wrong labels found")
    is_romanised = pl.col("truth").is_in(["ar", "aeb"]) & ~pl.col("text").str.contains(r"\p{Arabic}")
    own = social.filter(is_romanised).with_columns(code=pl.lit("ar"))
    posts = pl.concat([stream.select("text", "code", truth="detected"), own])

    def row(title: str) -> None:
        table = posts.with_columns(tweetlang.train(posts, "text", "code", "all", **QUICK).labels["label"])
        judged = table.head(len(stream)).drop_nulls()
        given, true, label = (judged[column] == "en" for column in ("code", "truth", "label"))
        kept = (table.tail(len(own))["label"] == "ar").mean()
        found = (given != label).filter(given != true).mean()
        print_row([title, len(own), f"{kept:.0%}", f"{found:.1%}"])

    row("as shipped")
    with taken_out("ar", "Latn"):
        row("without its list")


def keep_a_language(data: Path, stream: pl.DataFrame) -> None:
    """Teach Tsonga by examples alone, and update the model twice with posts that lack it."""
    print_header(f"{MANY_EXAMPLES} examples of `ts`", "recall")
    africa = read_posts(posts_in(data, "africa"), Fields(extra=("true_lang",))).posts
    examples = africa.filter(pl.col("field:true_lang") == "ts").select("text", lang=pl.lit("ts"))
    unseen = read_gold(data / "africa" / "gold.jsonl.gz").posts.filter(code="ts")["text"]
    parts = stream.sample(3 * OTHER_POSTS, seed=0, shuffle=True).iter_slices(OTHER_POSTS)
    given = {"examples": examples.head(MANY_EXAMPLES)}
    with taken_out("ts"):
        for title, posts in zip(("as taught", "after one update", "after two"), parts, strict=True):
            classifier = tweetlang.train(posts, "text", "code", "all", **given, **QUICK).classifier
            print_row([title, f"{(classifier.detect(unseen) == 'ts').mean():.0%}"])
            given = {"start": classifier}


def start_from(data: Path) -> None:
    """Learn africa, and then iberia on top of it."""
    print_header("error", "africa", "iberia")
    golds = [read_gold(data / corpus / "gold.jsonl.gz").posts for corpus in ("africa", "iberia")]
    classifier = None
    for title, corpus in {"africa": "africa", "then iberia, with `start=`": "iberia"}.items():
        posts = read_posts(posts_in(data, corpus)).posts
        classifier = tweetlang.train(
            posts, "text", "code", "all", gold=pl.concat(golds), start=classifier, progress=False
        ).classifier
        errors = ((scored(classifier.detect(gold["text"])) != scored(gold["code"])).mean() for gold in golds)
        print_row([title, *(f"{100 * each:.2f}" for each in errors)])


def main() -> None:
    parser = parser_for(__doc__)
    parser.add_argument("--languages", nargs="+", default=["ace", "ban", "bug", "mad", "min"])
    arguments = parser.parse_args()
    stream = read_posts(arguments.data / "stream").posts
    social = pl.read_ndjson(arguments.data / "world" / "social.jsonl.gz")
    code = pl.col("lang").map_elements(normalise, pl.String)
    social = social.select("text", code=code, truth=code)
    teach(arguments.data, stream, social, arguments.languages)
    keep_a_variety(stream, social)
    keep_a_language(arguments.data, stream)
    start_from(arguments.data)


if __name__ == "__main__":
    main()
