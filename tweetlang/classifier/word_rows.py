"""Each known word's evidence for every variety, in one line of the processor's cache.

A *variety* is one way of writing a language. A narrow row has a number for each of the first `HEAD`
varieties, which are the likeliest, and then entries for the few others that the word speaks for. All the rest
get `REST`. A word that many varieties share has a wide row instead, with a number for each.
"""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from numba import int16 as i16
from numba import uint64 as u64
from numpy.typing import NDArray

from tweetlang.runtime.jit import compiled, inner
from tweetlang.runtime.vectors import BLOCK, aligned, converted, load, prefetch
from tweetlang.text.batch import stretches

HEAD, ENTRIES = BLOCK, 16
STEPS = 12  # of a new row's numbers in one unit of log-odds
REST, TOP = -104, 127
# An entry is a variety, and in its low bits how far that lies above REST, in so many steps. 0 ends the list.
HEIGHT_BITS, HEIGHT_STEPS = 6, 4
MOST_VARIETIES = 1 << (16 - HEIGHT_BITS)
LEAST_HEIGHT = 4  # a lower entry is not worth its room
WIDE_SHARE = 0.02  # of the words

_HEIGHT = (1 << HEIGHT_BITS) - 1
_TALLEST = (TOP - REST) // HEIGHT_STEPS
_LINE = HEAD + 2 * ENTRIES  # bytes
_PART = 8192  # words

Bytes = NDArray[np.int8]
Evidence = NDArray[np.float32]  # word x variety, in log-odds


class WordRows(NamedTuple):
    """The wide rows have the first numbers. Row 0 is for no word."""

    wide: Bytes  # row x variety, filled up to whole blocks
    narrow: Bytes

    @classmethod
    def empty(cls, wide: int, narrow: int, varieties: int) -> WordRows:
        width = -(-varieties // BLOCK) * BLOCK
        return cls(aligned((wide, width), np.int8), aligned((narrow, _LINE), np.int8))

    @classmethod
    def of(cls, wide: Bytes, heads: Bytes, entries: NDArray[np.uint16]) -> WordRows:
        rows = cls.empty(len(wide), len(heads), wide.shape[1])
        rows.wide[:, : wide.shape[1]], rows.heads[:], rows.entries[:] = wide, heads, entries
        return rows

    @property
    def heads(self) -> Bytes:
        return self.narrow[:, :HEAD]

    @property
    def entries(self) -> NDArray[np.uint16]:
        return self.narrow.view(np.uint16)[:, HEAD // 2 :]

    def corrected(self, columns: NDArray[Any], steps: Evidence) -> WordRows:
        """With `steps[row - 1, columns[variety]]` added; nothing for a column of -1.

        Rounding is at random, so that it favours no side even where a correction is less than a step.
        """
        rows, own = self.of(self.wide, self.heads, self.entries), np.full(self.wide.shape[1], -1)
        own[: len(columns)] = columns
        _correct(rows, own, steps, np.random.default_rng(0).random(len(steps), np.float32))
        return rows


def pack_words(
    evidence_of: Callable[[NDArray[np.int64]], Evidence], worth: NDArray[Any], varieties: int
) -> tuple[WordRows, NDArray[np.int64]]:
    """The rows, and whose they are from row 1 on. `evidence_of` is asked for a few words at a time.

    The wide rows go to the words whose `worth`, times what a narrow row would lose, is greatest.
    """
    if varieties > MOST_VARIETIES:
        raise ValueError(f"A lexicon holds at most {MOST_VARIETIES} varieties, not {varieties}.")
    words, lost = np.arange(len(worth)), np.zeros(len(worth), np.float32)
    lines = WordRows.empty(0, len(words), varieties).narrow
    for part in stretches(words, _PART):
        _narrow(_in_steps(evidence_of(words[part])), lines[part], lost[part])
    wide = np.sort(np.argsort(-lost * worth, kind="stable")[: round(WIDE_SHARE * len(words))])
    wide = wide[lost[wide] > 0]
    narrow = np.delete(words, wide)
    rows = WordRows.empty(1 + len(wide), len(narrow), varieties)
    lines.take(narrow, axis=0, out=rows.narrow, mode="clip")
    for part in stretches(wide, _PART):
        rows.wide[1:][part, :varieties] = _in_steps(evidence_of(wide[part]))
    return rows, np.r_[wide, narrow]


def _in_steps(evidence: Evidence) -> Bytes:
    """Only differences matter, so the usual variety is put at REST, or lower if the highest needs room."""
    usual = np.partition(evidence[:, ::3], middle := evidence.shape[1] // 6, axis=1)[:, middle]
    level = np.maximum(usual, evidence.max(axis=1) - (TOP - REST) / STEPS)
    return np.rint(np.maximum((evidence - level[:, None]) * STEPS + REST, -128)).astype(np.int8)


@compiled
def _narrow(steps: Bytes, lines: Bytes, lost: NDArray[np.float32]) -> None:
    """Keep each word's highest entries, the highest first. `lost` gets the squared heights of the others."""
    for word in range(len(steps)):
        entries = lines[word].view(np.uint16)[HEAD // 2 :]
        for variety in range(min(HEAD, steps.shape[1])):
            lines[word, variety] = steps[word, variety]
        for variety in range(HEAD, steps.shape[1]):
            height = min((steps[word, variety] - REST + HEIGHT_STEPS // 2) // HEIGHT_STEPS, _TALLEST)
            if height >= LEAST_HEIGHT:
                entry: Any = variety << HEIGHT_BITS | height
                for at in range(ENTRIES):
                    if entry & _HEIGHT > entries[at] & _HEIGHT:
                        entry, entries[at] = np.int64(entries[at]), entry
                lost[word] += (entry & _HEIGHT) ** 2


@compiled
def _correct(rows: WordRows, columns: NDArray[np.int64], steps: Evidence, chance: Evidence) -> None:
    for word in range(len(steps)):
        is_wide = word + 1 < len(rows.wide)
        row = rows.wide[word + 1] if is_wide else rows.narrow[word + 1 - len(rows.wide)]
        for variety in range(len(row) if is_wide else HEAD):
            if columns[variety] >= 0:
                added = np.floor(steps[word, columns[variety]] + chance[word])
                row[variety] = min(max(row[variety] + added, -128), TOP)
        entries = row.view(np.uint16)[HEAD // 2 :]
        for at in range(0 if is_wide else ENTRIES):
            column, height = columns[entries[at] >> HEIGHT_BITS], entries[at] & _HEIGHT
            if height and column >= 0:
                added = np.floor(steps[word, column] / HEIGHT_STEPS + chance[word])
                entries[at] += min(max(height + added, 1), _TALLEST) - height


@inner
def fetch_row(rows: WordRows, row: Any) -> None:
    if row >= len(rows.wide):
        fetch_narrow(rows, row)
    else:
        for line in range(0, rows.wide.shape[1], _LINE):
            prefetch(rows.wide, row * rows.wide.shape[1] + line)


@inner
def fetch_narrow(rows: WordRows, row: Any) -> None:
    prefetch(rows.narrow, max(row - len(rows.wide), 0) * _LINE)


@inner
def add_narrow(rows: WordRows, row: Any, times: Any, sums: NDArray[np.int16]) -> Any:
    """Add how far its entries lie above REST, and return the same for the head."""
    line = rows.narrow[u64(row - len(rows.wide))]
    for four in line.view(np.uint64)[HEAD // 8 :]:
        for at in range(4):
            entry: Any = np.int64(four >> u64(16 * at)) & 0xFFFF
            # An empty entry adds 0 to some place in the head. If all took one, each would wait for the last.
            variety = max(entry >> HEIGHT_BITS, (4 * row + at) & (HEAD - 1))
            sums[u64(variety)] += (entry & _HEIGHT) * (HEIGHT_STEPS * times)
        if not entry:
            break
    return (converted(load(line, 0), i16) - REST) * times
