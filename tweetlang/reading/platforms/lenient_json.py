"""Decode the bytes of one record, such as a line of a file: JSON, or the near-JSON that collectors write.

Valid JSON goes through msgspec. Only what fails there is tried as server-sent events (lines like `data:
{...}`), as JSON with NaN or raw control characters, and as a printed Python dict or MongoDB document.
"""

import ast
import codecs
import json
import re
import warnings
from itertools import accumulate
from typing import Any

import msgspec

from tweetlang.reading import limits
from tweetlang.reading.records import NOT_UTF8, Unreadable

LENIENT_JSON = json.JSONDecoder(strict=False)
# A line of server-sent events without data: a heartbeat, or an event's name, id or retry time.
EVENT_STREAM_CONTROL = re.compile(rb"\s*(?::\)|:thump|event: ?[a-z_.]+|id: ?\d+|retry: ?\d+)\s*$")

# A `data:` line that holds at most one word or number, and no JSON.
_BARE_EVENT_DATA = re.compile(rb"data: ?([\w-]*)\s*$")
_MAX_LITERAL_CHARS = 2**20
# What may separate JSON values: white space, commas, NUL, and the record separator of RFC 7464.
_BETWEEN_VALUES = re.compile(r"[\s,\0\x1e]*")
# A quoted string (group 1), or the L that ends a long integer in Python 2. Replacing each match by group 1
# removes those suffixes and leaves the strings alone.
_STRING_OR_LONG = re.compile(r"""('(?:[^'\\]|\\.)*+'?|"(?:[^"\\]|\\.)*+"?)|(?<=\d)L""")
_NEITHER_BRACKET_NOR_QUOTE = bytes(set(range(256)) - set(b'[]{}"'))
_DEPTH_STEP = dict(zip(b"[{]}", (1, 1, -1, -1), strict=True))


def decode(data: bytes) -> list[Any]:
    """Return the values in `data`, nearly always one, or raise `Unreadable`."""
    if fault := limit_exceeded(data):
        raise Unreadable(fault)
    try:
        return [msgspec.json.decode(data)]
    except (ValueError, RecursionError):
        return _decode_leniently(data)


def limit_exceeded(data: bytes) -> str | None:
    """Return which limit on nesting or size this JSON exceeds, if any, without the cost of decoding it."""
    if len(data) > limits.MAX_RECORD_BYTES:
        return limits.TOO_LONG
    if len(data) <= limits.MAX_DEPTH or data.count(b"{") + data.count(b"[") <= limits.MAX_DEPTH:
        return None
    # Remove escapes, and then strings, so that only the brackets of the structure remain.
    marks = data.replace(b"\\\\", b"").replace(b'\\"', b"").translate(None, _NEITHER_BRACKET_NOR_QUOTE)
    brackets = b"".join(marks.replace(b'""', b"").split(b'"')[::2])
    # The running sum of +1 for an opening bracket and -1 for a closing one is the depth of nesting.
    if max(accumulate(map(_DEPTH_STEP.__getitem__, brackets)), default=0) > limits.MAX_DEPTH:
        return limits.TOO_DEEP
    return limits.TOO_MANY if brackets.count(b"{") + brackets.count(b"[") > limits.MAX_OBJECTS else None


def _decode_leniently(data: bytes) -> list[Any]:
    """Return the values in bytes that are not valid JSON, or raise `Unreadable`."""
    if EVENT_STREAM_CONTROL.match(data):
        return []
    if bare := _BARE_EVENT_DATA.match(data):  # Mastodon sends only the id of a deleted post like this
        return [{"event": "delete", "payload": bare[1].decode() if bare[1][:1].isdigit() else None}]
    try:
        text = data.removeprefix(codecs.BOM_UTF8).removeprefix(b"data:").decode().strip()
        try:
            values = _json_values(text)
        except ValueError:
            values = [_python_literal(text)]
        # Join surrogate pairs, and replace the half of an emoji at which a text was truncated.
        wide = json.dumps(values, ensure_ascii=False).encode("utf-16", "surrogatepass")
        return json.loads(wide.decode("utf-16", "replace"))
    except UnicodeDecodeError:
        raise Unreadable(NOT_UTF8) from None
    except (ValueError, TypeError, SyntaxError, RecursionError, MemoryError):
        cut_off = text.startswith("{") and not text.endswith("}")
        raise Unreadable("JSON that is cut off" if cut_off else "not valid JSON") from None


def _json_values(text: str) -> list[Any]:
    """Decode JSON values that follow one another without a line break."""
    values, position = [], 0
    while (position := _BETWEEN_VALUES.match(text, position).end()) < len(text):  # type: ignore[union-attr]
        value, position = LENIENT_JSON.raw_decode(text, position)
        values.append(value)
    return values


def _python_literal(text: str) -> Any:
    """Parse a dict or bytes that Python printed, or a line of the MongoDB shell. Nothing in it is run."""
    if len(text) > _MAX_LITERAL_CHARS or not text.startswith(("{", "[", "b'{")):
        raise ValueError
    with warnings.catch_warnings(action="ignore"):
        tree = ast.parse(_STRING_OR_LONG.sub(r"\1", text), mode="eval")
    value = ast.literal_eval(_OnlyLiterals().visit(tree))
    return value.decode() if isinstance(value, bytes) else value


class _OnlyLiterals(ast.NodeTransformer):
    """Rewrites calls and JSON's constants into literals, which `ast.literal_eval` accepts."""

    def visit_Call(self, call: ast.Call) -> ast.AST:
        """Replace `ObjectId('5f')` by its argument, and a call such as `datetime(2020, 1, 1)` by None."""
        return self.visit(call.args[0]) if len(call.args) == 1 else ast.Constant(None)

    def visit_Name(self, name: ast.Name) -> ast.AST:
        """Replace JSON's constants. Any other name is left for `ast.literal_eval` to refuse."""
        constants = {"true": True, "false": False, "null": None, "nan": None}
        return ast.Constant(constants[name.id]) if name.id in constants else name
