"""Suggest languages for what a reviewer has typed so far."""

from typing import NamedTuple

from tweetlang.languages import NOT, is_obscure, name
from tweetlang.languages.resolver import completions, meanings
from tweetlang.languages.table import is_listed

_MOST_SUGGESTED = 7


class Suggestions(NamedTuple):
    """The languages to offer for a typed text."""

    codes: list[str]  # The likeliest first.
    is_certain: bool  # Whether the first is surely meant, so that Enter may save it.


def suggest(typed: str, present: list[str]) -> Suggestions:
    """Return the languages that the text means, followed by those whose names it begins.

    `present` holds the languages of the posts and of earlier answers, which are suggested first. Only a whole
    code or name is ever certain: `de`, `ger` and `german` are, and `germ` is not. Nor is `mal`, which is the
    code of Malayalam but also the start of Malay and Maltese.
    """
    exact = [code for code in meanings(typed) if not code.startswith(NOT)]
    others = [code for code in completions(typed) if code not in exact]
    start, is_certain = typed.strip().lower(), len(exact) == 1
    if is_certain and (len(start) == 3 or is_obscure(exact[0])):
        # Three letters, or the name of an obscure language, may be only the start of another language's name.
        names = [name(code).lower() for code in others if is_listed(code) or name(code).lower() == start]
        is_certain = not any(each.startswith(start) for each in names)
        is_certain &= len(start) > 3 or not is_obscure(exact[0])  # Almost any three letters are a code.
    first = exact if is_certain or len(start) > 3 else []
    codes = sorted(exact + others, key=lambda c: (c not in first, c not in present, is_obscure(c)))
    return Suggestions(codes[:_MOST_SUGGESTED], is_certain)
