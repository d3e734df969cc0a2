"""Yield every post of every file, batch by batch, and keep an account of whatever was left out.

This module drives the others: it finds the files, unpacks them, and hands each to the reader for its format.
A *member* is one file, which may be inside an archive. It is *named* if the user gave that very file, and not
a folder or archive that holds it. A *withdrawal* is a statement in the input, such as a deletion event, that
a post or an account is no longer public.
"""

import os
import re
import stat
import sys
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from tweetlang.output.phrases import printable
from tweetlang.reading.batch import Batch
from tweetlang.reading.formats.detect import JSON_SUFFIXES, PLAIN_TEXT, TABLE_SUFFIXES, open_member
from tweetlang.reading.limits import TOO_LONG, TOO_MANY
from tweetlang.reading.records import IDENTIFIERS, NotPosts, Options
from tweetlang.reading.report import MAX_LISTED, Report
from tweetlang.reading.sources.containers import Member, chunks_of, unpack, widen_pipe
from tweetlang.reading.sources.files import Source, entries_of, find_files, reading_order
from tweetlang.reading.sources.lines import check_encoding
from tweetlang.reading.spool import Spool
from tweetlang.reading.withdrawals import Withdrawals
from tweetlang.runtime.errors import TweetlangError

Outputs = Sequence[os.stat_result]  # Files that are being written, as `os.stat` identifies them.
Select = Callable[[Batch], Batch] | None  # A function that reduces a batch to the posts that are wanted.

STANDARD_INPUT = "-"
_DATA_SUFFIXES = JSON_SUFFIXES | TABLE_SUFFIXES | {".parquet", ".arrow", ".feather", ".xlsx", ".js"}
_PATIENCE = 1000
"""A file is abandoned before its end if this many records, and more than half so far, are unreadable."""
_MOST_REMEMBERED = 2**20
"""A pipe may never end, so its withdrawals are forgotten each time there are this many."""
_EXPORT_FOLDERS = r"data|js|tweets|your_\w+|posts|comments\w*|content|media|groups|threads"
_INSIDE_AN_EXPORT = re.compile(rf"(?:/(?:{_EXPORT_FOLDERS}))*/[^/]*$")
"""The part of a file's path below the top folder of an *export*, the archive of an account's own posts that
a platform sends to its owner. Those posts name no author, so the top folder stands in for one."""


class PostStream:
    """Reads a source once, in bounded memory, and fills in `report` on the way.

    The batches still hold the posts that another record deletes. `without_withdrawn` removes them, and so
    does `CorpusReader`.
    """

    def __init__(self, source: Any, options: Options, outputs: Outputs = ()) -> None:
        """`source` names files or is a data frame. `outputs` are files that must not be read back in."""
        if options.encoding is not None:
            check_encoding(options.encoding)
        # `_long_tweets` carries the full texts of long tweets from one file of a Twitter archive to the next.
        self.report, self._options, self._long_tweets = Report(), options, dict[str, list[str]]()
        self._frame = source if hasattr(source, "columns") else None
        self.name = ", ".join(entries_of(source)) if self._frame is None else "the frame"
        self._inputs = list(_inputs(source, self._pass_over)) if self._frame is None else []
        paths = [path for path, *_ in self._inputs if path]
        # The outputs are identified now, since the caller may replace them before their turn comes.
        files = filter(Path.is_file, paths)
        self._outputs = {path for path in files if any(os.path.samestat(path.stat(), o) for o in outputs)}
        self._has_data = any(_DATA_SUFFIXES.intersection(path.suffixes) for path in paths)
        # Which of the fields that the user asked for, such as the label, have occurred in some post.
        # `_check_the_whole` reports any that never did.
        self._roles_found: set[str] = set()

    def __iter__(self) -> Iterator[Batch]:
        """Yield the batches of each input in turn, and at the end check that the source held posts."""
        if self._frame is not None:
            yield from self._read_member(Member("frame", self.name, iter(()), named=True))
        for path, name, named in self._inputs:
            try:
                yield from self._read_input(path, name, named)
            except OSError as error:
                message = f"Cannot read {path or 'standard input'}: {error.strerror or error}."
                raise TweetlangError(printable(message)) from error
        self._check_the_whole()

    def without_withdrawn(self, batches: Iterable[Batch], select: Select = None) -> Iterator[Batch]:
        """Pass on this stream's batches without the posts that the input withdraws.

        A deletion may come after its post. So if the input is regular files, the batches wait in a temporary
        file until all the input has been read. A pipe may never end, so its batches are yielded at once, and
        a withdrawal removes only posts of its own batch and of later ones.

        `select` is applied to each batch before it is stored, and may drop posts or change columns.
        """
        modes = (os.stat(path or sys.stdin.fileno()).st_mode for path, *_ in self._inputs)  # noqa: PTH116
        withdrawals, self.report.streamed = Withdrawals(), not all(map(stat.S_ISREG, modes))

        def public(batch: Batch) -> Batch:
            """Return the batch without the posts that are withdrawn so far, or any quotation of them."""
            withdrawals.remove_quoted(batch)
            gone = withdrawals.covered(batch.column)
            self.report.deleted += len(gone)
            return batch.take([row for row in range(batch.count) if row not in gone]) if gone else batch

        with Spool() as waiting:
            for batch in batches:
                if self.report.streamed and len(withdrawals) > _MOST_REMEMBERED:
                    withdrawals = Withdrawals()
                withdrawals.add(batch)
                batch.withdrawals = []
                batch = select(batch) if select and batch.count else batch
                # No deletion can name a post that has no ids, unless its record is written and quotes another
                # post. Such a batch need not wait, unless it would overtake batches that are waiting.
                may_quote = self._options.records and not all(batch.column("is_plain"))
                is_anonymous = batch.columns.keys().isdisjoint(IDENTIFIERS) and not may_quote
                if self.report.streamed or (is_anonymous and not waiting.count):
                    yield public(batch)
                else:
                    waiting.append(batch)
            yield from map(public, waiting)

    def _read_input(self, path: Path | None, name: str, named: bool) -> Iterator[Batch]:
        """Yield the batches of one file or archive, or of standard input if `path` is None."""
        if path in self._outputs:
            self._refuse(Member(name, str(path), iter(()), named), "the output is being written to it")
            return
        with open(path or sys.stdin.fileno(), "rb", buffering=0, closefd=path is not None) as file:
            regular, size = path if path and path.is_file() else None, os.fstat(file.fileno()).st_size
            widen_pipe(file)
            outer = Member(name, str(path or "standard input"), chunks_of(file), named, regular)
            for member in unpack(outer, is_threaded=self._options.is_threaded):
                yield from self._read_member(member)
            if regular and os.fstat(file.fileno()).st_size < size:
                raise TweetlangError(printable(f"{path} was cut short while it was being read."))
            _keep_listed(self.report.damaged, [f"{shown} {what}" for shown, what in outer.damages.items()])

    def _read_member(self, member: Member) -> Iterator[Batch]:
        """Yield the batches of one plain file. It counts in the report once it has proved to hold posts."""
        tally, export = _Tally(member), _INSIDE_AN_EXPORT.sub("", f"/{member.name}")[1:]
        # A text file that is found beside data files is a note about them, and not posts.
        plain_text = self._options.plain_text and (member.named or not self._has_data)
        options = replace(self._options, plain_text=plain_text, owner=f"owner of {export or 'the export'}")
        try:
            if self._frame is None:
                format_name, batches = open_member(member, options, self._long_tweets, self._pass_over)
            else:
                from tweetlang.reading.formats.arrow import read_data_frame

                format_name, batches = "data frame", read_data_frame(self._frame, options)
            for batch in batches:
                batch.finish(options)
                tally.add(batch)
                batch.file, batch.format = member.name + batch.file, format_name
                self._roles_found |= batch.roles_found
                # Hold back the counts of a file that may yet be passed over as holding no posts.
                if tally.counts["posts"] or member.named:
                    tally.move_to(self.report)
                yield batch
            tally.check(is_finished=True)
            tally.move_to(self.report)
            self.report.files += 1
            self._has_data = self._has_data or format_name != PLAIN_TEXT
        except NotPosts as reason:
            if tally.counts["posts"]:
                raise TweetlangError(printable(f"Cannot read all of {member.shown}: {reason}.")) from reason
            self._refuse(member, f"it {member.damage}" if member.damage else str(reason))

    def _refuse(self, member: Member, reason: str) -> None:
        """Stop if the user named this file. If it was only found in a folder or archive, pass over it."""
        if member.named:
            raise TweetlangError(printable(f"Cannot read posts from {member.shown}: {reason}."))
        self._pass_over(f"{member.shown}: {reason}")

    def _pass_over(self, entry: str) -> None:
        """Count a file or worksheet that is skipped, and list the message that says why."""
        self.report.files_passed_over += 1
        _keep_listed(self.report.passed_over, [entry])

    def _check_the_whole(self) -> None:
        """Stop if no file held posts, or if no post had a field that the user named."""
        report, fields = self.report, self._options.fields
        if not report.files:
            reasons = "; ".join((report.passed_over + report.damaged)[:3]) or "the archive is empty"
            raise TweetlangError(printable(f"None of the files holds posts. {reasons}."))
        for role, path in fields.required().items():
            if report.posts and role not in self._roles_found:
                option = f" named by --{role} or data.{role}" if role in fields.named() else ""
                field = f"the field {path!r}{option}" if path else "a time under a usual name, such as date"
                raise TweetlangError(printable(f"No post has {field}."))


class _Tally:
    """Counts the records of one file, to judge whether it is a file of posts."""

    def __init__(self, member: Member) -> None:
        # `_reported` is the part of `counts` that is in the report already. `_skipped` holds the messages
        # about unreadable lines that are not in it yet.
        self.counts, self._reported, self._member = Counter[str](), Counter[str](), member
        self._first_fault, self._skipped = "", list[str]()

    def add(self, batch: Batch) -> None:
        """Count a batch's records, and note the lines that could not be read."""
        self.counts.update(batch.counts, posts=batch.count, unreadable=len(batch.unreadable))
        faults = [f"line {line}: {why}" for line, why in batch.unreadable[:MAX_LISTED]]
        self._first_fault = self._first_fault or next(iter(faults), "")
        _keep_listed(self._skipped, [f"{self._member.shown}{batch.file}, {fault}" for fault in faults])
        self.check(is_finished=False)

    def check(self, is_finished: bool) -> None:
        """Raise `NotPosts` if most records are unreadable, or if the finished file held nothing of use."""
        # Notices are events that are not posts, such as likes.
        readable = sum(self.counts[name] for name in ("posts", "notices", "private", "deleted"))
        if (unreadable := self.counts["unreadable"]) > readable and (is_finished or unreadable >= _PATIENCE):
            is_too_large = self._first_fault.endswith((TOO_LONG, TOO_MANY))
            hint = " (if it is a whole table, save it with one post a line)" if is_too_large else ""
            share = f"{unreadable:,} of {readable + unreadable:,} records are unreadable"
            raise NotPosts(f"{share}, the first at {self._first_fault}{hint}")
        may_be_empty = (self._member.named or readable) and not self._member.damage
        if is_finished and not (self.counts["posts"] or may_be_empty):
            raise NotPosts("it holds no posts")

    def move_to(self, report: Report) -> None:
        """Add to the report whatever has been counted since the last call."""
        report.add(self.counts - self._reported)
        _keep_listed(report.skipped, self._skipped)
        self._reported, self._skipped = self.counts.copy(), []


def _keep_listed(entries: list[str], more: list[str]) -> None:
    """Extend one of the report's lists, up to the number of entries that it may hold."""
    entries += more[: MAX_LISTED - len(entries)]


def _inputs(source: Source, pass_over: Callable[[str], None]) -> Iterator[tuple[Path | None, str, bool]]:
    """Yield each file's path, its name, and whether the user named that very file.

    The name is relative to the deepest folder that holds all the files. The path is None for standard input.
    """
    entries, seen = dict.fromkeys(entries_of(source)), set[Path]()
    files = {entry: find_files(entry, pass_over) for entry in entries if entry != STANDARD_INPUT}
    folders = [os.path.abspath(path.parent) for paths in files.values() for path in paths]  # noqa: PTH100
    root = os.path.commonpath(folders) if folders else ""
    for entry in entries:
        if entry == STANDARD_INPUT:
            yield None, "stdin", True
        for path in sorted(set(files.get(entry, ())) - seen, key=reading_order):
            seen.add(path)
            name = Path(os.path.relpath(path, root)).as_posix().encode(errors="replace").decode()
            yield path, name, path == Path(os.path.expanduser(entry))  # noqa: PTH111
