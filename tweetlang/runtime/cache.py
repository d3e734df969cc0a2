"""Results on disk, keyed by their inputs and by the code that made them. Deleting them is always safe."""

from __future__ import annotations

import hashlib
import os
import sys
import time
import uuid
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from importlib.metadata import version
from pathlib import Path
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from numpy.typing import NDArray

    Arrays = dict[str, NDArray[Any]]

_LIBRARIES = (
    *("ftfy", "langcodes", "language_data", "msgspec", "openpyxl", "pyarrow", "selectolax"),  # reading
    *("numba", "numpy", "polars", "regex", "scipy", "vowpalwabbit"),  # the method
)
_USER_LIMIT = 512 * 1024**2
_ABANDONED = 3600  # seconds after which an unfinished entry has no writer


def digest(*parts: Any) -> str:
    """A hash of bytes, contiguous arrays, and anything else that has a faithful repr."""
    total = hashlib.sha256()
    for part in parts:
        data = part.tobytes() if hasattr(part, "tobytes") else part
        total.update(hashlib.sha256(data if type(data) is bytes else repr(data).encode()).digest())
    return total.hexdigest()[:32]


@cache
def code_version(packages: tuple[str, ...] = ("",)) -> str:
    """A hash of the library's files, or some packages', and of the versions of what it computes with."""
    folders = (Path(__file__).parents[1] / package for package in packages)
    paths = (path for folder in folders for path in sorted(folder.rglob("*")))
    sources = [path.read_bytes() for path in paths if path.suffix in (".py", ".tsv", ".xz")]
    return digest(*sources, sys.version_info[:2], *map(version, _LIBRARIES))


class Cache:
    """Named arrays by key. Without a folder it keeps nothing. The least recently used entries go first."""

    def __init__(
        self, folder: Path | None = None, limit_bytes: int = 2 * 1024**3, packages: tuple[str, ...] = ("",)
    ) -> None:
        self.folder, self.limit_bytes, self._packages = folder, limit_bytes, packages

    def remember(self, key: str, compute: Callable[[], Arrays]) -> Arrays:
        arrays = self.get(key)
        if arrays is None:
            arrays = compute()
            self.put(key, arrays)
        return arrays

    def get(self, key: str) -> Arrays | None:
        """The entry, or None if it is missing or damaged."""
        import numpy as np

        if self.folder is None:
            return None
        path = self._path(self.folder, key)
        try:
            with path.open("rb") as file, np.load(file, allow_pickle=False) as entry:
                arrays = dict(entry)
            if arrays.pop("names").tolist() != list(arrays):
                return None
        except Exception:  # damage shows as any of a dozen exceptions, and each means "compute it again"
            return None
        with suppress(OSError):
            os.utime(path)
        return arrays

    def put(self, key: str, arrays: Arrays) -> None:
        """Store the entry if there is room for it; a cache that cannot be written is only slower."""
        import numpy as np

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
        return folder / f"{digest(key, code_version(self._packages))}.npz"

    def _trim(self, folder: Path) -> None:
        for draft in folder.glob("*.part"):
            if time.time() - draft.stat().st_mtime > _ABANDONED:
                draft.unlink(missing_ok=True)
        entries = [(path.stat(), path) for path in folder.glob("*.npz")]
        size = 0
        for stat, path in sorted(entries, key=lambda entry: -entry[0].st_mtime):
            size += stat.st_size
            if size > self.limit_bytes:
                path.unlink(missing_ok=True)


def user_cache() -> Cache:
    """For what is the same in every project: it lies in the user's cache folder."""
    from platformdirs import user_cache_path

    return Cache(user_cache_path("tweetlang"), _USER_LIMIT, ("classifier", "languages", "mixture", "text"))
