"""Turn a file's stream of bytes into whole lines of UTF-8, in bounded memory.

The stream is a `Member`: a file, or a file inside an archive, whose bytes arrive in chunks of any size.
"""

import codecs
import io
from collections.abc import Iterable, Iterator
from itertools import count

from tweetlang.reading.limits import MAX_RECORD_BYTES, MAX_SKIPPED_BYTES, TOO_LONG
from tweetlang.reading.records import NotPosts
from tweetlang.reading.sources.containers import Member
from tweetlang.runtime.errors import TweetlangError

Lines = Iterable[tuple[bytes, int]]  # Each line of a file, with its number from 1.

_BYTE_ORDER_MARKS = {
    (codecs.BOM_UTF8,): "utf-8-sig",
    (codecs.BOM_UTF32_LE, codecs.BOM_UTF32_BE): "utf-32",
    (codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE): "utf-16",
}


def check_encoding(encoding: str) -> None:
    """Raise a clear error unless Python knows this text encoding."""
    try:
        "text".encode(encoding)
    except (LookupError, ValueError):
        raise TweetlangError(f"{encoding!r} is not a text encoding. Name one such as cp1252.") from None


def turn_into_utf8(member: Member, encoding: str | None) -> None:
    """Recode text that starts with a byte-order mark, or else is in the `encoding` that the user named."""
    head = member.peek(bool)
    if marked := next((name for mark, name in _BYTE_ORDER_MARKS.items() if head.startswith(mark)), None):
        errors = "surrogateescape" if marked == "utf-8-sig" else "replace"
        member.chunks, member.path = _recoded(member.chunks, marked, errors), None
    elif encoding and codecs.lookup(encoding).name != "utf-8":
        member.chunks, member.path = _recoded(member.chunks, encoding, "strict"), None


def _recoded(chunks: Iterator[bytes], encoding: str, errors: str) -> Iterator[bytes]:
    """Yield the chunks as UTF-8. `errors` is the error handler for decoding them."""
    try:
        for text in codecs.iterdecode(chunks, encoding, errors):
            yield text.encode(errors="surrogateescape")
    except UnicodeError as error:
        raise NotPosts(f"it is not {encoding} text") from error


def lines_of(member: Member) -> Iterator[tuple[int, Lines]]:
    """Yield each block's size in bytes and its lines, all of which must be taken before the next block's.

    Every line ends in a newline, even the file's last. A line is cut out only when it is asked for, so it is
    still in the processor's cache when it is used.
    """
    numbers = count(1)
    for block in blocks(member):
        ended = block if block.endswith(b"\n") else block + b"\n"
        yield len(block), zip(io.BytesIO(ended), numbers, strict=False)


def blocks(member: Member) -> Iterator[bytes]:
    """Yield the file's bytes as they arrive, in blocks that end where a line ends.

    A line over the size limit is shortened to just over it, so that the caller can refuse it.
    """
    # `begun` holds the pieces of the unfinished line, and `size` counts its bytes.
    begun, size = list[bytes](), 0
    for chunk in member.chunks:
        if end := chunk.rfind(b"\n") + 1:
            yield b"".join([*begun, memoryview(chunk)[:end]])
            begun, size = [], 0
        if size <= MAX_RECORD_BYTES:
            begun.append(chunk[end:])
        size += len(chunk) - end
        if size > MAX_SKIPPED_BYTES:
            member.note_damage(f"has a line far {TOO_LONG}")
            break
    if size:
        yield b"".join(begun)
