"""The varieties that some posts call for: the listed ones that they hold, and those that must be learned."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np
import polars as pl
from numpy.typing import NDArray

from tweetlang import starter
from tweetlang.classifier import Classifier
from tweetlang.labels.memory import language_of, learned_tag, scripts_of
from tweetlang.labels.posts import Posts
from tweetlang.languages import NOT, UNKNOWN, same_language, scored_as
from tweetlang.languages.table import LISTED, VARIETIES, is_full
from tweetlang.mixture.constants import CONSTANTS
from tweetlang.mixture.listed import Listed
from tweetlang.text.alphabet import DENSE_SCRIPTS

SURE = 0.9  # the probability from which the starter's answer explains a post
MOST_UNKNOWN = 0.6  # the share of its words that the starter may lack
FEWEST_POSTS = 5  # that carry a code, for them to make a variety
FEWEST_WORDS = 4  # in a post, for the starter's doubt to say that it is spelled in another way
MOST_LISTED, MOST_LEARNED = 100, 60  # languages beyond those that the user names; varieties
DEFAULT_CODE = "en"  # every platform's, so it vouches for no post


class Choice(NamedTuple):
    listed: NDArray[np.bool_]  # of each listed variety
    learned: list[str]  # tags
    seeds: NDArray[np.int32]  # for each post, the learned variety that it starts in, or -1
    is_latin: NDArray[np.bool_]  # of each post: whether it has no other script
    too_rare: list[str]  # codes that have neither a list nor a variety


def choose_varieties(posts: Posts, listed: Listed) -> Choice:
    classifier = starter.load_starter()
    codes, probabilities = classifier.classify(posts.texts)
    table = pl.DataFrame(
        {
            "named": pl.select(pl.coalesce(posts.verdicts, posts.codes)).to_series(),
            "judged": posts.verdicts.is_not_null(),
            "found": pl.Series(codes, dtype=pl.String),
            "probability": probabilities,
            "script": scripts_of(posts.words),
            "long": posts.words.str.count_matches(" ", literal=True) >= FEWEST_WORDS,
            "counts": posts.is_original,
        }
    ).with_columns(counts=pl.col("counts") | pl.col("judged") & pl.Series(posts.learnable))
    named = table.filter("counts").group_by("named").agg(posts=pl.len(), judged=pl.col("judged").any())
    asked_for = {posts.target, *posts.memory.languages, *_codes(named.filter("judged"))}
    present = {
        "en",
        UNKNOWN,
        *asked_for,
        *_codes(named.filter(pl.col("posts") >= FEWEST_POSTS)),
        *_found(table),
    }
    present = {alike for code in present for alike in same_language(code)}
    known = {alike for code in listed.languages for alike in same_language(code)}

    tags = _seed_tags(
        _without_false_friends(table, posts.texts, classifier) if CONSTANTS.false_friends else table,
        known,
        asked_for,
    )
    largest = tags.drop_nulls().value_counts().sort("count", "tag", descending=True)["tag"]
    wanted = (tag for at, tag in enumerate(largest) if at < MOST_LEARNED or language_of(tag) in asked_for)
    remembered = (tag for tag in posts.memory.posts if tag not in listed.tags)
    learned = list(dict.fromkeys([*remembered, *wanted]))
    seeds = tags.replace_strict(learned, range(len(learned)), default=-1, return_dtype=pl.Int32)
    too_rare = sorted(_codes(named) - known - set(map(language_of, learned)))
    takes_part = np.isin(listed.languages, list(present)) & ~np.array([*map(_is_a_part, listed.tags)])
    return Choice(takes_part, learned, seeds.to_numpy(), (table["script"] == "Latn").to_numpy(), too_rare)


def _is_a_part(tag: str) -> bool:
    """Whether a variety is only some of its language's scripts, as Japanese without kana is.

    The mixture would give it the posts that the language explains worst, and it would then take Chinese.
    """
    return set(VARIETIES[tag].scripts) < set(VARIETIES.get(language_of(tag), VARIETIES[tag]).scripts)


def _codes(table: pl.DataFrame) -> set[str]:
    sets = table["named"].drop_nulls()
    return {code for each in sets if not each.startswith(NOT) for code in each.split()} - {UNKNOWN}


def _found(table: pl.DataFrame) -> pl.Series:
    """The languages of which the starter is sure once, or finds a few posts."""
    found = table.group_by("found").agg(posts=pl.col("probability").sum(), best=pl.col("probability").max())
    found = found.filter((pl.col("best") >= SURE) | (pl.col("posts") >= FEWEST_POSTS / 2))
    return found.sort("posts", "found", descending=True)["found"].head(MOST_LISTED)


def _without_false_friends(table: pl.DataFrame, texts: pl.Series, classifier: Classifier) -> pl.DataFrame:
    """A language with a full list does not explain a post that has its script but not its words."""
    named, found = pl.col("named"), pl.col("found")
    full = [code for code in LISTED if is_full(code)]
    is_suspect = (
        (named != found)
        & (named != DEFAULT_CODE)
        & found.is_in(full)
        & ~pl.col("script").is_in(DENSE_SCRIPTS)
    )
    rows = table.select(pl.arg_where(is_suspect & pl.col("counts") & pl.col("long"))).to_series()
    unknown = np.asarray(classifier.model.unknown_words(texts.gather(rows)))
    return table.with_columns(table["probability"].scatter(rows.filter(unknown > MOST_UNKNOWN), 0.0))


def _seed_tags(table: pl.DataFrame, known: set[str], asked_for: set[str]) -> pl.Series:
    """For each post, the learned variety that it starts in, if any.

    A language without a list starts from all its posts. A listed one gets a further variety in a script
    where most of its posts are like no list: Arabic in Latin letters, say, had that no list.
    """

    def alike(column: str) -> pl.Expr:
        return pl.col(column).replace({each: scored_as(each) for each in table[column].drop_nulls().unique()})

    named, judged, group = pl.col("named"), pl.col("judged"), ["named", "script"]
    is_one = pl.col("counts") & ~named.str.contains(f" |^{NOT}|^{UNKNOWN}$")
    is_listed, is_own = named.is_in(known), alike("named") == alike("found")
    explained = (pl.col("probability") >= SURE) & (pl.col("found") != UNKNOWN)
    odd = ~is_own & (judged | ~explained & pl.col("long") & (named != DEFAULT_CODE))
    foreign = ~is_own & ~judged & explained & (pl.col("found") != "en")
    own = table.filter("counts").group_by(language=alike("found"), script="script").len("own")
    table = table.with_columns(
        seed=is_one & (~is_listed | odd), foreign=is_one & foreign, language=alike("named")
    )
    table = table.join(own, ["language", "script"], "left", maintain_order="left")
    seeds, others = pl.col("seed").sum().over(group), pl.col("foreign").sum().over(group)
    outnumber = (seeds > pl.col("own").fill_null(0)) & (2 * seeds > others)
    enough = (seeds >= FEWEST_POSTS) & (outnumber | ~is_listed) | named.is_in(asked_for) & ~is_listed
    tag = pl.format(learned_tag("{}", "{}"), *group)
    return table.select(tag=pl.when(pl.col("seed") & enough).then(tag)).to_series()
