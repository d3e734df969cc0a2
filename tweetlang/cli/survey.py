"""What is in some files: counts, languages and samples."""

import json
from collections import Counter
from collections.abc import Iterator
from dataclasses import asdict
from typing import Any

import polars as pl

from tweetlang import languages
from tweetlang.cli.output import show
from tweetlang.output.wording import counted, printable
from tweetlang.reading import Report
from tweetlang.reading.corpus import Gathering
from tweetlang.reading.records import Options
from tweetlang.reading.report import MAX_LISTED
from tweetlang.reading.sources.files import Source

_SAMPLES = 5
_LANGUAGES_SHOWN = 12
_SAMPLE_CHARACTERS = 100
_CANDIDATES = 100


class _Survey(Gathering):
    """Keeps only texts that may become samples: the nth post's with a chance of `_CANDIDATES` in n."""

    def stored(self, part: pl.DataFrame) -> pl.DataFrame:
        is_candidate = (pl.int_range(pl.len()) < _SAMPLES) | (_lot() < _CANDIDATES / self.count)
        texts = part.select(pl.when(is_candidate).then("text")).to_series()
        return part.with_columns(text=pl.Series(texts.to_list(), dtype=pl.String))  # a copy frees the rest


def _lot() -> pl.Expr:
    """A number from 0 to 1 for each post, the same each time."""
    return pl.col("id").hash() / 2.0**64


def describe(source: Source, options: Options, as_json: bool) -> None:
    survey = _Survey(source, options)
    for batch in survey.stream:
        survey.add(batch)
    posts = survey.finish()
    codes = Counter(dict(posts.drop_nulls("code").group_by("code", maintain_order=True).len().rows()))
    samples = posts.drop_nulls("text").filter(_lot().rank("ordinal") <= _SAMPLES).to_dicts()
    if as_json:
        details = {"languages": dict(codes.most_common()), "samples": samples}
        print(json.dumps(asdict(survey.report) | details, indent=2))
    else:
        show("\n".join(_lines(survey.report, codes, samples)))


def _lines(report: Report, codes: Counter[str], samples: list[dict[str, Any]]) -> Iterator[str]:
    yield from report.lines(shown=MAX_LISTED)
    if codes:
        yield "\nLanguages, by label:"
    for code, count in codes.most_common(_LANGUAGES_SHOWN):
        yield f"  {code:<7}{languages.name(code):<22}{count:>11,}{count / report.labelled:>8.1%}"
    if len(codes) > _LANGUAGES_SHOWN:
        yield f"  and {counted(len(codes) - _LANGUAGES_SHOWN, 'other')}"
    yield "\nSamples:"
    for row in samples:
        text = " ".join(row["text"].split())
        shortened = text[:_SAMPLE_CHARACTERS] + ("..." if len(text) > _SAMPLE_CHARACTERS else "")
        yield printable(f"  {row['id'][:_SAMPLE_CHARACTERS]}  [{row['code'] or 'no label'}]  {shortened}")
