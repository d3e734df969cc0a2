"""The lexicon: a naive Bayes model that is stored as tables of log-odds for words and character n-grams.

The shipped classifier is a lexicon, and training produces one by default. Its classes are *varieties*: ways
of writing a language, such as Hindi in Latin letters. A word's *evidence* is its log-odds for each variety,
and is stored in its *row*. A word without a row is *spelled*: it is scored by a character n-gram model.

This module holds the data and the Python interface. The kernels that score with it are in `scorer`.
"""

from __future__ import annotations

import threading
from collections.abc import Callable
from dataclasses import dataclass, field, fields, replace
from functools import cache, cached_property
from math import inf
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from tweetlang.classifier import evidence, scorer, word_rows
from tweetlang.classifier.arguments import Texts
from tweetlang.classifier.decision import Question
from tweetlang.classifier.evidence import ABSENT, NUMBER, PRIOR, UNIFORM, UNLISTED, Scoring, Tables, Workspace
from tweetlang.classifier.gram_rows import GramRows
from tweetlang.classifier.index import ORDER, build_index, find_rows
from tweetlang.classifier.predict import ForString, Predictor, Probabilities
from tweetlang.classifier.scorer import Scratch
from tweetlang.classifier.word_rows import HEAD, WordRows
from tweetlang.runtime.jit import bind
from tweetlang.text.batch import FEW, LONGEST_TEXT, Packed, Points, pack
from tweetlang.text.features import Featuriser
from tweetlang.text.tokenize import Floats, Keys, Words
from tweetlang.text.vocabulary import tokenise

_THREADS = threading.local()
_NO_LOG_ODDS = np.empty((0, 0), np.float32)


class Tempering(NamedTuple):
    """How a text's evidence is scaled down, and when scoring may stop early.

    Words are not independent, so their summed evidence is multiplied by
    `inverse_temperature / total_weight ** power`.
    """

    inverse_temperature: float
    power: float
    sure: float  # The lead in log-odds from which a text's remaining unknown words are not spelled,
    sure_a_letter: float  # plus this for each of their letters.

    def scales_for(self, weights: NDArray[Any]) -> Floats:
        """Return that factor for texts whose words have these total weights."""
        rounded = np.clip(np.floor(weights + 0.5), 1, scorer.TEMPERED - 1)
        return (self.inverse_temperature / rounded**self.power).astype(np.float32)


@dataclass(eq=False)
class Lexicon:
    """A model that stores each known word's evidence for every variety, and spells other words by n-grams.

    A text's score for a variety is the variety's prior plus the weighted evidence of the text's words, as in
    naive Bayes. `tweetlang.mixture` computes the evidence, and `tweetlang.learner` may correct it.
    """

    featuriser: Featuriser
    languages: list[str]  # The language of each variety.
    word_keys: Keys  # The hash of each known word. Key n belongs to row n + 1.
    word_rows: WordRows
    gram_keys: Keys  # The same for the character n-grams.
    gram_rows: GramRows
    numbers: NDArray[np.float32]  # 4 x variety: the rows PRIOR, UNLISTED, SHARE and FLOOR of `evidence`.
    english: int  # The variety that all the others borrow words from.
    tempering: Tempering
    posts: Floats  # The number of training posts in each variety.
    scoring: Scoring = field(default_factory=Scoring)
    unknown: int = 0  # The catch-all variety, which stands for any language that the lexicon lacks.
    mixing: dict[str, Any] = field(default_factory=dict)  # See `code_switching.Mixing`.
    memory: dict[str, NDArray[Any]] = field(default_factory=dict)  # What `start=` needs. Scoring ignores it.
    order: int = ORDER  # The number of letters in the longest n-gram, from 0 to MAX_ORDER.

    def __reduce__(self) -> tuple[Any, ...]:
        return Lexicon, tuple(getattr(self, each.name) for each in fields(self))

    @property
    def words(self) -> int:
        return len(self.word_keys)

    @property
    def width(self) -> int:
        """The number of varieties, rounded up to whole blocks of `vectors.BLOCK`."""
        return self.word_rows.wide.shape[1]

    @property
    def shares(self) -> Floats:
        """The prior probability of each variety."""
        odds = np.exp(self.numbers[PRIOR])
        return odds / odds.sum()

    @cached_property
    def tables(self) -> Tables:
        """The lexicon in the form that the kernels take. Building its indexes takes a moment."""
        numbers = np.zeros((UNIFORM + 1, self.width), np.float32)
        numbers[[PRIOR, UNLISTED]], numbers[NUMBER] = ABSENT, np.arange(self.width)
        numbers[:NUMBER, : len(self.languages)] = self.numbers
        numbers[UNIFORM, len(self.languages) :] = ABSENT
        words, grams = (np.r_[np.uint64(0), keys] for keys in (self.word_keys, self.gram_keys))
        return Tables(
            self.featuriser.table,
            self.featuriser.by_kind,
            build_index(words),
            build_index(grams, self.gram_rows.shortest_first()),
            self.word_rows,
            self.gram_rows,
            numbers,
            self.gram_rows.columns(),
            self.tempering.scales_for(np.arange(scorer.TEMPERED)),
            Scoring(*map(np.float32, self.scoring)),  # type: ignore[arg-type]
            self.order,
            self.english,
            self.unknown,
            *map(np.float32, self.tempering[2:]),
        )

    def predictor(self, sides: NDArray[np.int64], side: int) -> _CompiledPredictor:
        """Return a predictor for one grouping of the varieties. See `Predictor` for the arguments."""
        return _CompiledPredictor(self, sides, side)

    def log_odds(self, packed: Packed) -> NDArray[np.float32]:
        """Return text x variety, with 0 for the likeliest. A text without words has -inf throughout."""
        out = np.full((len(packed.lengths), self.width), -np.inf, np.float32)
        self._for_all.score(packed, np.empty(len(out), np.int32), np.empty(0), inf, out)
        return out[:, : len(self.languages)]

    @cached_property
    def _for_all(self) -> _CompiledPredictor:
        return self.predictor(np.unique(self.languages, return_inverse=True)[1], -1)

    def look_up(self, texts: Texts) -> tuple[NDArray[np.int64], Points, Floats]:
        """Return the texts' `Tokens.bounds`, each token's row (0 if unknown), and that row's factor."""
        tokens, vocabulary = tokenise(texts, self.featuriser, distinct=False)
        scales, steps = self.tempering.scales_for(tokens.totals), self.scoring.weight_steps
        weights = np.floor(tokens.weights * steps + 0.5) / steps * tokens.spread(scales)
        return tokens.bounds, self.rows_of(vocabulary.keys)[tokens.words], weights

    def rows_of(self, keys: Keys) -> Points:
        """Return the row of each word's key, or 0 if it has none."""
        rows = np.empty(len(keys), np.int32)
        find_rows(self.tables.words, keys, rows)
        return rows

    def unknown_words(self, texts: Texts) -> NDArray[np.float64]:
        """Return the share of each text's words that have no row, or NaN if it has no words."""
        bounds, rows, _ = self.look_up(texts)
        counts = np.diff(bounds)
        return np.diff(np.r_[0, (rows == 0).cumsum()][bounds]) / np.where(counts, counts, np.nan)

    def word_evidence(self, text: str) -> tuple[list[str], NDArray[Any], NDArray[Any]]:
        """Return a text's words, each variety's prior, and what each word adds (word x variety)."""
        text = text[: int(self.scoring.longest)]
        words = self.featuriser.lines([text])[0].split()
        points = self.featuriser.mend(pack([text])).points
        added = np.zeros((len(words), self.width), np.float32)
        _, rows, weights = self.look_up([text])
        work = Workspace.fitting(self.width)
        evidence.write_word_evidence(points, self.tables, rows, Words.empty(), work, added)
        return words, self.numbers[PRIOR], added[:, : len(self.languages)] * weights[:, None]

    def shifted(self, log_odds: NDArray[Any]) -> Lexicon:
        """Return a copy with these log-odds added to the varieties' priors."""
        numbers = self.numbers.copy()
        numbers[PRIOR] += log_odds
        return replace(self, numbers=numbers)

    def corrected(
        self, groups: NDArray[Any], by_word: NDArray[Any], by_gram: NDArray[Any], biases: NDArray[Any]
    ) -> Lexicon:
        """Return a copy with log-odds added for groups of varieties.

        `groups` has each variety's group, or -1 for none. `by_word` (word x group) covers the first words of
        `word_keys`. `by_gram` (n-gram x group) is added at each letter of an unknown word, and `biases` to
        the priors.

        Most words have a sparse row, which stores the first `HEAD` varieties and only a few of the others
        (see `word_rows`). So the corrections are stored relative to that of the commonest group among those
        others, and a variety that a row leaves out gets that group's correction.
        """
        groups = np.where(np.asarray(groups) < 0, len(biases), groups)
        usual = np.bincount(groups[HEAD:], minlength=1).argmax()

        def relative(log_odds: NDArray[Any]) -> NDArray[np.float32]:
            padded = np.pad(log_odds.astype(np.float32, copy=False), ((0, 0), (0, 1)))
            padded -= padded[:, [usual]]
            return padded

        steps = relative(by_word) * np.float32(self.scoring.word_steps)
        changes: dict[str, Any] = {"word_rows": self.word_rows.corrected(groups, steps)}
        if by_gram.any():
            added = np.zeros((1 + len(by_gram), HEAD), np.float32)
            added[1:, : len(groups)] = relative(by_gram)[:, groups[:HEAD]]
            if len(self.gram_rows.corrections):
                added += self.gram_rows.corrections / np.float32(self.scoring.correction_steps)
            fineness = word_rows.TOP / max(float(np.abs(added).max()), 0.5)
            changes["gram_rows"] = self.gram_rows._replace(
                corrections=np.rint(added * fineness).astype(np.int8)
            )
            changes["scoring"] = self.scoring._replace(correction_steps=fineness)
        return replace(self, **changes).shifted(np.r_[biases, 0][groups])


class _CompiledPredictor(Predictor):
    """A predictor that runs the lexicon's kernels, which skip what cannot change the answer."""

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
        """Write the answers for one chunk, and its log-odds if `log_odds` has rows."""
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
        """Return the values that are bound to a kernel that holds the GIL."""
        room, scratch = _shared(self._width)
        return room, self._tables, scratch, self._question

    @cached_property
    def _for_lists(self) -> Callable[..., bool]:
        examples = 0, np.empty(0, np.int32), np.empty(0), inf
        return bind(scorer.score_list, (*self._with_gil(), _NO_LOG_ODDS), *examples)

    def for_strings(self, with_probability: bool) -> ForString:
        outputs = np.empty(1, np.int32), np.empty(1 * with_probability), _NO_LOG_ODDS
        return bind(scorer.score_string, (*self._with_gil(), outputs), 0, inf)


@cache
def _shared(width: int) -> tuple[tuple[Points, NDArray[np.int64]], Scratch]:
    """Return buffers for a few texts, and scratch arrays, that all kernels holding the GIL can share."""
    return (np.empty(LONGEST_TEXT, np.int32), np.empty(FEW, np.int64)), Scratch.fitting(width)


def _scratch(width: int) -> Scratch:
    """Return this thread's scratch arrays. Allocating new ones would cost more than a small batch."""
    kept: dict[Any, Scratch] = vars(_THREADS)
    return kept.get(width) or kept.setdefault(width, Scratch.fitting(width))
