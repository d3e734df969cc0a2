"""One post a line, with no id and no label."""

import io
from collections.abc import Iterator

from tweetlang.reading.records import MAX_RECORD_BYTES, NOT_UTF8, TOO_LONG, Batch, NotPosts, Post
from tweetlang.reading.sources.containers import Member
from tweetlang.reading.sources.lines import blocks

_JSON_LINES_IN_A_ROW = 3


def read_plain_text(member: Member) -> Iterator[Batch]:
    """A blank line is a post without words, so that the nth answer belongs to the nth line."""
    number, json_run = 0, 0
    for first, chunk, start, end in blocks(member):
        batch = Batch()
        for line in (first, *io.BytesIO(chunk[start:end])):
            number, json_run = number + 1, json_run + 1 if line.startswith(b'{"') else 0
            if json_run == _JSON_LINES_IN_A_ROW:
                where = number - json_run + 1
                raise NotPosts(
                    f"it starts as plain text but is JSON from line {where} (drop the lines before)"
                )
            _add(batch, number, line)
        yield batch


def _add(batch: Batch, number: int, line: bytes) -> None:
    if len(line) > MAX_RECORD_BYTES:
        batch.unreadable.append((number, TOO_LONG))
        return
    try:
        batch.posts.append(Post({"text": line.decode().rstrip("\r\n")}, number, record=line))
    except UnicodeDecodeError:
        batch.unreadable.append((number, NOT_UTF8))
