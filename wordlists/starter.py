"""Makes the starter: the model of a mixture that has seen the word lists and no post."""

from __future__ import annotations

from dataclasses import asdict, replace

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

# As many words as leave the lists and the starter within 30 MB.
SETTINGS = MixtureSettings(vocabulary=520_000)
# With no posts to show which languages are present, the unknown one is a stricter test of how well a text is
# spelled. It needs a long lead to win, as slang and mixed posts fit badly too. Its share is small, or it
# would pass for the home of every odd word, which would then tell nothing about the other languages.
FITS, UNKNOWN_SHARE, UNKNOWN_HANDICAP = (0.36, 0.55), 1.5e-5, 21
# Short of that lead, a bad fit only lowers the probability: see `Scoring`.
CAUTION = {"caution": 16, "caution_a_word": 0.9, "caution_not_latin": 1.6}
_PROBES = 24  # words of each list, by which two starters are compared


def make_starter(listed: Listed) -> Classifier:
    featuriser = Featuriser(FeatureSettings(), 0, alphabet())
    varieties = Varieties(listed, [], featuriser.settings)
    varieties.fits, varieties.world_shares[-1], varieties.penalty[-1] = FITS, UNKNOWN_SHARE, UNKNOWN_HANDICAP
    lexicon = export(Estimate.without_posts(varieties, SETTINGS), featuriser, ALL).lexicon
    scoring = lexicon.scoring._replace(**CAUTION)
    return Classifier(ALL, replace(lexicon, scoring=scoring, mixing=asdict(Mixing())))


def write_starter() -> bool:
    """Write the starter's file if it is stale, and say whether it was."""
    fresh = make_starter(read_lists())
    if STARTER.exists() and is_like(load_starter(), fresh):
        return False
    fresh.save(STARTER, level=9)
    return True


def is_like(shipped: Classifier, fresh: Classifier) -> bool:
    """Whether they differ only as the last bits of floats do from one processor to another."""
    old, new = shipped.model, fresh.model
    assert isinstance(old, Lexicon) and isinstance(new, Lexicon)
    constants = [
        (
            each.languages,
            each.words,
            each.scoring,
            each.tempering,
            each.mixing,
            each.featuriser.table[VERSION_AT],
        )
        for each in (old, new)
    ]
    if constants[0] != constants[1] or shipped.credits != credits():
        return False
    rng = np.random.default_rng(0)
    probes = [word for tag in VARIETIES for word in word_list(tag).draw(_PROBES, rng)]
    alike = np.isclose(old.log_odds(pack(probes)), new.log_odds(pack(probes)), atol=0.02).all(axis=1)
    return bool(alike.reshape(-1, _PROBES).mean(axis=1).min() > 0.75)
