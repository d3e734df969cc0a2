"""Read the polars or pandas frame that a user gives to `train` or `audit`.

A frame goes through the same reader as a file. The only difference is that every row keeps its place, so that
results line up with the user's rows. A row that would be dropped from a file, such as a private post, stays
with an empty text.
"""

from os import PathLike
from typing import TYPE_CHECKING, Any, TypeAlias

import polars as pl

from tweetlang.output.phrases import counted
from tweetlang.reading.corpus import Corpus, CorpusReader
from tweetlang.reading.gold import OPTION, read_gold
from tweetlang.reading.platforms.layouts import label_candidates
from tweetlang.reading.platforms.paths import listed, matching_name
from tweetlang.reading.records import Fields, Options
from tweetlang.runtime.errors import TweetlangError

if TYPE_CHECKING:
    import pandas

Frame: TypeAlias = "pl.DataFrame | pandas.DataFrame"


def frame_corpus(frame: Frame, text: Any, label: Any, with_ids: bool = False, **more: Any) -> Corpus:
    """Read a frame into the columns of `read_posts`, with one row for each of its rows.

    Those columns include `id`, `text`, `code` (the language of the label) and `detected` (Twitter's `lang`).

    `text` and `label` name columns of the frame. `label` may also be None for no labels, or `...` to look for
    a usual name such as `lang`. `more` are further arguments of `Fields`. The added column `private` marks
    the rows that were left empty because they are private, deleted or not posts.

    A post's id is normally its row's number. The frame's own ids are kept if `with_ids` is set, or if some
    row has Twitter's detected `lang` beside its label. Such rows came from Twitter, and their ids must
    match those of the same posts in a file.
    """
    frame, names = _checked(frame)
    named = {"text": text, "label": label, "author": more.get("author")}
    more |= {role: str(path) for role, path in named.items() if path not in (None, ...)}
    fields = Fields(**more)
    for path in filter(None, fields.required().values()):
        if not (matching_name(names, path) or matching_name(names, path.partition(".")[0])):
            raise TweetlangError(f"There is no column '{path}' among: {listed(names)}.")
    reader = CorpusReader(frame, Options(fields), by_row=True)
    try:
        posts = reader.whole(lambda _: None)
    except TweetlangError as error:
        raise TweetlangError(OPTION.sub(r"\1=", str(error))) from error  # Advise `text=`, not `--text`.
    if posts["line"].is_duplicated().any():
        raise TweetlangError("A row of the frame holds several posts. Give each post a row of its own.")
    # A post's `line` is its row's number from 1. The left join restores the dropped rows, filled with nulls.
    rows = pl.select(line=pl.int_range(1, len(frame) + 1, dtype=pl.UInt64))
    posts = rows.join(posts, "line", "left", maintain_order="left")
    if label is None:
        posts = posts.with_columns(**dict.fromkeys(("code", "also", "detected"), pl.lit(None, pl.String)))
        reader.report.labelled = 0
    # The reader names a post without an id `frame:LINE`. Only the restored rows have a null id.
    number, has_id = (pl.col("line") - 1).cast(pl.String), ~pl.col("id").str.starts_with("frame:")
    ids = pl.when(has_id & bool(with_ids or posts["detected"].count())).then("id").otherwise(number)
    posts = posts.with_columns(pl.col("text").fill_null(""), id=ids, private=pl.col("id").is_null())
    return Corpus(posts.drop("line"), reader.report)


def read_frame(frame: Frame, text: Any, label: Any, **more: Any) -> tuple[pl.DataFrame, str]:
    """Return the posts of `frame_corpus`, and the end of a sentence for the user about them.

    That text says which column gave the labels, and how many rows were left unread.
    """
    corpus = frame_corpus(frame, text, label, **more)
    report, unread = corpus.report, int(corpus.posts["private"].sum())
    clause = f" ({report.label_source})" if report.labelled else ""
    clause += f"; {counted(unread, 'row')} left unread as private, deleted or not posts" if unread else ""
    return corpus.posts, ". ".join([clause, *report.warnings()]).removesuffix(".")


def read_labelled(argument: str, posts: Any, text: Any, label: Any) -> pl.DataFrame | None:
    """Read posts with true labels from `posts`, which is a frame or a path. None gives None.

    `argument` is the name under which the user passed them, such as `gold`, and starts any error message.
    """
    try:
        if isinstance(posts, str | PathLike):
            return read_gold(str(posts), keys=None).posts
        return None if posts is None else _read_gold_frame(posts, text, label)
    except TweetlangError as error:
        raise TweetlangError(f"{argument}=: {error}") from None


def _read_gold_frame(frame: Frame, text: Any, label: Any) -> pl.DataFrame:
    """Read a frame of gold posts, whose labels are taken to be true.

    `text` and `label` are the column names of the frame that is being trained on or audited. They are tried
    here too.
    """
    frame, names = _checked(frame)
    # A column with a name such as `lang` or `true_lang` is preferred, and the reader finds it by itself.
    own_label = None if label_candidates(names) else str(label)
    if own_label not in (None, *names):
        raise TweetlangError(f"No column holds the languages. Call it lang. There are: {listed(names)}.")
    return read_gold(frame, Fields(str(text) if str(text) in names else None, own_label), keys=None).posts


def _checked(frame: Any) -> tuple[Any, tuple[str, ...]]:
    """Return the frame, collected if it is lazy, and the names of its columns."""
    frame = frame.collect() if isinstance(frame, pl.LazyFrame) else frame
    if not (isinstance(frame, pl.DataFrame) or hasattr(frame, "itertuples")):
        raise TypeError(f"Expected a polars or pandas DataFrame, not {type(frame).__name__}.")
    if not len(frame):
        raise TweetlangError("The frame has no rows.")
    names = tuple(map(str, frame.columns))
    for name in (name for name in names if names.count(name) > 1):
        raise TweetlangError(f"There are two columns named '{name}'. Rename one.")
    return frame, names
