"""The groups that an audit is by: the values of fields, and periods of the posts' time."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import polars as pl

from tweetlang.runtime.errors import TweetlangError

PERIODS = {"day": "%Y-%m-%d", "week": "%G-W%V", "month": "%Y-%m", "year": "%Y"}
MOST_GROUPS = 10_000


class Grouping:
    """Without `by`, all posts are in one group."""

    def __init__(self, by: Sequence[str] = (), time: str | None = None) -> None:
        """A field that is called `month` or the like is used as it is, unless a `time` is named."""
        self.by = list(dict.fromkeys(by))
        has_period = any(each in PERIODS for each in self.by)
        self.fields: dict[str, Any] = {  # for the reader
            "extra": tuple(each for each in self.by if not (time and each in PERIODS)),
            "time": has_period and (time or True),
            "optional": has_period and not time,
        }
        self._met: dict[str, tuple[str | None, ...]] = {}

    def groups_of(self, posts: pl.DataFrame) -> pl.Series:
        """A key for each post's group. Posts that lack a value are a group too."""

        def value(name: str) -> pl.Expr:
            own = f"field:{name}"
            is_own = name not in PERIODS or (own in posts and posts[own].count())
            return pl.col(own) if is_own else pl.col("time").dt.strftime(PERIODS[name])

        values = list(map(value, self.by))
        key = pl.concat_str(pl.lit(""), *(each.fill_null("\0") for each in values), separator="\x1f")
        table = posts.with_columns(group=key).select(
            "group", *(v.alias(str(n)) for n, v in enumerate(values))
        )
        self._met |= {row[0]: row[1:] for row in table.unique("group").head(MOST_GROUPS + 1).rows()}
        if len(self._met) > MOST_GROUPS:
            raise TweetlangError(
                f"By {' and '.join(self.by)} there are over {MOST_GROUPS:,} groups. Choose a coarser field, "
                f"or for a time one of: {', '.join(PERIODS)}."
            )
        return table["group"]

    def groups(self) -> dict[str, tuple[str | None, ...]]:
        """Each key's values, in their order: numbers by size, then words, then what is missing."""

        def order(value: str | None) -> tuple[int, int, str]:
            if value is None:
                return 2, 0, ""
            return (0, len(value), value) if value.isdecimal() else (1, 0, value)

        for place, name in enumerate(self.by):
            if all(values[place] is None for values in self._met.values()):
                lack = (
                    "a time that can be read. Name its field with --time" if name in PERIODS else repr(name)
                )
                raise TweetlangError(f"No post has {lack}.")
        return dict(sorted(self._met.items(), key=lambda each: list(map(order, each[1]))))
