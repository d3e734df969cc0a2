"""Counts, shares and untrusted text, as a sentence holds them."""

from __future__ import annotations

import unicodedata

_DIRECTION_OVERRIDES = frozenset("\u202a\u202b\u202c\u202d\u202e\u2066\u2067\u2068\u2069")


def counted(count: int, noun: str, plural: str | None = None) -> str:
    """Such as "1 post" and "2,500 posts". A verb can come along: `counted(n, "post is", "posts are")`."""
    return f"{count:,} {noun if count == 1 else plural or noun + 's'}"


def percent(share: float) -> str:
    """With a further digit near the ends, so that a few posts do not look like none."""
    return f"{share:.{0 if share in (0, 1) else 1 if 0.01 <= share <= 0.99 else 2}%}"


def printable(text: str) -> str:
    """`text` on one line, with anything that a terminal would obey written out as an escape."""
    return "".join(
        ascii(character)[1:-1]
        if unicodedata.category(character) in ("Cc", "Cs", "Zl", "Zp") or character in _DIRECTION_OVERRIDES
        else character
        for character in text
    )
