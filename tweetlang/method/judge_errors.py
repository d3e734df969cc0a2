"""Report a judge's failure without revealing its credentials.

A *judge* is a function or language model that a run asks for the languages of some posts. It often calls a
web service, and an HTTP client's exception often quotes the URL or the header that holds an API key.
"""

import os
import re

from tweetlang.runtime.errors import TweetlangError

_SECRET_NAME = r"key|token|secret|passw|credential|auth"
_SECRET = re.compile(
    r"(?<=://)[^/\s]*@"  # a URL's user and password
    r"|(?<=\S\?)\S+=[^\s'\"]*"  # its query
    rf"|(?:bearer |\w*(?:{_SECRET_NAME})\w*['\"]?\s*[=:]\s*['\"]?(?:bearer )?)[^\s'\"]+"
    r"|(?<![\w-])(?:sk-[\w-]+|(?=[\w-]*\d)[\w-]{20,})",  # anything else that looks like a key
    re.IGNORECASE,
)
_LONGEST_QUOTE = 300


class JudgeError(TweetlangError):
    """A judge failed, or gave answers that cannot be used.

    The message quotes the judge, with whatever looks like a secret masked. Masking can miss one, so a run's
    record keeps only `stored`, which has none of the judge's own words.
    """

    def __init__(self, problem: str, quote: str = "", advice: str = "") -> None:
        shown = f" ({without_secrets(quote)[:_LONGEST_QUOTE].rstrip('.')})" if quote else ""
        super().__init__(f"{problem}{shown}. {advice}".rstrip())
        self.stored = f"{problem}. {advice}".rstrip()


def without_secrets(text: str) -> str:
    """Mask the parts of a message that look like credentials, or that the environment holds as such."""
    for name, value in os.environ.items():
        if len(value) >= 6 and re.search(_SECRET_NAME, name, re.IGNORECASE):
            text = text.replace(value, "***")
    return _SECRET.sub("***", text)
