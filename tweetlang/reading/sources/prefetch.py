"""Run an iterator in a background thread, so that reading overlaps with the work on what was read."""

from collections.abc import Iterator
from queue import SimpleQueue
from threading import Thread
from typing import Any, TypeVar

_Item = TypeVar("_Item")
_MOST_WAITING = 4


def prefetch(items: Iterator[_Item]) -> Iterator[_Item]:
    """Yield the same items, and raise any error at its place. The thread starts at the first request."""
    # The thread takes a ticket from `room` for each item that it puts in `ready`. The ticket False stops it.
    ready, room = SimpleQueue[Any](), SimpleQueue[bool]()

    def take() -> None:
        try:
            while room.get():
                ready.put(next(items))
        except BaseException as ending:
            ready.put(ending)

    for _ in range(_MOST_WAITING):
        room.put(True)
    Thread(target=take, daemon=True).start()  # it may wait for a pipe for ever
    try:
        while not isinstance(item := ready.get(), BaseException):
            room.put(True)
            yield item
        if not isinstance(item, StopIteration):
            raise item
    finally:
        room.put(False)
