"""Rows under a header, whether they came from CSV or from a workbook."""

import json
from collections.abc import Sequence
from typing import Any

from tweetlang.output.tables import unguarded
from tweetlang.reading.columns import listed, matching_name, usual_columns
from tweetlang.reading.envelopes import Extractor
from tweetlang.reading.escapes import JSON_STRING
from tweetlang.reading.headers import Heading, check_heading, names_in
from tweetlang.reading.records import Batch, Header, NotPosts

_QUOTED_BY_CHANCE = 2
"""More texts than this, all in quotation marks, were put in them by a program."""


class Table:
    """Reads the rows below one header. `top` are the table's first rows, the header among them."""

    def __init__(self, top: Sequence[Sequence[Any]], heading: Heading, delimiter: str) -> None:
        cells = list(map(names_in, top))
        check_heading(heading, cells)
        row = top[heading.line - 1] if heading.line else range(1, heading.score[1] + 1)
        self._names = names = names_in(row)
        usual = usual_columns(names)
        chosen = {"text": usual.text[-1:], "label": usual.profile + usual.own, "id": usual.id}
        for role, path in heading.fields.named().items():
            if (name := matching_name(names, path)) is None:
                raise NotPosts(f"it has no column {path!r} among: {listed(names)}")
            chosen[role] = (name,)
        for name in (name for role in chosen.values() for name in role if names.count(name) > 1):
            raise NotPosts(f"it has two columns named {name!r} (rename one)")
        self._text, column = chosen["text"][0], names.index(chosen["text"][0])
        id_column = names.index(chosen["id"][0]) if chosen["id"] else None
        written = tuple("" if cell is None else str(cell) for cell in row)
        self.header = Header(written, delimiter, column, id_column, is_in_file=bool(heading.line))
        self._extractor = Extractor(heading.fields)
        self._rows_above = sum(map(any, cells[: max(heading.line - 1, 0)]))
        texts = [row[column] for row in cells[heading.line :] if len(row) == len(names)]
        self._is_quoted = len(texts) > _QUOTED_BY_CHANCE and all(map(JSON_STRING.fullmatch, texts))
        self._has_escaped_breaks = any(name.startswith("__twarc") for name in names)

    def new_batch(self, file: str = "") -> Batch:
        batch = Batch(header=self.header, file=file, rows_above_header=self._rows_above)
        self._rows_above = 0
        return batch

    def add_strings(self, batch: Batch, line: int, row: list[str]) -> None:
        """As `add`, for a row of the header's width."""
        column = self.header.text_column
        if row[column].strip() not in ("", self._text):
            values = [unguarded(cell) if "'" in cell else cell for cell in row]
            values[column] = self._as_typed(values[column])
            if self._extractor.add_flat(batch, line, self._names, values, row):
                return
        self.add(batch, line, row)

    def add(self, batch: Batch, line: int, row: Sequence[Any]) -> None:
        cells = names_in(row)
        if cells == self._names:
            batch.notices += 1
        elif any(cells):
            values = (unguarded(cell) if isinstance(cell, str) else cell for cell in row)
            record = dict(zip(self._names, values, strict=False))
            if (text := record.get(self._text)) is not None:
                record[self._text] = self._as_typed(str(text))
            self._extractor.add(batch, line, record, row)

    def _as_typed(self, text: str) -> str:
        """Undo what only the whole table gives away. `escapes` undoes what a text shows by itself."""
        if text.startswith('"') and JSON_STRING.fullmatch(text):
            return json.loads(text, strict=False) if self._is_quoted and "\\" not in text else text
        return text.replace("\\n", "\n").replace("\\r", "\r") if self._has_escaped_breaks else text
