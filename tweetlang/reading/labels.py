"""Turn language labels, as files write them, into standard language codes.

A label may be a code, a name, or a list of those. `tweetlang.languages` resolves each single code or name.
"""

import re
from collections.abc import Iterable
from functools import lru_cache

from tweetlang.languages import is_obscure, normalise
from tweetlang.reading.platforms.paths import listed
from tweetlang.runtime.errors import TweetlangError

LONGEST_LABEL = 100

_IN_BRACKETS = re.compile(r"(?<!^c)\([^)]*\)")
_BETWEEN_ITEMS = re.compile(r"""^c\(|\bu['"]|__label__|[][{},;|+/'")]""")
_MOST_ACCIDENTS = 2
"""How many ordinary labels, such as `no` and `war`, may happen to be the code of a well-known language."""


@lru_cache(maxsize=4096)
def codes_in(label: str | None) -> tuple[str, ...]:
    """Return the languages that a label names, in order. It may be a list that Python or R printed."""
    items = _BETWEEN_ITEMS.split(_IN_BRACKETS.sub("", label or ""))
    return tuple(dict.fromkeys(filter(None, map(normalise, items))))


def are_other_classes(field: str, labels: Iterable[str | None]) -> bool:
    """Tell whether a field's labels are classes such as pos, neg and neu, and not languages.

    Nearly any three letters are the code of some language, so the sign is that most of them are obscure ones.
    """
    if "lang" in field.lower():
        return False
    codes = {code for label in labels for code in codes_in(label)}
    obscure = sum(map(is_obscure, codes))
    return obscure > 0 and len(codes) - obscure <= min(obscure, _MOST_ACCIDENTS)


def not_languages(field: str, labels: Iterable[str | None]) -> TweetlangError:
    """Return the error for a label field that holds other classes than languages."""
    values = listed(dict.fromkeys(filter(None, labels)))
    advice = "Write codes, such as en and not-en; if these are languages after all, call the field 'lang'."
    return TweetlangError(f"The labels in '{field}' ({values}) do not look like languages. {advice}")
