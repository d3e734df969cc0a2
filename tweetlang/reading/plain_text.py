"""One post a line, with no id and no label."""

from collections.abc import Iterator

from tweetlang.reading.containers import Member
from tweetlang.reading.escapes import unescaped
from tweetlang.reading.lines import line_lists
from tweetlang.reading.records import MAX_RECORD_BYTES, NOT_UTF8, TOO_LONG, Batch, NotPosts, Post

_JSON_LINES_IN_A_ROW = 3


def read_plain_text(member: Member) -> Iterator[Batch]:
    """A blank line is a post without words, so that the nth answer belongs to the nth line."""
    first_line, json_run = 1, 0
    for lines in line_lists(member):
        batch = Batch(first_line=first_line, lines=lines)
        for number, line in enumerate(lines):
            json_run = json_run + 1 if line.startswith(b'{"') else 0
            if json_run == _JSON_LINES_IN_A_ROW:
                start = first_line + number - json_run + 1
                raise NotPosts(
                    f"it starts as plain text but is JSON from line {start} (drop the lines before)"
                )
            _add(batch, number, line)
        first_line += len(lines)
        yield batch


def _add(batch: Batch, number: int, line: bytes) -> None:
    if len(line) > MAX_RECORD_BYTES:
        batch.unreadable.append((number, TOO_LONG))
        return
    try:
        batch.posts.append(Post(None, unescaped(line.decode().rstrip("\r\n")), line=number))
    except UnicodeDecodeError:
        batch.unreadable.append((number, NOT_UTF8))
