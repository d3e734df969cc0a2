"""Read plain text with one post a line.

This includes fastText's training files, whose lines carry their language in a word such as `__label__en`.
"""

import re
from collections.abc import Iterator

from tweetlang.reading.batch import Batch
from tweetlang.reading.limits import MAX_RECORD_BYTES, TOO_LONG
from tweetlang.reading.records import NOT_UTF8, NotPosts
from tweetlang.reading.sources.containers import Member
from tweetlang.reading.sources.lines import lines_of

FASTTEXT_LABEL = re.compile(r"(?<!\S)__label__(\S+)[ \t]*")
_JSON_LINES_IN_A_ROW = 3
_COLUMNS = ("line", "record", "text", "own", "own_field")  # `records.Post` explains these names.


def read_plain_text(member: Member) -> Iterator[Batch]:
    """Yield a post for every line, even a blank one, so that the nth answer belongs to the nth line."""
    json_run = 0
    for _, lines in lines_of(member):
        rows, faults = [], []
        for line, number in lines:
            json_run = json_run + 1 if line.startswith(b'{"') else 0
            if json_run == _JSON_LINES_IN_A_ROW:
                where = f"from line {number - json_run + 1}"
                raise NotPosts(f"it starts as plain text but is JSON {where} (drop the lines before)")
            if len(line) > MAX_RECORD_BYTES:
                faults.append((number, TOO_LONG))
                continue
            try:
                rows.append((number, line, *_text_and_label(line.decode().rstrip("\r\n"))))
            except UnicodeDecodeError:
                faults.append((number, NOT_UTF8))
        yield Batch({name: [row[at] for row in rows] for at, name in enumerate(_COLUMNS)}, unreadable=faults)


def _text_and_label(line: str) -> tuple[str, str | None, str | None]:
    """Return a line's text without fastText's labels, those labels, and a name for their field."""
    if "__label__" not in line or not (labels := FASTTEXT_LABEL.findall(line)):
        return line, None, None
    return FASTTEXT_LABEL.sub("", line).rstrip(), ",".join(labels), "__label__"
