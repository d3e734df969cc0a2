"""Code-switching: the priors on which languages mix in a post, and how training learns them.

The `Tagger` uses these priors to split texts into *spans*, which are stretches in one language. Its Numba
kernels are in `span_kernels`, and the public calls are in `spans`.

A *lexicon* is the model of word and n-gram log-odds, and its classes are *varieties*: ways of writing a
language. *Close relatives* are languages that a few words cannot tell apart, such as Indonesian and Malay.
"""

from collections import Counter
from collections.abc import Sequence
from dataclasses import asdict, dataclass, field, replace
from threading import get_ident
from typing import Any

import numpy as np
from numpy.typing import NDArray

from tweetlang.classifier.evidence import ABSENT
from tweetlang.classifier.lexicon import Lexicon
from tweetlang.classifier.shares import SpanColumns
from tweetlang.classifier.span_kernels import SPAN, Costs, Priors, find_spans, scratch_for
from tweetlang.languages import UNKNOWN, scored_as
from tweetlang.runtime.errors import TweetlangError
from tweetlang.text.batch import LONGEST_TEXT, as_list, chunks
from tweetlang.text.normalize import normalize_with_origins
from tweetlang.text.tokenize import Floats

SAMPLE, ROUNDS = 20_000, 3  # `learn_mixing` tags at most this many posts, this many times.
# The value of `Mixing.chance` in a trained model. It is below the default, because the pairs of languages
# that do mix have then been counted, and any other pair is less likely. With the default, 0.4 percentage
# points more of the monolingual tweets are called mixed, after training on 4,500 posts.
_AFTER_TRAINING = 0.1
# The number of texts for one call of the kernel. It is small enough that they stay in the processor's cache,
# together with their *origins*: each character's place in its text before that was normalised.
_CHUNK = 512


@dataclass(frozen=True)
class Mixing:
    """How often posts mix languages, and which. `Lexicon.mixing` holds this as a dict.

    A field that a model file lacks has the default. Some comments end with the result of an ablation on the
    posts of `benchmarks/mixed.py`. "Words: 0.4" means that without the constant, 0.4 percentage points more
    words get the wrong language. "In one pair" marks a figure for the posts of a single pair of languages.
    """

    chance: float = 0.29  # The prior probability that a post is mixed.
    among_named: float = 0.7  # The same, if the user has named the languages. Words: 0.3.
    named: bool = False  # Whether the user has named them.
    with_english: float = 0.5  # How often the second language is English. Words, in one pair: 0.2.
    pull: float = 100.0  # The strength of these priors, in pseudo-posts for each language. Words: 0.2.
    # A penalty, in log-odds, on calling a whole post `und` (undetermined). That catch-all class fits a mixed
    # post well, and would otherwise beat the post's real languages. Words: 0.4.
    unknown: float = 20.0
    alone: dict[str, int] = field(default_factory=dict)  # The number of monolingual training posts, by code.
    # `together[main][other]` counts the training posts that are mainly in one language and also have another.
    together: dict[str, dict[str, int]] = field(default_factory=dict)
    costs: dict[str, float] = field(default_factory=Costs()._asdict)  # The tagger's constants: see `Costs`.

    @property
    def expected(self) -> float:
        """The prior probability of a mixed post that applies to this model."""
        return self.among_named if self.named else self.chance

    @property
    def rate(self) -> float:
        """The share of mixed posts, from the prior and the training posts together."""
        mixed = sum(sum(others.values()) for others in self.together.values())
        return (mixed + self.pull * self.expected) / (mixed + sum(self.alone.values()) + self.pull)


class Tagger:
    """Finds the spans of texts with a lexicon.

    `chance` replaces the model's own probability that a post is mixed. `wanted` is for a model that looks for
    just one language, and has the codes that count as that language. Each of them is reported as `wanted[0]`,
    and every other language as `und` (undetermined).
    """

    def __init__(self, lexicon: Lexicon, chance: float | None = None, wanted: Sequence[str] = ()) -> None:
        names = lexicon.languages
        if wanted:
            names = [wanted[0] if code in wanted else UNKNOWN for code in names]
        # `_codes` has the sorted codes, and `_languages` the position of each variety's code among them.
        self._codes, self._languages = np.unique([*names, UNKNOWN], return_inverse=True)
        # A number for each variety, which close relatives share.
        self._alike = np.unique([*map(scored_as, names)], return_inverse=True)[1].astype(np.int32)
        try:
            mixing = Mixing(**{each: lexicon.mixing[each] for each in lexicon.mixing.keys() & vars(Mixing())})
            costs = Costs._make(np.float32(float(mixing.costs[each])) for each in Costs._fields)
            self._model = lexicon.tables, Priors(*_priors(lexicon, mixing, chance), self._alike), costs
        except (ArithmeticError, AttributeError, KeyError, TypeError, ValueError):
            raise TweetlangError("This model's data on mixed posts is damaged. Pin its run again.") from None
        self._width = lexicon.width

    def __call__(self, texts: list[Any]) -> SpanColumns:
        """Return the spans of the texts."""
        pieces, rows, offsets = _cut_long_texts(texts)
        # `parts` collects each chunk's `SPAN` records, whose `text` is renumbered to count all the pieces.
        parts, done = [np.empty(0, SPAN)], 0
        for packed in chunks(pieces, _CHUNK):
            origins = normalize_with_origins(packed, self._model[0].alphabet)
            out, work = np.empty(len(origins) // 2, SPAN), scratch_for(self._width, get_ident())
            parts.append(out[: find_spans(self._model, work, packed, origins, out)].copy())
            parts[-1]["text"] += done
            done += len(packed.lengths)
        found = np.concatenate(parts, dtype=SPAN)
        row, offset = rows[found["text"]], offsets[found["text"]]
        # Two spans have the same key if they are in one text, and in one language or in close relatives.
        keys = row * self._width + self._alike[found["variety"]]
        # A span that was cut at the end of a piece is joined up again.
        # `firsts` and `lasts` are the positions at which each run of equal keys starts and ends.
        firsts, lasts = (np.flatnonzero(np.diff(keys, **{end: -1})) for end in ("prepend", "append"))
        # Close relatives get one code within a text: the first that it was given.
        _, earliest, same = np.unique(keys, return_index=True, return_inverse=True)
        languages = self._languages[found["variety"][earliest[same[firsts]]]]
        starts, ends = (offset + found["start"])[firsts], (offset + found["end"])[lasts]
        words = np.add.reduceat(found["words"], firsts)
        return SpanColumns(len(texts), self._codes, row[firsts], starts, ends, languages, words)


def _cut_long_texts(texts: list[Any]) -> tuple[list[Any], NDArray[np.int64], NDArray[np.int64]]:
    """Cut the texts that are too long for the tokeniser into pieces, at spaces where possible.

    Return the pieces, the index of each piece's text in `texts`, and the offset at which it starts there.
    """
    pieces, offsets = [], []
    for text in texts:
        start = 0
        while isinstance(text, str) and len(text) - start > LONGEST_TEXT:
            # Cut after the last space in the second half of the piece or, if there is none, at its limit.
            end = text.rfind(" ", start + LONGEST_TEXT // 2, start + LONGEST_TEXT) + 1 or start + LONGEST_TEXT
            pieces.append(text[start:end])
            offsets.append(start)
            start = end
        pieces.append(text[start:] if start else text)
        offsets.append(start)
    starts = np.array(offsets, np.int64)
    # Only a text's first piece has the offset 0, so counting those gives each piece's text.
    return pieces, np.cumsum(starts == 0) - 1, starts


def learn_mixing(lexicon: Lexicon, texts: Any) -> Lexicon:
    """Return the lexicon with counts of how often each two languages mix in a sample of these texts.

    This is hard expectation-maximisation: it tags the texts, counts the pairs, and tags them again with the
    counts as the prior.
    """
    sample = as_list(texts[:: len(texts) // SAMPLE + 1])
    for _ in range(ROUNDS if len(sample) else 0):
        shares = Tagger(lexicon)(sample).shares()
        # `shares` has an entry for each language of each text. A text's first entry is its main language.
        mains = shares.codes[np.searchsorted(shares.texts, shares.texts)]
        alone = Counter(mains[~shares.mixed[shares.texts]].tolist())
        together: dict[str, dict[str, int]] = {}
        for (main, other), posts in Counter(zip(mains.tolist(), shares.codes.tolist(), strict=True)).items():
            if main != other:
                together.setdefault(main, {})[other] = posts
        mixing = Mixing(chance=_AFTER_TRAINING, alone=dict(alone), together=together)
        lexicon = replace(lexicon, mixing=asdict(mixing))
    return lexicon


def _priors(lexicon: Lexicon, mixing: Mixing, chance: float | None) -> tuple[Floats, Floats]:
    """Return the log-probability of a post in each variety alone, and of one in each pair of varieties.

    The two arrays have the shapes (width,) and (width, width), where `lexicon.width` is the number of
    varieties with padding. The second is symmetric, so it does not say which variety is the main one.

    The counts of training posts are smoothed with a Dirichlet prior of `mixing.pull` pseudo-posts for each
    main variety, of which the share `mixing.expected` is mixed. `lexicon.shares` is each variety's prior.
    """
    codes, shares = np.array(lexicon.languages), lexicon.shares.astype(float)
    named = shares * (codes != UNKNOWN)  # Words that fit no language are no sign of mixing.
    english = _normalised(named * (codes == "en"))
    # The prior distribution of a mixed post's second variety, which favours English.
    seconds = _normalised((1 - mixing.with_english) * _normalised(named) + mixing.with_english * english)

    # Main variety x second variety: the expected and then the counted posts. Close relatives never mix.
    groups = np.array([*map(scored_as, lexicon.languages)])
    posts = mixing.pull * mixing.expected * seconds * (groups[:, None] != groups)
    for main, others in mixing.together.items():
        for code, count in others.items():
            posts[codes == main] += count * _normalised(named * (codes == code))
    single = np.array([mixing.alone.get(code, 0) for code in lexicon.languages])
    # The odds of a post in each pair, against a post in the pair's main variety alone.
    odds = posts / (single + mixing.pull * (1 - mixing.expected))[:, None]
    if chance is not None:
        # Replace the model's overall odds of a mixed post by those that the caller gave.
        odds *= chance / max(1 - chance, 1e-6) * (1 - mixing.rate) / mixing.rate
    odds[codes == UNKNOWN] = 0
    alone = shares / (1 + odds.sum(axis=1))
    pairs = alone[:, None] * odds
    if codes[lexicon.unknown] == UNKNOWN:  # Old model files do not say which variety is `und`.
        alone[lexicon.unknown] *= np.exp(-mixing.unknown)
    return _log(alone, lexicon.width), _log(pairs + pairs.T, lexicon.width)


def _normalised(weights: NDArray[np.floating]) -> NDArray[np.floating]:
    """Scale weights so that they add up to 1, unless they are all 0."""
    return weights / (weights.sum() or 1)


def _log(probabilities: NDArray[np.floating], width: int) -> Floats:
    """Return the logarithms, padded to `width`, with ABSENT for a probability of 0."""
    probabilities = np.pad(probabilities, (0, width - len(probabilities)))
    absent = np.full(probabilities.shape, ABSENT, np.float32)
    return np.log(probabilities, out=absent, where=probabilities > 0)
