"""The tuned constants of the correction and of the test for judges. Each run logs them."""

from __future__ import annotations

from dataclasses import dataclass


@dataclass
class JudgeConstants:
    least_score: float = 0.5
    least_accuracy: float = 0.65
    surprise: float = 0.01
    prior_answers: float = 5.0
    fewest_for_language: int = 5
    share_for_language: float = 0.05


JUDGE = JudgeConstants()
