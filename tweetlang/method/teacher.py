"""Active learning for the review page's Teach queue, in which a person names the languages of posts.

After each answer, a multinomial logistic regression is fitted on top of the classifier's log-probabilities.
It ranks the guesses for each post, chooses the next questions, and previews what the answers change. It is
never stored: the next run learns from the person's answers (*verdicts*) themselves.
"""

from collections import Counter
from collections.abc import Collection
from dataclasses import replace

import numpy as np
import polars as pl
from numpy.typing import NDArray
from scipy.optimize import minimize
from scipy.special import log_softmax, softmax

from tweetlang.classifier import Classifier
from tweetlang.classifier.lexicon import Lexicon
from tweetlang.labels.classes import Classes, claim_table
from tweetlang.languages import ALL, NOT, UNKNOWN, scored_as
from tweetlang.learner.codes import ContextEvidence
from tweetlang.learner.correction import Features
from tweetlang.method.questions import choose, doubt
from tweetlang.mixture.post_labels import likeliest
from tweetlang.starter import load_starter
from tweetlang.text.tokenize import Floats
from tweetlang.text.words import words_of

MOST_POSTS = 100_000  # Of a larger corpus, a random sample of this size is considered.
QUEUED = 1000  # How many questions are kept ready.
# In every post, a language that some answer names starts with a probability of at least FLOOR * (1 - p),
# where p is that of the classifier's best guess. So answers can teach a language that the model lacks,
# without taking the posts that it is sure of.
FLOOR = 0.01
# So many unanswered posts, each with this weight, are trained towards their present probabilities. Without
# them, 49 answers that all named Hausa turned 1,200 of 3,000 posts into Hausa, and only 250 really were.
ANCHORS, ANCHOR_WEIGHT = 300, 0.1
FEATURE_SD, BIAS_SD = 0.15, 3.0  # The standard deviations of the Gaussian prior on the weights.

# Matches a whole link, mention or hashtag.
_MARKUP = r"\S*[/@#]\S*"
# Matches a word of running text: one that starts in lower case, four or more capitals, or two to four letters
# of a script without case. Capitalised words are left out, because they are often names.
_RUNNING_WORD = r"\b\p{Ll}\p{L}+|\p{Lu}{4,}|\p{Lo}{2,4}"


class Teacher:
    """Asks about the posts that a classifier is least sure of, and learns from the answers.

    One thread may call `learn` while others call `ask` and `guesses`.

    Parameters
    ----------
    classifier : Classifier
        The model to improve. Its target decides which confusions matter.
    texts, codes : polars.Series
        The posts, and the language codes that they came with. Rows are positions in these.

    Attributes
    ----------
    changes : Counter
        For each pair of languages, the unanswered posts that the answers move from the first to the second.
    """

    def __init__(self, classifier: Classifier, texts: pl.Series, codes: pl.Series) -> None:
        self._target = classifier.target
        # The regression needs the word features of a lexicon. Without one, the shipped classifier stands in.
        has_lexicon = isinstance(classifier.model, Lexicon)
        classifier = replace(classifier, target=ALL) if has_lexicon else load_starter()
        assert isinstance(classifier.model, Lexicon)
        some = np.sort(np.random.default_rng(0).permutation(len(texts))[:MOST_POSTS])
        words = words_of(texts.gather(some))
        kept = words.is_first_distinct() & (words != "")
        self._rows, self._words = some[kept.to_numpy()], words.filter(kept)
        texts, self._codes = texts.gather(self._rows), codes.gather(self._rows)
        self._features = Features.of(texts, classifier.model)
        # `_prior` is (post, language): the classifier's probabilities before any answer.
        self._languages, self._prior = [*classifier.languages, UNKNOWN], classifier.probabilities(texts)
        running = texts.str.replace_all(_MARKUP, " ").str.count_matches(_RUNNING_WORD)
        # A bare name or a row of hashtags is uncertain, but has no language to teach. So `_worth` scales down
        # the uncertainty of a post that has fewer than four words of running text.
        self._worth = np.clip(running.to_numpy() / 4, 0.1, 1) ** 2
        self.learn({})

    def learn(self, answers: dict[int, str]) -> None:
        """Refit on all the answers so far. Each is a code, or `not-` and a code, for a row of the texts."""
        verdicts = pl.Series(self._rows).replace_strict(answers, default=None, return_dtype=pl.String)
        judged, count = verdicts.is_not_null().to_numpy(), len(self._rows)
        new = sorted({each for each in answers.values() if not each.startswith(NOT)} - {*self._languages})
        languages, rng = self._languages + new, np.random.default_rng(len(answers))
        scores = np.log(np.pad(self._prior, ((0, 0), (0, len(new)))) + 1e-12)
        before = scores.argmax(axis=1)
        if judged.any():
            self._correct(scores, verdicts, languages)

        # Weigh each post's few likeliest languages by the code that it came with, and rank the questions.
        candidates = likeliest(scores)
        scores, allowed = np.take_along_axis(scores, candidates, 1), np.ones(candidates.shape, bool)
        given = claim_table(self._codes, languages, False)
        codes = ContextEvidence(*given, candidates, allowed, judged, np.ones(count, "f"), 1)
        by_text, with_code = softmax(scores, axis=1), codes.posterior(scores)
        scored = list(map(scored_as, languages)) if self._target == ALL else languages
        classes = Classes.of_all(scored) if self._target == ALL else Classes.of_one(self._target)
        doubts = doubt(classes.of(scored)[candidates], by_text, with_code, classes.unknown) * self._worth
        authors = np.arange(count, dtype=np.int32)  # Authors are unknown, so each post gets its own.
        chosen = choose(np.where(judged, -1, doubts), self._words, authors, QUEUED, rng)

        # Pair each unanswered post's likeliest language before the regression with the one after it.
        moves = zip(before[~judged], candidates[~judged, 0], strict=True)
        self.changes = Counter((languages[old], languages[new]) for old, new in moves if old != new)
        self._queue, self._guesses = self._rows[chosen].tolist(), (languages, candidates, with_code)

    def ask(self, count: int, skip: Collection[int] = ()) -> list[int]:
        """Return the rows whose answers would teach most, leaving out those in `skip`."""
        skipped = set(skip)
        return [row for row in self._queue if row not in skipped][:count]

    def guesses(self, row: int) -> list[tuple[str, float]]:
        """Return a post's likeliest languages with their probabilities, the likeliest first."""
        (languages, candidates, probabilities), here = self._guesses, self._rows == row
        ranked = sorted(zip(probabilities[here].flat, candidates[here].flat, strict=True), reverse=True)
        return [(languages[each], float(share)) for share, each in ranked if languages[each] != UNKNOWN]

    def _correct(self, scores: Floats, verdicts: pl.Series, languages: list[str]) -> None:
        """Fit the regression, and add its output to `scores`, which has shape (posts, languages)."""
        judged = np.flatnonzero(verdicts.is_not_null())
        named = np.isin(languages, verdicts.drop_nulls().unique())
        left_over = 1 + 1e-4 - self._prior.max(axis=1, keepdims=True)
        scores[:, named] = np.maximum(scores[:, named], np.log(FLOOR * left_over))
        anchors = np.random.default_rng(0).permutation(np.flatnonzero(verdicts.is_null()))[:ANCHORS]
        rows = np.r_[judged, anchors]
        importance = np.where(np.isin(rows, judged), 1, ANCHOR_WEIGHT)[:, None]
        offsets, features = scores[rows].astype(float), self._features.matrix(rows)
        # A negative answer, such as `not-es`, shares its target among the languages that it leaves open.
        numbers, admitted = claim_table(verdicts.gather(rows), languages, True)
        targets = softmax(np.where(admitted[numbers], offsets, -1e9), axis=1) * importance
        # Only the features of these posts get weights, and only for the languages of answered posts.
        # `used` lists those features and `active` those languages, the named and the predicted ones.
        used = np.unique(features.indices)
        active = np.union1d(np.flatnonzero(named), scores[judged].argmax(axis=1))
        # The last feature is the bias. Scaling each feature by its prior's standard deviation turns the prior
        # into a plain L2 penalty.
        scale = np.where(used == features.shape[1] - 1, BIAS_SD, FEATURE_SD)
        matrix = (features[:, used] * scale).tocsr()

        def loss(flat: NDArray[np.float64]) -> tuple[float, NDArray[np.float64]]:
            """Return the penalised cross-entropy and its gradient, for flat (used, active) weights."""
            logits = offsets.copy()
            logits[:, active] += matrix @ flat.reshape(-1, len(active))
            found = log_softmax(logits, axis=1)
            gradient = matrix.T @ (importance * np.exp(found) - targets)[:, active]
            return flat @ flat / 2 - (targets * found).sum(), gradient.ravel() + flat

        start = np.zeros(len(used) * len(active))
        fitted = minimize(loss, start, jac=True, method="L-BFGS-B", options={"maxiter": 15}).x
        weights = np.zeros((features.shape[1], len(active)), np.float32)
        weights[used] = fitted.reshape(-1, len(active)) * scale[:, None]
        scores[:, active] += self._features.scores(weights)[:, :-1]
