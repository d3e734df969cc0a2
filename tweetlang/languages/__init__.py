"""Language codes and names as platforms and people write them, reduced to one code a language.

The table answers for the listed languages. `langcodes` answers for the rest, where it is installed: without
it, any other code stands for itself.
"""

import re
import unicodedata
from collections.abc import Sequence
from functools import lru_cache
from importlib.util import find_spec
from pathlib import Path

from tweetlang.languages.table import LISTED, VARIETIES, is_listed

NOT = "not-"
ALL = "all"  # the target of a model that names every language
UNKNOWN = "und"  # the language of a text that has no words, or that no language fits

# Languages that a short post does not tell apart. The first of each stands for them all in scoring.
_ALIKE = [("id", "ms"), ("hr", "bs", "sr"), ("no", "nn")]

_TAG = re.compile(r"([a-z]{2,3})(?:[-_.@][a-z0-9]+)*")
_CAMEL_CASE = re.compile(r"^([a-z]{2,3})(?=[A-Z][A-Za-z]{1,3}$)")  # zhCn
_NEGATION = re.compile(r"(?:not|non)[-_ ](.+)")
_BY_CODE = {other: code for code in LISTED for other in (code, *VARIETIES[code].other_codes)}
_BY_NAME = {
    each.lower(): code for code in LISTED for each in (VARIETIES[code].own_name, VARIETIES[code].name)
}
_HAS_REGISTRY = find_spec("langcodes") is not None
_NEWER_CODES = {"tok"}  # than the registry that langcodes carries
_MISSING_VALUES = {"NA", "NaN", "nan", "NAN", "nil", "unk", "UNK"}
_NOT_LANGUAGES = re.compile(r"all|und|zxx|mul|mis|art|q[a-t][a-z]")


@lru_cache(maxsize=4096)
def normalise(code: str | None) -> str | None:
    """The primary code of a language tag or name, or None if it names no language.

    `not-en`, which gold files use for anything but English, stays `not-en`.
    """
    if not code or code.strip() in _MISSING_VALUES:
        return None
    written = _CAMEL_CASE.sub(r"\1-", unicodedata.normalize("NFKC", code).strip().rstrip(".")).lower()
    if negation := _NEGATION.fullmatch(written):
        language = _language(negation[1])
        return NOT + language if language else None
    return _language(written)


def is_obscure(code: str) -> bool:
    """Whether a normalised code has three letters and no country counts its speakers, as with `pos`."""
    code = code.removeprefix(NOT)
    if len(code) == 2 or is_listed(code) or code in _NEWER_CODES:
        return False
    from langcodes import Language

    return not Language.get(code).speaking_population()


def same_language(code: str) -> list[str]:
    """The code, and those that count as it. Serbian counts as no other: half of it is in Cyrillic."""
    alike = next((group for group in _ALIKE if code in group), ())
    return [code, *(other for other in alike if other not in (code, "sr"))]


def scored_as(code: str) -> str:
    """One code for all the languages that count as each other."""
    return next((group[0] for group in _ALIKE if code in group), code)


def count_alike(codes: Sequence[str]) -> list[list[bool]]:
    """Code x code: whether the two are scored as one."""
    scored = list(map(scored_as, codes))
    return [[one == other for other in scored] for one in scored]


def name(code: str) -> str:
    """The English name of a normalised code."""
    if code == ALL:
        return "every language"
    if code == UNKNOWN:
        return "no language"
    if code.startswith(NOT):
        return f"not {name(code.removeprefix(NOT))}"
    if is_listed(code):
        return VARIETIES[code].name
    if not _HAS_REGISTRY:
        return code
    from langcodes import Language

    return Language.get(code, normalize=False).language_name()


def credits() -> str:
    """The licence of the language data and its sources' notices, which go wherever a model goes."""
    return Path(__file__).with_name("NOTICE.txt").read_text("utf-8")


def _language(written: str) -> str | None:
    tag = _TAG.fullmatch(written)
    code = _from_code(tag[1]) if tag else None
    if code is None and len(written) > 2 and not written.startswith("xx-"):
        code = _BY_NAME.get(written) or _from_name(written)
    if code is None or _NOT_LANGUAGES.fullmatch(code):
        return None
    return _BY_CODE.get(code, code)


def _from_code(subtag: str) -> str | None:
    if subtag in _BY_CODE or subtag in _NEWER_CODES or not _HAS_REGISTRY:
        return subtag
    from langcodes import Language

    language = Language.get(subtag).prefer_macrolanguage()
    return (language.language or "und") if language.is_valid() else None


def _from_name(written: str) -> str | None:
    """Look up `English`, `español` or `Portuguese (Brazil)`, but not a sentence that starts with one."""
    if not _HAS_REGISTRY:
        return None
    from language_data import names

    bare = written.partition("(")[0].strip()
    for tongue in ("en", "und"):
        code = names.name_to_code("language", bare, tongue)
        if not (code and (language := _from_code(code.partition("-")[0]))):
            continue
        may_go_on = len(bare.split()) <= 2 and not is_obscure(language)  # as `English text` does
        if may_go_on or names.name_to_code("language", bare[:-1], tongue) != code:
            return language
    return None
