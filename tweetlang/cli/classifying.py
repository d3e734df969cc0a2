"""Classify posts as they stream by."""

import gc
import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from itertools import chain, compress, islice
from typing import TYPE_CHECKING, Any, Protocol

import msgspec

import tweetlang
from tweetlang.errors import TweetlangError
from tweetlang.reading.files import Source
from tweetlang.reading.formats import PLAIN_TEXT, Options
from tweetlang.reading.records import Batch, Header, Post
from tweetlang.reading.report import printable
from tweetlang.reading.stream import PostStream
from tweetlang.tables import csv_lines

if TYPE_CHECKING:
    from tweetlang.classifier import Classifier

_JSON = msgspec.json.Encoder(enc_hook=str)


class Writer(Protocol):
    def encode(self, batch: Batch, probabilities: list[float], decisions: list[bool]) -> bytes: ...


def classify(
    source: Source, options: Options, writer: Writer, model: str, threshold: float | None, jobs: int
) -> None:
    """Write what `writer` makes of each batch at once, so that a live pipe is answered line by line."""
    options = replace(options, plain_text=True, workers=jobs)
    stream = PostStream(source, options, output=os.fstat(sys.stdout.fileno()))
    batches = _started(stream)
    classifier = _load_quickly(model)
    lowest = classifier.threshold if threshold is None else threshold
    warned = 0
    for batch in batches:
        probabilities = classifier.probability([post.text for post in batch.posts])
        decisions = probabilities >= lowest
        _write(writer.encode(batch, probabilities.tolist(), decisions.tolist()))
        if stream.report.posts:
            for entry in stream.report.skipped[warned:]:
                _warn(f"Skipped {entry}")
            warned = len(stream.report.skipped)
    del stream.report.skipped[:warned]
    for line in stream.report.omissions():
        _warn(line)


def _started(stream: PostStream) -> Iterator[Batch]:
    """Start on a file before the model loads, so that the processes which read it are busy meanwhile."""
    batches = iter(stream)
    return chain(list(islice(batches, 1)), batches) if stream.starts_with_a_file else batches


def _load_quickly(model: str) -> "Classifier":
    """Scoring needs no BLAS, which Numba would import, and Numba's start-up objects are never garbage."""
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    gc.disable()
    try:
        classifier = tweetlang.load(model)
        with _unimportable("scipy.linalg.cython_blas"):
            classifier.probability(["load the kernel"])
    finally:
        gc.freeze()
        gc.enable()
    return classifier


@contextmanager
def _unimportable(module: str) -> Iterator[None]:
    modules: dict[str, Any] = sys.modules
    modules.setdefault(module, None)
    try:
        yield
    finally:
        if modules[module] is None:
            del modules[module]


def _write(data: bytes) -> None:
    rest = memoryview(data)
    while rest:
        rest = rest[os.write(sys.stdout.fileno(), rest) :]


def _warn(message: str) -> None:
    print(printable(message), file=sys.stderr)


class KeptRecords:
    """The records of the posts that pass, in the form in which they came."""

    def __init__(self, invert: bool, unchanged: bool) -> None:
        self._invert, self._unchanged = invert, unchanged
        self._form: object = None

    def encode(self, batch: Batch, probabilities: list[float], decisions: list[bool]) -> bytes:
        if not (batch.posts or batch.header):
            return b""
        is_first = self._form is None
        self._hold_to_one_form(batch)
        kept = compress(batch.posts, [not yes for yes in decisions] if self._invert else decisions)
        if batch.header:
            return _rows(batch.header, kept, is_first and batch.header.is_in_file, self._unchanged)
        lines = batch.lines
        data = b"".join([lines[p.line] if p.record is None else _JSON.encode(p.record) + b"\n" for p in kept])
        return data if not data or data.endswith(b"\n") else data + b"\n"

    def _hold_to_one_form(self, batch: Batch) -> None:
        form = (batch.header.names, batch.header.delimiter) if batch.header else batch.format == PLAIN_TEXT
        if self._form not in (None, form):
            raise TweetlangError(
                f"{batch.file} differs in its format or columns from the files before it, "
                "so their records cannot share one output. Filter it separately."
            )
        self._form = form


def _rows(header: Header, posts: Iterator[Post], with_header: bool, unchanged: bool) -> bytes:
    rows = chain([header.names] if with_header else [], (post.record for post in posts))
    return csv_lines(rows, header.text_column, header.id_column, header.delimiter, guard=not unchanged)


class _Prediction(msgspec.Struct, gc=False):
    id: str
    decision: bool
    probability: float


class Predictions:
    """Each post's id, decision and probability, as JSON lines or CSV."""

    def __init__(self, format_name: str) -> None:
        self._as_csv = format_name == "csv"
        self._header = [_Prediction.__struct_fields__]

    def encode(self, batch: Batch, probabilities: list[float], decisions: list[bool]) -> bytes:
        ids = map(batch.id_of, batch.posts)
        if not self._as_csv:
            return _JSON.encode_lines(list(map(_Prediction, ids, decisions, probabilities)))
        header, self._header = self._header, []
        return csv_lines(chain(header, zip(ids, decisions, probabilities, strict=True)), id_column=0)
