"""Write to standard output and standard error."""

import os
import sys

from tweetlang.output.phrases import printable


def write(data: bytes) -> None:
    """Write bytes to standard output without buffering, so that a live pipe is answered line by line."""
    rest = memoryview(data)
    while rest:
        rest = rest[os.write(sys.stdout.fileno(), rest) :]


def show(text: str) -> None:
    """Print text for a person to read. Characters that the terminal's encoding lacks become escapes."""
    encoding = sys.stdout.encoding or "utf-8"
    print(text.encode(encoding, "backslashreplace").decode(encoding), flush=True)


def say(message: str) -> None:
    """Print one line to standard error, with any control characters escaped."""
    print(printable(message), file=sys.stderr)
