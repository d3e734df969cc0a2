"""Decide which of a table's first rows is its header, if any.

Spreadsheets often have a title or notes above the header, and some tables have no header at all. A row is a
candidate if it names a text column. It is then judged against the rows around it, so that no post is mistaken
for a header and lost.

`rows` always means the table's first rows, with each cell stripped. The *parts* of a post are its text, id,
author and language labels. `usual_columns` finds the columns that have a usual name for a part, and `Fields`
holds the names that the user gave instead.
"""

import re
from collections.abc import Sequence
from dataclasses import replace
from itertools import takewhile
from typing import Any, NamedTuple

from tweetlang.reading.platforms.hints import likely_text_column, text_hint
from tweetlang.reading.platforms.layouts import may_be_a_number, usual_columns
from tweetlang.reading.platforms.paths import listed, matching_name
from tweetlang.reading.platforms.values import is_missing
from tweetlang.reading.records import Fields, NotPosts

HEADER_SEARCH_ROWS = 30
TOP_ROWS = 2 * HEADER_SEARCH_ROWS

Names = tuple[str, ...]

# A number, or a date or time in digits, such as 12, 1.2E+17 or 2024-05-29 16:26.
_NUMBER = re.compile(r"[-+]?\d[\d.,:/ -]*(?:[eE]\+\d+)?")
# Lengths in characters: of a short code such as `en`, and of a cell that could be a column's usual name.
_LONGEST_CODE, LONGEST_NAME = 3, 24
_CODEBOOK_COLUMNS = 3
"""A codebook (a sheet that explains a data set) lists the field names in one of this many first columns."""


class Heading(NamedTuple):
    """A candidate for the header."""

    parts: int
    """The number of parts of a post that it names.

    A row that names only the text is weak evidence, and gets further checks. If the user gave the text column
    by its number, `parts` is set to 2, so that those checks are skipped.
    """
    width: int
    """The number of its filled cells, or of all its cells if the text column was given by its number."""
    line: int
    """Its line, from 1. It is 0 in a table without a header."""
    fields: Fields
    """The fields that the user named, with any column numbers replaced by names."""

    def score(self) -> tuple[int, int]:
        """Return the key by which candidates are ranked: more parts win, and then more cells."""
        return self.parts, self.width


def names_in(row: Sequence[Any]) -> Names:
    """Return a row's cells as stripped strings."""
    return tuple("" if cell is None else str(cell).strip() for cell in row)


def find_heading(rows: Sequence[Names], fields: Fields) -> Heading | None:
    """Return the most convincing header among the first rows, or None."""
    if (fields.text or "").isdecimal():
        return _numbered(rows, fields)
    headings = []
    for line, names in enumerate(rows[:HEADER_SEARCH_ROWS], 1):
        by_name = _by_name(names, fields)
        parts = _parts(names, by_name)
        # A data row whose text is just a word such as "message" seems to name a text column. It is taken for
        # data if it has numbers in the same columns as a row below.
        is_a_post = parts == 1 and not fields.text and _has_number(names) and _fits(names, rows[line:])
        if parts and not is_a_post:
            headings.append(Heading(parts, _filled(names), line, by_name))
            if _heads_rows(names, rows[line:]):
                break
    return max(headings, key=Heading.score, default=None)


def check_heading(heading: Heading, rows: Sequence[Names]) -> None:
    """Raise `NotPosts` if the rows around a header show that it is not the header of a table of posts."""
    if not heading.line:
        return
    names, below = rows[heading.line - 1], [row for row in rows[heading.line :] if any(row)]
    # In a codebook, the supposed header is only the row that explains the text field.
    columns = (tuple(row[n] for row in rows if n < len(row) and row[n]) for n in range(_CODEBOOK_COLUMNS))
    if heading.parts == 1 and len(names) > 1 and any(map(_lists_fields, columns)):
        raise NotPosts("it describes columns, as a codebook does")
    # The rows directly above the header, up to a blank one, would be dropped. They must not look like posts.
    adjoining = list(takewhile(any, reversed(rows[: heading.line - 1])))
    patterns = list(map(_pattern, below))
    if posts := [heading.line - n for n, row in enumerate(adjoining, 1) if _pattern(row) in patterns]:
        lines = f"line {posts[0]} looks" if len(posts) == 1 else f"lines {posts[-1]} to {posts[0]} look"
        problem = f"{lines} like posts, but the header ({listed(names)}) is on line {heading.line}"
        raise NotPosts(f"{problem} (put a header on line 1, or a blank line below a title)")
    if not heading.fields.text and may_be_a_number(text := usual_columns(names).text[-1]):
        _check_for_words(text, names, below)


def no_text_column(rows: Sequence[Names], fields: Fields) -> NotPosts:
    """Return the error for a table without a text column, with a hint at the likeliest one."""
    line, names = _first_full_row(rows)
    if fields.text:
        return NotPosts(f"it has no column {fields.text!r} among: {listed(names)}")
    if not names:
        return NotPosts("it is empty")
    if _is_data(names, rows[line:]):  # The first full row is no header, so it is searched for the text too.
        column = likely_text_column(rows[line - 1 :], ())
        return NotPosts(f"it has no header with a text column{_hint(column, ())}")
    column = likely_text_column(rows[line:] or rows, names)
    # If every column is known to be some other part, such as the id, there is no text column to suggest.
    are_other_parts = column is None and all(map(_is_usual_name, names))
    hint = "" if are_other_parts else _hint(column, names)
    return NotPosts(f"it has no text column among: {listed(names)}{hint}")


def second_heading(names: Names, first: Names, text_column: int, fields: Fields) -> Heading | None:
    """Return a heading if this row is the header of another table, which was joined on with `cat`.

    `first` is the header of the table above, and `text_column` the index of its text.
    """
    # A *misfit* is a row that is unlikely to be data of the table above: its width differs, or it repeats
    # several of that table's column names.
    is_misfit = len(names) != len(first) or len(set(names) & set(first) - {""}) > 1
    # Any other row can be a header only if its cell in the text column is a column's name, such as `id`.
    may_be_header = is_misfit or _is_usual_name(names[text_column])
    if not may_be_header or _has_number(names):
        return None
    heading = find_heading([names], fields)
    # Naming a text column is not enough. The row must name another part too, or be a misfit that repeats the
    # name of the first table's text column.
    repeats_the_text = is_misfit and first[text_column] in names
    return heading if heading and (heading.parts > 1 or repeats_the_text) else None


def _is_usual_name(cell: str) -> bool:
    """Tell whether a cell is a usual name for the column of some part of a post."""
    return len(cell) < LONGEST_NAME and any(usual_columns((cell,)))


def _heads_rows(names: Names, below: Sequence[Names]) -> bool:
    """Tell whether data rows follow, so that this row is a header and not a title above a better one."""
    # A row with one filled cell may well be a title, so it needs three rows of evidence and not one. Each
    # must be as wide, be more than half as full, and not name a text column itself.
    following = below[: 1 if _filled(names) > 1 else 3]
    are_full = all(len(row) == len(names) and 2 * _filled(row) > _filled(names) for row in following)
    return bool(following) and are_full and not any(usual_columns(row).text for row in following)


def _hint(column: int | None, names: Names) -> str:
    """Return the advice to name this column as the text, by its name or else by its number."""
    return text_hint(None if column is None else dict(enumerate(names)).get(column) or str(column + 1))


def looks_tabular(rows: Sequence[Names]) -> bool:
    """Tell whether these are the rows of a table, and not sentences that happen to hold its delimiter."""
    first, *below = [row for row in rows[: HEADER_SEARCH_ROWS // 3] if any(row)] or [()]
    if len(first) < 2 or 2 * sum(len(row) == len(first) for row in below) < len(below):
        return False
    # It is a table if the first row names two parts of a post. With rows below it, one part is enough, unless
    # that is the text.
    usual = usual_columns(first)
    if _filled(usual) > 1 or (below and _filled(usual) == 1 and not usual.text):
        return True
    # Otherwise some column must hold mostly numbers, or mostly short codes.
    columns = zip(*(_kinds(row) for row in below if len(row) == len(first)), strict=True)
    most = max((column.count(kind) for column in columns for kind in ("number", "code")), default=0)
    return len(below) > 1 and 4 * most >= 3 * len(below)


def _numbered(rows: Sequence[Names], fields: Fields) -> Heading | None:
    """Return the heading of a table whose text column the user named by its number."""
    line, names = _first_full_row(rows)
    # If the number is out of range, or pandas numbered the columns from 0, it can only be a column's name.
    if not 0 < int(fields.text or 0) <= len(names) or _is_numbered_by_pandas(names):
        return Heading(2, len(names), line, fields) if fields.text in names else None
    # The first full row is a header if it names several parts, if it has no number while the next row has
    # one, or if the user gave some other field by name. Otherwise the table has no header.
    by_number = all(path.isdecimal() for path in fields.named().values())
    is_above_numbers = not _has_number(names) and _has_number(rows[line] if line < len(rows) else ())
    is_header = _filled(usual_columns(names)) > 1 or is_above_numbers
    if is_header or not by_number:
        return Heading(2, len(names), line, _by_name(names, fields))
    return Heading(2, len(names), 0, fields)


def _by_name(names: Names, fields: Fields) -> Fields:
    """Replace the column numbers in `fields` by the header's names for them."""
    name_of = {str(number): name for number, name in enumerate(names, 1) if name and str(number) not in names}
    named: dict[str, Any] = {part: name_of.get(path, path) for part, path in fields.named().items()}
    return replace(fields, **named)


def _is_numbered_by_pandas(names: Names) -> bool:
    """Tell whether this is the header `0,1,2` that pandas writes for columns without names."""
    filled = list(filter(None, names))
    return len(filled) > 1 and filled == list(map(str, range(len(filled))))


def _parts(names: Names, fields: Fields) -> int:
    """Count the parts of a post, such as text and id, that a row names. It is 0 without a text."""
    usual = usual_columns(names)
    named = {part for part, path in fields.named().items() if matching_name(names, path)}
    if not ("text" in named if fields.text else usual.text):
        return 0
    return len(named | {part for part in usual._fields if getattr(usual, part)})


def _check_for_words(text: str, names: Names, below: Sequence[Names]) -> None:
    """Raise `NotPosts` if a column such as `post` holds only numbers or links, and another holds text."""
    column = names.index(text)
    cells = [row[column] for row in below if column < len(row) and not is_missing(row[column])]
    if cells and all(_NUMBER.fullmatch(cell) or re.fullmatch(r"https?://\S+", cell) for cell in cells):
        hint = _hint(likely_text_column(below, names), names)
        if any(len(cell) > _LONGEST_CODE and cell not in cells for row in below for cell in row):
            raise NotPosts(f"its column {text!r} holds numbers or links, not the text{hint}")


def _lists_fields(column: Names) -> bool:
    """Tell whether a column lists field names, as a codebook's does."""
    usual, one_word = usual_columns(column), sum(" " not in cell for cell in column)
    # Field names are all different, and at most two of the cells, such as a heading, may hold a space.
    are_names = len(set(column)) == len(column) and len(column) - one_word <= 2
    parts = _filled(usual)
    # The column must name the text and two other parts. One other is enough if most cells are single words.
    return bool(usual.text) and are_names and (parts > 2 or (parts == 2 and 2 * one_word > len(column)))


def _first_full_row(rows: Sequence[Names]) -> tuple[int, Names]:
    """Return the line and cells of the first row that is about as wide as any, and so is no title."""
    widest = max(map(_filled, rows), default=0)
    return next(((line, row) for line, row in enumerate(rows, 1) if 2 * _filled(row) > widest), (0, ()))


def _is_data(row: Names, below: Sequence[Names]) -> bool:
    """Tell whether a row looks like the rows below it, and not like a header."""
    return (_has_number(row) and not _is_numbered_by_pandas(row)) or _pattern(row) in map(_pattern, below)


def _fits(row: Names, below: Sequence[Names]) -> bool:
    """Tell whether a row has its numbers in the same columns as some row below, or if there is none."""
    numbers = [kind == "number" for kind in _kinds(row)]
    return not below or any(numbers == [kind == "number" for kind in _kinds(other)] for other in below)


def _filled(row: Sequence[object]) -> int:
    """Count the cells of a row that are not empty, or the parts for which `usual_columns` found a column."""
    return sum(map(bool, row))


def _has_number(row: Names) -> bool:
    """Tell whether some cell is a number, or a date or time in digits."""
    return any(map(_NUMBER.fullmatch, row))


def _pattern(row: Names) -> list[str]:
    """Return what a row has in common with other rows of its table, but not with a title or a note.

    That is the kind of each cell. A wider row with at most one filled cell may be a title, so its pattern
    also holds its content, and matches only an identical row.
    """
    kinds = _kinds(row)
    return kinds if _filled(row) > 1 or len(row) == 1 else [*kinds, *row]


def _kinds(row: Names) -> list[str]:
    """Classify each cell as a number, a text, a short code, or empty."""
    kinds = ("text" if len(cell) > _LONGEST_CODE else cell and "code" for cell in row)
    return ["number" if _NUMBER.fullmatch(cell) else kind for cell, kind in zip(row, kinds, strict=True)]
