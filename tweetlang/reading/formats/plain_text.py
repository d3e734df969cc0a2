"""Read plain text with one post a line, including fastText's training files."""

import re
from collections.abc import Iterator

from tweetlang.reading.batch import Batch
from tweetlang.reading.limits import MAX_RECORD_BYTES, TOO_LONG
from tweetlang.reading.records import NOT_UTF8, NotPosts, Post
from tweetlang.reading.sources.containers import Member
from tweetlang.reading.sources.lines import lines_of

FASTTEXT_LABEL = re.compile(r"(?<!\S)__label__(\S+)[ \t]*")
_JSON_LINES_IN_A_ROW = 3


def read_plain_text(member: Member) -> Iterator[Batch]:
    """Yield a post for every line, even a blank one, so that the nth answer belongs to the nth line."""
    json_run = 0
    for _, lines in lines_of(member):
        batch = Batch()
        for line, number in lines:
            json_run = json_run + 1 if line.startswith(b'{"') else 0
            if json_run == _JSON_LINES_IN_A_ROW:
                where = f"from line {number - json_run + 1}"
                raise NotPosts(f"it starts as plain text but is JSON {where} (drop the lines before)")
            if len(line) > MAX_RECORD_BYTES:
                batch.unreadable.append((number, TOO_LONG))
                continue
            try:
                batch.posts.append({"line": number, "record": line} | _post(line.decode().rstrip("\r\n")))
            except UnicodeDecodeError:
                batch.unreadable.append((number, NOT_UTF8))
        yield batch


def _post(line: str) -> Post:
    """Return a line's post. fastText's `__label__` words are its own language, and not part of its text."""
    if "__label__" not in line or not (labels := FASTTEXT_LABEL.findall(line)):
        return {"text": line}
    return {"text": FASTTEXT_LABEL.sub("", line).rstrip(), "own": ",".join(labels), "own_field": "__label__"}
