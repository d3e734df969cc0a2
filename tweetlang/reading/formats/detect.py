"""Detect a file's format from its first bytes, and hand the file to the reader for that format.

Binary formats are known by their magic numbers, and text formats by their first lines, which this module
calls the *head*. On a live pipe we never wait for more than the first line. A `Member` is a file, which may
be inside an archive, and it is *named* if the user gave that very file and not a folder that holds it. Every
reader yields the posts in batches.
"""

import re
from collections.abc import Iterator
from pathlib import PurePosixPath

from tweetlang.reading.batch import Batch
from tweetlang.reading.formats import dialects, headers, json_documents
from tweetlang.reading.formats.delimited import read_delimited
from tweetlang.reading.formats.json_lines import read_json_lines
from tweetlang.reading.formats.plain_text import FASTTEXT_LABEL, read_plain_text
from tweetlang.reading.formats.twitter_archive import Notes, read_archive_part
from tweetlang.reading.platforms.lenient_json import EVENT_STREAM_CONTROL
from tweetlang.reading.records import NotPosts, Options
from tweetlang.reading.sources.containers import Member, is_workbook
from tweetlang.reading.sources.files import PassOver
from tweetlang.reading.sources.lines import turn_into_utf8

JSON_LINES, PLAIN_TEXT = "JSON lines", "plain text"
JSON_SUFFIXES = {".json", ".jsonl", ".ndjson"}
TABLE_SUFFIXES = {".csv", ".tsv", ".tab"}

_HEAD_BYTES = 2**16
_MAX_HEADER_BYTES = 2**20
_NOTE_LINES = 30  # The most lines of other text that may stand above a JSON document.
_NEVER_POSTS = re.compile(r"\.(?:md|rst|html?|css|svg|xml|py|ipynb|sh|ya?ml)")
# The magic numbers of the formats that pyarrow reads. Arrow has a file format and a stream format.
_ARROW = {"Parquet": rb"PAR1\x15", "Arrow": rb"ARROW1\0|\xff{4}..\0\0"}
# Formats that we recognise but do not read, each with advice for the error message.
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
# A line that starts a JSON object or a printed Python dict, perhaps as a server-sent event or in quotes.
_RECORD_LINE = re.compile(r"""[\s\x1e]*(?:data: ?|"|b')?\[?\{\s*(?:[u\\]?["']|\}\s*$)""")
_BARE_HEADER = re.compile(r'[\w."]*([,;\t|])[\w."]+(?:\1[\w."]+)*', re.ASCII)  # As in id,text,lang
# The start of a JSON array, perhaps nested, that holds objects, is empty, or has no item yet.
_ARRAY = re.compile(r'\s*\[[\s\[]*(?:\{\s*(?:["}]|$)|\]\s*$|$)')

Opened = tuple[str, Iterator[Batch]]  # The name of a file's format, and its batches.


def open_member(member: Member, options: Options, long_tweets: Notes, pass_over: PassOver) -> Opened:
    """Start reading a file, or raise `NotPosts` if it is in no format that we read.

    `long_tweets` carries texts from one file of a Twitter archive to the next. `pass_over` is called with
    a message for each worksheet that holds no posts.
    """
    is_note = member.suffix in ("", ".txt") and _PAPERWORK.match(PurePosixPath(member.name).name)
    if not member.named and (is_note or _NEVER_POSTS.fullmatch(member.suffix)):
        raise NotPosts("its name is not that of a data file")
    # Wait only until some bytes have arrived.
    start = member.peek(bool)
    for kind, magic in _ARROW.items():
        if re.match(magic, start, re.DOTALL):
            from tweetlang.reading.formats.arrow import read_arrow  # pyarrow is slow to import.

            return kind, read_arrow(member, kind, options)
    if is_workbook(member, start):
        from tweetlang.reading.formats.workbooks import read_workbook  # So is openpyxl.

        return "xlsx", read_workbook(member, options, pass_over)
    for magic, kind in _UNREAD.items():
        if re.match(magic, start, re.DOTALL):
            raise NotPosts(f"it is {kind}")
    turn_into_utf8(member, options.encoding)
    head = _text_head(member)
    text, lines = dialects.as_text(head), _telling_lines(head)
    # A Twitter archive stores its JSON as JavaScript that assigns an array to a variable.
    if script := json_documents.SCRIPT_PREFIX.match(text):
        return "Twitter archive", read_archive_part(member, script[1], options, long_tweets)
    if lines and (_is_document(text, lines, member, len(head)) or _is_document_below_a_note(lines, member)):
        return "JSON", json_documents.read_json_document(member, options)
    # It is JSON lines if a third of the lines look like records, or if any does and the suffix agrees.
    records = [x for x in lines if _RECORD_LINE.match(x) or re.match(json_documents.RELAY_FRAME, x)]
    if records and (3 * len(records) >= len(lines) or member.suffix in JSON_SUFFIXES):
        return JSON_LINES, read_json_lines(member, options)
    # A fastText training file has a label such as __label__en on its first line and on most others.
    has_label = [bool(FASTTEXT_LABEL.search(line)) for line in lines]
    if 2 * sum(has_label) > len(lines) and has_label[0]:
        return PLAIN_TEXT, read_plain_text(member)
    return _open_table_or_text(member, head, options)


def _text_head(member: Member) -> bytes:
    """Return the start of a text file. Lines that end in a carriage return alone get a newline instead."""
    head = member.peek(lambda head: len(head) >= _HEAD_BYTES or _telling_lines(head[: head.rfind(b"\n") + 1]))
    if b"\n" in (head := head[:_HEAD_BYTES]) or b"\r" not in head:
        return head
    member.chunks, member.path = (chunk.replace(b"\r", b"\n") for chunk in member.chunks), None
    return head.replace(b"\r", b"\n")


def _telling_lines(head: bytes) -> list[str]:
    """Return the lines that show the format, which blank lines and server-sent event controls do not."""
    lines = (line for line in head.split(b"\n") if line.strip() and not EVENT_STREAM_CONTROL.match(line))
    return list(map(dialects.as_text, lines))


def _is_document(head: str, lines: list[str], member: Member, head_bytes: int) -> bool:
    """Tell whether the file is JSON whose records do not stand one to a line."""
    first = lines[0].strip()
    if first.startswith("["):
        # A relay frame is a Nostr message, such as ["EVENT", ...]. Frames that stand one to a line are JSON
        # lines. They are a document only inside an outer array (group 1), or if they are indented.
        if frame := re.match(rf"(\s*\[)?\s*{json_documents.RELAY_FRAME}", head):
            return bool(frame[1]) or first == "["
        return bool(_ARRAY.match(head)) or (member.suffix in JSON_SUFFIXES and first.startswith('["'))
    if first != "{" and not first.startswith(('{"', '{ "')):
        return False
    # An unfinished first line starts a pretty-printed object. But if a whole object follows on one line, the
    # file is JSON lines whose first line is broken.
    if first.endswith(("{", "[", ",")):
        return not any(line.startswith("{") and line.rstrip().endswith("}") for line in lines[1:3])
    # One long or cut-off line is a document if it wraps a list of posts. If a text field comes before that
    # list, the line is taken for a single post instead.
    before, *lists = json_documents.LIST_OF_POSTS.split(first, maxsplit=1)
    is_unfinished = len(lines) == 1 and (head_bytes >= _HEAD_BYTES or not first.endswith("}"))
    return is_unfinished and bool(lists) and not re.search(r'"(?:text|full_text|content)"\s*:', before)


def _is_document_below_a_note(lines: list[str], member: Member) -> bool:
    """Tell whether a .json file has some lines of other text above an indented document."""
    top = [line.rstrip() for line in lines[:_NOTE_LINES]]
    is_indented = "[" in top or "{" in top
    return member.suffix in JSON_SUFFIXES and is_indented and not any(map(_RECORD_LINE.match, top))


def _open_table_or_text(member: Member, head: bytes, options: Options) -> Opened:
    """Choose between a table and plain text with one post a line, or explain why the file is neither."""
    is_table_file, fields = member.suffix in TABLE_SUFFIXES, options.fields
    may_be_table = member.named or is_table_file or member.suffix in (".txt", "")
    # A *dialect* is the head split into cells by one possible delimiter. Its `names` are the rows of stripped
    # cells, and `is_padded` says that a space follows every delimiter, as in prose. A *layout* is a dialect
    # together with the row that seems to be its header (`heading`).
    candidates = dialects.dialects_of(_with_its_last_line(head, member), member) if may_be_table else []
    top = [dialects.as_text(line) for line in head.splitlines()[:4]]
    has_rows = any(headers.looks_tabular(each.names) and not each.is_padded for each in candidates)
    is_surely_table = is_table_file or has_rows or _has_bare_header(top)
    is_text_file = (member.named or member.suffix == ".txt") and member.suffix not in JSON_SUFFIXES
    may_be_plain = options.plain_text and is_text_file and not (fields.named() or is_surely_table)
    layout = dialects.find_layout(candidates, fields)
    if layout and (is_table_file or not _may_be_a_post(layout, may_be_plain)):
        return "TSV" if layout.dialect.delimiter == "\t" else "CSV", read_delimited(member, layout, options)
    if b"\0" in head:
        raise NotPosts("it is binary, or UTF-16 without a byte-order mark (save text as UTF-8)")
    if may_be_plain:
        return PLAIN_TEXT, read_plain_text(member)
    if not head.strip():
        return JSON_LINES, iter(())
    # If the first lines have equally many of some delimiter, it is probably a table with an unusual header.
    is_even = any(len({line.count(mark) for line in top[:3]}) == 1 and mark in top[0] for mark in ",;\t")
    if may_be_table and (is_surely_table or is_even):
        raise dialects.missing_header(candidates, fields)
    raise NotPosts("it is neither JSON nor a table with a text column")


def _with_its_last_line(head: bytes, member: Member) -> bytes:
    """Extend the head to the end of its last line, since a header may be longer than the head."""
    if len(head) < _HEAD_BYTES or b"\0" in head:
        return head
    more = member.peek(lambda more: len(more) > _MAX_HEADER_BYTES or more.find(b"\n", len(head) - 1) >= 0)
    if len(more := more[: _MAX_HEADER_BYTES + 1]) <= _MAX_HEADER_BYTES or b"\n" in more:
        return more[: more.find(b"\n", len(head) - 1) + 1 or None]
    if member.suffix in TABLE_SUFFIXES:
        raise NotPosts(f"its first line is over the limit of {_MAX_HEADER_BYTES >> 20} MiB for a header")
    return b""


def _may_be_a_post(layout: dialects.Layout, may_be_plain: bool) -> bool:
    """Tell whether the supposed header of a table could really be a post.

    It could be the single word "message" below other posts. Or, in a file that may be plain text, it could be
    a sentence with a comma and a word such as "text".
    """
    dialect, line = layout.dialect, layout.heading.line
    row = dialect.rows[max(line - 1, 0)]
    # A header of one cell is suspect if any line above it has text.
    if len(row) == 1 and any(map(any, dialect.names[: max(line - 1, 0)])):
        return True
    # `parts` counts the parts of a post, such as its text and id, that the header names. One is too few,
    # unless the header is the first line and consists of bare names, as in text,foo.
    is_bare = line == 1 and not dialect.is_padded and _BARE_HEADER.fullmatch(dialect.delimiter.join(row))
    return may_be_plain and layout.heading.parts < 2 and not is_bare


def _has_bare_header(lines: list[str]) -> bool:
    """Tell whether the first line is a list of bare names, and the next lines have as many delimiters."""
    bare = len(lines) > 1 and _BARE_HEADER.fullmatch(lines[0])
    return bool(bare and all(line.count(bare[1]) >= lines[0].count(bare[1]) for line in lines))
