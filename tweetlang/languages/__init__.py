"""Language codes and names, the table of listed languages, and their word lists.

`resolver` turns any way of writing a language into one code. This module adds the groups of close
languages that are scored as one.
"""

from collections.abc import Sequence
from pathlib import Path

from tweetlang.languages.resolver import ALL, NOT, UNKNOWN, is_obscure, name, normalise, resolve

__all__ = ["ALL", "NOT", "UNKNOWN", "is_obscure", "name", "normalise", "resolve"]

# Languages that a short post does not tell apart. The first of each group stands for it in scoring.
_ALIKE = [("id", "ms"), ("hr", "bs", "sr"), ("no", "nn")]


def same_language(code: str) -> list[str]:
    """Return the code and those that count as it. Serbian counts as no other: half of it is in Cyrillic."""
    alike = next((group for group in _ALIKE if code in group), ())
    return [code, *(other for other in alike if other not in (code, "sr"))]


def scored_as(code: str) -> str:
    """Return the code that stands for a language's whole group in scoring."""
    return next((group[0] for group in _ALIKE if code in group), code)


def count_alike(codes: Sequence[str]) -> list[list[bool]]:
    """Return a square matrix that says, for each pair of codes, whether they are scored as one."""
    scored = list(map(scored_as, codes))
    return [[one == other for other in scored] for one in scored]


def credits() -> str:
    """Return the licence of the language data and its sources' notices, which every model carries."""
    return Path(__file__).with_name("NOTICE.txt").read_text("utf-8")
