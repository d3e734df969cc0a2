"""Run an iterator in a background thread, so that reading overlaps with the work on what was read."""

import queue
import threading
from collections.abc import Iterator
from typing import Any, TypeVar

_Item = TypeVar("_Item")
_MOST_WAITING = 4


def prefetch(items: Iterator[_Item]) -> Iterator[_Item]:
    """Yield the same items, and raise any error at its place. The thread starts at the first request."""
    ready: queue.SimpleQueue[Any] = queue.SimpleQueue()
    room: queue.SimpleQueue[bool] = queue.SimpleQueue()

    def take() -> None:
        try:
            while room.get():
                ready.put(next(items))
        except BaseException as ending:
            ready.put(ending)

    for _ in range(_MOST_WAITING):
        room.put(True)
    threading.Thread(target=take, daemon=True).start()  # it may wait for a pipe for ever
    try:
        while not isinstance(item := ready.get(), BaseException):
            room.put(True)
            yield item
        if not isinstance(item, StopIteration):
            raise item
    finally:
        room.put(False)
