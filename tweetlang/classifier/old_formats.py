"""Convert each earlier model format to the next one as a file is loaded, without changing its answers.

The rest of the package therefore knows only the current format. Each function takes a file's JSON header and
its arrays, which docs/classifier.md describes, and returns those of the next format.
"""

from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

from tweetlang.classifier.gram_rows import SCRIPTS
from tweetlang.classifier.word_rows import ENTRIES, HEAD
from tweetlang.languages import UNKNOWN, credits
from tweetlang.runtime.vectors import BLOCK
from tweetlang.text.alphabet import ALL_MARKUP, SIGN, VERSION_AT

Header = dict[str, Any]
Arrays = Mapping[str, NDArray[Any]]

_LONGEST = 10_000  # The code points of a text that formats 1 and 2 read.
# The scoring constants of format 2, which `evidence.Scoring` explains. The last three lines switch off the
# mechanisms that came later: no text has _LONGEST words, and 1e8 is as good as no limit.
_SCORING: dict[str, float] = {"word_steps": 8, "gram_steps": 8, "correction_steps": 1, "weight_steps": 16}
_SCORING |= {"rare": 0.8, "english": 0.7, "repeated": 0.125, "not_latin": 2.1, "one_letter": 0.65}
_SCORING |= {"longest": _LONGEST, "long_from": _LONGEST, "passage": 1}
_SCORING |= dict.fromkeys(["passage_lead", "latin_lead", "caution", "cautious_lead"], 0)
_SCORING |= dict.fromkeys(["long_text", "plain_letters", "contending"], 1e8)
# Up to format 4, asking for a language also asked for these close relatives.
_RELATIVES = {"hr": ["bs"], "bs": ["hr"], "sr": ["hr", "bs"]}
_RELATIVES |= {"no": ["nn"], "nn": ["no"], "id": ["ms"], "ms": ["id"]}
# The languages that had word lists in format 2. Any other in a model was taught by its user.
_LISTED = (
    "af ak am ar az be bg bn bo bs ca ceb cs cy da de dv el en eo es et eu fa fi fr ga gl gu ha he hi hr "
    "ht hu hy id ig is it ja jv ka kk km kn ko ku ky lo lt lv mg mk ml mn mr ms mt my ne nl no om or pa "
    "pcm pl ps pt ro ru rw sd si sk sl so sq sr su sv sw ta te tg th ti tl tr ug uk ur uz vi xh yo zh zu "
    "und"
)


def _from_format_1(header: Header, arrays: Arrays) -> tuple[Header, Arrays]:
    """Convert a one-language linear model, whose character table did not flag `@`, `/`, `&` and `#`."""
    weights, biases = arrays["weights"], np.array([header["bias"] - header["boundary"]], float)
    added = {"format": 2, "kind": "linear", "bits": len(weights).bit_length() - 1, "threshold": 0.5}
    table = arrays["alphabet"]
    table = np.where(np.isin(table, [*map(ord, "@/&#")]), table | SIGN, table)
    migrated = {"weights": weights, "biases": biases, "alphabet": table}
    return header | added | {"languages": [UNKNOWN, header["target"]]}, migrated


def _from_format_2(header: Header, arrays: Arrays) -> tuple[Header, Arrays]:
    """Convert a model whose words each had a number for every class, and whose n-grams shared one table."""
    languages = header["languages"]
    learned = dict.fromkeys(sorted(set(languages) - set(_LISTED.split())), 0)
    defaults = {"thresholds": {}, "strict": False, "learned": learned, "credits": credits()}
    header = {**defaults, **header, "format": 3}
    if header["kind"] == "linear":
        return header | {"longest": _LONGEST}, arrays
    # Format 2 had one table (row x class): an unused row 0, the words, and from `first` on the n-grams. The
    # words all become wide rows (see `word_rows`), and every script shares one table (see `gram_rows`).
    keys, rows, first = arrays["keys"], arrays["rows"], header["words"] + 1
    grams = np.pad(rows[first:], ((0, 0), (0, -len(languages) % BLOCK)))
    added = {"english": languages.index("en"), "unknown": 0, "scoring": _SCORING, "mixing": {}}
    return header | added, {
        "alphabet": arrays["alphabet"],
        "numbers": arrays["numbers"],
        "posts": np.zeros(len(languages), np.float32),
        "word_keys": keys[1:first],
        "wide": rows[:first],
        "heads": np.zeros((0, HEAD), np.int8),
        "entries": np.zeros((0, ENTRIES), np.uint16),
        "gram_keys": keys[first:],
        "tables": np.tile(np.array([1, len(grams), 0, grams.shape[1]], np.int64), (SCRIPTS, 1)),
        "blocks": np.ones((SCRIPTS, grams.shape[1] // BLOCK), bool),
        "differences": grams.reshape(-1),
        "parents": np.zeros(1 + len(grams), np.int32),
        "corrections": np.zeros((0, HEAD), np.int8),
    }


def _from_format_3(header: Header, arrays: Arrays) -> tuple[Header, Arrays]:
    """Add two scoring constants that lower the probabilities of long texts, set so as to have no effect."""
    scoring = {"caution_a_word": 0, "caution_not_latin": 0} | header.get("scoring", {})
    return header | {"format": 4, "scoring": scoring}, arrays


def _from_format_4(header: Header, arrays: Arrays) -> tuple[Header, Arrays]:
    """Write down what was implicit: the n-gram order, the merged relatives and the tokeniser's version."""
    table = arrays["alphabet"].copy()
    # An entry that still holds its own code point has no version. That is then inferred from whether the
    # table flags a colon as the possible start of markup.
    if table[VERSION_AT] == VERSION_AT:
        table[VERSION_AT] = ALL_MARKUP if table[ord(":")] & SIGN else 1
    return header | {"format": 5, "order": 4, "includes": _RELATIVES}, {**arrays, "alphabet": table}


TO_NEXT_FORMAT = {1: _from_format_1, 2: _from_format_2, 3: _from_format_3, 4: _from_format_4}
