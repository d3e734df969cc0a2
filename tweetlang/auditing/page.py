"""The audit as one HTML file that needs nothing else."""

from __future__ import annotations

from itertools import pairwise
from pathlib import Path

from tweetlang.auditing import sections
from tweetlang.auditing.findings import Audit, Field
from tweetlang.evaluation.profile import EDGES
from tweetlang.languages import ALL
from tweetlang.output.pages import render_page
from tweetlang.runtime.errors import TweetlangError

_START = b"<!doctype html>\n<!-- tweetlang audit -->"
_GRID = 12  # rows and columns of labels against findings


def check_place(path: Path) -> None:
    """Only an earlier report is ever replaced."""
    try:
        if not path.parent.is_dir():
            raise TweetlangError(f"Cannot write {path}: there is no folder {path.parent}.")
        if path.exists() and not (path.is_file() and _start(path) in (b"", _START)):
            raise TweetlangError(f"{path} exists and is not an audit report. Give --report another name.")
    except OSError as error:
        raise TweetlangError(f"Cannot write {path}: {error.strerror or error}.") from None


def write_page(path: Path, audit: Audit, about: list[str]) -> None:
    """`about` is sentences on the model and on what was read."""
    page = render_page(
        Path(__file__).with_name("templates"),
        audit=audit,
        findings=audit.findings,
        about=about,
        say=sections,
        grid=_grid,
        bands=[f"{low:g}–{high:g}" for low, high in pairwise([0, *EDGES, 1])],
        ALL=ALL,
    )
    check_place(path)
    try:
        path.write_text(page, "utf-8", "replace")
    except OSError as error:
        raise TweetlangError(f"Cannot write {path}: {error.strerror or error}.") from None


def _start(path: Path) -> bytes:
    with path.open("rb") as file:
        return file.read(len(_START))


def _grid(field: Field) -> tuple[list[str], dict[str, list[float]]]:
    """The commonest findings and then the rest, and each of the commonest labels' shares of them."""
    rows = dict(list(field.by_label.items())[:_GRID])
    totals: dict[str, int] = {}
    for row in rows.values():
        for code, posts in row.found.items():
            totals[code] = totals.get(code, 0) + posts
    columns = sorted(
        totals, key=lambda code: (code not in rows, -rows[code].posts if code in rows else -totals[code])
    )
    columns, has_rest = columns[: _GRID + 3], len(columns) > _GRID + 3
    shares = {claim: [row.found.get(code, 0) / row.posts for code in columns] for claim, row in rows.items()}
    if has_rest:
        return [*columns, "other"], {claim: [*row, max(1 - sum(row), 0)] for claim, row in shares.items()}
    return columns, shares
