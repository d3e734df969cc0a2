"""All the posts of a source as one table, each once, with its label chosen and normalised."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, NamedTuple

from tweetlang.output.phrases import counted, printable
from tweetlang.reading.labels import are_other_classes, code_and_also, codes_in, not_languages
from tweetlang.reading.platforms.known import ALWAYS_HTML
from tweetlang.reading.platforms.values import LONGEST_LABEL
from tweetlang.reading.records import Batch, Deletion, Fields, Options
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
    posts = gathering.whole(lambda _: progress and progress(gathering.report.posts))
    return Corpus(posts, gathering.report)


class Gathering:
    """Turns a source into columns, part by part, so that few posts are ever Python objects."""

    def __init__(self, source: Source, options: Options, is_gold: bool = False) -> None:
        self._stream = PostStream(source, options)
        self.report = self._stream.report
        self._source, self._named, self._is_gold = source, options.fields.label, is_gold
        self._roles, self._further = options.roles, list(options.fields.further())
        self._kinds: dict[Kind, int] = {}
        self._files: dict[str, int] = {}
        self._deletions: list[Deletion] = []

    def whole(self, notice: Callable[[Batch], object]) -> pl.DataFrame:
        """`read`, and then `finished` in one part."""
        import polars as pl

        [posts] = self.finished([pl.concat(self.read(notice), rechunk=False).lazy()])
        return posts

    def read(self, notice: Callable[[Batch], object]) -> Iterator[pl.DataFrame]:
        """Every post, even one that is deleted, edited or repeated. `notice` is shown each batch."""
        waiting, posts, size = [], 0, 0.0
        for batch in self._stream:
            notice(batch)
            self._deletions += batch.deletions
            if batch.count:
                waiting.append(self._table(batch))
                posts, size = posts + batch.count, size + waiting[-1]["text"].estimated_size()
            if posts >= _PART_POSTS or size >= _PART_BYTES:
                yield self._part(waiting)
                waiting, posts, size = [], 0, 0
        if waiting:
            yield self._part(waiting)
        if not self.report.posts:
            others = {"notice": self.report.notices, "private post": self.report.private}
            found = " and ".join(counted(count, noun) for noun, count in others.items() if count)
            source = ", ".join(entries_of(self._source))
            raise TweetlangError(printable(f"No posts in {source}{found and ', only '}{found}."))

    def finished(self, parts: Iterable[pl.LazyFrame]) -> Iterator[pl.DataFrame]:
        """The distinct posts of all that `read` gave: `COLUMNS` and, for gold, the `label` as written.

        `parts` is gone through several times. The report is complete after the last part.
        """
        import polars as pl

        from tweetlang.reading.repeats import settled

        kinds, refused, counts = list(self._kinds), self._fields_of_other_classes(), Counter[Kind]()
        rows = [
            (*code_and_also(None if k.field in refused else k.label), code_and_also(k.detected)[0], k.label)
            for k in kinds
        ]
        labels = pl.DataFrame(
            rows, dict.fromkeys(("code", "also", "detected", "label"), pl.String), orient="row"
        )
        for posts in settled(parts, self._deletions, list(self._files), self.report):
            counts.update({kinds[kind]: n for kind, n in sorted(posts["kind"].value_counts().rows())})
            posts = posts.with_columns(labels[posts["kind"]])
            if "time" in self._further:
                posts = posts.with_columns(parsed_times(posts["time"]))
            yield posts.select(*COLUMNS, *self._further, *["label"] * self._is_gold)
        _complete(self.report, counts, refused)

    def _table(self, batch: Batch) -> pl.DataFrame:
        import polars as pl

        strings = {role: batch.column(role) for role in self._roles}
        strings = {role: each if isinstance(each, list) else each.arrow() for role, each in strings.items()}
        lines, places = batch.places()
        table = pl.DataFrame(strings, dict.fromkeys(strings, pl.String)).with_columns(
            line=pl.Series(lines, dtype=pl.UInt64),
            part=pl.Series(places, dtype=pl.UInt32),
            file=self._files.setdefault(batch.file, len(self._files)),
            format=pl.lit(batch.format),
            in_table=batch.header is not None,
        )
        return table.with_columns(id=pl.Series(batch.ids())) if table["id"].has_nulls() else table

    def _part(self, tables: list[pl.DataFrame]) -> pl.DataFrame:
        """One table, with the number of its `kind` in place of each post's labels."""
        import polars as pl

        part = pl.concat(tables).with_columns(pl.col("label", "profile", "own").str.head(LONGEST_LABEL))
        kinds = part.select(_OF_A_KIND).unique(maintain_order=True)
        numbers = (
            self._kinds.setdefault(self._kind(row), len(self._kinds)) for row in kinds.iter_rows(named=True)
        )
        kinds = kinds.with_columns(kind=pl.Series(numbers, dtype=pl.UInt32))
        part = part.join(kinds, _OF_A_KIND, "left", nulls_equal=True, maintain_order="left")
        texts = column_for_reading(part["text"].fill_null(""), part["platform"].is_in(ALWAYS_HTML))
        return part.drop(_OF_A_KIND[1:]).with_columns(
            pl.col("platform").cast(pl.Categorical), text=texts, text_hash=texts.hash()
        )

    def _kind(self, values: dict[str, Any]) -> Kind:
        """Which field gives a post with these values its label."""
        source = values["platform"], values["format"]
        if self._named:
            return Kind(*source, NAMED, self._named, values["label"], values["own"])
        if values["profile"] is not None and not self._is_gold:
            return Kind(*source, PROFILE, values["profile_field"], values["profile"], values["own"])
        return Kind(*source, OWN, values["own_field"] or "lang", values["own"], None)

    def _fields_of_other_classes(self) -> set[str]:
        """The fields that hold something like pos and neg. It is an error if the user relies on one."""
        labels: dict[str, list[str | None]] = {}
        for kind in self._kinds:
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
