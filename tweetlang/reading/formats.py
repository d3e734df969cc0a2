"""Tell a file's format from its first bytes, without waiting for more than its first line."""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import PurePosixPath

from tweetlang.reading.binary_tables import read_parquet, read_workbook
from tweetlang.reading.containers import Member, is_workbook
from tweetlang.reading.decoding import EVENT_STREAM_CONTROL
from tweetlang.reading.delimited import (
    Layout,
    find_layout,
    is_a_table,
    missing_header,
    read_delimited,
    readings_of,
)
from tweetlang.reading.json_documents import LIST_OF_POSTS, SCRIPT_PREFIX, read_json_document
from tweetlang.reading.json_lines import read_json_lines
from tweetlang.reading.lines import check_encoding, turn_into_utf8
from tweetlang.reading.parallel import is_worth_sharing, read_json_lines_in_parallel
from tweetlang.reading.plain_text import read_plain_text
from tweetlang.reading.records import Batch, Fields, NotPosts
from tweetlang.reading.tweet_lines import are_tweets, read_tweet_lines
from tweetlang.reading.twitter_archive import TwitterArchive

JSON_LINES, PLAIN_TEXT = "JSON lines", "plain text"
JSON_SUFFIXES = {".json", ".jsonl", ".ndjson"}
TABLE_SUFFIXES = {".csv", ".tsv", ".tab"}

_HEAD_BYTES = 2**16
_MAX_HEADER_BYTES = 2**20
_NOTE_LINES = 30
_NEVER_POSTS = {
    ".md",
    ".rst",
    ".html",
    ".htm",
    ".css",
    ".svg",
    ".xml",
    ".py",
    ".ipynb",
    ".sh",
    ".yaml",
    ".yml",
}
_PAPERWORK = re.compile(r"readme|licen[cs]e|copying|changelog|notice", re.IGNORECASE)
_RECORD_LINE = re.compile(rb"""[\s\x1e]*(?:data: ?|"|b')?\[?\{\s*(?:[u\\]?["']|\}\s*$)""")
_BARE_HEADER = re.compile(rb'[\w."]*([,;\t|])[\w."]+(?:\1[\w."]+)*')
_ARRAY = re.compile(rb'\s*\[[\s\[]*(?:\{\s*(?:["}]|$)|\]\s*$|$)')


@dataclass(frozen=True)
class Options:
    fields: Fields
    plain_text: bool = False
    """Whether text of no other format is one post a line."""
    texts_only: bool = False
    """Whether a batch may leave out `posts`, and give only their `count`, `texts`, `ids` and `records`."""
    workers: int = 1
    encoding: str | None = None
    """Of text that has no byte-order mark, if not UTF-8."""

    def __post_init__(self) -> None:
        if self.encoding is not None:
            check_encoding(self.encoding)


class Formats:
    """Opens the files of one source. `pass_over` is told of a part of a file that holds no posts."""

    def __init__(self, pass_over: Callable[[str], None]) -> None:
        self._pass_over = pass_over
        self._twitter_archive = TwitterArchive()

    def open(self, member: Member, options: Options) -> tuple[str, Iterator[Batch]]:
        """The name of a file's format, and its batches."""
        if not member.named and _is_paperwork(member):
            raise NotPosts("its name is not that of a data file")
        head = member.peek(bool)
        if head.startswith(b"PAR1\x15"):
            return "Parquet", read_parquet(member, options.fields)
        if is_workbook(member, head):
            return "xlsx", read_workbook(member, options.fields, self._pass_over)
        if head.startswith(b"\xd0\xcf\x11\xe0"):
            raise NotPosts("it is an old or password-protected Office file (save it as xlsx or CSV)")
        turn_into_utf8(member, options.encoding)
        head = _text_head(member)
        if script := re.match(SCRIPT_PREFIX.encode(), head):
            return "Twitter archive", self._twitter_archive.read(member, script[1].decode(), options.fields)
        return _open_text(member, head, options)


def _is_paperwork(member: Member) -> bool:
    if member.suffix in ("", ".txt"):
        return bool(_PAPERWORK.match(PurePosixPath(member.name).name))
    return member.suffix in _NEVER_POSTS


def _text_head(member: Member) -> bytes:
    head = member.peek(_has_a_telling_line)[:_HEAD_BYTES]
    if b"\n" in head or b"\r" not in head:
        return head
    member.chunks, member.path = (chunk.replace(b"\r", b"\n") for chunk in member.chunks), None
    return head.replace(b"\r", b"\n")


def _has_a_telling_line(head: bytes) -> bool:
    return len(head) >= _HEAD_BYTES or bool(_telling_lines(head[: head.rfind(b"\n") + 1]))


def _telling_lines(head: bytes) -> list[bytes]:
    return [line for line in head.split(b"\n") if line.strip() and not EVENT_STREAM_CONTROL.match(line)]


def _open_text(member: Member, head: bytes, options: Options) -> tuple[str, Iterator[Batch]]:
    lines = _telling_lines(head)
    if lines and (_is_document(head, lines, member) or _is_document_below_a_note(lines, member)):
        return "JSON", read_json_document(member, options.fields)
    records = sum(1 for line in lines if _RECORD_LINE.match(line))
    if records and (3 * records >= len(lines) or member.suffix in JSON_SUFFIXES):
        if options.texts_only and not options.fields.named() and are_tweets(lines):
            return JSON_LINES, read_tweet_lines(member, options.workers)
        if member.path and options.workers > 1 and is_worth_sharing(member.path):
            return JSON_LINES, read_json_lines_in_parallel(member.path, options.fields, options.workers)
        return JSON_LINES, read_json_lines(member, options.fields)
    return _open_other_text(member, head, options)


def _is_document(head: bytes, lines: list[bytes], member: Member) -> bool:
    first = lines[0].strip()
    if first.startswith(b"["):
        return bool(_ARRAY.match(head)) or (member.suffix in JSON_SUFFIXES and first.startswith(b'["'))
    if first != b"{" and not first.startswith((b'{"', b'{ "')):
        return False
    if len(lines) == 1 and not first.endswith((b"{", b"[", b",")):
        is_unfinished = len(head) >= _HEAD_BYTES or not first.endswith(b"}")
        return is_unfinished and bool(re.search(LIST_OF_POSTS.encode(), first)) and _starts_as_envelope(first)
    whole_records_follow = any(line.startswith(b"{") and line.rstrip().endswith(b"}") for line in lines[1:3])
    return first.endswith((b"{", b"[", b",")) and not whole_records_follow


def _is_document_below_a_note(lines: list[bytes], member: Member) -> bool:
    top = [line.rstrip() for line in lines[:_NOTE_LINES]]
    is_indented = b"[" in top or b"{" in top
    return member.suffix in JSON_SUFFIXES and is_indented and not any(map(_RECORD_LINE.match, top))


def _starts_as_envelope(line: bytes) -> bool:
    """A post has its text before any list of other posts."""
    before = re.split(LIST_OF_POSTS.encode(), line, maxsplit=1)[0]
    return not re.search(rb'"(?:text|full_text|content)"\s*:', before)


def _open_other_text(member: Member, head: bytes, options: Options) -> tuple[str, Iterator[Batch]]:
    may_be_plain = (
        options.plain_text
        and not options.fields.named()
        and member.suffix not in JSON_SUFFIXES | TABLE_SUFFIXES
        and (member.named or member.suffix == ".txt")
    )
    may_be_table = member.named or member.suffix in {*TABLE_SUFFIXES, ".txt", ""}
    readings = readings_of(_with_its_last_line(head, member), member) if may_be_table else []
    layout = find_layout(readings, options.fields)
    if layout and member.suffix not in TABLE_SUFFIXES and _is_a_word_amid_text(layout):
        layout = None
    may_be_plain = may_be_plain and not (is_a_table(readings) or _is_surely_tabular(head))
    if layout and not (may_be_plain and _could_be_a_sentence(layout)):
        return "TSV" if layout.reading.delimiter == "\t" else "CSV", read_delimited(member, layout)
    if b"\0" in head:
        raise NotPosts("it is binary, or UTF-16 without a byte-order mark (save text as UTF-8)")
    if may_be_plain:
        return PLAIN_TEXT, read_plain_text(member)
    if not head.strip():
        return JSON_LINES, iter(())
    is_tabular = is_a_table(readings) or _is_surely_tabular(head) or _is_tabular(head)
    if member.suffix in TABLE_SUFFIXES or (may_be_table and is_tabular):
        raise missing_header(readings, options.fields)
    raise NotPosts("it is neither JSON nor a table with a text column")


def _with_its_last_line(head: bytes, member: Member) -> bytes:
    """A header may be longer than the head."""
    if len(head) < _HEAD_BYTES or b"\0" in head:
        return head
    more = member.peek(lambda more: len(more) > _MAX_HEADER_BYTES or more.find(b"\n", len(head) - 1) >= 0)
    more = more[: _MAX_HEADER_BYTES + 1]
    if len(more) > _MAX_HEADER_BYTES and b"\n" not in more:
        if member.suffix in TABLE_SUFFIXES:
            raise NotPosts(f"its first line is over the limit of {_MAX_HEADER_BYTES >> 20} MiB for a header")
        return b""
    return more[: more.find(b"\n", len(head) - 1) + 1 or None]


def _is_a_word_amid_text(layout: Layout) -> bool:
    """A post that says only "message" is no header, and the posts above it are no title."""
    return len(layout.row) == 1 and any(map(any, layout.reading.names[: max(layout.heading.line - 1, 0)]))


def _could_be_a_sentence(layout: Layout) -> bool:
    line = layout.reading.delimiter.join(layout.row).encode(errors="replace")
    return layout.heading.score[0] < 2 and not (
        layout.heading.line == 1 and not layout.reading.is_padded and _BARE_HEADER.fullmatch(line)
    )


def _is_surely_tabular(head: bytes) -> bool:
    header, *rows = head.splitlines()[:4] or [b""]
    bare = _BARE_HEADER.fullmatch(header)
    return bool(bare and rows and all(row.count(bare[1]) >= header.count(bare[1]) for row in rows))


def _is_tabular(head: bytes) -> bool:
    top = head.splitlines()[:3]
    return any(len({line.count(mark) for line in top}) == 1 and mark in top[0] for mark in b",;\t")
