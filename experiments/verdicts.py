"""The reviews file: a log of verdicts, one JSON object a line, that is only ever added to."""

from __future__ import annotations

import fcntl
import os
from collections.abc import Iterable
from datetime import UTC, datetime
from pathlib import Path
from typing import TYPE_CHECKING, Literal

import msgspec

from tweetlang.errors import TweetlangError

if TYPE_CHECKING:
    import polars as pl

FORMAT = 1
DEFAULT_FILE = "reviews.jsonl"

Queue = Literal["sample", "disagreements"]
Answer = Literal["target", "other", "skip", "undo"]

_LINE_START = b'{"format":'


class _Versioned(msgspec.Struct, frozen=True, kw_only=True):
    format: int


class Verdict(_Versioned, frozen=True, kw_only=True):
    format: int = FORMAT
    id: str
    target: str
    queue: Queue
    answer: Answer
    time: str = msgspec.field(default_factory=lambda: datetime.now(UTC).isoformat(timespec="seconds"))
    text: str


def append_verdict(path: Path, verdict: Verdict) -> None:
    """Return once the verdict is on disk. If it cannot be written, the file keeps the verdicts it had."""
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        with path.open("a+b", buffering=0) as file:
            fcntl.flock(file, fcntl.LOCK_EX)
            file.seek(0)
            kept = _without_torn_end(file.readall())
            line = msgspec.json.encode(verdict) + b"\n"
            if kept and not kept.endswith(b"\n"):
                line = b"\n" + line
            file.truncate(len(kept))
            try:
                while line:
                    line = line[file.write(line) :]
                os.fsync(file.fileno())
                if not kept:
                    _sync_folder(path.parent)
            except OSError:
                file.truncate(len(kept))
                raise
    except OSError as error:
        raise TweetlangError(f"Cannot write {path}: {error.strerror or error}.") from error


def read_verdicts(path: Path) -> list[Verdict]:
    """The verdicts that stand, oldest first: a post's last in each queue, unless that was undone."""
    try:
        content = path.read_bytes()
    except FileNotFoundError:
        return []
    except OSError as error:
        raise TweetlangError(f"Cannot read {path}: {error.strerror or error}.") from error
    standing: dict[tuple[str, ...], Verdict] = {}
    for number, line in enumerate(_without_torn_end(content).splitlines(), 1):
        if line.strip():
            verdict = _parse(line, f"{path}, line {number},")
            key = (verdict.id, verdict.text, verdict.target, verdict.queue)
            standing.pop(key, None)
            if verdict.answer != "undo":
                standing[key] = verdict
    return list(standing.values())


def load_verdicts(path: Path | str | None, corpus_posts: pl.DataFrame, target: str) -> pl.DataFrame:
    """What the file says about these posts: `id`, `is_target` and `queue`, one row a post.

    A sampled verdict outranks a correction, so that correcting a post never takes it out of the sample.
    """
    import polars as pl

    verdicts = about(corpus_posts, read_verdicts(Path(path))) if path else []
    rows = {
        verdict.id: (verdict.id, is_target, verdict.queue)
        for verdict in sorted(verdicts, key=lambda verdict: verdict.queue == "sample")
        if (is_target := _implied(verdict, target)) is not None
    }
    schema = pl.Schema({"id": pl.String, "is_target": pl.Boolean, "queue": pl.String})
    return pl.DataFrame(sorted(rows.values()), schema=schema, orient="row")


def about(posts: pl.DataFrame, verdicts: Iterable[Verdict]) -> list[Verdict]:
    """The verdicts on these very posts. The text must match too, since two files can use the same ids."""
    verdicts = list(verdicts)
    candidates = posts.filter(posts["id"].is_in([verdict.id for verdict in verdicts]))
    present = set(candidates.select("id", "text").iter_rows())
    return [verdict for verdict in verdicts if (verdict.id, verdict.text) in present]


def _implied(verdict: Verdict, target: str) -> bool | None:
    """Whether the post is in `target`, or None if the verdict does not settle that."""
    from tweetlang.languages import same_language

    asked, wanted = set(same_language(verdict.target)), set(same_language(target))
    if verdict.queue == "sample" and asked != wanted:
        return None  # the part of a sample that settles another question is no random sample
    if verdict.answer == "target" and asked <= wanted:
        return True
    if verdict.answer == "target" and asked.isdisjoint(wanted):
        return False
    if verdict.answer == "other" and wanted <= asked:
        return False
    return None


def _parse(line: bytes, place: str) -> Verdict:
    try:
        version = msgspec.json.decode(line, type=_Versioned).format
        if version > FORMAT:
            raise TweetlangError(f"{place} is in reviews format {version}: upgrade tweetlang to read it.")
        return msgspec.json.decode(line, type=Verdict)
    except (msgspec.DecodeError, UnicodeError) as error:
        raise TweetlangError(f"{place} is not a verdict ({error}). Mend or remove that line.") from error


def _without_torn_end(content: bytes) -> bytes:
    """Leave out the start of a verdict whose writing was cut short, and so was never confirmed."""
    lines, newline, end = content.rpartition(b"\n")
    if _LINE_START.startswith(end.rstrip(b"\0")[: len(_LINE_START)]):
        try:
            msgspec.json.decode(end)
        except (msgspec.DecodeError, UnicodeError):
            return lines + newline
    return content


def _sync_folder(folder: Path) -> None:
    descriptor = os.open(folder, os.O_RDONLY)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)
