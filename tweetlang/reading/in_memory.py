"""Posts that are already in a polars or pandas frame. Every row stays, but a private one is left empty."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

import numpy as np
import polars as pl

from tweetlang.output.phrases import counted
from tweetlang.reading.labels import label_codes
from tweetlang.reading.platforms.columns import label_candidates, usual_columns, usual_time
from tweetlang.reading.platforms.paths import MISSING, listed, look_up, matching_name
from tweetlang.reading.platforms.posts import as_text
from tweetlang.reading.platforms.privacy import privacy_key, screened
from tweetlang.reading.platforms.values import MISSING_MARKS, PLACEHOLDERS, plain
from tweetlang.reading.records import Fields
from tweetlang.reading.texts import column_for_reading
from tweetlang.reading.times import NO_TIME, parsed_times
from tweetlang.runtime.errors import TweetlangError

_PART, _SAMPLE = 2**16, 100
_NOTHING = pl.lit(None, pl.String)


def read_frame(
    frame: Any, text: str | None, label: Any, with_ids: bool = False, **more: Any
) -> tuple[pl.DataFrame, str]:
    """The columns of `read_posts(...).posts`, and a clause on where the labels came from and what is private.

    `label` is a column's name, None for no labels, or `...` for the usual names. `more` are those of
    `Fields`. The further column `private` marks the rows that were left empty. A post's id is its row's
    number, unless it has one of its own and is a platform's record, or the caller asks `with_ids`.
    """
    columns, fields = _Columns(frame), Fields(**more)
    usual = usual_columns(columns.paths)
    if label is ...:
        labels = [*usual.profile[:1], *usual.own[-1:]]
    else:
        labels = [] if label is None else [columns.named(label)]
    texts = usual.text if text is None else (columns.named(text),)
    if not texts:
        raise TweetlangError(f"Name the column of the texts with text=. There are: {listed(columns.names)}.")
    authors = [fields.author] if fields.author else usual.author
    posts = columns.joined(texts).to_frame("text")
    posts = posts.with_columns(
        **columns.codes(labels[0]).to_dict() if labels else {"code": _NOTHING, "also": _NOTHING},
        id=pl.int_range(pl.len()).cast(pl.String),
        detected=_NOTHING,
        author=pl.coalesce(*map(columns.strings, authors), _NOTHING),
        private=columns.private(texts),
    )
    if len(labels) > 1:  # the platform's opinion: a label for posts that have none, and otherwise truth
        opinion, lacks = columns.codes(labels[1]), pl.col("code").is_null()
        posts = posts.with_columns(
            *(pl.when(lacks).then(opinion[each]).otherwise(each).alias(each) for each in ("code", "also")),
            detected=pl.when(~lacks).then(opinion["code"]),
        )
    if usual.id and (with_ids or len(labels) > 1):
        posts = posts.with_columns(id=columns.strings(usual.id[0]).fill_null(posts["id"]))
    for column, path in fields.further().items():
        path = path or usual_time(columns.paths) or ""
        if not (path or fields.optional):
            raise TweetlangError(NO_TIME)
        values = columns.strings(path, fields.optional).alias(column)
        posts = posts.with_columns(parsed_times(values) if column == "time" else values)
    clause = f" in '{labels[0]}'" if labels else ""
    if private := int(posts["private"].sum()):
        clause += f"; {counted(private, 'private post')} left unread"
    posts = posts.with_columns(pl.when(~pl.col("private")).then(pl.exclude("id", "private")))
    return posts.with_columns(pl.col("text").fill_null("")), clause


def read_gold_frame(frame: Any, text: str | None, label: Any) -> pl.DataFrame:
    """`text` and `label` are the names that the posts use, which the gold may use too."""
    columns = _Columns(frame)
    candidates = label_candidates(columns.names) or [each for each in columns.names if each == label]
    if not candidates:
        raise TweetlangError(
            f"No column holds the languages. Call it lang. There are: {listed(columns.names)}."
        )
    posts, _ = read_frame(columns.frame, text if text in columns.names else None, candidates[0])
    for other in candidates[1:]:
        if (columns.codes(other)["code"] != posts["code"]).any():
            raise TweetlangError(
                f"The columns '{candidates[0]}' and '{other}' disagree. Leave one of them out."
            )
    code = pl.when(pl.col("also").is_null()).then("code")
    return posts.drop("private").with_columns(code=code, also=_NOTHING)


class _Columns:
    def __init__(self, frame: Any) -> None:
        self.frame = frame = frame.collect() if isinstance(frame, pl.LazyFrame) else frame
        if isinstance(frame, pl.DataFrame):
            self._series: list[Any] = frame.get_columns()
            firsts = [each.drop_nulls().head(_SAMPLE) for each in self._series]
        elif hasattr(frame, "itertuples"):
            self._series = [each for _, each in frame.items()]
            firsts = [each.dropna().head(_SAMPLE).copy() for each in self._series]
        else:
            raise TypeError(f"Expected a polars or pandas DataFrame, not {type(frame).__name__}.")
        if not len(frame):
            raise TweetlangError("The frame has no rows.")
        self.names = tuple(map(str, frame.columns))
        self._samples = [list(_items(each)) for each in firsts]
        nested = (
            f"{name}.{key}"
            for name, sample in zip(self.names, self._samples, strict=True)
            for value in sample
            if isinstance(value, dict)
            for key in value
        )
        self.paths = (*self.names, *dict.fromkeys(nested))
        """The names, and the paths into columns of objects."""

    def named(self, wanted: Any) -> str:
        """A column's own name, or a path into one."""
        name = matching_name(self.names, str(wanted))
        if name is None and not matching_name(self.paths, ".".join(str(wanted).split(".")[:2])):
            raise TweetlangError(f"There is no column '{wanted}' among: {listed(self.names)}.")
        return name or str(wanted)

    def codes(self, path: str) -> pl.DataFrame:
        return label_codes(self._values(path), path)

    def strings(self, path: str, optional: bool = False) -> pl.Series:
        try:
            return pl.Series(list(map(plain, self._values(self.named(path)))), dtype=pl.String)
        except TweetlangError:
            if not optional:
                raise
            return pl.repeat(None, len(self.frame), dtype=pl.String, eager=True)

    def joined(self, names: tuple[str, ...]) -> pl.Series:
        """The texts: a title with its body, or else the first of these columns that is filled."""
        written = pl.DataFrame(
            {name: pl.Series(map(_text, self._values(name)), dtype=pl.String) for name in names}
        )
        filled = pl.all().replace(list(MISSING_MARKS), None)
        if names[0] == matching_name(names, "title"):
            texts = written.select(pl.concat_str(filled, separator="\n\n", ignore_nulls=True))
        else:
            texts = written.select(pl.coalesce(filled, pl.last().replace(list(PLACEHOLDERS), "")))
        return column_for_reading(texts.to_series())

    def private(self, texts: tuple[str, ...]) -> pl.Series:
        """Only the columns that can make a difference are turned into Python's objects."""
        places = [
            place
            for place, (name, sample) in enumerate(zip(self.names, self._samples, strict=True))
            if privacy_key(name) or any(isinstance(v, dict | list) or str(v).startswith("{") for v in sample)
        ]
        if not places:
            return pl.repeat(False, len(self.frame), eager=True)
        places += [place for place, name in enumerate(self.names) if name in texts]
        names = [self.names[place] for place in places]
        columns = (_items(self._series[place]) for place in places)
        rows = (dict(zip(names, row, strict=True)) for row in zip(*columns, strict=True))
        return pl.Series(
            [
                (public := screened(row)) is None
                or any(look_up(public, t) is not look_up(row, t) for t in texts)
                for row in rows
            ]
        )

    def _values(self, path: str) -> Iterator[Any]:
        if self.names.count(path) > 1:
            raise TweetlangError(f"There are two columns named '{path}'. Rename one.")
        if path in self.names:
            return _items(self._series[self.names.index(path)])
        name, _, rest = path.partition(".")
        inner = (look_up(value, rest) for value in self._values(self.named(name)))
        return (None if value is MISSING else value for value in inner)


def _text(value: Any) -> str:
    """A text that was cut short may end in half of an emoji, which polars cannot hold."""
    return as_text(value).encode(errors="replace").decode()


def _items(series: Any) -> Iterator[Any]:
    """As Python's objects, a part at a time. pandas holds a list that it read from Parquet as an array."""
    for start in range(0, len(series), _PART):
        for value in getattr(series, "iloc", series)[start : start + _PART].to_list():
            yield value.tolist() if isinstance(value, np.ndarray) else value
