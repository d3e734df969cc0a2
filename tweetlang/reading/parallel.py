"""Share the lines of a large JSON lines file between processes, keeping their order."""

import gc
import multiprocessing
import os
import queue
import signal
import sys
import threading
from collections.abc import Iterator
from functools import cached_property
from itertools import accumulate
from multiprocessing.process import BaseProcess
from pathlib import Path
from typing import IO, Any

import msgspec

from tweetlang.reading.envelopes import Extractor
from tweetlang.reading.json_lines import parse_lines
from tweetlang.reading.records import MAX_RECORD_BYTES, Batch, Fields
from tweetlang.runtime.errors import TweetlangError

SMALLEST_SHARED_BYTES = 64 * 2**20
SPAN_BYTES = 2**21
_SPANS_AHEAD = 256
"""Enough for the workers to stay busy while the model loads. Only posts wait, not their whole lines."""


def is_worth_sharing(path: Path) -> bool:
    return path.stat().st_size >= SMALLEST_SHARED_BYTES


def read_json_lines_in_parallel(path: Path, fields: Fields, workers: int) -> Iterator[Batch]:
    context: Any = multiprocessing.get_context("fork" if sys.platform == "linux" else "spawn")
    starts = range(0, path.stat().st_size, SPAN_BYTES)
    queues = [context.Queue(max(2, _SPANS_AHEAD // workers)) for _ in range(workers)]
    processes = [
        context.Process(target=_work, args=(path, starts[turn::workers], fields, results), daemon=True)
        for turn, results in enumerate(queues)
    ]
    for process in processes:
        process.start()
    try:
        with path.open("rb") as file:
            first_line = 1
            for turn in range(len(starts)):
                batch, bounds = _next_batch(queues[turn % workers], processes[turn % workers], path)
                batch.first_line, batch.lines = first_line, _LinesOnDisk(file, bounds)
                first_line += len(bounds) - 1
                yield batch
    finally:
        for process in processes:
            process.kill()
            process.join()


class _LinesOnDisk:
    """Reading the lines again, if they are wanted at all, is cheaper than sending them between processes."""

    def __init__(self, file: IO[bytes], bounds: list[int]) -> None:
        self._file, self._bounds = file, bounds

    def __getitem__(self, line: int) -> memoryview:
        start = self._bounds[0]
        return self._span[self._bounds[line] - start : self._bounds[line + 1] - start]

    @cached_property
    def _span(self) -> memoryview:
        self._file.seek(self._bounds[0])
        return memoryview(self._file.read(self._bounds[-1] - self._bounds[0]))


def _lines_starting_in_span(file: IO[bytes], start: int, buffer: bytearray) -> tuple[list[Any], list[int]]:
    """The lines, as views of `buffer`, and the offsets that bound them. Only the last can pass the limit."""
    file.seek(max(start - 1, 0))
    if start:
        file.readline(SPAN_BYTES + 1)
    first = file.tell()
    view = memoryview(buffer)[: max(start + SPAN_BYTES - first, 0)]
    size = file.readinto(view)  # type: ignore[attr-defined]
    lines: list[Any] = []
    at = 0
    while end := buffer.find(b"\n", at, size) + 1:
        lines.append(view[at:end])
        at = end
    if at < size:
        lines.append(bytes(view[at:size]) + file.readline(MAX_RECORD_BYTES + 1))
    return lines, list(accumulate(map(len, lines), initial=first))


def _next_batch(results: Any, process: BaseProcess, path: Path) -> tuple[Batch, list[int]]:
    while True:
        was_alive = process.is_alive()
        try:
            return msgspec.json.decode(results.get(timeout=1), type=tuple[Batch, list[int]])
        except queue.Empty:
            if not was_alive:
                raise TweetlangError(f"A process reading {path} stopped. Try again with --jobs 1.") from None


def _work(path: Path, starts: range, fields: Fields, results: Any) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    gc.freeze()
    if hasattr(os, "nice"):
        os.nice(3)  # the parent scores and writes for every worker, so it goes first
    threading.Thread(target=_exit_with_parent, daemon=True).start()
    extractor, buffer = Extractor(fields), bytearray(SPAN_BYTES)
    with path.open("rb") as file:
        for start in starts:
            lines, bounds = _lines_starting_in_span(file, start, buffer)
            batch = parse_lines(lines, extractor)
            batch.lines = ()
            results.put(msgspec.json.encode((batch, bounds)))


def _exit_with_parent() -> None:
    if parent := multiprocessing.parent_process():
        parent.join()
        os._exit(1)
