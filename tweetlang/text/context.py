"""Find the quotations and program code in a post. They are its *context*, and not the author's own words.

A short reply under a long quotation is in the language of the reply, and a question above a traceback is in
the language of the question. `normalize` replaces this context by spaces, unless the post has no other words.
"""

import re

from tweetlang.runtime.jit import inner, u64
from tweetlang.text.batch import Points
from tweetlang.text.markup import SPACE
from tweetlang.text.tags import CONTEXT_END, CONTEXT_START, GREATER_THAN, NEWLINE, is_letter, point_at

_BACKTICK, _TAB, _F, _HYPHEN = map(ord, "`\tF-")
_CODE_STARTS, _CODE_SYMBOLS = tuple(map(ord, "`$./-")), tuple(map(ord, "={}("))
_START, _END = chr(CONTEXT_START), chr(CONTEXT_END)
_INDENT = r"(?: \ {4} | \t )"
_CONTEXT = re.compile(
    rf"""
    {_START} (?: [^{_START}{_END}] | {_START} [^{_END}]*+ {_END}? )*+ {_END}?  # <blockquote>, <pre> or <code>
    | ``` [\s\S]*? (?: ``` | \Z )  # a fenced code block
    | (?<!\w) ` [a-zA-Z$./-] [ -_a-~]*+ ` (?!\w)  # inline code, but not don`t or a face such as (´ω`)
    | ^ \ ? > (?! \S{{0,3}} < | [:;=!] ) .*  # a quoted line, but not a face such as >_< or >:(, or a spoiler
    # A Python traceback, with the line that chains it to the one before, and then one from a notebook.
    | ^ (?: (?: During\ handling\ of\ the | The ) \ above\ exception .*+ \s++ )?
      Traceback \ \(most\ recent\ call\ last\): \r?\n \ \ File (?: .* \n \ \ )* .* \n? .*
    | ^ ---+ \r?\n (?P<error> \w+ ) \ + Traceback \ \( [\s\S]*? (?: ^ (?P=error) .* | \Z )
    # The message above a stack trace of Java or JavaScript, and any indented line of code or of such a trace.
    | ^ (?= .* \n {_INDENT} at \ .* \( ) (?: Caused\ by | Uncaught | \S* (?: Error | Exception ) \b ) .*
    | ^ {_INDENT} (?= .* (?: [={{}}] | \w\( | \( [^(\n]* :\d+ \) ) ) .*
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
            is_quoted = (two if one == SPACE else one) == GREATER_THAN
            # Python's tracebacks have a line that starts with `  File`, and a notebook's start with hyphens.
            if is_quoted or (one == two == SPACE and three == _F) or one == two == three == _HYPHEN:
                return True
        elif point == _BACKTICK and not is_letter(point_at(text, at - 1)):
            if is_letter(point_at(text, at + 1)) or point_at(text, at + 1) in _CODE_STARTS:
                return True
        elif point == CONTEXT_START or (is_indented and point in _CODE_SYMBOLS):
            return True
    return False
