"""A folder with one file for each language. The files get their names only once all of them are whole."""

import os
import stat
import sys
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from itertools import chain
from pathlib import Path
from typing import IO

from tweetlang.cli.output import say
from tweetlang.cli.records import SUFFIXES, Records, suffix_for
from tweetlang.reading.files import find_files
from tweetlang.reading.records import Batch
from tweetlang.reading.stream import STANDARD_INPUT
from tweetlang.runtime.errors import TweetlangError

_DRAFT = ".part"
_BUFFER_BYTES = 2**17


class LanguageFiles:
    def __init__(self, folder: Path, codes: Sequence[str], inputs: Sequence[str], unchanged: bool) -> None:
        self.counts = Counter[str]()
        """Posts, by the name of their file."""
        self._folder, self._unchanged = folder, unchanged
        self._sources = {entry: _sources(entry) for entry in inputs}
        self._is_piped = any(not stat.S_ISREG(each.st_mode) for each in chain(*self._sources.values()))
        self._names = {code + suffix + end for code in codes for suffix in SUFFIXES for end in ("", _DRAFT)}
        self._drafts: dict[str, tuple[Records, IO[bytes]]] = {}
        self._open = ExitStack()
        self._earlier: list[Path] = []

    def to_replace(self, overwrite: bool) -> list[os.stat_result]:
        """The language files that are already there, which must not be read."""
        with self._explaining():
            paths = sorted(self._folder.iterdir()) if self._folder.exists() else []
            self._earlier = [path for path in paths if path.name in self._names]
            if self._earlier and not overwrite:
                raise TweetlangError(
                    f"{self._folder} already holds {self._earlier[0].name}. "
                    "Name another folder, or pass --overwrite to replace the language files in it."
                )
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

    def add(self, batch: Batch, codes: list[str]) -> None:
        groups, suffix = defaultdict(list), suffix_for(batch)
        for code, record in zip(codes, batch.records(), strict=True):
            groups[code].append(record)
        for code, records in groups.items():
            name = code + suffix
            form, file = self._drafts.get(name) or self._start(name)
            file.write(form.encode(batch, records))
            if self._is_piped:
                file.flush()
            self.counts[name] += len(records)

    def _start(self, name: str) -> tuple[Records, IO[bytes]]:
        if (draft := self._draft(name)) in self._earlier:
            draft.unlink()
        file = self._open.enter_context(draft.open("xb", _BUFFER_BYTES))
        return self._drafts.setdefault(name, (Records(self._unchanged), file))

    def _publish(self) -> None:
        """An earlier file of a language that did not occur this time would pass as part of the result."""
        for name in self._drafts:
            if (self._folder / name).exists() and self._folder / name not in self._earlier:
                raise TweetlangError(
                    f"Another program has written {self._folder / name} meanwhile, "
                    f"so the result stays in files named *{_DRAFT}."
                )
        suffixes = {_DRAFT, *(Path(name).suffix for name in self._drafts)}
        for name in self._drafts:
            self._draft(name).replace(self._folder / name)
        for path in self._earlier:
            if path.suffix in suffixes and path.name not in self._drafts:
                path.unlink(missing_ok=True)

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


def _sources(entry: str) -> list[os.stat_result]:
    if entry == STANDARD_INPUT:
        return [os.fstat(sys.stdin.fileno())]
    return [path.stat() for path in find_files(entry)]
