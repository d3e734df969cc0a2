"""Turns the fitted mixture's posteriors over varieties into a label for each post.

A label is a *class*: a language with `target=all`, and otherwise the target or not. Class 0 stands for every
language that has no class of its own. See `labels/classes.py`.

A *variety* is one way of writing a language. A post's *code* is the language field that it came with. A
*verdict* (a reviewer's statement) or the *prefilter* (a check of script or characters) may rule languages
out.
"""

from typing import NamedTuple

import numpy as np
import polars as pl

from tweetlang.labels.classes import UNLABELLED, Values
from tweetlang.labels.posts import Posts
from tweetlang.mixture.em import MixtureModel, Posteriors, softmax
from tweetlang.mixture.expectation import Matrix
from tweetlang.runtime.columns import join
from tweetlang.text.tokenize import Floats

CANDIDATES = 6  # The linear model that corrects the mixture chooses among this many varieties for each post.


class Findings(NamedTuple):
    """What the mixture concludes about the posts. Each array is (post,) unless noted."""

    values: Values  # The label.
    # max(2 * P - 1, 0), where P is the total probability of the likeliest class and its close relatives.
    certainty: Floats
    unreviewed: Values  # The label that the post would get without verdicts and the prefilter.
    other_varieties: Values  # The likeliest variety among those of class 0.
    wrong_class: Floats  # The probability that the post's code rules out its true class.
    wrong_language: Floats  # The probability that the code rules out its true language.
    candidates: Values  # (post, candidate): the likeliest varieties, in order.
    log_odds: Matrix  # (post, candidate): the leave-one-out estimate of the exported model's scores.


def label_posts(
    model: MixtureModel, posts: Posts, limits: pl.Series, prior: Floats, word_scale: float
) -> Findings:
    """Give every post its likeliest class.

    `limits` are the languages that verdicts and the prefilter allow for each post. The model was fitted under
    the same limits, so here they only stop a post from keeping a code that they rule out.

    `Findings.log_odds` imitates a lexicon that has the log-probability `prior` for each variety, and weighs
    the words `word_scale` times as much as the mixture does.
    """
    classes, data = posts.classes, model.data
    class_of = classes.of(model.varieties.languages)
    # Only the classes of the mixture's varieties can be chosen. With one target, 0 and 1 are the two classes,
    # and both are needed even if one has no variety.
    used = np.union1d(class_of, [0, 1])
    members = (class_of[:, None] == used).astype(np.float32)  # (variety, used class)
    # (code, class): whether the code allows the class. Row 0 is for a post without a code, and allows all.
    admitted = classes.table_for(posts.codes)[1]
    # The label that each post's code gives, or UNLABELLED where the limits rule that label out.
    within_limits = np.where(classes.contradict(limits, posts.given), np.int16(UNLABELLED), posts.given)

    def choose(probabilities: Matrix, given: Values) -> tuple[Values, Floats]:
        """Return the likeliest class and its certainty, from the (post, used class) probabilities.

        Close relatives, such as Malay and Indonesian, pool their probabilities, and the likeliest member of
        the best pool wins. The `given` label, from the post's code, stays if it is in that pool. It also
        stays if the mixture has no variety of its language and the winner is class 0.
        """
        pooled = probabilities @ classes.alike[np.ix_(used, used)].astype(np.float32)
        highest = pooled.max(axis=1)
        best = used[np.where(pooled == highest[:, None], probabilities, -1).argmax(axis=1)]
        is_unmodelled = ~np.isin(given, used) & (best == 0)
        stays = (given != UNLABELLED) & (classes.alike[given, best] | is_unmodelled)
        return np.where(stays, given, best).astype(np.int16), np.clip(2 * highest - 1, 0, 1)

    def label_batch(posteriors: Posteriors) -> Findings:
        """Return the findings for one batch of posts."""
        # `limited` is the posterior within the limits, `free` ignores them, and `by_words` is the evidence of
        # the words alone. A candidate may be likely by either the words or the limited posterior.
        batch, _, free, limited = posteriors
        codes = data.codes[batch]  # Each post's row in `admitted`, and in the (code, variety) table `names`.
        by_class, by_words = limited @ members, word_scale * posteriors.by_words + prior
        candidates = likeliest(np.maximum(softmax(by_words), limited))
        return Findings(
            *choose(by_class, within_limits[batch]),
            unreviewed=choose(free @ members, posts.given[batch])[0],
            other_varieties=np.where(class_of == 0, limited, -1).argmax(axis=1).astype(np.int16),
            wrong_class=(by_class * ~admitted[:, used][codes]).sum(axis=1),
            wrong_language=(limited * ~data.names[codes]).sum(axis=1),
            candidates=candidates,
            log_odds=np.take_along_axis(by_words, candidates, 1),
        )

    return join(model.map_posteriors("mixture: labelling", label_batch))


def likeliest(scores: Matrix) -> Values:
    """Return the `CANDIDATES` columns with the highest scores in each row, the highest first."""
    count = min(CANDIDATES, scores.shape[1])
    # Sorting the chosen columns first makes the stable sort below break ties by column number.
    some = np.sort(np.argpartition(-scores, count - 1, axis=1)[:, :count], axis=1)
    order = np.argsort(-np.take_along_axis(scores, some, 1), axis=1, kind="stable")
    return np.take_along_axis(some, order, 1).astype(np.int16)
