"""The lists that are put together from several small sources, and from a related language's list."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cache

from tweetlang.mixture.wordlists import sources
from tweetlang.mixture.wordlists.relatives import from_relatives
from tweetlang.mixture.wordlists.wordlist import WordList, combined


@dataclass(frozen=True)
class Variety:
    """A language in one script, and what the sources call it."""

    language: str
    script: str
    wikipedia: str | None = None
    locale: str | None = None  # where it is not the language's code


GATHERED = (
    Variety("af", "Latn", "Afrikaans"),
    Variety("ak", "Latn"),
    Variety("am", "Ethi"),
    Variety("az", "Latn", "Azerbaijani"),
    Variety("be", "Cyrl", "Belarusian"),
    Variety("bo", "Tibt"),
    Variety("ceb", "Latn", "Cebuano"),
    Variety("cy", "Latn", "Welsh"),
    Variety("dv", "Thaa"),
    Variety("eo", "Latn", "Esperanto"),
    Variety("et", "Latn", "Estonian"),
    Variety("eu", "Latn", "Basque"),
    Variety("ga", "Latn", "Irish"),
    Variety("gl", "Latn", "Galician"),
    Variety("gu", "Gujr", "Gujarati"),
    Variety("ha", "Latn"),
    Variety("ht", "Latn", "Haitian"),
    Variety("hy", "Armn", "Armenian"),
    Variety("ig", "Latn", "Igbo"),
    Variety("jv", "Latn", "Javanese"),
    Variety("ka", "Geor", "Georgian"),
    Variety("kk", "Cyrl", "Kazakh"),
    Variety("km", "Khmr"),
    Variety("kn", "Knda", "Kannada"),
    Variety("ku", "Latn", "Kurdish"),
    Variety("ku", "Arab", locale="ckb"),
    Variety("ky", "Cyrl", "Kyrgyz"),
    Variety("lo", "Laoo"),
    Variety("mg", "Latn"),
    Variety("ml", "Mlym", "Malayalam"),
    Variety("mn", "Cyrl"),
    Variety("mr", "Deva", "Marathi"),
    Variety("mt", "Latn", "Maltese"),
    Variety("my", "Mymr"),
    Variety("ne", "Deva", "Nepali"),
    Variety("om", "Latn"),
    Variety("or", "Orya"),
    Variety("pa", "Guru"),
    Variety("pcm", "Latn"),
    Variety("ps", "Arab"),
    Variety("rw", "Latn"),
    Variety("sd", "Arab"),
    Variety("si", "Sinh"),
    Variety("so", "Latn"),
    Variety("sq", "Latn", "Albanian"),
    Variety("su", "Latn", "Sundanese"),
    Variety("sw", "Latn", "Swahili"),
    Variety("te", "Telu", "Telugu"),
    Variety("tg", "Cyrl"),
    Variety("th", "Thai"),
    Variety("ti", "Ethi"),
    Variety("ug", "Arab"),
    Variety("uz", "Latn", "Uzbek"),
    Variety("xh", "Latn"),
    Variety("yo", "Latn", "Yoruba"),
    Variety("zu", "Latn"),
)
_DECLARATIONS = {"ak": "tw_akuapem"}


@cache
def gathered(variety: Variety) -> WordList:
    language, script, locale = variety.language, variety.script, variety.locale or variety.language
    parts = [
        sources.everyday(language, script),
        sources.encyclopedia(language, script, variety.wikipedia),
        sources.subtitles(language, script),
        sources.stop_words(language, script),
        sources.declaration(language, script, _DECLARATIONS.get(language, language)),
        sources.messages(language, script, locale),
        sources.locale_names(language, script, locale),
        *from_relatives(language),
    ]
    return combined(language, parts)
