"""Share the lines of a large JSON lines file between processes, keeping their order."""

import io
import multiprocessing
import os
import queue
import signal
import sys
import threading
from collections.abc import Iterator
from multiprocessing.process import BaseProcess
from pathlib import Path
from typing import IO, Any

import msgspec

from tweetlang.errors import TweetlangError
from tweetlang.reading.envelopes import Extractor
from tweetlang.reading.json_lines import parse_lines
from tweetlang.reading.records import MAX_RECORD_BYTES, Batch, Fields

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
            for turn, start in enumerate(starts):
                batch = _next_batch(queues[turn % workers], processes[turn % workers], path)
                batch.first_line, batch.lines = first_line, _lines_starting_in_span(file, start)
                first_line += len(batch.lines)
                yield batch
    finally:
        for process in processes:
            process.kill()
            process.join()


def _lines_starting_in_span(file: IO[bytes], start: int) -> list[bytes]:
    file.seek(max(start - 1, 0))
    if start:
        file.readline(SPAN_BYTES + 1)
    lines = io.BytesIO(file.read(max(start + SPAN_BYTES - file.tell(), 0))).readlines()
    if lines and not lines[-1].endswith(b"\n"):
        lines[-1] += file.readline(MAX_RECORD_BYTES)
    return lines


def _next_batch(results: Any, process: BaseProcess, path: Path) -> Batch:
    while True:
        was_alive = process.is_alive()
        try:
            return msgspec.json.decode(results.get(timeout=1), type=Batch)
        except queue.Empty:
            if not was_alive:
                raise TweetlangError(f"A process reading {path} stopped. Try again with --jobs 1.") from None


def _work(path: Path, starts: range, fields: Fields, results: Any) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=_exit_with_parent, daemon=True).start()
    extractor = Extractor(fields)
    with path.open("rb") as file:
        for start in starts:
            results.put(msgspec.json.encode(parse_lines(_lines_starting_in_span(file, start), extractor)))


def _exit_with_parent() -> None:
    if parent := multiprocessing.parent_process():
        parent.join()
        os._exit(1)
