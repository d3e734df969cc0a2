"""Every post of every file, batch by batch, with an account of whatever was left out."""

import os
import sys
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path

from tweetlang.output.phrases import printable
from tweetlang.reading.formats.detecting import JSON_SUFFIXES, PLAIN_TEXT, TABLE_SUFFIXES, Formats
from tweetlang.reading.records import TOO_LONG, TOO_MANY, Batch, NotPosts, Options
from tweetlang.reading.report import MAX_LISTED, Report
from tweetlang.reading.sources.containers import Member, chunks_of, unpack, widen_pipe
from tweetlang.reading.sources.files import Source, entries_of, find_files, is_needed_first
from tweetlang.reading.sources.lines import check_encoding
from tweetlang.reading.times import NO_TIME
from tweetlang.runtime.errors import TweetlangError

STANDARD_INPUT = "-"
_DATA_SUFFIXES = JSON_SUFFIXES | TABLE_SUFFIXES | {".parquet", ".arrow", ".feather", ".xlsx", ".js"}
_PATIENCE = 1000
"""After this many unreadable records, a file that is mostly unreadable so far is given up."""


class PostStream:
    """Reads `source` once, in constant memory, filling in `report` on the way."""

    def __init__(self, source: Source, options: Options, outputs: Sequence[os.stat_result] = ()) -> None:
        """`outputs` are the files that the caller writes to, which must not be read back in."""
        if options.encoding is not None:
            check_encoding(options.encoding)
        self.report = Report()
        self._options = options
        self._formats = Formats(self._pass_over)
        self._inputs = list(_inputs(source, self._pass_over))
        files = (path for path, *_ in self._inputs if path and path.is_file())
        # Told now, since the caller may replace them before their turn comes.
        self._outputs = {path for path in files if any(map(partial(os.path.samestat, path.stat()), outputs))}
        self._has_data = any(_DATA_SUFFIXES.intersection(path.suffixes) for path, *_ in self._inputs if path)
        self._roles_found: set[str] = set()

    def __iter__(self) -> Iterator[Batch]:
        for path, name, named in self._inputs:
            try:
                yield from self._read_input(path, name, named)
            except OSError as error:
                message = f"Cannot read {path or 'standard input'}: {error.strerror or error}."
                raise TweetlangError(printable(message)) from error
        self._check_the_whole()

    def _read_input(self, path: Path | None, name: str, named: bool) -> Iterator[Batch]:
        if path in self._outputs:
            self._refuse(Member(name, str(path), iter(()), named), "the output is being written to it")
            return
        with open(path or sys.stdin.fileno(), "rb", buffering=0, closefd=path is not None) as file:
            regular = path if path and path.is_file() else None
            size = os.fstat(file.fileno()).st_size
            if not regular:
                widen_pipe(file)
            outer = Member(name, str(path or "standard input"), chunks_of(file), named, regular)
            for member in unpack(outer, is_threaded=self._options.workers > 1):
                yield from self._read_member(member)
            if regular and os.fstat(file.fileno()).st_size < size:
                raise TweetlangError(printable(f"{path} was cut short while it was being read."))
            _keep_listed(
                self.report.damaged, [f"{shown} {damage}" for shown, damage in outer.damages.items()]
            )

    def _read_member(self, member: Member) -> Iterator[Batch]:
        tally = _Tally(member)
        try:
            format_name, batches = self._formats.open(member, self._options_for(member))
            for batch in batches:
                tally.add(batch)
                batch.file, batch.format = member.name + batch.file, format_name
                self._roles_found |= batch.roles_found
                if tally.posts or member.named:
                    tally.move_to(self.report)
                yield batch
            tally.finish()
            tally.move_to(self.report)
            self.report.files += 1
            self._has_data = self._has_data or format_name != PLAIN_TEXT
        except NotPosts as reason:
            if tally.posts:
                raise TweetlangError(printable(f"Cannot read all of {member.shown}: {reason}.")) from reason
            self._refuse(member, str(reason))

    def _options_for(self, member: Member) -> Options:
        """A text file found beside data files is a note about them, not posts."""
        return (
            replace(self._options, plain_text=False) if self._has_data and not member.named else self._options
        )

    def _refuse(self, member: Member, reason: str) -> None:
        if member.damage:
            reason = f"it {member.damage}"
        if member.named:
            raise TweetlangError(printable(f"Cannot read posts from {member.shown}: {reason}."))
        self._pass_over(f"{member.shown}: {reason}")

    def _pass_over(self, entry: str) -> None:
        self.report.files_passed_over += 1
        _keep_listed(self.report.passed_over, [entry])

    def _check_the_whole(self) -> None:
        report = self.report
        if not report.files:
            reasons = "; ".join((report.passed_over + report.damaged)[:3]) or "the archive is empty"
            raise TweetlangError(printable(f"None of the files holds posts. {reasons}."))
        for role, path in self._options.fields.named().items():
            if report.posts and role not in self._roles_found:
                raise TweetlangError(f"No post has the field {path!r} named by --{role} or data.{role}.")
        fields = self._options.fields
        for role, path in fields.further().items():
            if report.posts and role not in self._roles_found and not fields.optional:
                raise TweetlangError(printable(f"No post has the field {path!r}.") if path else NO_TIME)


@dataclass
class _Tally:
    """The counts of one file. They reach the report only once the file has proved to be posts."""

    member: Member
    posts: int = 0
    notices: int = 0
    unreadable: int = 0
    first_fault: str = ""
    counts: Counter[str] = field(default_factory=Counter)
    skipped: list[str] = field(default_factory=list)

    def add(self, batch: Batch) -> None:
        self.posts += batch.count
        self.notices += batch.counts["notices"] + batch.counts["private"]
        self.unreadable += len(batch.unreadable)
        faults = [f"line {line}: {why}" for line, why in batch.unreadable[:MAX_LISTED]]
        self.first_fault = self.first_fault or next(iter(faults), "")
        self.counts.update(batch.counts, posts=batch.count, unreadable=len(batch.unreadable))
        _keep_listed(self.skipped, [f"{self.member.shown}{batch.file}, {fault}" for fault in faults])
        if self.unreadable >= _PATIENCE:
            self._refuse_if_mostly_unreadable()

    def finish(self) -> None:
        self._refuse_if_mostly_unreadable()
        if not self.posts and (self.member.damage or not (self.member.named or self.notices)):
            raise NotPosts("it holds no posts")

    def move_to(self, report: Report) -> None:
        for name, count in self.counts.items():
            setattr(report, name, getattr(report, name) + count)
        _keep_listed(report.skipped, self.skipped)
        self.counts, self.skipped = Counter(), []

    def _refuse_if_mostly_unreadable(self) -> None:
        records = self.posts + self.notices + self.unreadable
        if 2 * self.unreadable > records:
            is_too_large = self.first_fault.endswith((TOO_LONG, TOO_MANY))
            hint = " (if it is a whole table, save it with one post a line)" if is_too_large else ""
            share = f"{self.unreadable:,} of {records:,} records are unreadable"
            raise NotPosts(f"{share}, the first at {self.first_fault}{hint}")


def _keep_listed(entries: list[str], more: list[str]) -> None:
    entries += more[: MAX_LISTED - len(entries)]


def _inputs(source: Source, pass_over: Callable[[str], None]) -> Iterator[tuple[Path | None, str, bool]]:
    """Each file in the order given, its path from the folder that all share, and whether it was named."""
    entries = entries_of(source)
    files = {entry: find_files(entry, pass_over) for entry in entries if entry != STANDARD_INPUT}
    folders = [os.path.abspath(path.parent) for paths in files.values() for path in paths]  # noqa: PTH100
    root = os.path.commonpath(folders) if folders else ""
    seen: set[Path] = set()
    for entry in dict.fromkeys(entries):
        if entry == STANDARD_INPUT:
            yield None, "stdin", True
        for path in sorted(files.get(entry, ()), key=lambda path: not is_needed_first(path.name)):
            if path not in seen:
                seen.add(path)
                name = Path(os.path.relpath(path, root)).as_posix().encode(errors="replace").decode()
                yield path, name, path == Path(os.path.expanduser(entry))  # noqa: PTH111
