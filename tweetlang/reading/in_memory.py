"""Posts that are already in a polars or pandas frame. Every row is a post, whatever it holds."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

import polars as pl

from tweetlang.reading.columns import clean_texts, label_candidates, listed, matching_name, usual_columns
from tweetlang.reading.corpus import further_columns
from tweetlang.reading.labels import label_codes
from tweetlang.reading.records import Fields
from tweetlang.reading.times import parsed_times
from tweetlang.reading.values import exact_id, written_label
from tweetlang.runtime.errors import TweetlangError

_PART = 2**16


def read_frame(
    frame: Any,
    text: str | None,
    label: Any,
    *,
    author: str | None = None,
    extra: tuple[str, ...] = (),
    time: bool | str = False,
) -> tuple[pl.DataFrame, str]:
    """The columns of `read_posts(...).posts`, and a clause on where the labels came from.

    `label` is a column's name, None for no labels, or `...` for the usual names.
    """
    columns = _Columns(frame)
    usual = usual_columns(columns.names)
    if label is ...:
        fields = [*usual.profile[:1], *usual.own[-1:]]
    else:
        fields = [] if label is None else [columns.named(label)]
    posts = columns.posts(text, fields[0] if fields else None)
    if len(fields) > 1:  # the platform's opinion: a label for posts that have none, and otherwise truth
        opinion, lacks = columns.codes(fields[1]), pl.col("code").is_null()
        posts = posts.with_columns(
            *(pl.when(lacks).then(opinion[each]).otherwise(each).alias(each) for each in ("code", "also")),
            detected=pl.when(~lacks).then(opinion["code"]),
        )
        for role, names in {"id": usual.id, "author": usual.author}.items():  # they choose that truth's posts
            for name in names:
                values = pl.Series(list(map(exact_id, columns.values(name))), dtype=pl.String)
                posts = posts.with_columns(values.fill_null(posts[role]).alias(role))
    further = {"author": usual.author} | further_columns(Fields(author=author, extra=extra, time=time))
    for column, paths in further.items():
        if paths:
            name = columns.named(next((p for p in paths if matching_name(columns.names, p)), paths[0]))
            values = pl.Series(column, list(map(written_label, columns.values(name))), dtype=pl.String)
            posts = posts.with_columns(parsed_times(values) if column == "time" else values)
    return posts, f" in '{fields[0]}'" if fields else ""


def read_gold_frame(frame: Any, text: str | None, label: Any) -> pl.DataFrame:
    """`text` and `label` are the names that the posts use, which the gold may use too."""
    columns = _Columns(frame)
    candidates = label_candidates(columns.names) or [each for each in columns.names if each == label]
    if not candidates:
        raise TweetlangError(
            f"No column holds the languages. Call it lang. There are: {listed(columns.names)}."
        )
    posts = columns.posts(text if text in columns.names else None, candidates[0])
    for other in candidates[1:]:
        if (columns.codes(other)["code"] != posts["code"]).any():
            raise TweetlangError(
                f"The columns '{candidates[0]}' and '{other}' disagree. Leave one of them out."
            )
    return posts.with_columns(
        code=pl.when(pl.col("also").is_null()).then("code"), also=pl.lit(None, pl.String)
    )


class _Columns:
    def __init__(self, frame: Any) -> None:
        self._frame = frame.collect() if isinstance(frame, pl.LazyFrame) else frame
        if not isinstance(self._frame, pl.DataFrame) and not hasattr(frame, "itertuples"):
            raise TypeError(f"Expected a polars or pandas DataFrame, not {type(frame).__name__}.")
        self.names = tuple(map(str, self._frame.columns))
        if not len(self._frame):
            raise TweetlangError("The frame has no rows.")

    def named(self, wanted: Any) -> str:
        if (name := matching_name(self.names, str(wanted))) is None:
            raise TweetlangError(f"There is no column '{wanted}' among: {listed(self.names)}.")
        return name

    def values(self, name: str) -> Any:
        if self.names.count(name) > 1:
            raise TweetlangError(f"There are two columns named '{name}'. Rename one.")
        return self._frame[self._frame.columns[self.names.index(name)]]

    def codes(self, name: str) -> pl.DataFrame:
        return label_codes(self.values(name), name)

    def posts(self, text: str | None, label: str | None) -> pl.DataFrame:
        usual = usual_columns(self.names).text
        if text is None and not usual:
            raise TweetlangError(f"Name the column of the texts with text=. There are: {listed(self.names)}.")
        texts = pl.concat(self._texts(usual[0] if text is None else self.named(text)))
        nothing = pl.lit(None, pl.String)
        codes = self.codes(label).to_dict() if label else {"code": nothing, "also": nothing}
        row = pl.int_range(pl.len()).cast(pl.String)
        return texts.to_frame("text").with_columns(**codes, id=row, detected=nothing, author=nothing)

    def _texts(self, name: str) -> Iterator[pl.Series]:
        column = self.values(name)
        for start in range(0, len(column), _PART):
            part = clean_texts(getattr(column, "iloc", column)[start : start + _PART].to_list(), name)
            try:
                yield pl.Series(part, dtype=pl.String)
            except (UnicodeError, TypeError):  # half of an emoji, which a text that was cut short ends in
                yield pl.Series([each.encode(errors="replace").decode() for each in part])
