"""The featuriser's rules in plain Python, slowly, for the compiled one to be compared with.

They start from a text that has been normalised. tests/text/test_normalize.py covers the repairs.
"""

import math
import re
import unicodedata
from collections import Counter
from itertools import groupby

import regex

from tweetlang.text.alphabet import DENSE_SCRIPTS, SCRIPTS, SIZE, VERSION, VERSION_AT
from tweetlang.text.tokenize import HASHTAGS_AT_MOST, QUOTATION, QUOTED, QUOTING

SMALL_CAPITALS = dict(zip("ᴀʙᴄᴅᴇꜰɢʜɪᴊᴋʟᴍɴᴏᴘʀꜱᴛᴜᴠᴡʏᴢςşţ", "abcdefghijklmnoprstuvwyzσșț", strict=True))
NAME = r"[a-z0-9_]+(?:[.@-][a-z0-9_]+)*"
NOISE = re.compile(
    rf"(?P<link>/)|(?P<mention>@{NAME})|&#?[a-z0-9]{{2,6}};"
    r"|(?<![a-z0-9])(?::[a-z0-9_-]{2,}:(?![a-z0-9])|\$[a-z]{1,6}(?![a-z]))"
)
BEFORE_A_LINKS_SLASH = re.compile(r"(?:https?:|[a-z0-9.-]*\.[a-z]{2,})\Z")
DRAWS_FACES = regex.compile(
    r"[[\p{S}\p{Ps}\p{Pe}_*\\・]--[\p{Emoji_Presentation}\p{Sc}«»„‚´`「」]]", regex.VERSION1
)


def fold(char):
    """The plain lower-case character and whether it was a capital, or None if it is ignored."""
    if regex.match(r"[\p{White_Space}\p{Cc}\u200b]", char):
        return " ", False
    if ord(char) >= SIZE - 1 or regex.match(r"[\p{Cf}\p{Cs}\p{Script=Inherited}\u0640\ufdd0\ufdd1]", char):
        return None
    plain = chr(VERSION) if ord(char) == VERSION_AT else unicodedata.normalize("NFKC", char)
    emoji = char in "ℹⓂ㊗㊙" or "\U0001f200" <= char <= "\U0001f2ff"
    if len(plain) > 1 or emoji or regex.match(r"\p{Script=Hangul}", char):
        plain = char
    lower = plain.lower()[0]
    return SMALL_CAPITALS.get(lower, lower), plain.isupper()


def script(char):
    if not regex.match(r"(?![\p{Script=Common}\p{Script=Inherited}])[\p{L}\p{M}]", char):
        return None
    return next((name for name in SCRIPTS if regex.match(rf"\p{{Script={name}}}", char)), "another")


def continues_a_hashtag(char):
    return bool(script(char) or regex.match(r"[\p{Nd}_ー々]", char))


def blank_noise(line):
    """Spaces in place of mentions, mail addresses, links, HTML entities, shortcodes and cashtags."""
    at = 0
    while found := NOISE.search(line, at):
        start, at = found.span()
        if found["link"]:
            if not (host := BEFORE_A_LINKS_SLASH.search(line[:start])):
                continue
            start, at = host.start(), re.compile(r"[!-~]*").match(line, at).end()
            goes_on = script(line[at : at + 1] or " ")
            if goes_on == "Latn" or (goes_on and line[at - 1] in "/_-=#"):
                at = re.compile(r"[^ ]*").match(line, at).end()
        elif found["mention"] and re.search(r"\.[a-z0-9]", found["mention"]):
            start = re.search(r"[a-z0-9._+-]*\Z", line[:start]).start()
        line = line[:start] + " " * (at - start) + line[at:]
    return line


def words_between_spaces(line, settings):
    if not settings.hashtag_weight:
        shape = "".join("w" if continues_a_hashtag(char) else char for char in line)
        for tag in reversed(list(re.finditer("#w+", shape))):
            line = line[: tag.start()] + line[tag.end() :]
    return [(word, 1) for word in line.split(" ") if word] if any(map(script, line)) else []


def words_of_letters(line, capitals, settings):
    shape = "".join("w" if continues_a_hashtag(char) else char for char in line)
    in_hashtag = {at for tag in re.finditer("#w*", shape) for at in range(*tag.span())}
    in_place = {at for place in re.finditer(r"@ [^)]*", line) for at in range(*place.span())}
    runs = []
    for at, char in enumerate(line):
        if script(char):
            camel_hump = at in in_hashtag and capitals[at] and not capitals[at - 1]
            if at == 0 or script(line[at - 1]) != script(char) or camel_hump:
                runs.append([])
            runs[-1].append(at)

    words, latin = [], 0
    for first, *rest in runs:
        word = "".join(line[at] for at in [first, *rest])
        if script(word[0]) == "Latn" or not settings.fold_scripts:
            word = "".join("".join(same)[:2] for _, same in groupby(word))
        followed = first + 1 < len(line) and script(line[first + 1]) and not capitals[first + 1]
        if first in in_hashtag:
            weight = settings.hashtag_weight
        elif first in in_place:
            weight = settings.place_weight
        else:
            weight = settings.name_weight if capitals[first] and followed and words else 1
        beside = line[max(first - 1, 0) : first + 2]
        in_a_face = not rest and script(word) != "Hani" and DRAWS_FACES.search(beside)
        if weight and word != "rt" and not in_a_face:
            words.append((word, weight, first in in_hashtag))
            latin += script(word[0]) == "Latn" and weight == 1
    if (
        latin >= QUOTING
        and sum(len(word) for word, *_ in words if script(word[0]) != "Latn") <= QUOTED * latin
    ):
        words = [
            (word, weight * (1 if script(word[0]) == "Latn" else QUOTATION), tag)
            for word, weight, tag in words
        ]
    tags, others = (sum(weight for _, weight, is_tag in words if is_tag == side) for side in (True, False))
    limit = min(HASHTAGS_AT_MOST * others / tags, 1) if tags and others else 1
    return [(word, weight * (limit if is_tag else 1)) for word, weight, is_tag in words]


def hashed(state, text):
    for char in text:
        state = (state ^ ord(char)) * 0x9E3779B1 % 2**32
    return state


def stand_in(char):
    """For the target English."""
    return char if script(char) in (None, "Latn") else "\2" if script(char) in DENSE_SCRIPTS else "\1"


def features(text, settings, bits):
    """{index: value}."""
    folded = list(filter(None, map(fold, text)))
    line, capitals = blank_noise("".join(char for char, _ in folded)), [capital for _, capital in folded]
    if settings.letters_only:
        words = words_of_letters(line, capitals, settings)
    else:
        words = words_between_spaces(line, settings)
    if not words:
        return {}
    if settings.fold_scripts:
        words = [("".join(map(stand_in, word)), weight) for word, weight in words]

    found = []
    if settings.word_weight:
        for word, weight in words:
            state = hashed(0, word)
            index = (state ^ state >> 15 ^ 0x51ED270B) * 0x9E3779B1 % 2**32 >> (32 - bits)
            found.append((index, weight * settings.word_weight))
    spaced = [(" ", words[0][1])] + [(char, weight) for word, weight in words for char in word + " "]
    spaced = spaced if settings.letters_only else spaced[1:-1]
    ngram_bits = min(bits, 17) if settings.word_weight else bits
    for n in range(settings.min_n, settings.max_n + 1):
        for at in range(len(spaced) - n + 1):
            gram = "".join(char for char, _ in spaced[at : at + n])
            found.append((hashed(0x2C1B3C6D, gram) >> (32 - ngram_bits), spaced[at + n // 2][1]))

    if settings.presence:
        return {index: 1 for index, _ in found}
    length = math.hypot(*(value for _, value in found))
    totals = Counter()
    for index, value in found:
        totals[index] += value / length
    return dict(totals)
