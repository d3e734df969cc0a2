"""Finding the language that a reviewer has begun to type, among all that have a code."""

from __future__ import annotations

import re
import unicodedata
from collections import defaultdict
from functools import cache
from typing import NamedTuple

from language_data.names import load_trie
from language_data.util import data_filename

from tweetlang.languages import NOT, is_obscure, name, normalise
from tweetlang.languages.table import LISTED, VARIETIES

_MOST_SUGGESTED = 7


class Suggestions(NamedTuple):
    codes: list[str]  # the likeliest first
    is_certain: bool  # that the first is meant, so that Enter may save it


def suggest(typed: str, present: list[str]) -> Suggestions:
    """The languages that fit. `present` holds those of the posts and the verdicts, the commonest first.

    `de`, `german` and `ger` are certain. `mal` is not: it is Malayalam's code, and begins Malay and Maltese.
    Obscure languages come last and put no other in doubt, as most three letters are the code of one.
    """
    start, exact = _plain(typed), normalise(typed)
    if not start:
        return Suggestions([], False)
    names = names_by_code()
    fitting = {code for code in names if any(each.startswith(start) for each in names[code])}
    whole = {code for code in fitting if start in names[code]}
    if exact and not exact.startswith(NOT):
        fitting.add(exact)
    by_word = {code for code in fitting if any(f"{n} ".startswith(f"{start} ") for n in names.get(code, ()))}
    usual = {code for code in fitting if code in present or _is_well_known(code)}
    usual |= {code for code in by_word if not is_obscure(code)}  # "Tonga" is also spoken in Zambia
    if len(start) == 2:
        meant = {start} & {exact}
    elif exact and len(exact) == 2 and start == _plain(name(exact)):  # Malay, although Malayalam goes on
        meant = {exact}
    else:
        meant = usual or (whole if len(start) > 3 else set())
    places = {code: place for place, code in enumerate(present)}

    def order(code: str) -> tuple[float | str, ...]:
        is_plain = code in whole or _plain(name(code)).startswith(start)
        speakers = VARIETIES[code].speakers if code in VARIETIES else 0
        return (
            code not in meant,
            code not in usual,
            code != exact,
            not is_plain,
            places.get(code, len(places)),
            -speakers,
            code,
        )

    likeliest = sorted(usual if len(usual) >= _MOST_SUGGESTED else fitting, key=order)
    return Suggestions(likeliest[:_MOST_SUGGESTED], len(meant) == 1 and len(start) > 1)


@cache
def names_by_code() -> dict[str, set[str]]:
    """Every language's English names. The well known also have their own, and a last word like "Pidgin"."""
    names: dict[str, set[str]] = defaultdict(set)
    for english, tag in load_trie(data_filename("trie/en/name_to_language.marisa")).items():
        is_language = tag.isalpha() and not english.endswith(("languages", "pidgins"))
        if is_language and (code := normalise(tag.decode())):
            names[code].add(_plain(english))
    for code in LISTED:
        names[code] |= {_plain(name(code)), _plain(VARIETIES[code].own_name)}
    english = {code: _plain(name(code)) for code in filter(_is_well_known, names)}
    for code, words in english.items():
        names[code] |= {words.split()[-1]} - set(english.values())  # "German" is not short for Swiss German
    return dict(names)


def _is_well_known(code: str) -> bool:
    return len(code) == 2 or code in VARIETIES


def _plain(text: str) -> str:
    letters = unicodedata.normalize("NFKD", text.casefold())
    return " ".join(re.findall(r"[^\s(),-]+", "".join(c for c in letters if not unicodedata.combining(c))))
