"""Small corpora and settings for the method's tests."""

import numpy as np
import polars as pl

from tweetlang import settings
from tweetlang.classifier import Classifier
from tweetlang.demo import demo_posts
from tweetlang.labels.labels import Labels
from tweetlang.method.pipeline import learn
from tweetlang.method.results import Evaluation
from tweetlang.mixture.stage import estimate_mixture
from tweetlang.runtime.cache import Cache
from tweetlang.runtime.progress import Progress

QUICK = {
    "mixture": {"vocabulary": 60_000, "every_language": False},
    "relabel": {"rounds": 1},
    "progress": False,
}


def frame(texts, codes, **columns):
    """Posts as the reader gives them."""
    blank = [None] * len(texts)
    known = {
        "id": list(map(str, range(len(texts)))),
        "text": texts,
        "code": codes,
        "detected": blank,
        "author": blank,
    }
    return pl.DataFrame(known | columns).cast(pl.String)


def kelcey(shuffles=3, options="--invariant", **relabel):
    return settings.Settings(
        features=settings.FeatureSettings(1, 3, 0, False, False, True, 0),
        prefilter=settings.PrefilterSettings("none"),
        mixture=settings.MixtureSettings(enabled=False),
        relabel=settings.RelabelSettings(**relabel),
        train=settings.TrainSettings(shuffles, loss="squared", bits=18, options=options),
    )


def quick(target="en", rounds=0):
    """The default pipeline with one shuffle and a smaller lexicon."""
    return settings.Settings(
        target,
        mixture=settings.MixtureSettings(vocabulary=60_000, every_language=False),
        relabel=settings.RelabelSettings(rounds=rounds),
        train=settings.TrainSettings(shuffles=1),
    )


def invented_language():
    """Italian with other letters stands in for Livonian. Half of its posts come from English profiles."""
    respelled = pl.col("text").str.replace_many(list("abcdefghilmnoprstuvz"), list("uxkzajtwodrbenkgzixl"))
    posts = demo_posts(40_000).filter(pl.col("text").str.len_chars() > 25, planted="it")
    code = pl.when(pl.int_range(pl.len()) % 2 == 0).then(pl.lit("liv")).otherwise(pl.lit("en"))
    return posts.with_columns(respelled, id="liv-" + pl.col("id"), planted=pl.lit("liv"), code=code)


def evaluations(study, chosen, **options):
    return [step for step in learn(study.posts, chosen, **options) if isinstance(step, Evaluation)]


def mixture_classifier(posts, chosen):
    """The mixture's lexicon alone, without a correction."""
    mixture = estimate_mixture(posts, Labels.given(posts), chosen, 1, Cache(), Progress())
    return Classifier(chosen.target, mixture.lexicon)


def raw_scores(fit):
    """Shuffle x learned post: VW's raw predictions, for two classes."""
    return np.where(fit.labels.values[fit.rows], 1, -1) * fit.standing.margins + 0.5 * (fit.loss == "squared")
