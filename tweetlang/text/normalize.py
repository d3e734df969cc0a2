"""Normalise texts, in place, before they are split into words: undo whatever hides their letters.

That covers HTML, escapes, mojibake, decomposed accents, spaced-out letters and homoglyphs. Hashes, quotations
and program code are replaced by spaces. One fast pass looks for a *sign* of each of these, which is a short
pattern of characters, and most texts have none. The common repairs are Numba kernels. A text that needs a
rare one is handed to plain Python.

A repair never lengthens a text. It fills the positions that it frees with the placeholder `REST` or `GONE`,
and `_close_up` then moves those to the end, where the tokeniser ignores them. `Classifier.spans` must point
into the text as it was given, so each character's original position, its *origin*, can be tracked too.

The argument `table` is the model's table of characters (see `alphabet`), which also says which version of the
tokeniser the model was trained with.
"""

from collections.abc import Callable
from string import ascii_letters, digits, hexdigits
from typing import Any

import numpy as np

from tweetlang.runtime.jit import compiled, inner, u32, u64
from tweetlang.text import repairs
from tweetlang.text.alphabet import REPAIRED, VERSION_AT, WITHOUT_CONTEXT
from tweetlang.text.batch import Lengths, Packed, Points
from tweetlang.text.context import may_have_context, without_context
from tweetlang.text.escapes import MOJIBAKE, REPAIRS
from tweetlang.text.tags import CONTEXT_START, GONE, REST, point_at, strip_html
from tweetlang.text.tokenize import MARGIN, Words, split

Origins = Points  # The start and end of each character in the original text, side by side.

NO_ORIGINS: Origins = np.empty(0, np.int32)
_NESTED = 3  # The number of times that HTML may have been escaped, as in &amp;amp;.
_BEYOND = 0x3100  # This code point stands for all later ones in the search for signs.
_OUTSIDE_TAGS = np.array([1, 1, 0, 0], np.float32)  # Weights for `split` that drop hashtags and places.
_B, _QUOTE, _APOSTROPHE = map(ord, "b\"'")


def _between(first: int, last: int) -> str:
    """Return all the characters from one code point to another."""
    return np.arange(first, last + 1, dtype="<u4").tobytes().decode("utf-32-le")


_LATIN = ascii_letters + _between(0xC0, 0x24F)
_CYRILLIC_OR_GREEK = _between(0x386, 0x52F)
_LETTER = _LATIN + _between(0x250, 0x6FF) + _between(0x1D00, 0x1EFF) + chr(_BEYOND)
_BASES, _MARKS = ("".join(set(column)) for column in zip(*repairs.COMPOSITIONS, strict=True))

# A sign is a short pattern with a set of characters for each position. All signs are searched for at once by
# the shift-and algorithm. Each position of each sign has a bit, and `_PLACES` has the bits that a character
# matches. There are 64 bits in all.
_PLACES = np.zeros(_BEYOND + 1, np.uint64)
_starts = [0]  # The first bit of each pattern, and then the next free bit.


def _sign(*rows: tuple[str, ...]) -> np.uint64:
    """Add patterns to the search, and return the bits that are set when one of them is found."""
    ends = 0
    for row in rows:
        for bit, choices in enumerate(row, _starts[-1]):
            points = np.frombuffer(choices.encode("utf-32-le"), np.uint32)
            _PLACES[np.minimum(points, _BEYOND)] |= np.uint64(1 << bit)
        _starts.append(_starts[-1] + len(row))
        ends |= 1 << _starts[-1] - 1
    return np.uint64(ends)


# Each tuple is one pattern, and each string in it has the characters that may stand at that position. The
# first below thus matches "<p" or "&a", and the second a written-out "\n".
_HTML = _sign(("<&", ascii_letters + "/!:@#"), ("\\", "nrt"))
_ESCAPED = _sign(("\\", "uUx"), ("<", "Ucdef", "+" + hexdigits, ">" + digits + "ABCDEF"), *MOJIBAKE)
_DECOMPOSED = _sign((_BASES + _between(0x300, 0x36F) + _between(0x1100, 0x1112), _MARKS + repairs.JAMO))
_SPACED = _sign(((_LETTER, " \u3000") * repairs.SPACED)[:-1])
_MIXED_SCRIPTS = _sign((_LATIN, _CYRILLIC_OR_GREEK), (_CYRILLIC_OR_GREEK, _LATIN))
_HASH = _sign((ascii_letters + digits + "+/=_-",) * repairs.LONG_KEY, (hexdigits,) * repairs.SHORT_HASH)
# The bit of the newline that begins the next pattern. The search starts with this bit set, so that a text's
# first line is treated as if it followed a newline.
_AFTER_NEWLINE = np.uint64(1 << _starts[-1])
_CONTEXT = _sign(("\n", "> \t-"), ("`" + chr(CONTEXT_START),))
_STARTS = np.uint64(sum(1 << bit for bit in _starts[:-1]))
_ANY = _HTML | _ESCAPED | _DECOMPOSED | _SPACED | _MIXED_SCRIPTS | _HASH | _CONTEXT


def normalize(packed: Packed, table: Points, origins: Origins = NO_ORIGINS) -> Packed:
    """Repair the texts in place. Any `origins` are updated, so that each stays with its character."""
    points, lengths = packed
    # `left` gets the start and end of each text that the compiled repairs leave to Python.
    left = np.empty((len(lengths), 2), np.int64)
    for start, end in left[: _normalize_all(points, lengths, table, origins, left)].tolist():
        _normalize_in_python(points[start:end], table, origins[2 * start : 2 * end])
    return packed


def normalize_with_origins(packed: Packed, table: Points) -> Origins:
    """Repair the texts, and return where each character started and ended in `packed.points`."""
    # This is 0, 1, 1, 2, 2, 3 and so on: at first, character n starts at n and ends at n + 1.
    origins = np.arange(1, 2 * int(packed.lengths.sum()) + 1, dtype=np.int32) >> 1
    normalize(packed, table, origins)
    return origins


@inner
def locate(word: int, text: Points, words: Words, places: Points, origins: Origins) -> tuple[int, int]:
    """Return where a word started and ended before its text was normalised.

    `words` and `places` are the outputs of `tokenize.split` for the normalised `text`. `places` maps the
    tokeniser's positions to those in `text`, and `origins` maps those to the original ones.
    """
    start, end = places[u64(words.starts[u64(word)])], places[u64(words.ends[u64(word)])]
    while text[u64(end - 1)] == GONE:
        end -= 1
    return origins[u64(2 * start)], origins[u64(2 * end - 1)]


def _normalize_in_python(text: Points, table: Points, origins: Origins) -> None:
    """Make all the repairs, including the rare ones that are not compiled."""

    def apply(repair: Callable[[str], str], if_words_remain: bool = False) -> None:
        """Apply a repair that takes and returns a string, optionally only if it leaves some words."""
        written = text.tobytes().decode("utf-32-le", "surrogatepass").rstrip(chr(GONE))
        if (repaired := repair(written)) != written:
            points = np.frombuffer(bytearray(repaired, "utf-32-le", "surrogatepass"), np.int32)
            if not if_words_remain or split(points, table, _OUTSIDE_TAGS, Words.empty(len(points) + MARGIN)):
                text[: len(points)] = points
                _close_up(text, origins)

    for repair in REPAIRS if _signs(text) & _ESCAPED else ():
        apply(repair)
    _strip_html(text, table, origins, _ANY, np.uint64(0))
    if table[VERSION_AT] >= WITHOUT_CONTEXT:
        apply(without_context, if_words_remain=True)
    _repair_letters(text, table, origins, np.uint64(_signs(text)))


@compiled
def _signs(text: Points) -> Any:
    """Return the bits of the signs that the text shows. A text that starts with b' may be printed bytes."""
    # A bit of `state` is set if its pattern matches up to that position, ending at the current character.
    # Each step advances all partial matches, starts new ones, and keeps those that the character fits.
    state, found = _AFTER_NEWLINE, u64(0)
    for at in range(len(text)):
        state = (state << u64(1) | _STARTS) & _PLACES[u64(min(u32(text[u64(at)]), u32(_BEYOND)))]
        found |= state
    printed_bytes = point_at(text, 0) == _B and point_at(text, 1) in (_QUOTE, _APOSTROPHE)
    return found & _ANY | (_ESCAPED if printed_bytes else u64(0))


@compiled
def _close_up(text: Points, origins: Origins) -> int:
    """Move the freed positions to the end, and return the length of what is before them."""
    size = 0
    for at in range(len(text)):
        point = text[u64(at)]
        if len(origins):
            # A REST was part of the last kept character, so that character's origin now ends where it does.
            if point == REST and size:
                origins[u64(2 * size - 1)] = origins[u64(2 * at + 1)]
            origins[u64(2 * size)] = origins[u64(2 * at)]
            origins[u64(2 * size + 1)] = origins[u64(2 * at + 1)]
        text[u64(size)] = point
        size += (point != REST) & (point != GONE)
    text[size:] = GONE
    return size


@compiled
def _strip_html(text: Points, table: Points, origins: Origins, signs: Any, stop_at: Any) -> tuple[int, Any]:
    """Strip HTML until none is left or a sign in `stop_at` shows. Returns the new length and signs."""
    for _ in range(_NESTED):
        if signs & stop_at or not (signs & _HTML and strip_html(text, table[VERSION_AT] >= WITHOUT_CONTEXT)):
            break
        text = text[: _close_up(text, origins)]
        signs = _signs(text)
    return len(text), signs


@compiled
def _repair_letters(text: Points, table: Points, origins: Origins, signs: Any) -> None:
    """Make those repairs of the module `repairs` for which the text shows signs."""
    if signs & _DECOMPOSED:
        repairs.compose(text, _PLACES, _DECOMPOSED)
        text = text[: _close_up(text, origins)]
        signs = _signs(text)
    if signs & _SPACED:
        repairs.join_spaced(text, table)
        text = text[: _close_up(text, origins)]
        signs = _signs(text)
    if signs & _MIXED_SCRIPTS:
        repairs.unmask_look_alikes(text, table)
    if signs & _HASH:
        repairs.blank_hashes(text)


@inner
def normalize_text(text: Points, table: Points, origins: Origins) -> bool:
    """Make the compiled repairs to one text. Returns False if it also needs `_normalize_in_python`."""
    signs = _signs(text) if table[VERSION_AT] >= REPAIRED else u64(0)
    if not signs:
        return True
    size, signs = _strip_html(text, table, origins, signs, _ESCAPED)
    skips_context = signs & _CONTEXT and table[VERSION_AT] >= WITHOUT_CONTEXT
    if signs & _ESCAPED or (skips_context and may_have_context(text[:size])):
        return False
    _repair_letters(text[:size], table, origins, signs)
    return True


@compiled
def _normalize_all(points: Points, lengths: Lengths, table: Points, origins: Origins, left: Lengths) -> int:
    """Make the compiled repairs, and return how many texts need Python. `left` gets their bounds."""
    start = count = 0
    for length in lengths:
        end = start + length
        if not normalize_text(points[start:end], table, origins[2 * start : 2 * end]):
            left[count, 0], left[count, 1] = start, end
            count += 1
        start = end
    return count
