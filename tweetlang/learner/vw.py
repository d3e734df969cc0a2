"""Runs Vowpal Wabbit (VW) in worker processes: sends them examples, and collects the learned weights.

The examples are written in VW's binary cache format, which it reads much faster than its text format.
Each is a binary example that compares two classes (see `pairs`).

A *label set* is one assignment of labels to the examples. Several sets can *share* one pass over them, in
which VW's cost-sensitive one-against-all reduction (`--csoaa`) learns a separate model for each.
"""

import shlex
import struct
import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from multiprocessing import Pipe
from pathlib import Path
from queue import SimpleQueue
from typing import TypeVar

import numpy as np
import vowpalwabbit
from numba import uint64 as u64
from numpy.typing import NDArray
from scipy.sparse import csr_array

from tweetlang.labels.posts import Mask
from tweetlang.learner.matrix import FeatureMatrix, Layout, Rows, place_of
from tweetlang.learner.pairs import PairwiseExamples
from tweetlang.runtime.errors import TweetlangError
from tweetlang.runtime.jit import compiled, inner
from tweetlang.runtime.vectors import prefetch
from tweetlang.settings import TrainSettings

T = TypeVar("T")
Words = NDArray[np.uint32]  # A part of a cache file, in 32-bit words.
_Examples = tuple[Rows, NDArray[np.int16], NDArray[np.int16], Words]  # See `PairwiseExamples` and `_heads`.

MOST_SHARED = 4  # At most so many label sets are learned in one pass.
_ROWS = 512  # Examples are encoded so many at a time.
_ONE, _NEGATIVE = 0x3F800000, 0x80000000  # the bits of the float 1, and of its sign


def can_share(settings: TrainSettings) -> bool:
    """Tell whether label sets that share a pass get exactly the weights that separate passes give."""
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
        """Kill the process, and release its scratch file."""
        self._process.kill()
        self._process.wait()
        with suppress(OSError):  # what could not be written is no longer wanted
            self._scratch.close()

    def learn(
        self, matrix: FeatureMatrix, examples: PairwiseExamples, layout: Layout, settings: TrainSettings
    ) -> csr_array:
        """Train on the examples in order, and return the (label set, index) table of weights.

        An index is a position in VW's hash table. See `can_share` for learning several label sets at once.
        """
        sets = len(examples.wins)
        spread = (sets - 1).bit_length()  # --csoaa interleaves its models' weights
        bits = layout.size.bit_length() - 1 + spread
        arguments = ["-b", str(bits), "--noconstant", "--loss_function", settings.loss]
        arguments += shlex.split(settings.options)
        arguments += ["--csoaa", str(sets)] if sets > 1 else []
        is_used = np.zeros(layout.size, bool)
        self._write(_stream(matrix, examples, layout, settings.loss, bits, is_used))
        used = np.flatnonzero(is_used).astype(np.int32)  # Only these weights are fetched from VW.
        # `places` is (label set, used weight): the index in VW's interleaved table.
        places = (used << spread) + np.arange(sets)[:, None]
        try:
            self._connection.send((arguments, places.astype(np.uint32).tobytes()))
            weights = np.frombuffer(self._connection.recv_bytes(), np.float32)
        except (EOFError, OSError):
            raise TweetlangError(
                "Vowpal Wabbit's process ended early: it was killed, or ran out of memory."
            ) from None
        if not np.isfinite(weights).all():
            raise TweetlangError(f"Vowpal Wabbit diverged with train.options={settings.options}.")
        return csr_array((weights, np.tile(used, sets), len(used) * np.arange(sets + 1)), (sets, layout.size))

    def _write(self, chunks: Iterator[bytes | memoryview]) -> None:
        """Replace the content of the scratch file, from which the process reads its examples."""
        try:
            self._scratch.seek(0)
            self._scratch.writelines(chunks)
            self._scratch.truncate()
        except OSError as error:
            folder = tempfile.gettempdir()
            raise TweetlangError(
                f"Cannot write scratch data in {folder} (TMPDIR): {error.strerror}."
            ) from None


class Pool:
    """VW processes, started as they are needed. Use it in a `with` block, which ends them."""

    def __init__(self, workers: int) -> None:
        self._workers, self._threads = workers, ThreadPoolExecutor(workers)
        self._learners: list[Learner] = []
        self._idle: SimpleQueue[Learner] = SimpleQueue()

    def __enter__(self) -> "Pool":
        return self

    def __exit__(self, *_: object) -> None:
        self._threads.shutdown(wait=False, cancel_futures=True)
        for learner in self._learners:
            learner.close()

    def start(self, count: int) -> None:
        """Start the processes for `count` jobs, if they are not running. Each takes a moment to get ready."""
        while len(self._learners) < min(self._workers, count):
            self._learners.append(Learner())
            self._idle.put(self._learners[-1])

    def map(self, work: Callable[[Learner, int], T], count: int) -> list[T]:
        """Call `work(learner, number)` for each number below `count`, in parallel."""
        self.start(count)

        def with_a_learner(number: int) -> T:
            """Borrow an idle process for one job."""
            learner = self._idle.get()
            try:
                return work(learner, number)
            finally:
                self._idle.put(learner)

        return list(self._threads.map(with_a_learner, range(count)))


def _stream(
    matrix: FeatureMatrix, examples: PairwiseExamples, layout: Layout, loss: str, bits: int, is_used: Mask
) -> Iterator[bytes | memoryview]:
    """Yield the bytes of a cache file: its header, and then the examples.

    `is_used` is set at the index of every weight that the examples touch.
    """
    version = vowpalwabbit.__version__.encode() + b"\0"
    yield struct.pack("<Q", len(version)) + version + b"c" + struct.pack("<I", bits)
    # `sizes` is the number of features in each row of the matrix, plus one for the bias.
    heads, sizes = _heads(examples, loss), np.diff(matrix.bounds) + 1
    for start in range(0, len(examples.rows), _ROWS):
        # `first` and `second` are the columns of weights of the two classes that each example compares.
        rows, first, second, head = (each[start : start + _ROWS] for each in (*examples[:3], heads))
        # An example takes its label and 7 more words, and for each feature at most 2 words in each of 2
        # classes.
        out = np.empty(len(rows) * (heads.shape[1] + 7) + 4 * sizes[rows].sum(), np.uint32)
        yield out[: _encode(matrix, (rows, first, second, head), layout, is_used, out)].data


def _heads(examples: PairwiseExamples, loss: str) -> Words:
    """Encode each example's label as VW stores it, in an (example, 32-bit word) array.

    With one label set, the words are the label, the importance weight and the initial score. With several,
    they are a `--csoaa` label, which has a class for each set and takes that set's label as the class's cost.
    """
    sets, rows = examples.wins.shape
    labels = np.where(examples.wins, 1, 0 if loss == "squared" else -1).astype(np.float32)
    if sets == 1:
        return np.column_stack([labels[0], examples.importance, examples.starts]).view(np.uint32)
    heads = np.zeros((rows, 1 + 4 * sets), np.uint32)  # a count, then cost, class and two spare words each
    heads[:, 0] = sets
    heads[:, 1::4] = labels.view(np.uint32).T
    heads[:, 2::4] = np.arange(1, sets + 1)
    return heads


@inner
def _write_feature(out: Words, size: int, step: int, value: int) -> int:
    """Append one feature to `out`, which holds `size` words so far, and return the new size.

    `step` is the feature's index minus the previous one's, and `value` has the bits of a float32.
    """
    valued = value != _ONE  # The format leaves out a value of 1.
    # The step is zigzag-encoded, which doubles it, above two flag bits. The higher flag says that a value
    # follows.
    code = step << 3 | valued << 1
    # Write that as a varint of exactly four bytes: 7 bits in each, and a continuation bit in the first three.
    septets = code & 0x7F | (code << 1) & 0x7F00 | (code << 2) & 0x7F0000 | (code << 3) & 0x7F000000
    out[u64(size)], out[u64(size + 1)] = septets | 0x808080, value
    return size + 1 + valued


@compiled
def _encode(matrix: FeatureMatrix, examples: _Examples, layout: Layout, is_used: Mask, out: Words) -> int:
    """Write examples as cache records, and return the number of 32-bit words written.

    An example has its row's features twice: at the weights of the class `first`, and negated at those of the
    class `second`. Every field is padded to 32 bits, varints too, to keep this simple.
    """
    (bounds, indices, floats), (rows, first, second, heads) = matrix, examples
    size, mask, values = 0, layout.size - 1, floats.view(np.uint32)
    for example in range(len(rows)):
        ahead = rows[min(example + 2, len(rows) - 1)]  # Shuffled rows lie far apart, so they are prefetched.
        for at in range(bounds[ahead], bounds[ahead + 1], 16):
            prefetch(indices, at)
            prefetch(values, at)
        record = size
        size += 2  # Leave room for the record's length.
        for word in heads[example]:
            out[size] = word
            size += 1
        # The first two words are the length of the example's tag, which is 1. The third holds four bytes,
        # from the lowest: the tag "_", a "0" for "not a blank line", the number of namespaces, and the name
        # of the only one, which is a space.
        out[size], out[size + 1], out[size + 2] = 1, 0, 0x20_01_30_5F
        size += 5  # The last two of these words are for the length of the features.
        features, previous = size, 0
        for column, sign in ((first[example], 0), (second[example], _NEGATIVE)):
            if column < 0:
                continue
            # VW wraps indices at the table's size, and reads steps faster if none goes backwards.
            for at in range(bounds[rows[example]], bounds[rows[example] + 1]):
                place = place_of(layout, indices[u64(at)], column)
                size = _write_feature(out, size, (place - previous) & mask, values[u64(at)] ^ sign)
                previous, is_used[u64(place)] = place, True
            if layout.constant >= 0:
                place = place_of(layout, layout.constant, column)
                size = _write_feature(out, size, (place - previous) & mask, _ONE ^ sign)
                previous, is_used[u64(place)] = place, True
        # Fill in both lengths, as 64-bit numbers of bytes.
        out[record], out[record + 1] = 4 * (size - record - 2), 0
        out[features - 2], out[features - 1] = 4 * (size - features), 0
    return size
