"""A pinned one-language classifier: awkward texts, containers, threads, pickles and damaged files."""

import json
import os
import pickle
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from importlib.util import find_spec
from pathlib import Path

import numpy as np
import pandas as pd
import polars as pl
import pytest

import tweetlang
from tweetlang import TweetlangError
from tweetlang.classifier.linear import Linear
from tweetlang.settings import FeatureSettings
from tweetlang.text.alphabet import alphabet
from tweetlang.text.batch import CHUNK, FEW
from tweetlang.text.features import Featuriser

TEXTS = ["what a lovely day for a walk", "qué día tan bonito para pasear", None, "", "@name 😂 123"]

# Model-labelled, for each kind of fault that users report against language detectors.
ENGLISH = {
    "capitals": "WHY IS THE BUS NEVER HERE WHEN I NEED IT",
    "full-width letters": "ｗｅ ａｒｅ ｃｌｏｓｅｄ ｕｎｔｉｌ ｍｏｎｄａｙ",
    "styled letters": "𝓽𝓱𝓪𝓷𝓴 𝔂𝓸𝓾 𝓯𝓸𝓻 𝓬𝓸𝓶𝓲𝓷𝓰",
    "control characters": "see\x00 you\x07 all\x9f next week",
    "lone surrogate": "nothing beats a long weekend \ud83c",
    "letter in an emoticon": "they forgot my order again ಠ_ಠ",
    "foreign name": "just started reading Война и мир and it is better than I thought",
    "place": "Coffee with an old friend (@ Kedai Kopi Pak Budi in Yogyakarta, Daerah Istimewa)",
    "hashtags only": "#HappyBirthdayMom #LoveYouAlways",
    "stretched words": "pleaseeee let me sleeeeep",
    "HTML entities": "rain &amp; wind &gt;&gt; this heat",
    "VW syntax": "-1 2.0 'tag| this:3 should not |break anything:inf",
    "formula": "=A1+B1 gives me the wrong answer every time",
    "markup": "<img src=x onerror=alert(1)> should never be shown like that",
}
OTHER = {
    "capitals": "POR QUE NINGUÉM ME AVISOU QUE HOJE NÃO TEM AULA",
    "English name": "Netflix の Stranger Things を全部見てしまいました",
    "romanised": "tum kahan ho bhai, hum sab tumhara intezar kar rahe hain",
    "Tagalog": "ang init naman ngayon, gusto ko na umuwi",
    "Indonesian": "besok aku harus bangun pagi banget",
    "script without a word list": "დღეს ძალიან კარგი ამინდია",
    "no words": "https://example.org/words 🎉 2024",
}


@pytest.fixture(scope="module")
def classifier(model_folder):
    return tweetlang.load(model_folder)


@pytest.mark.parametrize("kind", ENGLISH)
def test_awkward_english_is_english(classifier, kind):
    assert classifier.predict(ENGLISH[kind]) is True


@pytest.mark.parametrize("kind", OTHER)
def test_awkward_other_posts_are_not(classifier, kind):
    assert classifier.predict(OTHER[kind]) is False


@pytest.mark.parametrize(
    "container",
    [list, tuple, iter, np.array, pl.Series, pd.Series, lambda texts: pd.Series(texts, dtype="string")],
)
def test_any_container_will_do_and_missing_or_wordless_texts_are_not_the_target(classifier, container):
    assert classifier.predict(container(TEXTS)).tolist() == [True, False, False, False, False]
    assert classifier.probability(container(TEXTS))[2:].tolist() == [0, 0, 0]


def test_one_text_a_small_batch_and_a_threaded_batch_score_exactly_alike(classifier):
    alone = [classifier.probability(text) for text in TEXTS]
    assert classifier.probability(TEXTS).tolist() == alone
    assert classifier.probability(pl.Series(TEXTS * 2 * CHUNK)).tolist() == alone * 2 * CHUNK
    assert classifier.probability(TEXTS[:2] * FEW).tolist() == alone[:2] * FEW
    assert classifier.probability(TEXTS[:2]).tolist() == alone[:2]
    assert classifier.probability([]).shape == (0,)


def test_what_is_not_text_is_refused(classifier):
    for wrong in (b"bytes", [["nested"]], pl.DataFrame({"text": ["a"]})):
        with pytest.raises(TypeError):
            classifier.predict(wrong)


def test_the_threshold_can_be_set_on_loading_or_for_a_call(classifier, model_folder):
    probability = classifier.probability("taxi")
    assert classifier.predict("taxi", threshold=probability)
    assert not tweetlang.load(model_folder, threshold=probability * 1.001).predict("taxi")
    with pytest.raises(TweetlangError, match="threshold"):
        classifier.predict("taxi", threshold=80)


def test_it_is_thread_safe_and_picklable(classifier):
    batches = [[f"{text} {'ha' * size}" for text in ENGLISH.values()] * 40 for size in range(16)]
    with ThreadPoolExecutor(8) as pool:
        threaded = list(pool.map(classifier.probability, batches))
    assert np.array_equal(threaded, list(map(pickle.loads(pickle.dumps(classifier)).probability, batches)))


def test_a_pickle_is_compressed_and_keeps_the_thresholds_and_credits(classifier, tmp_path):
    own = replace(classifier, thresholds={"en": 0.9}, learned={"en": 5}, credits="by us")
    own.save(tmp_path)
    pickled = pickle.dumps(own)
    assert len(pickled) < len(pickle.dumps(own.model)) / 2
    for copy in (pickle.loads(pickled), tweetlang.load(tmp_path)):
        assert (copy.threshold_for(None), copy.learned, copy.credits) == (0.9, {"en": 5}, "by us")
    assert "CC BY-SA" in classifier.credits


DETECTING = """
import importlib.util, pickle, sys, tweetlang
assert not any(map(importlib.util.find_spec, ["polars", "pyarrow", "scipy", "langcodes", "regex", "mlflow"]))
assert tweetlang.load(sys.argv[1]).predict(["what a lovely day", None]).tolist() == [True, False]
starter = pickle.loads(pickle.dumps(tweetlang.load("starter", languages=["French", "es-MX", "en"])))
text = "DÃ©jÃ\\xa0 je suis trÃ¨s fatiguÃ©"
assert starter.detect(text) == starter.top(text)[0][0] == starter.spans(text)[0][2] == "fr"
assert starter.predict([text], language=["fr", "Spanish"])[0] and "French" in repr(starter.explain(text))
"""


@pytest.mark.slow
def test_a_detector_needs_only_numba_and_ftfy(model_folder, tmp_path):
    for package in ("numpy", "numba", "llvmlite", "ftfy", "wcwidth"):
        home = Path(find_spec(package).origin).parents[1]
        for own in home.glob(f"{package}*"):
            (tmp_path / own.name).symlink_to(own)
    paths = os.pathsep.join([str(Path(tweetlang.__file__).parents[1]), str(tmp_path)])
    command = [sys.executable, "-S", "-c", DETECTING, model_folder]
    subprocess.run(command, env=os.environ | {"PYTHONPATH": paths}, check=True)


def rewritten(model_folder, path, header=(), **changes):
    arrays = dict(np.load(model_folder / "model.npz"))
    arrays["header"] = np.frombuffer(
        json.dumps(json.loads(arrays["header"].tobytes()) | dict(header)).encode(), "u1"
    )
    np.savez(path, **arrays | changes)
    return path


def test_a_newer_model_asks_for_an_upgrade(model_folder, tmp_path):
    with pytest.raises(TweetlangError, match=r"format 99.*Upgrade"):
        tweetlang.load(rewritten(model_folder, tmp_path / "new.npz", {"format": 99}))


def test_a_missing_cut_or_altered_file_gets_a_clear_error(model_folder, tmp_path):
    with pytest.raises(TweetlangError, match="no model"):
        tweetlang.load(tmp_path)
    whole = (model_folder / "model.npz").read_bytes()
    middle = len(whole) // 2
    for content in (b"", b"text", whole[:middle], whole[:middle] + b"\x01\x02\x03" + whole[middle + 3 :]):
        (tmp_path / "model.npz").write_bytes(content)
        with pytest.raises(TweetlangError, match="damaged"):
            tweetlang.load(tmp_path)


def test_a_linear_model_with_an_impossible_text_limit_is_refused(tmp_path):
    featuriser = Featuriser(FeatureSettings(), 8, alphabet())
    model = Linear(featuriser, ["und", "en"], np.ones(256, np.float32), np.zeros(1), 1.0, longest=-1)
    tweetlang.Classifier("en", model).save(tmp_path)
    with pytest.raises(tweetlang.TweetlangError, match="damaged"):
        tweetlang.load(tmp_path)
