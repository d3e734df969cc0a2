"""Run an iterator in a background thread, so that reading overlaps with the work on what was read.

The thread stays at most a few items ahead, so memory is bounded.
"""

from collections.abc import Iterator
from itertools import chain
from queue import SimpleQueue
from threading import Thread
from typing import Any, TypeVar

_Item = TypeVar("_Item")
_MOST_WAITING = 4


def prefetch(items: Iterator[_Item]) -> Iterator[_Item]:
    """Yield the same items, and raise any error at its place. The thread starts at the first request."""
    # The thread puts the first few items in `ready` at once. Before each later one it waits for a True in
    # `room`, which says that an item was taken. A False there stops it.
    ready, room = SimpleQueue[Any](), SimpleQueue[bool]()

    def take() -> None:
        try:
            for _ in chain(range(_MOST_WAITING), iter(room.get, False)):
                ready.put(next(items))
        except BaseException as ending:
            ready.put(ending)

    Thread(target=take, daemon=True).start()  # It may wait for a pipe for ever.
    try:
        while not isinstance(item := ready.get(), BaseException):
            room.put(True)
            yield item
        if not isinstance(item, StopIteration):
            raise item
    finally:
        room.put(False)
