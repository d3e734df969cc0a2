"""Find the quotations and program code in a post. They are its *context*, and not the author's own words.

A short reply under a long quotation is in the language of the reply, and a question above a traceback is in
the language of the question. `normalize` replaces this context by spaces, unless the post has no other words.
"""

import re

from tweetlang.runtime.jit import inner, u64
from tweetlang.text.batch import Points
from tweetlang.text.markup import SPACE
from tweetlang.text.tags import CONTEXT_END, CONTEXT_START, GREATER_THAN, NEWLINE, is_letter, point_at

_BACKTICK, _TAB, _F = map(ord, "`\tF")
_CODE_STARTS, _CODE_SYMBOLS = tuple(map(ord, "`$./-")), tuple(map(ord, "={}("))
_START, _END = chr(CONTEXT_START), chr(CONTEXT_END)
_CONTEXT = re.compile(
    rf"""
    {_START} (?: [^{_START}{_END}] | {_START} [^{_END}]*+ {_END}? )*+ {_END}?  # <blockquote>, <pre> or <code>
    | ``` [\s\S]*? (?: ``` | \Z )  # a fenced code block
    | (?<!\w) ` [a-zA-Z$./-] [ -_a-~]*+ ` (?!\w)  # inline code, but not don`t or a face such as (´ω`)
    | ^ > [> ]*+ [\w"“«*@\[] (?<!_) .*  # a quoted line, but not a face such as >_<
    | ^ Traceback \ \(most\ recent\ call\ last\): \r?\n \ \ File (?: .* \n \ \ )* .* \n? .*
    | ^ (?: \ {{4}} | \t ) (?= .* (?: [={{}}] | \w\( ) ) .*  # an indented line of code or of a stack trace
    """,
    re.VERBOSE | re.MULTILINE,
)


def without_context(text: str) -> str:
    """Return the text with spaces in place of its quotations and code."""
    return _CONTEXT.sub(lambda found: " " * len(found[0]), text)


@inner
def may_have_context(text: Points) -> bool:
    """Say quickly whether `without_context` is worth calling. It is False for almost all tweets."""
    is_indented = False  # Whether the current line is.
    for at in range(-1, len(text)):
        point = NEWLINE if at < 0 else text[u64(at)]  # The first line is like any other.
        if point == NEWLINE:
            one, two, three = point_at(text, at + 1), point_at(text, at + 2), point_at(text, at + 3)
            is_indented = one == _TAB or one == two == three == SPACE
            if one == GREATER_THAN or (one == two == SPACE and three == _F):  # As in `  File "`.
                return True
        elif point == _BACKTICK and not is_letter(point_at(text, at - 1)):
            if is_letter(point_at(text, at + 1)) or point_at(text, at + 1) in _CODE_STARTS:
                return True
        elif point == CONTEXT_START or (is_indented and point in _CODE_SYMBOLS):
            return True
    return False
