"""Set objects aside in a temporary file, and read them back later.

The reader uses this for the posts of a large input. They must wait until the input has ended, because its
last line may be an event that deletes any of them.
"""

import pickle
from collections.abc import Iterator
from tempfile import SpooledTemporaryFile
from typing import Any

from tweetlang.runtime.errors import TweetlangError

_IN_MEMORY = 2**23
"""Beyond this many bytes, the objects move to a file that has no name and vanishes with the process."""


class Spool(SpooledTemporaryFile[bytes]):
    """A list of objects that lives on disk. It can be iterated over any number of times."""

    def __init__(self) -> None:
        super().__init__(_IN_MEMORY)
        self.count = 0

    def append(self, item: object) -> None:
        """Add an object at the end. All appending must be done before iterating."""
        try:
            pickler = pickle.Pickler(self, pickle.HIGHEST_PROTOCOL)
            pickler.fast = True  # Nothing here is circular, so pickle need not remember what it has seen.
            pickler.dump(item)
        except OSError as error:
            problem = f"Cannot put the posts aside in a temporary file: {error.strerror or error}."
            raise TweetlangError(f"{problem} Name another folder in TMPDIR.") from error
        self.count += 1

    def __iter__(self) -> Iterator[Any]:
        self.seek(0)
        return (pickle.load(self) for _ in range(self.count))
