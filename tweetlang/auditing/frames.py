"""`tweetlang.audit`: an audit of a data frame."""

from __future__ import annotations

from collections.abc import Sequence
from os import PathLike
from pathlib import Path
from typing import Any

import polars as pl

import tweetlang
from tweetlang.auditing.drift import pinned_profile
from tweetlang.auditing.findings import Outcome, audit
from tweetlang.auditing.groups import Grouping
from tweetlang.auditing.page import write_page
from tweetlang.auditing.sections import sections
from tweetlang.classifier import Classifier
from tweetlang.output.phrases import counted
from tweetlang.output.terminal import as_text
from tweetlang.reading import read_gold
from tweetlang.reading.in_memory import read_frame, read_gold_frame

_PART = 2**16


class Audit:
    """The frames are pandas if the posts were. Printed, it gives the tables of `tweetlang audit`."""

    def __init__(self, done: Outcome, as_pandas: bool) -> None:
        self._done = done
        self.shares: Any = done.groups.to_pandas() if as_pandas else done.groups  # by group and language
        self.overall: Any = done.overall.to_pandas() if as_pandas else done.overall  # by language
        self.findings = done.findings  # the keys of the JSON, as attributes

    def __repr__(self) -> str:
        return as_text(sections(self._done))

    def to_json(self) -> str:
        return self._done.to_json()

    def report(self, path: str | PathLike[str]) -> None:
        """Write the page with plots. It quotes some of the posts."""
        write_page(Path(path).expanduser(), self._done, [])


def audit_frame(
    frame: Any,
    model: Classifier | str | PathLike[str] = "production",
    by: str | Sequence[str] | None = None,
    author: str | None = None,
    *,
    text: str | None = None,
    label: Any = ...,
    time: str | None = None,
    language: str | None = None,
    gold: Any = None,
    gold_is_random: bool = False,
    reviews: str | PathLike[str] | None = None,
) -> Audit:
    grouping = Grouping([by] if isinstance(by, str) else by or (), time)
    rows, _ = read_frame(frame, text, label, with_ids=bool(reviews), author=author, **grouping.fields)
    posts = rows.filter(~pl.col("private"))
    classifier = model if isinstance(model, Classifier) else tweetlang.load(model)
    card = None if isinstance(model, Classifier) else pinned_profile(str(model))
    if isinstance(gold, str | PathLike):
        gold = read_gold(str(gold), keys=None).posts
    elif gold is not None:
        gold = read_gold_frame(gold, text, label)
    parts, log = posts.iter_slices(_PART), Path(reviews) if reviews else None
    done = audit(classifier, card, language, parts, grouping, gold, gold_is_random, log)
    if private := len(rows) - len(posts):
        done.findings.notes.append(f"Left unread: {counted(private, 'private post')}.")
    return Audit(done, not isinstance(frame, pl.DataFrame | pl.LazyFrame))
