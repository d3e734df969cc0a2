"""Read JSON that is not one record a line: arrays, API replies, archive scripts and pretty-printed objects.

The text is cut into records as it streams by, so a document may be of any size, or be cut off. After a broken
record we resynchronise at the start of the next one. An *envelope* is an object that wraps a list of posts,
such as an API reply.
"""

import json
import re
from collections.abc import Iterator
from itertools import islice

from tweetlang.reading import limits
from tweetlang.reading.batch import Batch
from tweetlang.reading.platforms.descriptions import ENVELOPES
from tweetlang.reading.platforms.extractor import RELAY_FRAMES, Extractor
from tweetlang.reading.platforms.lenient_json import LENIENT_JSON, structure_fault
from tweetlang.reading.records import NotPosts, Options
from tweetlang.reading.sources.containers import CHUNK_BYTES, Member

SCRIPT_PREFIX = r"\s*(?:var\s+)?([A-Za-z_][\w.]*)\s*=\s*(?=\[\s*(?:[{\]]|$))"
LIST_OF_POSTS = rf'"(?:{"|".join(sorted(ENVELOPES))})"\s*:\s*\[(?=\s*\{{)'
RELAY_FRAME = rf'\[\s*"(?:{"|".join(RELAY_FRAMES)})"'

_SCRIPT_PREFIX = re.compile(SCRIPT_PREFIX)
_LIST_OF_POSTS = re.compile(LIST_OF_POSTS)
_NEXT_TOKEN = re.compile(rf"{RELAY_FRAME}|[^ \t\r\n,;\[\xef\xbb\xbf]")
_TOO_MANY_BRACKETS = re.compile(rf"(?:[\s,]*+\[){{{limits.MAX_DEPTH}}}")
_STRING = re.compile(r'"(?:[^"\\]|\\.)*+"')
_LONGEST_PARTIAL_TOKEN = 12
_BATCH_RECORDS = 2**14
_OPENING = re.compile(
    r'\{ *("[^"\\]{1,60}") *:(?: *(?:"[^"\\]{0,200}"|[\w.-]{1,40}) *, *("[^"\\]{1,60}") *:)?'
)
_SCALAR = r' *(?:"(?:[^"\\]|\\.)*+"|[\w.-]+) *, *'
_NEIGHBOURS = re.compile(r"\} *, *\{")
_LONGEST_OPENING = 2**12


def read_json_document(member: Member, options: Options) -> Iterator[Batch]:
    """Yield the batches of a document. Posts that share a line are numbered as its parts."""
    splitter, extractor = _Splitter(), Extractor(options)
    last_line, parts = 0, 0
    for records in _records(member, splitter):
        batch = Batch()
        for line, record in records:
            if isinstance(record, str):
                batch.unreadable.append((line, record))
            else:
                extractor.add_encoded(batch, line, record, is_whole_line=False)
        for post in batch.posts:
            parts, last_line = parts + 1 if post["line"] == last_line else 1, post["line"]
            post["part"] = parts if parts > 1 else post.get("part")
        yield batch


def _records(member: Member, splitter: "_Splitter") -> Iterator[list[tuple[int, bytes | str]]]:
    """Yield lists of records, each as its line and its bytes, or as its line and the reason why it is
    unreadable.
    """
    for text, is_last in _pieces(member, splitter):
        records = splitter.split(text, is_last)
        while some := list(islice(records, _BATCH_RECORDS)):
            yield some


def _pieces(member: Member, splitter: "_Splitter") -> Iterator[tuple[str, bool]]:
    """Yield the text in pieces, and whether each is the last.

    Bytes are decoded as Latin-1, which gives one character for each byte. A long unfinished record is tried
    again only once its size has doubled, which keeps the total work linear.
    """
    gathered = bytearray()
    for chunk in member.chunks:
        if splitter.skipped > limits.MAX_SKIPPED_BYTES:
            member.note_damage(f"has a record far {limits.TOO_LONG}")
            break
        gathered += chunk
        if splitter.waiting < CHUNK_BYTES or len(gathered) >= min(
            splitter.waiting, limits.MAX_RECORD_BYTES // 2
        ):
            yield gathered.decode("latin-1"), False
            gathered.clear()
    yield gathered.decode("latin-1"), True


def _pattern_of(opening: re.Match[str]) -> str:
    """Return a regular expression for the start of an object with the same first one or two keys."""
    first, second = opening.groups()
    return rf"\{{ *{re.escape(first)} *:" + (rf"{_SCALAR}{re.escape(second)} *:" if second else "")


class _Splitter:
    """Cuts streaming JSON text into top-level records, and finds the next record after a broken one."""

    def __init__(self) -> None:
        self.skipped = 0
        self._text = ""
        self._position = 0
        self._line = 1
        self._indent = ""
        self._restart: re.Pattern[str] | None = None
        """After a broken record, what the start of the next one looks like."""
        self._fault: tuple[int, str] | None = None
        """The line and reason of a broken record, until it is known how much was lost with it."""
        self._lost, self._lost_several = 0, False
        self._last_opening = ""
        self._in_envelope = False
        self._in_envelope_tail = False
        self._envelope_line = 0

    @property
    def waiting(self) -> int:
        """The number of characters that belong to a record which is not yet complete."""
        return len(self._text) - self._position

    def split(self, more: str, is_last: bool) -> Iterator[tuple[int, bytes | str]]:
        """Take more text, and yield each complete record with its line, or why it cannot be read."""
        self._text, self._position = self._text[self._position :] + more, 0
        while True:
            has_record = self._find_record()
            if self._fault and (has_record or is_last):
                yield self._loss(*self._fault)
            if not has_record:
                return
            line, start = self._line, self._position
            try:
                end = LENIENT_JSON.raw_decode(self._text, start)[1]
            except (ValueError, RecursionError) as error:
                reason = self._diagnose(error, is_last)
                if reason is None:
                    return
                if not self._enter_envelope():
                    self._fault = line, reason
                    self._skip_record()
                continue
            record = self._text[start:end].encode("latin-1")
            if (
                len(record) > limits.MAX_RECORD_BYTES
                or (len(record) > CHUNK_BYTES and structure_fault(record))
            ) and self._enter_envelope():
                continue
            if not self._in_envelope_tail:
                yield line, record
                self._last_opening = self._text[start : min(end, start + _LONGEST_OPENING)]
            self._in_envelope_tail = False
            self._advance(end)

    def _find_record(self) -> bool:
        """Skip separators and the brackets of arrays, and say whether a record starts here."""
        if self._restart and not self._find_restart(self._restart):
            return False
        while True:
            if _TOO_MANY_BRACKETS.match(self._text, self._position):
                raise NotPosts(f"line {self._line} is {limits.TOO_DEEP}")
            if not (token := _NEXT_TOKEN.search(self._text, self._position)):
                break
            self._advance(token.start())
            if prefix := _SCRIPT_PREFIX.match(self._text, self._position):
                self._advance(prefix.end())
            elif token[0] != "]":
                return True
            elif self._in_envelope:
                # The rest of the envelope is made into an object of its own, which is parsed and dropped.
                self._text, self._position = '{"":0' + self._text[token.end() :], 0
                self._in_envelope, self._in_envelope_tail = False, True
            else:
                self._advance(token.end())
        self._advance(len(self._text))
        return False

    def _diagnose(self, error: Exception, is_last: bool) -> str | None:
        """Return why the record failed to parse, or None if the rest of it may yet arrive."""
        if not isinstance(error, json.JSONDecodeError):
            return limits.TOO_DEEP if isinstance(error, RecursionError) else "not valid JSON"
        if not error.msg.startswith("Unterminated") and len(self._text) - error.pos > _LONGEST_PARTIAL_TOKEN:
            return "not valid JSON"
        if self.waiting > limits.MAX_RECORD_BYTES:
            return limits.TOO_LONG
        if self.waiting > CHUNK_BYTES and (
            fault := structure_fault(self._text[self._position :].encode("latin-1"))
        ):
            return fault
        return "JSON that is cut off" if is_last else None

    def _enter_envelope(self) -> bool:
        """Move into the list of posts of an envelope that is too large or too broken to read whole."""
        if self._in_envelope or self._in_envelope_tail or self._text[self._position] != "{":
            return False
        posts = _LIST_OF_POSTS.search(self._text, self._position, self._position + CHUNK_BYTES)
        if posts is None:
            return False
        before = _STRING.sub("", self._text[self._position : posts.start()])
        if before.count("{") - before.count("}") != 1 or before.count("[") != before.count("]"):
            return False
        self._advance(posts.end())
        self._in_envelope, self._envelope_line = True, self._line
        return True

    def _skip_record(self) -> None:
        """Prepare to resume at the next object that is indented like this one, starts a line, or has its
        first keys.
        """
        openings = {_OPENING.match(self._text, self._position), _OPENING.match(self._last_opening)}
        alike = "".join(rf"|[,}}] *(?={_pattern_of(opening)})" for opening in openings if opening)
        self._restart = re.compile(rf"\n(?:{self._indent}(?:[}}\]], ?)?(?=\{{)|(?=[{{\[])){alike}")
        self._lost, self._lost_several = 0, False
        self._in_envelope_tail = False

    def _find_restart(self, restart: re.Pattern[str]) -> bool:
        """Skip towards the next record after a broken one, and say whether it was reached."""
        found, start = restart.search(self._text, self._position), self._position
        self._advance(found.end() if found else max(start, len(self._text) - _LONGEST_OPENING))
        end = found.start() if found else len(self._text)
        self._lost_several = self._lost_several or bool(_NEIGHBOURS.search(self._text, start, end))
        self._lost += self._position - start
        self.skipped = 0 if found else self._lost
        if found:
            self._restart = None
            if found[0].startswith("\n") and self._fault and self._fault[0] == self._envelope_line:
                self._in_envelope = False
        return found is not None

    def _loss(self, line: int, reason: str) -> tuple[int, str]:
        """Report the broken record, and the bytes skipped with it if they may have held others."""
        self._fault = None
        if not self._lost_several or reason in (limits.TOO_LONG, limits.TOO_MANY):
            return line, reason
        lost = self._lost + (self.waiting if self._restart else 0)
        return line, f"{reason}; {lost:,} bytes were skipped, which may hold more records"

    def _advance(self, position: int) -> None:
        """Move to a position, keeping track of the line number and its indentation."""
        if breaks := self._text.count("\n", self._position, position):
            self._line += breaks
            start = self._text.rindex("\n", self._position, position) + 1
            line = self._text[start : min(position, start + 64)]
            self._indent = line[: len(line) - len(line.lstrip(" \t"))]
        self._position = position
