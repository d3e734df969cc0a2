"""The trained classifier."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from copy import copy
from dataclasses import dataclass, field, fields, replace
from functools import cached_property, lru_cache, partial
from math import inf
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any, overload

import numpy as np
from numpy.typing import NDArray

from tweetlang import languages as language_table
from tweetlang.classifier.file import QUICKLY, Model, write_model
from tweetlang.classifier.pickle_support import derived, open_model, parcel_of
from tweetlang.classifier.predict import Answerer, ForString
from tweetlang.classifier.questions import UNREAD, WORDLESS
from tweetlang.classifier.restrict import among
from tweetlang.classifier.top import Ranker, Ranking
from tweetlang.languages import ALL, UNKNOWN, name, same_language
from tweetlang.runtime.cores import usable_cores
from tweetlang.runtime.errors import TweetlangError
from tweetlang.runtime.files import replacing
from tweetlang.settings import one_language
from tweetlang.text.batch import FEW, STRETCH, as_column, chunks, plainest, stretches, text_or_nothing

if TYPE_CHECKING:
    from tweetlang.classifier.explanation import Explanation

MODEL_FILE = "model.npz"

Text = str | None
Languages = str | Iterable[str] | None  # several mean any of them
Codes = NDArray[np.str_]
Probabilities = NDArray[np.float64]

_ONE, _MANY, _EXPRESSION = range(3)  # what a method is given
_STORED = ("target", "threshold", "thresholds", "strict", "learned", "credits", "includes")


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
    credits: str = field(default_factory=language_table.credits)  # and the licence of the data behind it
    strict: bool = False  # whether `detect` keeps to the threshold too
    includes: dict[str, list[str]] = field(default_factory=dict)  # other codes that count as each code

    def __post_init__(self) -> None:
        self._answerers: dict[Any, Answerer] = {}
        # By variety, or for one target by yes and no. The last is for WORDLESS.
        self._codes = [*(self.model.languages if self.target == ALL else [self.target]), UNKNOWN]
        self._code_array = np.array(self._codes, f"U{max(4, *map(len, self._codes))}")  # 4 copy fastest

    def __reduce__(self) -> tuple[Any, ...]:
        values = {each.name: getattr(self, each.name) for each in fields(self)}
        return Classifier, tuple((values | {"model": parcel_of(self.model)}).values())

    def __repr__(self) -> str:
        knows = f"{len(self.languages)} languages" if self.target == ALL else f"{name(self.target)} or not"
        return f"<tweetlang classifier: {knows}, threshold {self.threshold}>"

    @cached_property
    def languages(self) -> list[str]:
        """The codes that it can give, apart from `und`."""
        return sorted(set(self.model.languages) - {UNKNOWN}) if self.target == ALL else [self.target]

    def using(
        self, threshold: float | None = None, languages: Languages = None, workers: int | None = None
    ) -> Classifier:
        """A copy with the options of `tweetlang.load`."""
        changes: dict[str, Any] = {} if workers is None else {"workers": workers}
        if threshold is not None:
            changes |= {"threshold": check_threshold(threshold), "thresholds": {}, "strict": True}
        if languages is not None:
            codes = [self._known(each, "languages=")[0] for each in _listed(languages, "languages=")]
            changes["model"] = derived(among, self.model, codes) if self.target == ALL else self.model
        return replace(self, **changes)

    @overload
    def detect(self, texts: Text, threshold: float | None = None) -> str: ...
    @overload
    def detect(self, texts: Iterable[Any], threshold: float | None = None) -> Codes: ...
    def detect(self, texts: Any, threshold: float | None = None) -> Any:
        """Each text's language; `und` if it has no words, none fits, or a threshold is given and not met."""
        if type(texts) is str and threshold is None and self.target == ALL and not self.strict:
            variety = self._variety_of(id(texts), inf)[0]
            return self._codes[variety if variety != UNREAD else self._answer([texts], None)[0][0]]
        least = self._least(threshold)
        if _is_expression(texts):
            return _over(texts, partial(self._detect_series, least), str)
        return self._named(self._detect(texts, least, chances=False)[0])

    def _detect_series(self, least: float | None, texts: Any) -> Any:
        """For a polars Series. Converting NumPy's strings would add a quarter to the time."""
        return type(texts)(self._codes).gather(self._detect(texts, least, chances=False)[0])

    @cached_property
    def _variety_of(self) -> ForString:
        return self._answerer(None).for_strings(chances=False)

    @overload
    def classify(self, texts: Text, threshold: float | None = None) -> tuple[str, float]: ...
    @overload
    def classify(
        self, texts: Iterable[Any], threshold: float | None = None
    ) -> tuple[Codes, Probabilities]: ...
    def classify(self, texts: Any, threshold: float | None = None) -> Any:
        """`detect` and `probability` in one pass."""
        numbers, probability = self._detect(texts, self._least(threshold), chances=True)
        return self._named(numbers), probability

    @overload
    def predict(self, texts: Text, threshold: float | None = None, language: Languages = None) -> bool: ...
    @overload
    def predict(
        self, texts: Iterable[Any], threshold: float | None = None, language: Languages = None
    ) -> NDArray[np.bool_]: ...
    def predict(self, texts: Any, threshold: float | None = None, language: Languages = None) -> Any:
        """Whether each text is in the language, by default the target. Missing and wordless texts are not."""
        if language is None and self.target == ALL:
            raise TweetlangError(
                'This model knows many languages: use detect, or name one, as in language="en".'
            )
        language = language if language is None or type(language) is str else _listed(language)
        least = self.threshold_for(language) if threshold is None else check_threshold(threshold)
        if type(texts) is str:
            return self._answer_one(texts, language, least)[1] >= least
        if _is_expression(texts):
            self.wanted(language)
            return _over(texts, partial(self.predict, threshold=least, language=language), bool)
        return self._answer(texts, language, threshold=least)[1] >= least

    @overload
    def probability(self, texts: Text, language: Languages = None) -> float: ...
    @overload
    def probability(self, texts: Iterable[Any], language: Languages = None) -> Probabilities: ...
    def probability(self, texts: Any, language: Languages = None) -> Any:
        """That each text is in the language: by default the target, or the one that `detect` gives.

        It is 0 for missing and wordless texts.
        """
        language = language if language is None else _listed(language)
        if _is_expression(texts):
            self.wanted(language)
            return _over(texts, partial(self.probability, language=language), float)
        return self._answer(texts, language)[1]

    @overload
    def top(self, texts: Text, k: int = 3) -> Ranking: ...
    @overload
    def top(self, texts: Iterable[Any], k: int = 3) -> list[Ranking]: ...
    def top(self, texts: Any, k: int = 3) -> Any:
        """Each text's `k` likeliest languages and their probabilities, in order. None without words."""
        if not isinstance(k, int | np.integer) or k < 1:
            raise TweetlangError(f"k is a whole number from 1 up, not {k!r}.")
        if _is_one(texts):
            return self.top([texts], k)[0]
        if self.target != ALL:
            rows = self.probabilities(texts).tolist()
            pairs = (zip(self._codes, row, strict=True) if any(row) else () for row in rows)
            return [sorted(each, key=lambda pair: -pair[1])[:k] for each in pairs]
        return self._ranker(map(self.model.log_odds, chunks(texts, FEW)), k)

    @cached_property
    def _ranker(self) -> Ranker:
        return Ranker(self.model.languages, self._answerer(None).sides)

    def probabilities(self, texts: Any) -> NDArray[np.float32]:
        """Text x language, in the order of `languages` and then `und`. A text without words has all zeros."""
        if _is_one(texts):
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

    def spans(self, texts: Any, mixing: float | None = None, languages: Languages = None) -> Any:
        """Each text's stretches in one language, as `(start, end, code)` in code points of the text as given.

        `mixing` is the chance that a text mixes languages, before it is read; by default the model's own.
        """
        from tweetlang.classifier.spans import spans

        return spans(self, texts, mixing, languages)

    def composition(self, texts: Any, mixing: float | None = None, languages: Languages = None) -> Any:
        """Each text's `{code: share of its words}`, the largest first."""
        from tweetlang.classifier.spans import composition

        return composition(self, texts, mixing, languages)

    def wanted(self, language: Languages) -> list[str]:
        """The codes that count as the languages, which the model must know. None means the target."""
        if language is None:
            return [] if self.target == ALL else same_language(self.target)
        return [*dict.fromkeys(code for each in _listed(language) for code in self._known(each, "language="))]

    def threshold_for(self, language: Languages) -> float:
        """The probability from which `predict` says yes: for several languages, the lowest of theirs."""
        if not self.thresholds:
            return self.threshold
        named = [None] if language is None else _listed(language)
        own = (
            [self.thresholds[code] for code in self.wanted(each) if code in self.thresholds] for each in named
        )
        return min(each[0] if each else self.threshold for each in own)

    def _known(self, language: str, where: str) -> list[str]:
        code = language if language in self.languages else one_language(language, where)
        if self.target == ALL:
            if not set(same_language(code)).isdisjoint(self.languages):
                return same_language(code)
            advice = ". Its `languages` lists those that it does; train with posts or examples to add one"
        else:
            if code in same_language(self.target):
                return same_language(self.target)
            advice = f", only {name(self.target)}. Train with target=all"
        raise TweetlangError(f"This model does not know {name(code)} ({code}){advice}.")

    def _least(self, threshold: float | None) -> float | None:
        """The probability below which `detect` says `und`, if there is one."""
        if threshold is not None:
            return check_threshold(threshold)
        return self.threshold_for(None) if self.strict or self.target != ALL else None

    def _detect(self, texts: Any, least: float | None, chances: bool) -> tuple[Any, Any]:
        """Each text's place in `_codes`, and its probability."""
        if least is None:
            return self._answer(texts, None, chances)
        varieties, probability = self._answer(texts, None, threshold=1 if chances else least)
        return (varieties * (self.target == ALL) - WORDLESS) * (probability >= least) + WORDLESS, probability

    def _named(self, numbers: Any) -> Any:
        return self._codes[numbers] if isinstance(numbers, int) else self._code_array.take(numbers)

    def _answerer(self, language: Languages) -> Answerer:
        if language not in self._answerers:
            self._answerers[language] = self.model.answerer(self.wanted(language))
        return self._answerers[language]

    def _answer_one(self, text: str, language: Languages, threshold: float) -> tuple[int, float]:
        answerer = self._answerers.get(language) or self._answerer(language)
        found = answerer.string(id(text), answerer.decisive(threshold))
        if found[0] != UNREAD:
            return found
        varieties, probabilities = self._answer([text], language)
        return varieties.item(), probabilities.item()

    def _answer(
        self, texts: Any, language: Languages, chances: bool = True, threshold: float = 1
    ) -> tuple[Any, Any]:
        """Varieties and probabilities, as the model gives them."""
        if _is_one(texts):
            return self._answer_one(text_or_nothing(texts), language, threshold)
        texts, answerer = plainest(texts), self._answerer(language)
        size = len(texts)
        varieties, probabilities = np.empty(size, np.int32), np.empty(size * chances)
        if size <= FEW and type(texts) is list and answerer.few(texts, varieties, probabilities, threshold):
            return varieties, probabilities
        column, answer = as_column(texts), answerer.column
        if size <= STRETCH or (threads := min(self.workers or usable_cores(), -(-size // STRETCH))) < 2:
            answer(column, varieties, probabilities, threshold)
            return varieties, probabilities
        parts = stretches(column)

        def work() -> None:
            for part in parts:
                answer(column[part], varieties[part], probabilities[part], threshold)

        with ThreadPoolExecutor(threads) as pool:
            helpers = [pool.submit(work) for _ in range(threads - 1)]
            work()
        for helper in helpers:
            helper.result()
        return varieties, probabilities

    def save(self, path: str | PathLike[str], level: int = QUICKLY) -> None:
        """Write the model file, compressed at zlib's `level`. In a folder, it is `model.npz`."""
        facts = {fact: getattr(self, fact) for fact in _STORED}
        facts["threshold"] = check_threshold(self.threshold)
        facts["thresholds"] = {code: check_threshold(each) for code, each in self.thresholds.items()}
        with replacing(_file_at(path)) as draft, draft.open("wb") as file:
            write_model(file, self.model, level, **facts)

    @classmethod
    def load(cls, source: str | PathLike[str]) -> Classifier:
        """Read a model file, or the one in a folder."""
        path = _file_at(source)
        if not path.exists():
            raise TweetlangError(
                f"There is no model at {path}. Pin one with python -m experiments.pin, "
                'or name the model that needs no training: "starter".'
            )
        model, header = open_model(path)
        return cls(model=model, **{fact: copy(header[fact]) for fact in _STORED})


def check_threshold(threshold: float) -> float:
    if not 0 < threshold <= 1:
        raise TweetlangError(f"The threshold is a probability above 0 and up to 1, not {threshold}.")
    return float(threshold)


def _listed(languages: str | Iterable[str], where: str = "language=") -> tuple[str, ...]:
    """One language, or several in a list or with commas between them."""
    listed = tuple(languages.split(",") if isinstance(languages, str) else languages)
    if not listed or not all(isinstance(each, str) for each in listed):
        raise TweetlangError(f'{where} takes a language or a list of them, such as ["es", "gl"].')
    return listed


def _is_one(texts: Any) -> bool:
    if (shape := _shape(texts.__class__)) == _EXPRESSION:
        raise TypeError("Only detect, predict, probability, spans and composition take a polars expression.")
    return shape == _ONE


def _is_expression(texts: Any) -> bool:
    return _shape(texts.__class__) == _EXPRESSION


@lru_cache(maxsize=256)
def _shape(kind: type) -> int:
    """Asking a Series this takes as long as classifying two texts, so it is asked of each class once."""
    if hasattr(kind, "map_batches") and not hasattr(kind, "columns"):
        return _EXPRESSION
    return _MANY if issubclass(kind, Iterable) and not issubclass(kind, str) else _ONE


def _over(texts: Any, answer: Callable[[Any], Any], kind: Any) -> Any:
    """A polars expression, which is evaluated a batch at a time."""
    import polars as pl

    return texts.map_batches(lambda batch: pl.Series(answer(batch), dtype=kind), kind, is_elementwise=True)


def _file_at(source: str | PathLike[str]) -> Path:
    path = Path(source).expanduser()
    return path / MODEL_FILE if path.is_dir() else path
