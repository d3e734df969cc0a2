"""The ids and texts of Twitter's v1 lines, found without decoding the other nineteen twentieths of them.

What makes a tweet, and which text is the whole one, is left to `TweetV1`. Its answer depends only on the
kinds of its fields' values, so it is asked once for each pattern of kinds, about a made-up record.
"""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import suppress
from functools import cache, lru_cache
from typing import Any, NamedTuple, get_args

import msgspec
import numpy as np
from numpy.typing import NDArray

from tweetlang.reading import scanning
from tweetlang.reading.envelopes import Extractor
from tweetlang.reading.events import DELETION, is_length_or_deletion
from tweetlang.reading.json_strings import JsonStrings
from tweetlang.reading.lines import Block
from tweetlang.reading.platforms import TweetV1
from tweetlang.reading.records import Batch
from tweetlang.reading.scanning import (
    ABSENT,
    EMPTY,
    INTEGER,
    LONE,
    NULL,
    OBJECT,
    OTHER,
    STRING,
    Bytes,
    Wanted,
)

_LINES_AT_ONCE = 2048
_NEITHER, _NOTICE = bytes([0, 0]), bytes([0, 1])


class _Field(NamedTuple):
    parent: int
    name: str
    kinds: tuple[int, ...]
    """Those of which any value is as good as another."""


def _fields() -> list[_Field]:
    """Down to the original of a retweet."""
    fields = [_Field(0, "", ()), _Field(0, DELETION, (OTHER,))]

    def add(shape: Any, parent: int) -> None:
        for field in msgspec.structs.fields(shape):
            inner = next((t for t in get_args(field.type) if issubclass(t, msgspec.Struct)), None)
            if inner and not (parent and inner is shape):
                fields.append(_Field(parent, field.name, (NULL, OBJECT)))
                add(inner, len(fields) - 1)
            elif field.type is Any:
                fields.append(_Field(parent, field.name, (NULL, INTEGER) if field.name == "id" else (NULL,)))
            else:
                fields.append(_Field(parent, field.name, (NULL, EMPTY, STRING)))

    add(TweetV1, 0)
    return fields


_FIELDS = _fields()


@cache
def _wanted() -> Wanted:
    count, room = len(_FIELDS), scanning.LONGEST_NAME + 1
    wanted = Wanted(
        *(np.zeros(shape, np.uint8) for shape in ((count, room, 32), (count, room), count, count))
    )
    for number, (parent, name, _) in enumerate(_FIELDS[1:], 1):
        place = parent, len(name), ord(name[0]) & 31
        assert not wanted.children[place] and len(name) < scanning.LONGEST_NAME
        wanted.children[place], wanted.parents[number], wanted.is_entered[parent] = number, parent, True
        wanted.names[number, : len(name)] = list(name.encode())
    return wanted


@lru_cache(maxsize=4096)
def _id_and_text(kinds: bytes) -> bytes:
    """Their fields, in a line with these kinds of values. Each made-up value is its field's number."""
    values: dict[int, Any] = {0: {}}
    for number, (field, kind) in enumerate(zip(_FIELDS, kinds, strict=True)):
        if number and kind != ABSENT:
            if kind not in field.kinds:
                return _NEITHER
            value = {EMPTY: "", STRING: str(number), INTEGER: number, OBJECT: {}}.get(kind)
            values[field.parent][field.name] = values[number] = value
    if kinds[0] == LONE and is_length_or_deletion(values[0]):
        return _NOTICE
    with suppress(msgspec.ValidationError):
        post = msgspec.convert(values[0], TweetV1).post()
        if post and post.id and post.text:
            return bytes([int(post.id), int(post.text)])
    return _NEITHER


class _Lines:
    """A block's lines, as views of it. The first bound is the start of the second line."""

    def __init__(self, block: Block, bounds: list[int]) -> None:
        self._first, self._chunk, self._bounds = block.first, memoryview(block.chunk), bounds

    def __len__(self) -> int:
        return len(self._bounds)

    def __getitem__(self, line: int) -> Any:
        return self.picked([line])[0]

    def picked(self, lines: list[int]) -> list[Any]:
        chunk, bounds = self._chunk, self._bounds
        return [chunk[bounds[line - 1] : bounds[line]] if line else self._first for line in lines]


class Skim:
    """The lines of a block, and where their fields lie. Making one hardly needs the GIL."""

    def __init__(self, block: Block) -> None:
        self.block = block
        self._data = np.frombuffer(block.chunk, np.uint8)
        self._bounds = [block.start]
        self._kinds, self._spans = map(np.concatenate, zip(*self._scans(), strict=True))
        while self._bounds[-1] < block.end:
            self._bounds.append(block.chunk.find(b"\n", self._bounds[-1]) + 1)
        self.lines = _Lines(block, self._bounds)

    def _scans(self) -> Iterator[tuple[NDArray[np.uint8], NDArray[np.int32]]]:
        end = self.block.chunk.rfind(b"\n", 0, max(len(self._data) - scanning.MARGIN, 0)) + 1
        stops = np.full(len(self._data) // 8, 0xFF, np.uint8)
        count = _LINES_AT_ONCE
        while count == _LINES_AT_ONCE:
            bounds, kinds = np.full(count + 1, self._bounds[-1]), np.empty((count, len(_FIELDS)), np.uint8)
            spans = np.empty((*kinds.shape, 2), np.int32)
            count = scanning.scan(self._data, stops, end, _wanted(), bounds, kinds, spans)
            self._bounds += bounds[1 : count + 1].tolist()
            yield kinds[:count], spans[:count]

    def batch(self, extractor: Extractor) -> Batch | None:
        """What `parse_lines` would give, or None if some post is not a tweet with a line to itself."""
        patterns = self._kinds.view(f"V{len(_FIELDS)}").ravel().tolist()
        fields = np.frombuffer(b"".join(map(_id_and_text, patterns)), np.uint8).reshape(-1, 2)
        rows, is_skimmed = np.flatnonzero(fields[:, 0]), np.zeros(len(self.lines), bool)
        is_skimmed[1 : len(fields) + 1] = fields[:, 1]
        batch = _SkimmedBatch(notices=int(is_skimmed.sum()) - len(rows), lines=self.lines)
        for line in np.flatnonzero(~is_skimmed).tolist():
            if extractor.shape is TweetV1:
                extractor.add_line(batch, line, self.lines[line])
        if extractor.shape is not TweetV1 or any(p.id is None or p.record is not None for p in batch.posts):
            return None
        batch.take(self._data, rows + 1, self._spans[rows[:, None], fields[rows]])
        ids = batch.ids().joined().tobytes()
        return None if b"+" in ids or b"\\" in ids else batch  # it may be a rounded one


class _SkimmedBatch(Batch):
    """Holds its posts as columns."""

    post_lines: list[int] = []  # noqa: RUF012 (a Struct copies it)
    strings: tuple[JsonStrings, ...] = ()

    def take(self, data: Bytes, lines: NDArray[np.int64], spans: NDArray[np.int32]) -> None:
        """The skimmed posts, in order with the few that had to be decoded."""
        decoded, self.posts = self.posts, []
        strings = [msgspec.json.encode(value) for post in decoded for value in (post.id, post.text)]
        bounds = np.cumsum([len(data), *map(len, strings)], dtype=np.int32)
        lines = np.concatenate([lines, np.array([post.line for post in decoded], np.int64)])
        spans = np.concatenate([spans, np.column_stack([bounds[:-1], bounds[1:]]).reshape(-1, 2, 2)])
        order, more = np.argsort(lines, kind="stable"), np.frombuffer(b"".join(strings), np.uint8)
        self.post_lines = lines[order].tolist()
        self.strings = tuple(JsonStrings(data, more, spans[order, column]) for column in (0, 1))

    @property
    def count(self) -> int:
        return len(self.post_lines)

    def ids(self) -> JsonStrings:
        return self.strings[0]

    def texts(self) -> JsonStrings:
        return self.strings[1]

    def records(self) -> list[Any]:
        return self.lines.picked(self.post_lines)
