"""Turn language labels, as files write them, into standard language codes.

A label may be a code, a name, or a list of those. `tweetlang.languages` resolves each single code or name.
"""

import re
from collections.abc import Iterable
from functools import lru_cache

from tweetlang.languages import is_obscure, meanings, normalise, scored_as
from tweetlang.reading.platforms.paths import listed
from tweetlang.runtime.errors import TweetlangError

LONGEST_LABEL = 100  # The reader cuts longer labels to this many characters.

# The parentheses around an R vector such as c("en", "fr"), or around a Python tuple. Group 1 is the contents.
_VECTOR = re.compile(r"""^(?:c\(|\((?=u?['"]|[^()]*\)$))(.*?)\)?$""")
# What surrounds the items of a list: Python 2's `u'`, fastText's `__label__`, and punctuation. Nothing is
# split inside parentheses, which belong to a name, as in "Chinese (Cantonese)".
_BETWEEN_ITEMS = re.compile(r"""(?:\bu['"]|__label__|[][{},;|+/'"])(?![^(]*\))""")
_MOST_ACCIDENTS = 2
"""How many of a field's class names may be codes of well-known languages by chance, as `no` and `war` are."""


@lru_cache(maxsize=4096)
def codes_in(label: str | None) -> tuple[str, ...]:
    """Return the languages that a label names, in order.

    The label may be a list, which Python or R may have printed, so it is split at commas and similar marks.
    The split is undone if the whole label names a language and some piece of over three characters does not,
    as in "Sotho, Northern".

    A name that could mean several languages counts only if they are close relatives that the evaluation
    treats as one (`scored_as`). So "Serbo-Croatian" gives three languages, and "Creole" none.
    """
    items = _BETWEEN_ITEMS.split(_VECTOR.sub(r"\1", label or ""))
    if label and any(len(each.strip()) > 3 and not meanings(each) for each in items) and normalise(label):
        items = [label]
    clear = (codes for codes in map(meanings, items) if len(set(map(scored_as, codes))) == 1)
    return tuple(dict.fromkeys(code for codes in clear for code in codes))


def are_other_classes(field: str, labels: Iterable[str | None]) -> bool:
    """Tell whether a field's labels are classes such as pos, neg and neu, and not languages.

    Nearly any three letters are the ISO 639 code of some language, so a valid code proves little. The labels
    are taken for other classes if at least half of their distinct codes belong to obscure languages (see
    `is_obscure`), and at most `_MOST_ACCIDENTS` belong to well-known ones. A field whose name says that it
    holds languages, such as `lang` or `iso_639_3`, is always believed.
    """
    if re.search(r"(?i)lang|iso.?639|identification", field):
        return False
    codes = {code for label in labels for code in codes_in(label)}
    obscure = sum(map(is_obscure, codes))
    return obscure > 0 and len(codes) - obscure <= min(obscure, _MOST_ACCIDENTS)


def not_languages(field: str, labels: Iterable[str | None]) -> TweetlangError:
    """Return the error for a label field that holds other classes than languages."""
    values = listed(dict.fromkeys(filter(None, labels)))
    advice = "Write codes, such as en and not-en; if these are languages after all, call the field 'lang'."
    return TweetlangError(f"The labels in '{field}' ({values}) do not look like languages. {advice}")
