"""Decide how far to believe a judge, without any gold labels.

A *judge* is a field, function or language model that a run asks for the languages of some posts. Each of its
answers is a *claim*: a language code such as `pt`, or a negation such as `not-pt`.

Before the first question, each post's language probabilities are frozen twice: from its text alone, and
from its text with its *context*, which is the language label that it came with and its author's other posts.
The judge is then tested in two ways.

1. The judge never sees the context. If it knows more about a post than the model reads in the text, its
   answers should side with the context where the context and the text differ. A detector that only repeats
   the model's mistakes does not. The *score* measures this.
2. Its confusion matrix is estimated by expectation-maximisation, as in Dawid and Skene's model, with the
   frozen probabilities as the prior. That gives its accuracy, and the likelihood of each answer.

A judge that passes both is learned from through those likelihoods. A judge that fails is ignored.
"""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.special import log_softmax

from tweetlang.constants import CONSTANTS
from tweetlang.labels.classes import Values, admits
from tweetlang.languages import NOT, UNKNOWN

Matrix = NDArray[np.float64]

_ITERATIONS = 30
# These two keep the score's regression finite: the first is added before taking a logarithm, and the second
# is an L2 penalty, which also gives a corpus without any context the score 0 and a large standard error.
_LEAST_PROBABILITY, _RIDGE = 1e-3, 0.1


class Beliefs(NamedTuple):
    """The frozen probabilities of each post's few likeliest classes. The matrices are post x candidate.

    The model's classes are called *varieties*. A language may have several, such as one for each script.
    """

    rows: NDArray[np.int64]  # The posts, in ascending order.
    varieties: list[str]  # The language of each variety.
    candidates: Values  # Indices into `varieties`.
    from_text: NDArray[np.floating]
    with_context: NDArray[np.floating]

    def by_language(self, rows: NDArray[np.int64]) -> tuple[list[str], Matrix, Matrix]:
        """Return the languages, and both probabilities of these posts as post x language matrices."""
        languages, columns = np.unique([*self.varieties, UNKNOWN], return_inverse=True)
        places = self.rows.searchsorted(rows)
        # `members` is (post, candidate, language) and one-hot, so each einsum sums candidates by language.
        members = np.eye(len(languages))[columns[self.candidates[places]]]
        from_text = np.einsum("pc,pcl->pl", self.from_text[places], members)
        return languages.tolist(), from_text, np.einsum("pc,pcl->pl", self.with_context[places], members)


@dataclass
class Trust:
    """The decision on a judge, after all its answers so far."""

    used: bool
    reason: str  # A sentence for the user.
    metrics: dict[str, float] = field(default_factory=dict)


def assess(
    beliefs: Beliefs, rows: NDArray[np.int64], claims: Sequence[str]
) -> tuple[Trust, Matrix, NDArray[np.bool_]]:
    """Test a judge by its answers about these posts.

    Returns the decision, a post x variety matrix of each answer's likelihood, P(answer | language), and
    whether each answer is more likely right than wrong.
    """
    languages, from_text, with_context = beliefs.by_language(rows)
    # An answer that names none of the model's languages says that the post is in some other language.
    claims = [each if each.startswith(NOT) or each in languages else UNKNOWN for each in claims]
    symbols, answers, covers, ideal = _answer_table(claims, languages)
    perfect = np.eye(len(symbols))[ideal]  # A perfect judge's confusion matrix, as language x answer.
    score, error = _context_score(from_text @ perfect, with_context @ perfect, answers)

    # The context is overconfident where an author's posts share one code, which would make even a perfect
    # judge look wrong. So in the prior it gets only the weight that the answers support. The prior is then
    # mixed with a little of a uniform distribution, so that the model can be plainly wrong.
    weight = np.clip(score, 0, 1)
    prior = _normalised(from_text ** (1 - weight) * with_context**weight + 1e-30)
    prior = (1 - CONSTANTS.surprise) * prior + CONSTANTS.surprise * _plausible(prior, covers[:, answers])
    likelihood = _answer_likelihoods(prior, answers, perfect)
    posterior = _normalised(prior * likelihood)
    # An answer's `rightness` is the posterior probability of the languages that it allows.
    is_right = np.array([admits(each, languages) for each in symbols])[answers]
    rightness = (posterior * is_right).sum(axis=1)
    is_confirmed = score >= max(CONSTANTS.passing_score, CONSTANTS.reliable_errors * error)
    if is_confirmed and rightness.mean() >= CONSTANTS.reliable_accuracy:
        # This judge is accurate, and knows something that the model does not. Where the two disagree, the
        # model is more likely overconfident than the judge wrong. So the estimated likelihoods are replaced
        # by those of an almost perfect judge. A likelihood above a half is kept: it means that the judge
        # usually gives this answer for that language, as when it calls all Galician Portuguese.
        floor = np.where(likelihood > 0.5, likelihood, CONSTANTS.surprise)
        likelihood = np.maximum(covers.T[answers], floor)

    by_variety = likelihood[:, [languages.index(each) for each in beliefs.varieties]]
    return _decide(score, error, float(rightness.mean())), by_variety, rightness > 0.5


def new_languages(claims: Sequence[str], known: Sequence[str]) -> list[str]:
    """Return the languages that the model lacks and that the judge names too often for a stray answer."""
    least = max(CONSTANTS.fewest_for_language, CONSTANTS.share_for_language * len(claims))
    named = Counter(each for each in claims if not each.startswith(NOT))
    return sorted(each for each, count in named.items() if count >= least and not admits(each, known).any())


def is_borne_out(beliefs: Beliefs, rows: NDArray[np.int64], language: str) -> bool:
    """Tell whether the posts that started a new language look like each other more than like any other.

    Each post's probabilities leave its own words out, so this fails for a name given to unrelated posts.
    """
    languages, _, with_context = beliefs.by_language(rows)
    return language in languages and with_context[:, languages.index(language)].mean() > 0.5


def _decide(score: float, error: float, accuracy: float) -> Trust:
    """Decide on a judge. The less its score speaks for it, the more accurate it has to be."""
    # Both passing and failing allow for the standard error, so a judge may do neither.
    passes, fails = score >= max(CONSTANTS.passing_score, 2 * error), score + error < CONSTANTS.failing_score
    used = not fails and accuracy >= CONSTANTS.least_accuracy - CONSTANTS.score_credit * max(score - error, 0)
    figure = f"score {score:.2f} ± {error:.2f}, where a judge that knows nothing new scores 0"
    if passes and used:
        reason = f"the posts' codes and authors bear its answers out ({figure})"
    elif used:
        reason = "its answers are plausible, though the posts' codes and authors cannot confirm them"
    elif fails:
        reason = f"the posts' codes and authors do not bear its answers out ({figure})"
    else:
        reason = "too many of its answers name languages that the model finds unlikely"
    sentence = f"The judge {'was' if used else 'was not'} used: {reason}."
    metrics = {"judge_score": score, "judge_score_error": error}
    return Trust(used, sentence + " To override this, set relabel.trust=always." * (not used), metrics)


def _answer_table(
    claims: Sequence[str], languages: list[str]
) -> tuple[list[str], NDArray[np.int64], Matrix, NDArray[np.int64]]:
    """Number the possible answers.

    There are four results:

    - `symbols`, the possible answers: each language, and each negation that the judge used;
    - the number of each post's answer among them;
    - `covers`, a language x symbol matrix that says whether the answer is true of a post in that language;
    - `ideal`, the answer that a perfect judge who words its answers in this way gives for each language.
    """
    counts = Counter(claims)
    negations = [each for each, _ in counts.most_common() if each.startswith(NOT)]
    symbols = [*languages, *negations]
    covers = np.column_stack([np.eye(len(languages)), *(admits(each, languages) for each in negations)])
    used = np.array([counts[each] for each in symbols])
    # Of the answers that are true of a language, take the one that the judge gave most often. The language's
    # own code wins a tie.
    ideal = (covers * (used + 0.5 * np.eye(*covers.shape))).argmax(axis=1)
    return symbols, np.array([*map(symbols.index, claims)]), covers, ideal


def _context_score(
    from_text: Matrix, with_context: Matrix, answers: NDArray[np.int64]
) -> tuple[float, float]:
    """Return how far the answers follow the context, and the standard error of that.

    Both matrices are post x possible answer, and hold the probability that a perfect judge gives that answer.
    A conditional logit model (a softmax regression) predicts the actual answers from two features: the
    log-probability from the text, and the change that the context makes to it. The score is the weight of the
    second. Each answer also has an intercept, so a judge's liking for one language does not count.
    """
    from scipy.optimize import minimize  # It is slow to import, and only a run with a judge needs it.

    used, columns = np.unique(answers, return_inverse=True)
    if len(used) == 1:
        return 0.0, 0.0
    text, both = (np.log(each[:, used] + _LEAST_PROBABILITY) for each in (from_text, with_context))
    features, given = np.dstack([both - text, text]), np.eye(len(used))[columns]

    def loss(weights: Matrix) -> tuple[float, Matrix]:
        """Return the penalised negative log-likelihood and its gradient. The intercepts come last."""
        predicted = log_softmax(features @ weights[:2] + weights[2:], axis=1)
        residuals = np.exp(predicted) - given
        gradient = np.r_[np.tensordot(residuals, features), residuals.sum(axis=0)]
        return _RIDGE * weights @ weights / 2 - (predicted * given).sum(), _RIDGE * weights + gradient

    best = minimize(loss, np.zeros(2 + len(used)), jac=True, method="L-BFGS-B")
    # The standard error comes from the profile likelihood: fix the score some way lower, which for a passing
    # judge is at 0, fit the other weights again, and see how much the loss rises.
    step = max(score := float(best.x[0]), CONSTANTS.passing_score)
    bounds = [(score - step, score - step), *[(None, None)] * (1 + len(used))]
    rise = minimize(loss, best.x, jac=True, method="L-BFGS-B", bounds=bounds).fun - best.fun
    return score, float(step / np.sqrt(2 * max(rise, 1e-9)))


def _plausible(probabilities: Matrix, named: Matrix) -> Matrix:
    """Return a uniform distribution over the languages that the model expects here, or the judge names."""
    return _normalised(1.0 * ((probabilities.sum(axis=0) > 1) | named.any(axis=1)) + 1e-9)


def _answer_likelihoods(prior: Matrix, answers: NDArray[np.int64], perfect: Matrix) -> Matrix:
    """Estimate the judge's confusion matrix, and return P(answer | language) as a post x language matrix.

    Each row of the confusion matrix is shrunk towards a simpler judge, who is right with some probability
    (`skill`) and otherwise guesses. An answer is left out of the counts that explain it. `perfect` is the
    confusion matrix of a perfect judge, as language x answer.
    """
    # `given` is (post, possible answer) and one-hot. `if_right` is (post, language): whether a perfect judge
    # would give the post's answer. `if_guessing` is (post, 1): the answer's overall frequency.
    given = np.eye(perfect.shape[1])[answers]
    if_right, if_guessing = perfect.T[answers], given.mean(axis=0)[answers, None]
    # First fit the simpler judge's one parameter by EM.
    support, skill = (prior * if_right).sum(axis=1, keepdims=True), 0.5
    for _ in range(10 * _ITERATIONS):
        skill = float(np.mean(skill * support / (skill * support + (1 - skill) * if_guessing)))
    likelihood = simple = skill * if_right + (1 - skill) * if_guessing + 1e-9
    # Then fit the whole confusion matrix by EM, with the simpler judge as pseudo-counts.
    for _ in range(_ITERATIONS):
        posterior = _normalised(prior * likelihood)
        # Both are (post, language): the expected number of other posts in that language, first among those
        # with the same answer, and then among all.
        same_answer = (given.T @ posterior)[answers] - posterior
        any_answer = posterior.sum(axis=0) - posterior
        likelihood = (same_answer + CONSTANTS.prior_answers * simple) / (any_answer + CONSTANTS.prior_answers)
    return likelihood


def _normalised(weights: Matrix) -> Matrix:
    """Divide each row by its sum."""
    return weights / weights.sum(axis=-1, keepdims=True)
