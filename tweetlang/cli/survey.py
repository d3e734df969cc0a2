"""What is in some files: counts, languages and samples."""

import json
from collections import Counter
from collections.abc import Iterator
from dataclasses import asdict
from typing import Any

import polars as pl

from tweetlang import languages
from tweetlang.cli.output import show
from tweetlang.output.phrases import counted, printable
from tweetlang.reading import Report
from tweetlang.reading.corpus import Gathering
from tweetlang.reading.parts import in_parts
from tweetlang.reading.records import Options
from tweetlang.reading.report import MAX_LISTED
from tweetlang.reading.sources.files import Source
from tweetlang.runtime.progress import Progress

_SAMPLES = 5
_LANGUAGES_SHOWN = 12
_SAMPLE_CHARACTERS = 100


def describe(source: Source, options: Options, as_json: bool) -> None:
    survey, codes, drawn = Gathering(source, options), Counter[str](), []
    is_drawn = pl.col("id").hash().rank("ordinal") <= _SAMPLES  # at random, but the same each time
    for posts in in_parts(survey, Progress()):
        codes.update(dict(posts.drop_nulls("code").group_by("code", maintain_order=True).len().rows()))
        drawn += posts.filter(is_drawn).to_dicts()
    samples = pl.DataFrame(drawn, posts.schema).filter(is_drawn).to_dicts()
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
