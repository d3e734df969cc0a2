"""Write to standard output and standard error."""

import os
import sys

from tweetlang.output.phrases import printable


def write(data: bytes, descriptor: int | None = None) -> None:
    """Write bytes to a file, by default standard output. Without a buffer, a live pipe is not held up."""
    while data:  # The system may take only some of the bytes.
        data = data[os.write(descriptor or sys.stdout.fileno(), data) :]


def show(text: str) -> None:
    """Print text for a person to read. Characters that the terminal's encoding lacks become escapes."""
    encoding = sys.stdout.encoding or "utf-8"
    print(text.encode(encoding, "backslashreplace").decode(encoding), flush=True)


def say(message: str) -> None:
    """Print one line to standard error, with any control characters escaped."""
    print(printable(message), file=sys.stderr)
