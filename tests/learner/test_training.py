from dataclasses import replace

import numpy as np
import psutil
import pytest
from corpora import kelcey, raw_scores
from vowpalwabbit import Workspace

from tweetlang import TweetlangError
from tweetlang.demo import demo_posts
from tweetlang.evaluation.truth import prepare
from tweetlang.labels.labels import Labels
from tweetlang.learner.hashed_learner import Trainer
from tweetlang.learner.vw import Pool
from tweetlang.learner.vw_process import check_options
from tweetlang.runtime.cache import Cache
from tweetlang.settings import Settings, TrainSettings
from tweetlang.text.batch import pack


@pytest.fixture(scope="module")
def posts():
    return prepare(demo_posts(600), "en").posts


def fit(posts, settings, *label_sets, workers=1):
    with Pool(workers) as pool:
        return Trainer(posts, settings, pool, Cache()).fit_together(label_sets or [Labels.given(posts)])


def served_scores(fit, posts):
    model = fit.classifier.model
    log_odds = model.log_odds(pack(posts.texts.gather(fit.rows)))
    return (log_odds[:, 1] - log_odds[:, 0]) / model.slope + 0.5 * (fit.loss == "squared")


def with_options(options, loss="logistic"):
    return Settings(train=TrainSettings(shuffles=1, loss=loss, options=options))


@pytest.mark.parametrize(
    "settings",
    [
        kelcey(1),
        with_options(TrainSettings.options),
        with_options("--l2 1e-5", "hinge"),
        with_options("--ftrl"),
    ],
    ids=["kelcey", "default", "l2", "ftrl"],
)
def test_direct_scores_equal_the_raw_predictions_of_vw_trained_from_text(posts, settings, tmp_path):
    certainty = np.linspace(0.1, 1, len(posts), dtype=np.float32)
    labels = replace(Labels.given(posts), certainty=certainty)
    (ours,) = fit(posts, settings, labels)

    matrix, train = ours.space.featuriser.matrix(posts.texts), settings.train
    classes = ["0" if train.loss == "squared" else "-1", "1"]

    def write(name, rows):
        with (tmp_path / name).open("w") as file:
            for row in rows:
                span = slice(*matrix.indptr[row : row + 2])
                pairs = zip(matrix.indices[span], matrix.data[span], strict=True)
                features = " ".join(f"{index}:{value:.9g}" for index, value in pairs)
                importance = labels.importance[row]
                print(classes[labels.values[row]], f"{importance:.9g} |", features, file=file)
        return str(tmp_path / name)

    order = np.random.default_rng([settings.seed, 0]).permutation(ours.rows)
    model, raw = str(tmp_path / "model"), str(tmp_path / "raw")
    options = ["--quiet", "-b", str(train.bits), "--loss_function", train.loss, *train.options.split()]
    Workspace(arg_list=[*options, "-d", write("train", order), "-f", model, "--predict_only_model"]).finish()
    Workspace(arg_list=["--quiet", "-t", "-i", model, "-d", write("all", ours.rows), "-r", raw]).finish()

    theirs = np.loadtxt(raw)
    assert theirs.std() > 0.01
    assert raw_scores(ours)[0] == pytest.approx(theirs, abs=1e-4)
    assert served_scores(ours, posts) == pytest.approx(theirs, abs=1e-4)


def test_shared_passes_give_the_weights_of_separate_ones(posts):
    given = Labels.given(posts)
    sets = [given.change(np.arange(len(posts)) < flips, 1 - given.values, "test") for flips in (0, 30, 90)]
    for together, labels in zip(fit(posts, kelcey(2), *sets), sets, strict=True):
        assert (together.weights != fit(posts, kelcey(2), labels)[0].weights).nnz == 0


def test_the_seed_decides_the_result_and_the_workers_do_not(posts):
    (one,), (three,) = (fit(posts, kelcey(4), workers=workers) for workers in (1, 3))
    (other_seed,) = fit(posts, replace(kelcey(4), seed=1))
    assert (one.weights != three.weights).nnz == 0
    assert (one.weights != other_seed.weights).nnz
    assert (one.weights[[0]] != one.weights[[1]]).nnz


def test_the_classifier_averages_the_shuffles(posts):
    (result,) = fit(posts, kelcey(4))
    assert served_scores(result, posts) == pytest.approx(raw_scores(result).mean(axis=0), abs=1e-4)


def test_an_out_of_fold_score_does_not_depend_on_the_posts_own_label(posts):
    given = Labels.given(posts)
    row = np.flatnonzero(posts.learnable)[0]
    flipped = given.change(np.arange(len(posts)) == row, 1 - given.values, "test")
    with Pool(1) as pool:
        trainer = Trainer(posts, kelcey(), pool, Cache())
        before, after = (trainer.out_of_fold(labels, 3).margins[0] for labels in (given, flipped))
    assert before[0] == -after[0]
    assert (before != after)[1:].any()


def test_a_killed_vw_process_is_an_error_and_none_is_left_behind(posts):
    others = set(psutil.Process().children())
    with Pool(1) as pool:
        trainer = Trainer(posts, kelcey(), pool, Cache())
        trainer.fit(Labels.given(posts))
        (worker,) = set(psutil.Process().children()) - others
        worker.kill()
        with pytest.raises(TweetlangError, match="ended early"):
            trainer.out_of_fold(Labels.given(posts), 2)
    assert not worker.is_running()


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ("--lerning_rate 2", "unrecognised option"),
        ("-q ::", "not one weight for each feature"),
        ("--nn 3", "not one weight for each feature"),
        ("--passes=3", "use train.passes"),
        ("--testonly", "is trained"),
        ("--noconstant", "would not match"),
        ("-b20", "use train.bits"),
        ("-f model.vw", "overwrite"),
        ("-l 'two", "quotation"),
    ],
)
def test_options_that_cannot_work_are_refused(options, cause):
    with pytest.raises(TweetlangError, match=cause):
        check_options(options, "logistic")
