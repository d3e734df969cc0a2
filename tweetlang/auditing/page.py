"""Write an audit as one self-contained HTML page."""

from __future__ import annotations

from collections.abc import Iterator
from pathlib import Path

import polars as pl

from tweetlang.auditing.findings import Result
from tweetlang.auditing.sections import language_names, sections
from tweetlang.evaluation.question import SURE
from tweetlang.languages import ALL
from tweetlang.output.blocks import Block, Heading, Paragraph, Span, Table
from tweetlang.output.html import as_page
from tweetlang.runtime.errors import TweetlangError
from tweetlang.text.escapes import readable

_TITLE = "tweetlang audit"
_START = f"<!doctype html>\n<!-- {_TITLE} -->".encode()  # An earlier page is recognised by these bytes.
_MAX_QUOTE_LENGTH = 1000


def check_destination(path: Path) -> None:
    """Raise an error if the page cannot go to `path`. It may replace no file but an earlier page."""
    try:
        if not path.parent.is_dir():
            raise TweetlangError(f"Cannot write {path}: there is no folder {path.parent}.")
        if path.exists() and not (path.is_file() and _start(path) in (b"", _START)):
            raise TweetlangError(f"{path} exists and is not an audit report. Give the report another name.")
    except OSError as error:
        raise TweetlangError(f"Cannot write {path}: {error.strerror or error}.") from None


def write_page(path: Path, result: Result, about: list[str]) -> None:
    """Write the page. `about` holds the sentences under its title, on the model and on what was read."""
    target = result.findings.target
    blocks = [
        Heading("Which languages are these posts in?", 1),
        Paragraph(" ".join(about), "note"),
        *sections(result),
        *_quoted("Where the model disputes the label", result.disputed, target),
        *_quoted(f"Where the model is less than {SURE:.0%} sure", result.unsure, target),
    ]
    page = as_page(_TITLE, blocks, Path(__file__).with_name("charts.css").read_text("utf-8"))
    check_destination(path)
    try:
        path.write_bytes(page.encode(errors="replace"))
    except OSError as error:
        raise TweetlangError(f"Cannot write {path}: {error.strerror or error}.") from None


def _start(path: Path) -> bytes:
    with path.open("rb") as file:
        return file.read(len(_START))


def _quoted(title: str, posts: pl.DataFrame, target: str) -> Iterator[Block]:
    """Make a section that quotes the posts, each with its label and the model's answer."""
    if posts.is_empty():
        return
    found, heading = ("found", "Probability") if target == ALL else ("answer", f"P({target})")
    rows: list[list[str | Span]] = [
        [Span(readable(text)[:_MAX_QUOTE_LENGTH], "post"), *map(language_names, codes), f"{score:.2f}"]
        for text, score, *codes in posts.select("text", "score", pl.col("claim").fill_null(""), found).rows()
    ]
    yield Heading(title)
    yield Paragraph("Drawn at random. The label or the model may be wrong.", "note")
    yield Table(["Post", "Label", "Found", heading], rows, (0, 1, 2))
