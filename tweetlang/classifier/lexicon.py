"""The lexicon: a naive Bayes model that is stored as tables of log-odds for words and character n-grams.

The shipped classifier is a lexicon, and training produces one by default. Its classes are *varieties*: ways
of writing a language, such as Hindi in Latin letters. A word's *evidence* is its log-odds for each variety,
and is stored in its *row*. A word without a row is *spelled*: it is scored by a character n-gram model.

This module holds the data and the Python interface. The Numba kernels that score with it are in `scorer`.
"""

from collections.abc import Callable
from dataclasses import dataclass, field, fields, replace
from functools import cached_property
from threading import get_ident
from typing import Any, ClassVar, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from tweetlang.classifier import evidence, scorer, word_rows
from tweetlang.classifier.arguments import Texts
from tweetlang.classifier.decision import NO_LOG_ODDS, Answers, Question
from tweetlang.classifier.evidence import ABSENT, PRIOR, TOP_PRIOR, UNIFORM, UNLISTED, Scoring, Tables
from tweetlang.classifier.gram_rows import GramRows
from tweetlang.classifier.index import ORDER, build_index, find_rows
from tweetlang.classifier.predict import NO_PROBABILITY, Predictor, Probabilities
from tweetlang.classifier.word_rows import HEAD, WordRows
from tweetlang.runtime.jit import bind, bind_as_builtin
from tweetlang.runtime.vectors import BLOCK
from tweetlang.text.batch import Packed, Points, pack
from tweetlang.text.features import Featuriser
from tweetlang.text.tokenize import Floats, Keys
from tweetlang.text.vocabulary import tokenise

TEMPERED = 256  # The size of the table of scales. A text's total word weight is capped at one less.


class Tempering(NamedTuple):
    """How a text's evidence is scaled down, and when scoring may stop early.

    Words are not independent, so their summed evidence is multiplied by
    `inverse_temperature / total_weight ** power`.
    """

    inverse_temperature: float
    power: float
    # A text's remaining unknown words are skipped once the best language leads all others by enough log-odds:
    # `sure`, plus about `sure_a_letter` for each letter of those words (see `scorer._needed_lead`).
    sure: float
    sure_a_letter: float

    def scales_for(self, weights: NDArray[Any]) -> Floats:
        """Return the factor for the summed evidence, for texts whose words have these total weights."""
        rounded = np.clip(np.floor(weights + 0.5), 1, TEMPERED - 1)
        return (self.inverse_temperature / rounded**self.power).astype(np.float32)


@dataclass(eq=False)
class Lexicon:
    """A model that stores each known word's evidence for every variety, and spells other words by n-grams.

    A text's score for a variety is the variety's prior plus the weighted evidence of the text's words, as in
    naive Bayes. `tweetlang.mixture` estimates the evidence, and `tweetlang.learner` may add *corrections* to
    it, which are weights learned by discriminative training.
    """

    featuriser: Featuriser
    languages: list[str]  # The language of each variety.
    word_keys: Keys  # The hash of each known word. Key n belongs to row n + 1.
    word_rows: WordRows
    gram_keys: Keys  # The same for the character n-grams.
    gram_rows: GramRows
    # 4 x variety: the log prior, and three more log-probabilities. The module `evidence` defines these rows,
    # which are PRIOR, UNLISTED, SHARE and FLOOR.
    numbers: NDArray[np.float32]
    english: int  # The variety that all the others borrow words from.
    tempering: Tempering
    posts: Floats  # The number of training posts in each variety.
    scoring: Scoring = field(default_factory=Scoring)
    unknown: int = 0  # The catch-all variety, which stands for any language that the lexicon lacks.
    # The priors on which languages are mixed within one text: the fields of `code_switching.Mixing`.
    mixing: dict[str, Any] = field(default_factory=dict)
    # Counts that scoring does not use. They let a later training run continue from this model (`start=`).
    memory: dict[str, NDArray[Any]] = field(default_factory=dict)
    order: int = ORDER  # The number of letters in the longest n-gram, from 0 to MAX_ORDER.

    scores_words: ClassVar = True  # It has evidence for single words, so it can give each word a language.

    def __reduce__(self) -> tuple[Any, ...]:
        return Lexicon, tuple(getattr(self, each.name) for each in fields(self))

    @property
    def words(self) -> int:
        """The number of known words."""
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
        numbers[: len(self.numbers), : len(self.languages)] = self.numbers
        numbers[[PRIOR, UNLISTED, UNIFORM], len(self.languages) :] = ABSENT
        numbers[TOP_PRIOR] = numbers[PRIOR].reshape(-1, BLOCK).max(axis=1).repeat(BLOCK)
        # Put a dummy key first, because row 0 means "not found".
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
            self.tempering.scales_for(np.arange(TEMPERED)),
            Scoring(*map(np.float32, self.scoring)),  # type: ignore[arg-type]
            self.order,
            self.english,
            self.unknown,
            *map(np.float32, self.tempering[2:]),
        )

    def predictor(self, sides: NDArray[np.int64], side: int, threshold: float) -> "_CompiledPredictor":
        """Return a predictor for one question. `Predictor` explains the arguments."""
        question = Question.of(self.tables, sides, side, threshold)
        return _CompiledPredictor(self.featuriser, self.tables, question)

    def log_odds(self, packed: Packed) -> NDArray[np.float32]:
        """Return text x variety, with 0 for the likeliest. A text without words has -inf throughout."""
        out = np.full((len(packed.lengths), self.width), -np.inf, np.float32)
        self._for_all.score(packed, out)
        return out[:, : len(self.languages)]

    @cached_property
    def _for_all(self) -> "_CompiledPredictor":
        """The predictor behind `log_odds`, which computes exact scores for all varieties."""
        return self.predictor(np.unique(self.languages, return_inverse=True)[1], -1, NO_PROBABILITY)

    def look_up(self, texts: Texts) -> tuple[NDArray[np.int64], Points, Floats]:
        """Split the texts into words, and look those up.

        Returns the bounds of each text's words (text n has those from `bounds[n]` to `bounds[n + 1]`), each
        word's row (0 if it is unknown), and the factor with which its evidence counts.
        """
        tokens, vocabulary = tokenise(texts, self.featuriser, distinct=False)
        scales, steps = self.tempering.scales_for(tokens.totals), self.scoring.weight_steps
        # Round the weights to whole steps, as the kernels do, and multiply each by its text's tempering
        # scale.
        weights = np.floor(tokens.weights * steps + 0.5) / steps * tokens.spread(scales)
        find_rows(self.tables.words, vocabulary.keys, rows := np.empty(vocabulary.size, np.int32))
        return tokens.bounds, rows[tokens.words], weights

    def unknown_words(self, texts: Texts) -> NDArray[np.float64]:
        """Return the share of each text's words that have no row, or NaN if it has no words."""
        bounds, rows, _ = self.look_up(texts)
        counts = np.diff(bounds)
        # A running count of the unknown words, differenced at the texts' bounds, gives each text's count.
        return np.diff(np.r_[0, (rows == 0).cumsum()][bounds]) / np.where(counts, counts, np.nan)

    def word_evidence(self, text: str) -> tuple[list[str], NDArray[Any], NDArray[Any]]:
        """Return a text's words, each variety's prior, and what each word adds (word x variety)."""
        text = text[: int(self.scoring.longest)]
        words = self.featuriser.lines([text])[0].split()
        points = self.featuriser.normalize(pack([text])).points
        added = np.zeros((len(words), self.width), np.float32)
        (_, rows, weights), scratch = self.look_up([text]), scorer.scratch_for(self.width, get_ident())
        evidence.each_word(points, self.tables, rows, scratch.words, scratch.work, added)
        return words, self.numbers[PRIOR], added[:, : len(self.languages)] * weights[:, None]

    def shifted(self, log_odds: NDArray[Any]) -> Self:
        """Return a copy with these log-odds added to the varieties' priors."""
        numbers = self.numbers.copy()
        numbers[PRIOR] += log_odds
        return replace(self, numbers=numbers)

    def corrected(self, groups: NDArray[Any], by_word: Floats, by_gram: Floats, biases: NDArray[Any]) -> Self:
        """Return a copy with these corrections, in log-odds, added to it.

        Corrections are learned for groups of varieties, and `groups` has each variety's group, or -1 for
        none. `by_word` (word x group) is added to the rows of the first `len(by_word)` words. `by_gram`
        (n-gram x group) is added at each letter of an unknown word, and `biases` (group,) to the priors.

        Most words have a sparse row, which stores the first `HEAD` varieties and only a few of the later ones
        (see `word_rows`). A variety that a row leaves out cannot be corrected directly. But only differences
        between varieties matter. So the `usual` group, the commonest among the later varieties, has its
        correction subtracted from that of every group. An omitted variety then in effect gets the usual one.
        """
        # The varieties without a group form an extra, last group, whose corrections are 0.
        groups = np.where(np.asarray(groups) < 0, len(biases), groups)
        usual = np.bincount(groups[HEAD:], minlength=1).argmax()

        def relative(log_odds: NDArray[Any]) -> NDArray[np.float32]:
            """Add a column of zeros for the varieties without a group, and subtract the usual group."""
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
            # Use the finest steps at which the largest correction still fits in a byte.
            fineness = word_rows.TOP / max(float(np.abs(added).max()), 0.5)
            corrections = np.rint(added * fineness).astype(np.int8)
            changes["gram_rows"] = self.gram_rows._replace(corrections=corrections)
            changes["scoring"] = self.scoring._replace(correction_steps=fineness)
        return replace(self, **changes).shifted(np.r_[biases, 0][groups])


class _CompiledPredictor(Predictor):
    """A predictor that runs the lexicon's kernels, which skip the work that cannot change the answer."""

    def __init__(self, featuriser: Featuriser, tables: Tables, question: Question) -> None:
        self._featuriser, self._tables, self._question = featuriser, tables, question
        self.threshold = question.threshold
        self._kernels: dict[int, Callable[..., None]] = {}  # For each thread.

    def _bound(self, thread: int | None) -> tuple[Any, ...]:
        """Return the values that the kernels of `scorer` expect to be bound to them."""
        return self._tables, scorer.scratch_for(len(self._question.sides), thread), self._question

    @cached_property
    def for_string(self) -> Callable[[str], Any]:
        """The fast path for one string: the kernel `score_string`, as a built-in function."""
        return bind_as_builtin(scorer.score_string, self._bound(None))

    @cached_property
    def for_list(self) -> Callable[[int, Points, Probabilities], bool]:
        """The fast path for a short list: the kernel `score_list`, which takes the list's `id`."""
        return bind(scorer.score_list, self._bound(None), 0, np.empty(0, np.int32), np.empty(0))

    def score(self, packed: Packed, log_odds: NDArray[np.float32] = NO_LOG_ODDS) -> Answers:
        """Normalise one chunk and return its answers. Any `log_odds` (text x variety) are filled in."""
        size = len(packed.lengths)
        answers = Answers(np.empty(size, np.int32), np.empty(size if self.threshold else 0), log_odds)
        if (thread := get_ident()) not in self._kernels:  # Each thread needs scratch arrays of its own.
            self._kernels[thread] = bind(scorer.score_packed, self._bound(thread), packed, answers)
        self._kernels[thread](self._featuriser.normalize(packed), answers)
        return answers
