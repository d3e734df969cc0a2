"""The tuned constants of training, which every run logs under `constants.*`.

Training has three parts. The *mixture* is a naive Bayes mixture model, fitted by expectation-maximisation
(EM), whose compiled tables are the *lexicon*. The *correction* is a linear model that is learned on top of
the lexicon. A *judge* is a field, function or language model that is asked for some posts' languages.

A *variety* is one way of writing a language, and *spelling* is its character n-gram model. A post's *code* is
the language field that it came with, and a *verdict* is a reviewer's statement of its language. A *full* word
list covers most running words of its language, and a *thin* one does not.

A comment ends with the result of an ablation: "At 0: africa +0.4" means that with the constant at 0, the
error on the `africa` set rises by 0.4 points. The other test sets are `iberia`, `twitter2015`, `umass`,
`languages`, `short` and `social`: see docs/accuracy.md and docs/languages.md. "Teaching" is the F1, in
points, of a language whose word list is removed and which is given 20 examples, so there a fall is worse.

A smoothing prior has no neutral value, and so no figure. Limits on time and memory stand beside the code
that they limit. The constants that classifying needs, such as those of spans, are stored in each model file.
"""

from dataclasses import dataclass


@dataclass(frozen=True)
class Calibration:
    """How a lexicon's priors and confidence are set for the task that it will serve."""

    evenness: float  # The default for `mixture.evenness`.
    prior_scale: float  # A factor for the log-probabilities of the varieties.
    word_scale: float  # A factor for the evidence of the words.
    english_spelled: float  # Log-odds that are added for English, for each word that has no row.


@dataclass(frozen=True)
class Constants:
    """Every tuned number of the mixture, the correction and the test of a judge."""

    # Spelling.
    back_off: float = 4.0  # Pseudo-counts for the next shorter history: a smoothing prior.
    back_off_per_type: float = 5.0  # More for each distinct letter that followed it. At 0: africa +0.4.
    # The probability that a letter is doubled for emphasis.
    # With this and `unknown_coverage` at 0: iberia's labels +0.5.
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
    # The weight of a post with a verdict, in the word counts and in the correction, where others have 1.
    # At 1: teaching -1 to -7, and iberia with a judge +0.3.
    verdict_weight: float = 3.0
    growth: float = 1.05  # EM goes on while such a variety grows by this factor. Without: teaching -2.
    unlisted_posts: float = 700  # Their posts in a million of the world's: a smoothing prior.

    # The unknown variety, which is the catch-all for the languages that the model lacks.
    # The share of its words that are in some list. At 0: iberia's labels +0.2.
    unknown_coverage: float = 0.1
    # Log-odds against it. At 0, and with the two scales of `for_all` at 1: twitter2015 +1.6, africa +1.1.
    unknown_penalty: float = 5.5
    # It gives each letter at least this fraction of the highest probability that any variety gives it, and so
    # wins the texts that fit no language. The fraction is interpolated between these two, which hold for a
    # model of 100 and of 350 word lists. With both at 0.22: teaching -4, and no post of a language without a
    # list is labelled `und`, where 63% are.
    unknown_fits: tuple[float, float] = (0.38, 0.22)

    # EM.
    borrowing_prior: float = 2000  # Pseudo-words for `mixture.borrowing`. If fixed: africa +0.5.
    most_borrowing: float = 0.3  # The highest rate of borrowed words. At 1: spans after training +0.3.
    code_prior: float = 10  # Pseudo-posts for P(variety | code): a smoothing prior.
    shares_prior: float = 100  # Pseudo-posts for the world's shares: a smoothing prior.
    # Words are not independent, so a post's evidence is scaled by `inverse_temperature / words ** power`.
    inverse_temperature: float = 1.35  # At 1: `short` +2.9.
    length_power: float = 0.28  # At 0, and with the above at 1: iberia +0.6.

    # The lexicon.
    world_share_power: float = 0.85  # It flattens the world's shares in the prior. At 1: `short` +1.4.
    # Words compete for rows by their variety's share to this power. At 1: `social` +2.0, iberia -0.2.
    row_share_power: float = 0.25
    # The calibration of a model that names every language. A rare language must not take the short posts of a
    # common one, so the prior stays near the corpus's. With every `english_spelled` at 0: `languages` +0.3.
    for_all: Calibration = Calibration(evenness=0.4, prior_scale=0.8, word_scale=0.645, english_spelled=-1)
    # That of a model of one language against the rest. Any other language is then as good an answer as the
    # right one, so the prior can be more even. With `word_scale` at 1: English on twitter2015 +0.1.
    for_one: Calibration = Calibration(evenness=1.5, prior_scale=1.0, word_scale=0.85, english_spelled=-2)
    # That of the model that ships with the package, which has seen no posts.
    for_starter: Calibration = Calibration(evenness=0.0, prior_scale=0.95, word_scale=0.82, english_spelled=0)

    # The correction.
    # Every feature's value is multiplied by this, which acts as the learning rate. At 0: africa +0.7.
    step: float = 0.015
    # A whole word's value is this times `features.word_weight`. At 1.5: africa +0.1.
    word_value: float = 0.75
    # No training example is made where the label already leads the other language by this many log-odds.
    # Without that limit: africa's labels +0.2.
    settled: float = 6.0
    # The standard errors by which a stronger correction must be better than a weaker one.
    # With this and `least_gain` at 0: iberia +0.1.
    caution: float = 0.5
    # The codes count in favour of a correction only if it raises their log-likelihood by this much for each
    # error that the lexicon alone expects to make. At 0: `languages` +0.2, `short` +1.0, umass +0.1.
    least_gain: float = 0.05
    # The inverse temperature at which word scores are calibrated. Uncalibrated: africa with target=pcm +0.5.
    calibrated: float = 0.84
    noise_prior: float = 2.0  # Pseudo-posts for P(code | variety): a smoothing prior.

    # The test of a judge (`method/trust.py`). Without it, a detector as the judge costs africa up to 0.9.
    # A judge's *score* says how well its answers follow the evidence that it cannot see, which is the posts'
    # codes and authors. It is 0 for a judge that knows no more than the model, and up to 1 for a perfect one.
    # A score passes if it reaches the first limit, and fails if it is a standard error below the second.
    passing_score: float = 0.25
    failing_score: float = 0.3
    # A judge that has not failed is used if its estimated accuracy is at least
    # `least_accuracy - score_credit * (score - standard error)`.
    least_accuracy: float = 0.77
    score_credit: float = 0.5
    # A judge's answers overrule the model if its score passes, is this many standard errors above 0, and its
    # accuracy is at least the second figure. Without that: iberia's labels +0.3.
    reliable_errors: float = 5.5
    reliable_accuracy: float = 0.8
    # The probability that a post is in a language that the model, a verdict or the prefilter rules out.
    surprise: float = 0.01
    prior_answers: float = 5.0  # Pseudo-answers for each row of its confusion matrix: a smoothing prior.
    # This many answers, and this share of all, must name a language for the judge to introduce it.
    fewest_for_language: int = 5
    share_for_language: float = 0.05


CONSTANTS = Constants()
