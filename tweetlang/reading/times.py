"""Times as platforms and tables write them."""

from __future__ import annotations

from typing import TYPE_CHECKING

from tweetlang.output.phrases import printable
from tweetlang.runtime.errors import TweetlangError

if TYPE_CHECKING:
    import polars as pl

_ISO = ("%Y-%m-%d %H:%M:%S%.f", "%Y-%m-%d %H:%M")
_FORMATS = (
    *(f"{each}%#z" for each in _ISO),
    *_ISO,
    "%Y-%m-%d",
    "%a %b %d %H:%M:%S %z %Y",  # Twitter v1
    "%a, %d %b %Y %H:%M:%S %z",
    "%d.%m.%Y %H:%M:%S",
    "%d.%m.%Y %H:%M",
    "%d.%m.%Y",
)
NO_TIME = "No post has a time under a usual name, such as created_at, date or timestamp."
_EARLIEST, _LATEST = 1e8, 1e10
"""Seconds since 1970. A larger number counts in thousandths, millionths or billionths."""


def parsed_times(written: pl.Series) -> pl.Series:
    """UTC, which a time without a zone is taken to be. It is an error if most cannot be understood."""
    import polars as pl

    number = pl.first().cast(pl.Float64, strict=False)
    seconds = (number / 1000**power for power in range(4))
    micros = pl.coalesce(pl.when(each.is_between(_EARLIEST, _LATEST)).then(each * 1e6) for each in seconds)
    times = written.to_frame().select(micros.cast(pl.Int64).cast(pl.Datetime("us", "UTC"))).to_series()
    text = written.str.replace(r"^(\d{4})[-/](\d\d?)[-/](\d\d?)T?\s*", "$1-$2-$3 ")
    text = text.str.replace(r"\s*(UTC|GMT)$", " +0000").str.strip_chars()
    for each in _FORMATS:
        if times.null_count() > written.null_count():
            times = times.fill_null(text.str.to_datetime(each, time_unit="us", time_zone="UTC", strict=False))
    if 2 * times.count() < written.count():
        example = printable(written.filter(times.is_null()).drop_nulls()[0][:40])
        raise TweetlangError(f"Cannot tell what time '{example}' is. Write times as in 2024-05-29 16:26:40.")
    return times.alias("time")
