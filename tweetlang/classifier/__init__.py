"""The trained classifier."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from functools import cached_property, partial
from itertools import count
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any, overload

import numpy as np
from numpy.typing import NDArray

from tweetlang.classifier.file import Model, as_arrays, read_model
from tweetlang.languages import ALL, UNKNOWN, name, same_language
from tweetlang.runtime.cores import usable_cores
from tweetlang.runtime.errors import TweetlangError
from tweetlang.runtime.files import replacing
from tweetlang.settings import one_language
from tweetlang.text.packing import CHUNK, STRETCH, as_column, chunks, part_of, stretches, text_or_nothing

if TYPE_CHECKING:
    from tweetlang.classifier.explanation import Explanation

MODEL_FILE = "model.npz"

Text = str | None
Codes = NDArray[np.str_]
Probabilities = NDArray[np.float64]


@dataclass(eq=False, repr=False)
class Classifier:
    """Names each text's language, or tells one language from the rest.

    Every method takes one text and gives one answer, or takes a list, array or Series and gives an array.
    `detect`, `predict` and `probability` also take a polars expression, and give one.
    It is safe to share between threads, and to pickle.
    """

    target: str  # a language's code, or "all"
    model: Model
    threshold: float = 0.5
    workers: int | None = None
    thresholds: dict[str, float] = field(default_factory=dict)  # for single languages, in its place
    learned: dict[str, int] = field(default_factory=dict)  # the languages that a user taught, and their posts
    credits: str = ""  # and the licence of the data that it was made from

    def __post_init__(self) -> None:
        self._for_strings: dict[str | None, Callable[[str], tuple[int, float]]] = {}
        self._codes = [*self.model.languages, UNKNOWN]  # by variety; the last is for -1
        self._code_array = np.array(
            self._codes, f"U{max(4, *map(len, self._codes))}"
        )  # 16 bytes copy fastest

    def __reduce__(self) -> tuple[Any, ...]:
        facts = self.thresholds, self.learned, self.credits
        return Classifier, (self.target, self.model, self.threshold, self.workers, *facts)

    def __repr__(self) -> str:
        knows = f"{len(self.languages)} languages" if self.target == ALL else f"{name(self.target)} or not"
        return f"<tweetlang classifier: {knows}, threshold {self.threshold}>"

    @cached_property
    def languages(self) -> list[str]:
        """The codes that it can give, apart from `und`."""
        return sorted(set(self.model.languages) - {UNKNOWN}) if self.target == ALL else [self.target]

    @overload
    def detect(self, texts: Text) -> str: ...
    @overload
    def detect(self, texts: Iterable[Any]) -> Codes: ...
    def detect(self, texts: Any) -> Any:
        """Each text's language; `und` if it has no words, or no language fits."""
        if type(texts) is str and self.target == ALL:
            return self._codes[self._variety_of(texts)[0]]
        if _is_expression(texts):
            return _over(texts, self._detect_series if self.target == ALL else self.detect, str)
        if self.target != ALL:
            return self.classify(texts)[0]
        varieties = self._answer(texts, None, chances=False)[0]
        return self._codes[varieties] if isinstance(varieties, int) else self._code_array.take(varieties)

    def _detect_series(self, texts: Any) -> Any:
        """For a polars Series. Converting NumPy's strings would add a quarter to the time."""
        return type(texts)(self._codes).gather(self._answer(texts, None, chances=False)[0])

    @cached_property
    def _variety_of(self) -> Callable[[str], tuple[int, float]]:
        return self.model.string_answerer([], chances=False)

    @overload
    def classify(self, texts: Text) -> tuple[str, float]: ...
    @overload
    def classify(self, texts: Iterable[Any]) -> tuple[Codes, Probabilities]: ...
    def classify(self, texts: Any) -> Any:
        """`detect` and `probability` in one pass."""
        varieties, probability = self._answer(texts, None)
        if self.target == ALL:
            codes = self._codes
        else:
            varieties, codes = (probability >= self.threshold_for(None)) * 1, [UNKNOWN, self.target]
        return codes[varieties] if isinstance(varieties, int) else np.array(codes).take(
            varieties
        ), probability

    @overload
    def predict(self, texts: Text, threshold: float | None = None, language: Text = None) -> bool: ...
    @overload
    def predict(
        self, texts: Iterable[Any], threshold: float | None = None, language: Text = None
    ) -> NDArray[np.bool_]: ...
    def predict(self, texts: Any, threshold: float | None = None, language: Text = None) -> Any:
        """Whether each text is in the language, by default the target. Missing and wordless texts are not."""
        if language is None and self.target == ALL:
            raise TweetlangError(
                'This model knows many languages: use detect, or name one, as in language="en".'
            )
        lowest = self.threshold_for(language) if threshold is None else check_threshold(threshold)
        if type(texts) is str:
            return (self._for_strings.get(language) or self._for_string(language))(texts)[1] >= lowest
        if _is_expression(texts):
            self.wanted(language)
            return _over(texts, partial(self.predict, threshold=lowest, language=language), bool)
        return self._answer(texts, language, threshold=lowest)[1] >= lowest

    @overload
    def probability(self, texts: Text, language: Text = None) -> float: ...
    @overload
    def probability(self, texts: Iterable[Any], language: Text = None) -> Probabilities: ...
    def probability(self, texts: Any, language: Text = None) -> Any:
        """That each text is in the language: by default the target, or the one that `detect` gives.

        It is 0 for missing and wordless texts.
        """
        if _is_expression(texts):
            self.wanted(language)
            return _over(texts, partial(self.probability, language=language), float)
        return self._answer(texts, language)[1]

    def probabilities(self, texts: Any) -> NDArray[np.float32]:
        """Text x language, in the order of `languages` and then `und`. A text without words has all zeros."""
        if isinstance(texts, str) or not isinstance(texts, Iterable):
            return self.probabilities([texts])[0]
        if self.target != ALL:
            varieties, probability = self._answer(texts, None)
            return np.column_stack([probability, (1 - probability) * (varieties >= 0)]).astype(np.float32)
        columns = (np.array(self.model.languages)[:, None] == [*self.languages, UNKNOWN]).astype(np.float32)
        parts = [np.exp(self.model.log_odds(packed), dtype=np.float32) @ columns for packed in chunks(texts)]
        odds = np.concatenate([columns[:0], *parts])
        return odds / np.maximum(odds.sum(axis=1, keepdims=True), 1)

    def explain(self, text: Text, language: Text = None) -> Explanation:
        """What each word added for the language: by default the target, or the one that `detect` gives."""
        from tweetlang.classifier.explanation import explain

        return explain(self, text_or_nothing(text), language)

    def wanted(self, language: Text) -> list[str]:
        """The codes that count as the language, which the model must know. None means the target."""
        if language is None:
            return [] if self.target == ALL else same_language(self.target)
        code = language if language in self.languages else one_language(language, "language=")
        if self.target == ALL:
            if not set(same_language(code)).isdisjoint(self.languages):
                return same_language(code)
            advice = ". Train with posts that carry its code"
        else:
            if code in same_language(self.target):
                return same_language(self.target)
            advice = f", only {name(self.target)}. Train with target=all"
        raise TweetlangError(f"This model does not know {name(code)} ({code}){advice}.")

    def threshold_for(self, language: Text) -> float:
        """The probability from which `predict` says yes. None means the target."""
        if not self.thresholds:
            return self.threshold
        own = (self.thresholds[code] for code in self.wanted(language) if code in self.thresholds)
        return next(own, self.threshold)

    def _for_string(self, language: Text) -> Callable[[str], tuple[int, float]]:
        if language not in self._for_strings:
            self._for_strings[language] = self.model.string_answerer(self.wanted(language))
        return self._for_strings[language]

    def _answer(
        self, texts: Any, language: Text, chances: bool = True, threshold: float = 1
    ) -> tuple[Any, Any]:
        """Varieties and probabilities, as the model gives them."""
        if _is_expression(texts):
            raise TypeError("Only detect, predict and probability take a polars expression.")
        if isinstance(texts, str) or not isinstance(texts, Iterable):
            return self._for_string(language)(text_or_nothing(texts))
        column, wanted = as_column(texts), self.wanted(language)
        varieties, probabilities = np.empty(len(column), np.int32), np.empty(len(column) * chances)
        parts, answer = stretches(column), self.model.answerer(wanted, chances, threshold)

        def work() -> None:
            for part in parts:
                for start, packed in zip(count(part.start, CHUNK), chunks(part_of(column, part))):
                    varieties[start : start + CHUNK], probabilities[start : start + CHUNK] = answer(packed)

        threads = -(-len(column) // STRETCH)
        if threads < 2 or (threads := min(self.workers or usable_cores(), threads)) < 2:
            work()
            return varieties, probabilities
        with ThreadPoolExecutor(threads) as pool:
            helpers = [pool.submit(work) for _ in range(threads - 1)]
            work()
        for helper in helpers:
            helper.result()
        return varieties, probabilities

    def save(self, path: str | PathLike[str]) -> None:
        """Write the model file, which holds the threshold too. In a folder, it is `model.npz`."""
        arrays = as_arrays(
            self.model,
            target=self.target,
            threshold=check_threshold(self.threshold),
            thresholds={code: check_threshold(each) for code, each in self.thresholds.items()},
            learned=self.learned,
            credits=self.credits,
        )
        with replacing(_file_at(path)) as draft, draft.open("wb") as file:
            np.savez(file, allow_pickle=False, **arrays)

    @classmethod
    def load(cls, source: str | PathLike[str]) -> Classifier:
        """Read a model file, or the one in a folder."""
        path = _file_at(source)
        if not path.exists():
            raise TweetlangError(
                f"There is no model at {path}. Pin one with python -m experiments.pin, "
                'or name the model that needs no training: "starter".'
            )
        model, header = read_model(path)
        facts = ("target", "threshold", "thresholds", "learned", "credits")
        return cls(model=model, **{fact: header[fact] for fact in facts})


def check_threshold(threshold: float) -> float:
    if not 0 < threshold <= 1:
        raise TweetlangError(f"The threshold is a probability above 0 and up to 1, not {threshold}.")
    return float(threshold)


def _is_expression(texts: Any) -> bool:
    return hasattr(type(texts), "map_batches") and not hasattr(type(texts), "columns")


def _over(texts: Any, answer: Callable[[Any], Any], kind: Any) -> Any:
    """A polars expression, which is evaluated a batch at a time."""
    import polars as pl

    return texts.map_batches(lambda batch: pl.Series(answer(batch), dtype=kind), kind, is_elementwise=True)


def _file_at(source: str | PathLike[str]) -> Path:
    path = Path(source).expanduser()
    return path / MODEL_FILE if path.is_dir() else path
