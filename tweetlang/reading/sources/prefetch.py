"""Take the next items of an iterator in a thread, while the caller works on the last."""

import queue
import threading
from collections.abc import Iterator
from typing import Any, TypeVar

_Item = TypeVar("_Item")
_MOST_WAITING = 4


def prefetch(items: Iterator[_Item]) -> Iterator[_Item]:
    """The same items, and any error in its place. Nothing is taken before the first is asked for."""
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
