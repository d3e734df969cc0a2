"""Format counts, shares and untrusted text for use in a sentence."""

import unicodedata

# Unicode's bidirectional controls, which can reorder the rest of a line.
_DIRECTION_OVERRIDES = frozenset("\u202a\u202b\u202c\u202d\u202e\u2066\u2067\u2068\u2069")


def counted(count: int, noun: str, plural: str | None = None) -> str:
    """Write "1 post" or "2,500 posts". It can take a verb too: `counted(n, "post is", "posts are")`."""
    return f"{count:,} {noun if count == 1 else plural or noun + 's'}"


def percent(share: float) -> str:
    """Format a share, with an extra digit near 0% and 100%, so that a few posts do not look like none."""
    decimals = 1 if 0.01 <= share <= 0.99 else 2
    return f"{share:.0%}" if share in (0, 1) else f"{share:.{decimals}%}"


def interval(low: float | None, high: float | None) -> str:
    """Format the bounds of a share as "1.5 to 2.0%", or return "" if there are none."""
    return "" if low is None or high is None else f"{percent(low)[:-1]} to {percent(high)}"


def printable(text: str) -> str:
    """Return the text on one line, with control characters escaped so that a terminal cannot obey them."""
    return "".join(ascii(character)[1:-1] if _is_unsafe(character) else character for character in text)


def _is_unsafe(character: str) -> bool:
    """Tell whether it is a control character, a surrogate, a line or paragraph break, or a bidi control."""
    return unicodedata.category(character) in ("Cc", "Cs", "Zl", "Zp") or character in _DIRECTION_OVERRIDES
