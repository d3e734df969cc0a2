"""The tables, scoring kernels and file of a lexicon (the usual model), built from made-up numbers.

It has 400 classes, called *varieties*. A word's *evidence* is its log-odds for each of them, and is stored in
the word's *row*.
"""

from dataclasses import replace
from io import BytesIO

import numpy as np
import plain_lexicon
import pytest

from tweetlang import TweetlangError
from tweetlang.classifier import Classifier
from tweetlang.classifier.file import as_arrays, write_model
from tweetlang.classifier.gram_rows import SCRIPTS, pack_grams
from tweetlang.classifier.lexicon import Lexicon, Tempering
from tweetlang.classifier.word_rows import HEAD, pack_words
from tweetlang.mixture.spelling import Grams
from tweetlang.settings import FeatureSettings
from tweetlang.text.alphabet import alphabet
from tweetlang.text.batch import pack
from tweetlang.text.features import Featuriser
from tweetlang.text.vocabulary import tokenise

VARIETIES, LATIN, CYRILLIC = 400, 1, 2
WORDS = [first + second + third for first in "bdfgklm" for second in "aeiou" for third in "nprstvz"]
TEXTS = ["ban", "ban ban Des #fip", " ".join(WORDS[:30]), "bandes", "kos мир lumpen banana", "gar ωω"]


def centred(numbers):
    return numbers - np.median(numbers, axis=-1, keepdims=True)


@pytest.fixture(scope="module")
def evidence():
    """Each word speaks for a few varieties, and the first five for a hundred."""
    rng = np.random.default_rng(0)
    speaks = rng.random((len(WORDS), VARIETIES)) < np.where(np.arange(len(WORDS)) < 5, 0.25, 0.015)[:, None]
    return (speaks * rng.uniform(2, 12, speaks.shape) - 3).astype(np.float32)


@pytest.fixture(scope="module")
def lexicon(evidence):
    rng, featuriser = np.random.default_rng(1), Featuriser(FeatureSettings(), 0, alphabet())
    words, russian = (tokenise([text], featuriser)[1] for text in (" ".join(WORDS), "мир"))
    word_rows, kept = pack_words(evidence.__getitem__, np.ones(len(WORDS)), VARIETIES)
    own = [Grams.of_scripts().extended(each, np.ones(each.size), 500) for each in (words, russian)]
    keys = [grams.keys[grams.orders > 1] for grams in own]
    scripts = np.repeat([0, LATIN, CYRILLIC], [1, *map(len, keys)])
    parents = np.where(np.diff(scripts, prepend=-1), 0, np.arange(len(scripts)) - 1)
    used = np.zeros((SCRIPTS, VARIETIES), bool)
    used[LATIN, :300], used[CYRILLIC, 330:] = True, True
    rows = rng.integers(-30, 0, (len(scripts), VARIETIES), np.int8)
    gram_rows, grams = pack_grams(rows, 8, np.arange(VARIETIES), scripts, parents, used)
    return Lexicon(
        featuriser,
        [f"v{variety}" for variety in range(VARIETIES)],
        words.keys[kept],
        word_rows,
        np.concatenate(keys)[grams - 1],
        gram_rows,
        rng.uniform(-6, -2, (4, VARIETIES)).astype(np.float32),
        0,
        Tempering(1.0, 0.28, 999.0, 0.0),
        np.ones(VARIETIES, np.float32),
    )


def correction(lexicon, size):
    rng, groups = np.random.default_rng(2), np.r_[np.arange(HEAD) % 3, np.full(VARIETIES - HEAD, -1)]
    by_word, by_gram = (size * rng.random((len(keys), 3)) for keys in (lexicon.word_keys, lexicon.gram_keys))
    return groups, by_word, by_gram, np.array([0.5, 0, -1])


def test_rows_keep_the_evidence_and_the_words_that_need_it_get_wide_ones(lexicon, evidence):
    rows = lexicon.look_up(WORDS)[1]
    assert rows[:5].tolist() == [1, 2, 3, 4, 5] and len(lexicon.word_rows.wide) == 6
    stored = np.array([plain_lexicon.known(lexicon, row) for row in rows[rows > 0]])
    errors = np.abs(centred(stored) - centred(evidence[rows > 0]))
    assert (rows > 0).mean() > 0.97 and errors[:, :HEAD].max() < 0.05 and errors.max() < 0.25


def test_a_spelling_table_keeps_the_differences_within_a_row():
    rows = np.random.default_rng(0).integers(-100, 0, (50, 40), np.int8)
    scripts, parents = np.minimum(np.arange(50), LATIN), np.arange(50) // 2
    packed, _ = pack_grams(rows, 8, np.arange(40), scripts, parents, np.ones((SCRIPTS, 40), bool))
    errors = packed.numbers.reshape(49, 64)[:, :40] / 3 - rows[1:] / 8
    assert np.ptp(errors, axis=1).max() <= 0.5


@pytest.mark.parametrize("size", [0, 1])
def test_the_kernels_equal_the_plain_python_version(lexicon, size):
    lexicon = lexicon.corrected(*correction(lexicon, size))
    expected, classifier = (
        [plain_lexicon.log_odds(lexicon, text) for text in TEXTS],
        Classifier("all", lexicon),
    )
    assert lexicon.log_odds(pack(TEXTS)) == pytest.approx(np.array(expected), abs=1e-3)
    odds = np.exp(expected) / np.exp(expected).sum(axis=1, keepdims=True)
    assert classifier.detect(TEXTS).tolist() == [f"v{variety}" for variety in odds.argmax(axis=1)]
    assert classifier.probability(TEXTS) == pytest.approx(odds.max(axis=1), rel=1e-3)
    assert classifier.probability(TEXTS, ["v3", "v399"]) == pytest.approx(
        odds[:, [3, 399]].sum(axis=1), rel=1e-3
    )
    for ranking, own in zip(classifier.top(TEXTS, 4), odds, strict=True):
        assert ranking == [(f"v{at}", pytest.approx(own[at], rel=1e-3)) for at in np.argsort(-own)[:4]]


@pytest.mark.parametrize("order", [0, 1, 3, 6])
@pytest.mark.parametrize("words", [0, 3])
def test_any_ngram_order_works_with_few_word_rows_or_none(lexicon, evidence, tmp_path, order, words):
    word_rows, kept = pack_words(evidence.__getitem__, np.ones(words), VARIETIES)
    own = replace(lexicon, order=order, word_rows=word_rows, word_keys=lexicon.word_keys[kept])
    own = own.corrected(*correction(own, 1))
    Classifier("all", own).save(tmp_path)
    loaded = Classifier.load(tmp_path)
    expected = np.array([plain_lexicon.log_odds(own, text) for text in TEXTS])
    assert loaded.model.order == order
    assert loaded.model.log_odds(pack(TEXTS)) == pytest.approx(expected, abs=1e-3)


def test_rounding_does_not_eat_small_corrections(lexicon):
    groups, by_word, by_gram, biases = correction(lexicon, 0.04)
    by_word[:, 1], by_gram[:, 1] = 0, 0
    corrected = lexicon.corrected(groups, by_word, by_gram, biases)
    added = [plain_lexicon.known(corrected, row) - plain_lexicon.known(lexicon, row) for row in range(1, 200)]
    assert np.mean(added, axis=0)[:2] == pytest.approx([0.02, 0], abs=0.006)
    word = tokenise(["bandes"], lexicon.featuriser)[1]
    grams = plain_lexicon.grams_of(lexicon, word)
    spelled = plain_lexicon.spelled(corrected, word) - plain_lexicon.spelled(lexicon, word)
    assert spelled[:3] == pytest.approx(by_gram[grams[grams > 0] - 1].sum(axis=0), abs=0.01)
    assert (corrected.numbers - lexicon.numbers)[0, [0, 1, 2, 399]] == pytest.approx(
        [0.5, 0, -1, 0], abs=1e-5
    )


def test_a_file_holds_all_that_the_answers_depend_on(lexicon, tmp_path):
    own = replace(lexicon, mixing={"chance": 0.1}, memory={"counts": np.arange(5)})
    own = replace(own, scoring=own.scoring._replace(rare=0.3, repeated=1, not_latin=1.2))
    own = own.corrected(*correction(lexicon, 1))
    Classifier("all", own).save(tmp_path)
    loaded = Classifier.load(tmp_path).model
    assert np.array_equal(loaded.log_odds(pack(TEXTS)), own.log_odds(pack(TEXTS)))
    assert (loaded.mixing, loaded.memory["counts"].tolist()) == ({"chance": 0.1}, [0, 1, 2, 3, 4])
    files = BytesIO(), BytesIO()
    for file, model in zip(files, (own, loaded), strict=True):
        write_model(file, model)
    assert files[0].getvalue() == files[1].getvalue()


@pytest.mark.parametrize(
    ("name", "change"),
    [
        ("wide", lambda array: array[1:]),
        ("entries", lambda array: array | 0xFF00),
        ("tables", lambda array: array * 2),
        ("blocks", np.logical_not),
        ("differences", lambda array: array[:-1]),
        ("gram_keys", lambda array: array[1:]),
        ("corrections", lambda _: np.zeros((2, HEAD), "i1")),
        ("numbers", lambda array: array * np.nan),
        ("alphabet", lambda array: array[:3]),
        ("heads", lambda _: np.array([print], object)),
    ],
)
def test_arrays_that_the_kernels_could_not_index_and_pickles_are_refused(lexicon, tmp_path, name, change):
    facts = {
        "target": "all",
        "threshold": 0.5,
        "thresholds": {},
        "strict": False,
        "learned": {},
        "credits": "",
        "includes": {},
    }
    arrays = as_arrays(lexicon, **facts)
    np.savez(tmp_path / "sound.npz", **arrays)
    np.savez(tmp_path / "odd.npz", **arrays | {name: change(arrays[name])})
    assert Classifier.load(tmp_path / "sound.npz").model.words == len(WORDS)
    with pytest.raises(TweetlangError, match="damaged"):
        Classifier.load(tmp_path / "odd.npz")


def test_leaving_out_the_varieties_that_are_far_behind_changes_no_answer_for_known_words(lexicon):
    rng, quick = (
        np.random.default_rng(3),
        Classifier("all", replace(lexicon, tempering=Tempering(1, 0.28, 0, 0))),
    )
    known = np.array(WORDS)[lexicon.look_up(WORDS)[1] > 0]
    texts = [" ".join(rng.choice(known[:12], rng.integers(1, 20))) for _ in range(300)]
    odds = np.exp([plain_lexicon.log_odds(lexicon, text) for text in texts])
    assert quick.detect(texts).tolist() == [f"v{variety}" for variety in odds.argmax(axis=1)]
    assert quick.probability(texts) == pytest.approx(1 / odds.sum(axis=1), rel=5e-3)


def test_caution_takes_certainty_from_a_text_that_fits_badly_and_changes_no_name(lexicon):
    cautious = replace(lexicon, unknown=399, scoring=lexicon.scoring._replace(caution=6, cautious_lead=2))
    before, after = (each.log_odds(pack(TEXTS)) for each in (lexicon, cautious))
    assert after[:, 399] == pytest.approx(np.minimum(before[:, 399] + 6, before[:, 399] / 4), abs=1e-4)
    codes, probabilities = Classifier("all", cautious).classify(TEXTS)
    assert codes.tolist() == Classifier("all", lexicon).detect(TEXTS).tolist()
    assert probabilities == pytest.approx(1 / np.exp(after).sum(axis=1), rel=1e-3)


@pytest.mark.parametrize(
    ("text", "latin", "others"), [("one", 1, 0), ("one two три", 2, 1), ("раз два", 0, 2)]
)
def test_caution_grows_with_the_words_and_more_in_other_scripts(lexicon, text, latin, others):
    growing = lexicon.scoring._replace(caution=1, caution_a_word=0.5, caution_not_latin=2, cautious_lead=2)
    scale = lexicon.tempering.scales_for(np.array([latin + others]))[0]
    fixed = lexicon.scoring._replace(caution=1 + scale * (0.5 * latin + 2.5 * others), cautious_lead=2)
    found, expected, plain = (
        replace(lexicon, unknown=399, scoring=each).log_odds(pack([text]))[0, 399]
        for each in (growing, fixed, lexicon.scoring)
    )
    assert found == pytest.approx(expected, abs=1e-4) and found > plain


@pytest.mark.parametrize("language", ["v0", "v40", ["v3", "v399"]])
def test_predict_takes_short_cuts_and_still_agrees_with_the_probability(lexicon, language):
    quick = Classifier("all", replace(lexicon, tempering=Tempering(1, 0.28, 2.5, 0.5)))
    rng, words = np.random.default_rng(4), [*WORDS[:40], "bandes", "мир"]
    texts = [" ".join(rng.choice(words, rng.integers(1, 20))) for _ in range(1000)]
    probabilities = quick.probability(texts, language)
    for threshold in np.quantile(probabilities, [0.5, 0.9, 0.99]).clip(1e-9):
        assert np.array_equal(quick.predict(texts, threshold, language), probabilities >= threshold)
