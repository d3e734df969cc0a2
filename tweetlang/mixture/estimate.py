"""What the mixture has learned, apart from the posts that it learned it from."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import polars as pl
from numpy.typing import NDArray
from scipy.sparse import csr_array

from tweetlang.labels.memory import Memory
from tweetlang.mixture.expectation import VarietyWeights, by_span
from tweetlang.mixture.spelling import Spelling, Uses
from tweetlang.mixture.varieties import Varieties
from tweetlang.settings import MixtureSettings
from tweetlang.text.alphabet import CHAR
from tweetlang.text.tokenize import LONGEST, Floats
from tweetlang.text.vocabulary import Vocabulary

CORPUS_HALF = 2000  # words at which a full list has given the corpus half of `corpus_share`
THIN_SHARE, THIN_HALF = 0.7, 1000  # the same for a thin list, or none
HANDICAP, HANDICAP_HALF = 3.0, 5000  # of a variety without a list, and the words at which half is left
USUAL_PULL = 100  # posts' worth of belief in the usual shares of the languages
RESPELLING = 2.0  # the weight of a word of the corpus in spelling, where one of a list has 1
LEAST_COUNT = 0.05  # of a word in a variety, for it to teach spelling or be remembered


@dataclass(eq=False)
class Estimate:
    varieties: Varieties
    vocabulary: Vocabulary  # of the corpus
    shared: NDArray[np.bool_]  # of each word: whether enough authors use it for a model to store it
    counts: csr_array  # word x variety
    posts: NDArray[np.float64]  # how many each variety has
    borrowing: Floats  # each variety's chance that a word is not its own
    settings: MixtureSettings
    workers: int = 1

    @cached_property
    def shares(self) -> Floats:
        posts = self.posts + USUAL_PULL * self.varieties.usual
        return (posts / posts.sum()).astype(np.float32)

    @cached_property
    def spelling(self) -> Spelling:
        words, varieties, counts = self._uses()
        uses = Uses(words, varieties, np.float32(RESPELLING) * counts.clip(max=1))
        return self.varieties.spelling(self.vocabulary, uses)

    @property
    def handicap(self) -> Floats:
        """In log-odds. A new variety spells like any language, and would otherwise take every odd post."""
        newness = HANDICAP_HALF / (HANDICAP_HALF + self.counts.sum(axis=0))
        return (HANDICAP * newness * (self.varieties.coverage == 0)).astype(np.float32)

    def weights(self, shares: Floats) -> VarietyWeights:
        """The more words of a variety the corpus holds, the more they count against its list."""
        totals, full = self.counts.sum(axis=0, dtype=float), self.varieties.full
        most = np.where(full, self.settings.corpus_share, THIN_SHARE)
        from_corpus = most * totals / (totals + np.where(full, CORPUS_HALF, THIN_HALF))
        prior, per_count = np.array([1 - from_corpus, from_corpus / np.maximum(totals, 1e-3)], np.float32)
        english = self.varieties.languages.index("en")
        return VarietyWeights(prior, per_count, shares.astype(np.float32), by_span(self.borrowing), english)

    def among(self, varieties: Varieties, places: NDArray[np.int64]) -> Estimate:
        """The same among more varieties, in which its own have these places. The others have no posts."""
        posts, borrowing = np.zeros(len(varieties)), np.full(len(varieties), self.settings.borrowing, "f")
        posts[places], borrowing[places] = self.posts, self.borrowing
        cells = self.counts.data, places[self.counts.indices], self.counts.indptr
        counts = csr_array(cells, (self.vocabulary.size, len(varieties)))
        return Estimate(
            varieties, self.vocabulary, self.shared, counts, posts, borrowing, self.settings, self.workers
        )

    def memory(self, tags: list[str]) -> Memory:
        """What a later model can start from. `tags` names the varieties."""
        words, varieties, counts = self._uses()
        whole = np.diff(self.vocabulary.bounds) < LONGEST
        kept = (self.shared & whole)[words] & (varieties < len(tags))
        chosen = self.vocabulary.take(words[kept])
        letters = np.insert(chosen.letters & CHAR, chosen.bounds[1:], ord(" ")).astype("<u4")
        table = {
            "variety": pl.Series(tags, dtype=pl.String).gather(varieties[kept]),
            "word": pl.Series(letters.tobytes().decode("utf-32-le").split(" ")[:-1], dtype=pl.String),
            "count": counts[kept],
        }
        used = np.bincount(varieties, minlength=len(self.posts))
        known = [(at, tag) for at, tag in enumerate(tags) if self.posts[at] > 0 or used[at]]
        posts, borrowing = (
            {tag: float(each[at]) for at, tag in known} for each in (self.posts, self.borrowing)
        )
        return Memory(pl.DataFrame(table), posts, borrowing)

    def _uses(self) -> Uses:
        cells = self.counts.tocoo()
        kept = cells.data > LEAST_COUNT
        return Uses(cells.row[kept].astype(np.int32), cells.col[kept].astype(np.int32), cells.data[kept])
