"""From a stream of bytes to lists of whole lines of UTF-8, in bounded memory."""

import codecs
import io
from collections.abc import Iterator

from tweetlang.reading.containers import Member
from tweetlang.reading.records import MAX_RECORD_BYTES, MAX_SKIPPED_BYTES, TOO_LONG

_MARKS = {
    codecs.BOM_UTF8: "utf-8-sig",
    codecs.BOM_UTF32_LE: "utf-32",
    codecs.BOM_UTF32_BE: "utf-32",
    codecs.BOM_UTF16_LE: "utf-16",
    codecs.BOM_UTF16_BE: "utf-16",
}


def drop_byte_order_mark(member: Member) -> None:
    """Turn text that starts with a byte-order mark into plain UTF-8."""
    head = member.peek(bool)
    for mark, encoding in _MARKS.items():
        if head.startswith(mark):
            texts = codecs.iterdecode(member.chunks, encoding, _errors(encoding))
            member.chunks = (text.encode(errors="surrogateescape") for text in texts)
            member.path = None
            return


def _errors(encoding: str) -> str:
    return "surrogateescape" if encoding == "utf-8-sig" else "replace"


def line_lists(member: Member) -> Iterator[list[bytes]]:
    """The lines of each chunk as it arrives, with their endings.

    A line over the size limit is shortened to just over it, for the caller to refuse.
    """
    start: list[bytes] = []
    size = 0
    for chunk in member.chunks:
        lines = io.BytesIO(chunk).readlines()
        rest = b"" if chunk.endswith(b"\n") else lines.pop()
        if lines:
            lines[0] = b"".join([*start, lines[0]])
            start, size = [], 0
            yield lines
        if size <= MAX_RECORD_BYTES:
            start.append(rest)
        size += len(rest)
        if size > MAX_SKIPPED_BYTES:
            member.note_damage(f"has a line far {TOO_LONG}")
            break
    if size:
        yield [b"".join(start)]
