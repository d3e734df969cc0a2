"""The tuned constants of the mixture, which every run logs.

A comment ends with the result of an ablation: how a benchmark changes when the constant is neutralised, alone
or with one or two others. So "At 0: africa +0.4" means that with the constant at 0, the error on the `africa`
benchmark rises by 0.4 points. Errors are those of the compiled mixture (the *lexicon*), before a linear model
corrects it. "Teaching" is the F1, in points, of a language whose word list is removed and which is given 20
examples. There is no figure for a smoothing prior, which has no neutral value, nor for the few constants that
were not ablated. Limits on time and memory stand beside the code that they limit.

A *variety* is one way of writing a language, and *spelling* is its character n-gram model. A post's *code* is
the language field that it came with, and a *verdict* is a reviewer's statement of its language.
"""

from __future__ import annotations

from dataclasses import dataclass


@dataclass(frozen=True)
class Calibration:
    """How a lexicon's priors and confidence are set for the task that it will serve."""

    evenness: float  # The default for `mixture.evenness`.
    prior_scale: float  # A factor for the log-probabilities of the varieties.
    word_scale: float  # A factor for the evidence of the words.
    english: float  # Log-odds that are added for English once,
    english_spelled: float  # and for each word that has no row.


@dataclass(frozen=True)
class MixtureConstants:
    """A *full* list covers most running words of its language, and a *thin* one does not."""

    # Spelling.
    back_off: float = 4.0  # Pseudo-counts for the next shorter history: a smoothing prior.
    back_off_per_type: float = 5.0  # More for each distinct letter that followed it. At 0: africa +0.4.
    # The probability that a letter is doubled for emphasis. See `unknown_coverage`.
    lengthening: float = 0.03
    # A listed word's n-grams are weighted by its frequency to this power. At 0: iberia +0.1, africa -0.1.
    list_spelling_power: float = 0.5
    # In the n-gram counts, a word of the corpus weighs as much as this many listed ones. At 1: teaching -11.
    corpus_spelling_weight: float = 2.0

    # The interpolation of the corpus's word counts with the lists. The corpus's weight grows with a variety's
    # number of words, and is half its limit at `full_list_words` or `thin_list_words`.
    thin_corpus_share: float = 0.7  # `mixture.corpus_share` for a thin list or none. At 0.4: africa +0.2.
    full_list_words: float = 2000  # A smoothing prior.
    thin_list_words: float = 1000  # At 2,000: teaching -2.

    # Varieties without a list.
    learned_background: float = 0.02  # They start with this share of an average list. At 1: teaching -83.
    new_share: float = 0.02  # Their share of the posts in the first iteration. At 0: teaching -7.
    new_penalty: float = 3.0  # Log-odds against them. At 0: teaching -12 for one language, +10 for another.
    new_penalty_words: float = 5000  # Half of that penalty is left at so many words.
    taught_penalty: float = 0.5  # The share of it for a variety that a person vouches for. At 1: teaching -4.
    # The weight in the word counts of a post with a verdict, where others have 1. At 1: teaching -1 to -7.
    verdict_weight: float = 3.0
    growth: float = 1.05  # EM goes on while such a variety grows by this factor. Without: teaching -2.
    unlisted_posts: float = 700  # Their posts in a million of the world's: a smoothing prior.

    # The unknown variety.
    # The share of its words that are in some list. With this and `lengthening` at 0: iberia's labels +0.5.
    unknown_coverage: float = 0.1
    # Log-odds against it. At 0, and with the two scales of `for_all` at 1: twitter2015 +1.6, africa +1.1.
    unknown_penalty: float = 5.5
    unknown_fits: tuple[float, float] = (0.38, 0.22)  # See `Speller.fit_unknown`; for 100 and 350 lists.

    # EM.
    borrowing_prior: float = 2000  # Pseudo-words for `mixture.borrowing`. If fixed: africa +0.5.
    code_prior: float = 10  # Pseudo-posts for P(variety | code): a smoothing prior.
    # With one target, a factor for `mixture.code_trust` in EM. At 1: the stream's wrong labels found -0.3.
    code_trust_for_one: float = 0.55
    shares_prior: float = 100  # Pseudo-posts for the world's shares: a smoothing prior.
    # Words are not independent, so a post's evidence is scaled by `inverse_temperature / words ** power`.
    inverse_temperature: float = 1.35
    length_power: float = 0.28

    # The lexicon.
    world_share_power: float = 0.85  # It flattens the world's shares in the prior. At 1: world/short +1.4.
    row_share_power: float = 0.25  # Words compete for rows by their variety's share to this power.
    # Among all languages, a rare one must not take the short posts of a common one. Against one target, any
    # other language is as good an answer as the right one. Without the terms for English: umass +0.2.
    for_all: Calibration = Calibration(0.4, 0.77, 0.62, 0, -1)
    for_one: Calibration = Calibration(1.5, 1.0, 1.0, 0.25, -2)
    for_starter: Calibration = Calibration(0.0, 0.95, 0.82, 0, 0)


CONSTANTS = MixtureConstants()
