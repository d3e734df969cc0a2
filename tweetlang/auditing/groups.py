"""Divide posts into groups by the values of fields, or by periods of time.

An audit reports each language's share within each group. The option `--by` names what to group by, as in
`--by month --by user.location`.
"""

from collections.abc import Sequence
from typing import Any

import polars as pl

from tweetlang.runtime.errors import TweetlangError

PERIODS = {"day": "%Y-%m-%d", "week": "%G-W%V", "month": "%Y-%m", "year": "%Y"}
MAX_GROUPS = 10_000


class Grouping:
    """Gives each post a group key, and remembers the groups that occur.

    `by` holds names of fields, or of the periods in `PERIODS`. If it is empty, all posts are in one group.

    A period such as `month` is normally computed from each post's timestamp, whose field `time` may name. But
    if `time` is not given and the posts have a field that is itself called `month`, that field is used.
    """

    def __init__(self, by: Sequence[str] = (), time: str | None = None) -> None:
        self.by = list(dict.fromkeys(by))
        has_period = any(each in PERIODS for each in self.by)
        # The arguments of `reading.Fields` that make the reader fetch the needed columns. `extra` names
        # further fields. `time` is the time's field, or True to find it by its usual names. `optional` lets
        # fields be absent, as a field called `month` usually is.
        self.fields: dict[str, Any] = {
            "extra": tuple(each for each in self.by if not (time and each in PERIODS)),
            "time": has_period and (time or True),
            "optional": has_period and not time,
        }
        self._values: dict[str, tuple[str | None, ...]] = {}  # By group key: its value for each of `by`.

    def keys_of(self, posts: pl.DataFrame) -> pl.Series:
        """Return each post's group key. Posts that lack a value form a group too."""

        def value(name: str) -> pl.Expr:
            # The reader gives each extra field a column with this prefix. A period is computed from the time
            # only if no post of this batch has a field of that name.
            field = f"field:{name}"
            is_field = name not in PERIODS or (field in posts and posts[field].count())
            return pl.col(field) if is_field else pl.col("time").dt.strftime(PERIODS[name])

        # The key joins the values with a control character, and has NUL for a missing value. The leading
        # empty string is the whole key if `by` is empty.
        values = [value(name).alias(str(index)) for index, name in enumerate(self.by)]
        key = pl.concat_str(pl.lit(""), *(each.fill_null("\0") for each in values), separator="\x1f")
        table = posts.with_columns(group=key).select("group", *values)
        self._values |= {row[0]: row[1:] for row in table.unique("group").head(MAX_GROUPS + 1).rows()}
        if len(self._values) > MAX_GROUPS:
            raise TweetlangError(
                f"Grouping by {' and '.join(self.by)} gives over {MAX_GROUPS:,} groups. Choose a coarser "
                f"field, or for a time one of: {', '.join(PERIODS)}."
            )
        return table["group"]

    def groups(self) -> dict[str, tuple[str | None, ...]]:
        """Return the values of each group key, sorted: numbers by size, then words, then missing values."""

        def order(value: str | None) -> tuple[int, int, str]:
            if value is None:
                return 2, 0, ""
            # Comparing strings of digits by length first puts them in numerical order: "9" before "10".
            return (0, len(value), value) if value.isdecimal() else (1, 0, value)

        for index, name in enumerate(self.by):
            if all(values[index] is None for values in self._values.values()):
                missing = "a readable time. Name its field with --time" if name in PERIODS else repr(name)
                raise TweetlangError(f"No post has {missing}.")
        return dict(sorted(self._values.items(), key=lambda each: list(map(order, each[1]))))
