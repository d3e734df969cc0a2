"""Rows under a header, whether they came from CSV or from a workbook."""

from collections.abc import Iterable, Sequence
from typing import Any

from tweetlang.reading.columns import listed, matching_name, usual_columns
from tweetlang.reading.envelopes import Extractor
from tweetlang.reading.records import Batch, Fields, Header, NotPosts
from tweetlang.tables import unguarded

HEADER_SEARCH_ROWS = 30


def names_in(row: Iterable[Any]) -> tuple[str, ...]:
    return tuple("" if cell is None else str(cell).strip() for cell in row)


def header_score(names: tuple[str, ...], fields: Fields) -> tuple[int, int]:
    """How much a row looks like the header: the parts of a post that it names, then its filled cells."""
    usual = usual_columns(names)
    named = {role for role, path in fields.named().items() if matching_name(names, path)}
    if not ("text" in named if fields.text else usual.text):
        return 0, 0
    return len(named | {role for role in usual._fields if getattr(usual, role)}), sum(map(bool, names))


def no_text_column(rows: Iterable[tuple[str, ...]], fields: Fields) -> NotPosts:
    likeliest = max(rows, key=lambda names: sum(map(bool, names)), default=())
    if fields.text:
        return NotPosts(f"it has no column {fields.text!r} among: {listed(likeliest)}")
    return NotPosts(f"it has no text column among: {listed(likeliest)} (name one with --text or data.text)")


class Table:
    """Reads the rows below one header."""

    def __init__(self, row: Sequence[Any], delimiter: str, fields: Fields) -> None:
        self._names = names = names_in(row)
        usual = usual_columns(names)
        chosen = {"text": usual.text[-1:], "label": usual.profile + usual.own, "id": usual.id}
        for role, path in fields.named().items():
            if (name := matching_name(names, path)) is None:
                raise NotPosts(f"it has no column {path!r} among: {listed(names)}")
            chosen[role] = (name,)
        for name in (name for role in chosen.values() for name in role if names.count(name) > 1):
            raise NotPosts(f"it has two columns named {name!r} (rename one)")
        id_column = names.index(chosen["id"][0]) if chosen["id"] else None
        written = tuple("" if cell is None else str(cell) for cell in row)
        self.header = Header(written, delimiter, names.index(chosen["text"][0]), id_column)
        self._extractor = Extractor(fields)

    def add(self, batch: Batch, line: int, row: Sequence[Any]) -> None:
        cells = names_in(row)
        if cells == self._names:
            batch.notices += 1
        elif any(cells):
            values = (unguarded(cell) if isinstance(cell, str) else cell for cell in row)
            record = dict(zip(self._names, values, strict=False))
            self._extractor.add(batch, line, record, row)
