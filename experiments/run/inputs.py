"""A config's posts, gold labels and reviews: identified by their content, and read once."""

from __future__ import annotations

import hashlib
import os
from dataclasses import dataclass, replace
from functools import cache, partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

from experiments.command import say
from experiments.schema import PLANTED, Config
from tweetlang.output.phrases import printable
from tweetlang.reading import Fields, find_files, read_gold, read_posts
from tweetlang.runtime.cache import Cache, code_version, digest
from tweetlang.runtime.errors import TweetlangError
from tweetlang.runtime.progress import Progress
from tweetlang.settings import MODEL

if TYPE_CHECKING:
    import polars as pl

    from tweetlang.evaluation.truth import Study
    from tweetlang.labels.memory import Memory
    from tweetlang.method.judges import Judge

SYNTHETIC = "synthetic demo"

_VERDICT_COLUMNS = ["id", "language", "queue"]
_NEARLY_ALL = 0.9  # of the posts, which a sample must have been drawn from to stand for them all
_studies: dict[str, Study] = {}  # the last one, for the next job
_judges: dict[tuple[str, str], Judge | None] = {}  # by name and data


@dataclass(frozen=True)
class Reviews:
    """As they stood at the start, for reviewing may go on."""

    verdicts: tuple[tuple[str, str, str], ...] = ()
    part: str = ""  # the posts that the sample was drawn from, in words, unless it stands for all


@dataclass(frozen=True)
class Inputs:
    """All that a run learns from and is judged by."""

    data: str  # a fingerprint, as is `gold`
    gold: str | None
    reviews: Reviews
    target: str
    taught: str | None = None  # a fingerprint of the examples, the words and the model to start from

    @property
    def key(self) -> str:
        return digest(self)


def identify(config: Config) -> Inputs:
    path, gold = config.data.path, config.eval.gold
    data = _data_key(config, _first_seen(path)) if path else digest(SYNTHETIC, config.data.demo_size)
    gold = gold and _gold_key(config, _first_seen(gold))
    inputs = Inputs(data, gold, _reviews(config, data), config.target, _taught_key(config))
    if config.data.path or config.relabel.judge != PLANTED:
        judge_of(config, inputs)  # so that a wrong name stops the sweep before any job starts
    return inputs


def judge_of(config: Config, inputs: Inputs) -> Judge | None:
    """It is made once: that may run a file of the user's, or read the posts."""
    key = config.relabel.judge or MODEL, digest(inputs.data, config.llm)
    if key[0] != MODEL and key not in _judges:
        from tweetlang.method.judges import choose_judge

        _judges[key] = choose_judge(config.relabel.judge, partial(_field_judge, config, inputs), config.llm)
    return _judges.get(key)


def _field_judge(config: Config, inputs: Inputs, name: str) -> Judge:
    from tweetlang.method.judges import FieldJudge

    if not config.data.path and name != PLANTED:
        raise TweetlangError(f"relabel.judge={name}: the demo has no such field. Its judge is {PLANTED}.")
    with Progress(say, "reading the posts") as progress:
        posts = _corpus(config, inputs.data, progress)[0]
    if config.data.path:
        return FieldJudge(posts[f"field:{name}"], f"the field {name}")
    return FieldJudge(posts[name], "the demo's planted language, which stands in for a person")


def code_fingerprint() -> str:
    sources = sorted(Path(__file__).parents[1].rglob("*.py"))
    return digest(code_version(), *(path.read_bytes() for path in sources))[:12]


def load_study(config: Config, inputs: Inputs) -> Study:
    if inputs.key not in _studies:
        forget_study()
        with Progress(say, "reading the posts") as progress:
            _studies[inputs.key] = _prepare(config, inputs, progress)
    return _studies[inputs.key]


def describe_truth(study: Study, inputs: Inputs) -> str | None:
    if study.truth is None:
        return None
    return " of ".join(filter(None, [study.truth.description, _sampled_part(study, inputs)]))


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
    rows = inputs.reviews.verdicts
    verdicts = pl.DataFrame(rows, _VERDICT_COLUMNS, orient="row") if rows else None
    examples = _labelled("data.examples", config.data.examples) if config.data.examples else None
    study = prepare(corpus, config.target, gold, verdicts, examples, _memory(config))
    study.notes[:0] = notes
    if part := _sampled_part(study, inputs):
        study.notes.append(
            f"Your sample is of {part}, as when posts are added after reviewing, so its scores may not hold "
            "for the others. Carry on with python -m experiments.review, which asks about those first."
        )
    return study


def _memory(config: Config) -> Memory:
    import polars as pl

    import tweetlang
    from tweetlang.labels.memory import Memory

    memory = Memory.of(tweetlang.load(config.start)) if config.start else Memory()
    if not config.data.words:
        return memory
    table = _labelled("data.words", config.data.words)
    if len(unnamed := table.filter(pl.col("code").is_null())):
        raise TweetlangError(f"data.words gives no language that is known for {unnamed['text'][0]!r:.60}.")
    return memory.with_words(dict(table.group_by("code", maintain_order=True).agg("text").rows()))


def _labelled(key: str, path: str) -> pl.DataFrame:
    try:
        return read_gold(path, keys=None).posts
    except TweetlangError as error:
        raise TweetlangError(f"{key}, which needs the columns text and lang: {error}") from None


def _taught_key(config: Config) -> str | None:
    if not (config.data.examples or config.data.words or config.start):
        return None
    return digest(config.data.examples and _first_seen(config.data.examples), _memory(config).key)


def _sampled_part(study: Study, inputs: Inputs) -> str:
    return inputs.reviews.part if study.truth and study.truth.source == "reviewed" else ""


def _corpus(config: Config, key: str, progress: Progress) -> tuple[pl.DataFrame, list[str]]:
    """The posts, and sentences on what was read."""
    import numpy as np
    import polars as pl

    from tweetlang.method.judges import judging_fields

    extra = judging_fields(config.relabel.judge) if config.data.path else ()

    def read() -> dict[str, Any]:
        if path := config.data.path:
            corpus = read_posts(
                path,
                replace(_fields(config), extra=extra),
                config.data.encoding,
                lambda posts: progress(f"read {posts:,} posts"),
            )
            _check_unchanged(path, _data_key(config, content_of(path)) == key)
            posts, notes = corpus.posts, corpus.report.lines()
        else:
            from tweetlang.demo import demo_posts

            posts = demo_posts(config.data.demo_size)
            notes = [f"No data.path, so this is the {SYNTHETIC}: {len(posts):,} generated posts."]
        packed = posts.write_ipc(None, compression="lz4").getbuffer()
        return {"posts": np.frombuffer(packed, np.uint8), "notes": np.array(notes)}

    found = open_cache(config).remember(digest("corpus", key, extra), read)
    return pl.read_ipc(found["posts"].tobytes()), found["notes"].tolist()


def _data_key(config: Config, content: str) -> str:
    """Stored runs and pins hold this key and the gold's, so a setting that is unset adds nothing to them."""
    return digest(content, _fields(config), *filter(None, [config.data.encoding]))


def _gold_key(config: Config, content: str) -> str:
    reading = (config.eval.text, config.eval.label, config.eval.encoding)
    return digest(content, reading) if any(reading) else content


def _fields(config: Config) -> Fields:
    return Fields(
        text=config.data.text, label=config.data.label, id=config.data.id, author=config.data.author
    )


def _reviews(config: Config, data: str) -> Reviews:
    if not config.data.reviews or not Path(config.data.reviews).exists():
        return Reviews()
    from tweetlang.labels.verdicts import load_verdicts, sample_reach

    with Progress(say, "reading the posts") as progress:
        posts = _corpus(config, data, progress)[0]
    reviewed = Path(config.data.reviews), posts, config.target
    verdicts, reach = load_verdicts(*reviewed), sample_reach(*reviewed)
    part = f"only about {max(reach, 0.01):.0%} of the posts" if reach < _NEARLY_ALL else ""
    return Reviews(tuple(sorted(verdicts.select(_VERDICT_COLUMNS).rows())), part)


def _check_unchanged(path: str, unchanged: bool) -> None:
    if not unchanged:
        raise TweetlangError(
            f"{path} changed while the sweep ran. Run it again, on a copy if it still grows."
        )
