"""Numba kernels that blank a text's mentions, links and other markup, as the first step of tokenising.

Each code point is first replaced by its *entry* in the model's table of characters, which holds the
lower-case character and flags such as its script (see `alphabet`). The converted text is called a *line*. It
is followed by spaces, so that a scan to the right always stops. tests/support/plain_features.py states the
same rules in plain Python.
"""

from typing import Any

from tweetlang.runtime.jit import inner, u32, u64
from tweetlang.text.alphabet import ALL_MARKUP, CHAR, LATIN, SCRIPT, SIGN, VERSION_AT
from tweetlang.text.batch import Points

SPACE, HASH, AMPERSAND, PLUS, DASH, DOT, SLASH, COLON, SEMICOLON, EQUALS = map(ord, " #&+-./:;=")
# The letters here are the code points of small letters, since a line is in lower case.
AT, UNDERSCORE, A, Z, H, P, S, T, ZERO, NINE, TILDE = map(ord, "@_azhpst09~")
LONGEST_CASHTAG = 6


@inner
def char_at(line: Points, at: int) -> Any:
    """Return the lower-case character at a position, without its flags."""
    return line[u64(at)] & CHAR


@inner
def entry_of(point: int, table: Points) -> Any:
    """Return a code point's entry in the alphabet."""
    # All code points beyond the table share its last entry.
    return table[u64(min(u32(point), u32(len(table) - 1)))]


@inner
def _alphanumeric(char: int) -> Any:
    """Say whether a lower-case character is an ASCII letter or digit."""
    # In unsigned arithmetic, one comparison tests both ends of a range.
    return (u32(char - A) <= Z - A) | (u32(char - ZERO) <= NINE - ZERO)


@inner
def _name_start(line: Points, end: int, mail: bool) -> int:
    """Return the start of the host name, or of the local part of a mail address, that ends at `end`."""
    while end > 0:
        char = char_at(line, end - 1)
        joins = (char == DOT) | (char == DASH) | (mail & ((char == UNDERSCORE) | (char == PLUS)))
        if not (_alphanumeric(char) | joins):
            break
        end -= 1
    return end


@inner
def _mention(line: Points, at: int, mail: bool) -> tuple[int, int]:
    """Return the bounds of @name, @name.bsky.social, @name@server.org or, with `mail`, name@server.org."""
    # `end` follows the last character of the name so far. A dot, dash or @ is passed over only singly, and
    # is included only if the name goes on after it. `dotted` says that the name has a dot, as a domain does.
    end, ahead, dotted = at, at + 1, False
    while True:
        char = char_at(line, ahead)
        if _alphanumeric(char) | (char == UNDERSCORE):
            end = ahead + 1
        elif ahead != end or not ((char == DOT) | (char == DASH) | (char == AT)):
            return _name_start(line, at, True) if dotted & mail else at, end
        else:
            dotted |= (char == DOT) & _alphanumeric(char_at(line, ahead + 1))
        ahead += 1


@inner
def _entity_end(line: Points, at: int) -> int:
    """Return the end of an entity such as `&amp;` or `&#39;`, or `at` if this is a plain ampersand."""
    start = ahead = at + 1 + (char_at(line, at + 1) == HASH)
    while _alphanumeric(char_at(line, ahead)):
        ahead += 1
    return ahead + 1 if char_at(line, ahead) == SEMICOLON and 2 <= ahead - start <= 6 else at


@inner
def _shortcode_end(line: Points, at: int) -> int:
    """Return the end of an emoji shortcode such as `:smiling_cat:`, or `at` if this is a plain colon."""
    ahead = at + 1
    while _alphanumeric(char_at(line, ahead)) or char_at(line, ahead) in (UNDERSCORE, DASH):
        ahead += 1
    is_closed = char_at(line, ahead) == COLON and not _alphanumeric(char_at(line, ahead + 1))
    return ahead + 1 if is_closed and ahead > at + 2 else at


@inner
def _cashtag_end(line: Points, at: int) -> int:
    """Return the end of a cashtag such as `$SHOP`, or `at` if this is a plain dollar sign."""
    ahead = at + 1
    while A <= char_at(line, ahead) <= Z:
        ahead += 1
    return ahead if at + 1 < ahead <= at + 1 + LONGEST_CASHTAG else at


@inner
def _link_start(line: Points, slash: int) -> int:
    """Return the start of the `http:`, `https:` or host name before a slash, or `slash` if there is none."""
    if slash >= 5 and char_at(line, slash - 1) == COLON:
        # Step back over "http:", or one further for "https:". H, T, P and S are those letters' code points.
        at = slash - 5 - (char_at(line, slash - 2) == S)
        scheme = at >= 0 and char_at(line, at) == H and char_at(line, at + 3) == P
        return at if scheme and char_at(line, at + 1) == T and char_at(line, at + 2) == T else slash
    at = slash
    while at > 0 and A <= char_at(line, at - 1) <= Z:
        at -= 1
    # A host name must end in a dot and at least two letters, as in "t.co/".
    has_domain = slash - at >= 2 and at > 0 and char_at(line, at - 1) == DOT
    return _name_start(line, at, False) if has_domain else slash


@inner
def _link_end(line: Points, end: int, any_path: bool) -> int:
    """Return the end of a link.

    Japanese often follows a link without a space, so letters of other scripts belong to the link only if they
    follow a separator in its path. Without `any_path`, as in the first tokeniser, only ASCII belongs to it.
    """
    # Pass over printable ASCII, from `!` to `~`.
    while u32(char_at(line, end) - SPACE - 1) < TILDE - SPACE:
        end += 1
    script = line[u64(end)] & SCRIPT
    if script and any_path:
        after_separator = char_at(line, end - 1) in (SLASH, UNDERSCORE, DASH, EQUALS, HASH)
        while (after_separator | (script == LATIN)) & (char_at(line, end) != SPACE):
            end += 1
    return end


@inner
def strip_markup(text: Points, table: Points, line: Points, signs: Points) -> tuple[int, int]:
    """Write the text's entries to `line`, with spaces in place of its markup.

    Returns the length of the line and the number of `#` and `@` signs that remain. `signs` gets their
    positions. Characters that are ignored, such as a zero-width joiner, are left out of the line.
    """
    # The first pass converts the text, and notes the position of each *sign*: a character that may start
    # markup, which is one of `@/&#:$`. To avoid branches, both are always written, and are overwritten next
    # time unless their counter advances.
    size = count = 0
    for index in range(len(text)):
        line[u64(size)] = entry = entry_of(text[u64(index)], table)
        signs[u64(count)] = size
        size, count = size + (entry != 0), count + (entry & SIGN != 0)
    line[u64(size)] = line[u64(size + 1)] = SPACE

    # The second pass blanks the markup around each sign. The table holds the tokeniser's version, so that a
    # model keeps the rules that it was trained with. `left` counts the signs that remain.
    all_markup, left = table[VERSION_AT] >= ALL_MARKUP, 0
    for sign in range(count):
        start = end = int(signs[u64(sign)])
        char = char_at(line, start)
        # This sign was inside markup that has been blanked already.
        if char == SPACE:
            continue
        if char == AT:
            start, end = _mention(line, start, all_markup)
        elif char == SLASH:
            start = _link_start(line, end)
            end = _link_end(line, end, all_markup) if start < end else end
        elif char == AMPERSAND:
            end = _entity_end(line, start)
        elif char != HASH and not (start and _alphanumeric(char_at(line, start - 1))):
            end = _shortcode_end(line, start) if char == COLON else _cashtag_end(line, start)
        for at in range(start, end):
            line[u64(at)] = SPACE
        size = start if end == size else size  # Cut off markup at the end, so that later passes skip it.
        # Keep the position only if nothing was blanked there, and the sign is `@` or `#`.
        signs[u64(left)] = start
        left += (start == end) & ((char == AT) | (char == HASH))
    return size, left
