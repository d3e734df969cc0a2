"""A column of strings that are still in the JSON in which they were found, and need never be Python's."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, replace

import msgspec
import numpy as np
from numba import uint64 as u64
from numpy.typing import NDArray

from tweetlang.reading.scanning import BACKSLASH, ESCAPED, QUOTE, Bytes, byte_at, code_unit
from tweetlang.runtime.compiling import compiled
from tweetlang.text.packing import LONGEST_TEXT, Packed, Points

_COMMA = ord(",")
_STRINGS = msgspec.json.Decoder(list[str])


@dataclass
class JsonStrings:
    """Each row of `spans` bounds a valid JSON string, or an integer, in `data` followed by `more`."""

    data: Bytes
    more: Bytes
    spans: NDArray[np.int32]

    def __len__(self) -> int:
        return len(self.spans)

    def __getitem__(self, part: slice) -> JsonStrings:
        return replace(self, spans=self.spans[part])

    def __iter__(self) -> Iterator[str]:
        return iter(_STRINGS.decode(b"[%b]" % self.joined()[:-1].tobytes()))

    def joined(self) -> Bytes:
        """All of them as strings, with a comma after each."""
        out = np.empty(int(np.diff(self.spans).sum()) + 3 * len(self), np.uint8)
        return out[: _join(self.data, self.more, self.spans, out)]

    def packed(self) -> Packed:
        joined = self.joined()
        packed = Packed(np.empty(len(joined), np.int32), np.empty(len(self), np.int64))
        _unescape(joined, *packed)
        return packed


@compiled
def _join(data: Bytes, more: Bytes, spans: NDArray[np.int32], out: Bytes) -> int:
    size = 0
    for row in range(len(spans)):
        start, end = spans[row, 0], spans[row, 1]
        value = data[start:end] if start < len(data) else more[start - len(data) : end - len(data)]
        bare = 0 if value[0] == QUOTE else 1
        out[size] = QUOTE
        for place in range(len(value)):
            out[u64(size + bare + place)] = value[u64(place)]
        size += len(value) + 2 * bare + 1
        out[size - 2], out[size - 1] = QUOTE, _COMMA
    return size


@compiled
def _unescape(joined: Bytes, points: Points, lengths: NDArray[np.int64]) -> None:
    at = size = 0
    for text in range(len(lengths)):
        at, start = at + 1, size
        while joined[u64(at)] != QUOTE:
            point, width = byte_at(joined, at), 1
            if point >= 0x80:
                width = 2 + (point >= 0xE0) + (point >= 0xF0)
                point &= 0x7F >> width
                for place in range(1, width):
                    point = point << 6 | joined[u64(at + place)] & 0x3F
            elif point == BACKSLASH and ESCAPED[joined[u64(at + 1)]]:
                point, width = ESCAPED[joined[u64(at + 1)]], 2
            elif point == BACKSLASH:
                point, width = code_unit(joined, at), 6
                if 0xD800 <= point < 0xDC00:
                    point, width = 0x10000 + ((point & 0x3FF) << 10 | code_unit(joined, at + 6) & 0x3FF), 12
            points[u64(size)] = point
            at, size = at + width, size + 1
        at, size = at + 2, min(size, start + LONGEST_TEXT)
        lengths[text] = size - start
