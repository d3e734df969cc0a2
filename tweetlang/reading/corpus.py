"""All the posts of a source as one table, each once, with its label chosen and normalised."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, NamedTuple

from tweetlang.reading.columns import MISSING, look_up
from tweetlang.reading.decoding import decode
from tweetlang.reading.files import Source, entries_of
from tweetlang.reading.formats import Options
from tweetlang.reading.labels import are_other_classes, code_and_also, codes_in, not_languages
from tweetlang.reading.records import Batch, Fields, Post, Unreadable
from tweetlang.reading.repeats import without_repeats
from tweetlang.reading.report import Report, counted, printable
from tweetlang.reading.stream import PostStream
from tweetlang.reading.times import parsed_times
from tweetlang.reading.values import written_label
from tweetlang.runtime.errors import TweetlangError

if TYPE_CHECKING:
    import polars as pl

COLUMNS = ("id", "text", "code", "detected", "author", "also")
USUAL_FIELDS = Fields()
NAMED, PROFILE, OWN = "the field", "the profile language", "the post's own language"
_TIMES = (
    "created_at",
    "commit.record.createdAt",
    "record.createdAt",
    "published",
    "timestamp",
    "date",
    "time",
)
_NON_LANGUAGES_LISTED = 5
_PART_POSTS, _PART_CHARACTERS = 2**16, 2**24


@dataclass
class Corpus:
    posts: pl.DataFrame
    """`COLUMNS`, all strings. `detected` is set only where `code` came from something else."""
    report: Report


class Kind(NamedTuple):
    """What many posts have in common. The labels are as they were written."""

    platform: str
    format: str
    origin: str
    field: str
    label: str | None
    detected: str | None


def read_posts(
    source: Source,
    fields: Fields = USUAL_FIELDS,
    encoding: str | None = None,
    progress: Callable[[int], None] | None = None,
) -> Corpus:
    """Posts labelled by the profile language where there is one, else by their own.

    `progress` is told, many times a second, how many posts have been read so far.
    """
    gathering = Gathering(source, Options(fields, encoding=encoding))
    for batch in gathering.stream:
        gathering.add(batch)
        if progress:
            progress(gathering.count)
    return Corpus(gathering.finish(), gathering.report)


class Gathering:
    """Turns the batches of `stream` into columns, part by part, so that few posts are ever Python objects."""

    def __init__(self, source: Source, options: Options, is_gold: bool = False) -> None:
        self.stream = PostStream(source, options)
        self.report = self.stream.report
        self.count = 0
        self._source, self._named, self._is_gold = source, options.fields.label, is_gold
        self._kinds: dict[tuple[str, str, str, str, str | None, str | None], int] = {}
        self._taken: Counter[Kind] = Counter()
        self._files: dict[str, int] = {}
        self._parts: list[pl.DataFrame] = []
        self._waiting: list[tuple[object, ...]] = []
        self._characters = 0
        self._further = further_columns(options.fields)
        self._values: dict[str, list[str | None]] = {name: [] for name in self._further}
        self._optional = options.fields.optional
        self._filled: set[str] = set()

    @property
    def has_posts(self) -> bool:
        """Whether any are added and not yet taken."""
        return bool(self._parts or self._waiting)

    @property
    def has_full_part(self) -> bool:
        return bool(self._parts)

    def add(self, batch: Batch) -> None:
        kinds, file = self._kinds, self._files.setdefault(batch.file, len(self._files))
        for post in batch.posts:
            kind = kinds.setdefault((post.platform, batch.format, *self._label(post)), len(kinds))
            line = batch.first_line + post.line
            self._waiting.append(
                (batch.id_of(post), post.text, post.author, post.uri, kind, file, line, post.part)
            )
            self._characters += len(post.text)
            record = self._further and record_of(post, batch)
            for name, paths in self._further.items():
                self._values[name].append(first_value(record, paths))
        self.count += len(batch.posts)
        if len(self._waiting) >= _PART_POSTS or self._characters >= _PART_CHARACTERS:
            self._close_part()

    def finish(self) -> pl.DataFrame:
        posts = self.take()
        self.complete_report()
        return posts

    def take(self) -> pl.DataFrame:
        """The distinct posts added since the last time: `COLUMNS` and, for gold, the `label` as written."""
        import polars as pl

        if not self.count:
            others = {"notice": self.report.notices, "private post": self.report.private}
            found = " and ".join(counted(count, noun) for noun, count in others.items() if count)
            source = ", ".join(entries_of(self._source))
            raise TweetlangError(printable(f"No posts in {source}{found and ', only '}{found}."))
        self._close_part()
        kinds = list(map(Kind._make, self._kinds))
        posts, self._parts = pl.concat(self._parts, rechunk=False), []
        posts = posts.with_columns(
            platform=pl.Series([bool(k.platform) for k in kinds]).gather(posts["kind"])
        )
        posts = without_repeats(posts, list(self._files), self.report)
        counts = Counter({kinds[kind]: n for kind, n in sorted(posts["kind"].value_counts().rows())})
        refused = self._fields_of_other_classes(counts)
        self._taken += counts
        rows = [
            (*code_and_also(None if k.field in refused else k.label), code_and_also(k.detected)[0], k.label)
            for k in kinds
        ]
        labels = pl.DataFrame(
            rows, dict.fromkeys(("code", "also", "detected", "label"), pl.String), orient="row"
        )
        columns = [*COLUMNS, "label"] if self._is_gold else COLUMNS
        columns = [*columns, *(name for name in self._further if name != "author")]
        if "time" in columns:
            posts = posts.with_columns(parsed_times(posts["time"]))
        return posts.with_columns(labels.select(set(columns) & set(labels.columns))[posts["kind"]]).select(
            columns
        )

    def complete_report(self) -> None:
        for name in () if self._optional else self._further.keys() - self._filled:
            raise TweetlangError(f"No post has the field {self._further[name][0]!r}.")
        _complete(self.report, self._taken, self._fields_of_other_classes(self._taken))

    def stored(self, part: pl.DataFrame) -> pl.DataFrame:
        """What is kept of a part."""
        return part

    def _label(self, post: Post) -> tuple[str, str, str | None, str | None]:
        """Where the label comes from, its field, the label, and the platform's separate opinion."""
        if self._named:
            return NAMED, self._named, post.named_label, post.own
        if post.profile is not None and not self._is_gold:
            return PROFILE, post.profile_field, post.profile, post.own
        return OWN, post.own_field, post.own, None

    def _close_part(self) -> None:
        import polars as pl

        strings = dict.fromkeys(("id", "text", "author", "uri"), pl.String)
        schema = {**strings, "kind": pl.UInt32, "file": pl.UInt32, "line": pl.UInt64, "part": pl.UInt32}
        if self._waiting:
            part = pl.DataFrame(dict(zip(schema, zip(*self._waiting, strict=True), strict=True)), schema)
            part = part.with_columns(pl.Series(name, each, pl.String) for name, each in self._values.items())
            self._filled |= {name for name in self._values if part[name].count()}
            self._values = {name: [] for name in self._further}
            self._parts.append(self.stored(part.with_columns(text_hash=pl.col("text").hash())))
        self._waiting, self._characters = [], 0

    def _fields_of_other_classes(self, kinds: Iterable[Kind]) -> set[str]:
        """The fields that hold something like pos and neg. It is an error if the user relies on one."""
        labels: dict[str, list[str | None]] = {}
        for kind in kinds:
            labels.setdefault(kind.field, []).append(kind.label)
        refused = [field for field in labels if are_other_classes(field, labels[field])]
        if refused and (self._named or self._is_gold):
            raise not_languages(refused[0], labels[refused[0]])
        return set(refused)


def _complete(report: Report, kinds: Counter[Kind], refused: set[str]) -> None:
    formats, origins, non_languages = Counter[str](), Counter[str](), Counter[str]()
    for kind, count in kinds.items():
        formats[f"{kind.platform} as {kind.format}" if kind.platform else kind.format] += count
        if codes_in(kind.label) and kind.field not in refused:
            origins[f"{kind.origin}{'' if kind.origin == NAMED else ' in'} '{kind.field}'"] += count
        elif kind.label:
            non_languages[kind.label[:30]] += count
    report.posts, report.labelled = kinds.total(), origins.total()
    report.with_language_field = origins.total() + non_languages.total()
    report.formats = dict(formats.most_common())
    report.non_languages = dict(non_languages.most_common(_NON_LANGUAGES_LISTED))
    if len(origins) > 1:
        profile_first = sorted(origins, key=lambda origin: not origin.startswith(PROFILE))
        report.label_source = ", else ".join(f"{o} ({counted(origins[o], 'post')})" for o in profile_first)
    elif origins:
        report.label_source = next(iter(origins))


def record_of(post: Post, batch: Batch) -> dict[str, Any]:
    if batch.header:
        return dict(zip(map(str.strip, batch.header.names), post.record, strict=False))
    try:
        record = decode(bytes(batch.lines[post.line]))[0] if post.record is None else post.record
    except Unreadable:  # too deep, in a field that the platform's shape stepped over
        return {}
    return record if isinstance(record, dict) else {}


def further_columns(fields: Fields) -> dict[str, tuple[str, ...]]:
    """The paths at which each column that was asked for may be."""
    columns = {f"field:{path}": (path,) for path in fields.extra}
    if fields.author:
        columns["author"] = (fields.author,)
    if fields.time:
        columns["time"] = _TIMES if fields.time is True else (fields.time,)
    return columns


def first_value(record: Any, paths: tuple[str, ...]) -> str | None:
    for path in paths:
        for holder in (record, *(record.get(key) for key in ("data", "tweet", "post", "object"))):
            if (value := look_up(holder, path)) is not MISSING and (value := written_label(value)):
                return value
    return None
