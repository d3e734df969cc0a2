"""The tuned constants of the correction and of the test for judges. Each run logs them."""

from __future__ import annotations

from dataclasses import dataclass


@dataclass(frozen=True)
class Pace:
    """How quickly one part of the correction is learned. VW's steps grow with a feature's value."""

    step: float  # the value of an n-gram feature
    bias_step: float  # the value of the bias feature
    passes: int


@dataclass
class CorrectionConstants:
    from_labels: Pace = Pace(step=0.015, bias_step=0.015, passes=1)
    from_verdicts: Pace = Pace(step=0.005, bias_step=0.15, passes=4)
    verdict_weight: float = 3.0
    caution: float = 0.5
    worthwhile: float = 0.12
    anchor: float = 0.02
    calibrated: float = 0.84
    code_prior: float = 2.0
    slip: float = 0.01
    settled: float = 6.0
    overrule: bool = False


@dataclass
class JudgeConstants:
    least_score: float = 0.5
    least_accuracy: float = 0.65
    surprise: float = 0.01
    prior_answers: float = 5.0
    fewest_for_language: int = 5
    share_for_language: float = 0.05


CORRECTION, JUDGE = CorrectionConstants(), JudgeConstants()
