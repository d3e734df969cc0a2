"""What the commands write: records, text for a reader, and messages."""

import os
import sys

from tweetlang.output.phrases import printable


def write(data: bytes) -> None:
    """At once, so that a live pipe is answered line by line."""
    rest = memoryview(data)
    while rest:
        rest = rest[os.write(sys.stdout.fileno(), rest) :]


def show(text: str) -> None:
    """Letters that the terminal's encoding lacks are written as escapes."""
    encoding = sys.stdout.encoding or "utf-8"
    print(text.encode(encoding, "backslashreplace").decode(encoding), flush=True)


def say(message: str) -> None:
    print(printable(message), file=sys.stderr)
