"""Romanises Korean by the main rules of the Revised Romanization.

`scripts.py` uses this to make the word list of Korean in Latin letters from wordfreq's list in Hangul. Each
spelling rule below is a regular expression, a `>` and its replacement, and `then` chains the steps.
"""

from __future__ import annotations

import polars as pl

from wordlists.counts import Counts, blend
from wordlists.rules import rules, then, transliteration

# wordfreq lists morphemes, but people write particles and verb endings as part of the word before.
_ENDINGS = (
    "이 가 은 는 을 를 에 에서 의 도 로 으로 만 들 하고 한 해 해요 했어 했어요 하는 합니다 입니다 이야 이에요"
)
_STEMS = 600  # the commonest morphemes of two syllables or more, to which the endings are added
_WITH_ENDING = 0.3  # the share of words that have one

# Unicode decomposes a syllable into an initial consonant, a vowel and perhaps a final consonant. A final is
# first spelled in capitals, because its sound depends on whether a vowel follows.
_INITIALS = "g,kk,n,d,tt,r,m,b,pp,s,ss,,j,jj,ch,k,t,p,h"
_VOWELS = "a,ae,ya,yae,eo,e,yeo,ye,o,wa,wae,oe,yo,u,wo,we,wi,yu,eu,ui,i"
_FINALS = "G,KK,G,n,nJ,n,D,L,lG,lm,lB,L,L,L,L,m,B,B,S,SS,ng,J,CH,k,t,p,H"
_JAMO = "".join(map(chr, [*range(0x1100, 0x1113), *range(0x1161, 0x1176), *range(0x11A8, 0x11C3)]))
_BEFORE_A_VOWEL = " ".join(
    f"{final}([aeiouwy])>{sound}$1"
    for final, sound in zip(
        ("KK", "SS", "CH", "G", "D", "L", "B", "S", "J", "H"),
        ("kk", "ss", "ch", "g", "d", "r", "b", "s", "j", ""),
        strict=True,
    )
)
_ELSEWHERE = "B([nm])>m$1 G([nm])>ng$1 L[rn]>ll Hg>k Hd>t KK|G>k SS|CH|[SDJ]>t B>p L>l H>"

romanise = then(
    lambda words: words.str.normalize("NFD"),
    transliteration(_JAMO, f"{_INITIALS},{_VOWELS},{_FINALS}"),
    rules(f"{_BEFORE_A_VOWEL} {_ELSEWHERE}"),
)


def with_endings(morphemes: Counts) -> Counts:
    """Return written words: the longer morphemes alone, and the commonest of them with each usual ending."""
    words = morphemes.take((morphemes.words.str.len_chars() > 1).to_numpy())
    stems, endings = words.take(slice(_STEMS)), _ENDINGS.split()
    inflected = [
        (Counts(stems.words + pl.Series([ending]), stems.frequencies, 0), _WITH_ENDING / len(endings))
        for ending in endings
    ]
    return blend([(words, 1 - _WITH_ENDING), *inflected], morphemes.coverage)
