"""Resolve a language code or name, as a platform, a detector or a person writes it, to one code.

Every language that reaches tweetlang from a file, an option or a person goes through this module. The string
is looked up in this order:

1. the names in `table.tsv` and `names.tsv`, ignoring case, accents and punctuation;
2. BCP 47, ISO 639 and locale codes, such as `pt-BR`, `eng_Latn` and `en_US.UTF-8`;
3. the names that the Unicode CLDR and the IANA registry give, in any language.

Only whole names match, so `darija` is never read as Dari. `names.tsv` holds the endonyms and informal names
that the registries lack, and the names that several languages share.

A language is *listed* if it is in `table.tsv`, which means that the package has a word list for it.
`VARIETIES[code]` is its row of that table. A *folded* name has had its case, accents and punctuation removed.

The registries come from the package `langcodes`, which may not be installed where MLflow serves a model.
Without that package, listed languages still resolve, and any other code stands for itself.
"""

import re
import unicodedata
from collections.abc import Mapping
from functools import cache, lru_cache
from importlib.util import find_spec
from pathlib import Path

from tweetlang.languages.table import LISTED, VARIETIES, is_listed
from tweetlang.runtime.errors import TweetlangError

NOT = "not-"  # The prefix of a negative label: `not-en` is anything but English.
ALL = "all"  # The target of a model that names every language.
UNKNOWN = "und"  # The language of a text that has no words, or that no language fits.

# A language tag or a locale. The two groups are its language and the subtag after that, if there is one.
_TAG = re.compile(r"([a-z]{2,3})(?:[-_.@]([a-z0-9]+))?(?:[-_.@][a-z0-9]+)*")
_CAMEL_CASE = re.compile(r"^([a-z]{2})(?=[A-Z][A-Za-z]$|Han[st]|Latn|Cyrl)")  # zhCn, srLatn
_NEGATION = re.compile(r"(?:not|non)[-_ ](.+)", re.IGNORECASE)
# Words around a name that do not change the language, as in "Roman Urdu" or "French language".
_FILLER = re.compile(r"^(?:roman|romani[sz]ed|standard|modern) | (?:language|text|romani[sz]ed)$")
# Ways to write a missing value, some of which would otherwise be read as language codes.
_MISSING_VALUES = {"NA", "NaN", "nan", "NAN", "nil", "unk", "UNK"}
# Codes for "undetermined", "no content", "several" and the like, and the range for private use.
_NOT_LANGUAGES = re.compile(r"all|und|zxx|mul|mis|art|xx|q[a-t][a-z]")
_HAS_REGISTRY = find_spec("langcodes") is not None
# Maps every code of a listed language, such as `he`, `heb` and `iw`, to the one that tweetlang uses.
_BY_CODE = {other: code for code in LISTED for other in (code, *VARIETIES[code].other_codes)}


def normalise(code: str | None) -> str | None:
    """Return the code of the one language that a code or name stands for.

    Parameters
    ----------
    code : str or None
        A language tag, a fastText label, or a language's name in English or in another language.

    Returns
    -------
    str or None
        The code that tweetlang uses. A member of a listed macrolanguage gives that macrolanguage, unless
        it is listed itself. `not-en` stays `not-en`. The result is None if the text names no language, or
        if it could name several.

    Examples
    --------
    >>> [normalise(each) for each in ("pt-BR", "__label__arz_Arab", "isiZulu", "Creole", "und")]
    ['pt', 'ar', 'zu', None, None]
    """
    found = meanings(code)
    return found[0] if len(found) == 1 else None


def resolve(written: str) -> str:
    """Return the code of the language that a user named, or raise an error that lists the candidates.

    Parameters
    ----------
    written : str
        Anything that `normalise` accepts, except a negative label such as `not-en`.

    Returns
    -------
    str
        The code that tweetlang uses for the language.

    Raises
    ------
    TweetlangError
        If the text names no language, or could name several.

    Examples
    --------
    >>> resolve("naija")
    'pcm'
    """
    if (code := normalise(written)) and not code.startswith(NOT):
        return code
    shared = () if code else meanings(written)
    options = ", ".join(f"{name(each)} ({each})" for each in shared or completions(written)[:5])
    if shared:
        raise TweetlangError(f"{written} can mean {options}. Give the code of one.")
    advice = f"Did you mean {options}?" if options else "Give a code, such as en or pt."
    raise TweetlangError(f"{written} is not a language. {advice}")


@lru_cache(maxsize=4096)
def meanings(written: str | None) -> tuple[str, ...]:
    """Return the code of every language that the whole text can stand for, the likeliest first."""
    if not written or written.strip() in _MISSING_VALUES:
        return ()
    written = unicodedata.normalize("NFKC", written).strip().rstrip(".").removeprefix("__label__")
    if negation := _NEGATION.fullmatch(written):
        return tuple(NOT + code for code in meanings(negation[1]) if not code.startswith(NOT))
    named = _own_names().get(_fold(written), ())
    coded = _from_tag(_CAMEL_CASE.sub(r"\1-", written).lower())
    if len(written) <= 3 and written.isascii():
        # `ga` and `GA` are the code of Irish, but `Ga` is also the name of a language of Ghana.
        return tuple(dict.fromkeys(coded + named)) if written.istitle() or not coded else coded
    return named or coded or _from_registry_name(written)


def completions(typed: str) -> list[str]:
    """Autocomplete a language's name. Return the codes of the matching languages, the likeliest first.

    `typed` may be the start of any word in any of a language's names. The results are only suggestions for a
    person to choose from.
    """
    start = _fold(typed)
    names = [*_own_names().items(), *_english_names().items()] if start else []
    found = {code for each, codes in names if f" {start}" in f" {each}" for code in codes}

    def order(code: str) -> tuple[bool, bool, float, str]:
        """Put listed languages first, then those whose English name begins as typed, then by speakers."""
        speakers = VARIETIES[code].speakers if is_listed(code) else 0
        return not is_listed(code), not _fold(name(code)).startswith(start), -speakers, code

    return sorted(found, key=order)


def is_obscure(code: str) -> bool:
    """Tell whether a code is for a language so small that it is more likely not meant as a language at all.

    For example, the sentiment label `pos` is also an ISO 639-3 code. A code is obscure if it has three
    letters, is not listed, and the Unicode CLDR counts no speakers of it.
    """
    code = code.removeprefix(NOT)
    if len(code) == 2 or is_listed(code):
        return False
    from langcodes import Language

    return not Language.get(code).speaking_population()


def name(code: str) -> str:
    """Return the English name of a normalised code."""
    if code in (ALL, UNKNOWN):
        return "every language" if code == ALL else "no language"
    if code.startswith(NOT):
        return f"not {name(code.removeprefix(NOT))}"
    if is_listed(code):
        return VARIETIES[code].name
    if not _HAS_REGISTRY:
        return code
    from langcodes import Language

    return Language.get(code, normalize=False).language_name()


def _from_tag(tag: str) -> tuple[str, ...]:
    """Resolve a lower-case language tag. The result is empty if the tag names no language."""
    parts = _TAG.fullmatch(tag)
    if parts is None or _NOT_LANGUAGES.fullmatch(parts[1]):
        return ()
    code, second = parts[1], parts[2] or ""
    if code in ("sh", "hbs"):  # Serbo-Croatian, which the registry would reduce to Serbian.
        return ("sr", "hr", "bs")
    # A listed code needs no registry, unless three letters follow it, which may name a language of their own.
    if not _HAS_REGISTRY or (code in _BY_CODE and len(second) != 3):
        return (_BY_CODE.get(code, code),)
    from langcodes import Language
    from langcodes.data_dicts import MACROLANGUAGES

    if MACROLANGUAGES.get(second) == code:  # An extended language subtag, as in `zh-yue`.
        code = second
    if code not in _BY_CODE:
        language = Language.get(code).prefer_macrolanguage()
        if not (language.language and language.is_valid()):
            return ()
        code = language.language
    return (_BY_CODE.get(code) or _BY_CODE.get(MACROLANGUAGES.get(code, ""), code),)


def _from_registry_name(written: str) -> tuple[str, ...]:
    """Resolve a name such as `anglais`, or a qualified one such as `Roman Urdu` or `English (US)`."""
    if not _HAS_REGISTRY:
        return ()
    from language_data.names import normalize_name

    whole = " ".join(normalize_name(written.replace("_", " ")).split())
    if len(whole) <= 3 and whole.isascii():  # `(en)` is a code, although En is also a language's name.
        return meanings(whole)
    # Catalogues put the adjective last, as in "Sotho, Northern" and "Sotho (Northern)". The name of a
    # second language, as in "Arabic (Spanish)", is no such adjective.
    parts = re.fullmatch(r"([^,(]+?) ?[,(] ?([^,()]+)\)?", written)
    inverted = normalize_name(f"{parts[2]} {parts[1]}") if parts and not meanings(parts[2]) else whole
    for locale, key in ("en", whole), ("en", inverted), ("und", whole):  # `und` has all other languages.
        tags = _registry(locale, "language").get(key, [])
        codes = _from_tag(tags[0].decode().lower()) if tags else ()
        if codes and (locale == "en" or not is_obscure(codes[0])):
            return codes
    # The whole string is no name. Try it without a country or a script, a bracket, or a filler word.
    # After a comma, as in "English, Arabic", such a name is more likely that of a second language.
    first, _, qualifier = ("" if "," in written else whole).partition(" ")
    if len(first) > 3 and any(qualifier in _registry("en", kind) for kind in ("territory", "script")):
        return meanings(first)
    shorter = re.sub(r"\([^)]*\)?", "", written) if "(" in written else _FILLER.sub("", whole)
    # Beside a filler word, two letters are an ordinary word and not a code, as in "no language".
    return meanings(shorter) if shorter != whole and ("(" in written or len(shorter) > 2) else ()


@cache
def _registry(locale: str, kind: str) -> Mapping[str, list[bytes]]:
    """Load the trie that maps names in one locale to the codes of languages, territories or scripts."""
    from language_data.names import data_filename, load_trie

    return load_trie(data_filename(f"trie/{locale}/name_to_{kind}.marisa"))


@cache
def _own_names() -> dict[str, tuple[str, ...]]:
    """Map each folded name of `table.tsv` and `names.tsv` to the languages that it can mean."""
    rows = [[each, code] for code in LISTED for each in (VARIETIES[code].own_name, name(code)) if each]
    lines = Path(__file__).with_name("names.tsv").read_text("utf-8").splitlines()[1:]
    rows += (line.split("\t") for line in lines)
    return {_fold(each): tuple(codes.split()) for each, codes in rows}


@cache
def _english_names() -> dict[str, tuple[str, ...]]:
    """Map the folded English name of every language in the registry to its code. Families are left out."""
    trie = _registry("en", "language") if _HAS_REGISTRY else {}
    languages = (each for each in trie.keys() if not each.endswith(("languages", "pidgins")))  # noqa: SIM118
    return {_fold(each): _from_tag(trie[each][0].decode().lower()) for each in languages}


def _fold(text: str) -> str:
    """Drop the case, accents and punctuation of a name."""
    letters = (c for c in unicodedata.normalize("NFKD", text.casefold()) if not unicodedata.combining(c))
    return " ".join(re.findall(r"[^\s(),_-]+", re.sub("['‘’ʻʼ]", "", "".join(letters))))
