"""Read Twitter v1 lines through fixed Structs, unless the user has named fields of their own.

Dumps of this format are the largest that people have. A record has over a hundred fields, and its schema no
longer changes, so we declare all of them and work only on the few that matter. That is faster than the
general path in `json_lines`. The types admit only public tweets with Twitter's own fields. Any other line,
such as one to which a collector added a field, fails to decode and goes to the `Extractor`. A test checks
that both give the same result.
"""

from __future__ import annotations

from functools import lru_cache
from itertools import compress
from typing import Any, Literal

from msgspec import Raw, defstruct, json

from tweetlang.reading.batch import Batch, Columns
from tweetlang.reading.platforms.descriptions import DESCRIPTIONS, TWITTER_V1
from tweetlang.reading.platforms.fields import STAND_IN
from tweetlang.reading.platforms.values import MISSING_MARKS, plain
from tweetlang.reading.records import Options, Withdrawal


def _skipping(kind: str) -> Any:
    """Return a base Struct that skips the listed fields of this kind of object, and refuses unknown ones."""
    names, nested = (DESCRIPTIONS["twitter_v1"][key].split() for key in (kind, "nested"))
    fields: Any = [(name, Raw if name in nested else str | int | float | bool | None, None) for name in names]
    return defstruct("Skipped", fields, kw_only=True, forbid_unknown_fields=True, gc=False)


class User(_skipping("user")):  # type: ignore[misc]
    id_str: str
    lang: str | None = None
    protected: Literal[False] = False
    withheld_in_countries: tuple[()] = ()


class Part(_skipping("part")):  # type: ignore[misc]
    """Any of the small objects in a line, such as `extended_tweet`, or `delete` and its `status`."""

    full_text: str = ""
    initial_tweet_id: str | None = None
    id_str: str = ""
    status: Part | None = None


class Line(_skipping("tweet")):  # type: ignore[misc]
    """A tweet or a deletion notice. The last two fields are there only to refuse a tweet that sets them."""

    id_str: str = ""
    text: str = ""
    full_text: str = ""
    lang: str | None = None
    created_at: str | None = None
    user: User | None = None
    extended_tweet: Part | None = None
    edit_history: Part | None = None
    retweeted_status: Line | None = None
    quoted_status: Line | None = None
    delete: Part | None = None
    metadata: Part | None = None
    withheld_in_countries: tuple[()] = ()
    withheld_copyright: Literal[False] = False


DECODER, _NOTHING, _NO_PART = json.Decoder(Line), Line(), Part()
_label = lru_cache(maxsize=1024)(plain)


TELLING_KEYS = frozenset({"id_str", "user", "retweet_count", "favorited", "truncated"})
"""A record with all these keys is a whole v1 tweet."""


def read_tweets(
    batch: Batch, records: list[Any], lines: list[bytes], first: int, options: Options
) -> list[int]:
    """Add the plain tweets and the deletions to the batch, and return the numbers of the other lines.

    `records` holds a `Line` for each line, or None where it did not decode. `first` is the first's number.
    """
    tweets = [each or _NOTHING for each in records]
    sources = [each.retweeted_status or each for each in tweets]
    texts = [(each.extended_tweet or each).full_text or each.text for each in sources]
    has_text = [text not in MISSING_MARKS and not STAND_IN.match(text) for text in texts]
    pairs = zip(tweets, sources, has_text, strict=True)
    is_plain = [has_text and tweet.id_str and tweet.user and source.user for tweet, source, has_text in pairs]
    left = []
    for row in (row for row, each in enumerate(is_plain) if not each):
        if key := ((tweets[row].delete or _NO_PART).status or _NO_PART).id_str:
            batch.withdrawals.append(Withdrawal(key, first + row, TWITTER_V1, "post", "delete"))
            batch.counts["notices"] += 1
            batch.counts["deletions"] += 1
        else:
            left.append(row)
    kept: list[Any] = list(compress(tweets, is_plain))
    group: Columns = {
        "line": list(compress(range(first, first + len(lines)), is_plain)),
        "record": list(compress(lines, is_plain)),
        "text": list(compress(texts, is_plain)),
        "id": [each.id_str for each in kept],
        "uri": [each.edit_history and each.edit_history.initial_tweet_id for each in kept],
        "original": [each.retweeted_status and each.retweeted_status.id_str for each in kept],
        "author": [(each.retweeted_status or each).user.id_str for each in kept],
        "sharer": [each.retweeted_status and each.user.id_str for each in kept],
        "platform": [TWITTER_V1] * len(kept),
    }
    if not options.texts_only:
        group |= {"own_field": ["lang"] * len(kept), "own": [_label(each.lang) for each in kept]}
        group |= {"profile_field": ["user.lang"] * len(kept), "profile": [_label(t.user.lang) for t in kept]}
        group |= {"time": [each.created_at or None for each in kept]}
        batch.roles_found.update(["time"] if any(group["time"]) else [])
    batch.groups += [group] if kept else []
    return left
