"""A variety's list, made from that of the same language in another script."""

from __future__ import annotations

import unicodedata
from dataclasses import replace

import numpy as np
import polars as pl

from wordlists.chinese import traditional
from wordlists.counts import Counts, blend
from wordlists.indic import romanise
from wordlists.rules import Respelling, bare, letters, rules

_ROMANISED_WORDS = 8000
_KEPT = 0.4  # of a list's coverage in Latin letters, where people spell a word in many ways


def _indic(words: pl.Series) -> pl.Series:
    return pl.Series([romanise(word) for word in words])


def _with_every_vowel(words: pl.Series) -> pl.Series:
    return pl.Series([romanise(word, drop_vowels=False) for word in words])


def _kana(words: pl.Series) -> pl.Series:
    """By the letters' Unicode names. A word with ideographs is left as it is."""
    kana = [chr(point) for point in (*range(0x3041, 0x3095), *range(0x30A1, 0x30F5))]
    names = (unicodedata.name(char).lower().partition(" letter ")[2] for char in kana)
    spelled = letters(kana, [name.replace("small ", "-") for name in names])(words)
    hepburn = "-tu([kstp])>$1$1 -tu> ー> si>shi ti>chi tu>tsu hu>fu [zd]i>ji du>zu (sh|ch|j)i-y>$1 [aeiou]?->"
    return rules(hepburn)(spelled)


def _meetei(words: pl.Series) -> pl.Series:
    """Meetei Mayek in Bengali letters."""
    bengali = "ক স ল ম প ন চ ত খ ঙ থ ৱ য় হ উ ই ফ অ গ ঝ র ব জ দ ঘ ধ ভ ক ল ম প ন ৎ ং ই ো ি া ে ৌ ু ৈ ং ্"
    meetei = [*map(chr, range(0xABC0, 0xABEB)), "\uabed"]
    return rules("অা>আ অো>ও অে>এ ি$>ী ([নমল])([দতবপগজ])>$1্$2")(letters(meetei, bengali.split())(words))


_thaana = letters(
    "ހށނރބޅކއވމފދތލގޏސޑޒޓޔޕޖޗޙޚޢޤޝޞަާިީުޫެޭޮޯް",
    "h,sh,n,r,b,lh,k,,v,m,f,dh,th,l,g,gn,s,d,z,t,y,p,j,ch,h,kh,,q,sh,s,a,aa,i,ee,u,oo,e,ey,o,oa,".split(","),  # noqa: SIM905
)
_russian = letters(
    "абвгдеёжзийклмнопрстуфхцчшщъыьэюя",
    "a,b,v,g,d,e,yo,zh,z,i,y,k,l,m,n,o,p,r,s,t,u,f,h,ts,ch,sh,sch,,y,,e,yu,ya".split(","),  # noqa: SIM905
)
_greek = letters(
    ["ου", *"αβγδεζηθικλμνξοπρσςτυφχψω"], ["ou", *"avgdezHQiklmn", "ks", *"oprsstyfx", "ps", "W"]
)
# Arabic letters leave out short vowels, so a vowel is guessed between the first two consonants of a run.
_CONSONANT = "[b-df-hj-np-tv-zCGKSX2-9]"
_ABJAD = (
    "[ًٌٍَُِّْـ\u200c]> ^[يی]>y ^و>w [يی]([اوهة])>y$1 و([ايی])>w$1 ([اآ])[يی]>${1}y ([اآ])و>${1}w "
    "[يی]>i و>o [اآأى]>a إ>e [ةه]$>E ب>b [تط]>t [ثسص]>s ج>j چ>C خ>K د>d [ذزظ]>z ر>r ژ>j ش>S غ>G ف>f "
    "[كک]>k گ>g ل>l م>m ن>n ه>h پ>p "
)
_VOWELS = f"^({_CONSONANT})({_CONSONANT})>${{1}}a$2 ({_CONSONANT}{{2}})({_CONSONANT})>${{1}}e$2"
_DIGRAPHS = "C>ch G>gh K>kh S>sh"
_arabic = rules(f"^ال(...)>$1 {_ABJAD} ح>7 ع>3 [ءئؤ]>2 ق>2 ض>d E>a {_VOWELS} {_DIGRAPHS}")
_persian = rules(f"خوا>خا {_ABJAD} w>v ح>h ^ع>a [عءئؤ]> ق>G ض>z E>e {_VOWELS} {_DIGRAPHS}")

# How a variety is spelled in Latin letters, and the habits by which people vary that
_ROMANISED: dict[str, tuple[Respelling, list[str]]] = {
    "ar-Latn": (_arabic, ["", "j>g kh>5 o>ou i>e"]),
    "ar-Latn-TN": (_arabic, ["sh>ch 2>9 o>ou", "sh>ch 2>k 7>h kh>5 o>ou ^([^aeiou])a>$1"]),
    "bn-Latn": (_indic, ["", "v>b ^y>j ([^aeiou])a([^aeiou])>${1}o$2"]),
    "dv-Latn": (lambda words: _thaana(rules("[އށ]ް$>h")(words)), [""]),
    "el-Latn": (lambda words: _greek(bare(words)), ["H>i Q>th W>o ([ae])y>${1}f y>i", "H>h Q>th W>w"]),
    "fa-Latn": (_persian, ["", "o>oo ^([^aeiou]h?)a>${1}e an$>oon"]),
    "gu-Latn": (_indic, ["", "chh>ch ph>f n$>"]),
    "hi-Latn": (_indic, ["", "chch>cch ph>f v>w ([aeio])n$>$1"]),
    "ja-Latn": (_kana, [""]),
    "kn-Latn": (_with_every_vowel, ["n([bp])>m$1", "n([bp])>m$1 th?>th ([^aeiou])a([^aeiou][aeiou])$>$1$2"]),
    "ml-Latn": (
        _with_every_vowel,
        [
            "n$>m ngng>ng njnj>nj thth>th chch>ch",
            "ngng>ng njnj>nj thth>th chch>ch ([aeiou])t([aeiou])>${1}d$2 nt>nd rr>tt ([^aeioumnlr])$>${1}u",
        ],
    ),
    "mr-Latn": (_indic, ["", "ph>f v>w n$>"]),
    "ne-Latn": (_indic, ["", "chh>x bh>v"]),
    "pa-Latn": (_indic, ["", "v>w"]),
    "ru-Latn": (_russian, ["", "y([aou])>j$1 ([aeiou])y>${1}j ts>c zh>j y>i"]),
    "si-Latn": (_with_every_vowel, ["", "th?>th v>w"]),
    "ta-Latn": (
        _with_every_vowel,
        [
            "thth>th chch>ch ngk>ng",
            "thth>th chch>C ch>s C>ch ngk>ng ([aeioun])k([^k])>${1}g$2 "
            "([aeioun])t([aeiou])>${1}d$2 mp>mb zh>l",
        ],
    ),
    "te-Latn": (_with_every_vowel, ["", "n$>m th?>th"]),
    "ur-Latn": (_indic, ["ph>f v>w", "chch>ch chh>ch ph>f v>w j>z ([aeio])n$>$1 e$>ay"]),
}
_OTHER_SCRIPTS: dict[str, Respelling] = {
    "ja-Hani": rules(r".*\P{Han}.*>"),  # as names, headlines and short notes are written
    "mni": _meetei,
    "sr-Cyrl": letters(["lj", "nj", "dž", *"abvgdđežzijklmnoprstćufhcčš"], "љњџабвгдђежзијклмнопрстћуфхцчш"),
    "uz-Cyrl": lambda words: letters(
        ["o'", "g'", "sh", "ch", "yo", "yu", "ya", "ye", *"abdefghijklmnopqrstuvxyz'"],
        "ўғшчёюяеабдефгҳижклмнопқрстувхйзъ",
    )(rules("[ʻʼ‘’]>' ^e>э yo'>йo'")(words)),
    "zh-Hant": traditional,
}


_skeleton = rules("ph>f z>j q>k [aeiouyvwh]> (.)n>$1 cc>c kk>k tt>t dd>d ll>l mm>m pp>p ss>s jj>j")
_urdu = rules(f"[ھعءئ]> [ےۓ]>ی [ہح]>ه ں>ن ٹ>ت ڈ>د ڑ>د ق>ک ض>ز {_ABJAD} C>c G>g K>k S>s E>")


def _as_in_urdu(hindi: Counts, urdu: Counts) -> Counts:
    """Hindi's words, which show their vowels, each as frequent as Urdu's words with its consonants are."""
    own = pl.DataFrame({"key": _skeleton(_indic(hindi.words)), "hindi": hindi.frequencies})
    wanted = pl.DataFrame({"key": _skeleton(_urdu(urdu.words)), "urdu": urdu.frequencies})
    both = pl.concat([own, wanted], how="diagonal").fill_null(0)
    keys = both["key"].rank("dense").to_numpy()
    in_hindi, in_urdu = (np.bincount(keys, both[each])[keys[: len(own)]] for each in ("hindi", "urdu"))
    return blend([(replace(hindi, frequencies=hindi.frequencies * in_urdu / in_hindi), 1)], hindi.coverage)


def respelled(tag: str, native: Counts, urdu: Counts | None = None) -> Counts:
    if urdu:
        native = _as_in_urdu(native, urdu)
    if tag in _OTHER_SCRIPTS:
        return blend([(replace(native, words=_OTHER_SCRIPTS[tag](native.words)), 1)], native.coverage)
    spell, habits = _ROMANISED[tag]
    own = native.take(~native.words.str.contains("[a-z]").to_numpy()).take(slice(_ROMANISED_WORDS))
    plain = spell(own.words)
    typed = blend([(replace(own, words=rules(habit)(plain)), 1) for habit in habits], _KEPT * native.coverage)
    return typed.take(typed.words.str.contains("^[a-z0-9]+$").to_numpy())
