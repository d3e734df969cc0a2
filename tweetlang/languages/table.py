"""The table of listed languages, `table.tsv`. It has a row for each variety: one way of writing a language.

A language's first row, whose tag is the bare code, is for its usual script and holds its names and codes.
Keyboard mash has rows too, under `und`.
"""

from __future__ import annotations

from pathlib import Path
from typing import NamedTuple

_WRITING_SYSTEMS = {"Jpan": ("Hani", "Hira", "Kana")}


class Variety(NamedTuple):
    tag: str  # such as `hi`, `hi-Latn` or `ar-EG`
    script: str  # ISO 15924
    name: str
    own_name: str
    other_codes: tuple[str, ...]
    speakers: float  # millions, roughly; for a further variety, those who write it
    posts: float  # in about a million of the world's: a guess from its speakers and their presence online
    relatives: tuple[str, ...]  # varieties whose rarer words it shares
    sources: tuple[str, ...]  # `source:its names for the variety`

    @property
    def language(self) -> str:
        return self.tag.partition("-")[0]

    @property
    def scripts(self) -> tuple[str, ...]:
        return _WRITING_SYSTEMS.get(self.script, (self.script,))


def _variety(line: str) -> Variety:
    tag, script, name, own_name, codes, speakers, posts, *lists = line.split("\t")
    relatives, sources = (tuple(each.split()) for each in lists)
    return Variety(
        tag, script, name, own_name, tuple(codes.split()), float(speakers), float(posts), relatives, sources
    )


_LINES = Path(__file__).with_name("table.tsv").read_text("utf-8").splitlines()[1:]
VARIETIES = {variety.tag: variety for variety in map(_variety, _LINES)}
LISTED = tuple(tag for tag, variety in VARIETIES.items() if tag == variety.language)


def is_listed(language: str) -> bool:
    return language in LISTED


def is_full(language: str) -> bool:
    """Whether its list is counted from a large amount of text, posts among it."""
    return is_listed(language) and any(each.startswith("wordfreq:") for each in VARIETIES[language].sources)


def listed_scripts(language: str) -> set[str]:
    """Those that its lists are written in: none, for a language without a list."""
    return {script for each in VARIETIES.values() if each.language == language for script in each.scripts}
