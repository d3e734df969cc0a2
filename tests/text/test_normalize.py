"""The repairs that come before tokenising, and mapping each word back to where it was written."""

import base64
import random
from functools import cache

import numpy as np
import pytest
from disguises import DISGUISES, PIECES
from hypothesis import given
from hypothesis import strategies as st
from numba import njit

from tweetlang.settings import FeatureSettings
from tweetlang.text.alphabet import ALL_MARKUP, REPAIRED, VERSION_AT, alphabet
from tweetlang.text.batch import pack
from tweetlang.text.context import may_have_context, without_context
from tweetlang.text.escapes import readable
from tweetlang.text.features import Featuriser
from tweetlang.text.normalize import locate, normalize_with_origins
from tweetlang.text.tokenize import Words, split

SENTENCES = [
    "Déjà l'été, première journée à la mer",
    "Сегодня выпал первый снег 😀 наконец",
    "今日は いい 天気ですね",
    "주말에 같이 영화 봐요",
    "Chúc mọi người ngủ ngon",
    "Bugün hava çok güzel, dışarı çıkalım",
]


@cache
def featuriser():
    return Featuriser(FeatureSettings(), 0, alphabet())


def words(text):
    return featuriser().lines([text])[0].split()


@njit
def compiled_locate(word, text, words, places, origins):
    return locate(word, text, words, places, origins)


def located(text):
    packed, table = pack([text]), featuriser().table
    origins, found, places = (
        normalize_with_origins(packed, table),
        Words.empty(),
        np.empty(len(text) + 2, np.int32),
    )
    count = split(packed.points, table, featuriser().by_kind, found, places)
    return [compiled_locate(word, packed.points, found, places, origins) for word in range(count)]


def written(text):
    """Each word as it stands in the text."""
    return [text[start:end] for start, end in located(text)]


@pytest.mark.parametrize("disguise", DISGUISES.values(), ids=DISGUISES)
def test_a_disguised_text_has_the_same_words_and_each_is_found_where_it_was_written(disguise):
    for sentence in SENTENCES:
        assert words(disguise(sentence)) == words(sentence)
        for found, plain in zip(written(disguise(sentence)), written(sentence), strict=True):
            assert found in disguise(plain)
            assert len(found) >= len(disguise(plain)) - len(disguise(""))


@pytest.mark.parametrize(
    ("text", "plain"),
    [
        ("caf&eacute; &Scaron;koda &zhcy;", "café škoda ж"),
        ("<p>one</p><p>t<b>w</b>o<BR>three</p><!-- four --><style>p { five }</style>", "one two three"),
        ('<a href="https://a.example/@b">@<span>name</span></a> one <a href="https://a.exa', "one"),
        ('one <a href="x"><span class="invisible">https://</span><span>a.example/b</span></a>', "one"),
        ("one <:blobWave:123456789> <a:party:12> <@123> <#45> <@U12|name> two", "one two"),
        ("Привет как дела".encode().decode("cp1251"), "привет как дела"),
        ("l'été déjà".encode().decode("mac_roman"), "l'été déjà"),
        ("l'été déjà".encode().decode("cp1252").encode().decode("cp1252"), "l'été déjà"),
        ("Vi\u00ea\u0323t \u095bरा", "việt ज\u093cरा"),
        ("Пpoдaм дoм y мopя", "продам дом у моря"),
        ("Yоu wоn а рrizе", "you won a prize"),
        (r"one\ntwo\r\nthree", "one two three"),
        ("Kαλημέρα", "καλημέρα"),
        ("@name G O O D   n i g h t,  a l l", "good night all"),
        ("key:550e8400-e29b-41d4-a716-446655440000 one 3fa9c1d2", "one"),
    ],
)
def test_what_hides_the_words_is_undone(text, plain):
    assert words(text) == words(plain)


def test_codes_of_every_alphabet_are_markup():
    rng = random.Random(0)
    base58, bech32 = (
        "123456789ABCDEFGHJKLMNPQRSTUVWXYZabcdefghijkmnopqrstuvwxyz",
        "qpzry9x8gf2tvdw0s3jn54khce6mua7l",
    )
    for _ in range(50):
        for code in (
            "0x" + rng.randbytes(20).hex(),
            "nostr:npub1" + "".join(rng.choices(bech32, k=58)),
            "LNBC1" + "".join(rng.choices(bech32, k=300)).upper(),
            "".join(rng.choices(base58, k=44)),
            "data:image/png;base64," + base64.b64encode(rng.randbytes(40)).decode(),
        ):
            assert words(f"one {code} 二") == ["one", "二"]


@pytest.mark.parametrize(
    "text",
    [
        "Donaudampfschifffahrtsgesellschaft ThankYouForEverythingYouDid #Top10Of2020In4Parts",
        "ya 7abibi 3ala2eb7ak ma3a2eno",
        "y a ti o a mí, a b c",
        "<sigh> <so it goes> 1 < 2 > 0 <3 AT&T",
        r"C:\Users ¯\_(ツ)_/¯ é is \u00e9",
        "b'cause NÃO É AMANHÃ… está…",
        "купил iPhone и Samsungом a cop",
    ],
)
def test_what_only_looks_hidden_is_left_alone(text):
    older = alphabet()
    older[VERSION_AT] = ALL_MARKUP
    assert words(text) == Featuriser(FeatureSettings(), 0, older).lines([text])[0].split()
    assert readable(text) == text


def test_a_model_of_an_earlier_tokeniser_reads_texts_as_it_did():
    older = alphabet()
    older[VERSION_AT] = ALL_MARKUP
    assert Featuriser(FeatureSettings(), 0, older).lines(["<span>cafe\u0301"]) == ["span cafe "]


TRACEBACK = 'Traceback (most recent call last):\n  File "a.py", line 3\n    go\nKeyError: key'


@pytest.mark.parametrize(
    "text",
    [
        "> what they said\n> and went on to say\n\nmy reply",
        "&gt;what they said\n\nmy\r\n\r\n&gt; &gt; an older post\r\n\r\nreply",
        r"> what they said\n\nmy reply",
        "<blockquote><blockquote>older</blockquote><p>newer</p></blockquote><p>my reply</p>",
        "<p>&gt; what they said</p><p>my reply</p>",
        "my <code>print it</code> reply<pre><code>while true</code></pre>",
        "my reply\n```python\nimport this\n```",
        "my reply ```cut off before its end",
        "my `git push --force` reply",
        f"my\n{TRACEBACK}\nreply",
        f"my reply\n{TRACEBACK}\n\nDuring handling of the above exception, another occurred:\n\n{TRACEBACK}",
        "my\n-----\nKeyError   Traceback (most recent call last)\nCell In[3]\n\nKeyError: no key\nreply",
        'my reply\nException in thread "main" java.io.IOException: closed\n\tat a.Main.run(Main.java:3)',
        "my reply\nTypeError: it is not a function\n    at Object.<anonymous> (/app/a.js:3:5)",
        *(f"{start}what they said\n\nmy reply" for start in ["> ¿", "> „", "> - ", "> ...", "> 🚨 ", " > "]),
        "    total = count + other\nmy reply",
        "\tprint(total)\nmy reply",
        "my reply\n\n    total = count + other\n\tat org.example.Main.run(Main.java:3)",
    ],
)
def test_quotations_and_code_are_skipped_except_by_a_model_of_an_earlier_tokeniser(text):
    assert words(text) == written(text) == ["my", "reply"]
    older = alphabet()
    older[VERSION_AT] = REPAIRED
    assert len(Featuriser(FeatureSettings(), 0, older).lines([text])[0].split()) > 2


@pytest.mark.parametrize(
    "text",
    [
        "> only a quotation",
        "> only a quotation\n\n@name 👍 https://a.example/b #tag",
        "<pre>only code</pre>",
        "I don`t know what it`s for",
        "so tired\n>_< of this\n>.< all\n>w< and\n>:( more",
        "the film is good\n>!and the butler did it!<",
        "Error: it will not start\n---\nwhat now",
        "おはよう(´・ω・`)ねむい(´・ω・`)",
        "A poem\n    with lines (like this)\n    that are indented",
        "cats > dogs\nand 3 > 2",
    ],
)
def test_what_is_no_context_or_is_all_that_a_post_has_is_kept(text):
    older = alphabet()
    older[VERSION_AT] = REPAIRED
    assert words(text) == Featuriser(FeatureSettings(), 0, older).lines([text])[0].split()


@njit
def compiled_may_have_context(text):
    return may_have_context(text)


CONTEXT_PIECES = [*"\n\t >`=a$\x02", "    ", "```", "f(x)", "Error\n", "at ", "(:1)", "---\nE Traceback ("]


@given(st.lists(st.sampled_from(CONTEXT_PIECES), max_size=8).map("".join))
def test_the_quick_check_for_quotations_and_code_misses_none(text):
    assert without_context(text) == text or compiled_may_have_context(pack([text]).points)


def test_people_read_the_same_letters():
    for name, disguise in DISGUISES.items():
        if name not in ("decomposed", "html", "latin-1 in html", "entities, twice"):
            assert [readable(disguise(sentence)) for sentence in SENTENCES] == SENTENCES


@given(st.lists(st.sampled_from(PIECES), max_size=25).map("".join))
def test_any_text_has_its_words_in_order_and_leaves_its_neighbours_alone(text):
    bounds = np.ravel(located(text))
    assert len(bounds) == 2 * len(words(text))
    assert (np.diff([0, *bounds, len(text)]) >= 0).all() and (bounds[::2] < bounds[1::2]).all()
    assert featuriser().lines(["<br", text, "amp;"]) == ["br ", *featuriser().lines([text]), "amp "]
