"""Makes the starter: the model of a mixture that has seen the word lists and no post."""

from __future__ import annotations

import numpy as np
from scipy.sparse import csr_array

from tweetlang.classifier import Classifier
from tweetlang.languages import ALL
from tweetlang.mixture.estimate import Estimate
from tweetlang.mixture.export import export
from tweetlang.mixture.listed import Listed
from tweetlang.mixture.varieties import Varieties
from tweetlang.settings import FeatureSettings, MixtureSettings
from tweetlang.text.alphabet import alphabet
from tweetlang.text.features import Featuriser
from tweetlang.text.vocabulary import tokenise

SETTINGS = MixtureSettings(borrowing=0.04, vocabulary=500_000)


def make_starter(listed: Listed, settings: MixtureSettings = SETTINGS) -> Classifier:
    featuriser = Featuriser(FeatureSettings(), 0, alphabet())
    no_words = tokenise([], featuriser)[1]
    varieties = Varieties(listed, [], no_words, np.zeros(0, np.float32))
    counts, posts = csr_array((0, len(varieties)), dtype=np.float32), np.zeros(len(varieties))
    borrowing = np.full(len(varieties), settings.borrowing, np.float32)
    estimate = Estimate(varieties, no_words, np.zeros(0, bool), counts, posts, borrowing, settings)
    return Classifier(ALL, export(estimate, featuriser, settings, ALL).lexicon)
