"""The default learner's model: the mixture's lexicon, with the linear corrections that were learned on top.

The *lexicon* holds each word's and character n-gram's log-odds for every *variety*, which is one way of
writing a language. A training post is scored only for its few likeliest varieties, its *candidates*. Its
*context* is what is known apart from its text, such as its language field and its author (see `context.py`).

The *mixture* is the naive Bayes mixture model that the lexicon was compiled from. A *correction* is a linear
model whose scores are added to the lexicon's. One is trained for each cross-validation fold of the posts.
"""

from collections import Counter
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import polars as pl
from numpy.typing import NDArray
from scipy.sparse import csr_array

from tweetlang.classifier import Classifier
from tweetlang.classifier.lexicon import Lexicon
from tweetlang.labels.classes import Values
from tweetlang.labels.memory import Memory
from tweetlang.languages import UNKNOWN
from tweetlang.languages.table import is_listed
from tweetlang.learner.context import Context
from tweetlang.learner.correction import Correction, Features
from tweetlang.text.batch import chunks
from tweetlang.text.tokenize import Floats

FEWEST_POSTS = 10  # A language with fewer posts is neither corrected nor reported as learned.


@dataclass(eq=False)
class CorrectedLexicon:
    """A lexicon with one correction for each fold. The matrices are (training post, candidate)."""

    context: Context
    rows: NDArray[np.int64]  # The training posts, in ascending order.
    corrections: list[Correction]
    strength: float  # The multiple of the learned weights that held-out folds chose, or 0 for none.
    code_trust: float  # The power to which the likelihood of a post's language field is raised.
    candidates: Values  # Indices of the mixture's varieties.
    targets: Floats  # The probabilities that the corrections were trained towards.
    in_sample: list[Floats]  # The probabilities from the text alone, by each correction.
    log_odds: Floats  # From the text alone, by the correction that did not train on the post.
    posterior: Floats  # The probabilities from `log_odds` and the context.

    @cached_property
    def classifier(self) -> Classifier:
        """The lexicon with the mean of the corrections compiled into it."""
        mixture = self.context.mixture
        lexicon = self._average.compiled_into(mixture.lexicon, mixture.words, mixture.grams)
        return Classifier(mixture.posts.target, lexicon, learned=_learned(lexicon, mixture.posts.memory))

    def answers(self, texts: pl.Series) -> Values:
        """Return the (correction, text) predicted classes."""
        lexicon, first = self.context.mixture.lexicon, self.corrections[0]
        # `odds` is (variety, text), and each correction multiplies it by its `factors`. A class's odds are
        # the sum over its varieties.
        odds = np.exp(np.concatenate([lexicon.log_odds(packed) for packed in chunks(texts)]).T, order="C")
        features, columns = Features.of(texts, lexicon, first.keys), first.columns(lexicon.languages)
        factors = (np.exp(features.scores(each.weights).clip(-30, 30)).T for each in self.corrections)
        used = np.unique(classes := self.context.posts.classes.of(lexicon.languages))
        members = csr_array(used[:, None] == classes)  # (used class, variety)
        return np.stack([used[(members @ (odds * each[columns])).argmax(axis=0)] for each in factors])

    def posterior_of(self, rows: NDArray[np.int64]) -> tuple[Values, Floats]:
        """Return the candidates and their probabilities for any of the posts, whether trained on or not."""
        mixture, average = self.context.mixture, self._average
        evidence, log_odds = self.context.of(rows), mixture.findings.log_odds[rows]
        # A training post keeps its out-of-fold log-odds. Any other is scored with the mean correction.
        is_new = ~np.isin(rows, self.rows, assume_unique=True)
        log_odds[~is_new] = self.log_odds[self.rows.searchsorted(rows[~is_new])]
        if is_new.any() and average.weights.any():
            features = Features.of(mixture.posts.texts.gather(rows[is_new]), mixture.lexicon, average.keys)
            columns = average.columns(mixture.varieties)[evidence.candidates[is_new]]
            log_odds[is_new] += np.take_along_axis(features.scores(average.weights), columns, 1)
        return evidence.candidates, evidence.posterior(log_odds, self.code_trust)

    @cached_property
    def _average(self) -> Correction:
        """The correction whose weights are the mean of the folds' weights."""
        weights = np.mean([each.weights for each in self.corrections], axis=0)
        return replace(self.corrections[0], weights=weights)


def _learned(lexicon: Lexicon, memory: Memory) -> dict[str, int]:
    """Count the training posts of each language that the user's data taught."""
    posts: Counter[str] = Counter()
    for language, count in zip(lexicon.languages, lexicon.posts.tolist(), strict=True):
        posts[language] += round(count)
    del posts[UNKNOWN]
    return {
        code: count
        for code, count in posts.most_common()
        if count >= FEWEST_POSTS or code in memory.taught or not is_listed(code)
    }
