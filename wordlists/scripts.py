"""Makes a variety's list from the list of the same language in another script.

A *variety* is one way of writing a language, such as Hindi in Latin letters.

Most of these are romanisations. People who type a language in Latin letters follow no one standard, so each
romanisation has a basic spelling and several *habits*: rules that turn it into what some people really type.

Each rule is a regular expression, a `>` and its replacement, and an empty habit keeps the basic spelling. The
helpers come from `rules.py`: `letters` and `transliteration` map letters one for one, `bare` removes
diacritics, and `then` chains several steps. A list's *coverage* is the share of running words that it holds.
"""

from __future__ import annotations

import unicodedata
from dataclasses import replace

import numpy as np
import polars as pl

from wordlists import chinese, korean
from wordlists.counts import Counts, blend
from wordlists.indic import romanise
from wordlists.rules import Respelling, bare, letters, rules, then, transliteration

_ROMANISED_WORDS = 8000  # the commonest words of the native list that are romanised
_COVERAGE_KEPT = 0.4  # a romanised list covers this share of what the native one does, as spellings vary


def _indic(words: pl.Series) -> pl.Series:
    return pl.Series([romanise(word) for word in words])


def _indic_with_every_vowel(words: pl.Series) -> pl.Series:
    return pl.Series([romanise(word, drop_vowels=False) for word in words])


def _kana(words: pl.Series) -> pl.Series:
    """Romanise kana by the letters' Unicode names, in Hepburn style. Ideographs are left as they are."""
    kana = [chr(point) for point in (*range(0x3041, 0x3095), *range(0x30A1, 0x30F5))]
    names = (unicodedata.name(char).lower().partition(" letter ")[2] for char in kana)
    spelled = letters(kana, [name.replace("small ", "-") for name in names])(words)
    hepburn = "-tu([kstp])>$1$1 -tu> ー> si>shi ti>chi tu>tsu hu>fu [zd]i>ji du>zu (sh|ch|j)i-y>$1 [aeiou]?->"
    return rules(hepburn)(spelled)


def _meetei(words: pl.Series) -> pl.Series:
    """Transliterate Meetei Mayek into Bengali letters."""
    bengali = "ক স ল ম প ন চ ত খ ঙ থ ৱ য় হ উ ই ফ অ গ ঝ র ব জ দ ঘ ধ ভ ক ল ম প ন ৎ ং ই ো ি া ে ৌ ু ৈ ং ্"
    meetei = [*map(chr, range(0xABC0, 0xABEB)), "\uabed"]
    return rules("অা>আ অো>ও অে>এ ি$>ী ([নমল])([দতবপগজ])>$1্$2")(letters(meetei, bengali.split())(words))


_SERBIAN = ["lj", "nj", "dž", *"abvgdđežzijklmnoprstćufhcčš"], list("љњџабвгдђежзијклмнопрстћуфхцчш")
serbian_in_latin = letters(*reversed(_SERBIAN))
_thaana = transliteration(
    "ހށނރބޅކއވމފދތލގޏސޑޒޓޔޕޖޗޙޚޢޤޝޞަާިީުޫެޭޮޯް",
    "h,sh,n,r,b,lh,k,,v,m,f,dh,th,l,g,gn,s,d,z,t,y,p,j,ch,h,kh,,q,sh,s,a,aa,i,ee,u,oo,e,ey,o,oa,",
)
_russian = transliteration(
    "абвгдеёжзийклмнопрстуфхцчшщъыьэюя",
    "a,b,v,g,d,e,yo,zh,z,i,y,k,l,m,n,o,p,r,s,t,u,f,h,ts,ch,sh,sch,,y,,e,yu,ya",
)
# Below, a Latin capital is a placeholder for a letter with several spellings. The habits replace it.
_bulgarian = then(rules("щ>шт ъ>Y ц>C ж>Z я>Q й>J ь>J"), _russian)
_ukrainian = then(rules("['’ʼ]>J г>H ґ>г и>ы і>и є>Jе ї>Jи ю>Jу я>Jа й>J ьо>Jо JJ>J х>X щ>шч ц>C"), _russian)
# This is the official alphabet of 2021. The habits add that of 2018, and typing without diacritics.
_kazakh = then(transliteration("әғқңөұүһіжшйюя", "ä,ğ,q,ñ,ö,ū,ü,h,I,j,ş,i,iu,ia"), _russian)
_georgian = transliteration(
    "აბგდევზთიკლმნოპჟრსტუფქღყშჩცძწჭხჯჰ",
    "a,b,g,d,e,v,z,t,i,k,l,m,n,o,p,J,r,s,t,u,F,Q,G,Y,sh,ch,C,dz,W,ch,X,j,h",
)
_armenian = then(
    rules("ու>u ^ո([^վ])>vo$1 ^ե([^մսն])>E$1"),
    transliteration(
        "աբգդեզէըթժիլխծկհձղճմյնշոչպջռսվտրցւփքօֆև",
        "a,b,g,d,e,z,e,Y,t,J,i,l,X,C,k,h,dz,G,ch,m,y,n,sh,o,ch,p,j,r,s,v,t,r,C,v,p,Q,o,f,ev",
    ),
)
# Łacinka, the traditional Latin alphabet of Belarusian. Ł marks the hard l, and an accent a soft consonant.
_belarusian = then(
    rules(
        "['’ʼ]>J (^|[аеёіоуыэюяўь])([еёюя])>${1}J$2 л[ьі]>L$0 Lль>l Lлі>lі л([еёюя])>lJ$1 "
        "Jе>jэ Jё>jо Jю>jу Jя>jа J>j lj>l е>iэ ё>iо ю>iу я>iа нь>ń сь>ś зь>ź ць>ć"
    ),
    transliteration(
        "абвгджзійклмнопрстуўфхцчшыэь", "a,b,v,h,d,ž,z,i,j,k,ł,m,n,o,p,r,s,t,u,ŭ,f,ch,c,č,š,y,e,"
    ),
)
_greek = then(
    bare,
    letters(["ου", *"αβγδεζηθικλμνξοπρσςτυφχψω"], ["ou", *"avgdezHQiklmn", "ks", *"oprsstyfx", "ps", "W"]),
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

# For each romanised variety: its basic spelling, and the habits, which are taken to be equally common.
_ROMANISED: dict[str, tuple[Respelling, list[str]]] = {
    "ar-Latn": (_arabic, ["", "j>g kh>5 o>ou i>e"]),
    "ar-Latn-TN": (_arabic, ["sh>ch 2>9 o>ou", "sh>ch 2>k 7>h kh>5 o>ou ^([^aeiou])a>$1"]),
    "be-Latn": (_belarusian, ["", "ł>l", "ł>l ŭ>u ń>n [śš]>s [źž]>z [ćč]>c"]),
    "bg-Latn": (
        _bulgarian,
        ["Y>a C>ts Z>zh Q>ya J>y", "Y>u C>c Z>j Q>q J>i", "Y>a C>c Z>j Q>ia J>i ch>4 sh>6"],
    ),
    "bn-Latn": (_indic, ["", "v>b ^y>j ([^aeiou])a([^aeiou])>${1}o$2"]),
    "dv-Latn": (then(rules("[އށ]ް$>h"), _thaana), [""]),
    "el-Latn": (_greek, ["H>i Q>th W>o ([ae])y>${1}f y>i", "H>h Q>th W>w"]),
    "fa-Latn": (_persian, ["", "o>oo ^([^aeiou]h?)a>${1}e an$>oon"]),
    "gu-Latn": (_indic, ["", "chh>ch ph>f n$>"]),
    "hi-Latn": (_indic, ["", "chch>cch ph>f v>w ([aeio])n$>$1"]),
    "hy-Latn": (
        _armenian,
        ["Y>y J>j X>x G>x C>c Q>q E>e", "Y>e J>zh X>kh G>gh C>ts Q>k E>ye"],
    ),
    "ja-Latn": (_kana, [""]),
    "ka-Latn": (_georgian, ["J>j F>f Q>q G>g Y>y C>c W>w X>x", "J>zh F>p Q>k G>gh Y>q C>ts W>ts X>kh"]),
    "kk-Latn": (
        _kazakh,
        [
            "I>ı",
            "I>i i>ı u>ý ū>u ä>á ğ>ǵ ñ>ń ö>ó ü>ú ş>sh",
            "I>i [ūü]>u ä>a ğ>g ñ>n ö>o ş>sh q>k j>zh",
        ],
    ),
    "kn-Latn": (
        _indic_with_every_vowel,
        ["n([bp])>m$1", "n([bp])>m$1 th?>th ([^aeiou])a([^aeiou][aeiou])$>$1$2"],
    ),
    "ko-Latn": (korean.romanise, ["", "", "ss>s eo>o ui>e"]),
    "ml-Latn": (
        _indic_with_every_vowel,
        [
            "n$>m ngng>ng njnj>nj thth>th chch>ch",
            "ngng>ng njnj>nj thth>th chch>ch ([aeiou])t([aeiou])>${1}d$2 nt>nd rr>tt ([^aeioumnlr])$>${1}u",
        ],
    ),
    "mr-Latn": (_indic, ["", "ph>f v>w n$>"]),
    "ne-Latn": (_indic, ["", "chh>x bh>v"]),
    "pa-Latn": (_indic, ["", "v>w"]),
    "ru-Latn": (_russian, ["", "y([aou])>j$1 ([aeiou])y>${1}j ts>c zh>j y>i"]),
    "si-Latn": (_indic_with_every_vowel, ["", "th?>th v>w"]),
    "ta-Latn": (
        _indic_with_every_vowel,
        [
            "thth>th chch>ch ngk>ng",
            "thth>th chch>C ch>s C>ch ngk>ng ([aeioun])k([^k])>${1}g$2 "
            "([aeioun])t([aeiou])>${1}d$2 mp>mb zh>l",
        ],
    ),
    "te-Latn": (_indic_with_every_vowel, ["", "n$>m th?>th"]),
    "uk-Latn": (
        _ukrainian,
        ["^J>y Ji>i J>i H>h X>kh C>ts", "J>y H>g X>h C>ts shch>sch", "J>j H>h X>h C>c"],
    ),
    "ur-Latn": (
        _indic,
        ["ph>f v>w", "chch>ch chh>ch ph>f v>w j>z ([aeio])n$>$1 e$>ay", "chh>ch v>w iya>ia e$>y"],
    ),
    "zh-Latn": (chinese.pinyin, [""]),
}
_OTHER_SCRIPTS: dict[str, Respelling] = {
    "ja-Hani": rules(r".*\P{Han}.*>"),  # only the words in ideographs, as in names and headlines
    "mni": _meetei,
    "sr-Cyrl": letters(*_SERBIAN),
    "uz-Cyrl": then(
        rules("[ʻʼ‘’]>' ^e>э yo'>йo'"),
        letters(
            ["o'", "g'", "sh", "ch", "yo", "yu", "ya", "ye", *"abdefghijklmnopqrstuvxyz'"],
            "ўғшчёюяеабдефгҳижклмнопқрстувхйзъ",
        ),
    ),
    "zh-Hant": chinese.traditional,
}


# These reduce a romanised Hindi word and an Urdu word to the consonants that they have in common.
_skeleton = rules("ph>f z>j q>k [aeiouyvwh]> (.)n>$1 cc>c kk>k tt>t dd>d ll>l mm>m pp>p ss>s jj>j")
_urdu = rules(f"[ھعءئ]> [ےۓ]>ی [ہح]>ه ں>ن ٹ>ت ڈ>د ڑ>د ق>ک ض>ز {_ABJAD} C>c G>g K>k S>s E>")


def respelled(tag: str, native: Counts, urdu: Counts | None = None) -> Counts:
    """Return the list of a variety, given the list of its language in the usual script.

    Romanised Urdu is made from two lists, Hindi's and Urdu's, because the Urdu script leaves out most vowels.
    """
    if urdu:
        native = _as_frequent_as_in_urdu(native, urdu)
    if tag in _OTHER_SCRIPTS:
        return blend([(replace(native, words=_OTHER_SCRIPTS[tag](native.words)), 1)], native.coverage)
    spell, habits = _ROMANISED[tag]
    own = native.take(~native.words.str.contains("[a-z]").to_numpy()).take(slice(_ROMANISED_WORDS))
    if tag == "ko-Latn":
        own = korean.with_endings(own)
    basic = spell(own.words)
    spellings = [(replace(own, words=rules(habit)(basic)), 1) for habit in habits]
    typed = blend(spellings, _COVERAGE_KEPT * native.coverage)
    return typed.take(typed.words.str.contains(r"^[\p{Latin}0-9]+$").to_numpy())


def _as_frequent_as_in_urdu(hindi: Counts, urdu: Counts) -> Counts:
    """Rescale Hindi's words, so that each consonant skeleton is as frequent as it is in Urdu."""
    own = pl.DataFrame({"key": _skeleton(_indic(hindi.words)), "hindi": hindi.frequencies})
    wanted = pl.DataFrame({"key": _skeleton(_urdu(urdu.words)), "urdu": urdu.frequencies})
    both = pl.concat([own, wanted], how="diagonal").fill_null(0)
    keys = both["key"].rank("dense").to_numpy()
    in_hindi, in_urdu = (np.bincount(keys, both[each])[keys[: len(own)]] for each in ("hindi", "urdu"))
    return blend([(replace(hindi, frequencies=hindi.frequencies * in_urdu / in_hindi), 1)], hindi.coverage)
