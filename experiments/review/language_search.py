"""Autocomplete for the review page's language box: suggest languages for what has been typed so far.

A person may type a language's name or its ISO 639 code. The difficulty is that almost any three letters are
the code of some language, and may also be the start of a better-known language's name. An *obscure* language
is one so small that a match with it is probably an accident. A *listed* language is one for which tweetlang
ships a word list.
"""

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
    """Return the languages whose code or name is `typed`, or whose name has a word that starts with it.

    Only a whole code or name is ever certain: `de`, `ger` and `german` are, and `germ` is not. Nor is `mal`,
    which is the code of Malayalam but also the start of Malay and Maltese.

    An exact match comes first if it is certain or longer than three letters. Next come the languages in
    `present`, which are those of the posts and of earlier answers. Obscure languages come last.
    """
    exact = [code for code in meanings(typed) if not code.startswith(NOT)]  # Omit negations such as `not-en`.
    partial = [code for code in completions(typed) if code not in exact]
    text, is_certain = typed.strip().lower(), len(exact) == 1
    if is_certain and (len(text) == 3 or is_obscure(exact[0])):
        # This match may be an accident. It is not certain if the text is just the code of an obscure
        # language, or if it also starts the name of a rival. A rival is another language that is listed, or
        # whose whole name is the text.
        rivals = [name(code).lower() for code in partial if is_listed(code) or name(code).lower() == text]
        is_obscure_code = len(text) <= 3 and is_obscure(exact[0])
        is_certain = not is_obscure_code and not any(rival.startswith(text) for rival in rivals)
    first = exact if is_certain or len(text) > 3 else []
    codes = sorted(exact + partial, key=lambda one: (one not in first, one not in present, is_obscure(one)))
    return Suggestions(codes[:_MOST_SUGGESTED], is_certain)
