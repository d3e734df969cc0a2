"""Chooses the varieties that take part in EM, by classifying the posts with the starter.

A listed variety takes part if the posts seem to hold its language. A *learned* variety is added for a
language that has no list, or that the posts write unlike any of its lists. It starts from its *seed* posts.

A *variety* is one way of writing a language, and is *listed* if a word list ships for it. The *starter* is
the classifier that is built from those lists. A post's *code* is the language field that it came with, and a
*verdict* is a reviewer's statement of its language. A variety's *tag* is its name, such as `kk-Latn-x`.
"""

from typing import NamedTuple

import numpy as np
import polars as pl
from numpy.typing import NDArray

from tweetlang import starter
from tweetlang.labels.memory import language_of, learned_tag, scripts_of
from tweetlang.labels.posts import Posts
from tweetlang.languages import NOT, UNKNOWN, same_language, scored_as
from tweetlang.languages.table import LISTED, VARIETIES, is_full
from tweetlang.mixture.listed import Listed
from tweetlang.text.alphabet import DENSE_SCRIPTS

SURE = 0.9  # The starter's answer is trusted to explain a post if it has at least this probability.
MOST_UNKNOWN = 0.6  # The starter is distrusted if more than this share of the words are out of vocabulary.
FEWEST_POSTS = 5  # A code needs this many posts to start a variety.
FEWEST_WORDS = 4  # The starter's doubt about a shorter post is no sign of another variety.
MOST_LISTED, MOST_LEARNED = 100, 60  # These bound the cost of EM. The user's own choices are not capped.
DEFAULT_CODE = "en"  # It is every platform's default, so it is no evidence for a new variety.


class Choice(NamedTuple):
    """The varieties that take part."""

    listed: NDArray[np.bool_]  # (list,): whether it takes part.
    learned: list[str]  # The tags of the learned varieties.
    seeds: NDArray[np.int32]  # (post,): the place in `learned` of the variety that it starts in, or -1.
    is_latin: NDArray[np.bool_]  # (post,): whether it has only Latin letters.
    too_rare: list[str]  # Codes that have neither a list nor enough posts for a variety.


def choose_varieties(posts: Posts, listed: Listed) -> Choice:
    """Choose among the lists, and find the seeds of the learned varieties."""
    codes, probabilities = starter.load_starter().classify(posts.texts)
    # `named` is the post's verdict or else its code, and `found` is the starter's answer. A post `counts` if
    # it may be learned from and is no copy.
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
    # `named` has a row for each distinct code or verdict: its posts, and whether any of them has a verdict.
    named = table.filter("counts").group_by("named").agg(posts=pl.len(), judged=pl.col("judged").any())
    # The user has asked for the target, the languages of an earlier model or of their own words, and those
    # that verdicts name.
    asked_for = {posts.target, *posts.memory.languages, *_codes(named.filter("judged"))}
    present = {
        "en",
        UNKNOWN,
        *asked_for,
        *_codes(named.filter(pl.col("posts") >= FEWEST_POSTS)),
        *_found(table),
    }
    # `present` has the languages whose lists take part, and `known` all those that have a list.
    present = {alike for code in present for alike in same_language(code)}
    known = {alike for code in listed.languages for alike in same_language(code)}

    tags = _seed_tags(_without_false_friends(table, posts.texts), known, asked_for)
    # Keep the learned varieties of the earlier model, those with the most seeds, and any that the user asked
    # for.
    largest = tags.drop_nulls().value_counts().sort("count", "tag", descending=True)["tag"]
    wanted = (tag for at, tag in enumerate(largest) if at < MOST_LEARNED or language_of(tag) in asked_for)
    remembered = (tag for tag in posts.memory.posts if tag not in listed.tags)
    learned = list(dict.fromkeys([*remembered, *wanted]))
    seeds = tags.replace_strict(learned, range(len(learned)), default=-1, return_dtype=pl.Int32)
    too_rare = sorted(_codes(named) - known - set(map(language_of, learned)))
    takes_part = np.isin(listed.languages, list(present)) & ~np.array([*map(_is_a_part, listed.tags)])
    return Choice(takes_part, learned, seeds.to_numpy(), (table["script"] == "Latn").to_numpy(), too_rare)


def _is_a_part(tag: str) -> bool:
    """Tell whether a variety uses only some of its language's scripts, as Japanese without kana does.

    Such a variety takes no part in EM. It would be given the posts that the language's main variety explains
    worst, and Japanese without kana would then go on to take the Chinese posts.
    """
    return set(VARIETIES[tag].scripts) < set(VARIETIES.get(language_of(tag), VARIETIES[tag]).scripts)


def _codes(table: pl.DataFrame) -> set[str]:
    """Return the languages that the column `named` affirms."""
    sets = table["named"].drop_nulls()
    return {code for each in sets if not each.startswith(NOT) for code in each.split()} - {UNKNOWN}


def _found(table: pl.DataFrame) -> pl.Series:
    """Return the languages that the starter finds in the posts, up to the `MOST_LISTED` commonest.

    It must be `SURE` of the language in some post, or else its probabilities in the posts that it gives to
    that language must add up to at least half of `FEWEST_POSTS`.
    """
    found = table.group_by("found").agg(posts=pl.col("probability").sum(), best=pl.col("probability").max())
    found = found.filter((pl.col("best") >= SURE) | (pl.col("posts") >= FEWEST_POSTS / 2))
    return found.sort("posts", "found", descending=True)["found"].head(MOST_LISTED)


def _without_false_friends(table: pl.DataFrame, texts: pl.Series) -> pl.DataFrame:
    """Distrust the starter where it names a language with a full list, but lacks most of the post's words.

    Without this, a new variety in the Arabic script would be taken for Arabic, and never start.
    """
    named, found = pl.col("named"), pl.col("found")
    # A list is *full* if it covers most running words. The dense scripts are Chinese, Japanese and Korean.
    is_disputed = (named != found) & (named != DEFAULT_CODE) & found.is_in(list(filter(is_full, LISTED)))
    has_words = pl.col("counts") & pl.col("long") & ~pl.col("script").is_in(DENSE_SCRIPTS)
    rows = table.select(pl.arg_where(is_disputed & has_words)).to_series()
    unknown = np.asarray(starter.load_starter().model.unknown_words(texts.gather(rows)))
    return table.with_columns(table["probability"].scatter(rows.filter(unknown > MOST_UNKNOWN), 0.0))


def _seed_tags(table: pl.DataFrame, known: set[str], asked_for: set[str]) -> pl.Series:
    """Return the tag of the learned variety that each post starts in, or null.

    A language without a list starts from all the posts that name it. A listed language gets a further variety
    in a script if most of its posts in that script resemble no list, as Thai in Latin letters would.
    """

    def alike(column: str) -> pl.Expr:
        """Return a column of codes in which close relatives, such as Malay and Indonesian, are merged."""
        return pl.col(column).replace({each: scored_as(each) for each in table[column].drop_nulls().unique()})

    named, judged, group = pl.col("named"), pl.col("judged"), ["named", "script"]
    # A seed must name exactly one language: not several, a negation or `und`.
    names_one = pl.col("counts") & ~named.str.contains(f" |^{NOT}|^{UNKNOWN}$")
    is_listed, is_own = named.is_in(known), alike("named") == alike("found")
    explained = (pl.col("probability") >= SURE) & (pl.col("found") != UNKNOWN)
    # An odd post is not found to be in the language that it names, nor clearly in another. A foreign one is
    # clearly in another, which suggests that the code is wrong, not that the language has a new variety.
    odd = ~is_own & (judged | ~explained & pl.col("long") & (named != DEFAULT_CODE))
    foreign = ~is_own & ~judged & explained & (pl.col("found") != "en")
    # Count the posts that the starter does recognise, by language and script.
    own = table.filter("counts").group_by(language=alike("found"), script="script").len("own")
    is_seed = names_one & (~is_listed | odd)
    table = table.with_columns(seed=is_seed, foreign=names_one & foreign, language=alike("named"))
    table = table.join(own, ["language", "script"], "left", maintain_order="left")
    # Within one language and script, a listed language needs more seeds than recognised posts, and more than
    # half as many seeds as foreign posts. Any language needs FEWEST_POSTS seeds, unless it has no list and
    # the user asked for it.
    seeds, others = pl.col("seed").sum().over(group), pl.col("foreign").sum().over(group)
    outnumber = (seeds > pl.col("own").fill_null(0)) & (2 * seeds > others)
    enough = (seeds >= FEWEST_POSTS) & (outnumber | ~is_listed) | named.is_in(asked_for) & ~is_listed
    tag = pl.format(learned_tag("{}", "{}"), *group)
    return table.select(tag=pl.when(pl.col("seed") & enough).then(tag)).to_series()
