"""A disk cache for the results of slow training steps.

An entry is a dict of NumPy arrays. Its key covers the step's inputs and the code that computed it, so an
entry is never stale, and the cache can be deleted at any time.
"""

import hashlib
import os
import sys
import uuid
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from importlib.metadata import version
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

Arrays = dict[str, NDArray[Any]]

# The libraries whose versions can change what is read, and what is learned.
_LIBRARIES = (
    *("ftfy", "langcodes", "language_data", "msgspec", "openpyxl", "pyarrow", "selectolax"),
    *("numba", "numpy", "polars", "regex", "scipy", "vowpalwabbit"),
)
_USER_LIMIT = 512 * 1024**2  # The most bytes in the user's cache folder.


def digest(*parts: Any) -> str:
    """Return a hash of bytes, arrays, and any other values that their `repr` describes fully."""
    total = hashlib.sha256()
    for part in parts:
        data = part.tobytes() if hasattr(part, "tobytes") else part
        total.update(hashlib.sha256(data if type(data) is bytes else repr(data).encode()).digest())
    return total.hexdigest()[:32]


@cache
def code_version(packages: tuple[str, ...] = ("",)) -> str:
    """Return a hash of the source of these subpackages (by default all), and of the libraries' versions."""
    folders = (Path(__file__).parents[1] / package for package in packages)
    paths = (path for folder in folders for path in sorted(folder.rglob("*")))
    sources = [path.read_bytes() for path in paths if path.suffix in (".py", ".tsv", ".xz")]
    return digest(*sources, sys.version_info[:2], *map(version, _LIBRARIES))


class Cache:
    """Stores dicts of arrays by key, and evicts the least recently used. Without a folder it stores nothing.

    An entry is ignored once the source of any of the tweetlang `packages` has changed. "" means all of them.
    """

    def __init__(
        self, folder: Path | None = None, limit_bytes: int = 2 * 1024**3, packages: tuple[str, ...] = ("",)
    ) -> None:
        self.folder, self.limit_bytes, self._packages = folder, limit_bytes, packages

    def remember(self, key: str, compute: Callable[[], Arrays]) -> Arrays:
        """Return the stored entry, or else compute and store it."""
        if (arrays := self.get(key)) is None:
            self.put(key, arrays := compute())
        return arrays

    def get(self, key: str) -> Arrays | None:
        """Return the entry, or None if it is missing or damaged."""
        if self.folder is None:
            return None
        path = self._path(self.folder, key)
        try:
            with path.open("rb") as file, np.load(file, allow_pickle=False) as entry:
                arrays = dict(entry)
            # A damaged zip file can silently lose arrays, so `put` also stores the list of their names.
            if arrays.pop("names").tolist() != list(arrays):
                return None
        except Exception:  # Damage shows as any of a dozen exceptions, and each means "compute it again".
            return None
        with suppress(OSError):
            # Mark the entry as recently used, since `_trim` evicts by modification time.
            os.utime(path)
        return arrays

    def put(self, key: str, arrays: Arrays) -> None:
        """Store an entry. A failure to write is ignored, as it only makes a later run slower."""
        if self.folder is None:
            return
        draft = self.folder / f"{uuid.uuid4().hex}.part"
        with suppress(OSError):
            self.folder.mkdir(parents=True, exist_ok=True)
            try:
                with draft.open("wb") as file:
                    np.savez(file, allow_pickle=False, names=np.array(list(arrays)), **arrays)
                draft.replace(self._path(self.folder, key))
            finally:
                draft.unlink(missing_ok=True)
            self._trim(self.folder)

    def _path(self, folder: Path, key: str) -> Path:
        """Return an entry's file, whose name is a hash of both the key and the version of the code."""
        return folder / f"{digest(key, code_version(self._packages))}.npz"

    def _trim(self, folder: Path) -> None:
        """Delete the oldest files beyond the size limit, including unfinished ones of killed processes."""
        entries = [(path.stat(), path) for path in folder.iterdir() if path.suffix in (".npz", ".part")]
        size = 0
        for stat, path in sorted(entries, key=lambda entry: -entry[0].st_mtime):
            size += stat.st_size
            if size > self.limit_bytes:
                path.unlink(missing_ok=True)


def user_cache() -> Cache:
    """Return the cache in the user's cache folder, for results that are the same in every project."""
    from platformdirs import user_cache_path

    return Cache(user_cache_path("tweetlang"), _USER_LIMIT, ("classifier", "languages", "mixture", "text"))
