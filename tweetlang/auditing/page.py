"""The audit as one HTML file that needs nothing else."""

from __future__ import annotations

from collections.abc import Iterator
from pathlib import Path

import polars as pl

from tweetlang.auditing.findings import Outcome
from tweetlang.auditing.sections import named, sections
from tweetlang.evaluation.question import SURE
from tweetlang.languages import ALL
from tweetlang.output.blocks import Block, Heading, Paragraph, Span, Table
from tweetlang.output.html import as_page
from tweetlang.runtime.errors import TweetlangError
from tweetlang.text.escapes import readable

_TITLE = "tweetlang audit"
_START = f"<!doctype html>\n<!-- {_TITLE} -->".encode()
_LONGEST_QUOTE = 1000


def check_place(path: Path) -> None:
    """Only an earlier report is ever replaced."""
    try:
        if not path.parent.is_dir():
            raise TweetlangError(f"Cannot write {path}: there is no folder {path.parent}.")
        if path.exists() and not (path.is_file() and _start(path) in (b"", _START)):
            raise TweetlangError(f"{path} exists and is not an audit report. Give the report another name.")
    except OSError as error:
        raise TweetlangError(f"Cannot write {path}: {error.strerror or error}.") from None


def write_page(path: Path, done: Outcome, about: list[str]) -> None:
    """`about` is sentences on the model and on what was read."""
    target = done.findings.target
    blocks = [
        Heading("Which languages are these posts in?", 1),
        Paragraph(" ".join(about), "note"),
        *sections(done),
        *_quoted("Where the model disputes the label", done.disagreements, target),
        *_quoted(f"Where the model is less than {SURE:.0%} sure", done.doubts, target),
    ]
    page = as_page(_TITLE, blocks, Path(__file__).with_name("charts.css").read_text("utf-8"))
    check_place(path)
    try:
        path.write_bytes(page.encode(errors="replace"))
    except OSError as error:
        raise TweetlangError(f"Cannot write {path}: {error.strerror or error}.") from None


def _start(path: Path) -> bytes:
    with path.open("rb") as file:
        return file.read(len(_START))


def _quoted(title: str, posts: pl.DataFrame, target: str) -> Iterator[Block]:
    if posts.is_empty():
        return
    found, heading = ("found", "Probability") if target == ALL else ("answer", f"P({target})")
    rows: list[list[str | Span]] = [
        [Span(readable(text)[:_LONGEST_QUOTE], "post"), named(claim or ""), named(answer), f"{score:.2f}"]
        for text, claim, answer, score in posts.select("text", "claim", found, "score").rows()
    ]
    yield Heading(title)
    yield Paragraph("Drawn at random. The label or the model may be wrong.", "note")
    yield Table(["Post", "Label", "Found", heading], rows, (0, 1, 2))
