"""The tuned constants of the correction and of the test for judges. Each run logs them.

The *correction* is a linear model that is learned on top of the word and n-gram scores. A *judge* is a field,
function or language model that is asked for some posts' languages, and a *verdict* is such an answer, or the
user's. A post's *code* is the language field that it came with.

A comment ends with the result of an ablation: "0.2 on iberia" means that switching the constant off added 0.2
points of error on the `iberia` data set. The sets are those of docs/accuracy.md.
"""

from __future__ import annotations

from dataclasses import dataclass


@dataclass
class CorrectionConstants:
    """See `lexicon_learner` and `codes`."""

    # The learning rate, given as the value of an n-gram feature. With none, africa is 0.9 worse.
    step: float = 0.015
    # No pairwise training example is made where the label already leads the other language by this many
    # log-odds: 0.2 on africa's labels.
    settled: float = 6.0
    # The importance of a judged post, where another has 1: 0.1 on africa and 0.3 on iberia, with a judge.
    verdict_weight: float = 3.0
    # The standard errors by which a stronger correction must be better than a weaker one: 0.2 on iberia.
    caution: float = 0.5
    # The weight of the cross-entropy penalty for changing the predictions of unjudged posts: 0.2 on iberia.
    anchor: float = 0.02
    # The inverse temperature at which word scores are calibrated: 0.5 on africa with target=pcm.
    calibrated: float = 0.84
    # The weight, in posts, of the prior on P(code | language): 0.1 on africa's labels.
    code_prior: float = 2.0


@dataclass
class JudgeConstants:
    """See `method.trust`. Accepting every judge lets a detector add up to 0.9 on africa and 0.4 on iberia."""

    # A judge's score passes if it is a standard error above the first, and fails if one below the second.
    passing_score: float = 0.4
    failing_score: float = 0.3
    # The estimated accuracy that a judge needs, and how far that falls for each point of its score.
    least_accuracy: float = 0.77
    score_credit: float = 0.25
    # From this accuracy on, a judge that passes overrules the model: 0.3 on iberia's labels.
    reliable_accuracy: float = 0.87
    # The probability that a post is in a language that the model, a verdict or the prefilter rules out.
    surprise: float = 0.01
    # The weight, in answers, of the prior on each row of the confusion matrix.
    prior_answers: float = 5.0
    # This many answers, and this share of all, must name a language for the judge to introduce it.
    fewest_for_language: int = 5
    share_for_language: float = 0.05


CORRECTION, JUDGE = CorrectionConstants(), JudgeConstants()
