"""Audit a polars or pandas frame. This is the implementation of `tweetlang.audit`."""

from __future__ import annotations

from collections.abc import Sequence
from os import PathLike
from pathlib import Path
from typing import Any

import polars as pl

import tweetlang
from tweetlang.auditing.drift import pinned_profile
from tweetlang.auditing.findings import Result, audit
from tweetlang.auditing.groups import Grouping
from tweetlang.auditing.page import write_page
from tweetlang.auditing.sections import sections
from tweetlang.classifier import Classifier
from tweetlang.output.terminal import as_text
from tweetlang.reading import read_gold
from tweetlang.reading.frames import frame_corpus, read_gold_frame

_PART_ROWS = 2**16  # The same size as the parts in which the command reads files.


class Audit:
    """The result of `tweetlang.audit`. Printing it shows the same tables as the `tweetlang audit` command.

    Attributes
    ----------
    shares : DataFrame
        A row for each group and language. It is a pandas frame if the posts were, and otherwise polars.
    overall : DataFrame
        A row for each language, over all groups.
    findings : Findings
        Everything that `to_json` gives, as attributes.

    Examples
    --------
    >>> import polars as pl, tweetlang
    >>> posts = pl.DataFrame({"text": ["we are all going home now", "hoy hace mucho calor"], "lang": "en"})
    >>> result = tweetlang.audit(posts, "starter")
    >>> sorted(result.shares["language"])
    ['en', 'es']
    >>> round(result.findings.field.wrong, 1)
    0.5
    """

    def __init__(self, result: Result, as_pandas: bool) -> None:
        self._result = result
        self.shares: Any = result.groups.to_pandas() if as_pandas else result.groups
        self.overall: Any = result.overall.to_pandas() if as_pandas else result.overall
        self.findings = result.findings

    def __repr__(self) -> str:
        return as_text(sections(self._result))

    def to_json(self) -> str:
        """Return the findings as the JSON text that `tweetlang audit --json` prints."""
        return self._result.to_json()

    def report(self, path: str | PathLike[str]) -> None:
        """Write an HTML page with the tables and plots. It quotes some of the posts.

        Parameters
        ----------
        path : str or path
            Where to write it. An existing file is replaced only if it is an earlier audit page.
        """
        write_page(Path(path).expanduser(), self._result, [])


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
    """Audit the frame's posts. `tweetlang.audit` documents the parameters."""
    grouping = Grouping([by] if isinstance(by, str) else by or (), time)
    corpus = frame_corpus(frame, text, label, with_ids=bool(reviews), author=author, **grouping.fields)
    posts = corpus.posts.filter(~pl.col("private"))
    classifier = model if isinstance(model, Classifier) else tweetlang.load(model)
    card = None if isinstance(model, Classifier) else pinned_profile(str(model))
    if isinstance(gold, str | PathLike):
        gold = read_gold(str(gold), keys=None).posts
    elif gold is not None:
        gold = read_gold_frame(gold, text, label)
    parts, log = posts.iter_slices(_PART_ROWS), Path(reviews) if reviews else None
    result = audit(classifier, card, language, parts, grouping, gold, gold_is_random, log)
    result.findings.notes += corpus.report.omissions()
    return Audit(result, not isinstance(frame, pl.DataFrame | pl.LazyFrame))
