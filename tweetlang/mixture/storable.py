"""Removes private words from a fitted mixture model, so that the model file can be shared.

While EM runs, every word of the posts is counted. A word that fewer than three people used is *rare* (see
`privacy.py`), and might identify someone. Such words are removed here. What stays of them is their total
count, and pruned counts of their n-grams for the *spelling model*, which is a character n-gram model.

This module also builds the *memory*: the counts in a model file from which a later run, with `start=`, can go
on training.

Each component of the mixture is a *variety*, which is one way of writing a language. A *listed* variety has a
shipped word list, which is *full* if it covers most running words. A *learned* variety has no list. The last
variety is the *unknown* one, a catch-all that has no name in `data.tags`.
"""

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
    # `cells` is the sparse (word, variety) matrix of counts. Each mask below has a value for each cell.
    varieties, tags, cells = data.varieties, pl.Series(data.tags), estimate.corpus.counts.tocoo()
    # A word may be stored if three people used it (`data.shared`). A variety without a full list also keeps
    # the words that fewer used, if they are frequent in some shipped list and therefore public.
    is_public = (data.list_frequencies[cells.row] > PUBLIC) & ~varieties.is_full[cells.col]
    is_common = data.shared[cells.row] | is_public
    costs, rare_grams = _spelling(data, _only(cells, is_common), _only(cells, ~is_common), workers)
    keys = data.speller.grams.keys[rare_grams.row]
    grams = pl.DataFrame({"variety": tags[rare_grams.col], "key": keys, "count": rare_grams.data})

    # The memory stores words as text, so it leaves out any that may have been cut at `LONGEST` letters.
    is_whole = np.diff(data.vocabulary.bounds)[cells.row] < LONGEST
    kept = _only(cells, is_common & is_whole & (cells.col < len(tags)) & (cells.data > LEAST_COUNT))
    words = {"variety": tags[kept.col], "word": _text(data.vocabulary.take(kept.row)), "count": kept.data}
    # `present` lists the varieties with any posts or words, by number and tag. `dropped` is each variety's
    # total count of the words that the memory leaves out.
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
    # The estimate keeps more than the memory: unless a variety is learned, it also keeps its counts of the
    # rare words that are in any shipped list, since those are public.
    is_listed = (data.list_frequencies[cells.row] > 0) & ~varieties.is_learned[cells.col]
    counts = _only(cells, is_common | is_listed)
    return replace(estimate, costs=costs, corpus=estimate.corpus._replace(counts=counts.tocsr())), memory


def _spelling(
    data: Observations, common: coo_array, rare: coo_array, workers: int
) -> tuple[Costs, coo_array]:
    """Return the spelling model for these word counts, and the rare words' n-gram counts to remember.

    `common` and `rare` are (word, variety), and the returned counts are (n-gram, variety).

    Overlapping n-grams can be chained back into a word. The rare words' n-grams are therefore pruned by a
    count cutoff: an n-gram of three or more letters stays only if three rare words contain it. The cutoff
    applies to the memory, and to the spelling model of a learned variety. A listed variety's spelling model
    uses the unpruned counts, because there they are hidden among those of its list.
    """
    speller, varieties = data.speller, data.varieties
    # `grams` gets the (n-gram, variety) counts of the rare words, and `of_common` those of the others.
    uses = spelling_uses(rare), spelling_uses(common)
    size = len(varieties)
    grams, of_common = in_threads(lambda each: speller.count(data.vocabulary, each, size), uses, workers)
    # A word adds up to `corpus_spelling_weight` to an n-gram's count, so this lies between 2 and 3 words.
    cutoff = (AUTHORS - 0.5) * CONSTANTS.corpus_spelling_weight
    least = np.where(speller.grams.orders > ALWAYS_COUNTED, cutoff, LEAST_COUNT)
    pruned = coo_array(grams * (grams > least[:, None]))
    # Add up the unpruned counts in place: those of the rare words (except in learned varieties), the
    # common words and the lists. The pruned counts, earlier and new, are passed separately.
    grams *= ~varieties.is_learned
    grams += of_common
    grams += data.prior_grams
    costs = speller.costs(grams, data.remembered_grams + _only(pruned, varieties.is_learned[pruned.col]))
    # A full list knows its language's spelling well enough, and the unknown variety is not remembered.
    return costs, _only(pruned, ~varieties.is_full[pruned.col] & (pruned.col < len(data.tags)))


def _only(cells: coo_array, kept: Mask) -> coo_array:
    """Return the sparse matrix with only those of its stored cells that the mask keeps."""
    return coo_array((cells.data[kept], (cells.row[kept], cells.col[kept])), cells.shape)


def _text(words: Vocabulary) -> pl.Series:
    """Return the words as strings."""
    # `CHAR` masks the flags off each code point. Put a space after each word, decode all at once and split.
    letters = np.insert(words.letters & CHAR, words.bounds[1:], ord(" ")).astype("<u4")
    return pl.Series(letters.tobytes().decode("utf-32-le").split(" ")[:-1], dtype=pl.String)
