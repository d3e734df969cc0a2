"""The word table of a `Lexicon`, the naive Bayes model: the log-odds of every known word, in a compact form.

The model's classes are *varieties*: languages, or ways of writing one. A word's *evidence* is its log-odds
for each variety. It is quantised to bytes, in *steps* of 1/12, and stored in the word's *row*. A dense table
would take 190 MB for half a million words and 360 varieties, but most words belong to only a few varieties.
So there are two kinds of row:

- A *narrow* row is sparse, and fills one cache line. It has two parts:

      head:     32 bytes, one for each of the first `HEAD` varieties, which are the commonest
      entries:  16 x 16 bits, each a later variety that uses the word, and its *height* above `REST`

  Every variety that is in neither part has the value `REST`, which means "does not use this word".
- A *wide* row is dense, with a byte for every variety. Only 2% of the words get one: those, such as "de",
  that too many varieties share.

The first half of this module builds the rows during training. The second has the kernels that read them.
"""

from collections.abc import Callable
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from tweetlang.runtime.jit import compiled, f32, i16, inner, u64
from tweetlang.runtime.parallel import in_threads
from tweetlang.runtime.vectors import BLOCK, aligned, converted, load, prefetch, repeated, store
from tweetlang.text.batch import Points, slices_of
from tweetlang.text.tokenize import Floats

HEAD, ENTRIES = BLOCK, 16
STEPS = 12  # The integer steps in one unit of log-odds, for a new lexicon.
REST, TOP = -104, 127  # The number for a variety that has no entry, and the highest number.
# An entry has a variety in its high bits. Its low bits hold the *height* above REST, in units of
# HEIGHT_STEPS. An entry of 0 ends the list.
HEIGHT_BITS, HEIGHT_STEPS = 6, 4
MOST_VARIETIES = 1 << (16 - HEIGHT_BITS)
LEAST_HEIGHT = 4  # A lower entry is not stored.
WIDE_SHARE = 0.02  # The share of the words that get a wide row.

_HEIGHT = (1 << HEIGHT_BITS) - 1
_TALLEST = (TOP - REST) // HEIGHT_STEPS
_LINE = HEAD + 2 * ENTRIES  # The bytes in a narrow row.
_MOST_TIMES = 256  # This many 8-bit numbers can be added up in 16 bits.
_PART = 1024  # The words that are packed at a time.

Bytes = NDArray[np.int8]
Evidence = NDArray[np.float32]  # Word x variety, in log-odds.


class WordRows(NamedTuple):
    """The rows of all known words. The wide ones are numbered first, and row 0 stands for no word."""

    wide: Bytes  # Row x variety, padded to whole blocks.
    narrow: Bytes  # Row x byte: the head, and then the entries.

    @classmethod
    def empty(cls, wide: int, narrow: int, varieties: int) -> Self:
        """Allocate a table with this many wide and narrow rows."""
        width = -(-varieties // BLOCK) * BLOCK
        rows = cls(aligned((wide, width), np.int8), aligned((narrow, _LINE), np.int8))
        rows.wide[:, varieties:] = -128  # The padding must never be the highest number in its block.
        return rows

    @classmethod
    def of(cls, wide: Bytes, heads: Bytes, entries: NDArray[np.uint16]) -> Self:
        """Build the table from the three arrays that a model file stores."""
        rows = cls.empty(len(wide), len(heads), wide.shape[1])
        rows.wide[:, : wide.shape[1]], rows.heads[:], rows.entries[:] = wide, heads, entries
        return rows

    @property
    def heads(self) -> Bytes:
        """The heads of the narrow rows, with the shape (narrow rows, HEAD)."""
        return self.narrow[:, :HEAD]

    @property
    def entries(self) -> NDArray[np.uint16]:
        """The entries of the narrow rows, with the shape (narrow rows, ENTRIES), the highest first."""
        return self.narrow.view(np.uint16)[:, HEAD // 2 :]

    def corrected(self, columns: NDArray[Any], steps: Evidence) -> Self:
        """Return a copy with the corrections that training has learned added to it.

        `steps` (word x column) has the corrections for the rows from 1 on, and `columns` has the column that
        applies to each variety, or -1 for none. A correction is learned only for the common languages, and
        all the varieties of one language share its column. A narrow row gains no entry, and loses none.

        Rounding is stochastic, so that corrections smaller than one step are right on average.
        """
        rows, own = self.of(self.wide, self.heads, self.entries), np.full(self.wide.shape[1], -1)
        own[: len(columns)] = columns
        _correct(rows, own, steps, np.random.default_rng(0).random(len(steps), np.float32))
        return rows


def pack_words(
    evidence_of: Callable[[NDArray[np.int64]], Evidence], worth: Floats, varieties: int, workers: int = 1
) -> tuple[WordRows, NDArray[np.int64]]:
    """Return the rows of some words and, for each row from 1 on, the number of its word.

    `evidence_of` returns the evidence (word x variety) for the given word numbers, and is called on a part at
    a time. `worth` says how much each word matters. The wide rows go to the words with the greatest product
    of `worth` and the error that a narrow row would have.
    """
    if varieties > MOST_VARIETIES:
        raise ValueError(f"A lexicon holds at most {MOST_VARIETIES} varieties, not {varieties}.")
    words, lost = np.arange(len(worth)), np.zeros(len(worth), np.float32)
    lines = WordRows.empty(0, len(words), varieties).narrow

    # First give every word a narrow row in `lines`, and note that row's error in `lost`.
    def pack(part: slice) -> None:
        _narrow(_in_steps(evidence_of(words[part])), lines[part], lost[part])

    in_threads(pack, slices_of(words, _PART), workers)
    # `wide` and `narrow` have the numbers of the words that get each kind of row.
    wide = np.sort(np.argsort(-lost * worth, kind="stable")[: round(WIDE_SHARE * len(words))])
    wide = wide[lost[wide] > 0]
    narrow = np.delete(words, wide)
    rows = WordRows.empty(1 + len(wide), len(narrow), varieties)
    lines.take(narrow, axis=0, out=rows.narrow, mode="clip")
    for part in slices_of(wide, _PART):
        rows.wide[1:][part, :varieties] = _in_steps(evidence_of(wide[part]))
    return rows, np.r_[wide, narrow]


def _in_steps(evidence: Evidence) -> Bytes:
    """Quantise evidence (word x variety) to bytes.

    Only the differences within a row matter, so each row is shifted to put its median at REST. It is shifted
    further down if its highest number would then exceed TOP. The median is estimated from every third
    variety.
    """
    usual = np.sort(evidence[:, ::3], axis=1)[:, evidence.shape[1] // 6]
    steps = np.empty(evidence.shape, np.int8)
    _quantise(evidence, np.maximum(usual, evidence.max(axis=1) - (TOP - REST) / STEPS), steps)
    return steps


@compiled
def _quantise(evidence: Evidence, levels: Floats, steps: Bytes) -> None:
    """Round each word's evidence to steps, shifted so that the value `levels[word]` becomes REST."""
    for word in range(len(steps)):
        own, level, out = evidence[word], levels[word], steps[word]
        for variety in range(len(out)):
            out[variety] = np.int32(np.rint(max((own[variety] - level) * f32(STEPS) + f32(REST), f32(-128))))


@compiled
def _narrow(steps: Bytes, lines: Bytes, lost: NDArray[np.float32]) -> None:
    """Write each word's narrow row to `lines`, keeping its highest entries.

    `lost` gets the row's error: the sum of the squared heights of the entries for which it had no room.
    """
    for word in range(len(steps)):
        entries = lines[word].view(np.uint16)[HEAD // 2 :]
        for variety in range(min(HEAD, steps.shape[1])):
            lines[word, variety] = steps[word, variety]
        for variety in range(HEAD, steps.shape[1]):
            # Half a unit is added so that the floor division below rounds to the nearest height.
            rise = steps[word, u64(variety)] - REST + HEIGHT_STEPS // 2
            if rise >= LEAST_HEIGHT * HEIGHT_STEPS:
                entry: Any = variety << HEIGHT_BITS | min(rise // HEIGHT_STEPS, _TALLEST)
                # Insertion sort by falling height. Afterwards `entry` is the one that found no room.
                # The loop is skipped if the entry is no higher than the last, which is the lowest.
                for at in range(ENTRIES if (entry & _HEIGHT) > (entries[-1] & _HEIGHT) else 0):
                    if (entry & _HEIGHT) > (entries[at] & _HEIGHT):
                        entry, entries[at] = np.int64(entries[at]), entry
                lost[word] += (entry & _HEIGHT) ** 2


@compiled
def _correct(rows: WordRows, columns: NDArray[np.int64], steps: Evidence, noise: Evidence) -> None:
    """Add the corrections in place. `noise` has a uniform random number for each word."""
    for word in range(len(steps)):
        is_wide = word + 1 < len(rows.wide)
        row = rows.wide[word + 1] if is_wide else rows.narrow[word + 1 - len(rows.wide)]
        for variety in range(len(row) if is_wide else HEAD):
            if columns[variety] >= 0:
                added = np.floor(steps[word, columns[variety]] + noise[word])
                row[variety] = min(max(row[variety] + added, -128), TOP)
        entries = row.view(np.uint16)[HEAD // 2 :]
        # Only a narrow row has entries. A height stays at least 1, so that it does not become empty.
        for at in range(0 if is_wide else ENTRIES):
            column, height = columns[entries[at] >> HEIGHT_BITS], entries[at] & _HEIGHT
            if height and column >= 0:
                added = np.floor(steps[word, column] / HEIGHT_STEPS + noise[word])
                entries[at] += min(max(height + added, 1), _TALLEST) - height


@inner
def fetch_row(rows: WordRows, row: Any) -> None:
    """Start loading a row into the processor's cache."""
    if 0 < row < len(rows.wide):
        for line in range(0, rows.wide.shape[1], _LINE):
            prefetch(rows.wide, row * rows.wide.shape[1] + line)
    prefetch(rows.narrow, max(row - len(rows.wide), 0) * _LINE)


@inner
def sum_rows(rows: WordRows, picked: Points, weights: Floats, scale: Any, sums: NDArray[np.int16]) -> Any:
    """Set `sums` (variety,) to the weighted sum of the rows with the numbers in `picked`.

    The sums are of integers, so each of the fractional `weights` is multiplied by the number `scale` and
    rounded. The caller divides by `scale` again. Row 0, of an unknown word, adds nothing. `sums` may cover
    all varieties or only the head. This is the one place where rows are decoded.

    Returns two numbers:

    - How many of the picked rows were used. Adding stops before a row that could overflow the 16-bit sums.
    - A constant `level` that the caller must add to every sum, in 16-bit arithmetic. A narrow row is added
      relative to REST, so that only its head and entries need be touched, and `level` makes up for that.
    """
    # `head` keeps the sums of the first varieties in registers. `times` is a word's integer weight, and
    # `room` is how much more weight the sums can take.
    head, level, room, used = repeated(i16(0)), np.int64(0), _MOST_TIMES, len(picked)
    for at in range(0, len(sums), BLOCK):
        store(sums, at, head)
    for word in range(len(picked)):
        row, times = np.int64(picked[u64(word)]), np.int8(weights[u64(word)] * scale + f32(0.5))
        room -= int(times * (row > 0))
        if room < 0:
            used = word
            break
        if row >= len(rows.wide):
            line = rows.narrow[u64(row - len(rows.wide))]
            head, level = head + (converted(load(line, 0), i16) - REST) * times, level + REST * times
            if len(sums) > HEAD:
                _add_entries(line, times, sums)
        elif row:
            for at in range(0, len(sums), BLOCK):
                store(sums, at, converted(load(rows.wide[u64(row)], at), i16) * times + load(sums, at))
    store(sums, 0, load(sums, 0) + head)
    return used, level


@inner
def _add_entries(line: Bytes, times: Any, sums: NDArray[np.int16]) -> None:
    """Add `times` the height of each entry of a narrow row to its variety's sum.

    The entries are read four at a time, to save branches. An empty one adds 0, and ends the list.
    """
    for four in line.view(np.uint64)[HEAD // 8 :]:
        for at in range(4):
            entry: Any = np.int64(four >> u64(16 * at)) & 0xFFFF
            sums[u64(entry >> HEIGHT_BITS)] += (entry & _HEIGHT) * (HEIGHT_STEPS * times)
        if not entry:
            break
