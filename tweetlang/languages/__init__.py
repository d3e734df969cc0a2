"""Language codes and names, and the word lists that ship with the package.

- `resolver` turns any way of writing a language's code or name into one code.
- `table` describes the languages that have word lists, and `lists` reads those lists.
- This module defines the close relatives that are scored as one language.
"""

from pathlib import Path

from tweetlang.languages.resolver import ALL, NOT, UNKNOWN, is_obscure, meanings, name, normalise, resolve

__all__ = ["ALL", "NOT", "UNKNOWN", "is_obscure", "meanings", "name", "normalise", "resolve"]

# Close relatives that are often hard to tell apart in a short post: Indonesian and Malay; Croatian, Bosnian
# and Serbian; and Norwegian and Nynorsk. When accuracy is measured, each group counts as its first language.
_ALIKE = [("id", "ms"), ("hr", "bs", "sr"), ("no", "nn")]


def same_language(code: str) -> list[str]:
    """Return the code, followed by the close relatives that a post with this code may really be in.

    The relation is not symmetric: the result for `sr` includes `hr` and `bs`, but theirs leave out `sr`. The
    code `sr` covers Serbian in both Latin and Cyrillic letters, while Croatian and Bosnian are written in
    Latin letters. If `hr` allowed `sr`, a post in Cyrillic would pass as Croatian.
    """
    alike = next((group for group in _ALIKE if code in group), ())
    return [code, *(other for other in alike if other not in (code, "sr"))]


def scored_as(code: str) -> str:
    """Return the code that stands for a language and its close relatives in scoring: `id` for `ms`."""
    return next((group[0] for group in _ALIKE if code in group), code)


def credits() -> str:
    """Return the licence of the language data and its sources' notices, which every model carries."""
    return Path(__file__).with_name("NOTICE.txt").read_text("utf-8")
