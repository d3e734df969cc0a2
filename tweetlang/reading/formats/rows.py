"""Turn the rows below one header into posts, whether they came from a CSV file or from a workbook.

Each row becomes a dict by column name. The `Extractor`, which finds the post in a JSON object and leaves out
private ones, can then treat it like any such object.

A `Heading` says which row is the header: its `line` counts from 1 and is 0 if there is no header, and its
`fields` are the columns that the user named. A `Header` holds what is needed to write the rows out again.
"""

import json
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from tweetlang.output.tables import unguarded
from tweetlang.reading.batch import Batch, Header, public_cells
from tweetlang.reading.formats.headers import Heading, check_heading, names_in, second_heading
from tweetlang.reading.platforms.layouts import usual_columns
from tweetlang.reading.platforms.paths import listed, matching_name
from tweetlang.reading.records import NotPosts, Options
from tweetlang.reading.shapes import Shapes
from tweetlang.text.escapes import JSON_STRING

_QUOTED_BY_CHANCE = 2
"""If a table has more texts than this and all are in quotation marks, a program added the marks."""


class Table:
    """Reads the rows below one header, and refuses a header whose columns are missing or ambiguous.

    `top` holds the table's first rows, and `heading` says which of them is the header.
    """

    def __init__(self, top: list[list[Any]], heading: Heading, delimiter: str, options: Options) -> None:
        cells = list(map(names_in, top))
        check_heading(heading, cells)
        # Without a header, the columns are named by their numbers.
        row = top[heading.line - 1] if heading.line else range(1, heading.width + 1)
        self.names = names = tuple(name.encode(errors="replace").decode() for name in names_in(row))
        self.width, usual = len(names), usual_columns(names)
        # The columns of each part of a post: those with a usual name, unless the user named another.
        # `profile` is the language of the author's profile, and `own` is the language that the post states.
        # Of several text columns, such as a title and a body, the main one is the last.
        chosen = {"text": usual.text[-1:], "label": usual.profile + usual.own, "id": usual.id}
        for part, path in heading.fields.named().items():
            if (name := matching_name(names, path)) is None:
                raise NotPosts(f"it has no column {path!r} among: {listed(names)}")
            chosen[part] = (name,)
        for name in (name for part in chosen.values() for name in part if names.count(name) > 1):
            raise NotPosts(f"it has two columns named {name!r} (rename one)")
        self._text, column = chosen["text"][0], names.index(chosen["text"][0])
        id_column = names.index(chosen["id"][0]) if chosen["id"] else None
        written = tuple("" if cell is None else str(cell) for cell in row)
        self.header = Header(written, delimiter, column, id_column, bool(heading.line), options.guard)
        self.options = replace(options, fields=heading.fields)
        self.shapes = Shapes(self.options)  # It reads many rows at once, and its `extractor` reads one.
        # The number of filled rows above the header, such as a title, for the report.
        self.rows_above = sum(map(any, cells[: max(heading.line - 1, 0)]))
        texts = [row[column] for row in cells[heading.line :] if len(row) == len(names)]
        self._is_quoted = len(texts) > _QUOTED_BY_CHANCE and all(map(JSON_STRING.fullmatch, texts))
        self._has_escaped_breaks = any(name.startswith("__twarc") for name in names)  # twarc-csv writes \n.
        # polars can read many rows at once, unless the texts need `_as_typed` or the caller wants each row.
        self.may_be_read_as_columns = not (self._is_quoted or self._has_escaped_breaks or options.one_by_one)

    def successor(self, row: Sequence[Any]) -> "Table | None":
        """Return the table that starts here if this row is another header, as in files that were joined."""
        names, header = names_in(row), self.header
        if names == self.names or not header.is_in_file:
            return None
        heading = second_heading(names, self.names, header.text_column, self.options.fields)
        return heading and Table([list(row)], heading, header.delimiter, self.options)

    def add(self, batch: Batch, line: int, row: Sequence[Any]) -> None:
        """Add one row to the batch. A repeat of the header is only counted, and an empty row is skipped."""
        cells, start = names_in(row), len(batch.posts)
        if cells == self.names:
            batch.counts["notices"] += 1
        elif any(cells):
            # `unguarded` removes the apostrophe that keeps a spreadsheet from running a cell as a formula.
            values = (unguarded(cell) if isinstance(cell, str) else cell for cell in row)
            record = dict(zip(self.names, values, strict=False))
            if (text := record.get(self._text)) is not None:
                record[self._text] = self._as_typed(str(text))
            self.shapes.extractor.add(batch, line, record, row)
        # A post's `record` is the row to write out again. If the privacy rules replaced it with a dict, turn
        # that back into a row, with the removed cells empty.
        for post in batch.posts[start:]:
            if isinstance(public := post["record"], dict):  # it lost a private post that it quoted
                post["record"] = public_cells(self.names, row, public)

    def _as_typed(self, text: str) -> str:
        """Undo two kinds of escaping that cannot be recognised from one text, but only from its table.

        They are quotation marks that a program put around every text, and twarc-csv's escaped line breaks.
        Any other escaping, including a quoted text with backslashes, is left for the tokeniser to undo.
        """
        if text.startswith('"') and JSON_STRING.fullmatch(text):
            return json.loads(text, strict=False) if self._is_quoted and "\\" not in text else text
        return text.replace("\\n", "\n").replace("\\r", "\r") if self._has_escaped_breaks else text
