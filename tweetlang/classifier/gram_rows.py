"""The character n-gram tables with which a `Lexicon`, the naive Bayes model, scores the words that it lacks.

The model's classes are *varieties*: languages, or ways of writing one. An n-gram's *row* holds, for each
variety, the log-probability of its last letter after the others. A word's log-probability is thus the sum of
one row for each letter, and one for its end. For "cat", those are the rows of " c", " ca", " cat" and "cat ",
or of their longest endings that have a row. The values are quantised to bytes, in *steps* of 1/3.

Three things keep the tables small, or let training improve them:

- Each script has its own table. Varieties are grouped in *blocks* of `BLOCK`, and a table has columns only
  for the blocks in which some variety uses the script.
- An n-gram's *parent* is a shorter n-gram with a similar row. A model file stores each row as its difference
  from the parent's, which compresses well.
- A *correction* is a weight that discriminative training adds to an n-gram, for the commonest varieties.
"""

from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from tweetlang.classifier.index import Buckets, gram_row
from tweetlang.classifier.word_rows import HEAD, Bytes
from tweetlang.runtime.jit import compiled, compiled_for_vectors, f32, i16, inner, u64
from tweetlang.runtime.vectors import BLOCK, aligned, converted, load, members, prefetch, repeated
from tweetlang.text.alphabet import SCRIPT, SCRIPT_SHIFT
from tweetlang.text.batch import Points

SCRIPTS = (SCRIPT >> SCRIPT_SHIFT) + 1
STEPS = 3  # The integer steps in one unit of log-odds, for a new lexicon.
SLACK = 0.75  # A number within this many steps of its parent's is made equal to it, so that files compress.
# The columns of `GramRows.tables`: a table's first n-gram and their count, its start, and its row width.
FIRST, COUNT, START, WIDTH = range(4)

# The n-grams that were found in one word, with the shape (n-grams, 2). Column 0 says where an n-gram's row
# starts in the flattened `GramRows.corrections`, and column 1 where it starts in `GramRows.numbers`.
Found = NDArray[np.int64]


class GramRows(NamedTuple):
    """The n-gram tables. N-grams are numbered from 1, table after table."""

    tables: NDArray[np.int64]  # (script, 4): the four columns above. In old models all share a table.
    blocks: NDArray[np.bool_]  # (script, block): whether the script's table has the block.
    numbers: Bytes  # All the rows, end to end.
    parents: Points  # For each n-gram, an earlier one in its table that has a similar row, or 0.
    corrections: Bytes  # (n-gram, HEAD): what training added for the first HEAD varieties. It may be empty.

    def shortest_first(self) -> NDArray[np.int64]:
        """Return the numbers of all n-grams, ordered by their position within their own table.

        Each table begins with its shortest n-grams. They matter most, so the hash index, which drops a key
        if its bucket is full, inserts them first.
        """
        # `firsts` has each table's first n-gram. Subtracting that gives an n-gram's position in its table.
        grams, firsts = np.arange(1, len(self.parents)), np.unique(self.tables[:, FIRST])
        return grams[np.argsort(grams - firsts[firsts.searchsorted(grams, "right") - 1], kind="stable")]

    def columns(self) -> NDArray[np.int64]:
        """Return, as (script, block), where the block starts in a row of the script's table, or -1."""
        return np.where(self.blocks, BLOCK * (np.cumsum(self.blocks != 0, axis=1) - 1), -1)

    def differences(self) -> Bytes:
        """Return each row minus its parent's. A file stores these, as they are mostly zeros."""
        out = self.numbers.copy()
        _add_parents(self.tables, self.parents, self.numbers, -1, out)
        return out

    @classmethod
    def of(cls, tables: Any, blocks: Any, differences: Bytes, parents: Points, corrections: Bytes) -> Self:
        """Rebuild the tables from the `differences` that a file stores."""
        numbers = aligned(len(differences), np.int8)
        numbers[:] = differences
        _add_parents(tables, parents, numbers, 1, numbers)
        return cls(tables, blocks, numbers, parents, corrections)


def pack_grams(
    rows: Bytes, steps: float, order: NDArray[Any], scripts: NDArray[Any], parents: Points, used: NDArray[Any]
) -> tuple[GramRows, NDArray[np.int64]]:
    """Pack a trained spelling model into a table for each script, in the coarser steps of a model file.

    Returns the tables and, for each of their n-grams, its row in `rows`.

    Parameters
    ----------
    rows, steps
        The (n-gram, variety) log-probabilities as integers, and how many of those make one unit.
    order
        The columns of `rows` to keep, in the order in which the tables will have them.
    scripts, parents
        Each n-gram's script and parent. An n-gram whose script is 0, meaning none, is left out.
    used
        (script, variety): whether the variety uses the script.
    """
    # Sort the n-grams by script, number them from 1 in that order, and renumber their parents to match.
    kept = np.argsort(scripts, kind="stable")[np.count_nonzero(scripts == 0) :]
    new_ids = np.zeros(len(rows), np.int32)
    new_ids[kept] = 1 + np.arange(len(kept))
    own_parents = np.r_[np.int32(0), new_ids[parents[kept]]]
    # A script's table has the first block, and every block in which some variety uses the script.
    blocks = np.logical_or.reduceat(used, np.arange(0, len(order), BLOCK), axis=1)
    blocks[:, 0] = True
    counts, widths = np.bincount(scripts[kept], minlength=SCRIPTS), BLOCK * blocks.sum(axis=1)
    sizes = counts * widths
    tables = np.column_stack([1 + counts.cumsum() - counts, counts, sizes.cumsum() - sizes, widths])
    out = aligned(sizes.sum(), np.int8)
    # Fill each script's table. `has` marks its blocks, and `columns` lists the columns of `rows` in those.
    for (first, count, start, width), has in zip(tables, blocks, strict=True):
        columns = order[np.repeat(has, BLOCK)[: len(order)]]
        table = out[start : start + count * width].reshape(count, width)
        # For each row of this table: its row in `rows`, and its parent's row in the table.
        grams, parent_rows = kept[first - 1 :], own_parents[first : first + count] - first
        _round(rows, grams, columns, STEPS / steps, parent_rows, np.empty(len(columns), np.float32), table)
    return GramRows(tables, blocks, out, own_parents, np.zeros((0, HEAD), np.int8)), kept


@compiled_for_vectors
def _round(rows: Bytes, grams: Any, columns: Any, scale: Any, parents: Any, changes: Any, out: Bytes) -> None:
    """Write `scale * rows[grams][:, columns]` to the table `out`, rounded to whole steps.

    Only differences within a row matter, so each row is first shifted to match its parent as closely as it
    can. `parents` has each row's parent as a row of `out`, or a negative number for none. `changes` is
    scratch space, with a number for each column.
    """
    for at in range(len(out)):
        # A row without a parent is compared with its own row of `out`, which is still all zeros.
        row, own, parent = rows[grams[at]], out[at], out[parents[at] if parents[at] >= 0 else at]
        for place in range(len(columns)):
            changes[place] = row[u64(columns[place])] * f32(scale) - f32(parent[place])
        shift, reach = f32(0), f32(128)
        while reach > 0.1:  # Find the median change by bisection.
            above = f32(0)
            for place in range(len(changes)):
                above += f32(changes[place] > shift)
            reach /= f32(2)
            shift += reach if 2 * above > len(changes) else -reach
        # Round each remaining difference from the parent, drop those within SLACK, and clip to an int8.
        for place in range(len(changes)):
            change = changes[place] - shift
            own[place] = min(max(parent[place] + np.rint(change) * (abs(change) > SLACK), -128), 127)


@compiled
def _add_parents(tables: NDArray[np.int64], parents: Points, numbers: Bytes, times: int, out: Bytes) -> None:
    """Add `times` its parent's row in `numbers` to each n-gram's row in `out`."""
    done = 0  # Scripts may share a table, whose rows must be changed only once.
    for table in tables:
        for gram in range(max(table[FIRST], done), table[FIRST] + table[COUNT]):
            if table[FIRST] <= parents[gram] < gram:
                own, parent = out[_start(table, gram) :], numbers[_start(table, parents[gram]) :]
                for at in range(table[WIDTH]):
                    own[u64(at)] += np.int8(times) * parent[u64(at)]
            done = gram + 1


@inner
def _start(table: NDArray[np.int64], gram: Any) -> Any:
    """Return the position of an n-gram's row in `GramRows.numbers`."""
    return table[START] + (gram - table[FIRST]) * table[WIDTH]


@inner
def script_of(word: Points) -> Any:
    """Return the number of a word's script."""
    return u64((word[0] & SCRIPT) >> SCRIPT_SHIFT)


@inner
def find_grams(rows: GramRows, index: Buckets, word: Points, order: int, grams: Found) -> int:
    """Find the longest known n-gram at each letter and at the word's end, and return how many were found.

    `order` is the greatest length of an n-gram. The positions of their rows are written to `grams`.
    """
    table, count = rows.tables[script_of(word)], 0
    for at in range(len(word) + 1):
        gram = gram_row(index, word, at, order)
        grams[u64(count), 0], grams[u64(count), 1] = gram * HEAD, _start(table, gram)
        # Keep the entry only if the n-gram is in this script's table. One unsigned comparison tests both
        # bounds.
        count += u64(gram - table[FIRST]) < u64(table[COUNT])
    return count


@inner
def fetch_spelling(rows: GramRows, grams: Found, columns: NDArray[np.int64], blocks: Any) -> None:
    """Prefetch some blocks of the n-grams' rows, and their corrections, into the processor's cache.

    `blocks` is a bit set, and `columns` is the row of `GramRows.columns()` for the n-grams' script.
    """
    for block in members(blocks):
        for at in range(len(grams) if columns[u64(block)] >= 0 else 0):
            prefetch(rows.numbers, grams[u64(at), 1] + columns[u64(block)])
    for at in range(len(grams) if len(rows.corrections) else 0):
        prefetch(rows.corrections, grams[u64(at), 0])


@inner
def sum_blocks(numbers: Bytes, starts: NDArray[np.int64], column: int) -> Any:
    """Add up the block that begins at `column` in each of the rows that have these starts."""
    sums = repeated(i16(0))
    for at in range(len(starts)):
        sums = sums + converted(load(numbers, starts[u64(at)] + column), i16)
    return sums
