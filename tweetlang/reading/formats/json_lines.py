"""One JSON record a line."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from typing import TYPE_CHECKING

from tweetlang.reading import fast
from tweetlang.reading.platforms.decoding import decode
from tweetlang.reading.platforms.envelopes import Extractor
from tweetlang.reading.records import Batch, Options
from tweetlang.reading.sources.lines import Block

if TYPE_CHECKING:
    from tweetlang.reading.fast.planning import Planner


def read_json_lines(blocks: Iterable[Block], options: Options) -> Iterator[Batch]:
    extractor, planner, size, line = Extractor(options), None, 0, 1
    for first, data, at, end in blocks:
        size += len(data)
        if not planner and options.fast and size >= fast.SMALLEST_BYTES:
            planner = _planner(extractor, options)
        batch = planner.start(data) if planner else Batch()
        extractor.add_encoded(batch, line, first, is_whole_line=True)
        line += 1
        while True:
            if planner:
                at, line = planner.skip(at, line)
            if at >= end:
                break
            stop = data.index(b"\n", at) + 1
            extractor.add_encoded(batch, line, data[at:stop], is_whole_line=True)
            if planner:
                planner.learn(stop)
            at, line = stop, line + 1
        yield planner.finish() if planner else batch


def _planner(extractor: Extractor, options: Options) -> Planner:
    from tweetlang.reading.fast.planning import Planner
    from tweetlang.reading.platforms.looks import Looks

    def trial(data: bytes, is_narrowed: bool) -> Batch:
        batch, (value,) = Batch(), decode(data)
        extractor.add(batch, 0, looks.only(value) if is_narrowed else value, data)
        return batch

    looks = Looks(extractor)
    return Planner(options, looks, trial)
