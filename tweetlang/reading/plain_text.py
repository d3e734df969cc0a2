"""One post a line, with no id and no label."""

from collections.abc import Iterator

from tweetlang.reading.containers import Member
from tweetlang.reading.lines import line_lists
from tweetlang.reading.records import MAX_RECORD_BYTES, NOT_UTF8, TOO_LONG, Batch, Post


def read_plain_text(member: Member) -> Iterator[Batch]:
    """A blank line is a post without words, so that the nth answer belongs to the nth line."""
    first_line = 1
    for lines in line_lists(member):
        batch = Batch(first_line=first_line, lines=lines)
        for number, line in enumerate(lines):
            if len(line) > MAX_RECORD_BYTES:
                batch.unreadable.append((number, TOO_LONG))
                continue
            try:
                batch.posts.append(Post(None, line.decode().rstrip("\r\n"), line=number))
            except UnicodeDecodeError:
                batch.unreadable.append((number, NOT_UTF8))
        first_line += len(lines)
        yield batch
