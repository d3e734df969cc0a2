"""Detect a file's format from its first bytes, and hand it to the reader for that format.

Binary formats are known by their magic numbers, and text formats by their first lines. On a live pipe we
never wait for more than the first line.
"""

import re
from collections.abc import Callable, Iterator
from pathlib import PurePosixPath

from tweetlang.reading.batch import Batch
from tweetlang.reading.formats import dialects, json_documents
from tweetlang.reading.formats.delimited import read_delimited
from tweetlang.reading.formats.json_lines import read_json_lines
from tweetlang.reading.formats.plain_text import FASTTEXT_LABEL, read_plain_text
from tweetlang.reading.formats.twitter_archive import TwitterArchive
from tweetlang.reading.formats.workbooks import read_workbook
from tweetlang.reading.platforms.lenient_json import EVENT_STREAM_CONTROL
from tweetlang.reading.records import NotPosts, Options
from tweetlang.reading.sources.containers import Member, is_workbook
from tweetlang.reading.sources.lines import turn_into_utf8

JSON_LINES, PLAIN_TEXT = "JSON lines", "plain text"
JSON_SUFFIXES = {".json", ".jsonl", ".ndjson"}
TABLE_SUFFIXES = {".csv", ".tsv", ".tab"}

_HEAD_BYTES = 2**16
_MAX_HEADER_BYTES = 2**20
_NOTE_LINES = 30
_NEVER_POSTS = re.compile(r"\.(?:md|rst|html?|css|svg|xml|py|ipynb|sh|ya?ml)")
_ARROW = {"Parquet": rb"PAR1\x15", "Arrow": rb"ARROW1\0|\xff{4}..\0\0"}
_UNREAD = {
    rb"\xd0\xcf\x11\xe0": "an old or password-protected Office file (save it as xlsx or CSV)",
    rb"SQLite format 3\0": "an SQLite database (export a table: sqlite3 -json FILE 'select * from TABLE')",
    rb".{8}DUCK.\0": "a DuckDB database (export a table: COPY name TO 'posts.parquet')",
    rb".\xa2e?(?:roots\x81|gversion)": "a CAR file, such as a Bluesky repository (export it as JSON lines)",
    rb"FEA1.{4}\0|Obj\x01|ORC[\0-\x1f]": "a Feather 1, Avro or ORC file (export it as Parquet)",
    rb"RD[XA][23]\n|X\n\0\0\0": "an R data file (export it from R as CSV or Parquet)",
    rb"\x80[\x02-\x05][\x95\]}c(]": "a Python pickle (export it as Parquet or JSON lines)",
    rb"WARC/\d\.\d+\r?\n": "a WARC or WET file (extract its texts as JSON lines, for example with warcio)",
    rb"7z\xbc\xaf|Rar!\x1a": "a 7z or RAR archive (unpack it first)",
}
_PAPERWORK = re.compile(r"readme|licen[cs]e|copying|changelog|notice", re.IGNORECASE)
_RECORD_LINE = re.compile(rb"""[\s\x1e]*(?:data: ?|"|b')?\[?\{\s*(?:[u\\]?["']|\}\s*$)""")
_BARE_HEADER = re.compile(rb'[\w."]*([,;\t|])[\w."]+(?:\1[\w."]+)*')
_ARRAY = re.compile(rb'\s*\[[\s\[]*(?:\{\s*(?:["}]|$)|\]\s*$|$)')


class Formats:
    """Opens the files of one source. `pass_over` is called for a worksheet that holds no posts."""

    def __init__(self, pass_over: Callable[[str], None]) -> None:
        self._pass_over = pass_over
        self._twitter_archive = TwitterArchive()

    def open(self, member: Member, options: Options) -> tuple[str, Iterator[Batch]]:
        """Return the name of a file's format, and its batches. Raise `NotPosts` if it is no format that we
        read.
        """
        if member.frame is not None:
            from tweetlang.reading.formats.data_frames import read_data_frame

            return "data frame", read_data_frame(member.frame, options)
        if not member.named and _is_paperwork(member):
            raise NotPosts("its name is not that of a data file")
        head = member.peek(bool)
        for kind, magic in _ARROW.items():
            if re.match(magic, head, re.DOTALL):
                from tweetlang.reading.formats.arrow import read_arrow

                return kind, read_arrow(member, kind, options)
        if is_workbook(member, head):
            return "xlsx", read_workbook(member, options, self._pass_over)
        for magic, kind in _UNREAD.items():
            if re.match(magic, head, re.DOTALL):
                raise NotPosts(f"it is {kind}")
        turn_into_utf8(member, options.encoding)
        head = _text_head(member)
        if script := re.match(json_documents.SCRIPT_PREFIX.encode(), head):
            return "Twitter archive", self._twitter_archive.read(member, script[1].decode(), options)
        return _open_text(member, head, options)


def _is_paperwork(member: Member) -> bool:
    """Tell by its name whether a file is a README, a licence, code or the like."""
    if member.suffix in ("", ".txt"):
        return bool(_PAPERWORK.match(PurePosixPath(member.name).name))
    return bool(_NEVER_POSTS.fullmatch(member.suffix))


def _text_head(member: Member) -> bytes:
    """Return the start of a text file. Lines that end in a carriage return alone get a newline instead."""
    head = member.peek(_has_a_telling_line)[:_HEAD_BYTES]
    if b"\n" in head or b"\r" not in head:
        return head
    member.chunks, member.path = (chunk.replace(b"\r", b"\n") for chunk in member.chunks), None
    return head.replace(b"\r", b"\n")


def _has_a_telling_line(head: bytes) -> bool:
    return len(head) >= _HEAD_BYTES or bool(_telling_lines(head[: head.rfind(b"\n") + 1]))


def _telling_lines(head: bytes) -> list[bytes]:
    """Return the lines that show the format, which blank lines and server-sent event controls do not."""
    return [line for line in head.split(b"\n") if line.strip() and not EVENT_STREAM_CONTROL.match(line)]


def _open_text(member: Member, head: bytes, options: Options) -> tuple[str, Iterator[Batch]]:
    """Choose among a JSON document, JSON lines, a table and plain text."""
    lines = _telling_lines(head)
    if lines and (_is_document(head, lines, member) or _is_document_below_a_note(lines, member)):
        return "JSON", json_documents.read_json_document(member, options)
    records = sum(
        1 for line in lines if _RECORD_LINE.match(line) or re.match(json_documents.RELAY_FRAME.encode(), line)
    )
    if records and (3 * records >= len(lines) or member.suffix in JSON_SUFFIXES):
        return JSON_LINES, read_json_lines(member, options)
    labelled = sum(1 for line in lines if FASTTEXT_LABEL.search(dialects.as_text(line)))
    if lines and FASTTEXT_LABEL.search(dialects.as_text(lines[0])) and 2 * labelled > len(lines):
        return PLAIN_TEXT, read_plain_text(member)
    return _open_other_text(member, head, options)


def _is_document(head: bytes, lines: list[bytes], member: Member) -> bool:
    """Tell whether the file is JSON whose records do not stand one to a line."""
    first = lines[0].strip()
    if first.startswith(b"["):
        if frame := re.match(rf"(\s*\[)?\s*{json_documents.RELAY_FRAME}".encode(), head):
            return bool(frame[1]) or first == b"["
        return bool(_ARRAY.match(head)) or (member.suffix in JSON_SUFFIXES and first.startswith(b'["'))
    if first != b"{" and not first.startswith((b'{"', b'{ "')):
        return False
    if len(lines) == 1 and not first.endswith((b"{", b"[", b",")):
        is_unfinished = len(head) >= _HEAD_BYTES or not first.endswith(b"}")
        return (
            is_unfinished
            and bool(re.search(json_documents.LIST_OF_POSTS.encode(), first))
            and _starts_as_envelope(first)
        )
    whole_records_follow = any(line.startswith(b"{") and line.rstrip().endswith(b"}") for line in lines[1:3])
    return first.endswith((b"{", b"[", b",")) and not whole_records_follow


def _is_document_below_a_note(lines: list[bytes], member: Member) -> bool:
    """Tell whether a .json file has some lines of other text above an indented document."""
    top = [line.rstrip() for line in lines[:_NOTE_LINES]]
    is_indented = b"[" in top or b"{" in top
    return member.suffix in JSON_SUFFIXES and is_indented and not any(map(_RECORD_LINE.match, top))


def _starts_as_envelope(line: bytes) -> bool:
    """Tell whether this object wraps a list of posts. A post would have its own text before any such list."""
    before = re.split(json_documents.LIST_OF_POSTS.encode(), line, maxsplit=1)[0]
    return not re.search(rb'"(?:text|full_text|content)"\s*:', before)


def _open_other_text(member: Member, head: bytes, options: Options) -> tuple[str, Iterator[Batch]]:
    """Choose between a table and plain text, or explain why the file is neither."""
    may_be_plain = (
        options.plain_text
        and not options.fields.named()
        and member.suffix not in JSON_SUFFIXES | TABLE_SUFFIXES
        and (member.named or member.suffix == ".txt")
    )
    may_be_table = member.named or member.suffix in {*TABLE_SUFFIXES, ".txt", ""}
    candidates = dialects.dialects_of(_with_its_last_line(head, member), member) if may_be_table else []
    layout = dialects.find_layout(candidates, options.fields)
    if layout and member.suffix not in TABLE_SUFFIXES and _is_a_word_amid_text(layout):
        layout = None
    may_be_plain = may_be_plain and not (dialects.is_a_table(candidates) or _is_surely_tabular(head))
    if layout and not (may_be_plain and _could_be_a_sentence(layout)):
        return "TSV" if layout.dialect.delimiter == "\t" else "CSV", read_delimited(member, layout, options)
    if b"\0" in head:
        raise NotPosts("it is binary, or UTF-16 without a byte-order mark (save text as UTF-8)")
    if may_be_plain:
        return PLAIN_TEXT, read_plain_text(member)
    if not head.strip():
        return JSON_LINES, iter(())
    is_tabular = dialects.is_a_table(candidates) or _is_surely_tabular(head) or _is_tabular(head)
    if member.suffix in TABLE_SUFFIXES or (may_be_table and is_tabular):
        raise dialects.missing_header(candidates, options.fields)
    raise NotPosts("it is neither JSON nor a table with a text column")


def _with_its_last_line(head: bytes, member: Member) -> bytes:
    """Extend the head to the end of its last line, since a header may be longer than the head."""
    if len(head) < _HEAD_BYTES or b"\0" in head:
        return head
    more = member.peek(lambda more: len(more) > _MAX_HEADER_BYTES or more.find(b"\n", len(head) - 1) >= 0)
    more = more[: _MAX_HEADER_BYTES + 1]
    if len(more) > _MAX_HEADER_BYTES and b"\n" not in more:
        if member.suffix in TABLE_SUFFIXES:
            raise NotPosts(f"its first line is over the limit of {_MAX_HEADER_BYTES >> 20} MiB for a header")
        return b""
    return more[: more.find(b"\n", len(head) - 1) + 1 or None]


def _is_a_word_amid_text(layout: dialects.Layout) -> bool:
    """Tell whether a one-column header is really a post, such as "message", with other posts above it."""
    return len(layout.row) == 1 and any(map(any, layout.dialect.names[: max(layout.heading.line - 1, 0)]))


def _could_be_a_sentence(layout: dialects.Layout) -> bool:
    """Tell whether the supposed header could be a post with a comma and a word like "text" in it."""
    line = layout.dialect.delimiter.join(layout.row).encode(errors="replace")
    return layout.heading.score[0] < 2 and not (
        layout.heading.line == 1 and not layout.dialect.is_padded and _BARE_HEADER.fullmatch(line)
    )


def _is_surely_tabular(head: bytes) -> bool:
    """Tell whether the first line is a list of bare names, and the next lines have as many delimiters."""
    header, *rows = head.splitlines()[:4] or [b""]
    bare = _BARE_HEADER.fullmatch(header)
    return bool(bare and rows and all(row.count(bare[1]) >= header.count(bare[1]) for row in rows))


def _is_tabular(head: bytes) -> bool:
    """Tell whether the first lines all have the same number of some delimiter."""
    top = head.splitlines()[:3]
    return any(len({line.count(mark) for line in top}) == 1 and mark in top[0] for mark in b",;\t")
