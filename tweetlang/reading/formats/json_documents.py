"""Read JSON that is not one record a line: arrays, API replies, archive scripts and pretty-printed objects.

A *record* is one top-level object, or one object in a top-level array. The text is cut into records as it
streams by, so a document may be of any size, or be cut off. After a broken record we resynchronise at the
start of the next one. An *envelope* is an object that wraps a list of posts, such as an API reply. It
normally counts as one record, but if it is too large or broken, the posts in its list are read one by one.
"""

import json
import re
from collections.abc import Iterator

from tweetlang.reading import limits
from tweetlang.reading.batch import Batch
from tweetlang.reading.platforms.descriptions import ENVELOPES
from tweetlang.reading.platforms.extractor import RELAY_FRAMES, Extractor
from tweetlang.reading.platforms.lenient_json import LENIENT_JSON, limit_exceeded
from tweetlang.reading.records import NotPosts, Options
from tweetlang.reading.sources.containers import CHUNK_BYTES, Member

SCRIPT_PREFIX = re.compile(r"\s*(?:var\s+)?([A-Za-z_][\w.]*)\s*=\s*(?=\[\s*(?:[{\]]|$))")  # tweets = [
LIST_OF_POSTS = re.compile(rf'"(?:{"|".join(sorted(ENVELOPES))})"\s*:\s*\[(?=\s*\{{)')  # "data": [
RELAY_FRAME = rf'\[\s*"(?:{"|".join(RELAY_FRAMES)})"'  # ["EVENT", which starts a message of a Nostr relay

# The start of a relay frame, or any character but white space, `,`, `;`, `[` and the bytes of a UTF-8 BOM.
_NEXT_TOKEN = re.compile(rf"{RELAY_FRAME}|[^ \t\r\n,;\[\xef\xbb\xbf]")
_TOO_MANY_BRACKETS = re.compile(rf"(?:[\s,]*+\[){{{limits.MAX_DEPTH}}}")
# Pieces of patterns: a JSON string, a key with its colon, and a scalar value with the comma after it.
_STRING = r'"(?:[^"\\]|\\.)*+"'
_KEY, _SCALAR = r'("[^"\\]{1,60}") *:', rf" *(?:{_STRING}|[\w.-]+) *, *"
# Captures an object's first key, and also its second if the first has a scalar value.
_FIRST_KEYS = re.compile(rf"\{{ *{_KEY}(?:{_SCALAR}{_KEY})?")
_BETWEEN_OBJECTS = re.compile(r"\} *, *\{")
_LONGEST_PARTIAL_TOKEN = 12  # A syntax error this near the end of the text may only mean that more is due.
_LONGEST_OPENING = 2**12  # The most characters of a record's start that are used to recognise the next one.
_BATCH_POSTS = 2**14


def read_json_document(member: Member, options: Options) -> Iterator[Batch]:
    """Yield the posts of a document in batches.

    A post without an id is named by its file and line, so further posts on one line get a `part` number.
    """
    # `parts` counts the posts seen so far on `last_line`, across batches.
    extractor, batch, last_line, parts = Extractor(options), Batch(), 0, 0
    for line, record in _Splitter(member).records():
        if isinstance(record, bytes):
            extractor.add_encoded(batch, line, record, is_whole_line=False)
        elif record:
            batch.unreadable.append((line, record))
        if record is None or len(batch.posts) + len(batch.unreadable) >= _BATCH_POSTS:
            for post in batch.posts:
                parts = parts + 1 if post["line"] == last_line else 1
                last_line = post["line"]
                # The first post of a line keeps the number that the extractor gave it within an API reply.
                post["part"] = parts if parts > 1 else post.get("part")
            yield batch
            batch = Batch()


class _Splitter:
    """Cuts streaming JSON into records. The bytes are held as Latin-1 text, with one character for each."""

    def __init__(self, member: Member) -> None:
        self._member, self._has_ended = member, False
        # The buffered input, the current offset in it, and the number and indentation of the current line.
        self._text, self._at, self._line, self._indent = "", 0, 1, ""
        self._previous = ""
        """The start of the last whole record."""
        self._envelope_line = 0
        """While we are inside an envelope's list, the line on which that began. Otherwise 0."""
        self._is_envelope_tail = False
        """Whether the next object is only the rest of an envelope, after its list."""

    def records(self) -> Iterator[tuple[int, bytes | str | None]]:
        """Yield pairs of a line number and one of these four things.

        - Bytes: a whole record.
        - A message: the reason why a record cannot be read.
        - An empty string: nothing to report, since we only entered an envelope or left one.
        - None: we are about to wait for more input, or have finished, so the caller should pass its posts on.
        """
        while True:
            while self._find_record() and (record := self._take_record()):
                yield record
            yield self._line, None
            if self._has_ended:
                return
            self._read_more()

    def _take_record(self) -> tuple[int, bytes | str] | None:
        """Move past the record that starts here and return it, or return None if it is not yet complete.

        The result is the line number, with the record's bytes or with the reason why it is broken. The reason
        is an empty string if we only entered an envelope, or left one.
        """
        line, start = self._line, self._at
        try:
            end = LENIENT_JSON.raw_decode(self._text, start)[1]
        except (ValueError, RecursionError) as error:
            if not (reason := self._diagnose(error)):
                return None
            # A broken envelope may still hold good posts, so move into it. Anything else is skipped.
            return line, "" if self._enter_envelope() else self._skip_record(reason)
        record, is_tail = self._text[start:end].encode("latin-1"), self._is_envelope_tail
        if len(record) > CHUNK_BYTES and limit_exceeded(record) and self._enter_envelope():
            return line, ""
        self._previous, self._is_envelope_tail = self._text[start : min(end, start + _LONGEST_OPENING)], False
        self._advance(end)
        return line, "" if is_tail else record

    def _read_more(self) -> None:
        """Append more input. A long unfinished record is tried again only once it has doubled in size.

        That keeps the total work linear.
        """
        self._text, self._at, more = self._text[self._at :], 0, bytearray()
        wanted = 1 if len(self._text) < CHUNK_BYTES else min(len(self._text), limits.MAX_RECORD_BYTES // 2)
        while len(more) < wanted and (chunk := next(self._member.chunks, None)) is not None:
            more += chunk
        self._text, self._has_ended = self._text + more.decode("latin-1"), len(more) < wanted

    def _find_record(self) -> bool:
        """Skip separators and the brackets of arrays, and say whether a record starts here."""
        while not _TOO_MANY_BRACKETS.match(self._text, self._at):
            token = _NEXT_TOKEN.search(self._text, self._at)
            self._advance(token.start() if token else len(self._text))
            if prefix := SCRIPT_PREFIX.match(self._text, self._at):
                self._advance(prefix.end())
            elif not token or token[0] != "]":
                return bool(token)
            elif self._envelope_line:
                # This `]` ends the envelope's list. What remains, such as `, "meta": {}}`, becomes valid JSON
                # with `{"":0` in front, so that it can be parsed as an object and dropped.
                self._text, self._at = '{"":0' + self._text[token.end() :], 0
                self._envelope_line, self._is_envelope_tail = 0, True
            else:
                self._advance(token.end())
        raise NotPosts(f"line {self._line} is {limits.TOO_DEEP}")

    def _diagnose(self, error: Exception) -> str | None:
        """Return why the record failed to parse, or None if the rest of it may yet arrive."""
        if not isinstance(error, json.JSONDecodeError):
            return limits.TOO_DEEP if isinstance(error, RecursionError) else "not valid JSON"
        if not error.msg.startswith("Unterminated") and len(self._text) - error.pos > _LONGEST_PARTIAL_TOKEN:
            return "not valid JSON"
        is_large = len(self._text) - self._at > CHUNK_BYTES
        fault = is_large and limit_exceeded(self._text[self._at :].encode("latin-1"))
        return fault or ("JSON that is cut off" if self._has_ended else None)

    def _enter_envelope(self) -> bool:
        """Move into the list of posts of the record that starts here, and say whether it has such a list."""
        may_enter = self._text[self._at] == "{" and not (self._envelope_line or self._is_envelope_tail)
        if not (may_enter and (posts := LIST_OF_POSTS.search(self._text, self._at, self._at + CHUNK_BYTES))):
            return False
        # The list must be directly in the record: outside strings, only the record's own brace may be open.
        before = re.sub(_STRING, "", self._text[self._at : posts.start()])
        if before.count("{") - before.count("}") == 1 and before.count("[") == before.count("]"):
            self._advance(posts.end())
            self._envelope_line = self._line
        return bool(self._envelope_line)

    def _skip_record(self, reason: str) -> str:
        """Move past a broken record. Return the reason, with a note if other records may have been lost too.

        Reading resumes at the next object that is indented like this one, starts a line, or has the same
        first keys as this record or the previous one.
        """
        # First pattern: a new line with `{` at this record's indentation, perhaps after `},` or `],`, or a
        # new line with `{` or `[` in its first column. The loop adds a pattern for each set of first keys.
        restart = rf"\n(?:{self._indent}(?:[}}\]], ?)?(?=\{{)|(?=[{{\[]))"
        for keys in _FIRST_KEYS.match(self._text, self._at), _FIRST_KEYS.match(self._previous):
            if keys:
                pattern = _SCALAR.join(f"{re.escape(key)} *:" for key in keys.groups() if key)
                restart += rf"|[,}}] *(?=\{{ *{pattern})"
        # Discard input until a pattern matches. `lost` counts the discarded bytes, and a `},{` among them
        # suggests that they held further records.
        line, lost, has_lost_others, self._is_envelope_tail = self._line, 0, False, False
        while True:
            start, found = self._at, re.compile(restart).search(self._text, self._at)
            end = found.start() if found else len(self._text)
            has_lost_others |= bool(_BETWEEN_OBJECTS.search(self._text, start, end))
            held_back = 0 if self._has_ended else _LONGEST_OPENING  # A match may span two chunks.
            self._advance(found.end() if found else max(start, end - held_back))
            lost += self._at - start
            if found or self._has_ended:
                break
            if lost > limits.MAX_SKIPPED_BYTES:
                self._member.note_damage(f"has a record far {limits.TOO_LONG}")
                self._member.chunks = iter(())  # Abandon the rest of the file.
            self._read_more()
        # In a file with one envelope a line, skipping to the next line leaves the envelope that we were in.
        if found and found[0].startswith("\n") and line == self._envelope_line:
            self._envelope_line = 0
        if has_lost_others and reason not in (limits.TOO_LONG, limits.TOO_MANY):
            return f"{reason}; {lost:,} bytes were skipped, which may hold more records"
        return reason

    def _advance(self, position: int) -> None:
        """Move to a position, keeping track of the line number and its indentation."""
        if breaks := self._text.count("\n", self._at, position):
            start = self._text.rindex("\n", self._at, position) + 1
            line = self._text[start : min(position, start + 64)]
            self._line, self._indent = self._line + breaks, line[: len(line) - len(line.lstrip(" \t"))]
        self._at = position
