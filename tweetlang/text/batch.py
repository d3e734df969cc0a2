"""Convert texts to the form that the kernels take: one array of code points, and each text's length.

Lists are read through Python's C API. Large Arrow, polars and pandas columns are decoded straight from their
UTF-8 buffers, without creating Python strings.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator
from functools import lru_cache
from importlib.util import find_spec
from typing import Any, NamedTuple

import numpy as np
from numba import types
from numba import uint64 as u64
from numpy.typing import NDArray

from tweetlang.runtime.jit import compiled, compiled_with_gil
from tweetlang.runtime.vectors import byte_at, widen

Points = NDArray[np.int32]
Lengths = NDArray[np.int64]

LONGEST_TEXT = 100_000  # The number of code points of a text that are read.
CHUNK = 2048  # The texts for one call of a kernel: few enough to stay in the processor's cache.
STRETCH = 8 * CHUNK  # The texts that a thread takes at a time, and that Arrow exports at a time.
FEW = 256  # Up to this many texts, the set-up for a large batch would take longer than the work.
_USUAL = 300  # The code points that are first reserved for each text.

_HAS_ARROW = find_spec("pyarrow") is not None
_OBJECT, _SIZE = types.intp, types.intp
_list_item: Any = types.ExternalFunction("PyList_GetItem", _OBJECT(_OBJECT, _SIZE))
_clear_error: Any = types.ExternalFunction("PyErr_Clear", types.void())
string_length: Any = types.ExternalFunction("PyUnicode_GetLength", _SIZE(_OBJECT))
copy_string: Any = types.ExternalFunction(
    "PyUnicode_AsUCS4", _OBJECT(_OBJECT, types.uintp, _SIZE, types.intc)
)


class Packed(NamedTuple):
    """The code points of some texts, end to end."""

    points: Points
    lengths: Lengths  # Each is at most LONGEST_TEXT.


class Utf8:
    """A view of an Arrow string column: the address and byte size of each string. It keeps `column` alive."""

    def __init__(self, column: Any, addresses: NDArray[np.int64], sizes: NDArray[np.int64]) -> None:
        self.column, self.addresses, self.sizes = column, addresses, sizes

    @classmethod
    def of(cls, texts: Any) -> Utf8:
        """Return the view of anything that Arrow can import. A null string gets the size 0."""
        import pyarrow as pa

        column = pa.chunked_array(texts)
        column = column.chunk(0) if column.num_chunks == 1 else column.combine_chunks()
        _, places, *buffers = column.buffers()
        bases = np.array([*(buffer.address if buffer else 0 for buffer in buffers), 0])
        rows = slice(column.offset, column.offset + len(column) + 1)
        if column.type == pa.string_view():
            views = np.frombuffer(places, np.int32, 4 * (rows.stop - 1)).reshape(-1, 4)[rows]
            sizes, within = views[:, 0], views.ctypes.data + 4 + 16 * np.arange(len(views))
            addresses = np.where(sizes <= 12, within, bases.take(views[:, 2], mode="clip") + views[:, 3])
        else:
            bounds = np.frombuffer(places, np.int32 if column.type == pa.string() else np.int64, rows.stop)
            addresses, sizes = bases[0] + bounds[rows][:-1], np.diff(bounds[rows])
        valid = column.is_valid().to_numpy(zero_copy_only=False) if column.null_count else True
        return cls(column, addresses, np.minimum(sizes, 4 * LONGEST_TEXT, dtype=np.int64) * valid)

    def __len__(self) -> int:
        return len(self.sizes)

    def __getitem__(self, part: slice) -> Utf8:
        return Utf8(self.column, self.addresses[part], self.sizes[part])

    def packed(self) -> Packed:
        packed = Packed(np.empty(self.sizes.sum() + 16, np.int32), np.empty(len(self), np.int64))
        _decode(self.addresses, self.sizes, *packed)
        return packed


class Strings:
    """A view of part of a list. Slicing the list itself would take as long as reading it."""

    def __init__(self, texts: list[Any], rows: range | None = None) -> None:
        self.texts, self.rows = texts, range(len(texts)) if rows is None else rows

    def __len__(self) -> int:
        return len(self.rows)

    def __getitem__(self, part: slice) -> Strings:
        return Strings(self.texts, self.rows[part])

    def packed(self, room: int = 0) -> Packed:
        points, lengths = np.empty(room or _USUAL * len(self), np.int32), np.empty(len(self), np.int64)
        size = copy_strings(id(self.texts), self.rows.start, points, lengths)
        if size < 0:
            return Strings([text_or_nothing(self.texts[row]) for row in self.rows]).packed()
        return Packed(points[:size], lengths) if size <= len(points) else self.packed(size)


def pack(texts: Any) -> Packed:
    """Pack all the texts at once. A missing text is empty."""
    return _packable(as_column(texts)).packed()


def shortened(packed: Packed, longest: int) -> Packed:
    """Return only the first `longest` code points of each text."""
    points, lengths = packed
    if lengths.max(initial=0) <= longest:
        return packed
    places = np.arange(lengths.sum()) - np.repeat(lengths.cumsum() - lengths, lengths)
    return Packed(points[: len(places)][places < longest], np.minimum(lengths, longest))


def _packable(column: Any) -> Any:
    return column if hasattr(column, "packed") else Utf8.of(column)


def chunks(texts: Any, size: int = CHUNK) -> Iterator[Packed]:
    """Yield the texts packed, `size` at a time."""
    column = as_column(texts)
    for stretch in stretches(column, max(size, STRETCH)):
        some = _packable(part_of(column, stretch))
        yield from (some[part].packed() for part in stretches(some, size))


def stretches(column: Any, size: int = STRETCH) -> Iterator[slice]:
    """Return slices that cover a column, `size` rows at a time. Threads may share the iterator."""
    return map(slice, range(0, len(column), size), range(size, len(column) + size, size))


def part_of(column: Any, stretch: slice) -> Any:
    """Slice a column, unless the slice is all of it: slicing a Series costs as much as fifty texts."""
    return column if stretch.start == 0 and stretch.stop >= len(column) else column[stretch]


def as_column(texts: Any) -> Any:
    """Return the texts as something that can be sliced and then packed."""
    plain = plainest(texts)
    return Strings(plain) if isinstance(plain, list) else plain


def plainest(texts: Any) -> Any:
    """Return a large Arrow-backed column as it is, and anything else as a list."""
    return _unwrapper(texts.__class__)(texts)


@lru_cache(maxsize=256)
def _unwrapper(kind: Any) -> Callable[[Any], Any]:
    """Return the function that does the work of `plainest` for this type."""
    if issubclass(kind, list) or hasattr(kind, "packed"):
        return lambda texts: texts
    if issubclass(kind, bytes | dict) or hasattr(kind, "columns"):
        raise TypeError(f"Expected a text, or a list or Series of texts, not {kind.__name__}.")
    by_library = {"polars": _from_polars, "pandas": _from_pandas, "pyarrow": _from_arrow}
    return by_library.get(kind.__module__.partition(".")[0], _from_any)


def _from_polars(texts: Any) -> Any:
    return texts if len(texts) > FEW and _HAS_ARROW and str(texts.dtype) == "String" else texts.to_list()


def _from_pandas(texts: Any) -> Any:
    values = getattr(texts, "array", texts)
    return _from_arrow(values.__arrow_array__()) if hasattr(values, "_pa_array") else _from_any(texts)


def _from_arrow(texts: Any) -> Any:
    in_place = len(texts) > FEW and str(texts.type) in ("string", "large_string", "string_view")
    return texts if in_place else texts.to_pylist()


def _from_any(texts: Any) -> Any:
    return texts.tolist() if hasattr(texts, "tolist") else list(texts)


def text_or_nothing(value: object) -> str:
    """Return the part of a string that is read, or "" for None, NaN, NA or a number."""
    if isinstance(value, str):
        return value[:LONGEST_TEXT]
    if isinstance(value, Iterable):
        raise TypeError(f"Expected a text, not {type(value).__name__}.")
    return ""


@compiled_with_gil
def copy_strings(texts: int, first: int, points: Points, lengths: NDArray[np.int64]) -> int:
    """Copy strings from the list with this `id`, as many as `points` has room for.

    Returns the room that all of them need, or -1 if one is too long or is not a string.
    """
    size = 0
    for at in range(len(lengths)):
        text = _list_item(texts, first + at)
        lengths[at] = length = string_length(text) if text else -1
        if not 0 <= length <= LONGEST_TEXT:
            _clear_error()
            return -1
        if size + length <= len(points):
            copy_string(text, points.ctypes.data + u64(4 * size), length, 0)
        size += length
    return size


@compiled
def _decode(addresses: NDArray[np.int64], sizes: NDArray[np.int64], points: Points, lengths: Lengths) -> None:
    """Decode valid UTF-8, with a fast path for 16 ASCII bytes at a time.

    It may read past the end of a text, but never past the end of that page of memory.
    """
    size = 0
    for text in range(len(lengths)):
        at, end, start = addresses[text], addresses[text] + sizes[text], size
        while at + 16 <= end and widen(at, points, size) == 16:
            at, size = at + 16, size + 16
        while at < end:
            lead = byte_at(at)
            if lead < 0x80:
                points[u64(size)] = lead
                plain = min(widen(at, points, size), end - at) if at & 4095 <= 4096 - 16 else 1
                at, size = at + plain, size + plain
                continue
            point = lead & 0x1F if lead < 0xE0 else lead & 0x0F if lead < 0xF0 else lead & 0x07
            point = point << 6 | byte_at(at + 1) & 0x3F
            at += 2
            if lead >= 0xE0:
                point = point << 6 | byte_at(at) & 0x3F
                at += 1
                if lead >= 0xF0:
                    point = point << 6 | byte_at(at) & 0x3F
                    at += 1
            points[u64(size)] = point
            size += 1
        size = min(size, start + LONGEST_TEXT)
        lengths[text] = size - start
