"""A folder with one file for each language. The files get their names only once all of them are whole."""

import os
import stat
import sys
import zlib
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from itertools import chain
from pathlib import Path
from typing import IO, Any

import numpy as np

from tweetlang.cli.output import say
from tweetlang.cli.records import SUFFIXES, Output, suffix_for
from tweetlang.reading.records import Batch
from tweetlang.reading.sources.files import find_files
from tweetlang.reading.stream import STANDARD_INPUT
from tweetlang.runtime.errors import TweetlangError

_DRAFT = ".part"
_BUFFER_BYTES = 2**17


class LanguageFiles:
    def __init__(self, folder: Path, codes: Sequence[str], inputs: Sequence[str]) -> None:
        self.counts = Counter[str]()
        """Posts, by the name of their file."""
        self._folder = folder
        self._sources = {entry: _sources(entry) for entry in inputs}
        self._is_piped = any(not stat.S_ISREG(each.st_mode) for each in chain(*self._sources.values()))
        self._names = {code + suffix + end for code in codes for suffix in SUFFIXES for end in ("", _DRAFT)}
        self._drafts: dict[str, tuple[Output, IO[bytes]]] = {}
        self._open = ExitStack()
        self._earlier: list[Path] = []

    def to_replace(self, overwrite: bool) -> list[os.stat_result]:
        """The files of an earlier split, which must not be read."""
        with self._explaining():
            paths = sorted(self._folder.iterdir()) if self._folder.exists() else []
            named = [path for path in paths if path.name in self._names]
            if named and not overwrite:
                raise TweetlangError(
                    f"{self._folder} already holds {named[0].name}. "
                    "Name another folder, or pass --overwrite to replace the files of an earlier split."
                )
            self._earlier = [path for path in named if path.suffix == _DRAFT or _is_stamped(path)]
            earlier = [path.stat() for path in self._earlier]
        for entry, sources in self._sources.items():
            if not self._is_below(entry) and any(
                os.path.samestat(source, each) for source in sources for each in earlier
            ):
                raise TweetlangError(
                    f"The input {entry} would be overwritten by the output. Name another folder with --to."
                )
        return earlier

    @contextmanager
    def writing(self) -> Iterator[None]:
        """After a failure the drafts go, unless they hold what a pipe will not give again."""
        with self._explaining():
            self._folder.mkdir(parents=True, exist_ok=True)
            try:
                with self._open:
                    yield
            except BaseException:
                if self._is_piped and self._drafts:
                    say(f"Stopped early. What was read so far is in {self._folder}, as *{_DRAFT}.")
                else:
                    for name in self._drafts:
                        self._draft(name).unlink(missing_ok=True)
                raise
            self._publish()

    def add(self, batch: Batch, codes: Any) -> None:
        """`codes` is NumPy's array of strings, which sort faster as numbers."""
        if not len(codes):
            return
        letters = codes.view(np.uint32).reshape(len(codes), -1)
        keys = letters @ 128 ** np.arange(letters.shape[1])
        order = keys.argsort(kind="stable")
        groups = np.split(order, np.flatnonzero(np.diff(keys[order])) + 1)
        for rows, records in zip(groups, batch.records(groups), strict=True):
            name = f"{codes[rows[0]]}{suffix_for(batch)}"
            output, file = self._drafts.get(name) or self._start(name)
            file.writelines([output.opening(batch), records])
            if self._is_piped:
                file.flush()
            self.counts[name] += len(rows)

    def _start(self, name: str) -> tuple[Output, IO[bytes]]:
        self._check_place(name)
        if (draft := self._draft(name)) in self._earlier:
            draft.unlink()
        file = self._open.enter_context(draft.open("xb", _BUFFER_BYTES))
        return self._drafts.setdefault(name, (Output(), file))

    def _check_place(self, name: str) -> None:
        if os.path.lexists(path := self._folder / name) and not (path in self._earlier and _is_stamped(path)):
            raise TweetlangError(
                f"{path} would be overwritten, but it is not as an earlier split left it. "
                "Move or delete it, or name another folder with --to."
            )

    def _publish(self) -> None:
        """An earlier file of a language that did not occur this time would pass as part of the result."""
        for name in self._drafts:
            self._check_place(name)
        suffixes = {Path(name).suffix for name in self._drafts}
        for name in self._drafts:
            _stamp(self._draft(name).replace(self._folder / name))
        for path in self._earlier:
            if path.suffix in suffixes and path.name not in self._drafts and _is_stamped(path):
                path.unlink()

    def _draft(self, name: str) -> Path:
        return (self._folder / name).with_name(name + _DRAFT)

    def _is_below(self, entry: str) -> bool:
        return Path(os.path.expanduser(entry)).resolve() in self._folder.resolve().parents  # noqa: PTH111

    @contextmanager
    def _explaining(self) -> Iterator[None]:
        try:
            yield
        except OSError as error:
            place = error.filename or self._folder
            raise TweetlangError(f"Cannot write to {place}: {error.strerror or error}.") from error


def _checksum(path: Path) -> int:
    return zlib.crc32(f"{path.name} {path.stat().st_size}".encode()) % 10**6


def _stamp(path: Path) -> None:
    """Mark a file as split's own: the microseconds of its modification time become a checksum.

    Any change to the file undoes that, and the folder needs no list of its files.
    """
    time = (path.stat().st_mtime_ns // 10**9 * 10**6 + _checksum(path)) * 1000
    with suppress(OSError):
        os.utime(path, ns=(time, time))


def _is_stamped(path: Path) -> bool:
    return path.is_file() and path.stat().st_mtime_ns // 1000 % 10**6 == _checksum(path)


def _sources(entry: str) -> list[os.stat_result]:
    if entry == STANDARD_INPUT:
        return [os.fstat(sys.stdin.fileno())]
    return [path.stat() for path in find_files(entry)]
