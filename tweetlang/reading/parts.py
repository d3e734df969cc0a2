"""The posts of a source as a series of tables, for work that needs labels and may not hold them all."""

from __future__ import annotations

from collections import deque
from collections.abc import Iterator

import numpy as np
import polars as pl
from numpy.typing import NDArray

from tweetlang.reading.corpus import Gathering
from tweetlang.reading.files import Source
from tweetlang.reading.formats import Options

REMEMBERED_PARTS = 128  # of about 65,000 posts each, in which a repeat is still known for one


class Parts(Gathering):
    """Yields what `read_posts` gives, a part at a time. `report` is complete after the last."""

    def __init__(self, source: Source, options: Options) -> None:
        super().__init__(source, options)
        self._earlier: deque[NDArray[np.uint64]] = deque(maxlen=REMEMBERED_PARTS)

    def __iter__(self) -> Iterator[pl.DataFrame]:
        for batch in self.stream:
            self.add(batch)
            if self.has_full_part:
                yield self.take()
        if self.has_posts or not self.count:  # `take` refuses a source without posts
            yield self.take()
        self.complete_report()

    def stored(self, part: pl.DataFrame) -> pl.DataFrame:
        marks = part.select(pl.struct(pl.coalesce("uri", "id"), "text_hash").hash()).to_series()
        ordered, firsts = np.unique(marks.to_numpy(), return_index=True)
        is_new = np.ones(len(ordered), bool)
        for earlier in self._earlier:
            is_new &= earlier.take(np.searchsorted(earlier, ordered), mode="clip") != ordered
        self._earlier.append(ordered)
        self.report.repeats += len(part) - int(is_new.sum())
        return part[np.sort(firsts[is_new])]
