"""Compiles the word lists into the starter model, `tweetlang/starter.npz`.

The *starter* is the classifier that ships with tweetlang. Training fits a naive Bayes *mixture* model to word
lists and posts, and compiles it into tables of log-odds, the *lexicon*. The starter is made in the same way,
but without any posts. It differs only in how it treats a text that fits no list.

The mixture has a component, called a *variety*, for each word list, and one more for unknown languages.
"""

from __future__ import annotations

from dataclasses import asdict, replace
from operator import attrgetter

import numpy as np

from tweetlang.classifier import Classifier
from tweetlang.classifier.code_switching import Mixing
from tweetlang.classifier.lexicon import Lexicon
from tweetlang.languages import ALL, credits
from tweetlang.languages.lists import word_list
from tweetlang.languages.table import VARIETIES
from tweetlang.mixture.estimate import Estimate
from tweetlang.mixture.export import export
from tweetlang.mixture.listed import Listed, read_lists
from tweetlang.mixture.varieties import Varieties
from tweetlang.settings import FeatureSettings, MixtureSettings
from tweetlang.starter import STARTER, load_starter
from tweetlang.text.alphabet import VERSION_AT, alphabet
from tweetlang.text.batch import pack
from tweetlang.text.features import Featuriser

# The vocabulary is limited because the lists and the starter must stay within 30 MB together.
SETTINGS = MixtureSettings(vocabulary=520_000)

# The mixture's last variety stands for any unknown language. It gives each letter a fixed fraction of the
# highest probability that any list gives it, so it wins a text whose spelling fits no list. The fractions are
# for Latin letters and for other scripts. They are higher than in training, where posts show which languages
# are present.
UNKNOWN_FITS = 0.36, 0.55
# Slang and mixed posts fit badly too, so the unknown language must lead by this many log-odds to be the
# answer.
UNKNOWN_PENALTY = 21
# Its share is kept small. Otherwise it would explain every odd word as borrowed from it, and such words would
# no longer be evidence for any listed language.
UNKNOWN_SHARE = 1.5e-5
# A smaller lead of the unknown language only lowers the answer's probability. `Scoring` describes these
# fields.
CAUTION = {"caution": 16, "caution_a_word": 0.9, "caution_not_latin": 1.6}
_PROBES = 24  # the number of words from each list on which two starters are compared


def make_starter(listed: Listed) -> Classifier:
    """Return the model of the given lists alone."""
    featuriser = Featuriser(FeatureSettings(), 0, alphabet())
    varieties = Varieties(listed, [], featuriser.settings)
    varieties.fits = UNKNOWN_FITS
    varieties.world_shares[-1], varieties.penalty[-1] = UNKNOWN_SHARE, UNKNOWN_PENALTY
    lexicon = export(Estimate.without_posts(varieties, SETTINGS), featuriser, ALL).lexicon
    scoring = lexicon.scoring._replace(**CAUTION)
    return Classifier(ALL, replace(lexicon, scoring=scoring, mixing=asdict(Mixing())))


def write_starter() -> bool:
    """Write the starter's file if it is out of date, and return whether it was."""
    fresh = make_starter(read_lists())
    if STARTER.exists() and is_like(load_starter(), fresh):
        return False
    fresh.save(STARTER, level=9)
    return True


def is_like(shipped: Classifier, fresh: Classifier) -> bool:
    """Return whether two starters are the same, apart from rounding that differs between processors.

    Their constants and credits must be equal, and they must score most of a sample of each list's words
    alike.
    """
    old, new = shipped.model, fresh.model
    assert isinstance(old, Lexicon) and isinstance(new, Lexicon)
    constants = attrgetter("languages", "words", "scoring", "tempering", "mixing")
    same_tokeniser = old.featuriser.table[VERSION_AT] == new.featuriser.table[VERSION_AT]
    if constants(old) != constants(new) or not same_tokeniser or shipped.credits != credits():
        return False
    rng = np.random.default_rng(0)
    probes = [word for tag in VARIETIES for word in word_list(tag).draw(_PROBES, rng)]
    alike = np.isclose(old.log_odds(pack(probes)), new.log_odds(pack(probes)), atol=0.02).all(axis=1)
    return bool(alike.reshape(-1, _PROBES).mean(axis=1).min() > 0.75)
