"""Clean up texts for a person to read, by undoing HTML, escapes and mojibake (wrongly decoded UTF-8).

A classifier needs none of this, because its tokeniser undoes the same things. Quotations and code become
Markdown, so that the tokeniser can still tell them from the author's own words.
"""

import re
import textwrap

import polars as pl

from tweetlang.text.escapes import MOJIBAKE, readable

_MOST_TAGS = 10_000
"""Parsing more could take minutes, so such a text keeps its tags."""
# A text counts as HTML if it starts with a paragraph, or has a common closing tag or a line break tag.
_HTML = re.compile(r"^<p[ >]|</(?:p|a|b|i|em|strong|span|div|li|blockquote|pre|code|h\d)>|<br\s*/?>")
# The tags that end a line. Those in group 1 end a block, and are followed by a blank line.
_BREAK = re.compile(r"<(?:br\s*/?|/li|/h\d|/div|(/p|/blockquote|/pre))>", re.IGNORECASE)
# The sequences of characters that a multi-byte UTF-8 character becomes when it is wrongly decoded.
_GARBLED = "|".join("".join(f"[{choices}]" for choices in sign) for sign in MOJIBAKE)
# A text without any of these signs needs no cleaning.
_SIGNS = re.compile(rf"""[\\<]|&#|&[a-zA-Z]{{4,8}};|^b['"]|{_GARBLED}""")


def for_reading(text: str) -> str:
    """Return the cleaned text. If cleaning that would change it again, the text is returned as it came."""
    plain = _cleaned(text)
    return plain if plain == text or _cleaned(plain) == plain else text


def column_for_reading(texts: pl.Series, is_html: pl.Series) -> pl.Series:
    """Clean a column of texts. `is_html` marks those that are HTML even if they have no tag."""
    # An HTML text with an "&" but no tag gets a leading <p>, so that its entities are decoded as HTML.
    if is_html.any() and len(bare := (is_html & texts.str.contains("^[^<]*&[^<]*$")).arg_true()):
        texts = texts.scatter(bare, "<p>" + texts.gather(bare))
    rows = texts.str.contains(_SIGNS.pattern).arg_true()
    return texts.scatter(rows, list(map(for_reading, texts.gather(rows)))) if len(rows) else texts


def _cleaned(text: str) -> str:
    """Undo one layer of HTML, escapes and mojibake."""
    if not _SIGNS.search(text):
        return text
    if not _HTML.search(text) or text.count("<") > _MOST_TAGS:
        return readable(text)
    from selectolax.lexbor import LexborHTMLParser

    tree = LexborHTMLParser(_BREAK.sub(lambda end: end[0] + ("\n\n" if end[1] else "\n"), text))
    tree.strip_tags(["script", "style"])
    for node in reversed(tree.css("blockquote, pre, :not(pre) > code")):  # the innermost come first
        inner = node.text().strip()
        block = f"```\n{inner}\n```" if node.tag == "pre" else textwrap.indent(inner, "> ")
        node.replace_with(f"`{inner}`" if node.tag == "code" else f"\n{block}")
    # The parser has decoded the entities already. Escaping "&" keeps `readable` from doing so twice.
    return readable(tree.body.text().strip().replace("&", "&amp;")) if tree.body else ""
