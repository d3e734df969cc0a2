"""Collect the posts of a source into one table, with each post once and its label as a language code.

A post's *label* is the language that its record gives it, which is often wrong. It comes from a field that
the user named (`label`), else from the author's profile (`profile`), else from the post's own language field
(`own`). Each of these is a column of the `Batch` objects in which `PostStream` yields the posts.

*Gold* is a file whose labels are taken to be true. A post is *withdrawn* if the input says elsewhere that it
was deleted or made private. A *part* is a polars table with a limited number of consecutive posts.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, NamedTuple

from tweetlang.output.phrases import counted, printable
from tweetlang.reading.batch import Batch
from tweetlang.reading.labels import LONGEST_LABEL, are_other_classes, codes_in, not_languages
from tweetlang.reading.platforms.descriptions import ALWAYS_HTML, RANKED_LABELS
from tweetlang.reading.records import Fields, Options
from tweetlang.reading.report import Report
from tweetlang.reading.sources.files import Source
from tweetlang.reading.spool import Spool
from tweetlang.reading.stream import PostStream
from tweetlang.reading.withdrawals import Withdrawals
from tweetlang.runtime.errors import TweetlangError
from tweetlang.runtime.progress import Progress

if TYPE_CHECKING:
    import polars as pl

COLUMNS = ("id", "text", "code", "detected", "author", "also")
USUAL_FIELDS = Fields()
# The three places that a label can come from, in the words of the report.
NAMED, PROFILE, OWN = "the field", "the profile language", "the post's own language"
# The columns that together decide a post's label. `profile_field` and `own_field` hold the names of the input
# fields that `profile` and `own` were read from.
_LABEL_COLUMNS = ("platform", "format", "label", "profile", "profile_field", "own", "own_field")
_NON_LANGUAGES_LISTED = 5
# A part of the corpus is complete once it has this many posts, or this many bytes of text.
_PART_POSTS, _PART_BYTES = 2**16, 2**24


@dataclass
class Corpus:
    """The posts of a source, and the report on reading them.

    Attributes
    ----------
    posts : polars.DataFrame
        One row for each post, with the string columns `id`, `text`, `code` (the label), `detected` (Twitter's
        own `lang`, where the label came from another field), `author` and `also` (any further languages,
        joined by spaces). Any columns that `Fields` asked for follow.
    report : Report
        What was read and what was left out.
    """

    posts: pl.DataFrame
    report: Report


class Labelling(NamedTuple):
    """A label as it was written, and where it came from. Many posts share one, so each is resolved once."""

    platform: str | None
    format: str
    origin: str
    """`NAMED`, `PROFILE` or `OWN`."""
    field: str
    label: str | None
    detected: str | None
    """The language that Twitter detected, if the label came from another field."""


def read_posts(
    source: Source,
    fields: Fields = USUAL_FIELDS,
    encoding: str | None = None,
    progress: Callable[[int], None] | None = None,
) -> Corpus:
    """Read all the public posts of some files, without deleted posts and repeats.

    A post's label is its author's profile language if there is one, and otherwise the post's own language.

    Parameters
    ----------
    source : str, Path or a list of them
        Files, folders or globs, in any supported format.
    fields : Fields
        The fields to read, where the usual names do not fit.
    encoding : str, optional
        The encoding of text files that have no byte-order mark. The default is UTF-8.
    progress : callable, optional
        Called many times a second with the number of posts read so far.

    Returns
    -------
    Corpus
        The posts as a polars frame, and the report.

    Examples
    --------
    >>> import pathlib, tempfile
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     _ = pathlib.Path(folder, "posts.csv").write_text("id,text,lang\\n7,Guten Morgen,German\\n")
    ...     read_posts(folder).posts.select("id", "text", "code").rows()
    [('7', 'Guten Morgen', 'de')]
    """
    reader = CorpusReader(source, Options(fields, encoding=encoding))
    return Corpus(reader.whole(lambda _: progress and progress(reader.report.posts)), reader.report)


class CorpusReader:
    """Reads a source into polars tables, a part at a time, so that few posts are ever Python objects.

    Call either `whole` or `in_parts`, once. The `report` is complete after the last part.
    """

    def __init__(self, source: Any, options: Options, is_gold: bool = False, by_row: bool = False) -> None:
        """`source` names files, or is a data frame.

        With `is_gold`, the profile language is never used, and the column `label` has each label as written.
        With `by_row`, exact repeats stay, and the column `line` gives each post's line or row.
        """
        self._stream, self._withdrawals = PostStream(source, options), Withdrawals()
        self.report, self._roles = self._stream.report, options.roles
        self._named, self._is_gold, self._keep_repeats = options.fields.label, is_gold, by_row
        self._columns = [*COLUMNS, *options.fields.further(), *["label"] * is_gold, *["line"] * by_row]
        self._labellings: dict[Labelling, int] = {}

    def whole(self, on_batch: Callable[[Batch], object]) -> pl.DataFrame:
        """Return all the posts in one table. `on_batch` is called with each batch as it is read."""
        import polars as pl

        table = pl.concat(self._read(on_batch), rechunk=False).lazy()
        [posts] = self._finished(lambda: [table])
        return posts

    def in_parts(self, progress: Progress) -> Iterator[pl.DataFrame]:
        """Yield the same posts as `whole`, but in several tables and in bounded memory.

        The tables wait in a temporary file until the input has ended, since its last line may delete a post.
        """
        import polars as pl

        with Spool() as stored:
            for part in self._read(lambda _: progress(f"read {self.report.posts:,} posts")):
                stored.append(part.write_ipc(None, compression="lz4").getvalue())
            progress(f"going through the {self.report.posts:,} posts")
            yield from self._finished(lambda: map(pl.scan_ipc, stored))

    def _read(self, on_batch: Callable[[Batch], object]) -> Iterator[pl.DataFrame]:
        """Yield every public post, even one that is deleted, edited or repeated elsewhere in the source."""
        waiting, posts, size = [], 0, 0.0
        for batch in self._stream:
            on_batch(batch)
            self._withdrawals.add(batch)
            if batch.count:
                waiting.append(self._table(batch))
                posts, size = posts + batch.count, size + waiting[-1]["text"].estimated_size()
            if posts >= _PART_POSTS or size >= _PART_BYTES:
                yield self._part(waiting)
                waiting, posts, size = [], 0, 0
        if waiting:
            yield self._part(waiting)
        self._refuse_if_empty()

    def _finished(self, parts: Callable[[], Iterable[pl.LazyFrame]]) -> Iterator[pl.DataFrame]:
        """Remove withdrawn posts and repeats, and add the labels.

        This takes several passes over the corpus, so `parts` is a function that returns the parts afresh.
        """
        import polars as pl

        from tweetlang.reading import repeats, times

        labellings, counts = list(self._labellings), Counter[Labelling]()
        refused = self._fields_of_other_classes()
        schema = dict.fromkeys(("code", "also", "detected", "label"), pl.String)
        # Row i of `labels` belongs to labelling number i, so the posts' column `labelling` indexes it.
        labels = pl.DataFrame([_resolved(each, refused) for each in labellings], schema, orient="row")
        for posts in repeats.distinct(parts, self._withdrawals, self.report, self._keep_repeats):
            counts.update({labellings[at]: n for at, n in sorted(posts["labelling"].value_counts().rows())})
            posts = posts.with_columns(labels[posts["labelling"]])
            if "time" in self._columns:
                parsed = times.parsed_times(posts["time"])
                self.report.unreadable_times += parsed.null_count() - posts["time"].null_count()
                posts = posts.with_columns(parsed)
            yield posts.select(self._columns)
        _complete(self.report, counts, refused)
        self._refuse_if_empty()

    def _refuse_if_empty(self) -> None:
        """Raise an error if there are no posts, and say what the source held instead."""
        report = self.report
        others = {"notice": report.notices, "private post": report.private, "deleted post": report.deleted}
        if not report.posts:
            found = " and ".join(counted(count, noun) for noun, count in others.items() if count)
            problem = f"No posts in {self._stream.name}{found and ', only '}{found}."
            raise TweetlangError(printable(" ".join([problem, *report.warnings()])))

    def _table(self, batch: Batch) -> pl.DataFrame:
        """Turn a batch into a table that has all the columns that are read, and an id for every post."""
        import polars as pl

        types = dict.fromkeys(self._roles, pl.String) | {"line": pl.UInt64, "part": pl.UInt32}
        found = {key: pl.Series(batch.column(key), dtype=types[key]) for key in batch.columns.keys() & types}
        table = pl.select(found.get(key, pl.lit(None, types[key])).alias(key) for key in types)
        file, in_table = pl.lit(batch.file, pl.Categorical), batch.header is not None
        table = table.with_columns(file=file, format=pl.lit(batch.format), in_table=in_table)
        return table.with_columns(id=pl.Series(batch.ids())) if table["id"].has_nulls() else table

    def _part(self, tables: list[pl.DataFrame]) -> pl.DataFrame:
        """Join tables into one, and replace each post's label columns by the number of its `Labelling`."""
        import polars as pl

        from tweetlang.reading.texts import column_for_reading

        part = pl.concat(tables).with_columns(pl.col("label", "profile", "own").str.head(LONGEST_LABEL))
        distinct = part.select(_LABEL_COLUMNS).unique(maintain_order=True)
        known, labellings = self._labellings, map(self._labelling, distinct.iter_rows(named=True))
        numbers = [known.setdefault(each, len(known)) for each in labellings]
        distinct = distinct.with_columns(labelling=pl.Series(numbers, dtype=pl.UInt32))
        part = part.join(distinct, _LABEL_COLUMNS, "left", nulls_equal=True, maintain_order="left")
        texts = column_for_reading(part["text"].fill_null(""), part["platform"].is_in(ALWAYS_HTML))
        platform = pl.col("platform").cast(pl.Categorical)
        return part.drop(_LABEL_COLUMNS[1:]).with_columns(platform, text=texts, text_hash=texts.hash())

    def _labelling(self, values: dict[str, Any]) -> Labelling:
        """Choose which field gives a post with these values its label."""
        source = values["platform"], values["format"]
        if self._named:
            return Labelling(*source, NAMED, self._named, values["label"], values["own"])
        if values["profile"] is not None and not self._is_gold:
            return Labelling(*source, PROFILE, values["profile_field"], values["profile"], values["own"])
        return Labelling(*source, OWN, values["own_field"] or "lang", values["own"], None)

    def _fields_of_other_classes(self) -> set[str]:
        """Return the label fields that hold classes such as pos and neg, and not languages.

        That is an error if the user named the field, or if the labels are gold.
        """
        labels: dict[str, list[str | None]] = {}
        for each in self._labellings:
            labels.setdefault(each.field, []).append(each.label)
        refused = [field for field in labels if are_other_classes(field, labels[field])]
        if refused and (self._named or self._is_gold):
            raise not_languages(refused[0], labels[refused[0]])
        return set(refused)


def _resolved(labelling: Labelling, refused: set[str]) -> tuple[str | None, ...]:
    """Return the values of the columns `code`, `also`, `detected` and `label`.

    `refused` names the fields that hold other classes than languages, whose labels give no code.
    """
    code, *others = (() if labelling.field in refused else codes_in(labelling.label)) or [None]
    # The source `RANKED_LABELS` lists its guesses from best to worst, so its later ones are not in the post.
    also = " ".join(others) if others and labelling.platform != RANKED_LABELS else None  # type: ignore[arg-type]
    return code, also, next(iter(codes_in(labelling.detected)), None), labelling.label


def _complete(report: Report, labellings: Counter[Labelling], refused: set[str]) -> None:
    """Fill in the report's counts of posts, formats and labels."""
    formats, origins, non_languages = Counter[str](), Counter[str](), Counter[str]()
    for each, count in labellings.items():
        formats[f"{each.platform} as {each.format}" if each.platform else each.format] += count
        if codes_in(each.label) and each.field not in refused:
            origins[f"{each.origin}{'' if each.origin == NAMED else ' in'} '{each.field}'"] += count
        elif each.label:
            non_languages[each.label[:30]] += count
    report.posts, report.labelled = labellings.total(), origins.total()
    report.with_language_field = origins.total() + non_languages.total()
    report.formats = dict(formats.most_common())
    report.non_languages = dict(non_languages.most_common(_NON_LANGUAGES_LISTED))
    profile_first = sorted(origins, key=lambda origin: not origin.startswith(PROFILE))
    shown = (f"{o} ({counted(origins[o], 'post')})" if len(origins) > 1 else o for o in profile_first)
    report.label_source = ", else ".join(shown) or "none"
