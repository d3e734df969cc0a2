"""The tuned constants of the mixture."""

from __future__ import annotations

from dataclasses import dataclass


@dataclass(frozen=True)
class MixtureConstants:
    back_off: float = 4.0
    back_off_per_type: float = 5.0
    lengthening: float = 0.03
    list_spelling_power: float = 0.5
    corpus_spelling_weight: float = 2.0
    corpus_grams: int = 25_000
    rare_cutoff: float = 1.5
    public_rows: float = 0.0
    learned_background: float = 0.02
    unknown_coverage: float = 0.1
    unknown_penalty: float = 5.5
    unknown_fit_few: float = 0.38
    unknown_fit_many: float = 0.22
    unlisted_posts: float = 700
    borrowing_prior: float = 2000
    most_borrowing: float = 0.3
    code_prior: float = 10
    verdict_weight: float = 3.0
    newcomer: float = 0.02
    named_start: float = 0.7
    taught: float = 0.5
    vouched: float = 30
    growth: float = 1.05
    own: bool = True
    native: bool = True
    mute_unknown: bool = True
    false_friends: bool = True
    corpus_half: float = 2000
    thin_share: float = 0.7
    thin_half: float = 1000
    new_penalty: float = 3.0
    new_penalty_half: float = 5000
    shares_prior: float = 100
    flattening: float = 0.85
    rare_favour: float = 0.25
    english: float = 1.0
    evenness_all: float = 0.4
    evenness_one: float = 1.5
    prior_scale: float = 0.77
    word_scale: float = 0.62


CONSTANTS = MixtureConstants()
