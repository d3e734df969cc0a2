"""The table that tells the tokeniser what each Unicode code point is.

The table is an array with an integer, called an *entry*, for each code point. An entry holds the character
after case and width folding, together with flags such as its script. A model stores its table, so that its
scores do not depend on the Unicode version of the Python that loads it. The table also holds the version of
the tokeniser that the model was trained with, which is the version that is applied to its texts.
"""

import unicodedata
from collections.abc import Iterable
from functools import cache

import numpy as np
from numpy.typing import NDArray

# The bit fields of an entry. An entry of 0 means that the character is ignored.
CHAR = (1 << 18) - 1  # The folded code point.
SCRIPT_SHIFT = 18
SCRIPT = 0x3F << SCRIPT_SHIFT  # The script of a letter or mark, and 0 for anything else.
SIGN = 1 << 24  # It may start markup, such as a mention or a link.
UPPER = 1 << 26  # It was a capital letter.
TAG = 1 << 27  # It may continue a hashtag.
DENSE = 1 << 28  # A letter that stands for a syllable or more, or a symbol that draws faces such as (^o^).
FOREIGN = 1 << 29  # In a model for one language, a non-Latin letter of a script that the language lacks.
FOREIGN_LETTER, FOREIGN_SYLLABLE = 1, 2  # The values of CHAR for FOREIGN letters, and for no other entry.
# The tokeniser sets these three on its copy of a text. HUMP toggles at each capital in a #CamelCase hashtag.
# IN_TAG marks the letters of a hashtag, and IN_PLACE those of a check-in such as "(@ Central Station)".
HUMP, IN_TAG, IN_PLACE = 1 << 25, 1 << 30, -1 << 31

SIZE = 0x32400  # The table ends after the last ideograph. Its final entry stands for all later code points.

# The versions of the tokeniser. Version 1 removes mentions, ASCII links and entities. Version 2 also removes
# mail addresses, all links, shortcodes and cashtags, and limits the weight of hashtags and of titles that are
# quoted in another script.
ALL_MARKUP = 2
REPAIRED = 3  # This version also undoes HTML, escapes, spaced-out letters and homoglyphs beforehand.
WITHOUT_CONTEXT = 4  # This one also skips quotations and code.
VERSION = WITHOUT_CONTEXT
VERSION_AT = 0xFFFF  # The entry that holds the version. This code point is no character.

# ISO 15924 codes. Letters of any script not named here count as one further script.
SCRIPTS = [
    "Latn", "Cyrl", "Grek", "Arab", "Hebr", "Hani", "Hira", "Kana", "Hang", "Thai", "Laoo", "Khmr", "Mymr",
    "Tibt", "Deva", "Beng", "Guru", "Gujr", "Orya", "Taml", "Telu", "Knda", "Mlym", "Sinh", "Thaa", "Geor",
    "Armn", "Ethi", "Cher", "Cans", "Mong", "Syrc", "Tfng", "Nkoo", "Olck", "Mtei", "Adlm", "Yiii", "Vaii",
    "Sylo",
]  # fmt: skip
OTHER_SCRIPT = "Zzzz"
DENSE_SCRIPTS = ("Hani", "Hira", "Kana", "Hang")
_WRITING_SYSTEMS = {"Jpan": ["Hani", "Hira", "Kana"], "Kore": ["Hang"], "Hans": ["Hani"], "Hant": ["Hani"]}
# Small capitals, and letters that are written in two ways, with the letter that stands for each.
_STAND_INS = str.maketrans("ᴀʙᴄᴅᴇꜰɢʜɪᴊᴋʟᴍɴᴏᴘʀꜱᴛᴜᴠᴡʏᴢİςşţ", "abcdefghijklmnoprstuvwyziσșț")


def script_id(script: str) -> int:
    """Return the number that the entries of a script's letters hold."""
    return 1 + [*SCRIPTS, OTHER_SCRIPT].index(script)


LATIN, HAN = (script_id(script) << SCRIPT_SHIFT for script in ("Latn", "Hani"))
# The first and last of the scripts that put no spaces between words and are not DENSE.
UNSPACED = tuple(script_id(script) << SCRIPT_SHIFT for script in ("Thai", "Mymr"))


def usual_scripts(language: str) -> list[str]:
    """Return the scripts in which a language is usually written."""
    import langcodes

    usual = langcodes.get(language).maximize().script or "Latn"
    return _WRITING_SYSTEMS.get(usual, [usual if usual in SCRIPTS else OTHER_SCRIPT])


def letters_of(scripts: Iterable[str]) -> str:
    """Return a regular expression for one letter of any of these scripts."""
    # This is the syntax of the `regex` package, in which `--` is set difference. OTHER_SCRIPT is every letter
    # or mark that is in none of the named scripts.
    classes = (
        rf"[\p{{L}}\p{{M}}--{letters_of(SCRIPTS)}]" if script == OTHER_SCRIPT else rf"\p{{Script={script}}}"
        for script in scripts
    )
    return f"[{''.join(classes)}]"


def alphabet(scripts: Iterable[str] | None = None) -> NDArray[np.int32]:
    """Return a new table.

    Given `scripts`, the letters of all the other scripts except Latin become one stand-in character. A model
    for one language then needs no weights for them.
    """
    table = _build().copy()
    if scripts is not None:
        own = [0, *map(script_id, ["Latn", *scripts])]
        foreign = ~np.isin((table & SCRIPT) >> SCRIPT_SHIFT, own)
        stand_in = np.where(table & DENSE, FOREIGN_SYLLABLE, FOREIGN_LETTER)
        # Replace the character of each foreign entry, keep its flags, and add the flag FOREIGN.
        table[foreign] = (table & ~CHAR | FOREIGN | stand_in)[foreign]
    return table


def _fold(char: str) -> str:
    """Return the plain form of a full-width or styled character. Emoji such as ℹ and ㊗ are kept."""
    plain = unicodedata.normalize("NFKC", char)
    emoji = char in "ℹⓂ㊗㊙" or "\U0001f200" <= char <= "\U0001f2ff"
    return plain if len(plain) == 1 and not emoji else char


@cache
def _build() -> NDArray[np.int32]:
    """Compute the table from Unicode's properties."""
    import regex

    # A string of all code points in order, so that a match's position is its code point.
    everything = np.arange(SIZE, dtype="<u4").tobytes().decode("utf-32-le", "surrogatepass")

    def matching(pattern: str) -> NDArray[np.bool_]:
        """Return a mask of the code points in a character class, where `--` is set difference."""
        found = np.zeros(SIZE, bool)
        for run in regex.finditer(f"[{pattern}]+", everything, flags=regex.VERSION1):
            found[run.start() : run.end()] = True
        return found

    # `kinds` gets each code point's script and flags. Letters and marks that scripts share have no script.
    letters = matching(r"[\p{L}\p{M}]--\p{Script=Common}--\p{Script=Inherited}")
    kinds = np.where(letters, script_id(OTHER_SCRIPT) << SCRIPT_SHIFT | TAG, 0).astype(np.int32)
    for script in SCRIPTS:
        members = letters & matching(rf"\p{{Script={script}}}")
        kinds[members] = script_id(script) << SCRIPT_SHIFT | TAG | (DENSE if script in DENSE_SCRIPTS else 0)
    kinds[matching(r"\p{Nd}_ー々")] |= TAG
    # Faces are drawn with symbols and brackets, but not with emoji, currency signs or quotation marks.
    in_faces = matching(r"[\p{S}\p{Ps}\p{Pe}_*\\・ﾟ゚]--[\p{Emoji_Presentation}\p{Sc}«»„‚´`「」]")
    kinds[in_faces & ~letters] |= DENSE
    kinds[[*map(ord, "@/&#:$")]] |= SIGN

    # `folded` maps each code point to its plain lower-case form, and white space and controls to a space.
    folded = np.arange(SIZE, dtype=np.int32)
    upper = np.zeros(SIZE, np.int32)
    styled = np.array([not unicodedata.is_normalized("NFKC", char) for char in everything])
    for point in np.flatnonzero((styled | matching(r"\p{Cased}")) & ~matching(r"\p{Script=Hangul}")):
        plain = _fold(chr(point))
        folded[point] = ord(plain.translate(_STAND_INS).lower().translate(_STAND_INS)[0])
        upper[point] = UPPER if plain.isupper() else 0
    folded[matching(r"\p{White_Space}\p{Cc}\u200b")] = ord(" ")

    table = folded | kinds[folded] | upper
    # Ignore format characters, surrogates, shared combining marks, the Arabic tatweel, and the two
    # placeholders that repairs leave (see `escapes`). The zero-width space stays a space.
    table[matching(r"[\p{Cf}\p{Cs}\p{Script=Inherited}\u0640\ufdd0\ufdd1]--\u200b")] = 0
    table[VERSION_AT], table[-1] = VERSION, 0
    return table
