"""How often posts mix languages, and which: what is expected of any posts, and what a corpus shows."""

from __future__ import annotations

import threading
from collections import Counter
from collections.abc import Sequence
from dataclasses import asdict, dataclass, field, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from tweetlang.classifier.evidence import ABSENT
from tweetlang.classifier.lexicon import Lexicon
from tweetlang.classifier.shares import SpanColumns
from tweetlang.classifier.span_kernels import SPAN, Costs, Priors, find_spans, room_for_a_thread
from tweetlang.languages import UNKNOWN, scored_as
from tweetlang.runtime.errors import TweetlangError
from tweetlang.runtime.jit import bind
from tweetlang.text.batch import Packed, chunks
from tweetlang.text.offsets import mend_with_origins

SAMPLE, ROUNDS = 20_000, 3  # the posts that are learned from, and how often each is tagged
_CHUNK = 512  # texts, which stay in the processor's cache with their origins
_SURE = 1e-6  # a chance is kept so far from 0 and 1


@dataclass(frozen=True)
class Mixing:
    """What `Lexicon.mixing` holds. Models of formats 2 and 3 may hold nothing, and rely on these defaults.

    Until a corpus shows otherwise, a second language is English, or else as common as it is alone.
    """

    chance: float = 0.29  # that a post is mixed
    among_named: float = 0.7  # the same, among languages that the user has named
    named: bool = False
    with_english: float = 0.5  # the share of second languages that is set aside for English
    pull: float = 100.0  # the posts of each language that those expectations count as
    evenness: float = 1.0  # the power to which the varieties' shares are raised
    unknown: float = 20.0  # log-odds against `und`, which fits a mixed post better than either language
    alone: dict[str, int] = field(default_factory=dict)  # posts in just this language
    together: dict[str, dict[str, int]] = field(default_factory=dict)  # by their main language, and another
    costs: dict[str, float] = field(default_factory=Costs()._asdict)

    @property
    def expected(self) -> float:
        return self.among_named if self.named else self.chance

    @property
    def rate(self) -> float:
        """The share of posts that are mixed."""
        mixed = sum(sum(others.values()) for others in self.together.values())
        return (mixed + self.pull * self.expected) / (mixed + sum(self.alone.values()) + self.pull)


# What a corpus does not show is less likely than before; and its own languages' shares are very uneven.
_AFTER_A_CORPUS = Mixing(chance=0.1, evenness=0.7)


class Tagger:
    """Finds the spans of texts with a lexicon.

    `chance` takes the place of its own rate of mixing. With `wanted` codes, all others are `und`.
    """

    def __init__(self, lexicon: Lexicon, chance: float | None = None, wanted: Sequence[str] = ()) -> None:
        names = lexicon.languages
        if wanted:
            names = [wanted[0] if code in wanted else UNKNOWN for code in names]
        self._codes, self._languages = np.unique([*names, UNKNOWN], return_inverse=True)
        self._alike = np.unique([*map(scored_as, names)], return_inverse=True)[1].astype(np.int32)
        try:
            mixing = Mixing(**lexicon.mixing)
            costs = Costs._make(map(np.float32, map(float, Costs(**mixing.costs))))
            self._values = lexicon.tables, Priors(*_priors(lexicon, mixing, chance), self._alike), costs
        except (ArithmeticError, AttributeError, TypeError, ValueError):
            raise TweetlangError(
                "What this model knows of mixed posts is damaged. Pin its run again."
            ) from None
        self._width, self._of_thread = lexicon.width, threading.local()

    def __call__(self, texts: Any) -> SpanColumns:
        parts, count = [np.empty(0, SPAN)], 0
        for packed in chunks(texts, _CHUNK):
            parts.append(self._spans_of(packed))
            parts[-1]["text"] += count
            count += len(packed.lengths)
        found = np.concatenate(parts, dtype=SPAN)
        # Languages that count as one have one code in a text: the first that it was given.
        keys = found["text"].astype(int) * self._width + self._alike[found["variety"]]
        _, firsts, same = np.unique(keys, return_index=True, return_inverse=True)
        languages = self._languages[found["variety"][firsts[same]]]
        return SpanColumns(
            count, self._codes, found["text"], found["start"], found["end"], languages, found["words"]
        )

    def _spans_of(self, packed: Packed) -> NDArray[np.void]:
        origins = mend_with_origins(packed, self._values[0].alphabet)
        arguments = *packed, origins, (out := np.empty(len(origins) // 2, SPAN))
        if not hasattr(self._of_thread, "kernel"):
            self._of_thread.kernel = bind(
                find_spans, (*self._values, *room_for_a_thread(self._width)), *arguments
            )
        return out[: self._of_thread.kernel(*arguments)].copy()


def learn_mixing(lexicon: Lexicon, texts: Any) -> Lexicon:
    """The lexicon, having learned from an even sample of these texts how often each two languages mix.

    It tags them, counts, and tags them again with what the counts suggest.
    """
    sample = texts[:: len(texts) // SAMPLE + 1]
    for _ in range(ROUNDS if len(sample) else 0):
        shares = Tagger(lexicon)(sample).shares()
        mains = shares.codes[np.searchsorted(shares.texts, shares.texts)]
        alone = Counter(mains[~shares.mixed[shares.texts]].tolist())
        together: dict[str, dict[str, int]] = {}
        for (main, other), posts in Counter(zip(mains.tolist(), shares.codes.tolist(), strict=True)).items():
            if main != other:
                together.setdefault(main, {})[other] = posts
        lexicon = replace(
            lexicon, mixing=asdict(replace(_AFTER_A_CORPUS, alone=dict(alone), together=together))
        )
    return lexicon


def _priors(lexicon: Lexicon, mixing: Mixing, chance: float | None) -> tuple[Any, Any]:
    """See `Priors`."""
    codes, shares = np.array(lexicon.languages), lexicon.shares.astype(float) ** mixing.evenness
    named = shares * (codes != UNKNOWN)  # words that fit no language are no sign of mixing
    english = _as_shares(named * (codes == "en"))
    seconds = _as_shares((1 - mixing.with_english) * _as_shares(named) + mixing.with_english * english)

    # Main variety x other variety: the odds of a post in both, against one in the main variety alone.
    posts = mixing.pull * mixing.expected * seconds * (codes[:, None] != codes)
    for main, others in mixing.together.items():
        posts[codes == main] += sum(
            count * _as_shares(named * (codes == code)) for code, count in others.items()
        )
    single = np.array([mixing.alone.get(code, 0) for code in lexicon.languages])
    odds = posts / (single + mixing.pull * (1 - mixing.expected))[:, None]
    if chance is not None:
        odds *= chance / max(1 - chance, _SURE) * (1 - mixing.rate) / mixing.rate
    odds[codes == UNKNOWN] = 0
    alone = shares / (1 + odds.sum(axis=1))
    pairs = alone[:, None] * odds
    if codes[lexicon.unknown] == UNKNOWN:  # an earlier format does not say which variety it is
        alone[lexicon.unknown] *= np.exp(-mixing.unknown)
    return _log(alone, lexicon.width), _log(pairs + pairs.T, lexicon.width)


def _as_shares(weights: Any) -> Any:
    return weights / (weights.sum() or 1)


def _log(chances: Any, width: int) -> Any:
    chances = np.pad(chances, (0, width - len(chances)))
    return np.log(chances, out=np.full(chances.shape, ABSENT), where=chances > 0).astype(np.float32)
