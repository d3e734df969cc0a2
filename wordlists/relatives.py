"""Guesses the words that a variety with a thin list shares with a relative that has a longer one.

A *variety* is one way of writing a language, such as Hindi in Latin letters. A *thin* word list comes from a
few formal texts. Without the guessed words, the relative would win every post on a subject that those texts
do not mention.
"""

from __future__ import annotations

from dataclasses import replace

from wordlists.counts import Counts, blend
from wordlists.rules import rules

_SHARED = slice(150, 6000)  # Ranks. The commonest words are left out, as they tell the languages apart.
_COVERAGE = 0.12  # The share of the variety's running words that the guessed words are assumed to cover.
# The rules have exceptions, so the relative's own spelling keeps this weight, against 1 for the respelled
# word.
_UNCHANGED = 0.3
# These share almost all of their content words with the relative, so the shared words cover more.
_CLOSE, _CLOSE_COVERAGE = ("awa", "bho", "hne", "mag"), 0.35

# For a variety and its relative, the rules that turn the relative's spelling into the variety's. Each rule is
# a regular expression, a `>` and its replacement (see `rules`).
_DIFFERENCES = {
    ("af", "nl"): "ij>y sch>sk z>s cht?>g en$>e c>k tie$>sie",
    ("an", "es"): "^j>ch g([eiéí])>ch$1 j>ll ^h>f dad$>dat ado$>au ido$>iu ones$>ons",
    ("as", "bn"): "র>ৰ",
    ("ast", "es"): "j>x g([eiéí])>x$1 dad$>dá tad$>tá as$>es an$>en ado$>áu ido$>íu o$>u mbr>m "
    "^l([aeiou])>ll$1 miento>mientu",
    ("awa", "hi"): "\u093c> ण>न श>स ता$>त ते$>त ों$>न",
    ("az", "tr"): "e>ə ^k([aıou])>q$1 ([aıou])k>${1}q",
    ("be", "ru"): "о>а ([ржшчц])и>${1}ы и>і щ>шч ть>ць д([іе])>дз$1 т([іе])>ц$1 в$>ў",
    ("bho", "hi"): "\u093c> ण>न ता$>त ते$>त ों$>न ना$>ल",
    ("bjn", "id"): "e>a o>u f>p v>p ^([mbt])[ae]r([^aiu])>${1}a$2 kan$>akan",
    ("cbk", "es"): "[áà]>a é>e í>i ó>o ú>u ([aei])r$>$1",
    ("crh", "tr"): "^k([aıou])>q$1 ([aıou])k>${1}q ^g>k",
    ("csb", "pl"): "ę>ã ś>s ć>c ź>z ci([aeou])>c$1 dzi([aeou])>dz$1 ki>czi gi>dżi ([pbmkgw])o>${1}ò ^o>ò y>ë",
    ("dsb", "pl"): "ę>ě ą>u ć>ś dź>ź cz>c sz>š ż>ž rz>ś i([aeou])>j$1",
    ("dyu", "bm"): "([aeiouɛɔ])l([aeiouɛɔ])>${1}r$2 ɲ>gn u>ou ɛ>ê ɔ>ô j>dj c>tch",
    ("fo", "is"): "þ>t é>e ö>ø au>ey x>ks ^hj>j leg>lig inn$>in",
    ("fur", "it"): "zione$>zion tà$>tât ato$>ât are$>â ere$>i ire$>î ca>cja che$>chis [eo]$> a$>e "
    "([bcdfglmnprstz])([bcdfglmnprstz])i$>${1}${2}s ll>l tt>t",
    ("fy", "nl"): "ij>y sch>sk z>s ^v>f oo>oa ui>û lijk>lik en$>e c([^h])>k$1 tie$>sje",
    ("gl", "es"): "j>x g([eiéí])>x$1 dad$>dade ue>o ie>e ones$>óns y>i",
    ("gl", "pt"): "ção$>ción ções$>cións ão$>ón nh>ñ lh>ll ss>s ç>z j>x g([ei])>x$1 m$>n vel$>ble "
    "ê>e [ôõ]>o [âã]>a",
    ("hne", "hi"): "\u093c> ण>न श>स ता$>थे ते$>थें ों$> या$>िस",
    ("hsb", "cs"): "v>w á>a é>e í>i ý>y ú>u ů>ó t$>ć ou>u",
    ("ht", "fr"): "tion>syon eaux?>o au>o oi>wa qu>k ph>f c([eiéè])>s$1 ç>s ch>C c>k h> C>ch "
    "g([eiéè])>j$1 gu>g ([aeiouéè])s([aeiouéè])>${1}z$2 ou>U u>i U>ou [aeê]i>è ê>è "
    "en>an in([^aeioé]|$)>en$1 (er|ez|ée?s?)$>é [stdx]$> e$> é>e ss>s ll>l mm>m nn>n "
    "tt>t pp>p rr>r ff>f r([^aeiouè]|$)>$1",
    ("kea", "pt"): "ção$>son ções$>sons ão$>on ç>s ss>s c([eiéí])>s$1 ch>x qu([ei])>k$1 [cq]>k "
    "g([eií])>j$1 ([aeiou])s([aeiou])>${1}z$2 ([aei])r$>$1 o$>u os$>us e$>i m$>n ^h> "
    "lh>dj ^es>s ei>e ou>o",
    ("lb", "de"): "ei>äi au>ou ^t>d ig$>eg lich>lech isch>esch ie>éi ö>é ü>ë aa>o ^pf>p",
    ("li", "nl"): "sch>sj ij>ie ui>oe lijk>lik cht$>ch en$>e oo>oe aa>ao c([^h])>k$1 ^s([lmnpt])>sj$1",
    ("lij", "it"): "zione$>çion zioni$>çioin ato$>ou ata$>â are$>â ere$>e ire$>î pi([aeou])>ci$1 "
    "([aeiou])l([aeiou])>${1}$2 ([aeiou])t([aeiou])>${1}$2 ([nl])e$>$1 gli>ggi",
    ("lmo", "it"): "zion[ei]$>zion at[oi]$>aa ata$>ada are$>à ere$> ire$>ì mente$>ment "
    "([aeiou])t([aeiou])>${1}d$2 ic[oi]$>egh ica$>ega ^ri>re uo>oeu [eio]$>",
    ("ltg", "lv"): "ā>uo ie>ī a([^aeiouāēīū][au])>o$1 ē>ie ū>yu ^e>a ot$>ūt",
    ("mag", "hi"): "\u093c> ता$>ऽ ते$>ऽ ों$> या$>ल",
    ("mai", "hi"): "ता$>ैत ते$>ैत ों$> या$>ल",
    ("min", "id"): "^([mbptsk])e>${1}a ^([bt])ar([^aiueo])>${1}a$2 a$>o at$>aik ut$>uik it$>ik "
    "ing$>iang ung$>uang uh$>uah ih$>iah ar$>a as$>eh ^h>",
    ("nap", "it"): "ond>onn and>ann ^in>n pi([aeou])>chi$1 ^ri>re [io]$>e",
    ("nds", "de"): "^z>t tz>tt ss>t ß>t pf>p ^t>d ei>ie au>u ([aeiouäöü])b([e])>${1}v$2 "
    "([aeiouäöü])ch([e])>${1}k$2 ^sch([lmnw])>s$1 ^ge> ung$>en",
    ("nn", "no"): "het>heit lig>leg ene$>ane er$>ar ^hv>kv ere$>are ende$>ande else$>ing ø([mpn])>au$1",
    ("oc", "ca"): "ció$>cion ny>nh ll>lh tz>s es$>as ix>is ó$>on ([^aeiou])à$>${1}an",
    ("oc", "fr"): "tion>cion té$>tat eur$>or eux$>ós ique$>ic aire$>ari er$>ar ée$>ada é$>at "
    "ement$>ament e$>a es$>as ou>o ph>f gn>nh ill>lh é>e",
    ("pap", "es"): "ci[oó]n$>shon si[oó]n$>shon ciones$>shonnan c([eiéí])>s$1 ch>C qu([eiéí])>k$1 "
    "c>k C>ch z>s j>h g([eiéí])>h$1 ([aei])r$>$1 miento$>mentu dad$>dat ado$>á ido$>í "
    "([aeo])s$>${1}nan ico$>iko ll>y",
    ("pms", "it"): "zion[ei]$>ssion at[oi]$>à are$>é ire$>ì mente$>ment ^ri>ar ^in>an "
    "([aeiou])t([aeiou])>${1}$2 tt>t ll>l pp>p cc>c [eio]$>",
    ("ps", "fa"): "گ>ګ ی(.)>ي$1",
    ("rn", "rw"): "cy>c by>vy jy>j shy>sh",
    ("sc", "it"): "zione$>tzione zioni$>tziones ato$>adu ati$>ados ata$>ada tà$>dade o$>u i$>os ll>dd gli>z",
    ("scn", "it"): "zione$>zzioni e>i o>u ll>dd gli>gghi nd>nn ^in>n",
    ("sd", "ur"): "کھ>K ک>ڪ K>ک [یے]>ي [ہۃ]>ه ں>ن ٹ>ٽ ڈ>ڊ ڑ>ڙ بھ>ڀ تھ>ٿ پھ>ڦ چھ>ڇ دھ>ڌ",
    ("ss", "zu"): "^[iu]([mbs])>$1 ^a([bm])>$1 ^izi>ti th([ou])>tf$1 th([aei])>ts$1 nd([ou])>ndv$1 "
    "nd([aei])>ndz$1 z>t",
    ("szl", "pl"): "ą>ōm ę$>ã ę>yn ó>ō ([eé])([mn])>y$2 o([mn])>ō$1",
    ("tum", "ny"): "^z([aio])>vy$1 ([aeiou])l([aeiou])>${1}r$2 ^a([mnz])>ŵa$1",
    ("vec", "it"): "zion[ei]$>sion at[oi]$>à ([aei])re$>${1}r ([aeiou])t([aeiou])>${1}d$2 "
    "c([ei])>s$1 z>s ss>s tt>t ll>l pp>p cc>c mm>m nn>n rr>r gli>j ^ri>re uo>o "
    "([nl])e$>$1",
    ("xh", "zu"): "ngi>ndi ^izi([nm])>ii$1",
}


def shared_words(tag: str, relative: str, its_words: Counts) -> Counts:
    """Return the relative's words of middling frequency, respelled for the variety where there are rules."""
    shared = its_words.take(_SHARED)
    if differences := _DIFFERENCES.get((tag, relative)):
        respelled = replace(shared, words=rules(differences)(shared.words))
        shared = blend([(respelled, 1), (shared, _UNCHANGED)], _COVERAGE)
    return replace(shared, coverage=_CLOSE_COVERAGE if tag in _CLOSE else _COVERAGE)
