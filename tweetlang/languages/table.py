"""The table of the languages that have word lists, read from `table.tsv`.

The table has a row for each *variety*, which is one way of writing a language, such as Hindi in Devanagari or
Hindi in Latin letters. A language's first row is for its usual script: its tag is the bare code, and it holds
the language's names and other codes. Random keystrokes have rows too, under the code `und`.
"""

from pathlib import Path
from typing import NamedTuple

_WRITING_SYSTEMS = {"Jpan": ("Hani", "Hira", "Kana")}
# These languages share their common words with a close relative, so it takes rarer words to tell them apart.
_CLOSE_RELATIVES = ("bs", "hr", "sr", "da", "nn", "no", "sv", "gl")
_CLOSE_RELATIVE_WEIGHT = 6.0


class Variety(NamedTuple):
    """One row of the table."""

    tag: str  # Such as `hi`, `hi-Latn` or `ar-EG`.
    script: str  # Its ISO 15924 code.
    name: str  # In English.
    own_name: str  # In the language itself.
    other_codes: tuple[str, ...]  # Further codes that mean this language, such as the older `iw` for Hebrew.
    speakers: float  # In millions, roughly. For a language's further varieties, the people who write them.
    posts: float  # Its prior, as posts in a million. It is guessed from its speakers' presence online.
    relatives: tuple[str, ...]  # The varieties whose less common words it shares.
    sources: tuple[str, ...]  # Where its words come from. Each is `source:that source's names for it`.

    @property
    def language(self) -> str:
        """The code of its language."""
        return self.tag.partition("-")[0]

    @property
    def scripts(self) -> tuple[str, ...]:
        """The Unicode scripts of its letters, of which Japanese has three."""
        return _WRITING_SYSTEMS.get(self.script, (self.script,))

    @property
    def row_weight(self) -> float:
        """The factor that favours its words when a model has room for only some of the listed words."""
        return _CLOSE_RELATIVE_WEIGHT if self.tag in _CLOSE_RELATIVES else 1.0


def _parse_row(line: str) -> Variety:
    """Convert a line of table.tsv."""
    tag, script, name, own_name, codes, speakers, posts, *lists = line.split("\t")
    relatives, sources = (tuple(each.split()) for each in lists)
    return Variety(
        tag, script, name, own_name, tuple(codes.split()), float(speakers), float(posts), relatives, sources
    )


_LINES = Path(__file__).with_name("table.tsv").read_text("utf-8").splitlines()[1:]
VARIETIES = {variety.tag: variety for variety in map(_parse_row, _LINES)}
# The codes of the languages that have a word list.
LISTED = tuple(tag for tag, variety in VARIETIES.items() if tag == variety.language)


def is_listed(language: str) -> bool:
    """Return whether the language has a word list."""
    return language in LISTED


def is_full(language: str) -> bool:
    """Return whether the language's list comes from wordfreq's counts of large corpora that include posts."""
    return is_listed(language) and any(each.startswith("wordfreq:") for each in VARIETIES[language].sources)


def listed_scripts(language: str) -> set[str]:
    """Return the scripts of the language's lists, or an empty set if it has no list."""
    return {script for each in VARIETIES.values() if each.language == language for script in each.scripts}
