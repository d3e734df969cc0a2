"""The posts of a source as a series of tables, for work that needs labels and may not hold them all."""

from __future__ import annotations

from collections import deque
from collections.abc import Iterator

import numpy as np
import polars as pl
from numpy.typing import NDArray

from tweetlang.reading.corpus import Gathering
from tweetlang.reading.records import Options
from tweetlang.reading.sources.files import Source

REMEMBERED_PARTS = 128  # of about 65,000 posts each, in which a repeat is still known for one


class Parts(Gathering):
    """Yields what `read_posts` gives, a part at a time. `report` is complete after the last.

    A deletion or an edit reaches only the posts of its own part.
    """

    def __init__(self, source: Source, options: Options) -> None:
        super().__init__(source, options)
        self._earlier: deque[NDArray[np.uint64]] = deque(maxlen=REMEMBERED_PARTS)

    def __iter__(self) -> Iterator[pl.DataFrame]:
        parts = 0
        for batch in self.stream:
            self.add(batch)
            if self.has_full_part:
                yield self.take()
                parts += 1
        self.report.streamed = parts + self.has_posts > 1 and self.report.deletions + self.report.edits > 0
        if self.has_posts or not self.count:  # `take` refuses a source without posts
            yield self.take()
        self.complete_report()

    def stored(self, part: pl.DataFrame) -> pl.DataFrame:
        marks = part.select(
            pl.struct(pl.coalesce("uri", "id"), "text_hash", "author", "version").hash()
        ).to_series()
        ordered, firsts = np.unique(marks.to_numpy(), return_index=True)
        is_new = np.ones(len(ordered), bool)
        for earlier in self._earlier:
            is_new &= earlier.take(np.searchsorted(earlier, ordered), mode="clip") != ordered
        self._earlier.append(ordered)
        self.report.repeats += len(part) - int(is_new.sum())
        return part[np.sort(firsts[is_new])]
