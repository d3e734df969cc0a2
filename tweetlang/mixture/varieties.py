"""The mixture's varieties, and what each expects before it has counted the corpus's words.

A variety is one way of writing a language. Each word list makes one, a code without a list may make one, and
the last variety is for whatever the others do not explain.
"""

from __future__ import annotations

from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor

import numpy as np
from numpy.typing import NDArray

from tweetlang.languages import UNKNOWN
from tweetlang.languages.lists import FULL
from tweetlang.languages.table import VARIETIES
from tweetlang.mixture.expectation import Matrix
from tweetlang.mixture.listed import Listed
from tweetlang.mixture.spelling import Speller, Spelling, Uses
from tweetlang.runtime.columns import take
from tweetlang.text.tokenize import Floats
from tweetlang.text.vocabulary import Vocabulary, places_in

CORPUS_GRAMS, CORPUS_GRAMS_FROM = 25_000, 200_000  # added to the lists' grams, from so many words
UNKNOWN_ORDER = 3  # the longest gram by which an unknown language spells like all others
UNKNOWN_COVERAGE = 0.1  # the share of its words that are some listed language's
UNKNOWN_HANDICAP = 5.5  # log-odds, so that a few odd words are not enough to make a post unknown
LEARNED_START = 0.02  # a learned language spells like the unknown one, with this share of its counts
UNLISTED_POSTS = 700  # in a million, for a learned language and for the unknown one
# See `Speller.learn`. Among more lists some one is likelier to expect any letter, so less is asked of a fit.
FITS_BY_LISTS = (100, 350), (0.38, 0.22)
_PART = 4096  # words


class Varieties:
    def __init__(self, listed: Listed, learned: Sequence[str], corpus: Vocabulary, weights: Floats) -> None:
        """`weights` say how often the posts that may be learned from use each word of the `corpus`."""
        self.listed, self.lists = listed, len(listed.languages)
        self.languages = [*listed.languages, *learned, UNKNOWN]
        self.coverage = np.r_[listed.coverage, np.zeros(len(learned)), UNKNOWN_COVERAGE].astype(np.float32)
        self.full = self.coverage >= FULL
        usual = [VARIETIES[tag].posts for tag in listed.tags] + [UNLISTED_POSTS] * (len(learned) + 1)
        self.usual = (np.array(usual) / sum(usual)).astype(np.float32)
        self.handicap = np.r_[np.zeros(len(self) - 1), UNKNOWN_HANDICAP].astype(np.float32)
        fits = float(np.interp(self.lists, *FITS_BY_LISTS))
        self.fits = fits, fits

        common = np.lexsort((corpus.keys, -weights))[: min(np.count_nonzero(weights), CORPUS_GRAMS_FROM)]
        grams = listed.grams.extended(corpus.take(common), np.sqrt(weights[common]), CORPUS_GRAMS)
        self.speller = Speller(grams)
        self._gram_counts = self._listed_counts()

    def __len__(self) -> int:
        return len(self.languages)

    def _listed_counts(self) -> Matrix:
        grams, listed = self.speller.grams, self.listed
        counts = self.speller.count(listed.vocabulary, listed.spelled, len(self))
        letters = counts[grams.orders == 0, : self.lists].sum(axis=0)
        like_all = counts[:, : self.lists] @ (np.median(letters) / self.lists / letters)
        counts[:, -1] = like_all * (grams.orders <= UNKNOWN_ORDER)
        counts[:, self.lists : -1] = LEARNED_START * counts[:, -1:]
        scripts = np.flatnonzero(grams.orders == 0)[2:]
        counts[scripts, -1] = np.maximum(counts[scripts, -1], counts[scripts, -1].mean())
        return counts

    def spelling(self, corpus: Vocabulary, uses: Uses) -> Spelling:
        """That of the lists, and of the words that the varieties use in the corpus."""
        counts = self.speller.count(corpus, uses, len(self))
        counts += self._gram_counts
        return self.speller.learn(counts, self.fits)

    def listed_uses(self, words: Vocabulary) -> Uses:
        """The lists' frequencies of these words, in the order of the words."""
        listed, uses = self.listed, self.listed.uses
        places = places_in(words.keys, listed.vocabulary.keys)[uses.words]
        found = np.flatnonzero(places >= 0)
        found = found[np.argsort(places[found], kind="stable")]
        return Uses(places[found], uses.varieties[found], uses.weights[found])

    def prior(
        self, words: Vocabulary, listed: Uses, spelling: Spelling, workers: int
    ) -> tuple[Matrix, Floats]:
        """Each word's chance in each variety, in units that suit the word; and its units in a chance of 1."""
        chances, per_chance = np.empty((words.size, len(self)), np.float32), np.empty(words.size, np.float32)

        def fill(start: int) -> None:
            part = np.arange(start, min(start + _PART, words.size))
            uses = take(
                listed, slice(*np.searchsorted(listed.words, np.array([start, start + _PART], np.int32)))
            )
            chances[part], per_chance[part] = self._prior(
                words.take(part), uses._replace(words=uses.words - start), spelling
            )

        with ThreadPoolExecutor(workers) as pool:
            list(pool.map(fill, range(0, words.size, _PART)))
        return chances, per_chance

    def _prior(self, words: Vocabulary, listed: Uses, spelling: Spelling) -> tuple[Matrix, Floats]:
        chances = spelling.log_chances(words)
        chances += np.log1p(-self.coverage)
        anywhere = np.bincount(listed.words, listed.weights, words.size) / self.lists
        for rows, varieties, frequencies in (listed, (np.flatnonzero(anywhere), -1, anywhere[anywhere > 0])):
            chances[rows, varieties] = np.logaddexp(
                chances[rows, varieties], np.log(self.coverage[varieties] * frequencies)
            )
        units = chances.max(axis=1, initial=-np.inf)
        chances -= units[:, None]
        np.exp(np.maximum(chances, -60, out=chances), out=chances)
        return chances, np.exp(np.minimum(-units, 60))

    def named(self, languages: Sequence[str]) -> NDArray[np.bool_]:
        return np.isin(self.languages, languages)
