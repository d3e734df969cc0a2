"""One language or not: error in % of each of our stages and each peer, and how many wrong labels are found.

python benchmarks/accuracy.py [DATA_FOLDER]
"""

from collections.abc import Iterator
from dataclasses import replace
from functools import cache
from importlib.metadata import version
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import polars as pl
from cleanlab.filter import find_label_issues
from common import GOLD_SETS, gold_sets, hide_detected, parser_for, print_header, print_row
from peers import PEERS, PREPROCESSING
from scipy.special import expit

from tweetlang.classifier import Classifier
from tweetlang.evaluation.stats import calibration_error
from tweetlang.evaluation.truth import Study, prepare
from tweetlang.labels.classes import Values
from tweetlang.labels.labels import Labels
from tweetlang.languages import normalise, same_language
from tweetlang.learner.fit import Fit
from tweetlang.learner.hashed_learner import Trainer
from tweetlang.learner.vw import Pool
from tweetlang.method.pipeline import learn
from tweetlang.method.results import Evaluation
from tweetlang.reading import read_posts
from tweetlang.runtime.cache import Cache
from tweetlang.runtime.cores import usable_cores
from tweetlang.settings import Settings

OTHER_TARGETS = ("es", "pt", "ja", "id")
_FOLDER = TemporaryDirectory()
CACHE = Cache(Path(_FOLDER.name))  # runs that differ only in later stages share the earlier ones


def error(decisions: np.ndarray, gold: pl.DataFrame, target: str) -> float:
    return 100 * (decisions != gold["code"].is_in(same_language(target)).to_numpy()).mean()


def our_error(classifier: Classifier, gold: pl.DataFrame) -> float:
    return error(classifier.predict(gold["text"]), gold, classifier.target)


@cache
def peer_answers(peer: str, texts: tuple[str, ...]) -> list[list[str | None]]:
    detect = PEERS[peer]()
    return [list(map(normalise, detect(list(map(clean, texts))))) for clean in PREPROCESSING]


def peer_error(peer: str, gold: pl.DataFrame, target: str = "en") -> float:
    """Under whichever preprocessing suits the peer best on this very set."""
    answers = peer_answers(peer, tuple(gold["text"]))
    return min(error(np.isin(codes, same_language(target)), gold, target) for codes in answers)


def evaluations(study: Study, settings: Settings) -> list[Evaluation]:
    return [step for step in learn(study.posts, settings, cache=CACHE) if isinstance(step, Evaluation)]


def cleanlab_fit(study: Study) -> Fit:
    """Flip the labels that cleanlab picks from five-fold probabilities of our default VW model."""
    with Pool(usable_cores()) as pool:
        trainer, labels = Trainer(study.posts, Settings(), pool, Cache()), Labels.given(study.posts)
        rows = trainer.fit(labels).rows
        lead = trainer.out_of_fold(labels, 5).margins[0].astype(float)
        probability = expit(np.where(labels.values[rows], lead, -lead))
        wrong = np.zeros(len(labels.values), bool)
        wrong[rows] = find_label_issues(labels.values[rows], np.c_[1 - probability, probability], n_jobs=1)
        return trainer.fit(labels.change(wrong, 1 - labels.values, "cleanlab"))


def learners(study: Study, ours: bool) -> Iterator[tuple[str, Fit]]:
    if not ours:
        yield f"cleanlab {version('cleanlab')}, then VW", cleanlab_fit(study)
    for step in evaluations(study, Settings()):
        yield f"tweetlang: {step.stage}", step.fit


def wrong_labels_found(posts: pl.DataFrame, labels: Values) -> list[str]:
    """Recall and precision of the changed labels, by Twitter's own `lang`, on the posts with words."""
    judged = posts.with_columns(label=labels).drop_nulls(["code", "detected"]).filter(pl.col("label") >= 0)
    given = judged["code"] == "en"
    wrong, changed = given != (judged["detected"] == "en"), given != (judged["label"] == 1)
    found = (wrong & changed).sum()
    return [f"{100 * found / wrong.sum():.1f}", f"{100 * found / changed.sum():.1f}"] if found else ["", ""]


def main() -> None:
    parser = parser_for(__doc__)
    parser.add_argument("--ours", action="store_true", help="only the default stages, for English")
    arguments = parser.parse_args()
    data = arguments.data
    posts, gold = read_posts(data / "stream").posts, gold_sets(data)

    print_header("English or not", *GOLD_SETS, "wrong labels found", "at precision")
    for peer in () if arguments.ours else PEERS:
        print_row([peer, *(f"{peer_error(peer, each):.2f}" for each in gold.values()), "", ""])
    for name, fit in learners(prepare(hide_detected(posts), "en", pl.concat(gold.values())), arguments.ours):
        errors = (f"{our_error(fit.classifier, each):.2f}" for each in gold.values())
        print_row([name, *errors, *wrong_labels_found(posts, fit.likeliest_labels())])
    strict = replace(fit.classifier, threshold=0.9)
    print_row(
        ["the same at threshold 0.9", *(f"{our_error(strict, each):.2f}" for each in gold.values()), "", ""]
    )

    print_header("", *GOLD_SETS)
    probabilities = [
        (fit.classifier.probability(each["text"]), each["code"] == "en") for each in gold.values()
    ]
    print_row(["expected calibration error", *(f"{calibration_error(*pair):.3f}" for pair in probabilities)])

    if arguments.ours:
        return
    tweets = gold["twitter2015"]
    print_header("twitter2015", *OTHER_TARGETS)
    for peer in PEERS:
        print_row([peer, *(f"{peer_error(peer, tweets, target):.2f}" for target in OTHER_TARGETS)])
    studies = (prepare(hide_detected(posts), target, tweets) for target in OTHER_TARGETS)
    fits = (evaluations(study, Settings(study.posts.target))[-1].fit for study in studies)
    print_row(["tweetlang", *(f"{our_error(fit.classifier, tweets):.2f}" for fit in fits)])


if __name__ == "__main__":
    main()
