"""Use an author's other posts as a prior on the language of each post.

Every post whose text alone gives a confident answer casts one vote for its language. A post's probabilities
are then reweighted by the votes of its author's *other* posts. That mostly helps short posts and close
languages. Near copies, such as those of a bot, vote once.

For example, "nada" alone is most likely Spanish, but is Portuguese if its author has posted in Portuguese.

`count_votes` sees a whole batch, and `AuthorHistory` sees a stream, using earlier posts only. Both give
`Votes`, which `reweight` applies. Nothing here is ever stored in a model. A language is given by its number
here, which is its column in the matrix of probabilities.
"""

from collections import Counter, OrderedDict
from collections.abc import Hashable, Iterable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from tweetlang.classifier.arguments import Texts
from tweetlang.runtime.errors import TweetlangError
from tweetlang.text.batch import as_list
from tweetlang.text.features import Featuriser

CONFIDENT = 0.9  # The probability from which a post votes.
SATURATION = 0.3  # How fast further votes stop adding to an author's influence: see `gains`.
COPY_WORDS = 3  # An author's posts are near copies if this many of their first words are the same.
NONE = -1  # The vote of a post that casts none, and the number of a missing author.

Keys = Iterable[Hashable]  # A value for each post, by which posts are grouped.
Integers = NDArray[np.integer]
Floats = NDArray[np.floating]


@dataclass(frozen=True)
class Votes:
    """For each of `size` posts, how many of its author's other posts voted for each language.

    This is a sparse post x language matrix: the three arrays have one entry for each count above 0, sorted
    by post.
    """

    size: int
    posts: Integers
    languages: Integers
    counts: Integers

    def take(self, posts: Integers) -> "Votes":
        """Return the rows of these posts, in that order."""
        rows, entries = _matches(self.posts, posts, posts + 1)
        return Votes(len(posts), rows, self.languages[entries], self.counts[entries])


def count_votes(authors: Keys, votes: Integers, copies: Keys | None = None) -> Votes:
    """Count, for each post of a batch, the votes of its author's other posts.

    `votes` has the language that each post votes for, or NONE. Posts of one author that have the same vote
    and the same value in `copies` count as one.
    """
    author = _numbered(authors)
    copy = np.arange(len(votes)) if copies is None else _numbered(copies)
    voters, width = np.flatnonzero((author != NONE) & (votes != NONE)), int(votes.max(initial=0)) + 1
    # A cell is an (author, language) pair, packed into one integer. Its total is its number of distinct
    # values of `copy`, which are found by packing (cell, copy) pairs in the same way.
    cells, cell = np.unique(author[voters] * width + votes[voters], return_inverse=True)
    distinct = np.unique(cell * (len(copy) + 1) + copy[voters] + 1) // (len(copy) + 1)
    totals = np.bincount(distinct, minlength=len(cells))

    posts, entries = _matches(cells, author * width, (author + 1) * width)  # An author's cells are adjacent.
    languages = cells[entries] % width
    counts = totals[entries] - (languages == votes[posts])  # Leave out the post's own vote.
    return Votes(len(votes), posts[counts > 0], languages[counts > 0], counts[counts > 0])


class AuthorHistory:
    """The latest votes of the most recently seen authors, for classifying a stream in bounded memory.

    Parameters
    ----------
    authors : int
        How many authors are remembered. The one who has been silent longest is forgotten first.
    votes : int
        How many votes are remembered for each author.
    """

    def __init__(self, authors: int = 200_000, votes: int = 16) -> None:
        self._most_authors, self._most_votes = authors, votes
        # For each author, the language of each vote, oldest first. Near copies have the same key.
        self._votes: OrderedDict[Hashable, dict[int, int]] = OrderedDict()
        self._codes: Sequence[str] = ()

    def count_votes(self, authors: Keys, votes: Integers, copies: Keys, codes: Sequence[str] = ()) -> Votes:
        """Count, for each post, the votes of its author's earlier posts, and remember this batch's votes.

        The first three arguments are those of the function `count_votes`. `codes` has the language that each
        number in `votes` stands for, and must be the same for every batch.
        """
        if self._votes and codes != self._codes:
            raise TweetlangError("This history is of a model with other languages. Make a new AuthorHistory.")
        self._codes = codes
        languages: list[int] = []  # The earlier votes that count for each post, one post after another.
        ends = [0]
        for author, vote, copy in zip(as_list(authors), votes.tolist(), copies, strict=True):
            # The author is taken out and put back, which makes them the most recent. An earlier near copy
            # with the same vote is dropped, so that a post gets no support from its own copy.
            earlier = self._votes.pop(author, {})
            earlier.pop(key := hash((vote, copy)), None)
            languages += earlier.values()
            ends.append(len(languages))
            if vote != NONE and (earlier or not _is_missing(author)):
                earlier[key] = vote
            if len(earlier) > self._most_votes:
                del earlier[next(iter(earlier))]
            if earlier:
                self._votes[author] = earlier
            if len(self._votes) > self._most_authors:
                self._votes.popitem(last=False)
        # Pack each (post, language) pair into one integer, so that `np.unique` counts and sorts the pairs.
        posts, width = np.repeat(np.arange(len(votes)), np.diff(ends)), max(languages, default=0) + 1
        cells, counts = np.unique(posts * width + np.array(languages, np.int64), return_counts=True)
        return Votes(len(votes), cells // width, cells % width, counts)


def gains(votes: Votes, prior: Floats) -> Floats:
    """Return the gain for each entry of `votes`. Its language's probability is multiplied by `1 + gain`.

    For a language with `c` of the author's `n` other votes this is `c / ((1 + SATURATION * n) * prior)`,
    where `prior` is the share of posts that the model expected in that language. This amounts to replacing
    the prior by the author's votes, smoothed with a Dirichlet prior of `1 + SATURATION * n` pseudo-votes.
    Because those grow with `n`, the gain is bounded, and clear text in another language still wins.
    """
    totals = np.bincount(votes.posts, votes.counts, votes.size)[votes.posts]
    return votes.counts / ((1 + SATURATION * totals) * prior[votes.languages])


def reweight(probabilities: Floats, prior: Floats, votes: Votes, columns: Integers | None = None) -> Floats:
    """Return the probabilities (post x language) given the authors' votes.

    Each is multiplied by `1 + gains`, and each row keeps its sum.

    Normally column n is language n. Otherwise `columns` (post x column) has the language of each column, and
    several may have the same.
    """
    gain, factors = gains(votes, prior), np.ones(probabilities.shape)
    if columns is None:
        factors[votes.posts, votes.languages] += gain
    else:
        entries, places = np.nonzero(columns[votes.posts] == votes.languages[:, None])
        factors[votes.posts[entries], places] += gain[entries]
    factors *= probabilities
    factors *= (probabilities.sum(axis=1) / np.maximum(factors.sum(axis=1), 1e-300))[:, None]
    return factors.astype(probabilities.dtype)


def cast_votes(languages: Integers, confidence: Floats, prior: Floats) -> Integers:
    """Return each post's vote, given its likeliest language. A language with a prior of 0 gets no votes."""
    return np.where((confidence >= CONFIDENT) & (prior[languages] > 0), languages, NONE)


def copy_keys(texts: Texts, featuriser: Featuriser) -> list[str]:
    """Return each text's first few words, which near copies share."""
    return featuriser.lines(texts, COPY_WORDS)


def without_lone_posts(texts: list[Any], authors: Sequence[Hashable]) -> list[Any]:
    """Blank each text whose author has no other. Its vote could change nothing, so it need not be scored."""
    posts = Counter(authors)
    return [text if posts[author] > 1 else "" for text, author in zip(texts, authors, strict=True)]


def _matches(values: Integers, lows: Integers, highs: Integers) -> tuple[Integers, Integers]:
    """Return all pairs (n, position) with `lows[n] <= values[position] < highs[n]`, for sorted `values`."""
    first, last = values.searchsorted(lows), values.searchsorted(highs)
    # This concatenates `range(first[n], last[n])` for all n without a loop. `ranges` has each pair's n, and a
    # running index is shifted so that the part for n ends at `last[n]`.
    ranges = np.repeat(np.arange(len(lows)), last - first)
    return ranges, np.arange(len(ranges)) + (last - (last - first).cumsum())[ranges]


def _is_missing(value: Hashable) -> bool:
    """Say whether an id is None, empty, NaN, or pandas' NA or NaT."""
    return value is None or (not value if isinstance(value, str) else str(value) in ("nan", "<NA>", "NaT"))


def _numbered(values: Keys) -> NDArray[np.int64]:
    """Number the distinct values from 0. A missing value gets NONE."""
    numbers: dict[Hashable, int] = {}
    found = np.array([numbers.setdefault(value, len(numbers)) for value in as_list(values)], np.int64)
    return np.where(np.array([*map(_is_missing, numbers)], bool)[found], NONE, found)
