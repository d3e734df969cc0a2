"""Lines that say what a long piece of work is doing."""

from __future__ import annotations

import time
from collections.abc import Callable

QUIET = 8.0  # seconds after which there is another line


class Progress:
    """Passes a line on only if nothing has been said for a while, so that quick work stays quiet."""

    def __init__(self, say: Callable[[str], None] | None = None) -> None:
        self._say, self._last = say, time.monotonic()

    def __call__(self, line: str) -> None:
        if self._say and time.monotonic() - self._last >= QUIET:
            self.reset()
            self._say(line)

    def reset(self) -> None:
        self._last = time.monotonic()
