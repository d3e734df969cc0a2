"""The shipped starter. The sentences are model-written; the limits lie just above the measured errors."""

import os
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import numpy as np
import polars as pl
import pytest

import tweetlang
from tweetlang.classifier.evidence import PRIOR
from tweetlang.languages import credits, normalise, scored_as
from tweetlang.languages.lists import DATA
from tweetlang.languages.table import LISTED, VARIETIES
from tweetlang.mixture.listed import read_lists
from tweetlang.starter import STARTER
from tweetlang.text.alphabet import SCRIPTS
from wordlists.starter import is_like, make_starter

SMALL_LANGUAGES = {
    "as": "মই আজি ৰাতিপুৱা বজাৰলৈ গৈছিলোঁ আৰু মাছ কিনিলোঁ",
    "yi": "איך האָב הײַנט ניט קיין צײַט, לאָמיר זיך טרעפֿן מאָרגן",
    "fo": "eg havi ikki tíð í dag, men vit kunnu hittast í morgin",
    "tt": "бүген һава бик матур, әйдә урманга барабыз",
    "min": "ambo indak bisa pai ka pasa kini, hari hujan labek bana",
    "ban": "tiang nenten prasida rauh mangkin santukan wenten karya ring jero",
    "sn": "ndiri kuenda kumusha mangwana kunoona amai vangu",
    "wo": "dama bëgg dem marse tey waaye amuma xaalis",
    "pap": "mi no tin tempu awe, pero mañan nos por bai laman huntu",
    "kl": "ullumi sila nuanneqaaq, aqagu qaqqamut pisuttuarniarpugut",
    "chr": "ᎣᏏᏲ ᏙᎯᏧ ᎣᏍᏓ ᏑᎾᎴᎢ",
}
OTHER_SPELLINGS = {
    "ar": "ana mesh 3aref a3mel eh fel mawdoo3 da",
    "fa": "emrooz kheili khaste shodam, mikham beram khoone",
    "ru": "ya segodnya ne smogu priehat, davay zavtra vstretimsya",
    "el": "den mporw na erthw simera giati exw polli douleia",
    "ja": "ashita wa shigoto ga aru kara hayaku nemasu",
    "ml": "njan innu veettil pokunnilla, nale kaanam",
    "kn": "nanage ivattu thumba kelasa ide, naale sigona",
    "ta": "naan innaiku veetuku poga mudiyathu, romba velai irukku",
    "ur": "hukumat ko awam ke masail ka koi ehsas nahi hai",
    "uz": "бугун ишга бормайман, чунки бошим оғрияпти",
}
SHORT_POSTS = {
    "en": ["good night", "so tired", "me too", "no way"],
    "es": ["buenas noches", "qué sueño", "no puedo más"],
    "id": ["selamat pagi", "gue udah makan", "capek banget"],
    "hi": ["बहुत अच्छा", "क्या हुआ"],
    "ru": ["доброе утро", "ну всё", "ахахаха"],
    "ja": ["了解です", "会議終了"],
    "zh": ["谢谢你", "我們走吧"],
}
MASH = ["sdfghjkl", "dkfjsldkfj slkdjf", "qwertyuio", "jfjfkdkdls", "ывапролд"]
UNLISTED = {
    "Klingon": "tlhIngan Hol vIjatlhlaHbe', 'ach jIghojtaH 'ej wa'leS jIQapchu' 'e' vItul",
    "Lojban": ".i mi na djuno lo du'u ma kau cmene do .i ku'i mi djica lo nu tavla fo la lojban",
    "Quenya": "elen síla lúmenn' omentielvo, ar nai hiruvalyë i tië mardenna, nai tiruvantel ar varyuvantel",
    "Old English": "hwæt we gardena in geardagum þeodcyninga þrym gefrunon hu ða æþelingas ellen fremedon",
    "Vai": "ꕉꕜꕮ ꔔꘋ ꖸ ꔰ ꗋꘋ ꕮꕨ ꔔꘋ ꖸ ꕎ ꕉꖸꕊ",
}
# As the data's README scores them.
SCORED_AS = dict.fromkeys(["acm", "acq", "aeb", "ajp", "apc", "arq", "ars", "ary", "arz"], "ar")
SCORED_AS |= {"azb": "az", "prs": "fa", "wuu": "zh", "yue": "zh"}
MOST_ERRORS = {
    "world/wide.jsonl.gz": 0.031,
    "world/short.jsonl.gz": 0.127,
    "world/social.jsonl.gz": 0.101,
    "gold/twitter2015.jsonl": 0.021,
    "gold/languages.jsonl": 0.053,
    "iberia/gold.jsonl.gz": 0.084,
    "africa/gold.jsonl.gz": 0.097,
}


@pytest.fixture(scope="module")
def starter():
    return tweetlang.load("starter")


def test_it_knows_every_listed_language_and_carries_the_credits(starter):
    assert set(starter.languages) - {"und"} == set(LISTED)
    assert starter.credits == credits()


@pytest.mark.parametrize("texts", [SMALL_LANGUAGES, OTHER_SPELLINGS])
def test_it_names_small_languages_and_other_spellings(starter, texts):
    assert starter.detect(list(texts.values())).tolist() == list(texts)


@pytest.mark.parametrize("language", SHORT_POSTS)
def test_a_rare_language_does_not_take_the_short_posts_of_a_common_one(starter, language):
    assert {text: starter.detect(text) for text in SHORT_POSTS[language]} == dict.fromkeys(
        SHORT_POSTS[language], language
    )


def test_keyboard_mash_has_no_language_and_does_not_hide_one(starter):
    assert starter.detect(MASH).tolist() == ["und"] * len(MASH)
    assert starter.detect("sdfghjkl buna çok güldüm ya") == "tr"


@pytest.mark.parametrize("language", UNLISTED)
def test_an_unlisted_language_gets_no_sure_name(starter, language):
    code, probability = starter.classify(UNLISTED[language])
    assert code == "und" or probability < 0.9


def test_a_script_that_no_list_uses_has_no_language(starter):
    runes, ogham, coptic, sylheti = "ᚠᛖᚺᚢ ᚢᚱᚢᛉ ᚦᚢᚱᛁᛋᚨᛉ", "ᚑᚌᚐᚋ ᚉᚑᚔᚂ", "ⲡⲛⲟⲩⲧⲉ ⲙⲉ ⲙⲙⲟⲕ", "ꠍꠤꠟꠐꠤ ꠝꠣꠔ"
    assert starter.detect([runes, ogham, coptic, sylheti]).tolist() == ["und", "und", "und", "syl"]
    assert {script for variety in VARIETIES.values() for script in variety.scripts} <= set(SCRIPTS)


@pytest.mark.parametrize("path", MOST_ERRORS)
def test_its_errors_on_real_texts(starter, real_data, path):
    def scored(codes):
        languages = (normalise(code) or "und" for code in codes)
        return np.array([scored_as(SCORED_AS.get(each, each)) for each in languages])

    gold = pl.read_ndjson(real_data / path)
    assert (scored(starter.detect(gold["text"])) != scored(gold["lang"])).mean() <= MOST_ERRORS[path]


def test_the_shipped_data_keeps_to_its_size():
    assert sum(path.stat().st_size for path in [STARTER, *DATA.iterdir()]) <= 30 * 10**6


def test_the_page_has_a_row_for_every_language():
    page = (Path(__file__).parents[2] / "docs" / "languages.md").read_text("utf-8")
    rows = page.partition("<!-- languages -->\n")[2].partition("\n\n")[0].splitlines()[2:]
    assert sorted(row.split("|")[2].strip() for row in rows) == sorted(LISTED)
    assert f"knows {len(LISTED)} languages" in page


@pytest.mark.slow
def test_it_is_what_the_lists_and_the_code_make_today(starter):
    fresh = make_starter(read_lists())
    assert is_like(starter, fresh), "The starter is stale. Run: python -m wordlists"
    numbers = fresh.model.numbers.copy()
    numbers[PRIOR, fresh.model.languages.index("cy")] += 0.1
    assert not is_like(starter, replace(fresh, model=replace(fresh.model, numbers=numbers)))


@pytest.mark.slow
def test_copying_it_builds_nothing_and_needs_no_home(tmp_path):
    (tmp_path / "file").touch()
    nowhere = dict.fromkeys(["HOME", "XDG_CACHE_HOME"], str(tmp_path / "file" / "home"))
    command = [sys.executable, "-X", "importtime", "-m", "tweetlang.starter", tmp_path / "copy.npz"]
    imports = subprocess.run(
        command, env=os.environ | nowhere, check=True, capture_output=True, text=True
    ).stderr
    assert "tweetlang.mixture" not in imports and "polars" not in imports
    assert tweetlang.load(tmp_path / "copy.npz").detect(SMALL_LANGUAGES["fo"]) == "fo"
