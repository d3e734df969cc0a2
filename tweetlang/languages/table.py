"""The table of the languages that have word lists, read from `table.tsv`.

The table has a row for each *variety*, which is one way of writing a language, such as Hindi in Devanagari or
Hindi in Latin letters. A language's first row is for its usual script: its tag is the bare code, and it holds
the language's names and other codes. Gibberish from random keystrokes has word lists too, so that a model can
reject it. Its rows have the code `und` (undetermined).
"""

from pathlib import Path
from typing import NamedTuple

# The ISO 15924 codes that stand for several scripts. Japanese uses Han, Hiragana and Katakana.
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
    speakers: float  # In millions, roughly. For a row such as `hi-Latn`, the people who write that way.
    posts: float  # Its prior probability, in posts per million, guessed from its speakers' presence online.
    relatives: tuple[str, ...]  # Similar varieties. Words are borrowed from their lists to extend this one's.
    sources: tuple[str, ...]  # Where its words come from, as `source:code in that source`, like `udhr:abk`.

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
        """How strongly this variety's words are favoured when a model's vocabulary is pruned.

        A model stores a row of scores for each word, and has room only for the words of highest priority.
        The priority of this variety's words is multiplied by this weight.
        """
        return _CLOSE_RELATIVE_WEIGHT if self.tag in _CLOSE_RELATIVES else 1.0


def _parse_row(line: str) -> Variety:
    """Convert a line of table.tsv."""
    tag, script, name, own_name, codes, speakers, posts, *lists = line.split("\t")
    aliases, relatives, sources = (tuple(each.split()) for each in (codes, *lists))
    return Variety(tag, script, name, own_name, aliases, float(speakers), float(posts), relatives, sources)


_LINES = Path(__file__).with_name("table.tsv").read_text("utf-8").splitlines()[1:]
VARIETIES = {variety.tag: variety for variety in map(_parse_row, _LINES)}
# The codes of the languages that have a word list.
LISTED = tuple(tag for tag, variety in VARIETIES.items() if tag == variety.language)


def is_listed(language: str) -> bool:
    """Return whether the language has a word list."""
    return language in LISTED


def is_full(language: str) -> bool:
    """Return whether the language has a *full* word list, which covers most of the words in its posts.

    Such lists come from the package wordfreq, which counted large corpora that include social media.
    """
    return is_listed(language) and any(each.startswith("wordfreq:") for each in VARIETIES[language].sources)


def listed_scripts(language: str) -> set[str]:
    """Return the scripts of the language's lists, or an empty set if it has no list."""
    return {script for each in VARIETIES.values() if each.language == language for script in each.scripts}
