"""Print a status line now and then during long work."""

import threading
import time
from collections.abc import Callable

QUIET = 8.0  # The seconds between lines, so that quick work prints nothing.


class Progress:
    """A context manager whose thread passes the current step to `say` every QUIET seconds.

    Call the object with a description, such as "reading posts", to set the current step.
    """

    def __init__(self, say: Callable[[str], None] | None = None, doing: str = "working") -> None:
        self._say, self._doing, self._ended = say, doing, threading.Event()
        self._start = self._last = time.monotonic()
        self._thread = threading.Thread(target=self._keep_saying, daemon=True)

    def __call__(self, doing: str) -> None:
        self._doing = doing

    def __enter__(self) -> "Progress":
        self._thread.start()
        return self

    def __exit__(self, *_: object) -> None:
        self._ended.set()
        self._thread.join()

    def reset(self) -> None:
        """Restart the wait for the next line, because something else has just been printed."""
        self._last = time.monotonic()

    def _keep_saying(self) -> None:
        while self._say and not self._ended.wait(1):
            if time.monotonic() - self._last >= QUIET:
                self.reset()
                self._say(f"{self._last - self._start:.0f} s: {self._doing}")
