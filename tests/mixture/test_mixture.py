from dataclasses import replace

import numpy as np
import polars as pl
import pytest
from corpora import evaluations, frame, invented_language, quick

from tweetlang.demo import demo_posts
from tweetlang.evaluation.measure import measure
from tweetlang.evaluation.outcome import labels_table
from tweetlang.evaluation.truth import prepare
from tweetlang.labels.labels import Labels
from tweetlang.mixture.stage import estimate_mixture
from tweetlang.runtime.cache import Cache
from tweetlang.runtime.progress import Progress
from tweetlang.settings import MixtureSettings
from tweetlang.text.batch import pack

pytestmark = pytest.mark.slow

CORRECTED = 40


@pytest.fixture(scope="module")
def corpus():
    """The demo's posts of three words or more, every tenth without a label."""
    posts = demo_posts(6000).filter(pl.col("text").str.len_chars() > 25)
    return posts.with_columns(code=pl.when(pl.int_range(pl.len()) % 10 > 0).then("code"))


@pytest.fixture(scope="module")
def result(corpus):
    """A run in which a reviewer has called some English posts not English."""
    ids = corpus.filter(planted="en", held_out=False)["id"].head(CORRECTED)
    study = prepare(
        corpus, "en", verdicts=pl.DataFrame({"id": ids, "language": "not-en", "queue": "disagreements"})
    )
    steps = evaluations(study, quick(rounds=1))
    table = labels_table(study, steps[-1].fit, steps[-1].labels, steps[2].mixture)
    return study, steps, table.with_columns(corpus["planted"], corrected=pl.col("id").is_in(ids.implode()))


def mixture_of(study, workers=2):
    return estimate_mixture(study.posts, Labels.given(study.posts), quick(), workers, Cache(), Progress())


def test_it_corrects_languages_whose_wrong_label_is_the_majority(result):
    _, _, table = result
    hidden = table.filter(pl.col("planted").is_in(["id", "tl", "hi"]))
    assert hidden["given"].mean() > 0.6
    assert hidden["label"].mean() < 0.05


def test_it_finds_the_planted_languages_and_the_share_of_wrong_labels(result):
    _, steps, table = result
    assert (table["language"].replace("ms", "id") == table["planted"]).mean() > 0.93
    planted_share = (table["given"] != (table["planted"] == "en")).mean()
    assert steps[2].mixture.wrong_share == pytest.approx(
        planted_share - 0.02, abs=0.02
    )  # some are partly English


def test_it_labels_the_posts_that_came_without_a_label(result):
    unlabelled = result[2].filter(pl.col("given").is_null() & ~pl.col("corrected"))
    assert len(unlabelled) > 300
    assert (unlabelled["label"] == (unlabelled["planted"] == "en")).mean() > 0.97


def test_it_removes_most_of_the_classifiers_errors(result):
    study, steps, _ = result
    first = measure(study, steps[0])
    last = measure(study, steps[-1], first)
    assert 1 - last.metrics["accuracy"] < (1 - first.metrics["accuracy"]) / 4
    assert last.metrics["p_accuracy"] < 1e-6


def test_no_stage_changes_a_correction(result):
    assert result[2].filter("corrected")["label"].to_list() == [False] * CORRECTED


def test_neither_held_out_posts_nor_workers_affect_what_is_learned(corpus):
    study = prepare(corpus.head(1000), "en")
    held_out = study.posts.held_out
    swap = np.arange(len(held_out))
    swap[held_out] = np.flatnonzero(held_out)[0]
    posts = study.posts
    swapped = replace(
        posts, texts=posts.texts.gather(swap), words=posts.words.gather(swap), codes=posts.codes.gather(swap)
    )
    first, alone, second = mixture_of(study), mixture_of(study, 1), mixture_of(replace(study, posts=swapped))
    assert np.array_equal(*(each.lexicon.word_rows.narrow for each in (first, alone)))
    assert np.array_equal(first.findings.certainty[~held_out], second.findings.certainty[~held_out])
    # Words are numbered otherwise, so sums round otherwise.
    served = [each.lexicon.log_odds(pack(posts.texts)) for each in (first, second)]
    assert served[0] == pytest.approx(served[1], abs=0.02)


@pytest.mark.parametrize("lexicon", [True, False])
def test_the_target_can_be_a_language_without_a_word_list(corpus, lexicon):
    chosen = replace(quick("liv"), mixture=MixtureSettings(lexicon=lexicon, every_language=False))
    study = prepare(pl.concat([corpus, invented_language()]), "liv")
    given, *_, last = (measure(study, step).metrics for step in evaluations(study, chosen))
    assert given["recall"] < 0.75
    assert last["f1"] > 0.93


def test_a_rare_target_without_a_word_list_is_not_drowned_by_the_lists(corpus):
    livonian = invented_language().with_columns(code=pl.lit("liv"))
    study = prepare(pl.concat([corpus, livonian.head(40)]), "liv")
    steps = evaluations(study, quick("liv"))
    given, final = (steps[at].fit.classifier.predict(livonian["text"][40:]).mean() for at in (0, -1))
    assert final > max(given, 0.8)


@pytest.mark.parametrize(("target", "first_letter"), [("uz", "а"), ("pa", "ب"), ("lis", "ꓐ")])
def test_the_target_may_be_written_in_an_unexpected_script(corpus, target, first_letter):
    rng = np.random.default_rng(0)
    words = ["".join(chr(ord(first_letter) + step) for step in rng.integers(0, 18, 5)) for _ in range(200)]
    unseen, *texts = (" ".join(rng.choice(words, 6)) for _ in range(201))
    posts = pl.concat([corpus.head(1000), frame(texts, [target] * 200)], how="diagonal")
    fit = evaluations(prepare(posts, target), quick(target))[-1].fit
    assert fit.labels.values[1000:].all()
    assert fit.labels.values[:1000].sum() <= 1  # one short word of the same script may go with them
    assert fit.classifier.predict(unseen)
