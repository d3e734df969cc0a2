"""The words that a variety with a thin list probably shares with a well-listed relative.

Without them the relative would win every post whose subject the thin list lacks.
"""

from __future__ import annotations

from wordlists.counts import Counts
from wordlists.rules import rules

_SHARED = slice(150, 6000)  # not the commonest words, which tell the two languages apart
_COVERAGE = 0.12

# For a variety and its relative, the regular differences of spelling
_DIFFERENCES = {
    ("af", "nl"): "ij>y sch>sk z>s cht?>g en$>e c>k tie$>sie",
    ("az", "tr"): "e>ə ^k([aıou])>q$1 ([aıou])k>${1}q",
    ("be", "ru"): "о>а ([ржшчц])и>${1}ы и>і щ>шч ть>ць д([іе])>дз$1 т([іе])>ц$1 в$>ў",
    ("gl", "es"): "j>x g([eiéí])>x$1 dad$>dade ue>o ie>e ones$>óns y>i",
    ("gl", "pt"): "ção$>ción ções$>cións ão$>ón nh>ñ lh>ll ss>s ç>z j>x g([ei])>x$1 m$>n vel$>ble "
    "ê>e [ôõ]>o [âã]>a",
    ("ht", "fr"): "tion>syon eaux?>o au>o oi>wa qu>k ph>f c([eiéè])>s$1 ç>s ch>C c>k h> C>ch g([eiéè])>j$1 "
    "gu>g ([aeiouéè])s([aeiouéè])>${1}z$2 ou>U u>i U>ou [aeê]i>è ê>è en>an in([^aeioé]|$)>en$1 "
    "(er|ez|ée?s?)$>é [stdx]$> e$> é>e ss>s ll>l mm>m nn>n tt>t pp>p rr>r ff>f r([^aeiouè]|$)>$1",
    ("ps", "fa"): "گ>ګ ی(.)>ي$1",
    ("sd", "ur"): "کھ>K ک>ڪ K>ک [یے]>ي [ہۃ]>ه ں>ن ٹ>ٽ ڈ>ڊ ڑ>ڙ بھ>ڀ تھ>ٿ پھ>ڦ چھ>ڇ دھ>ڌ",
}


def shared_words(tag: str, relative: str, its_words: Counts) -> Counts:
    shared = its_words.take(_SHARED)
    return Counts(rules(_DIFFERENCES.get((tag, relative), ""))(shared.words), shared.frequencies, _COVERAGE)
