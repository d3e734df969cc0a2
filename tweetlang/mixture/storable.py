"""Reduces a fitted mixture to what a model file may hold, and makes the memory that `start=` reads.

While EM runs, every word of the posts is counted. A model file is shared, so before it is made the rare words
(see `privacy.py`) are removed. What stays of them is their total, and pruned n-gram counts for the spelling.

The *memory* is the set of counts from which a later run can go on training. *Spelling* is the character
n-gram model. A *variety* is one way of writing a language, and its word list is *full* if it covers most
running words.
"""

from __future__ import annotations

from dataclasses import replace

import numpy as np
import polars as pl
from scipy.sparse import coo_array

from tweetlang.constants import CONSTANTS
from tweetlang.labels.memory import Memory
from tweetlang.labels.posts import Mask
from tweetlang.mixture.em import LEAST_COUNT, spelling_uses
from tweetlang.mixture.estimate import Estimate
from tweetlang.mixture.observations import Observations
from tweetlang.mixture.privacy import AUTHORS
from tweetlang.mixture.spelling import Costs
from tweetlang.runtime.parallel import in_threads
from tweetlang.text.alphabet import CHAR
from tweetlang.text.tokenize import LONGEST
from tweetlang.text.vocabulary import Vocabulary

PUBLIC = 1e-5  # A word that is this frequent in some list is no secret, whoever used it.
ALWAYS_COUNTED = 2  # Runs of up to this many letters are too short to give a word away.


def storable(estimate: Estimate, data: Observations, workers: int) -> tuple[Estimate, Memory]:
    """Return the estimate without its rare words, and the memory of these and all earlier posts."""
    posts, earlier = data.posts, data.posts.memory
    varieties, tags, cells = data.varieties, pl.Series(data.tags), estimate.corpus.counts.tocoo()
    # A variety without a full list also needs the common words that only one or two of its authors used.
    is_public = (data.list_frequencies[cells.row] > PUBLIC) & ~varieties.is_full[cells.col]
    is_common = data.shared[cells.row] | is_public
    costs, rare_grams = _spelling(data, _only(cells, is_common), _only(cells, ~is_common), workers)
    keys = data.speller.grams.keys[rare_grams.row]
    grams = pl.DataFrame({"variety": tags[rare_grams.col], "key": keys, "count": rare_grams.data})

    is_whole = np.diff(data.vocabulary.bounds)[cells.row] < LONGEST
    kept = _only(cells, is_common & is_whole & (cells.col < len(tags)) & (cells.data > LEAST_COUNT))
    words = {"variety": tags[kept.col], "word": _text(data.vocabulary.take(kept.row)), "count": kept.data}
    present = [(at, tag) for at, tag in enumerate(data.tags) if estimate.posts[at] + estimate.words[at] > 0]
    dropped = estimate.words - kept.sum(axis=0)
    memory = Memory(
        pl.DataFrame(words),
        pl.concat([earlier.spelling, grams]).group_by("variety", "key", maintain_order=True).sum(),
        posts={tag: float(estimate.posts[at]) for at, tag in present},
        borrowing={tag: float(estimate.borrowing[at]) for at, tag in present},
        dropped={tag: float(dropped[at]) for at, tag in present},
        taught=earlier.taught,
        sources=(*earlier.sources, posts.source),
        outlines=np.union1d(earlier.outlines, posts.outlines[posts.learnable]),
        without_author=earlier.without_author + posts.without_author,
    )
    # A listed variety's rows may still count its rare words that are in a list, since those are public.
    is_listed = (data.list_frequencies[cells.row] > 0) & ~varieties.is_learned[cells.col]
    counts = _only(cells, is_common | is_listed)
    return replace(estimate, costs=costs, corpus=estimate.corpus._replace(counts=counts.tocsr())), memory


def _spelling(
    data: Observations, common: coo_array, rare: coo_array, workers: int
) -> tuple[Costs, coo_array]:
    """Return the spelling model for these word counts, and the rare words' n-gram counts to remember.

    Overlapping n-grams can be chained back into a word. So where they would stand out, rare words' counts
    get a cutoff: an n-gram of three or more letters stays only if three rare words contain it. The cutoff
    applies in the memory, and in the rows of a variety that has no list to hide the n-grams among.
    """
    speller, varieties = data.speller, data.varieties
    uses = spelling_uses(rare), spelling_uses(common)
    grams, of_common = in_threads(
        lambda each: speller.count(data.vocabulary, each, len(varieties)), uses, workers
    )
    cutoff = (AUTHORS - 0.5) * CONSTANTS.corpus_spelling_weight
    least = np.where(speller.grams.orders > ALWAYS_COUNTED, cutoff, LEAST_COUNT)
    pruned = coo_array(grams * (grams > least[:, None]))
    grams *= ~varieties.is_learned
    grams += of_common
    grams += data.prior_grams
    costs = speller.costs(grams, data.remembered_grams + _only(pruned, varieties.is_learned[pruned.col]))
    # A full list knows its language's spelling well enough, and the unknown variety is not remembered.
    return costs, _only(pruned, ~varieties.is_full[pruned.col] & (pruned.col < len(data.tags)))


def _only(cells: coo_array, kept: Mask) -> coo_array:
    return coo_array((cells.data[kept], (cells.row[kept], cells.col[kept])), cells.shape)


def _text(words: Vocabulary) -> pl.Series:
    """Return the words as strings."""
    letters = np.insert(words.letters & CHAR, words.bounds[1:], ord(" ")).astype("<u4")
    return pl.Series(letters.tobytes().decode("utf-32-le").split(" ")[:-1], dtype=pl.String)
