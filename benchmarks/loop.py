"""What verdicts buy, beside two baselines with as many. The field `true_lang` stands in for a person.

python benchmarks/loop.py [DATA_FOLDER]
"""

from pathlib import Path
from tempfile import TemporaryDirectory
from unittest.mock import patch

import numpy as np
import polars as pl
from common import parser_for, posts_in, print_header, print_row, scored
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import SGDClassifier

from tweetlang.evaluation.truth import Study, prepare
from tweetlang.languages import ALL
from tweetlang.method.judges import FieldJudge
from tweetlang.method.pipeline import learn
from tweetlang.method.results import Evaluation
from tweetlang.reading import Fields, read_gold, read_posts
from tweetlang.runtime.cache import Cache
from tweetlang.settings import RelabelSettings, Settings
from tweetlang.text.words import words_of

TASKS = [("africa", ALL), ("iberia", ALL), ("africa", "pcm"), ("iberia", "gl")]
TOP_K, ROUNDS = (50, 100, 200), 3
VERDICT = 10  # its weight in the scikit-learn model, where a given label has 1


def figure(found: np.ndarray, gold: pl.DataFrame, target: str) -> str:
    """Error in % and, for one target, F1."""
    true = scored(gold["code"])
    if target == ALL:
        return f"{100 * (found != true).mean():.2f}"
    found, true = found == target, true == target
    return f"{100 * (found != true).mean():.2f} / {2 * (found & true).sum() / (found.sum() + true.sum()):.2f}"


def ours(study: Study, truth: pl.Series | None, top_k: int, cache: Cache) -> np.ndarray:
    settings = Settings(study.posts.target, relabel=RelabelSettings(top_k, ROUNDS))
    steps = learn(study.posts, settings, judge=None if truth is None else FieldJudge(truth, ""), cache=cache)
    last = [step for step in steps if isinstance(step, Evaluation)][-1]
    return scored(last.fit.classifier.detect(study.truth.posts["text"]))


def at_random(
    doubts: np.ndarray, _words: object, _writers: object, count: int, rng: np.random.Generator
) -> np.ndarray:
    return rng.permutation(np.flatnonzero(doubts >= 0))[:count]


def uncertainty_sampling(study: Study, truth: pl.Series, top_k: int) -> np.ndarray:
    """A logistic model of the given labels, on character 2- to 5-grams, asks where its margin is smallest."""
    posts = study.posts
    vectoriser = TfidfVectorizer(analyzer="char_wb", ngram_range=(2, 5), sublinear_tf=True, min_df=2)
    matrix = vectoriser.fit_transform(posts.words.filter(posts.learnable))
    labels, truths = (scored(each.filter(posts.learnable)).astype(object) for each in (posts.codes, truth))
    if posts.target != ALL:
        labels[labels != posts.target] = truths[truths != posts.target] = "und"
    weights = np.ones(len(labels))
    model = SGDClassifier("log_loss", alpha=1e-5, max_iter=10, tol=None, random_state=0)
    for _ in range(ROUNDS):
        best = np.sort(model.fit(matrix, labels, sample_weight=weights).predict_proba(matrix))
        asked = np.argsort(best[:, -1] - best[:, -2] + (weights > 1))[:top_k]
        labels[asked], weights[asked] = truths[asked], VERDICT
    gold = vectoriser.transform(words_of(study.truth.posts["text"]))
    return model.fit(matrix, labels, sample_weight=weights).predict(gold)


def main() -> None:
    data = parser_for(__doc__).parse_args().data
    for corpus, target in TASKS:
        posts = read_posts(posts_in(data, corpus), Fields(extra=("true_lang",))).posts
        study = prepare(posts, target, read_gold(data / corpus / "gold.jsonl.gz").posts)
        gold, truth = study.truth.posts.rename({"lang": "code"}), posts["field:true_lang"]
        print_header(f"{corpus}, `target={target}`", "no verdict", *(ROUNDS * each for each in TOP_K))
        with TemporaryDirectory() as folder:
            cache = Cache(Path(folder))
            found = [ours(study, None, 100, cache), *(ours(study, truth, each, cache) for each in TOP_K)]
            print_row(["tweetlang", *(figure(each, gold, target) for each in found)])
            with patch("tweetlang.method.rounds.choose", at_random):
                found = [ours(study, truth, each, cache) for each in TOP_K]
            print_row(["tweetlang, asking at random", "", *(figure(each, gold, target) for each in found)])
        found = [uncertainty_sampling(study, truth, each) for each in (0, *TOP_K)]
        print_row(["scikit-learn, uncertainty sampling", *(figure(each, gold, target) for each in found)])


if __name__ == "__main__":
    main()
