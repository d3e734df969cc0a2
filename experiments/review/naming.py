"""Finding the language that a reviewer has begun to type."""

from __future__ import annotations

import unicodedata
from functools import cache
from itertools import product
from string import ascii_lowercase

from langcodes import Language

from tweetlang.languages import NOT, name, normalise

_MOST_SUGGESTED = 6


def suggest(typed: str, present: list[str]) -> list[str]:
    """Codes, the likeliest first. `present` holds the languages of the posts, the commonest first.

    Most three letters are the code of some rare language, so the start of a usual name comes before those.
    """
    start, exact = _plain(typed), normalise(typed)
    if not start:
        return []
    usual = list(dict.fromkeys([*present, *_two_letter_codes()]))
    whole = [code for code in usual if start == code] + [code for code in usual if start in _names(code)]
    begun = [code for code in usual if any(each.startswith(start) for each in _names(code))]
    named = [exact] if exact and not exact.startswith(NOT) else []
    return list(dict.fromkeys([*whole, *begun[: _MOST_SUGGESTED - 1], *named]))


@cache
def _two_letter_codes() -> list[str]:
    pairs = map("".join, product(ascii_lowercase, repeat=2))
    return sorted((code for code in pairs if normalise(code) == code), key=name)


@cache
def _names(code: str) -> tuple[str, ...]:
    """In English and in the language itself, and the last word alone, as in Nigerian Pidgin."""
    english = _plain(name(code))
    return english, _plain(Language.get(code, normalize=False).autonym()), english.rpartition(" ")[2]


def _plain(text: str) -> str:
    letters = unicodedata.normalize("NFKD", text.strip().casefold())
    return "".join(letter for letter in letters if not unicodedata.combining(letter))
