"""Find the quotations and program code in a post, which are context and not the author's own words.

A short reply under a long quotation is in the language of the reply, and a question above a traceback is in
the language of the question. `normalize` blanks this context, unless the post has no other words.
"""

import re

from numba import uint64 as u64

from tweetlang.runtime.jit import inner
from tweetlang.text.batch import Points
from tweetlang.text.markup import SPACE
from tweetlang.text.tags import CLOSE, CONTEXT_END, CONTEXT_START, NEWLINE, is_letter, point_at

_BACKTICK, _TAB, _F = map(ord, "`\tF")
_CODE_STARTS = tuple(map(ord, "`$./-"))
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
    for at in range(len(text)):
        point = text[u64(at)]
        if (point <= NEWLINE) | (point == _BACKTICK):
            one, two, three = point_at(text, at + 1), point_at(text, at + 2), point_at(text, at + 3)
            is_indented = one == _TAB or (one == two == SPACE and three in (SPACE, _F))  # As in `  File "`.
            is_line = point == NEWLINE and (one == CLOSE or is_indented)
            is_code = point == _BACKTICK and (is_letter(one) or one in _CODE_STARTS)
            if is_line or point == CONTEXT_START or (is_code and not is_letter(point_at(text, at - 1))):
                return True
    return point_at(text, 0) == CLOSE
