"""What to advise when no usual name leads to the text. A hint is given only if there is one that works."""

from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import islice
from typing import Any

from tweetlang.reading.columns import usual_columns

_DEEPEST, _ITEMS_SEEN, _KEYS_SEEN = 4, 5, 100


def text_hint(example: str) -> str:
    return f" (name it with --text or data.text, such as {example[:60]!r})"


def hint_for_record(record: dict[str, Any]) -> str:
    best = max(_strings(record, ()), default=None)
    return text_hint(".".join(best[-1])) if best else ""


def wordiest_column(rows: Sequence[Sequence[str]]) -> int:
    """The place of the column that most likely holds the text."""
    letters = Counter[int]()
    for column, cell in sorted({cell for row in rows for cell in enumerate(row)}):
        letters[column] += _wordiness(cell)
    return max(letters, key=letters.__getitem__, default=0)


def _wordiness(text: str) -> int:
    return 0 if "://" in text and " " not in text else sum(map(str.isalpha, text[:200]))


def _strings(value: Any, path: tuple[str, ...]) -> Iterator[tuple[bool, int, int, tuple[str, ...]]]:
    """Each path to a string, ranked: a usual name first, then the nearest, then the one with most letters."""
    if isinstance(value, list):
        for item in value[:_ITEMS_SEEN]:
            yield from _strings(item, path) if isinstance(item, dict) else ()
    elif isinstance(value, dict) and len(path) < _DEEPEST:
        for key, inner in islice(value.items(), _KEYS_SEEN):
            if isinstance(inner, str) and inner:
                is_usual = bool(usual_columns((key,)).text)
                yield is_usual, -len(path) * is_usual, _wordiness(inner), (*path, key)
            else:
                yield from _strings(inner, (*path, key))
