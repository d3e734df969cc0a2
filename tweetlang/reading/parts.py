"""The posts of a source as a series of tables, for work that needs labels and may not hold them all."""

from __future__ import annotations

from collections import Counter, deque
from collections.abc import Iterator

import numpy as np
import polars as pl
from numpy.typing import NDArray

from tweetlang.reading.corpus import Gathering, Kind, _complete
from tweetlang.reading.files import Source
from tweetlang.reading.formats import Options
from tweetlang.reading.report import Report

REMEMBERED_PARTS = 128  # of about 65,000 posts each, in which a repeat is still known for one


class Parts(Gathering):
    """Yields what `read_posts` gives, a part at a time. `report` is complete after the last."""

    def __init__(self, source: Source, options: Options) -> None:
        super().__init__(source, options)
        self._earlier: deque[NDArray[np.uint64]] = deque(maxlen=REMEMBERED_PARTS)
        self._counts: Counter[int] = Counter()
        self._given = 0

    def __iter__(self) -> Iterator[pl.DataFrame]:
        for batch in self.stream:
            self.add(batch)
            if self._parts:
                yield self._take()
        if self._waiting or not self.count:
            yield self._take()
        counts = Counter({Kind._make(kind): self._counts[number] for kind, number in self._kinds.items()})
        _complete(self.report, +counts, self._fields_of_other_classes(counts))
        self.report.posts, self.report.repeats = self._given, self.count - self._given

    def stored(self, part: pl.DataFrame) -> pl.DataFrame:
        marks = part.select(pl.struct(pl.coalesce("uri", "id"), "text_hash").hash()).to_series()
        ordered, firsts = np.unique(marks.to_numpy(), return_index=True)
        is_new = np.ones(len(ordered), bool)
        for earlier in self._earlier:
            is_new &= earlier.take(np.searchsorted(earlier, ordered), mode="clip") != ordered
        self._earlier.append(ordered)
        part = part[np.sort(firsts[is_new])]
        self._counts.update(dict(part["kind"].value_counts().rows()))
        return part

    def _take(self) -> pl.DataFrame:
        whole, self.report = self.report, Report() if self.count else self.report
        posts = self.finish()
        whole.shared_ids += self.report.shared_ids
        whole.repeats_with_other_text += self.report.repeats_with_other_text
        self.report, self._given = whole, self._given + len(posts)
        return posts
