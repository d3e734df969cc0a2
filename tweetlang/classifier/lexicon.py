"""A model as a table of words: each word's evidence for every language, added up in advance."""

from __future__ import annotations

import threading
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from math import inf, log
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from tweetlang.classifier import lookup
from tweetlang.classifier.index import build_index, find_rows
from tweetlang.classifier.lookup import Answers, Scratch, Tables
from tweetlang.languages import count_alike
from tweetlang.runtime.compiling import bind
from tweetlang.runtime.vectors import BLOCK, aligned
from tweetlang.text.features import Featuriser
from tweetlang.text.packing import LONGEST_TEXT, Packed, Points, pack
from tweetlang.text.splitting import Floats, Keys
from tweetlang.text.vocabulary import tokenise

_THREADS = threading.local()
_ABSENT = -1e9  # the log-probability of a variety that only fills a block


class Tempering(NamedTuple):
    """Words are not independent, so a text's evidence is scaled by `heat / their weight ** power`."""

    heat: float
    power: float
    sure: float  # see `Tables`
    sure_a_letter: float

    def scales_for(self, weights: NDArray[Any]) -> Floats:
        rounded = np.clip(np.floor(weights + 0.5), 1, lookup.TEMPERED - 1)
        return (self.heat / rounded**self.power).astype(np.float32)


@dataclass(eq=False)
class Lexicon:
    featuriser: Featuriser
    languages: list[str]  # of each variety
    keys: Keys  # none, then the words', then those of the grams by which other words are spelled
    rows: NDArray[np.int8]  # key x variety, padded
    numbers: NDArray[np.float32]  # `Tables.varieties`, not padded
    words: int
    tempering: Tempering

    @staticmethod
    def width_for(varieties: int) -> int:
        return -(-varieties // BLOCK) * BLOCK

    @classmethod
    def padded(cls, rows: NDArray[np.int8]) -> NDArray[np.int8]:
        width = cls.width_for(rows.shape[1])
        wide = aligned(len(rows) * width, np.int8).reshape(-1, width)
        wide[:, : rows.shape[1]] = rows
        return wide

    @cached_property
    def tables(self) -> Tables:
        count, width = len(self.languages), self.rows.shape[1]
        numbers = np.zeros((5, width), np.float32)
        numbers[[lookup.PRIOR, lookup.UNLISTED]] = _ABSENT
        numbers[: lookup.ZEROS, :count] = self.numbers
        scales = self.tempering.scales_for(np.arange(lookup.TEMPERED))
        indexes = build_index(self.keys[: 1 + self.words]), build_index(self.keys, 1 + self.words)
        arrays = *indexes, self.rows.reshape(-1), numbers, (0,) * (width // BLOCK), scales
        return Tables(
            self.featuriser.table,
            self.featuriser.by_kind,
            *arrays,
            self.languages.index("en"),
            *map(np.float32, self.tempering[2:]),
        )

    def __getstate__(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if name != "tables"}

    def answerer(
        self, wanted: Sequence[str], chances: bool = True, threshold: float = 1
    ) -> Callable[[Packed], tuple[Points, NDArray[np.float64]]]:
        """A function that gives each text's probability of the wanted languages or, if
        none is wanted, its likeliest variety and the probability of that. The variety is -1 without words.
        Without `chances` the probabilities are left out, and with a `threshold` they need only be on its
        right side."""
        sides, nothing = self._sides(wanted), self._no_log_odds
        decisive = abs(log(threshold / (1 - threshold))) + log(2 * self._width) if threshold < 1 else inf

        def answer(packed: Packed) -> tuple[Points, NDArray[np.float64]]:
            count = len(packed.lengths)
            answers = Answers(sides, np.empty(count, np.int32), np.empty(count * chances), nothing, decisive)
            lookup.score(*packed, self.tables, _scratch(self._width), answers)
            return answers.varieties, answers.probabilities

        return answer

    def string_answerer(
        self, wanted: Sequence[str], chances: bool = True
    ) -> Callable[[str], tuple[int, float]]:
        """The same for one string at a time."""
        answers = Answers(
            self._sides(wanted), np.empty(1, np.int32), np.empty(1 * chances), self._no_log_odds
        )
        buffers = np.empty(LONGEST_TEXT, np.int32), np.empty(1, np.int64)
        kernel = bind(lookup.score_string, *buffers, self.tables, Scratch.fitting(self._width), answers)

        def answer(text: str) -> tuple[int, float]:
            text = text[:LONGEST_TEXT]
            return kernel(id(text))

        return answer

    def log_odds(self, packed: Packed, tables: Tables | None = None) -> NDArray[np.float32]:
        """Text x variety, with 0 for the likeliest variety; all -inf for a text without words."""
        count = len(packed.lengths)
        out = np.full((count, self._width), -np.inf, np.float32)
        answers = Answers(self._sides([]), np.empty(count, np.int32), np.empty(0), out)
        lookup.score(*packed, tables or self.tables, _scratch(self._width), answers)
        return out[:, : len(self.languages)]

    def look_up(self, texts: Any) -> tuple[NDArray[np.int64], Points, Floats]:
        """The texts' words as `Tokens.bounds`, rows (0 if unknown), and what each row is multiplied by."""
        tokens, vocabulary = tokenise(texts, self.featuriser, distinct=False)
        rows = np.empty(vocabulary.size, np.int32)
        find_rows(self.tables.words, vocabulary.keys, rows)
        scales = self.tempering.scales_for(tokens.totals)
        steps = np.floor(tokens.weights * lookup.WEIGHT_STEPS + 0.5)
        return tokens.bounds, rows[tokens.words], steps / lookup.WEIGHT_STEPS * tokens.spread(scales)

    def unknown_words(self, texts: Any) -> NDArray[np.float64]:
        """The share of each text's words that the lexicon lacks; NaN for a text without words."""
        bounds, rows, _ = self.look_up(texts)
        return np.diff(np.r_[0, (rows == 0).cumsum()][bounds]) / np.where(
            np.diff(bounds), np.diff(bounds), np.nan
        )

    def word_evidence(self, text: str) -> tuple[list[str], NDArray[Any], NDArray[Any]]:
        """The words, each variety's log-odds before any word, and what each adds (word x variety)."""
        words = [word[1:] for word in self.featuriser.lines([text])[0].split()]
        start, flat = self.numbers[lookup.PRIOR], np.ones_like(self.tables.scales)
        alone = self.log_odds(pack(words), self.tables._replace(scales=flat, sure=np.float32(np.inf)))
        return words, start, np.where(np.isfinite(alone), alone - start, 0) * self.look_up([text])[2][:, None]

    def corrected(self, words: NDArray[np.int64], log_odds: NDArray[np.float32]) -> Lexicon:
        """This lexicon, with `log_odds` (word x variety) added to the rows of those words."""
        rows, varieties = self.padded(self.rows), slice(len(self.languages))
        rows[words, varieties] = np.clip(rows[words, varieties] + np.rint(log_odds * lookup.STEPS), -128, 127)
        return replace(self, rows=rows)

    @property
    def shares(self) -> Floats:
        """Each variety's probability before any word is read."""
        odds = np.exp(self.numbers[lookup.PRIOR])
        return odds / odds.sum()

    @property
    def _width(self) -> int:
        return self.rows.shape[1]

    @property
    def _no_log_odds(self) -> NDArray[np.float32]:
        return np.empty((0, self._width), np.float32)

    def _sides(self, wanted: Sequence[str]) -> NDArray[np.float32]:
        """See `Answers`."""
        key = tuple(wanted)
        if key not in self._known_sides:
            varieties = self.languages + [""] * (self._width - len(self.languages))
            inside = np.array([[code in key for code in varieties]] if wanted else count_alike(varieties))
            self._known_sides[key] = np.stack([~inside, inside], axis=1) * np.float32(_ABSENT)
        return self._known_sides[key]

    @cached_property
    def _known_sides(self) -> dict[tuple[str, ...], NDArray[np.float32]]:
        return {}


def _scratch(width: int) -> Scratch:
    """This thread's own, which is kept because fresh memory would cost a small batch more than its work."""
    kept: dict[Any, Scratch] = vars(_THREADS)
    return kept.get(width) or kept.setdefault(width, Scratch.fitting(width))
