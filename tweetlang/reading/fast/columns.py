"""Posts that are held as columns of bytes, and need never be Python's objects."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import Any

import numpy as np
from numba import types

from tweetlang.reading.fast.kernels import Bytes, Numbers
from tweetlang.reading.records import Batch
from tweetlang.runtime.jit import compiled
from tweetlang.text.batch import Packed, Utf8

_memmove: Any = types.ExternalFunction("memmove", types.intp(types.intp, types.intp, types.intp))


class Cells:
    """Strings of UTF-8, as addresses in the memory of `owners`. An empty one is missing."""

    def __init__(self, owners: Any, addresses: Numbers, sizes: Numbers) -> None:
        self._owners, self._addresses, self.sizes = owners, addresses, sizes

    @classmethod
    def within(cls, data: Bytes, starts: Numbers, ends: Numbers) -> Cells:
        return cls(data, data.ctypes.data + starts, ends - starts)

    def merged(self, more: list[bytes], order: Numbers) -> Cells:
        data, sizes = np.frombuffer(b"".join(more), np.uint8), np.array(list(map(len, more)), np.int64)
        addresses = np.concatenate([self._addresses, data.ctypes.data + np.cumsum(sizes) - sizes])
        return Cells((self._owners, data), addresses[order], np.concatenate([self.sizes, sizes])[order])

    def __len__(self) -> int:
        return len(self.sizes)

    def __getitem__(self, rows: Any) -> Cells:
        return Cells(self._owners, self._addresses[rows], self.sizes[rows])

    def __iter__(self) -> Iterator[str]:
        strings = str(self.joined(b"\0").data, "utf-8").split("\0")[:-1]
        return iter(strings if len(strings) == len(self) else (s or "" for s in self.arrow().to_pylist()))

    def joined(self, ending: bytes = b"") -> Bytes:
        out = np.empty(int(self.sizes.sum()) + len(ending) * len(self), np.uint8)
        _gather(self._addresses, self.sizes, len(ending), out)
        return out

    def arrow(self) -> Any:
        import pyarrow as pa

        is_filled = np.packbits(self.sizes > 0, bitorder="little")
        buffers = is_filled, np.concatenate([[0], np.cumsum(self.sizes)]), self.joined()
        return pa.Array.from_buffers(pa.large_string(), len(self), list(map(pa.py_buffer, buffers)))

    def packed(self) -> Packed:
        """For a classifier."""
        return Utf8(self._owners, self._addresses, self.sizes).packed()


@compiled
def _gather(addresses: Numbers, sizes: Numbers, zeros: int, out: Bytes) -> None:
    size = 0
    for row in range(len(sizes)):
        _memmove(np.intp(out.ctypes.data) + size, addresses[row], sizes[row])
        size += sizes[row] + zeros
        if zeros:
            out[size - 1] = 0


class FastBatch(Batch):
    """`posts` has only the few that the rules read themselves. The columns have all, in order."""

    lines: Any = None
    parts: Any = None
    cells: dict[str, Cells] = {}  # noqa: RUF012 (a Struct copies it)

    def take(self, lines: Numbers, cells: dict[str, Cells]) -> None:
        """Put the kernel's posts among the others. `cells` may have their records too."""
        own_lines, own_parts = (np.array(each, np.int64) for each in Batch.places(self))
        order = np.argsort(np.concatenate([lines, own_lines]), kind="stable")
        self.lines = np.concatenate([lines, own_lines])[order]
        self.parts = np.concatenate([np.zeros_like(lines), own_parts])[order]
        for role, column in cells.items():
            if role == "record":
                more = Batch.records(self, [[row] for row in range(len(self.posts))])
            else:
                more = [(value or "").encode() for value in Batch.column(self, role)]
            self.cells[role] = column.merged(more, order)

    @property
    def count(self) -> int:
        return len(self.lines)

    def column(self, role: str) -> Cells:
        return self.cells[role]

    def places(self) -> tuple[Any, Any]:
        return self.lines.tolist(), self.parts.tolist()

    def records(self, groups: Sequence[Any]) -> list[Any]:
        chosen = self.cells["record"][np.concatenate([[], *groups]).astype(np.int64)]
        ends = np.concatenate([[0], np.cumsum(chosen.sizes)])[np.cumsum([0, *map(len, groups)])].tolist()
        data = chosen.joined().data
        return [data[start:end] for start, end in pairwise(ends)]
