"""What to advise when no usual name leads to the text. A field is named only if it is plainly the text."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import islice
from typing import Any

from tweetlang.reading.platforms.layouts import usual_columns

_DEEPEST, _ITEMS_SEEN, _KEYS_SEEN = 5, 5, 100
_CLEAR_LEAD = 3
"""How many times as many letters as any other field the text must have."""
_ABOUT_THE_POST = re.compile(
    r"name|title|descr|bio|about|summary|location|place|city|source|client|agent|query|categor|topic|tag"
    r"|user|author|account|creator|owner|profile|community|channel|parent|quot|reply|root|card|embed|error",
    re.IGNORECASE,
)
_NO_WORDS = re.compile(r"\S*[\d_/@=]\S*|\b(?:[A-Z]{2,4}|(?=.*\d\d:\d\d)[A-Z][a-z]{2})\b")


def text_hint(example: str | None) -> str:
    return f" (name it with --text or data.text{f', such as {example[:60]!r}' if example else ''})"


def likely_text_path(record: dict[str, Any]) -> str | None:
    """The one string under a usual name, or else the one that holds nearly all the prose."""
    strings = [
        (path, text) for path, text in _strings(record, ()) if not _ABOUT_THE_POST.search(" ".join(path))
    ]
    usual = {path for path, _ in strings if usual_columns(path[-1:]).text}
    letters = Counter({path: _prose(text) for path, text in strings if path in usual or not usual})
    best = usual.pop() if len(usual) == 1 else _leader(letters)
    return ".".join(best) if best else None


def likely_text_column(rows: Sequence[Sequence[str]], names: Sequence[str] = ()) -> int | None:
    """The place of the column that holds nearly all the prose."""
    letters = Counter[int]()
    for (column, cell), times in Counter(cell for row in rows for cell in enumerate(row)).items():
        if times == 1 and (column >= len(names) or not _ABOUT_THE_POST.search(names[column])):
            letters[column] += _prose(cell)
    return _leader(letters)


def _leader(letters: Counter[Any]) -> Any:
    (best, most), (_, second) = [*letters.most_common(2), (None, 0), (None, 0)][:2]
    return best if most > _CLEAR_LEAD * second else None


def _prose(text: str) -> int:
    """The letters of a text of several words. Keys, links and dates have none."""
    words = _NO_WORDS.sub("", text[:200]).split()
    return sum(map(str.isalpha, "".join(words))) if len(words) > 1 or not text.isascii() else 0


def _strings(value: Any, path: tuple[str, ...]) -> Iterator[tuple[tuple[str, ...], str]]:
    if isinstance(value, list):
        for item in value[:_ITEMS_SEEN]:
            yield from _strings(item, path) if isinstance(item, dict) else ()
    elif isinstance(value, dict) and len(path) < _DEEPEST:
        for key, inner in islice(value.items(), _KEYS_SEEN):
            if isinstance(inner, str) and inner:
                yield (*path, key), inner
            else:
                yield from _strings(inner, (*path, key))
