"""Passes a feature matrix to Vowpal Wabbit, in its binary cache format, and collects the weights."""

from __future__ import annotations

import shlex
import struct
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from multiprocessing import Pipe
from pathlib import Path

import numpy as np
import vowpalwabbit
from numba import uint64 as u64
from numpy.typing import NDArray
from scipy.sparse import csr_array

from tweetlang.errors import TweetlangError
from tweetlang.settings import TrainSettings
from tweetlang.text.kernels import compiled

MOST_SHARED = 4  # label sets in one pass
_ROWS = 512  # for one write


@dataclass
class Examples:
    """What one pass learns: rows of a matrix in order, with one or more sets of labels for the same rows."""

    matrix: csr_array
    order: NDArray[np.int64]
    labels: NDArray[np.bool_]  # label set x row
    importance: NDArray[np.float32]


def can_share(settings: TrainSettings) -> bool:
    """Whether several label sets learned in one pass get, bit for bit, the weights of a pass each."""
    return settings.loss == "squared" and settings.options.strip() == "--invariant" and settings.bits <= 22


class Learner:
    """One VW process, which runs one pass at a time."""

    def __init__(self) -> None:
        self._connection, theirs = Pipe()
        self._scratch = tempfile.TemporaryFile()  # noqa: SIM115 - nameless, so even kill -9 leaves nothing
        shared = [theirs.fileno(), self._scratch.fileno()]
        self._process = subprocess.Popen(
            [sys.executable, "-m", "tweetlang.learner.vw_process", *map(str, shared)],
            pass_fds=shared,
            cwd=Path(__file__).parents[2],
            stdin=subprocess.DEVNULL,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
        )
        theirs.close()

    def close(self) -> None:
        self._process.kill()
        self._process.wait()
        with suppress(OSError):  # what could not be written is no longer wanted
            self._scratch.close()

    def learn(
        self, examples: Examples, settings: TrainSettings, wanted: NDArray[np.int64]
    ) -> NDArray[np.float32]:
        """The weights at the `wanted` indices, for each set of labels."""
        sets = len(examples.labels)
        spread = (sets - 1).bit_length()  # --csoaa interleaves its models' weights
        bits = settings.bits + spread
        arguments = ["-b", str(bits), "--loss_function", settings.loss, *shlex.split(settings.options)]
        arguments += ["--csoaa", str(sets)] if sets > 1 else []
        places = (wanted << spread)[:, None] + np.arange(sets)
        self._write(_stream(examples, settings.loss, bits))
        try:
            self._connection.send((arguments, places.astype(np.uint32).tobytes()))
            weights = np.frombuffer(self._connection.recv_bytes(), np.float32)
        except (EOFError, OSError):
            raise TweetlangError(
                "Vowpal Wabbit's process ended early: it was killed, or ran out of memory."
            ) from None
        if not np.isfinite(weights).all():
            raise TweetlangError(f"Vowpal Wabbit diverged with train.options={settings.options}.")
        return weights.reshape(-1, sets).T

    def _write(self, chunks: Iterator[bytes | memoryview]) -> None:
        try:
            self._scratch.seek(0)
            self._scratch.writelines(chunks)
            self._scratch.truncate()
        except OSError as error:
            folder = tempfile.gettempdir()
            raise TweetlangError(
                f"Cannot write scratch data in {folder} (TMPDIR): {error.strerror}."
            ) from None


def _stream(examples: Examples, loss: str, bits: int) -> Iterator[bytes | memoryview]:
    version = vowpalwabbit.__version__.encode() + b"\0"
    yield struct.pack("<Q", len(version)) + version + b"c" + struct.pack("<I", bits)
    matrix = examples.matrix
    heads = _heads(examples, loss)
    sizes, mask = np.diff(matrix.indptr), matrix.shape[1] - 1
    for start in range(0, len(examples.order), _ROWS):
        rows = examples.order[start : start + _ROWS]
        out = np.empty(len(rows) * (heads.shape[1] + 7) + 2 * sizes[rows].sum(), np.uint32)
        size = _encode(matrix.indptr, matrix.indices, matrix.data.view(np.uint32), mask, rows, heads, out)
        yield out[:size].data


def _heads(examples: Examples, loss: str) -> NDArray[np.uint32]:
    """Each row's label as VW stores it, in 32-bit words."""
    sets, rows = examples.labels.shape
    labels = np.where(examples.labels, 1, 0 if loss == "squared" else -1).astype(np.float32).view(np.uint32)
    if sets == 1:  # label, importance, initial prediction
        return np.column_stack([labels[0], examples.importance.view(np.uint32), np.zeros(rows, np.uint32)])
    heads = np.zeros((rows, 1 + 4 * sets), np.uint32)  # a count, then cost, class and two spare words each
    heads[:, 0] = sets
    heads[:, 1::4] = labels.T
    heads[:, 2::4] = np.arange(1, sets + 1)
    return heads


@compiled
def _encode(
    bounds: NDArray[np.int32],
    indices: NDArray[np.int32],
    values: NDArray[np.uint32],
    mask: int,
    rows: NDArray[np.int64],
    heads: NDArray[np.uint32],
    out: NDArray[np.uint32],
) -> int:
    """Write the rows as cache records. Every field is padded to 32 bits, varints too, to keep this simple."""
    size = 0
    for row in rows:
        record = size
        size += 2
        for word in heads[row]:
            out[size] = word
            size += 1
        # A tag of one byte, "0" for "not a blank line", one namespace, and its name.
        out[size], out[size + 1], out[size + 2] = 1, 0, 0x20_01_30_5F
        size += 5
        features = size
        previous = 0
        for at in range(bounds[row], bounds[row + 1]):
            # VW wraps indices at the table's size, and reads steps faster if none goes backwards.
            step = (indices[u64(at)] - previous) & mask
            previous = indices[u64(at)]
            valued = values[u64(at)] != 0x3F800000  # 1.0 goes without saying
            code = step << 3 | valued << 1
            septets = code & 0x7F | (code << 1) & 0x7F00 | (code << 2) & 0x7F0000 | (code << 3) & 0x7F000000
            out[u64(size)] = septets | 0x808080
            out[u64(size + 1)] = values[u64(at)]
            size += 1 + valued
        out[record], out[record + 1] = 4 * (size - record - 2), 0
        out[features - 2], out[features - 1] = 4 * (size - features), 0
    return size
