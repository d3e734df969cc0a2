"""Measure what `authors=` gains and costs, and how honest the probabilities of close relatives are.

python benchmarks/authors.py [DATA_FOLDER] [--model starter]
"""

from pathlib import Path

import polars as pl
from common import parser_for, posts_in, print_header, print_row, scored

import tweetlang
from tweetlang import AuthorHistory, Classifier
from tweetlang.reading import read_posts

RELATIVES = ["hr", "bs", "sr", "no", "nn"]


def corpora(data: Path) -> dict[str, pl.DataFrame]:
    """Return posts with `text`, `author` and `true`. The stream's truth is Twitter's own detector."""
    iberia = pl.read_ndjson(posts_in(data, "iberia"))
    stream = read_posts(posts_in(data, "stream")).posts.drop_nulls("detected")
    return {
        "iberia": iberia.select("text", author=pl.col("user").struct["id"], true="true_lang"),
        "stream": stream.select("text", "author", true="detected"),
    }


def print_authors(classifier: Classifier, name: str, posts: pl.DataFrame) -> None:
    texts, authors = posts["text"], posts["author"]
    used_once, all_posts = pl.len().over("author", "true") == 1, pl.len().over("author")
    subsets = posts.select(
        short=pl.col("text")
        .map_batches(lambda each: word_counts(classifier, each), pl.Int64)
        .is_between(1, 3),
        once=used_once & (all_posts > 1),
        once_in_ten=used_once & (all_posts >= 10),
    )
    ways = {
        "the text alone": None,
        "`authors=`": authors,
        "earlier posts only": classifier.author_votes(texts, authors, AuthorHistory()),
    }
    for way, given in ways.items():
        wrong = pl.Series(scored(classifier.detect(texts, authors=given)) != scored(posts["true"]))
        errors = [wrong, *(wrong.filter(subset) for subset in subsets)]
        print_row([f"{name}, {way}", *(f"{100 * each.mean():.2f}" if len(each) else "" for each in errors)])


def word_counts(classifier: Classifier, texts: pl.Series) -> pl.Series:
    return pl.Series([line.count(" ") for line in classifier.model.featuriser.lines(texts)])


def main() -> None:
    parser = parser_for(__doc__)
    parser.add_argument("--model", default="starter")
    arguments = parser.parse_args()
    classifier = tweetlang.load(arguments.model)
    print_header("% wrong", "all", "1 to 3 words", "a language used once", "once in ten posts or more")
    for name, posts in corpora(arguments.data).items():
        print_authors(classifier, name, posts)

    sentences = pl.read_ndjson(arguments.data / "world" / "relatives.jsonl.gz")
    codes, probabilities = classifier.classify(sentences["text"])
    answers = pl.DataFrame({"code": codes, "p": probabilities, "true": sentences["lang"].replace("nb", "no")})
    sure = answers.filter(pl.col("code").is_in(RELATIVES), pl.col("p") >= 0.9)
    wrong = (sure["code"] != sure["true"]).mean()
    print(f"\nOf {len(sure)} answers among {', '.join(RELATIVES)} at 0.9 or more, {wrong:.1%} are wrong.")


if __name__ == "__main__":
    main()
