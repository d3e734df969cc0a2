"""`tweetlang inspect` shows what some files hold: their format, counts, labels and a few sample posts."""

import json
from argparse import Namespace
from collections import Counter
from collections.abc import Iterator
from dataclasses import asdict
from typing import Any

import polars as pl

from tweetlang import languages
from tweetlang.cli.batches import reading_options
from tweetlang.cli.output import show
from tweetlang.output.phrases import counted, printable
from tweetlang.reading.corpus import CorpusReader
from tweetlang.reading.fingerprint import fingerprint
from tweetlang.reading.report import MAX_LISTED
from tweetlang.reading.stream import STANDARD_INPUT
from tweetlang.runtime.progress import Progress

_LANGUAGES_SHOWN, _SAMPLES, _SAMPLE_CHARACTERS = 12, 5, 100


def run(arguments: Namespace) -> None:
    """Read the files as a training run would, and print what was found."""
    reader, codes, drawn = CorpusReader(arguments.files, reading_options(arguments)), Counter[str](), []
    is_drawn = pl.col("id").hash().rank("ordinal") <= _SAMPLES  # A random sample that is the same each time.
    for posts in reader.in_parts(Progress()):
        codes.update(dict(posts.drop_nulls("code").group_by("code", maintain_order=True).len().rows()))
        drawn += posts.filter(is_drawn).to_dicts()
    samples = pl.DataFrame(drawn, posts.schema).filter(is_drawn).to_dicts()
    digest = None if STANDARD_INPUT in arguments.files else fingerprint(arguments.files)
    if arguments.json:
        details = {"fingerprint": digest, "languages": dict(codes.most_common()), "samples": samples}
        print(json.dumps(asdict(reader.report) | details, indent=2))
    else:
        lines = reader.report.lines(shown=MAX_LISTED) + ([f"Fingerprint: {digest}"] if digest else [])
        show("\n".join([*lines, *_labels_and_samples(codes, samples)]))


def _labels_and_samples(codes: Counter[str], samples: list[dict[str, Any]]) -> Iterator[str]:
    """Yield the lines that list the commonest labels and show the sample posts."""
    if codes:
        yield "\nLanguages, by label:"
    for code, count in codes.most_common(_LANGUAGES_SHOWN):
        yield f"  {code:<7}{languages.name(code):<22}{count:>11,}{count / codes.total():>8.1%}"
    if len(codes) > _LANGUAGES_SHOWN:
        yield f"  and {counted(len(codes) - _LANGUAGES_SHOWN, 'other')}"
    yield "\nSamples:"
    for row in samples:
        text = " ".join(row["text"].split())
        shortened = text[:_SAMPLE_CHARACTERS] + ("..." if len(text) > _SAMPLE_CHARACTERS else "")
        yield printable(f"  {row['id'][:_SAMPLE_CHARACTERS]}  [{row['code'] or 'no label'}]  {shortened}")
