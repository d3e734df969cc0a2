"""The fitted parameters of the mixture. `em.py` produces them, and `export.py` compiles them.

Most are per *variety*: one way of writing a language, and one component of the mixture. A variety's word
probabilities interpolate its shipped word list, its counts in the corpus, and its *spelling* model of
character n-grams. A *learned* variety has no list. The listed varieties come first, then the learned ones,
and last the *unknown* one, which is the catch-all for every other language.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array, eye_array

from tweetlang.constants import CONSTANTS
from tweetlang.mixture.expectation import VarietyWeights, borrowing_by_span
from tweetlang.mixture.spelling import Costs, Speller
from tweetlang.mixture.varieties import Varieties
from tweetlang.settings import MixtureSettings
from tweetlang.text.tokenize import Floats
from tweetlang.text.vocabulary import Vocabulary


class CorpusWords(NamedTuple):
    """The words of the corpus, and how often each variety used them."""

    vocabulary: Vocabulary
    shared: NDArray[np.bool_]  # (word,): whether a model may store the word. See `privacy.py`.
    counts: csr_array  # (word, variety)


@dataclass(eq=False)
class Estimate:
    """What the mixture has learned about each variety, without the posts that it learned it from."""

    varieties: Varieties
    settings: MixtureSettings
    speller: Speller
    costs: Costs  # (n-gram, variety): the spelling model, as quantised negative log-probabilities.
    corpus: CorpusWords
    words: NDArray[np.float64]  # (variety,): its tokens, also those that the model in `start=` did not store.
    posts: NDArray[np.float64]  # (variety,)
    borrowing: Floats  # (variety,): the probability that a word of a post is from another language.

    @classmethod
    def without_posts(cls, varieties: Varieties, settings: MixtureSettings) -> "Estimate":
        """Return the estimate from the word lists alone, which the shipped classifier is compiled from."""
        speller, costs, *_ = varieties.listed.spelling(varieties.features)
        no_words, zeros = varieties.listed.vocabulary.take(np.arange(0)), np.zeros(len(varieties))
        corpus = CorpusWords(no_words, np.zeros(0, bool), csr_array((0, len(varieties)), dtype=np.float32))
        borrowing = np.full(len(varieties), settings.borrowing, np.float32)
        return cls(varieties, settings, speller, costs, corpus, zeros, zeros, borrowing)

    @property
    def shares(self) -> Floats:
        """Each variety's share of the posts, smoothed towards its share of the world's."""
        posts = self.posts + CONSTANTS.shares_prior * self.varieties.world_shares
        return (posts / posts.sum()).astype(np.float32)

    @property
    def new_penalty(self) -> Floats:
        """The log-odds against each learned variety, which shrink as it gathers words.

        A new variety spells like an average of all languages, and would otherwise take every odd post.
        """
        newness = CONSTANTS.new_penalty_words / (CONSTANTS.new_penalty_words + self.words)
        return (CONSTANTS.new_penalty * newness * self.varieties.is_learned).astype(np.float32)

    def weights(self, shares: Floats) -> VarietyWeights:
        """Return the weights with which the E step mixes the lists, the corpus and borrowed words.

        With `c` for `from_corpus`, and a `prior` that already blends the list with the spelling model:

            P(word | variety) = (1 - c) * prior(word) + c * count(word) / words

        The more words of a variety the corpus holds, the larger `c` is. Any word may instead be borrowed,
        from a variety that is drawn by these `shares`.
        """
        varieties = self.varieties
        # The corpus's weight rises towards `most`, and is halfway there at `half` words. Both depend on
        # whether the variety's list is *full*, which means that it covers most running words.
        most = np.where(varieties.is_full, self.settings.corpus_share, CONSTANTS.thin_corpus_share)
        half = np.where(varieties.is_full, CONSTANTS.full_list_words, CONSTANTS.thin_list_words)
        # `with_word_weight` then scales its odds by the setting `features.word_weight`.
        from_corpus = varieties.with_word_weight(most * self.words / (self.words + half))
        per_count = (from_corpus / np.maximum(self.words, 1e-3)).astype(np.float32)
        # In a script without spaces one token *spans* several words, so borrowing it is less likely. English
        # is singled out because every language borrows from it, which makes its words weaker evidence.
        borrowing, english = borrowing_by_span(self.borrowing), varieties.languages.index("en")
        return VarietyWeights(1 - from_corpus, per_count, shares.astype(np.float32), borrowing, english)

    def extended_to(self, varieties: Varieties, list_costs: Costs, places: NDArray[np.int64]) -> "Estimate":
        """Extend this estimate to a larger set of `varieties`, which includes one for every word list.

        `places` gives the position in that set of each of this estimate's own varieties. The added ones have
        no posts, and take their spelling model from `list_costs`, which was learned from the lists alone.
        """
        costs = np.empty((len(list_costs), len(varieties)), np.uint8)
        # The last column of `list_costs` is for the unknown variety. Fitted columns overwrite the lists'.
        costs[:, : varieties.lists], costs[:, places] = list_costs[:, :-1], self.costs
        words, posts = np.zeros((2, len(varieties)))
        borrowing = np.full(len(varieties), self.settings.borrowing, np.float32)
        words[places], posts[places], borrowing[places] = self.words, self.posts, self.borrowing
        # Multiplying by rows of the identity matrix moves each variety's column to its new place.
        counts = self.corpus.counts @ eye_array(len(varieties), dtype=np.float32, format="csr")[places]
        corpus = self.corpus._replace(counts=counts)
        return Estimate(varieties, self.settings, self.speller, costs, corpus, words, posts, borrowing)
