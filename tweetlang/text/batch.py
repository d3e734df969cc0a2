"""Convert texts to the form that the Numba kernels take: one array of code points, and each text's length.

That form is called *packed*. A list of strings is read through Python's C API. A large Arrow, polars or
pandas column is decoded straight from its UTF-8 bytes, without creating Python strings.
"""

from collections.abc import Iterable, Iterator, Sized
from importlib.util import find_spec
from typing import Any, NamedTuple

import numpy as np
from numba import int32, types
from numpy.typing import NDArray

from tweetlang.runtime.jit import compiled, compiled_with_gil, u64
from tweetlang.runtime.vectors import BLOCK, converted, load, members, store, with_bits

Points = NDArray[np.int32]  # Unicode code points, or any other 32-bit integers.
Lengths = NDArray[np.int64]

LONGEST_TEXT = 100_000  # The number of code points of a text that are read.
CHUNK = 2048  # The texts for one call of a kernel: few enough to stay in the processor's cache.
STRETCH = 8 * CHUNK  # The texts that a thread takes at a time, and that Arrow exports at a time.
FEW = 256  # Up to this many texts, the set-up for a large batch would take longer than the work.
_USUAL = 300  # The code points that are first reserved for each text.
_HAS_ARROW = find_spec("pyarrow") is not None

# Functions of Python's C API. They take an object as its address, which is its `id`.
_OBJECT, _SIZE, _FLAG = types.intp, types.intp, types.intc
_list_item: Any = types.ExternalFunction("PyList_GetItem", _OBJECT(_OBJECT, _SIZE))
_clear_error: Any = types.ExternalFunction("PyErr_Clear", types.void())
string_length: Any = types.ExternalFunction("PyUnicode_GetLength", _SIZE(_OBJECT))
copy_string: Any = types.ExternalFunction("PyUnicode_AsUCS4", _OBJECT(_OBJECT, types.uintp, _SIZE, _FLAG))


class Packed(NamedTuple):
    """The code points of some texts, end to end."""

    points: Points
    lengths: Lengths  # Each is at most LONGEST_TEXT.


def pack(texts: Any) -> Packed:
    """Pack all the texts at once. A missing text is empty."""
    return _pack_strings(as_list(texts), slice(None))


def chunks(texts: Any, size: int = CHUNK) -> Iterator[Packed]:
    """Yield the texts packed, `size` at a time."""
    column = as_column(texts)
    if isinstance(column, list):
        yield from (_pack_strings(column, part) for part in slices_of(column, size))
        return
    for stretch in slices_of(column, max(size, STRETCH)):
        data, starts, sizes = _utf8_of(column[stretch] if len(column) > STRETCH else column)
        for part in slices_of(sizes, size):
            packed = Packed(np.empty(sizes[part].sum() + BLOCK, np.int32), np.empty_like(sizes[part]))
            _decode(data, starts[part], sizes[part], packed)
            yield packed


def slices_of(column: Sized, size: int) -> Iterator[slice]:
    """Return slices that cover a column, `size` rows at a time."""
    return map(slice, range(0, len(column), size), range(size, len(column) + size, size))


def as_list(values: Any) -> list[Any]:
    """Return the plain Python values of a list, a NumPy or Arrow array, or a polars or pandas Series."""
    if (kind := type(values)) is list:
        return values
    if issubclass(kind, str | bytes | dict) or hasattr(kind, "columns") or not issubclass(kind, Iterable):
        raise TypeError(f"Expected a list or Series with a value for each text, not {kind.__name__}.")
    for method in ("to_pylist", "to_list", "tolist"):
        if hasattr(kind, method):
            return getattr(values, method)()
    return list(values)


def as_column(texts: Any) -> Any:
    """Return a large column of strings that is backed by Arrow as such, and anything else as a list."""
    library = type(texts).__module__.partition(".")[0]
    if library == "pandas" and hasattr(values := getattr(texts, "array", texts), "_pa_array"):
        texts, library = values.__arrow_array__(), "pyarrow"
    kind = getattr(texts, "dtype" if library == "polars" else "type", None)
    is_large = library in ("polars", "pyarrow") and _HAS_ARROW and kind is not None and len(texts) > FEW
    return texts if is_large and str(kind) in ("String", "string", "large_string") else as_list(texts)


def text_or_nothing(value: object) -> str:
    """Return the part of a string that is read, or "" for None, NaN, NA or a number."""
    if isinstance(value, str):
        return value[:LONGEST_TEXT]
    if isinstance(value, Iterable):
        raise TypeError(f"Expected a text, not {type(value).__name__}.")
    return ""


def _pack_strings(texts: list[Any], part: slice, room: int = 0) -> Packed:
    """Pack a part of a list. Slicing the list itself would take as long as reading it.

    `room` is the number of code points to reserve, or 0 for a guess. If the guess is too small, the part is
    packed again with the exact size.
    """
    rows = range(len(texts))[part]
    points, lengths = np.empty(room or _USUAL * len(rows), np.int32), np.empty(len(rows), np.int64)
    size = copy_strings(id(texts), rows.start, points, lengths)
    if size < 0:
        # Some value is too long or is not a string, so clean the values in Python and try again.
        return pack([*map(text_or_nothing, texts[part])])
    return Packed(points[:size], lengths) if size <= len(points) else _pack_strings(texts, part, size)


def _utf8_of(column: Any) -> tuple[NDArray[np.int8], Lengths, Lengths]:
    """Return the bytes of a polars or Arrow column, and each string's start and size. A null has size 0."""
    array = column.to_arrow() if hasattr(column, "to_arrow") else column
    array = array.combine_chunks() if hasattr(array, "chunks") else array
    _, offsets, data = array.buffers()
    kind = np.int32 if str(array.type) == "string" else np.int64
    bounds = np.frombuffer(offsets, kind, array.offset + len(array) + 1)[array.offset :].astype(np.int64)
    is_valid = array.is_valid().to_numpy(zero_copy_only=False) if array.null_count else True
    # A code point takes at most four bytes, so this limit keeps the first LONGEST_TEXT of them.
    sizes = np.minimum(np.diff(bounds), 4 * LONGEST_TEXT) * is_valid
    return np.frombuffer(memoryview(data or b"").toreadonly(), np.int8), bounds[:-1], sizes


@compiled_with_gil
def copy_strings(texts: int, first: int, points: Points, lengths: Lengths) -> int:
    """Copy strings from the list with this `id`, from position `first` on, while `points` has room.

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
def _decode(data: NDArray[np.int8], starts: Lengths, sizes: Lengths, out: Packed) -> None:
    """Decode valid UTF-8. A run of ASCII, whose bytes are not negative, is copied a block at a time."""
    (points, lengths), size = out, 0
    for text in range(len(lengths)):
        at, end, start = starts[text], starts[text] + sizes[text], size
        while at < end:
            point = np.int64(data[u64(at)]) & 0xFF
            if point < 0x80 and at + BLOCK <= len(data) and data[u64(at + 1)] >= 0:
                # Copy BLOCK bytes with SIMD instructions, but advance only to the first byte that is not
                # ASCII, or to the end of the text. The surplus is overwritten later or ignored. The bit
                # `1 << BLOCK` is a sentinel for a block that is all ASCII.
                store(points, size, converted(load(data, at), int32))
                plain = min(next(members(with_bits(load(data, at), -0x80) | u64(1 << BLOCK))), end - at)
                at, size = at + plain, size + plain
                continue
            # A lead byte from 0xE0 up begins three or four bytes, and a lower non-ASCII one begins two.
            if point >= 0xE0:
                point = (point & 0x0F) << 12 | (data[u64(at + 1)] & 0x3F) << 6 | data[u64(at + 2)] & 0x3F
                if data[u64(at)] & 0x10:  # It has a fourth byte.
                    point, at = point << 6 | data[u64(at + 3)] & 0x3F, at + 1
                at += 2
            elif point >= 0x80:
                point, at = (point & 0x1F) << 6 | data[u64(at + 1)] & 0x3F, at + 1
            points[u64(size)], at, size = point, at + 1, size + 1
        size = min(size, start + LONGEST_TEXT)
        lengths[text] = size - start
