"""Ways in which real files hide a text's letters, and pieces from which to build awkward texts."""

import html
import json
import unicodedata

DISGUISES = {
    "decomposed": lambda text: unicodedata.normalize("NFD", text),
    "decimal entities": lambda text: text.encode("ascii", "xmlcharrefreplace").decode(),
    "hexadecimal entities": lambda text: "".join(f"&#x{ord(char):X};" for char in text),
    "entities, twice": lambda text: html.escape(text.encode("ascii", "xmlcharrefreplace").decode()),
    "html": lambda text: f'<p><span class="a b">{html.escape(text)}</span><br /></p>',
    "r": lambda text: "".join(char if char.isascii() else f"<U+{ord(char):08X}>" for char in text),
    "r's bytes": lambda text: "".join(chr(byte) if byte < 128 else f"<{byte:x}>" for byte in text.encode()),
    "json": json.dumps,
    "json, unquoted": lambda text: json.dumps(text)[1:-1],
    "printed bytes": lambda text: repr(text.encode()),
    "latin-1": lambda text: text.encode().decode("latin-1"),
    "latin-1 in html": lambda text: f"<p>{text.encode().decode('latin-1')}</p>",
    "latin-1 as entities": lambda text: DISGUISES["decimal entities"](text.encode().decode("latin-1")),
}

PIECES = [
    *"<>&;#/\\ =\"'e\u0301\ufdd0\ufdd1ᄒ\u1161оÃ©😀\ud83d",
    "<p>",
    "<a b=",
    "&#233;",
    "&amp;",
    "<U+00E9>",
    "b'",
]
PIECES += ["\\u00e9", "a b ", "ooo", "a1b2c3d4", "<script>", "@", "word"]
