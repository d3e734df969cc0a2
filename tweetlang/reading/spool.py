"""Set objects aside in a temporary file. Posts wait here because the input's last line may delete any."""

import pickle
from collections.abc import Iterator
from tempfile import SpooledTemporaryFile
from typing import Any

from tweetlang.runtime.errors import TweetlangError

_IN_MEMORY = 2**23  # bytes; more than this moves to a file that has no name, and vanishes with the process


class Spool(SpooledTemporaryFile[bytes]):
    """A list of objects that lives on disk. It can be iterated over any number of times."""

    def __init__(self) -> None:
        super().__init__(_IN_MEMORY, buffering=2**20)
        self.count = 0

    def append(self, item: object) -> None:
        """Add an object at the end. All appending must be done before iterating."""
        try:
            pickler = pickle.Pickler(self, pickle.HIGHEST_PROTOCOL)
            pickler.fast = True  # nothing here is shared or circular, so objects need not be tracked
            pickler.dump(item)
        except OSError as error:
            problem = f"Cannot put the posts aside in a temporary file: {error.strerror or error}."
            raise TweetlangError(f"{problem} Name another folder in TMPDIR.") from error
        self.count += 1

    def __iter__(self) -> Iterator[Any]:
        self.seek(0)
        return (pickle.load(self) for _ in range(self.count))
