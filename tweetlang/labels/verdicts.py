"""The reviews file: a log of verdicts, one JSON object a line, that is only ever added to."""

from __future__ import annotations

import os
from codecs import BOM_UTF8
from collections.abc import Iterable, Iterator
from datetime import UTC, datetime
from pathlib import Path
from typing import Literal

import msgspec
import polars as pl

from tweetlang.labels.sampling import drawn, shuffled
from tweetlang.languages import ALL, NOT, normalise, same_language
from tweetlang.runtime.errors import TweetlangError
from tweetlang.text.words import words_of

FORMAT = 3
DEFAULT_FILE = "reviews.jsonl"

Queue = Literal["sample", "teach", "disagreements", "kept"]
Answer = Literal["target", "other", "language", "skip", "undo"]

_LINE_START = b'{"format":'


class _Versioned(msgspec.Struct, frozen=True, kw_only=True):
    format: int


class Verdict(_Versioned, frozen=True, kw_only=True):
    format: int = FORMAT
    id: str
    target: str
    queue: Queue
    answer: Answer
    language: str | None = None  # the one named, if that is the answer
    undoes: str | None = None  # the `time` of the line that an undo withdraws; none: the one before it
    time: str = msgspec.field(default_factory=lambda: datetime.now(UTC).isoformat(timespec="microseconds"))
    text: str

    def __post_init__(self) -> None:
        if (self.answer == "language") != bool(self.language):
            raise ValueError("the answer `language` and the field `language` go together")


_VERSIONS, _VERDICTS = msgspec.json.Decoder(_Versioned), msgspec.json.Decoder(Verdict)


def append_verdict(path: Path, verdict: Verdict) -> None:
    """Return once the verdict is on disk. If it cannot be written, the file keeps the verdicts it had."""
    from filelock import FileLock

    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        real = path.resolve()
        with FileLock(real.with_name(f".{real.name}.lock")), path.open("a+b", buffering=0) as file:
            file.seek(0)
            kept = _without_torn_end(file.readall())
            line = msgspec.json.encode(verdict) + b"\n"
            if kept and not kept.endswith(b"\n"):
                line = b"\n" + line
            file.truncate(len(kept))
            try:
                while line:
                    line = line[file.write(line) :]
                os.fsync(file.fileno())
                if not kept and os.name == "posix":
                    _sync_folder(path.parent)
            except OSError:
                file.truncate(len(kept))
                raise
    except OSError as error:
        raise TweetlangError(f"Cannot write {path}: {error.strerror or error}.") from error


def read_verdicts(path: Path, until: datetime | None = None) -> list[Verdict]:
    """The verdicts and skips that stand, or that stood at `until`, in the file's order.

    An undo withdraws one line and no other, so files can be joined, even if they began as copies.
    """
    answers: dict[tuple[str, ...], list[tuple[int, Verdict]]] = {}
    withdrawn = set()
    for number, verdict in enumerate(_lines(path)):
        if until and verdict.time > until.astimezone(UTC).isoformat():
            continue
        question = (verdict.id, verdict.text, verdict.target, verdict.queue)
        given = answers.setdefault(question, [])
        if verdict.answer != "undo":
            given.append((number, verdict))
        elif verdict.undoes:
            withdrawn.add((question, verdict.undoes))
        elif given:
            given.pop()
    standing = {
        verdict: number
        for question, given in answers.items()
        for number, verdict in given
        if (question, verdict.time) not in withdrawn
    }
    return sorted(standing, key=standing.__getitem__)


def load_verdicts(path: Path | str | None, posts: pl.DataFrame, target: str) -> pl.DataFrame:
    """What the file says about these posts: `id`, `language` and `queue`, one row a post.

    `language` is a code or not-<code>. For one language it always settles whether the post is in `target`.
    The rows whose `queue` is "sample" are a uniform sample of the posts, or of a part of them: see
    `sample_reach`. A post that has its copy's verdict is a "copy".
    """
    verdicts = read_verdicts(Path(path)) if path else []
    posts = with_keys((posts if verdicts else posts.clear()).select("id", "text"))
    tables = [apply_verdicts(verdicts, posts, target)]
    if target == ALL:  # "not English" names no language, but rules one out
        corrections = [each for each in verdicts if each.queue != "sample"]
        for asked in sorted({each.target for each in corrections if each.answer == "other"}):
            tables.append(apply_verdicts(corrections, posts, asked).filter(language=NOT + asked))
    return pl.concat(tables).unique("id", keep="first").sort("id")


def sample_reach(path: Path, posts: pl.DataFrame, target: str) -> float:
    """About what share of the posts the sample was drawn from. Posts that were added later had no chance.

    Such posts fall evenly into the queue, so this is the share that is done of its stretch up to the last
    verdict.
    """
    sampled = [each for each in read_verdicts(path) if each.queue == "sample"]
    if not sampled:
        return 1.0
    queue = shuffled(posts.select("id", "text"))
    queue = with_keys(_up_to_last(queue, pl.col("id").is_in({each.id for each in sampled}))).filter("worded")
    done = pl.col("key").is_in(bearing_on(sampled, queue, target)["key"].implode())
    stretch = _up_to_last(queue.filter(pl.col("key").is_first_distinct()), done)
    return stretch.select(done.mean()).item() or 1.0


def with_keys(posts: pl.DataFrame) -> pl.DataFrame:
    """The posts with a `key` that copies share, and whether they are `worded`."""
    words = words_of(posts["text"])
    return posts.with_columns(key=pl.when(words != "").then(words).otherwise("text"), worded=words != "")


def bearing_on(verdicts: Iterable[Verdict], posts: pl.DataFrame, target: str) -> pl.DataFrame:
    """The verdicts that answer the question of `target` for any of these keyed posts, and its skips.

    A skip has no `language`. A sampled verdict needs its own post to be there: only that keeps its copies
    out of training.
    """
    rows = [
        (each.id, each.text, each.target, each.queue, each.time, language)
        for each in verdicts
        if (language := _implied(each, target)) or (each.answer == "skip" and each.target == target)
    ]
    columns = dict.fromkeys(["id", "text", "target", "queue", "time", "language"], pl.String)
    table = with_keys(pl.DataFrame(rows, columns, orient="row"))
    covered = posts.select("id", "key").filter(pl.col("key").is_in(table["key"].implode()))
    present = pl.struct("id", "key").is_in(covered.to_struct().implode())
    has_copy = pl.col("key").is_in(covered["key"].implode())
    return table.filter(present | (has_copy & (pl.col("queue") != "sample")))


def apply_verdicts(verdicts: Iterable[Verdict], posts: pl.DataFrame, target: str) -> pl.DataFrame:
    """`load_verdicts` on keyed posts.

    A sampled verdict outranks a correction, so that correcting a post never takes it out of the sample.
    Next, a post's own verdict outranks its copy's, and a later line an earlier one.
    """
    table = bearing_on(verdicts, posts, target)
    judged = (
        table.drop_nulls("language").select("key", "language", "queue", judged="id").with_row_index("line")
    )
    own, sampled = pl.col("id") == pl.col("judged"), pl.col("queue") == "sample"
    best = (
        posts.select("id", "key").join(judged, on="key").sort(sampled, own, "line").unique("id", keep="last")
    )
    counts = own
    if len(best.filter(sampled & ~own)):
        counts |= sampled & pl.col("id").is_in(_passed_in_sample(posts, table.filter(sampled)).implode())
    return best.select("id", "language", queue=pl.when(counts).then("queue").otherwise(pl.lit("copy"))).sort(
        "id"
    )


def _passed_in_sample(posts: pl.DataFrame, sampled: pl.DataFrame) -> pl.Series:
    """The ids whose turn has come. A copy is not asked again, but the sample is uniform only if it counts."""
    passed = drawn(shuffled(posts.filter("worded")), pl.col("key").is_in(sampled["key"].implode()))
    return _up_to_last(passed, pl.col("id").is_in(sampled["id"].implode()))["id"]


def _up_to_last(queue: pl.DataFrame, wanted: pl.Expr) -> pl.DataFrame:
    return queue.filter(wanted.cum_sum(reverse=True) > 0)


def _implied(verdict: Verdict, target: str) -> str | None:
    """The post's language as far as `target` asks, or None if the verdict does not settle that."""
    asked, wanted = set(same_language(verdict.target)), set(same_language(target))
    if verdict.queue == "sample" and verdict.target != ALL and asked != wanted:
        return None  # the part of a sample that settles another question is no random sample
    if verdict.answer == "target" and (asked <= wanted or asked.isdisjoint(wanted)):
        return verdict.target
    if verdict.answer == "other" and wanted <= asked:
        return NOT + target
    return normalise(verdict.language)


def _lines(path: Path) -> Iterator[Verdict]:
    try:
        content = path.read_bytes()
    except FileNotFoundError:
        return
    except OSError as error:
        raise TweetlangError(f"Cannot read {path}: {error.strerror or error}.") from error
    for number, line in enumerate(_without_torn_end(content).splitlines(), 1):
        yield from _parse(line.removeprefix(BOM_UTF8), f"{path}, line {number},")


def _parse(line: bytes, place: str) -> list[Verdict]:
    """A line holds two verdicts where a file with no last newline was joined to another."""
    try:
        for each in _VERSIONS.decode_lines(line):
            if each.format > FORMAT:
                raise TweetlangError(
                    f"{place} is in reviews format {each.format}: upgrade tweetlang to read it."
                )
        return _VERDICTS.decode_lines(line)
    except (msgspec.DecodeError, UnicodeError) as error:
        raise TweetlangError(
            f"{place} is not a verdict ({error}). If this is the right file, mend or remove that line."
        ) from error


def _without_torn_end(content: bytes) -> bytes:
    """Leave out the start of a verdict whose writing was cut short, and so was never confirmed."""
    lines, newline, end = content.rpartition(b"\n")
    if _LINE_START.startswith(end.rstrip(b"\0")[: len(_LINE_START)]):
        try:
            msgspec.json.Decoder().decode_lines(end)
        except (msgspec.DecodeError, UnicodeError):
            return lines + newline
    return content


def _sync_folder(folder: Path) -> None:
    descriptor = os.open(folder, os.O_RDONLY)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)
