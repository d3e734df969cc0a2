"""The posts of a source as a series of tables, for work that needs labels and may not hold them all."""

from __future__ import annotations

import pickle
from collections.abc import Iterator
from tempfile import SpooledTemporaryFile
from typing import IO

import polars as pl

from tweetlang.reading.corpus import Gathering
from tweetlang.runtime.errors import TweetlangError
from tweetlang.runtime.progress import Progress

_IN_MEMORY = 2**26  # bytes of compressed posts; more than that go to a nameless temporary file


def in_parts(gathering: Gathering, progress: Progress) -> Iterator[pl.DataFrame]:
    """What `read_posts` gives, a part at a time. The last line may delete any post, so all are read first."""
    try:
        with SpooledTemporaryFile(_IN_MEMORY) as file:
            for part in gathering.read(lambda _: progress(f"read {gathering.report.posts:,} posts")):
                pickle.dump(part.write_ipc(None, compression="lz4").getvalue(), file)
            progress(f"going through the {gathering.report.posts:,} posts")
            yield from gathering.finished(_Stored(file))
    except OSError as error:
        raise TweetlangError(
            f"Cannot put the posts aside in a temporary file: {error.strerror or error}. "
            "Name another folder in TMPDIR."
        ) from error


class _Stored:
    """The parts in a file, as often as they are asked for."""

    def __init__(self, file: IO[bytes]) -> None:
        self._file, self._end = file, file.tell()

    def __iter__(self) -> Iterator[pl.LazyFrame]:
        self._file.seek(0)
        while self._file.tell() < self._end:
            yield pl.scan_ipc(pickle.load(self._file))
