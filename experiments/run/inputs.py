"""A config's posts, gold labels and reviews: identified by their content, and read once."""

from __future__ import annotations

import hashlib
import os
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING, Any

from experiments.command import say
from experiments.schema import Config
from tweetlang.cache import Cache, code_version, digest
from tweetlang.errors import TweetlangError
from tweetlang.progress import Progress
from tweetlang.reading import Fields, find_files, read_gold, read_posts
from tweetlang.reading.report import printable

if TYPE_CHECKING:
    import polars as pl

    from tweetlang.evaluation.truth import Study

SYNTHETIC = "synthetic demo"

_VERDICT_COLUMNS = ["id", "language", "queue"]
_studies: dict[str, Study] = {}  # the last one, for the next job


@dataclass(frozen=True)
class Inputs:
    """All that a run learns from and is judged by."""

    data: str  # a fingerprint, as is `gold`
    gold: str | None
    verdicts: tuple[tuple[str, str, str], ...]  # as they stood at the start, for reviewing may go on
    target: str

    @property
    def key(self) -> str:
        return digest(self)


def identify(config: Config) -> Inputs:
    path, gold = config.data.path, config.eval.gold
    data = _data_key(config, _first_seen(path)) if path else digest(SYNTHETIC, config.data.demo_size)
    return Inputs(data, gold and _gold_key(config, _first_seen(gold)), _verdicts(config, data), config.target)


def code_fingerprint() -> str:
    sources = sorted(Path(__file__).parents[1].rglob("*.py"))
    return digest(code_version(), *(path.read_bytes() for path in sources))[:12]


def load_study(config: Config, inputs: Inputs) -> Study:
    if inputs.key not in _studies:
        forget_study()
        with Progress(say, "reading the posts") as progress:
            _studies[inputs.key] = _prepare(config, inputs, progress)
    return _studies[inputs.key]


def forget_study() -> None:
    _studies.clear()


def open_cache(config: Config) -> Cache:
    folder = config.cache.folder
    return Cache(Path(folder).expanduser() if folder else None, int(config.cache.limit_gb * 1024**3))


def content_of(source: str) -> str:
    """A hash of the files' bytes, and of their names, which stand in the ids of posts that have none."""
    files = find_files(source)
    root = os.path.commonpath([file.parent for file in files])
    hashes = []
    for path in files:
        if not path.is_file():
            raise TweetlangError(f"{path} is not a regular file. Save the posts to one first.")
        with path.open("rb") as file:
            hashes.append((str(path.relative_to(root)), hashlib.file_digest(file, "sha256").hexdigest()))
    return digest(hashes)


_first_seen = cache(content_of)


def _prepare(config: Config, inputs: Inputs, progress: Progress) -> Study:
    import polars as pl

    from tweetlang.evaluation.truth import prepare

    corpus, notes = _corpus(config, inputs.data, progress)
    progress(f"finding the words of {len(corpus):,} posts, and the copies of the truth")
    gold = None
    if path := config.eval.gold:
        found = read_gold(path, Fields(config.eval.text, config.eval.label), config.eval.encoding)
        _check_unchanged(path, _gold_key(config, content_of(path)) == inputs.gold)
        lines = [printable(f"The label is {found.report.label_source}."), *found.report.omissions()]
        gold, notes = found.posts, notes + [f"eval.gold: {line}" for line in lines]
    verdicts = pl.DataFrame(inputs.verdicts, _VERDICT_COLUMNS, orient="row") if inputs.verdicts else None
    study = prepare(corpus, config.target, gold, verdicts)
    study.notes[:0] = notes
    return study


def _corpus(config: Config, key: str, progress: Progress) -> tuple[pl.DataFrame, list[str]]:
    """The posts, and sentences on what was read."""
    import numpy as np
    import polars as pl

    def read() -> dict[str, Any]:
        if path := config.data.path:
            corpus = read_posts(
                path, _fields(config), config.data.encoding, lambda posts: progress(f"read {posts:,} posts")
            )
            _check_unchanged(path, _data_key(config, content_of(path)) == key)
            posts, notes = corpus.posts, corpus.report.lines()
        else:
            from tweetlang.demo import demo_posts

            posts = demo_posts(config.data.demo_size)
            notes = [f"No data.path, so this is the {SYNTHETIC}: {len(posts):,} generated posts."]
        packed = posts.write_ipc(None, compression="lz4").getbuffer()
        return {"posts": np.frombuffer(packed, np.uint8), "notes": np.array(notes)}

    found = open_cache(config).remember(digest("corpus", key), read)
    return pl.read_ipc(found["posts"].tobytes()), found["notes"].tolist()


def _data_key(config: Config, content: str) -> str:
    """Stored runs and pins hold this key and the gold's, so a setting that is unset adds nothing to them."""
    return digest(content, _fields(config), *filter(None, [config.data.encoding]))


def _gold_key(config: Config, content: str) -> str:
    reading = (config.eval.text, config.eval.label, config.eval.encoding)
    return digest(content, reading) if any(reading) else content


def _fields(config: Config) -> Fields:
    return Fields(text=config.data.text, label=config.data.label, id=config.data.id)


def _verdicts(config: Config, data: str) -> tuple[tuple[str, str, str], ...]:
    if not config.data.reviews or not Path(config.data.reviews).exists():
        return ()
    from tweetlang.evaluation.verdicts import load_verdicts

    with Progress(say, "reading the posts") as progress:
        posts = _corpus(config, data, progress)[0]
    verdicts = load_verdicts(Path(config.data.reviews), posts, config.target)
    return tuple(sorted(verdicts.select(_VERDICT_COLUMNS).rows()))


def _check_unchanged(path: str, unchanged: bool) -> None:
    if not unchanged:
        raise TweetlangError(
            f"{path} changed while the sweep ran. Run it again, on a copy if it still grows."
        )
