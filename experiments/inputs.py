"""A config's posts, gold labels and reviews: identified by their content, and read once."""

from __future__ import annotations

import hashlib
import io
import os
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING, Any

from experiments.schema import Config
from tweetlang.cache import Cache, digest
from tweetlang.errors import TweetlangError
from tweetlang.reading import Fields, find_files, read_gold, read_posts

if TYPE_CHECKING:
    import polars as pl

    from tweetlang.truth import Study

SYNTHETIC = "synthetic demo"

_studies: dict[str, Study] = {}  # the last one, for the next job


@dataclass(frozen=True)
class Inputs:
    """Fingerprints of all that a run learns from and is judged by."""

    data: str
    gold: str | None
    reviews: str | None
    target: str

    @property
    def key(self) -> str:
        return digest(self)


def identify(config: Config) -> Inputs:
    path, gold = config.data.path, config.eval.gold
    data = digest(_first_seen(path), _fields(config)) if path else digest(SYNTHETIC, config.data.demo_size)
    reviews = None
    if _has_reviews(config):
        reviews = _verdicts_key(_verdicts(config, _corpus(config, data)[0]))
    return Inputs(data, gold and _first_seen(gold), reviews, config.target)


def load_study(config: Config, inputs: Inputs) -> Study:
    if inputs.key not in _studies:
        forget_study()
        _studies[inputs.key] = _prepare(config, inputs)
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


def _prepare(config: Config, inputs: Inputs) -> Study:
    from tweetlang.truth import prepare

    corpus, notes = _corpus(config, inputs.data)
    gold = None
    if path := config.eval.gold:
        found = read_gold(path)
        _check_unchanged(path, content_of(path) == inputs.gold)
        gold, notes = found.posts, notes + [f"eval.gold: {line}" for line in found.report.omissions()]
    verdicts = _verdicts(config, corpus) if inputs.reviews else None
    _check_unchanged(config.data.reviews, _verdicts_key(verdicts) == inputs.reviews)
    study = prepare(corpus, config.target, gold, verdicts)
    study.notes[:0] = notes
    return study


def _corpus(config: Config, key: str) -> tuple[pl.DataFrame, list[str]]:
    """The posts, and sentences on what was read."""
    import numpy as np
    import polars as pl

    def read() -> dict[str, Any]:
        if path := config.data.path:
            corpus = read_posts(path, _fields(config))
            _check_unchanged(path, digest(content_of(path), _fields(config)) == key)
            posts, notes = corpus.posts, corpus.report.lines()
        else:
            from tweetlang.demo import demo_posts

            posts = demo_posts(config.data.demo_size)
            notes = [f"No data.path, so this is the {SYNTHETIC}: {len(posts):,} generated posts."]
        packed = posts.write_ipc(None, compression="lz4").getbuffer()
        return {"posts": np.frombuffer(packed, np.uint8), "notes": np.array(notes)}

    found = open_cache(config).remember(digest("corpus", key), read)
    return pl.read_ipc(io.BytesIO(found["posts"])), found["notes"].tolist()


def _fields(config: Config) -> Fields:
    return Fields(text=config.data.text, label=config.data.label, id=config.data.id)


def _has_reviews(config: Config) -> bool:
    return bool(config.data.reviews and Path(config.data.reviews).exists())


def _verdicts(config: Config, corpus: pl.DataFrame) -> pl.DataFrame:
    from experiments.verdicts import load_verdicts

    return load_verdicts(Path(str(config.data.reviews)), corpus, config.target)


def _verdicts_key(verdicts: pl.DataFrame | None) -> str | None:
    return None if verdicts is None or verdicts.is_empty() else digest(sorted(verdicts.rows()))


def _check_unchanged(path: str | None, unchanged: bool) -> None:
    if not unchanged:
        raise TweetlangError(
            f"{path} changed while the sweep ran. Run it again, on a copy if it still grows."
        )
