"""What an author's other posts say about the language of each training post.

Each confidently classified post votes for its language, and the votes reweight the author's other posts. The
voting itself is in `classifier.authors`, which the classifier's `authors=` option uses too.

A post's *candidates* are its few likeliest *varieties* under the fitted mixture model. A variety is one way
of writing a language, so several candidates may be the same language.
"""

import numpy as np
from scipy.special import softmax

from tweetlang.classifier.authors import NONE, cast_votes, copy_keys, count_votes, reweight
from tweetlang.constants import CONSTANTS
from tweetlang.languages import UNKNOWN
from tweetlang.mixture.stage import Mixture
from tweetlang.text.tokenize import Floats


def author_factors(mixture: Mixture) -> Floats | None:
    """Return how much likelier each candidate becomes, as a post x candidate matrix.

    Returns None if no author has two posts. A held-out post receives votes but casts none.
    """
    posts, findings = mixture.posts, mixture.findings
    if posts.authors.drop_nulls().is_unique().all():
        return None
    # Rescale the log-odds from the model's inverse temperature to the one at which they are calibrated.
    scale = CONSTANTS.calibrated / mixture.lexicon.tempering.inverse_temperature
    languages, of_variety = np.unique(mixture.varieties, return_inverse=True)
    candidates, probabilities = of_variety[findings.candidates], softmax(findings.log_odds * scale, axis=1)
    # A post's confidence is the total probability of the candidates that are in its likeliest candidate's
    # language.
    likeliest = np.take_along_axis(candidates, probabilities.argmax(axis=1)[:, None], 1)
    confidence = (probabilities * (candidates == likeliest)).sum(axis=1)
    # The prior is each language's expected share of the posts. That of `und` is 0, so that it gets no votes.
    counts = np.bincount(candidates.ravel(), (probabilities * posts.weights[:, None]).ravel(), len(languages))
    prior = counts.astype(float) * (languages != UNKNOWN) / counts.sum()

    cast = np.where(posts.is_original, cast_votes(likeliest[:, 0], confidence, prior), NONE)
    votes = count_votes(posts.authors, cast, copy_keys(posts.texts, mixture.lexicon.featuriser))
    return reweight(np.ones_like(probabilities), prior, votes, candidates)
