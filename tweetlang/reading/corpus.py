"""All the posts of a source as one table, each once, with its label chosen and normalised."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, NamedTuple

from tweetlang.output.wording import counted, printable
from tweetlang.reading.labels import are_other_classes, code_and_also, codes_in, not_languages
from tweetlang.reading.platforms.known import ALWAYS_HTML
from tweetlang.reading.platforms.values import LONGEST_LABEL
from tweetlang.reading.records import Batch, Deletion, Fields, Options
from tweetlang.reading.repeats import without_deleted, without_repeats
from tweetlang.reading.report import Report
from tweetlang.reading.sources.files import Source, entries_of
from tweetlang.reading.stream import PostStream
from tweetlang.reading.texts import column_for_reading
from tweetlang.reading.times import parsed_times
from tweetlang.runtime.errors import TweetlangError

if TYPE_CHECKING:
    import polars as pl

COLUMNS = ("id", "text", "code", "detected", "author", "also")
USUAL_FIELDS = Fields()
NAMED, PROFILE, OWN = "the field", "the profile language", "the post's own language"
_OF_A_KIND = ("platform", "format", "label", "profile", "profile_field", "own", "own_field")
_NON_LANGUAGES_LISTED = 5
_PART_POSTS, _PART_BYTES = 2**16, 2**24


@dataclass
class Corpus:
    posts: pl.DataFrame
    """`COLUMNS`, all strings, and those that `Fields` asked for. `detected` is set only where
    `code` came from something else."""
    report: Report


class Kind(NamedTuple):
    """What many posts have in common. The labels are as they were written."""

    platform: str | None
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
        self._roles, self._further = options.roles, list(options.fields.further())
        self._kinds: dict[Kind, int] = {}
        self._taken: Counter[Kind] = Counter()
        self._files: dict[str, int] = {}
        self._parts: list[pl.DataFrame] = []
        self._waiting: list[pl.DataFrame] = []
        self._deletions: list[Deletion] = []
        self._waiting_posts = self._waiting_bytes = 0

    @property
    def has_posts(self) -> bool:
        """Whether any are added and not yet taken."""
        return bool(self._parts or self._waiting)

    @property
    def has_full_part(self) -> bool:
        return bool(self._parts)

    def add(self, batch: Batch) -> None:
        import polars as pl

        self._deletions += batch.deletions
        if not batch.count:
            return
        strings = {role: batch.column(role) for role in self._roles}
        strings = {role: each if isinstance(each, list) else each.arrow() for role, each in strings.items()}
        file = self._files.setdefault(batch.file, len(self._files))
        same = ([value] * batch.count for value in (file, batch.format, batch.header is not None))
        schema = dict.fromkeys(strings, pl.String) | {
            "line": pl.UInt64,
            "part": pl.UInt32,
            "file": pl.UInt32,
            "format": pl.String,
            "in_table": pl.Boolean,
        }
        part = pl.DataFrame(
            dict(zip(schema, [*strings.values(), *batch.places(), *same], strict=True)), schema
        )
        if part["id"].has_nulls():
            part.replace_column(self._roles.index("id"), pl.Series("id", batch.ids()))
        self._waiting.append(part)
        self.count += batch.count
        self._waiting_posts += batch.count
        self._waiting_bytes += int(part["text"].estimated_size())
        if self._waiting_posts >= _PART_POSTS or self._waiting_bytes >= _PART_BYTES:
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
        kinds = list(self._kinds)
        posts, self._parts = pl.concat(self._parts, rechunk=False), []
        if self._deletions:
            posts, self._deletions = without_deleted(posts, self._deletions, self.report), []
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
        posts = posts.with_columns(labels[posts["kind"]])
        if "time" in self._further:
            posts = posts.with_columns(parsed_times(posts["time"]))
        return posts.select(*COLUMNS, *self._further, *["label"] * self._is_gold)

    def complete_report(self) -> None:
        _complete(self.report, self._taken, self._fields_of_other_classes(self._taken))

    def stored(self, part: pl.DataFrame) -> pl.DataFrame:
        """What is kept of a part."""
        return part

    def _kind(self, values: dict[str, Any]) -> int:
        """The number of the kind that a post with these values is of."""
        if self._named:
            origin, field, label, detected = NAMED, self._named, values["label"], values["own"]
        elif values["profile"] is not None and not self._is_gold:
            origin, field, label, detected = (
                PROFILE,
                values["profile_field"],
                values["profile"],
                values["own"],
            )
        else:
            origin, field, label, detected = OWN, values["own_field"] or "lang", values["own"], None
        kind = Kind(values["platform"], values["format"], origin, field, label, detected)
        return self._kinds.setdefault(kind, len(self._kinds))

    def _close_part(self) -> None:
        import polars as pl

        if self._waiting:
            part = pl.concat(self._waiting).with_columns(
                pl.col("label", "profile", "own").str.head(LONGEST_LABEL)
            )
            kinds = part.select(_OF_A_KIND).unique(maintain_order=True)
            kinds = kinds.with_columns(
                kind=pl.Series(map(self._kind, kinds.iter_rows(named=True)), dtype=pl.UInt32)
            )
            part = part.join(kinds, _OF_A_KIND, "left", nulls_equal=True, maintain_order="left").drop(
                _OF_A_KIND[1:]
            )
            texts = column_for_reading(part["text"].fill_null(""), part["platform"].is_in(ALWAYS_HTML))
            part = part.with_columns(
                pl.col("platform").cast(pl.Categorical), text=texts, text_hash=texts.hash()
            )
            self._parts.append(self.stored(part))
        self._waiting, self._waiting_posts, self._waiting_bytes = [], 0, 0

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
