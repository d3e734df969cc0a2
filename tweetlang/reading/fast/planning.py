"""Runs the kernel over a block, and answers its questions by asking the rules."""

from __future__ import annotations

import json
import re
from collections import Counter
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

from tweetlang.output.tables import unguarded
from tweetlang.reading.fast import kernels as k
from tweetlang.reading.fast.columns import Cells, FastBatch
from tweetlang.reading.fast.scanning import Dialect, scan_csv, scan_json
from tweetlang.reading.platforms.looks import Looks
from tweetlang.reading.platforms.values import MISSING_MARKS
from tweetlang.reading.records import Batch, Header, Options

_MARKER = re.compile(r"73519(\d{3})62")
_MOST_SIGHTINGS, _MOST_NEW_KEYS, _PLAN_STEPS = 4, 100, 2**18
_NO_WORD = np.zeros(8, np.uint8)

Trial = Callable[[bytes, bool], Batch]
"""What the rules make of one row. If the second argument is true, they see only what `Looks` admits."""


class Planner:
    """For the JSON lines of a file, or the rows below one header."""

    def __init__(self, options: Options, looks: Looks, trial: Trial, header: Header | None = None) -> None:
        self._roles, self._has_records = options.roles, options.records
        self._looks, self._trial, self._header = looks, trial, header
        self._scan = partial(scan_json)
        if header:
            columns = np.array([self._look(name.strip()) for name in header.names])
            id_column = -1 if header.id_column is None else header.id_column
            dialect = Dialect(
                columns, ord(header.delimiter), header.text_column, id_column, header.guard, options.records
            )
            self._scan = partial(scan_csv, dialect)
        shapes = 8, (k.SLOTS, 2), _PLAN_STEPS, (k.MOST_VALUES + 1, 3), 64
        self._work = k.Work._make([*(np.zeros(shape, np.int64) for shape in shapes), *self._room(0)])
        self._counts: dict[int, Counter[str]] = {}
        """What each use of a plan adds to a batch's."""
        self._forget()

    def start(self, data: bytes) -> FastBatch:
        """The batch for a block, to which the caller adds the rows that `skip` stops at."""
        self._bytes, self._data = data, np.frombuffer(data, np.uint8)
        self._limit = data.rfind(b"\n", 0, max(len(data) - k.MARGIN, 0)) + 1
        if len(data) // 8 >= len(self._work.stops):
            self._work = k.Work._make([*self._work[:5], *self._room(len(data) * 9 // 8)])
        self._work.state[:], self._work.stops[: len(data) // 8 + 8] = 0, 0xFF
        self._batch = FastBatch(header=self._header)
        return self._batch

    def skip(self, at: int, line: int) -> tuple[int, int]:
        """Take rows from this place and line on. Returns those of the first row that is left."""
        state = self._work.state
        state[k.AT], state[k.LINE] = at, line
        for _ in range(_MOST_NEW_KEYS):
            if (reason := self._scan(self._data, self._limit, self._work)) != k.NEW_KEY:
                break
            start, end, _ = self._work.values[0]
            self._remember(self._look(json.loads(self._bytes[start:end])))
        self._is_new = reason == k.NEW_PATTERN
        return int(state[k.AT]), int(state[k.LINE])

    def learn(self, end: int) -> None:
        """From the row that `skip` stopped at, which ends here. A pattern that is met once needs no plan."""
        if not self._is_new:
            return
        self._sightings[pattern := int(self._work.state[k.HASH])] += 1
        if self._sightings[pattern] > 1 and (plan := self._plan(int(self._work.state[k.AT]), end)):
            steps, counts = plan
            self._work.plans[self._size : self._size + len(steps)] = steps
            self._counts[self._size] = counts
            self._size += len(steps)
            self._remember(self._size - len(steps))
        elif self._sightings[pattern] >= _MOST_SIGHTINGS:
            self._remember(k.SLOW)
        if len(self._sightings) > k.SLOTS or self._size > _PLAN_STEPS // 2:
            self._forget()

    def finish(self) -> FastBatch:
        self._count_uses()
        state = self._work.state
        posts, out = self._work.posts[: state[k.POSTS]], self._work.out[: state[k.SIZE] + k.MARGIN].copy()
        cells = {
            role: Cells.within(out, posts[:, 3 + n], posts[:, 4 + n]) for n, role in enumerate(self._roles)
        }
        if self._has_records:
            cells["record"] = Cells.within(out if self._header else self._data, posts[:, 1], posts[:, 2])
        self._batch.take(posts[:, 0], cells)
        return self._batch

    def _room(self, size: int) -> tuple[Any, ...]:
        posts = np.empty((size // 16, 4 + len(self._roles)), np.int64)
        return np.empty(size // 8 + 8, np.uint8), np.empty(6 * size, np.uint8), posts

    def _look(self, key: str) -> int:
        looks = self._looks
        if not looks.at(key):
            return k.IGNORED
        depth = k.LITERAL | k.WHOLE if looks.inside(key) else k.LITERAL if looks.at_value(key) else k.FREE
        return depth | (k.ANYWHERE if looks.anywhere(key) else 0)

    def _remember(self, meaning: int) -> None:
        """For the hash that the kernel asked about."""
        k.remember(self._work.table, self._work.state[k.HASH], meaning, _NO_WORD, 0)
        self._entries += 1
        if self._entries > k.SLOTS // 2:
            self._forget()

    def _count_uses(self) -> None:
        for plan, counts in self._counts.items():
            for name, count in counts.items():
                self._batch.counts[name] += count * int(self._work.plans[plan])
            self._work.plans[plan] = 0

    def _forget(self) -> None:
        self._count_uses()
        self._work.table[:] = 0
        self._sightings, self._entries, self._size = Counter[int](), 0, k.SLOW + 1
        self._work.plans[:], self._counts = 0, {}
        words = [(spelling, k.WORD) for word in MISSING_MARKS for spelling in (word, json.dumps(word)[1:-1])]
        names = self._looks.header_words(self._header.names[: k.SLOTS // 8]) if self._header else ()
        for word, kind in [*words, *((name, k.NAME) for name in names)]:
            padded = np.frombuffer(bytearray(word.encode(errors="replace") + bytes(8)), np.uint8)
            k.remember(self._work.table, 0, 1, padded, kind)

    def _plan(self, start: int, end: int) -> tuple[list[int], Counter[str]] | None:
        """Ask about the row with a marker for each value, and see where the markers turn up.

        The plan stands only if it gives for the real row what the rules give.
        """
        pieces, values, at = [], [], start
        spans = self._work.values[: self._work.state[k.VALUES]].tolist()
        for number, (first, last, kind) in enumerate(spans):
            pieces += [self._bytes[at:first], b"73519%03d62" % number, b".015625" * (kind == k.NUMBER)]
            values.append(self._value(self._bytes[first:last]))
            at = last
        marked = self._trial(b"".join([*pieces, self._bytes[at:end]]), True)
        real = self._trial(self._bytes[start:end], False)
        if not (self._is_simple(real) and self._is_simple(marked) and marked.counts == real.counts):
            return None
        steps = [0, len(self._roles) * len(real.posts)]
        for role in self._roles if real.posts else ():
            parts = _MARKER.split(marked.posts[0].values.get(role) or "")
            if any(int(number) >= len(values) for number in parts[1::2]):
                return None
            filled = "".join(values[int(part)] if n % 2 else part for n, part in enumerate(parts))
            if filled != (real.posts[0].values.get(role) or ""):
                return None
            for n, part in enumerate(parts):
                steps += [int(part)] if n % 2 else [-2 - byte for byte in part.encode()]
            steps.append(k.END)
        return (steps, +real.counts) if len(steps) < _PLAN_STEPS // 4 else None

    def _value(self, raw: bytes) -> str:
        return unguarded(raw.decode().replace('""', '"')) if self._header else json.loads(b'"%b"' % raw)

    def _is_simple(self, batch: Batch) -> bool:
        """Whether the row was one public post that is written as it came, or else one notice."""
        is_odd = batch.unreadable or batch.counts["private"] or batch.counts["rounded_ids"]
        if is_odd or len(batch.posts) + batch.counts["notices"] != 1:
            return False
        if not batch.posts:
            return not (batch.deletions and "uri" in self._roles)
        post = batch.posts[0]
        return isinstance(post.record, bytes | list) and not post.is_mended
