"""`tweetlang inspect`: what is in some files."""

import json
import random
import sys
from collections import Counter
from collections.abc import Iterator
from dataclasses import asdict

from tweetlang import languages
from tweetlang.reading import Fields, Report
from tweetlang.reading.corpus import LabelledPosts, Row
from tweetlang.reading.files import Source
from tweetlang.reading.report import MAX_LISTED, counted, printable

_SAMPLES = 5
_LANGUAGES_SHOWN = 12
_SAMPLE_CHARACTERS = 100


def inspect(source: Source, fields: Fields, as_json: bool) -> None:
    posts = LabelledPosts(source, fields)
    codes, samples = _survey(posts)
    if as_json:
        details = {"languages": dict(codes.most_common()), "samples": [row._asdict() for row in samples]}
        print(json.dumps(asdict(posts.report) | details, indent=2))
        return
    text = "\n".join(_lines(posts.report, codes, samples))
    encoding = sys.stdout.encoding or "utf-8"
    print(text.encode(encoding, "backslashreplace").decode(encoding))


def _survey(posts: LabelledPosts) -> tuple[Counter[str], list[Row]]:
    """The posts of each language, and a few drawn evenly from all of them, the same each time."""
    codes, samples, chance = Counter[str](), list[Row](), random.Random(0)
    for seen, row in enumerate(posts, 1):
        if row.code:
            codes[row.code] += 1
        if seen <= _SAMPLES:
            samples.append(row)
        elif (place := int(chance.random() * seen)) < _SAMPLES:
            samples[place] = row
    return codes, samples


def _lines(report: Report, codes: Counter[str], samples: list[Row]) -> Iterator[str]:
    yield from report.lines(shown=MAX_LISTED)
    if codes:
        yield "\nLanguages, by label:"
    for code, count in codes.most_common(_LANGUAGES_SHOWN):
        yield f"  {code:<7}{languages.name(code):<22}{count:>11,}{count / report.labelled:>8.1%}"
    if len(codes) > _LANGUAGES_SHOWN:
        yield f"  and {counted(len(codes) - _LANGUAGES_SHOWN, 'other')}"
    yield "\nSamples:"
    for row in samples:
        text = " ".join(row.text.split())
        shortened = text[:_SAMPLE_CHARACTERS] + ("..." if len(text) > _SAMPLE_CHARACTERS else "")
        yield printable(f"  {row.id[:_SAMPLE_CHARACTERS]}  [{row.code or 'no label'}]  {shortened}")
