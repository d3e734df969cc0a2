"""Text that a program saved with escapes in place of its letters, turned back into those letters."""

import ast
import json
import re
import warnings
from contextlib import suppress

JSON_STRING = re.compile(r'"(?:[^"\\]|\\["\\/bfnrt]|\\u[0-9a-fA-F]{4})*+"')

_BYTES_LITERAL = re.compile(r"""b(['"])(?:(?!\1)[ -\[\]-~]|\\[ -~])*+\1""")
_BACKSLASHED = re.compile(r"\\u([0-9a-fA-F]{4})|\\U(00[01][0-9a-fA-F]{5})")
_BACKSLASHED_BYTES = re.compile(r"(?:\\x[89a-fA-F][0-9a-fA-F]){2,}")
_BACKSLASHED_LATIN = re.compile(r"\\x([a-f][0-9a-f])")
_BACKSLASHED_MARK = re.compile(r"""\\([nrt"'\\/])""")
_MARKS = {"n": "\n", "r": "\r", "t": "\t"}
_R_CHARACTER = re.compile(r"<U\+([0-9A-F]{4}|00(?:0[0-9A-F]|10)[0-9A-F]{4})>")
_R_BYTES = re.compile(r"<[c-f][0-9a-f]>(?:<(?:U\+00)?[89abAB][0-9a-fA-F]>|<[c-f][0-9a-f]>)+")
_HEX_PAIR = re.compile(r"([0-9a-fA-F]{2})(?=>|\\|$)")


def unescaped(text: str) -> str:
    """Undoes R's `<U+4ECA>` and `<e4><bb><8a>`, JSON's `\\u4eca`, and a printed `b'\\xe4\\xbb\\x8a'`."""
    if text.startswith(("b'", 'b"')) and _BYTES_LITERAL.fullmatch(text):
        with suppress(ValueError, SyntaxError), warnings.catch_warnings(action="ignore"):
            return ast.literal_eval(text).decode(errors="replace")
    plain = text
    if "\\" in plain:
        plain = _without_backslashes(plain)
    if "<" in plain:
        plain = _R_CHARACTER.sub(_character, _R_BYTES.sub(_utf8, plain))
    return text if plain == text else with_surrogates_paired(plain)


def with_surrogates_paired(text: str) -> str:
    """Valid Unicode: the halves of an emoji are joined, and a lone one is replaced."""
    return text.encode("utf-16", "surrogatepass").decode("utf-16", "replace")


def _without_backslashes(text: str) -> str:
    if JSON_STRING.fullmatch(text):
        return json.loads(text, strict=False)
    if not text.isascii():  # a program that escapes letters leaves none, so the author typed these
        return text
    plain = _BACKSLASHED.sub(_character, _BACKSLASHED_BYTES.sub(_utf8, text))
    plain = _BACKSLASHED_LATIN.sub(_character, plain)
    return text if plain == text else _BACKSLASHED_MARK.sub(lambda mark: _MARKS.get(mark[1], mark[1]), plain)


def _character(escape: re.Match[str]) -> str:
    point = int(escape[escape.lastindex or 0], 16)
    return chr(point) if point <= 0x10FFFF else escape[0]


def _utf8(escapes: re.Match[str]) -> str:
    try:
        return bytes.fromhex("".join(_HEX_PAIR.findall(escapes[0]))).decode(errors="surrogatepass")
    except UnicodeDecodeError:
        return escapes[0]
