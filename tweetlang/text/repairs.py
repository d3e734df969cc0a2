"""Numba kernels that compose accents, join spaced-out letters, undo homoglyphs, and blank hashes and keys.

`normalize` calls them, and they change a text's code points in place. A position that is freed gets the
placeholder `REST` (it was part of the character before it) or `GONE`. The argument `table` gives each code
point's *entry*, which has its script and other flags: see `alphabet`.

They are compiled because plain Python would show in the time of a batch: three Bangla tweets in ten need
composing, for example. A test of the form `u32(x - first) < count` says whether `x` is in a range.
"""

import unicodedata
from typing import Any

import numpy as np

from tweetlang.runtime.jit import inner, u32, u64
from tweetlang.text.alphabet import DENSE, SCRIPT, SCRIPT_SHIFT
from tweetlang.text.batch import Points
from tweetlang.text.markup import AT, COLON, HASH, SLASH, SPACE, TILDE, entry_of
from tweetlang.text.tags import GONE, LOWER, REST, is_digit, is_hex, is_letter, place_in, point_at

LONG_KEY = 16  # A run of this many characters may be a key or base64.
SHORT_HASH = 7  # A run of this many hexadecimal digits may be a hash.
SPACED = 4  # This many single letters in a row are taken to spell words.
SYSTEMATIC = 2  # With this many words of mixed scripts, words in a single script may be disguised too.
_BASE64_SYMBOLS = tuple(map(ord, "-_+/="))

# Each column has letters that look the same, and a space means that a script has none. The rows are Latin,
# Cyrillic and Greek, in the order in which `alphabet.SCRIPTS` numbers them.
LOOK_ALIKES = (
    "aceopxyijskhqwdvëïăĕçæəɛöÿABCEHKMOPTXYIJSNZËÏĂĔÇÆƏÖ",
    "асеорхуіјѕкһԛԝԁ ёїӑӗҫӕәԑӧӱАВСЕНКМОРТХУІЈЅ  ЁЇӐӖҪӔӘӦ",
    "   ο           ν       ε  ΑΒ ΕΗΚΜΟΡΤΧΥΙ  ΝΖ        ",
)
_SHAPES = np.array([[*map(ord, row.replace(" ", "\0"))] for row in LOOK_ALIKES], np.int32)
_IN_SCRIPT = np.zeros((0x530, 3), np.int32)  # Code point x script: its look-alike in that script, or 0.
for _row in _SHAPES:
    _IN_SCRIPT[_row[_row > 0]] = _SHAPES.T[_row > 0]

# Hangul's syllables are numbered by their first consonant, their vowel and their last consonant.
_SYLLABLE, _FIRST, _VOWEL, _LAST = 0xAC00, 0x1100, 0x1161, 0x11A7
_FIRSTS, _VOWELS, _LASTS = 19, 21, 28
JAMO = "".join(map(chr, range(_VOWEL, _LAST + _LASTS)))
_TYPED_LATE = "\u031b\u0323\u0327\u0328"  # Unicode orders these before an accent; people type them after.


def _compositions() -> dict[str, str]:
    """Map each pair of a letter and a mark to the precomposed letter. Unicode never changes these.

    A letter with an accent above it is also paired with each mark in `_TYPED_LATE`. That pair maps to the
    first character of its NFC form, so `ê` and a dot below give `ệ`.
    """
    points = (*range(0xC0, 0x1100), *range(0x1E00, 0x2000), *range(0x3040, 0x3100), *range(0xFB1D, 0xFB4F))
    found = {}
    for char in map(chr, points):
        parts = unicodedata.decomposition(char).split()
        # A decomposition that starts with a tag such as <compat> is not canonical, and is skipped.
        if len(parts) == 2 and parts[0][0] != "<":
            letter, mark = (chr(int(part, 16)) for part in parts)
            found[letter + mark] = char
            for late in _TYPED_LATE if mark < "\u0315" else "":
                found.setdefault(char + late, unicodedata.normalize("NFC", char + late)[0])
    return found


COMPOSITIONS = dict(sorted(_compositions().items()))
# Each (letter, mark) pair packed into one integer, sorted for binary search. `_COMPOSED` has the results.
_PAIRS = np.array([ord(letter) << 32 | ord(mark) for letter, mark in COMPOSITIONS], np.uint64)  # type: ignore[str-unpack]
_COMPOSED = np.array([*map(ord, COMPOSITIONS.values())], np.int32)


@inner
def _entry(text: Points, at: int, table: Points) -> Any:
    """Return the entry of the character at a position, or that of NUL (a space) outside the text."""
    return entry_of(point_at(text, at), table)


@inner
def _composed(letter: int, mark: int) -> int:
    """Return the precomposed form of a letter and a mark, or 0 if there is none."""
    # Hangul is composed by arithmetic: a first consonant with a vowel, and then that syllable with a last
    # consonant, unless it has one already. Any other pair is looked up.
    if u32(letter - _FIRST) < _FIRSTS and u32(mark - _VOWEL) < _VOWELS:
        return _SYLLABLE + ((letter - _FIRST) * _VOWELS + mark - _VOWEL) * _LASTS
    if u32(mark - _LAST - 1) < _LASTS - 1 and u32(letter - _SYLLABLE) < _FIRSTS * _VOWELS * _LASTS:
        return 0 if (letter - _SYLLABLE) % _LASTS else letter + mark - _LAST
    found = place_in(_PAIRS, u64(letter) << u64(32) | u64(mark))
    return _COMPOSED[found] if found >= 0 else 0


@inner
def compose(text: Points, marks: Any, bit: Any) -> None:
    """Turn `e` and a combining acute into `é`.

    `marks` is a table of flags for each code point, in which `bit` is set for the combining marks.
    """
    letter = 0
    for at in range(1, len(text)):
        point = text[u64(at)]
        is_mark = entry_of(point, marks) & bit
        both = _composed(text[u64(letter)], point) if is_mark else 0
        if both:
            text[u64(letter)], text[u64(at)] = both, REST
        elif u32(point - 0x300) >= 0x70:  # An accent that combines with nothing does not block the next.
            letter = at


@inner
def _joins(text: Points, gap: int, side: int, table: Points) -> Any:
    """Say whether a letter, or any lone character, stands on the given side (-1 or 1) of a space."""
    near, far = _entry(text, gap + side, table), _entry(text, gap + 2 * side, table)
    return near & SCRIPT != 0 or (near != SPACE and (far == SPACE or far == 0))


@inner
def join_spaced(text: Points, table: Points) -> None:
    """Turn `s o  t i r e d` into `so  tired`.

    A stretch of the text runs up to the next letter that is part of an ordinary word. If it has SPACED single
    letters in a row, the single spaces between its letters are removed.
    """
    # `row` counts the current run of single letters, and `longest` is the longest run in this stretch.
    start = row = longest = 0
    for at in range(len(text) + 1):
        entry = _entry(text, at, table)
        # `beside` is nonzero if a neighbour is a letter. A DENSE letter, such as a Chinese character, counts
        # as an ordinary word even alone.
        beside = (_entry(text, at - 1, table) | _entry(text, at + 1, table)) & SCRIPT
        if at < len(text) and not (entry & SCRIPT and (beside or entry & DENSE)):
            row = row + 1 if entry & SCRIPT else row * (entry == SPACE)
            longest = max(longest, row)
            continue
        # The stretch ends here. The range is empty unless it had enough single letters.
        for gap in range(start + 1, at - 1 if longest >= SPACED else 0):
            joins = _joins(text, gap, -1, table) & _joins(text, gap, 1, table)
            if joins and _entry(text, gap, table) == SPACE:
                text[u64(gap)] = GONE
        start, row, longest = at + 1, 0, 0


@inner
def _word(text: Points, start: int, table: Points) -> tuple[int, int, int]:
    """Return the end of a run of Latin, Cyrillic or Greek letters, and two sets of scripts as bits.

    The first set has the scripts that the run uses. The second has those in which all of it could be written.
    """
    # The bits 1, 2 and 4 are Latin, Cyrillic and Greek. Each letter narrows `fitting` to its own script and
    # those in which it has a look-alike.
    end, used, fitting = start, 0, 7
    while True:
        script = ((_entry(text, end, table) & SCRIPT) >> SCRIPT_SHIFT) - 1
        if not 0 <= script < len(_SHAPES):
            return end, used, fitting
        alike = _IN_SCRIPT[u64(text[u64(end)] if text[u64(end)] < len(_IN_SCRIPT) else 0)]
        used |= 1 << script
        fitting &= 1 << script | (alike[0] > 0) | (alike[1] > 0) << 1 | (alike[2] > 0) << 2
        end += 1


@inner
def unmask_look_alikes(text: Points, table: Points) -> None:
    """Find the words that mix Latin, Cyrillic or Greek letters, and rewrite each so that it has one script.

    The first loop lets such words vote for the scripts that they could be written in. The second rewrites
    them, in the winning script where that is possible. A script is a bit here: 1, 2 or 4 in the above order.
    """
    latin = cyrillic = greek = mixed = at = 0
    while at < len(text):
        end, used, fitting = _word(text, at, table)
        if used & (used - 1) and fitting:  # The first test says that more than one bit is set.
            votes = fitting & used
            latin, cyrillic, greek = latin + (votes & 1), cyrillic + (votes >> 1 & 1), greek + (votes >> 2)
            mixed += 1
        at = end + 1
    usual = 1 if latin > max(cyrillic, greek) else 2 if cyrillic >= greek else 4
    at = 0
    while mixed and at < len(text):
        end, used, fitting = _word(text, at, table)
        if used & (used - 1):
            # A mixed word takes the winning script if it can, or else the first of its own that fits it.
            # `x & -x` is the lowest set bit of x.
            chosen = fitting & usual or fitting & used & -(fitting & used)
        else:
            # A word in one script is rewritten only if it follows a space and enough words are mixed.
            chosen = fitting & usual * (mixed >= SYSTEMATIC and point_at(text, at - 1) <= SPACE)
        for letter in range(at, end if chosen else at):
            point = text[u64(letter)]
            # `chosen >> 1` turns the bit 1, 2 or 4 into the column 0, 1 or 2.
            text[u64(letter)] = _IN_SCRIPT[u64(point if point < len(_IN_SCRIPT) else 0), chosen >> 1] or point
        at = end + 1


@inner
def _random_run(text: Points, start: int) -> tuple[int, bool]:
    """Return the end of a run of base64 characters, and whether it looks random.

    A random string changes between digits, capitals and small letters far more often than words do.
    """
    end, previous, hexadecimal = start, np.int32(0), True
    # `digits` counts changes between a letter and a digit, `humps` capitals after a small letter, and
    # `doubled` capitals after a capital.
    digits = humps = doubled = 0
    while True:
        point = point_at(text, end)
        if not (is_letter(point) | is_digit(point) or point in _BASE64_SYMBOLS):
            break
        digits += is_digit(point) & is_letter(previous) | is_letter(point) & is_digit(previous)
        capital = is_letter(point) & is_letter(previous) & (point & LOWER == 0)
        humps += capital & (previous & LOWER != 0)
        doubled += capital & (previous & LOWER == 0)
        hexadecimal &= is_hex(point)
        end, previous = end + 1, point
    # `min` counts doubled capitals only beside humps, so that a word in capitals does not look random.
    size, changes = end - start, digits + humps + min(humps, doubled)
    # A short run counts only as a hexadecimal hash. A long one needs six changes between letters and digits,
    # or else over one change of any kind in four characters (in eight, if three changes involve digits).
    if size < LONG_KEY:
        return end, hexadecimal and size >= SHORT_HASH and digits >= 3
    return end, digits >= 6 or changes * (8 if digits >= 3 else 4) > size


@inner
def _holds_a_hash(token: Points) -> bool:
    """Say whether a token holds a hash or key. Links, mentions and hashtags are left to `markup`."""
    at = 0
    while at + SHORT_HASH <= len(token):
        before = point_at(token, at - 1)
        if before == COLON and token[u64(at)] == SLASH and token[u64(at + 1)] == SLASH:
            break
        end, is_random = _random_run(token, at)
        if is_random and before != HASH and before != AT:
            return True
        at = end + 1
    return False


@inner
def blank_hashes(text: Points) -> None:
    """Blank each token that holds a hash, key, wallet address or base64, with any prefix like `nostr:`."""
    # A token is a run of printable ASCII without spaces. It is `plain` if it holds only small letters.
    start, plain = 0, True
    for at in range(len(text) + 1):
        point = point_at(text, at)
        if u32(point - SPACE - 1) < TILDE - SPACE:
            plain &= is_letter(point) & (point & LOWER != 0)
            continue
        if (at - start >= SHORT_HASH) & (not plain) and _holds_a_hash(text[start:at]):
            text[start:at] = SPACE
        start, plain = at + 1, True
