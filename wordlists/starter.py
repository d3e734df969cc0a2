"""Makes the starter: the model of a mixture that has seen the word lists and no post."""

from __future__ import annotations

from dataclasses import replace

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

SETTINGS = MixtureSettings(borrowing=0.04, vocabulary=490_000)
# With no posts to show which languages are present, the unknown one is a stricter test of how well a text is
# spelled. It needs a long lead to win, as slang and mixed posts fit badly too.
FITS, UNKNOWN_HANDICAP = 0.36, 18
CAUTION = 16  # short of that lead, a bad fit only lowers the probability: see `Scoring`


def make_starter(listed: Listed, settings: MixtureSettings = SETTINGS) -> Classifier:
    featuriser = Featuriser(FeatureSettings(), 0, alphabet())
    no_words = tokenise([], featuriser)[1]
    varieties = Varieties(listed, [], no_words, np.zeros(0, np.float32))
    varieties.fits, varieties.handicap[-1] = FITS, UNKNOWN_HANDICAP
    counts, posts = csr_array((0, len(varieties)), dtype=np.float32), np.zeros(len(varieties))
    borrowing = np.full(len(varieties), settings.borrowing, np.float32)
    estimate = Estimate(varieties, no_words, np.zeros(0, bool), counts, posts, borrowing, settings)
    lexicon = export(estimate, featuriser, settings, ALL).lexicon
    return Classifier(ALL, replace(lexicon, scoring=lexicon.scoring._replace(caution=CAUTION)))
