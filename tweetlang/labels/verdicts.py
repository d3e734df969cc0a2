"""The reviews file: an append-only log of a person's answers on the review page, one JSON object a line.

Each answer is called a *verdict*. This module writes the log, replays it, and matches its verdicts to posts.
docs/reviewing.md describes the format.

The page asks about posts in several *queues*. The queue `sample` is in random order, and its verdicts form
the evaluation set that runs are scored on. Any other verdict is a *correction*, which runs learn from.

A verdict also covers the copies of its post, which have the same words and so share a `key`. Its `target` is
the language that the page asked about with yes or no, or "all" if it asked for the language's name. Its
`answer` is `target` for yes, `other` for no, `language` if a language was named, `skip` or `undo`. A verdict
*settles* a target if it says whether the post is in that language or, for "all", which language it is in.
"""

import os
from codecs import BOM_UTF8
from collections.abc import Iterable, Iterator
from datetime import UTC, datetime
from pathlib import Path
from typing import Literal

import msgspec
import polars as pl

from tweetlang.labels.sampling import drawn, shuffled
from tweetlang.languages import ALL, NOT, UNKNOWN, normalise
from tweetlang.runtime.errors import TweetlangError
from tweetlang.text.words import words_of

FORMAT = 4
DEFAULT_FILE = "reviews.jsonl"

# Besides the sample, `teach` asks about the posts that the model is least sure of, `disagreements` about
# labels that it disputes, and `kept` about posts that a filter would keep.
Queue = Literal["sample", "teach", "disagreements", "kept"]
Answer = Literal["target", "other", "language", "skip", "undo"]

# Every line that this module writes begins with these bytes.
_LINE_START = b'{"format":'


class _Versioned(msgspec.Struct, frozen=True, kw_only=True):
    """Just the version of a line, which is checked before the rest is decoded."""

    format: int


class Verdict(_Versioned, frozen=True, kw_only=True):
    """One line of the file."""

    format: int = FORMAT
    id: str
    target: str
    queue: Queue
    answer: Answer
    language: str | None = None  # The code that was named, or `und` for no language.
    undoes: str | None = None  # The `time` of the line to withdraw. None means the last on this post.
    time: str = msgspec.field(default_factory=lambda: datetime.now(UTC).isoformat(timespec="microseconds"))
    text: str

    def __post_init__(self) -> None:
        if (self.answer == "language") != bool(self.language):
            raise ValueError("the answer `language` and the field `language` go together")


_VERSIONS, _VERDICTS = msgspec.json.Decoder(_Versioned), msgspec.json.Decoder(Verdict)


def append_verdict(path: Path, verdict: Verdict) -> None:
    """Append a verdict, and return once it is on disk. If the write fails, the file is left as it was."""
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
    """Return the verdicts and skips that have not been undone, in the file's order.

    With `until`, lines that were written after that time are ignored, including undos. An undo withdraws one
    line and no other, so files can be joined, even if they began as copies.
    """
    # For each question, its answers with their positions in the file. `withdrawn` holds the (question, time)
    # pairs that undos name.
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
    # A line that occurs twice, as in joined copies of a file, becomes one key of this dict.
    standing = {
        verdict: number
        for question, given in answers.items()
        for number, verdict in given
        if (question, verdict.time) not in withdrawn
    }
    return sorted(standing, key=standing.__getitem__)


def load_verdicts(path: Path | str | None, posts: pl.DataFrame, target: str) -> pl.DataFrame:
    """Return the file's verdicts on these posts, with one row for each post: `id`, `language` and `queue`.

    `language` is a code, or `not-` and a code. If `target` is one language, it always settles whether the
    post is in that language. The rows whose `queue` is "sample" are a uniform sample of the posts, or of a
    part of them (see `sample_reach`). A post that takes its verdict from a copy has the queue "copy".
    """
    verdicts = read_verdicts(Path(path)) if path else []
    posts = with_keys((posts if verdicts else posts.clear()).select("id", "text"))
    tables = [apply_verdicts(verdicts, posts, target)]
    if target == ALL:  # "Not English" names no language, but rules one out.
        corrections = [each for each in verdicts if each.queue != "sample"]
        for asked in sorted({each.target for each in corrections if each.answer == "other"}):
            tables.append(apply_verdicts(corrections, posts, asked).filter(language=NOT + asked))
    return pl.concat(tables).unique("id", keep="first").sort("id")


def sample_reach(path: Path, posts: pl.DataFrame, target: str) -> float:
    """Estimate the share of the posts that the sample was drawn from, as posts may have been added since.

    The reviewer answers the shuffled queue from its start, without gaps. Posts that are added later fall
    evenly into that queue, where they show as unanswered gaps. So the estimate is the share of answered texts
    in the queue up to the last answered one.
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
    """Add the columns `key`, which copies share, and `worded`, which is false for a post without words."""
    words = words_of(posts["text"])
    return posts.with_columns(key=pl.when(words != "").then(words).otherwise("text"), worded=words != "")


def bearing_on(verdicts: Iterable[Verdict], posts: pl.DataFrame, target: str) -> pl.DataFrame:
    """Return the verdicts that settle `target` for any of these posts, and the skips, as a table.

    The posts need a `key`. A skip has a null `language`. A sampled verdict applies only if its own post is
    present, and not just a copy, since only then are its copies kept out of training.
    """
    rows = [
        (each.id, each.text, each.target, each.queue, each.time, language)
        for each in verdicts
        if (language := _implied(each, target)) or (each.answer == "skip" and each.target == target)
    ]
    columns = dict.fromkeys(["id", "text", "target", "queue", "time", "language"], pl.String)
    table = with_keys(pl.DataFrame(rows, columns, orient="row"))
    # `covered` holds the posts that share a key with some verdict. A verdict is `present` if its own post is
    # among them.
    covered = posts.select("id", "key").filter(pl.col("key").is_in(table["key"].implode()))
    present = pl.struct("id", "key").is_in(covered.to_struct().implode())
    has_copy = pl.col("key").is_in(covered["key"].implode())
    return table.filter(present | (has_copy & (pl.col("queue") != "sample")))


def apply_verdicts(verdicts: Iterable[Verdict], posts: pl.DataFrame, target: str) -> pl.DataFrame:
    """Choose one verdict for each post, as `load_verdicts` does. The posts need a `key`.

    A sampled verdict outranks a correction, so that correcting a post never takes it out of the sample.
    Next, a post's own verdict outranks its copy's, and a later line an earlier one.
    """
    table = bearing_on(verdicts, posts, target)
    judged = table.drop_nulls("language").select("key", "language", "queue", judged="id")
    # After the join, each row pairs a post (`id`) with a verdict on it or on its copy (`judged`).
    own, sampled = pl.col("id") == pl.col("judged"), pl.col("queue") == "sample"
    best = posts.select("id", "key").join(judged.with_row_index("line"), on="key")
    best = best.sort(sampled, own, "line").unique("id", keep="last")

    # A post keeps the verdict's queue if it was itself judged. So does a copy of a sampled post, if the
    # reviewer has got past the copy in the random order. Every other post gets the queue "copy".
    counts = own
    if len(best.filter(sampled & ~own)):
        counts |= sampled & pl.col("id").is_in(_passed_in_sample(posts, table.filter(sampled)).implode())
    queue = pl.when(counts).then("queue").otherwise(pl.lit("copy"))
    return best.select("id", "language", queue=queue).sort("id")


def _passed_in_sample(posts: pl.DataFrame, sampled: pl.DataFrame) -> pl.Series:
    """Return the ids of the posts that the reviewer has got past in the random order.

    The page does not ask about the copy of a judged post, but a uniform sample must count it where it falls.
    """
    # Take the queue up to its first unanswered text, and then cut it after the last post that was itself
    # shown.
    passed = drawn(shuffled(posts.filter("worded")), pl.col("key").is_in(sampled["key"].implode()))
    return _up_to_last(passed, pl.col("id").is_in(sampled["id"].implode()))["id"]


def _up_to_last(queue: pl.DataFrame, wanted: pl.Expr) -> pl.DataFrame:
    """Return the queue up to and including its last post that is `wanted`."""
    return queue.filter(wanted.cum_sum(reverse=True) > 0)


def _implied(verdict: Verdict, target: str) -> str | None:
    """Return what a verdict says about `target`, as a code or `not-` and a code. None if it says nothing."""
    if verdict.queue == "sample" and verdict.target not in (ALL, target):
        return None  # The part of a sample that happens to settle another target is not random.
    if verdict.answer == "target":
        return verdict.target
    if verdict.answer == "other" and verdict.target == target:
        return NOT + target
    return UNKNOWN if verdict.language == UNKNOWN else normalise(verdict.language)


def _lines(path: Path) -> Iterator[Verdict]:
    """Yield every line of the file, undos included. A missing file has none."""
    try:
        content = path.read_bytes()
    except FileNotFoundError:
        return
    except OSError as error:
        raise TweetlangError(f"Cannot read {path}: {error.strerror or error}.") from error
    for number, line in enumerate(_without_torn_end(content).splitlines(), 1):
        yield from _parse(line.removeprefix(BOM_UTF8), f"{path}, line {number},")


def _parse(line: bytes, place: str) -> list[Verdict]:
    """Parse a line. It holds two verdicts if a file without a final newline was joined to another."""
    try:
        for each in _VERSIONS.decode_lines(line):
            if each.format > FORMAT:
                raise TweetlangError(f"{place} is in reviews format {each.format}: upgrade tweetlang.")
        return _VERDICTS.decode_lines(line)
    except (msgspec.DecodeError, UnicodeError) as error:
        advice = "If this is the right file, fix or remove that line."
        raise TweetlangError(f"{place} is not a verdict ({error}). {advice}") from error


def _without_torn_end(content: bytes) -> bytes:
    """Drop a last line that a crash cut short. The page never confirmed that verdict."""
    lines, newline, end = content.rpartition(b"\n")
    # Only what looks like the start of a verdict is dropped. A crash may also leave NUL bytes at the end.
    if _LINE_START.startswith(end.rstrip(b"\0")[: len(_LINE_START)]):
        try:
            msgspec.json.Decoder().decode_lines(end)
        except (msgspec.DecodeError, UnicodeError):
            return lines + newline
    return content


def _sync_folder(folder: Path) -> None:
    """Flush a folder to disk, so that a file that was just created in it survives a power loss."""
    descriptor = os.open(folder, os.O_RDONLY)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)
