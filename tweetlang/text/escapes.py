"""Restore text that a program saved with escapes, or decoded with the wrong encoding (mojibake).

These repairs are rare, so they are plain Python. Each keeps the text's length, by filling the positions that
it frees with the placeholder `REST` or `GONE`. From those, `normalize` knows where every letter came from.
"""

import html
import re
from itertools import accumulate, pairwise

# Two non-characters, which Unicode reserves for internal use, fill the positions that a repair frees.
REST = "\ufdd0"  # This position was part of the character before it.
GONE = "\ufdd1"  # This position was markup.

# A JSON string, with its double quotes.
JSON_STRING = re.compile(r'"(?:[^"\\]|\\["\\/bfnrt]|\\u[0-9a-fA-F]{4})*+"')

# Python's printed bytes, b'...' or b"...": printable ASCII and backslash escapes between like quotes.
_BYTES_LITERAL = re.compile(r"""b(['"])(?:(?!\1)[ -\[\]-~]|\\[ -~])*+\1""")
# A backslash escape. `utf8` is the bytes of one character (\xc3\xa9), `point` is a code point (\u00e9,
# \U0001f600 or \xe9), and `mark` is a single character (\n or \").
_BACKSLASHED = re.compile(
    r"(?P<utf8>\\x[c-fC-F][0-9a-fA-F](?:\\x[89abAB][0-9a-fA-F])+)"
    r"|\\(?P<point>u[0-9a-fA-F]{4}|U00(?:0[0-9a-fA-F]|10)[0-9a-fA-F]{4}|x[a-f][0-9a-f])"
    r"""|\\(?P<mark>[nrt"'\\/])"""
)
# The first two of those as R writes them: <c3><a9> and <U+00E9>.
_R_ESCAPE = re.compile(
    r"(?P<utf8><[c-f][0-9a-f]>(?:<(?:U\+00)?[89abAB][0-9a-fA-F]>)+)"
    r"|<U(?P<point>\+(?:[0-9A-F]{4}|00(?:0[0-9A-F]|10)[0-9A-F]{4}))>"
)
_MARKS = {"n": "\n", "r": "\r", "t": "\t"}
# The two hexadecimal digits that end each byte of a `utf8` escape, in either notation.
_HEX_PAIR = re.compile(r"([0-9a-fA-F]{2})(?=>|\\|$)")
# A UTF-16 surrogate pair, or else a lone surrogate.
_SURROGATES = re.compile("[\ud800-\udbff][\udc00-\udfff]|[\ud800-\udfff]")
_ENTITY = re.compile(r"&#?[a-zA-Z0-9]{2,8};")
# Runs of ASCII, which a wrong decoding leaves intact. But a damaged text may have a space in place of one of
# a character's bytes, so the second pattern does not count spaces as intact.
_INTACT = (re.compile(r"([\0-~]+)"), re.compile(r"([!-~]+)"))

# What UTF-8's continuation bytes look like in Latin-1 or Windows-1252, in Windows-1251, and in Mac Roman.
_CODE_PAGES = "cp1252", "cp1251", "mac_roman"
_LATIN, _CYRILLIC, _MAC = (bytes(range(0x80, 0xC0)).decode(page, "ignore") for page in _CODE_PAGES)
_LATIN += bytes(range(0x80, 0xA0)).decode("latin-1")
MOJIBAKE = (
    (bytes(range(0xC2, 0xE0)).decode("latin-1"), _LATIN),
    (bytes(range(0xE0, 0xF4)).decode("latin-1"), _LATIN, _LATIN),
    ("Ã", " ", " "),
    ("РС", _CYRILLIC, "РС", _CYRILLIC),
    ("√–", _MAC),
)  # Each row is a pattern that betrays mojibake. It gives the possible characters at each position.
_MOJIBAKE = re.compile("|".join("".join(f"[{choices}]" for choices in sign) for sign in MOJIBAKE))


def undo_backslashes(text: str) -> str:
    r"""Turn JSON's `\u4eca`, and a printed `b'\xe4\xbb\x8a'`, into 今. A path like `C:\new` stays."""
    is_json = "\\" in text and JSON_STRING.fullmatch(text)
    opening = 2 if _BYTES_LITERAL.fullmatch(text) else 1 if is_json else 0  # The length of b' or of ".
    if opening:
        return GONE * opening + _BACKSLASHED.sub(_character, text[opening:-1]) + GONE
    # An escaped text is pure ASCII. In any other, the author typed the backslashes.
    escaped = text.isascii() and any(not found["mark"] for found in _BACKSLASHED.finditer(text))
    return _BACKSLASHED.sub(_character, text) if escaped else text


def undo_r_escapes(text: str) -> str:
    """Turn the escapes that R writes, `<U+4ECA>` and `<e4><bb><8a>`, into 今."""
    return _R_ESCAPE.sub(_character, text)


def pair_surrogates(text: str) -> str:
    """Join the UTF-16 surrogate pairs of emoji, and replace lone surrogates."""

    def paired(halves: re.Match[str]) -> str:
        joined = halves[0].encode("utf-16", "surrogatepass").decode("utf-16", "replace")
        return joined.ljust(len(halves[0]), REST)

    return _SURROGATES.sub(paired, text)


def undo_mojibake(text: str) -> str:
    """Turn UTF-8 that was decoded with another encoding, such as `DÃ©jÃ `, back into `Déjà`."""
    if not _MOJIBAKE.search(text):
        return text
    from ftfy import fix_encoding

    fixed = fix_encoding(text)
    for intact in _INTACT:  # Line the two texts up at their ASCII, so that each word keeps its position.
        # The odd items are the ASCII runs, which must be unchanged. No other item may have grown.
        before, after = intact.split(text), intact.split(fixed)
        if before[1::2] == after[1::2] and all(map(int.__ge__, map(len, before), map(len, after))):
            return "".join(map(_spread, after, map(len, before)))
    return _spread(fixed, len(text)) if len(fixed) <= len(text) else text


REPAIRS = (undo_backslashes, undo_r_escapes, pair_surrogates, undo_mojibake)


def readable(text: str) -> str:
    """Return the text for display, with escapes, entities and mojibake undone. HTML tags are kept."""
    if "&" in text:
        text = _ENTITY.sub(lambda entity: html.unescape(entity[0]), text)
    if "\\" in text or "<" in text or text.startswith(("b'", 'b"')) or _MOJIBAKE.search(text):
        for repair in REPAIRS:
            text = repair(text).replace(REST, "").replace(GONE, "")
    return text


def _character(escape: re.Match[str]) -> str:
    """Return the character that an escape stands for, padded to the escape's length."""
    if escape["point"]:
        # The first character is the `u`, `U`, `x` or `+` before the digits.
        plain = chr(int(escape["point"][1:], 16))
    elif escape["utf8"]:
        try:
            plain = bytes.fromhex("".join(_HEX_PAIR.findall(escape[0]))).decode(errors="surrogatepass")
        except UnicodeDecodeError:
            plain = "\ufffd"
    else:
        plain = _MARKS.get(escape["mark"], escape["mark"])
    return plain.ljust(len(escape[0]), REST)


def _spread(fixed: str, length: int) -> str:
    """Pad repaired text to its former length, giving each character room in proportion to its bytes."""
    # Both lists are running totals over the characters: `extra` of their UTF-8 bytes beyond the first, and
    # `filled` of the placeholders that they get.
    extra = [0, *accumulate(len(char.encode()) - 1 for char in fixed)]
    filled = [(length - len(fixed)) * so_far // max(extra[-1], 1) for so_far in extra]
    spread = (char + REST * (end - start) for char, (start, end) in zip(fixed, pairwise(filled), strict=True))
    return "".join(spread).ljust(length, REST)
