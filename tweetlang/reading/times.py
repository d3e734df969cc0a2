"""Parse times as platforms, programs and spreadsheets write them."""

from datetime import UTC, datetime, timedelta
from itertools import product

import polars as pl

from tweetlang.output.phrases import printable
from tweetlang.runtime.errors import TweetlangError

_DATES = ("%Y-%m-%d", "%d %b %Y", "%b %d %Y", "%d %B %Y", "%B %d %Y")
_CLOCKS = (" %H:%M:%S%.f%#z", " %H:%M:%S%.f", "", " %H:%M%#z", " %H:%M", " %I:%M:%S %p", " %I:%M %p")
_FORMATS = ("%a %b %d %H:%M:%S %z %Y", *map("".join, product(_DATES, _CLOCKS)))  # the first is Twitter v1's

# Each of these rewrites one way of writing a date so that `_FORMATS` reads it.
_REWRITES = {
    # Digits without separators. The first pattern reads 20240529T162640Z, 202405291626 and 20240529, and the
    # second reads 2024052916. If the clock or its seconds are absent, colons are left over at the end, which
    # the last entry of this table removes.
    r"^((?:19|20)\d\d)([01]\d)([0-3]\d)(?:[T_ ]?(\d\d)(\d\d)(\d\dZ?)?)?$": "$1-$2-$3 $4:$5:$6",
    r"^((?:19|20)\d\d)([01]\d)([0-3]\d)([0-2]\d)$": "$1-$2-$3 $4:00",
    # Two-digit years. 70 to 99 are in the 1900s. Others are in the 2000s if the date has dots (29.05.24) or a
    # month's name (29-May-24). A date such as 29/05/24 is left alone, since its year could come first.
    r"^(\d\d?[-/. ](?:\d\d?|[A-Za-z]{3})[-/. ])([7-9]\d)\b": "${1}19$2",
    r"^(\d\d?(?:\.\d\d?\.|[- ][A-Za-z]{3}[- ]))(\d\d)\b": "${1}20$2",
    # 2024/05/29 or 2024-05-29T, then 29.05.2024, and then 29-May-2024.
    r"^(\d{4})[-/.](\d\d?)[-/.](\d\d?)T?\s*": "$1-$2-$3 ",
    r"^(\d\d?)\.(\d\d?)\.(\d{4})\b": "$3-$2-$1",  # with dots, the day always comes first
    r"^(\d\d?)[- ]([A-Za-z]{3})[- ](\d{4})\b": "$1 $2 $3",
    # Write the zone as an offset. Then drop a leading weekday, any commas, and trailing spaces and colons.
    r"\s*(?:UTC|GMT)( \d{4})?$": " +0000$1",
    r"^[A-Za-z]{3}, |,|[\s:]+$": "",
}
# The offsets of common zones. Names that several zones share, such as CST and IST, are left out.
_ZONES = {"PST": -8, "PDT": -7, "MST": -7, "MDT": -6, "CDT": -5, "EST": -5, "EDT": -4, "CET": 1, "CEST": 2}
# A date such as 01/02/03 has three readings: day first, month first and year first.
_SHORT_DATE = r"^(\d\d?)[-/](\d\d?)[-/](\d{4}|\d\d)\b"
_READINGS = ("$3-$2-$1", "$3-$1-$2", "$1-$2-$3")
_EARLIEST, _LATEST = 5e8, 4e9
"""Seconds since 1970, from 1985 to 2096. A larger number counts thousandths, millionths or billionths."""
_EXCEL_1970 = 25_569  # A spreadsheet counts days from 1900, and this is its number for 1 January 1970.


def parsed_times(written: pl.Series) -> pl.Series:
    """Parse a column of strings as times in UTC. A time without a zone is taken to be in UTC.

    A time that cannot be read, or that is in the future, becomes null. It is an error if most do.
    """
    # First try each value as a count since 1970 or 1900, in the one unit that gives a plausible time.
    number = pl.first().cast(pl.Float64, strict=False)
    units = [*(number / 1000**power for power in range(4)), ((number - _EXCEL_1970) * 86_400).round()]
    micros = pl.coalesce(pl.when(each.is_between(_EARLIEST, _LATEST)).then(each * 1e6) for each in units)
    counted = written.to_frame().select(micros.cast(pl.Int64).cast(pl.Datetime("us", "UTC"))).to_series()
    # Then try it as a written date.
    text = written.str.replace_many({f" {zone}": f" {hours:+03}00" for zone, hours in _ZONES.items()})
    for pattern, replacement in _REWRITES.items():
        text = text.str.replace_all(pattern, replacement)
    is_short = text.str.contains(_SHORT_DATE).fill_null(False)
    # A value that a rewrite changed, such as 202405291626, is a written date, so its reading as a count is
    # discarded. Short dates are left for the next step, which picks one order for the whole column.
    times = _parse(text.set(is_short, None), counted.set(text != written, None))
    if is_short.any():
        times = times.fill_null(_parse_short_dates(text.set(~is_short, None), times.clear(len(times))))
    if 2 * times.count() < written.count():
        unread = written.filter(times.is_null()).drop_nulls().head(1)
        why = ": day, month and year could be in another order" if unread.str.contains(_SHORT_DATE)[0] else ""
        problem = f"Cannot tell what time '{printable(unread[0][:40])}' is{why}."
        raise TweetlangError(f"{problem} Write times as in 2024-05-29 16:26:40, and none in the future.")
    return times.alias("time")


def _parse(text: pl.Series, times: pl.Series) -> pl.Series:
    """Fill the nulls in `times` by the first format that fits each text, and drop times in the future."""
    for each in _FORMATS:
        if len(rows := (times.is_null() & text.is_not_null()).arg_true()):
            parsed = text[rows].str.to_datetime(each, time_unit="us", time_zone="UTC", strict=False)
            times = times.clone().scatter(rows, parsed.set(parsed.dt.year() < 1970, None))
    return times.set(times > datetime.now(UTC) + timedelta(days=1), None)


def _parse_short_dates(text: pl.Series, nulls: pl.Series) -> pl.Series:
    """Parse dates such as 01/02/03, with one order of day, month and year for the whole column.

    The order that gives the most valid dates, not counting future ones, wins. If orders tie and give
    different dates, the result is all nulls.
    """
    # If any date ends in a year of four digits, the year does not come first. `nulls` is an all-null column
    # of times, as long as `text`.
    orders = _READINGS[: 2 if text.str.contains(r"^\d+.\d+.\d{4}").any() else 3]
    year_first = (text.str.replace(_SHORT_DATE, order).str.replace(r"^\d\d-", "20$0") for order in orders)
    readings = [_parse(each, nulls) for each in year_first]
    best = max(readings, key=pl.Series.count)
    return best if all(each.count() < best.count() or each.equals(best) for each in readings) else nulls
