"""Guess which field holds the text when none has a usual name, so that the error can suggest it.

The *usual names* are those that the reader tries by itself, such as `text` and `content`. A field is
suggested only if it is plainly the text. Nothing is ever read on the strength of a guess.
"""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import islice
from typing import Any

from tweetlang.reading.platforms.layouts import usual_columns
from tweetlang.reading.platforms.values import objects_in

# Limits on the search: the levels of nesting, the items of each list, and the keys of each object.
_DEEPEST, _ITEMS_SEEN, _KEYS_SEEN = 5, 5, 100
_CLEAR_LEAD = 3
"""How many times as many letters as any other field the text must have."""
# Fields with such a name may hold prose, but not the text of the post.
_ABOUT_THE_POST = re.compile(
    r"name|title|descr|bio|about|summary|location|place|city|source|client|agent|query|categor|topic|tag"
    r"|user|author|account|creator|owner|profile|community|channel|parent|quot|reply|root|card|embed|error",
    re.IGNORECASE,
)
# What is not prose: a token with a digit or one of _ / @ =, an abbreviation in capitals such as UTC, and a
# capitalised word of three letters, such as Mon or May, if a clock time follows.
_NO_WORDS = re.compile(r"\S*[\d_/@=]\S*|\b(?:[A-Z]{2,4}|(?=.*\d\d:\d\d)[A-Z][a-z]{2})\b")


def text_hint(example: str | None) -> str:
    """Return the advice that ends an error about a missing text field."""
    return f" (name it with --text or data.text{f', such as {example[:60]!r}' if example else ''})"


def likely_text_path(record: dict[str, Any]) -> str | None:
    """Return the dotted path of the likely text of a JSON object, or None.

    That is the only string with a usual name, or else the one that holds nearly all the prose.
    """
    strings = [pair for pair in _strings(record, ()) if not _ABOUT_THE_POST.search(" ".join(pair[0]))]
    usual = {path for path, _ in strings if usual_columns(path[-1:]).text}
    letters = Counter({path: _prose(text) for path, text in strings if path in usual or not usual})
    best = usual.pop() if len(usual) == 1 else _leader(letters)
    return ".".join(best) if best else None


def likely_text_column(rows: Sequence[Sequence[str]], names: Sequence[str] = ()) -> int | None:
    """Return the index of the column that holds nearly all the prose."""
    letters = Counter[int]()
    # A value that repeats within its column is more likely a category than a post, and does not count.
    for (column, cell), times in Counter(cell for row in rows for cell in enumerate(row)).items():
        if times == 1 and (column >= len(names) or not _ABOUT_THE_POST.search(names[column])):
            letters[column] += _prose(cell)
    return _leader(letters)


def _leader(letters: Counter[Any]) -> Any:
    """Return the key with by far the highest count, or None."""
    (best, most), (_, second) = [*letters.most_common(2), (None, 0), (None, 0)][:2]
    return best if most > _CLEAR_LEAD * second else None


def _prose(text: str) -> int:
    """Count the letters of a text of several words. Ids, links and dates count as none."""
    words = _NO_WORDS.sub("", text[:200]).split()
    return sum(map(str.isalpha, "".join(words))) if len(words) > 1 or not text.isascii() else 0


def _strings(value: Any, path: tuple[str, ...]) -> Iterator[tuple[tuple[str, ...], str]]:
    """Yield the path and value of the first strings in an object, or in a list of objects."""
    for item in objects_in(value)[:_ITEMS_SEEN] if len(path) < _DEEPEST else ():
        for key, inner in islice(item.items(), _KEYS_SEEN):
            if isinstance(inner, str) and inner:
                yield (*path, key), inner
            yield from _strings(inner, (*path, key))
