"""A model as a table of words: each word's evidence for every language, added up in advance."""

from __future__ import annotations

import threading
from collections.abc import Callable
from dataclasses import dataclass, field, fields, replace
from functools import cache, cached_property
from math import inf
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from tweetlang.classifier import gram_rows, scorer, word_rows
from tweetlang.classifier.evidence import (
    ABSENT,
    LEVEL,
    NUMBER,
    PRIOR,
    UNLISTED,
    Scoring,
    Tables,
    Workspace,
    add_each_word,
)
from tweetlang.classifier.gram_rows import GramRows
from tweetlang.classifier.index import ORDER, build_index, find_rows
from tweetlang.classifier.predict import ForString, Predictor, Probabilities
from tweetlang.classifier.questions import Question
from tweetlang.classifier.scorer import Scratch
from tweetlang.classifier.word_rows import HEAD, WordRows
from tweetlang.runtime.jit import bind
from tweetlang.runtime.vectors import BLOCK
from tweetlang.text import word_weights
from tweetlang.text.batch import FEW, LONGEST_TEXT, Packed, Points, pack
from tweetlang.text.features import Featuriser
from tweetlang.text.tokenize import Floats, Keys, Words

# For new lexicons. A stored one has its own.
SCORING = Scoring(
    word_steps=word_rows.STEPS,
    gram_steps=gram_rows.STEPS,
    correction_steps=1,
    weight_steps=16,
    rare=word_weights.RARE,
    english=word_weights.ENGLISH,
    repeated=word_weights.REPEATED,
    not_latin=word_weights.NOT_LATIN,
    one_letter=word_weights.ONE_LETTER,
    longest=LONGEST_TEXT,
    long_from=32,
    passage=4,
    passage_lead=9,
    long_text=160,
    plain_letters=4.5,
    contending=6,
    negligible=9,
    caution=0,
    caution_a_word=0,
    caution_not_latin=0,
    cautious_lead=2.2,
    latin_lead=3,
)

_THREADS = threading.local()
_NO_LOG_ODDS = np.empty((0, 0), np.float32)


class Tempering(NamedTuple):
    """Words are not independent, so a text's evidence is scaled by `heat / their weight ** power`."""

    heat: float
    power: float
    sure: float  # see `Tables`
    sure_a_letter: float

    def scales_for(self, weights: NDArray[Any]) -> Floats:
        rounded = np.clip(np.floor(weights + 0.5), 1, scorer.TEMPERED - 1)
        return (self.heat / rounded**self.power).astype(np.float32)


@dataclass(eq=False)
class Lexicon:
    featuriser: Featuriser
    languages: list[str]  # of each variety
    word_keys: Keys  # key n has row n + 1
    word_rows: WordRows
    gram_keys: Keys  # of the runs of letters by which other words are spelled
    gram_rows: GramRows
    numbers: NDArray[np.float32]  # the first four rows of `Tables.varieties`, not filled up
    english: int  # see `Tables`
    tempering: Tempering
    posts: Floats  # that each variety had in training
    scoring: Scoring = SCORING
    unknown: int = 0  # see `Tables`
    mixing: dict[str, Any] = field(default_factory=dict)  # which languages mix, and how often; plain JSON
    memory: dict[str, NDArray[Any]] = field(default_factory=dict)  # to train further; scoring needs none
    order: int = ORDER  # letters in the longest n-gram of the spelling model, from 0 to MAX_ORDER

    def __reduce__(self) -> tuple[Any, ...]:
        return Lexicon, tuple(getattr(self, each.name) for each in fields(self))

    @property
    def words(self) -> int:
        return len(self.word_keys)

    @property
    def width(self) -> int:
        """The varieties, filled up to whole blocks."""
        return self.word_rows.wide.shape[1]

    @property
    def shares(self) -> Floats:
        """Each variety's probability before any word is read."""
        odds = np.exp(self.numbers[PRIOR])
        return odds / odds.sum()

    @cached_property
    def tables(self) -> Tables:
        numbers = np.zeros((LEVEL + 1, self.width), np.float32)
        numbers[[PRIOR, UNLISTED]], numbers[NUMBER] = ABSENT, np.arange(self.width)
        numbers[:NUMBER, : len(self.languages)] = self.numbers
        numbers[LEVEL, len(self.languages) :] = ABSENT
        words, grams = (np.r_[np.uint64(0), keys] for keys in (self.word_keys, self.gram_keys))
        return Tables(
            self.featuriser.table,
            self.featuriser.by_kind,
            build_index(words),
            build_index(grams, self.gram_rows.shortest_first()),
            self.word_rows,
            self.gram_rows,
            numbers,
            _tops(numbers[PRIOR]),
            _tops(self.word_rows.wide),
            self.gram_rows.columns(),
            self.tempering.scales_for(np.arange(scorer.TEMPERED)),
            Scoring(*map(np.float32, self.scoring)),  # type: ignore[arg-type]
            self.order,
            self.english,
            self.unknown,
            *map(np.float32, self.tempering[2:]),
        )

    def predictor(self, sides: NDArray[np.int64], side: int) -> _Kernels:
        return _Kernels(self, sides, side)

    def log_odds(self, packed: Packed) -> NDArray[np.float32]:
        """Text x variety, with 0 for the likeliest variety; all -inf for a text without words."""
        out = np.full((len(packed.lengths), self.width), -np.inf, np.float32)
        self._for_all.score(packed, np.empty(len(out), np.int32), np.empty(0), inf, out)
        return out[:, : len(self.languages)]

    @cached_property
    def _for_all(self) -> _Kernels:
        return self.predictor(np.unique(self.languages, return_inverse=True)[1], -1)

    def look_up(self, texts: Any) -> tuple[NDArray[np.int64], Points, Floats]:
        """The texts' words as `Tokens.bounds`, rows (0 if unknown), and what each row is multiplied by."""
        from tweetlang.text.vocabulary import tokenise

        tokens, vocabulary = tokenise(texts, self.featuriser, distinct=False)
        scales, steps = self.tempering.scales_for(tokens.totals), self.scoring.weight_steps
        weights = np.floor(tokens.weights * steps + 0.5) / steps * tokens.spread(scales)
        return tokens.bounds, self.rows_of(vocabulary.keys)[tokens.words], weights

    def rows_of(self, keys: Keys) -> Points:
        """Each word's row; 0 if it has none."""
        rows = np.empty(len(keys), np.int32)
        find_rows(self.tables.words, keys, rows)
        return rows

    def unknown_words(self, texts: Any) -> NDArray[np.float64]:
        """The share of each text's words that the lexicon lacks; NaN for a text without words."""
        bounds, rows, _ = self.look_up(texts)
        counts = np.diff(bounds)
        return np.diff(np.r_[0, (rows == 0).cumsum()][bounds]) / np.where(counts, counts, np.nan)

    def word_evidence(self, text: str) -> tuple[list[str], NDArray[Any], NDArray[Any]]:
        """The words, each variety's log-odds before any word, and what each adds (word x variety)."""
        text = text[: int(self.scoring.longest)]
        words = self.featuriser.lines([text])[0].split()
        points = self.featuriser.mend(pack([text])).points
        added = np.zeros((len(words), self.width), np.float32)
        add_each_word(points, self.tables, Words.empty(), Workspace.fitting(self.width), added)
        return words, self.numbers[PRIOR], added[:, : len(self.languages)] * self.look_up([text])[2][:, None]

    def shifted(self, log_odds: NDArray[Any]) -> Lexicon:
        """This lexicon, with these added to the varieties' log-odds before any word."""
        numbers = self.numbers.copy()
        numbers[PRIOR] += log_odds
        return replace(self, numbers=numbers)

    def corrected(
        self, groups: NDArray[Any], by_word: NDArray[Any], by_gram: NDArray[Any], biases: NDArray[Any]
    ) -> Lexicon:
        """This lexicon, with log-odds added for groups of varieties. A variety of group -1 gets none.

        `by_word` (word x group) is for the first so many of `word_keys`. `by_gram`, for each of `gram_keys`
        or none, is added at each letter of an unknown word. Varieties past the first `HEAD` have room only
        for the correction of a word that speaks for them. Otherwise they get that of their commonest group.
        """
        groups = np.where(np.asarray(groups) < 0, len(biases), groups)
        usual = np.bincount(groups[HEAD:], minlength=1).argmax()

        def against_usual(log_odds: NDArray[Any]) -> NDArray[np.float32]:
            padded = np.pad(log_odds.astype(np.float32, copy=False), ((0, 0), (0, 1)))
            padded -= padded[:, [usual]]
            return padded

        steps = against_usual(by_word) * np.float32(self.scoring.word_steps)
        changes: dict[str, Any] = {"word_rows": self.word_rows.corrected(groups, steps)}
        if by_gram.any():
            added = np.zeros((1 + len(by_gram), HEAD), np.float32)
            added[1:, : len(groups)] = against_usual(by_gram)[:, groups[:HEAD]]
            if len(self.gram_rows.corrections):
                added += self.gram_rows.corrections / np.float32(self.scoring.correction_steps)
            fineness = word_rows.TOP / max(float(np.abs(added).max()), 0.5)
            changes["gram_rows"] = self.gram_rows._replace(
                corrections=np.rint(added * fineness).astype(np.int8)
            )
            changes["scoring"] = self.scoring._replace(correction_steps=fineness)
        return replace(self, **changes).shifted(np.r_[biases, 0][groups])


class _Kernels(Predictor):
    """The same answers without the table of log-odds, and without reading what cannot matter."""

    def __init__(self, lexicon: Lexicon, sides: NDArray[np.int64], side: int) -> None:
        super().__init__(lexicon.log_odds, sides, side)
        self._question, self._featuriser = Question.of(sides, side), lexicon.featuriser
        self._tables, self._width, self._of_thread = lexicon.tables, lexicon.width, threading.local()

    def score(
        self,
        packed: Packed,
        varieties: Points,
        probabilities: Probabilities,
        decisive: float,
        log_odds: NDArray[np.float32] = _NO_LOG_ODDS,
    ) -> None:
        arguments = *self._featuriser.mend(packed), varieties, probabilities, log_odds, decisive
        if not hasattr(self._of_thread, "kernel"):
            values = self._tables, _scratch(self._width), self._question
            self._of_thread.kernel = bind(scorer.score_batch, values, *arguments)
        self._of_thread.kernel(*arguments)

    def score_list(
        self, texts: list[Any], varieties: Points, probabilities: Probabilities, decisive: float
    ) -> bool:
        return self._for_lists(id(texts), varieties, probabilities, decisive)

    def _with_gil(self) -> tuple[Any, ...]:
        room, scratch = _shared(self._width)
        return room, self._tables, scratch, self._question

    @cached_property
    def _for_lists(self) -> Callable[..., bool]:
        examples = 0, np.empty(0, np.int32), np.empty(0), inf
        return bind(scorer.score_list, (*self._with_gil(), _NO_LOG_ODDS), *examples)

    def for_strings(self, with_probability: bool) -> ForString:
        outputs = np.empty(1, np.int32), np.empty(1 * with_probability), _NO_LOG_ODDS
        return bind(scorer.score_string, (*self._with_gil(), outputs), 0, inf)


def _tops(rows: NDArray[Any]) -> NDArray[Any]:
    """The highest number in each block of each row, filled up to a block."""
    tops = np.zeros((*rows.shape[:-1], BLOCK), rows.dtype)
    tops[..., : rows.shape[-1] // BLOCK] = rows.reshape(*rows.shape[:-1], -1, BLOCK).max(axis=-1)
    return tops


@cache
def _shared(width: int) -> tuple[tuple[Points, NDArray[np.int64]], Scratch]:
    """Room for a few texts, and scratch, that all the kernels which hold the GIL can share."""
    return (np.empty(LONGEST_TEXT, np.int32), np.empty(FEW, np.int64)), Scratch.fitting(width)


def _scratch(width: int) -> Scratch:
    """This thread's own, which is kept because fresh memory would cost a small batch more than its work."""
    kept: dict[Any, Scratch] = vars(_THREADS)
    return kept.get(width) or kept.setdefault(width, Scratch.fitting(width))
