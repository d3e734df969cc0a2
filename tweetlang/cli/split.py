"""`tweetlang split` writes each post's line or row to a folder that has one file for each language.

The files are written as *drafts*, such as `pt.jsonl.part`, and renamed only when all of them are complete.
Each finished file is *stamped* with a checksum in its modification time, by which a later split recognises
it. A file without that stamp is never replaced or removed, unless it has the name of a draft: `--overwrite`
takes such a file for the remains of an unfinished split.
"""

import os
import stat
import sys
import zlib
from argparse import Namespace
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, closing, contextmanager, suppress
from itertools import chain, product, starmap
from pathlib import Path
from typing import Any

import numpy as np

from tweetlang.cli.batches import classified_batches, load_model
from tweetlang.cli.output import say, write
from tweetlang.cli.records import SUFFIXES, RecordWriter, records_of, suffix_for
from tweetlang.languages import UNKNOWN
from tweetlang.output.phrases import counted
from tweetlang.reading.batch import Batch
from tweetlang.reading.sources.files import find_files
from tweetlang.reading.stream import STANDARD_INPUT
from tweetlang.runtime.errors import TweetlangError

_DRAFT = ".part"


def run(arguments: Namespace) -> None:
    """Write each post to the file of its likeliest language, and report how many each file got."""
    classifier = load_model(arguments)
    folder = Path(os.path.expanduser(arguments.to))  # noqa: PTH111 (Path.expanduser raises on an unknown user)
    files = LanguageFiles(folder, classifier.languages, arguments.files, arguments.format == "parquet")

    def detected(batch: Batch, texts: Any, authors: Any) -> Batch:
        """Give the batch the column `language`, which is a NumPy array of codes."""
        batch.columns["language"] = classifier.detect(texts, authors=authors)
        return batch

    batches = classified_batches(arguments, classifier, detected, files.to_replace(arguments.overwrite))
    with files.writing():
        for batch in filter(lambda batch: batch.count, batches):
            files.add(batch)
    total = files.counts.total()
    say(f"Wrote {counted(total, 'post')} to {counted(len(files.counts), 'file')} in {folder}.")
    for name, count in files.counts.most_common():
        say(f"  {name:<12}{count:>13,}{count / total:>8.1%}")


class LanguageFiles:
    """The files of one split. `codes` are the model's languages, and `inputs` the files being read."""

    def __init__(self, folder: Path, codes: Sequence[str], inputs: Sequence[str], as_parquet: bool) -> None:
        self.counts = Counter[str]()  # The number of posts, by file name.
        self._folder, self._as_parquet = folder, as_parquet
        # `_sources` has the status of the files that each input names, and `_names` every name that a split
        # with this model could write. `_drafts` are the open files, by their final names. `_earlier` will
        # hold the files of an earlier split, which may be replaced.
        self._sources = {entry: _sources(entry) for entry in inputs}
        self._is_piped = any(not stat.S_ISREG(each.st_mode) for each in chain(*self._sources.values()))
        self._names = set(map("".join, product([*codes, UNKNOWN], SUFFIXES, ("", _DRAFT))))
        self._drafts: dict[str, RecordWriter] = {}
        self._open, self._earlier = ExitStack(), set[Path]()

    def to_replace(self, overwrite: bool) -> list[os.stat_result]:
        """Check that the folder may be written, and return the status of an earlier split's files.

        The reader must skip those files, which it would find if the folder lies inside an input folder.
        """
        paths = sorted(self._folder.iterdir()) if self._folder.exists() else []
        named = [path for path in paths if path.name in self._names]
        if named and not overwrite:
            advice = "Name another folder, or pass --overwrite to replace the files of an earlier split."
            raise TweetlangError(f"{self._folder} already holds {named[0].name}. {advice}")
        self._earlier = {path for path in named if path.suffix == _DRAFT or _is_stamped(path)}
        earlier = [path.stat() for path in self._earlier]
        for entry, sources in self._sources.items():
            # If the output folder lies inside an input folder, the reader skips the output files.
            holds_output = Path(os.path.expanduser(entry)).resolve() in self._folder.resolve().parents  # noqa: PTH111
            if not holds_output and any(starmap(os.path.samestat, product(sources, earlier))):
                raise TweetlangError(f"The input {entry} would be overwritten. Give --to another folder.")
        return earlier

    @contextmanager
    def writing(self) -> Iterator[None]:
        """Publish the drafts when the block ends.

        After a failure they are deleted, unless an input is a pipe, which cannot be read a second time.
        """
        self._folder.mkdir(parents=True, exist_ok=True)
        try:
            with self._open:
                yield
        except BaseException:
            if self._is_piped and self._drafts:
                say(f"Stopped early. What was read so far is in {self._folder}, as *{_DRAFT}.")
            else:
                for name in self._drafts:
                    (self._folder / (name + _DRAFT)).unlink(missing_ok=True)
            raise
        self._publish()

    def add(self, batch: Batch) -> None:
        """Append each of the posts, of which there must be some, to the file of its `language`."""
        # Group the rows by language code. Integers sort faster than strings, so each code's ASCII characters
        # are read as the digits of a number in base 128. NumPy stores a character in 4 bytes, so `letters`
        # has the shape (posts, characters per code).
        codes = np.asarray(batch.columns["language"])
        letters = codes.view(np.uint32).reshape(-1, codes.itemsize // 4)
        keys = letters @ 128 ** np.arange(letters.shape[1])
        order = keys.argsort(kind="stable")
        groups = [rows.tolist() for rows in np.split(order, np.flatnonzero(np.diff(keys[order])) + 1)]
        for rows, records in zip(groups, records_of(batch, groups, self._as_parquet), strict=True):
            name = f"{codes[rows[0]]}{suffix_for(batch, self._as_parquet)}"
            (self._drafts.get(name) or self._start(name)).add(batch, records)
            self.counts[name] += len(rows)

    def _start(self, name: str) -> RecordWriter:
        """Open a new draft. It is not buffered, so that it keeps up with a live pipe."""
        self._check_replaceable(name)
        if (draft := self._folder / (name + _DRAFT)) in self._earlier:
            draft.unlink()
        file = self._open.enter_context(draft.open("xb"))
        writer = RecordWriter(lambda data: write(data, file.fileno()), self._as_parquet)
        return self._drafts.setdefault(name, self._open.enter_context(closing(writer)))

    def _check_replaceable(self, name: str) -> None:
        """Raise an error if a file of this name exists, unless it is as an earlier split left it."""
        if os.path.lexists(path := self._folder / name) and not (path in self._earlier and _is_stamped(path)):
            problem = f"{path} would be overwritten, but it is not as an earlier split left it."
            raise TweetlangError(f"{problem} Move or delete it, or name another folder with --to.")

    def _publish(self) -> None:
        """Rename the drafts, and remove earlier files that would otherwise look like part of this result."""
        for name in self._drafts:
            self._check_replaceable(name)
        suffixes = {Path(name).suffix for name in self._drafts}
        for name in self._drafts:
            _stamp((self._folder / (name + _DRAFT)).replace(self._folder / name))
        for path in self._earlier:
            if path.suffix in suffixes and path.name not in self._drafts and _is_stamped(path):
                path.unlink()


def _checksum(path: Path) -> int:
    """Return six digits that depend on a file's name and size."""
    return zlib.crc32(f"{path.name} {path.stat().st_size}".encode()) % 10**6


def _stamp(path: Path) -> None:
    """Mark a file as written by `split`, by storing a checksum in the microseconds of its modification time.

    Any later change to the file removes the mark, and the folder needs no manifest.
    """
    time = (path.stat().st_mtime_ns // 10**9 * 10**6 + _checksum(path)) * 1000
    with suppress(OSError):
        os.utime(path, ns=(time, time))


def _is_stamped(path: Path) -> bool:
    """Tell whether a file is exactly as an earlier split left it."""
    return path.is_file() and path.stat().st_mtime_ns // 1000 % 10**6 == _checksum(path)


def _sources(entry: str) -> list[os.stat_result]:
    """Return the status of each file that an input names."""
    if entry == STANDARD_INPUT:
        return [os.fstat(sys.stdin.fileno())]
    return [path.stat() for path in find_files(entry)]
