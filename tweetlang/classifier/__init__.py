"""The trained classifier: the public object that `tweetlang.load` and `tweetlang.train` return.

`Classifier` checks arguments, applies thresholds and names the answers. The scoring is done by its model,
which is a `Lexicon` (naive Bayes, the usual kind) or a `Linear` model. Both score *varieties*. A variety is
one way of writing a language, such as Serbian in Cyrillic or Hindi in Latin letters. A *code* is a language's
ISO code, such as `en`, and the code `und` means that the language is undetermined.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator
from copy import copy
from dataclasses import dataclass, field, fields, replace
from functools import cached_property, partial
from inspect import Parameter, Signature
from numbers import Integral
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self, TypeAlias, overload

import numpy as np
from numpy.typing import NDArray

from tweetlang.classifier import arguments
from tweetlang.classifier import authors as voting
from tweetlang.classifier.arguments import Authors, Languages, Text, Texts, check_threshold, is_one, listed
from tweetlang.classifier.authors import AuthorHistory, Votes
from tweetlang.classifier.file import QUICKLY, Model, write_model
from tweetlang.classifier.pickle_support import derived, open_model, recipe_for
from tweetlang.classifier.predict import EXACT, NO_PROBABILITY, WORDLESS, Predictor, map_chunks
from tweetlang.classifier.probabilities import LanguageColumns, Matrix, Ranking, likeliest, rankings
from tweetlang.classifier.restrict import restricted
from tweetlang.languages import ALL, UNKNOWN, name
from tweetlang.languages import credits as shipped_credits
from tweetlang.runtime.errors import TweetlangError
from tweetlang.runtime.files import replacing
from tweetlang.settings import one_language
from tweetlang.text.batch import FEW, Packed, as_list, pack, slices_of, text_or_nothing

if TYPE_CHECKING:
    from polars import Expr

    from tweetlang.classifier.display import Span
    from tweetlang.classifier.explanation import Explanation

MODEL_FILE = "model.npz"

Input: TypeAlias = "Text | Texts | Expr"
Ids: TypeAlias = "Authors | Expr"
Threshold = float | None
Codes = NDArray[np.str_]
Flags = NDArray[np.bool_]
Floats = NDArray[np.float64]

_LIKELIEST = ()  # As a `language`, this asks for each text's likeliest language, even if there is a target.
# The attributes that a model file stores beside the model.
_STORED = ("target", "threshold", "thresholds", "strict", "learned", "credits", "includes")


@dataclass(eq=False, repr=False)
class Classifier:
    """A classifier that names each text's language, or tells one language from the rest.

    Get one from `tweetlang.load` or `tweetlang.train`. Every method takes one text and returns one answer, or
    takes a list, array or Series and returns an answer for each text. `detect`, `predict`, `probability`,
    `spans` and `composition` also take a polars expression, and return one. A classifier can be pickled, and
    shared between threads.

    Attributes
    ----------
    target : str
        The code of the one language that it recognises, or "all".
    threshold : float
        The probability from which `predict` says yes.
    thresholds : dict of str to float
        Thresholds for single languages, which take the place of `threshold`.
    workers : int or None
        The most threads for a large batch. None means one for each core.
    learned : dict of str to int
        The languages that your own data taught it, with their numbers of posts.
    credits : str
        The sources and licence of the language data in the model.
    strict : bool
        Whether `detect` also applies the threshold.
    includes : dict of str to list of str
        For each code, the other languages that count as it. This is empty, except in a model file that was
        written with close relatives merged.

    Examples
    --------
    >>> import tweetlang
    >>> tweetlang.load("starter").detect("bore da i bawb")
    'cy'
    """

    target: str
    model: Model
    threshold: float = 0.5
    workers: int | None = None
    thresholds: dict[str, float] = field(default_factory=dict)
    learned: dict[str, int] = field(default_factory=dict)
    credits: str = field(default_factory=shipped_credits)
    strict: bool = False
    includes: dict[str, list[str]] = field(default_factory=dict)

    def __post_init__(self) -> None:
        # The cache of `_predictor`, keyed by (language, threshold).
        self._predictors: dict[object, Predictor] = {}
        self._latest: dict[object, Predictor] = {}  # The one that `predict` last used, keyed by its language.
        # The code of each variety (or only the target), followed by `und`. A text without words gets the
        # variety WORDLESS, which is -1 and so picks that `und`.
        self._codes = [*(self.model.languages if self.target == ALL else [self.target]), UNKNOWN]
        self._code_array = np.array(self._codes, f"U{max(4, *map(len, self._codes))}")  # U4 copies fastest.

    def __reduce__(self) -> tuple[Any, ...]:
        """Pickle the fields without the caches, and let `recipe_for` say how the model is rebuilt."""
        values = {each.name: getattr(self, each.name) for each in fields(self)}
        return Classifier, tuple((values | {"model": recipe_for(self.model)}).values())

    def __repr__(self) -> str:
        knows = f"{len(self.languages)} languages" if self.target == ALL else f"{name(self.target)} or not"
        return f"<tweetlang classifier: {knows}, threshold {self.threshold}>"

    @cached_property
    def languages(self) -> list[str]:
        """The sorted codes that this classifier can return, apart from `und`."""
        return self._columns.codes[:-1] if self.target == ALL else [self.target]

    def using(
        self, threshold: Threshold = None, languages: Languages = None, workers: int | None = None
    ) -> Self:
        """Return a copy of this classifier with other options.

        Parameters
        ----------
        threshold, languages, workers
            As in `tweetlang.load`. None leaves an option as it is.

        Returns
        -------
        Classifier

        Examples
        --------
        >>> import tweetlang
        >>> tweetlang.load("starter").using(languages=["es", "gl"]).languages
        ['es', 'gl']
        """
        changes: dict[str, Any] = {} if workers is None else {"workers": workers}
        if threshold is not None:
            changes |= {"threshold": check_threshold(threshold), "thresholds": {}, "strict": True}
        if languages is not None:
            chosen = [self._resolve(each, "languages=") for each in listed(languages, "languages=")]
            changes["model"] = derived(restricted, self.model, chosen) if self.target == ALL else self.model
        return replace(self, **changes)

    @overload
    def detect(self, texts: Text, threshold: Threshold = None, *, authors: Authors = None) -> str: ...
    @overload
    def detect(self, texts: Texts, threshold: Threshold = None, *, authors: Authors = None) -> Codes: ...
    @overload
    def detect(self, texts: Expr, threshold: Threshold = None, *, authors: Expr | None = None) -> Expr: ...
    def detect(self, texts: Any, threshold: Threshold = None, *, authors: Any = None) -> Any:
        """Return the language code of each text.

        Parameters
        ----------
        texts : str, sequence of str or polars expression
            One text, or a list, array or Series of texts. Missing values are allowed.
        threshold : float, optional
            The probability below which the answer is `und`.
        authors : sequence, optional
            An author id for each text, or None where it is unknown. The author's other texts in this call
            then help to decide. For a stream, pass the result of `author_votes` instead.

        Returns
        -------
        str or array of str
            The code is `und` for a text that has no words or that fits no language. A model with one target
            returns that target or `und`.

        Examples
        --------
        >>> import tweetlang
        >>> starter = tweetlang.load("starter")
        >>> texts = ["Hoje não vou sair de casa, estou muito cansada", "nada", None]
        >>> starter.detect(texts).tolist()
        ['pt', 'es', 'und']
        >>> starter.detect(texts, authors=["ana", "ana", "rui"]).tolist()
        ['pt', 'pt', 'und']
        """
        if type(texts) is str and threshold is None and authors is None:
            variety = self._variety_of(texts)
            if variety is not None:
                return self._codes[variety]
        least = self._detect_threshold(threshold)
        if arguments.is_expression(texts):
            return arguments.map_expression(texts, authors, partial(self._detect_series, least), str)
        return self._named(self._detect(texts, least, authors, exact=False)[0])

    # DuckDB's `create_function` demands a column for every parameter that it finds, even an optional one.
    _REQUIRED = tuple(Parameter(each, Parameter.POSITIONAL_OR_KEYWORD) for each in ("self", "texts"))
    vars(detect)["__signature__"] = Signature(_REQUIRED, return_annotation=str)

    @overload
    def classify(self, texts: Text, threshold: Threshold = None) -> tuple[str, float]: ...
    @overload
    def classify(
        self, texts: Texts, threshold: Threshold = ..., *, authors: Authors = ...
    ) -> tuple[Codes, Floats]: ...
    def classify(self, texts: Any, threshold: Threshold = None, *, authors: Authors = None) -> Any:
        """Return the results of `detect` and `probability`, computed in one pass.

        Parameters
        ----------
        texts, threshold, authors
            As in `detect`, but not a polars expression.

        Returns
        -------
        codes : str or array of str
        probabilities : float or array of float

        Examples
        --------
        >>> import tweetlang
        >>> code, probability = tweetlang.load("starter").classify("Ich habe heute leider keine Zeit")
        >>> code, probability > 0.9
        ('de', True)
        """
        numbers, probability = self._detect(texts, self._detect_threshold(threshold), authors, exact=True)
        return self._named(numbers), probability

    @overload
    def predict(self, texts: Text, threshold: Threshold = None, language: Languages = None) -> bool: ...
    @overload
    def predict(
        self, texts: Texts, threshold: Threshold = ..., language: Languages = ..., *, authors: Authors = ...
    ) -> Flags: ...
    @overload
    def predict(
        self, texts: Expr, threshold: Threshold = None, language: Languages = None, *, authors: Expr = ...
    ) -> Expr: ...
    def predict(
        self, texts: Any, threshold: Threshold = None, language: Languages = None, *, authors: Any = None
    ) -> Any:
        """Say whether each text is in a language.

        Parameters
        ----------
        texts, authors
            As in `detect`.
        threshold : float, optional
            The probability from which the answer is True. The default is the classifier's own.
        language : str or list of str, optional
            A code or a name. A list means any of them. The default is the target, so a model of all languages
            needs it.

        Returns
        -------
        bool or array of bool
            False for a text that is missing or has no words.

        Examples
        --------
        >>> import tweetlang
        >>> tweetlang.load("starter").predict(["what a lovely day", "hola a todos"], language="en").tolist()
        [True, False]
        """
        if language is None and self.target == ALL:
            advice = 'use detect, or name one, as in language="en"'
            raise TweetlangError(f"This model knows many languages: {advice}.")
        language = language if language is None or type(language) is str else listed(language)
        least = self.threshold if threshold is None else check_threshold(threshold)
        least = self.threshold_for(language) if self.thresholds and threshold is None else least
        if type(texts) is str and authors is None:
            # This is what `_answer` would do, but its calls and its cache would add a fifth to the time. Both
            # `for_string`, which may decline with None, and `one` return the pair (variety, probability).
            if (predictor := self._latest.get(language)) is None or predictor.threshold != least:
                self._latest = {language: (predictor := self._predictor(language, least))}
            return (predictor.for_string(texts) or predictor.one(texts))[1] >= least
        if arguments.is_expression(texts):
            self.wanted(language)  # An unknown language is refused now, and not when the query runs.
            answer = partial(self.predict, threshold=least, language=language)
            return arguments.map_expression(texts, authors, answer, bool)
        return self._answer(texts, language, authors, least)[1] >= least

    @overload
    def probability(self, texts: Text, language: Languages = None) -> float: ...
    @overload
    def probability(self, texts: Texts, language: Languages = ..., *, authors: Authors = ...) -> Floats: ...
    @overload
    def probability(self, texts: Expr, language: Languages = None, *, authors: Expr = ...) -> Expr: ...
    def probability(self, texts: Any, language: Languages = None, *, authors: Any = None) -> Any:
        """Return the probability that each text is in a language.

        Parameters
        ----------
        texts, authors
            As in `detect`.
        language : str or list of str, optional
            A code or a name. A list means any of them. The default is the target or, for a model of all
            languages, the language that `detect` returns.

        Returns
        -------
        float or array of float
            0 for a text that is missing or has no words.

        Examples
        --------
        >>> import tweetlang
        >>> tweetlang.load("starter").probability("Jeg vet ikke hva jeg skal gjøre", ["no", "nn"]) > 0.9
        True
        """
        language = language if language is None else listed(language)
        if arguments.is_expression(texts):
            self.wanted(language)
            answer = partial(self.probability, language=language)
            return arguments.map_expression(texts, authors, answer, float)
        return self._answer(texts, language, authors)[1]

    @overload
    def top(self, texts: Text, k: int = 3) -> Ranking: ...
    @overload
    def top(self, texts: Texts, k: int = 3, *, authors: Authors = None) -> list[Ranking]: ...
    def top(self, texts: Any, k: int = 3, *, authors: Authors = None) -> Any:
        """Return each text's likeliest languages, with their probabilities.

        Parameters
        ----------
        texts, authors
            As in `detect`, but not a polars expression.
        k : int
            The number of languages to return.

        Returns
        -------
        list of (str, float), or a list of such lists
            The likeliest comes first. The list is empty for a text without words.

        Examples
        --------
        >>> import tweetlang
        >>> [code for code, probability in tweetlang.load("starter").top("bom dia a todos", k=1)]
        ['pt']
        """
        if not isinstance(k, int | np.integer) or k < 1:
            raise TweetlangError(f"k is a whole number from 1 up, not {k!r}.")
        if is_one(texts):
            return self.top([texts], k, authors=authors)[0]
        merged = self._columns.merged if self.target == ALL else np.asarray
        parts = self._map_probabilities(lambda part: likeliest(merged(part), k), texts, authors)
        return rankings(parts, self.languages)

    def probabilities(self, texts: Text | Texts, *, authors: Authors = None) -> NDArray[np.float32]:
        """Return the probability of every language for each text.

        Parameters
        ----------
        texts, authors
            As in `detect`, but not a polars expression.

        Returns
        -------
        array of shape (texts, languages + 1), or (languages + 1,) for one text
            The columns are those of `languages`, and then `und`. A text without words has a row of zeros.

        Examples
        --------
        >>> import tweetlang
        >>> tweetlang.load("starter", languages=["en", "es"]).probabilities(["hola", "hello"]).shape
        (2, 3)
        """
        if is_one(texts):
            return self.probabilities([texts], authors=authors)[0]
        no_rows = np.empty((0, len(self.languages) + 1), np.float32)
        return np.concatenate([no_rows, *self._map_probabilities(np.asarray, texts, authors)])

    def author_votes(
        self, texts: Text | Texts, authors: Authors, history: AuthorHistory | None = None
    ) -> Votes:
        """Count what each author's other texts say about their language, for use as `authors=`.

        Parameters
        ----------
        texts : str or sequence of str
        authors : sequence
            An author id for each text, or None where it is unknown.
        history : AuthorHistory, optional
            For a stream: pass the same history with each batch. Only earlier texts then count, so the answers
            do not depend on where the batches are cut. A history serves one set of `languages`.

        Returns
        -------
        Votes
            What `detect` and the other methods of this classifier take as `authors=`, with the same texts.

        Examples
        --------
        >>> import tweetlang
        >>> starter, history = tweetlang.load("starter"), tweetlang.AuthorHistory()
        >>> for texts in ["Hoje não vou sair de casa, estou muito cansada"], ["nada"]:
        ...     print(starter.detect(texts, authors=starter.author_votes(texts, ["ana"], history)))
        ['pt']
        ['pt']
        """
        texts = [texts] if is_one(texts) else as_list(texts)
        if not isinstance(authors, Votes):
            authors = [authors] if isinstance(authors, str | Integral) else as_list(authors)
        if (size := authors.size if isinstance(authors, Votes) else len(authors)) != len(texts):
            raise TweetlangError(f"authors= needs an id for each of the {len(texts)} texts, not {size}.")
        if isinstance(authors, Votes):
            return authors
        texts = voting.without_lone_posts(texts, authors) if history is None else texts
        varieties, confidence = self._predictor(_LIKELIEST, EXACT).batch(texts, self.workers)
        votes = voting.cast_votes(self._columns.of_variety[varieties], confidence, self._columns.prior)
        count = voting.count_votes if history is None else partial(history.count_votes, codes=self.languages)
        return count(authors, votes, voting.copy_keys(texts, self.model.featuriser))

    def explain(self, text: Text, language: Text = None) -> Explanation:
        """Show how much each word of a text counts for a language, against its closest rival.

        Parameters
        ----------
        text : str
        language : str, optional
            The default is the target, or the text's likeliest language.

        Returns
        -------
        Explanation
            It prints as a table, in a terminal or a notebook. `.words` has each word with its log-odds.

        Examples
        --------
        >>> import tweetlang
        >>> [word for word, log_odds in tweetlang.load("starter").explain("Bom dia, @ana!").words]
        ['bom', 'dia']
        """
        from tweetlang.classifier.explanation import explain

        return explain(self, text_or_nothing(text), language)

    def spans(
        self, texts: Input, mixing: float | None = None, languages: Languages = None, *, authors: Ids = None
    ) -> list[Span] | Any:
        """Split each text into stretches that are in one language.

        Parameters
        ----------
        texts, authors
            As in `detect`.
        mixing : float, optional
            The prior probability that a text mixes languages. The default is the model's own.
        languages : list of str, optional
            The only languages to choose from.

        Returns
        -------
        list of (start, end, code), or a list of such lists
            `text[start:end]` is the stretch, in the text exactly as it was given.

        Examples
        --------
        >>> import tweetlang
        >>> text = "Mañana no quiero ir a trabajar, but they said that I really have to"
        >>> tweetlang.load("starter").spans(text)
        [(0, 30, 'es'), (32, 67, 'en')]
        """
        from tweetlang.classifier.spans import spans

        return spans(self, texts, mixing, languages, authors)

    def composition(
        self, texts: Input, mixing: float | None = None, languages: Languages = None, *, authors: Ids = None
    ) -> dict[str, float] | Any:
        """Return each language's share of the words of each text.

        Parameters
        ----------
        texts, mixing, languages, authors
            As in `spans`.

        Returns
        -------
        dict of str to float, or a list of such dicts
            The largest share comes first.

        Examples
        --------
        >>> import tweetlang
        >>> text = "Mañana no quiero ir a trabajar, but they said that I really have to"
        >>> {code: round(share, 2) for code, share in tweetlang.load("starter").composition(text).items()}
        {'en': 0.57, 'es': 0.43}
        """
        from tweetlang.classifier.spans import composition

        return composition(self, texts, mixing, languages, authors)

    def save(self, path: str | PathLike[str], level: int = QUICKLY) -> None:
        """Write the classifier to a model file, which `tweetlang.load` reads.

        Parameters
        ----------
        path : str or path
            The file. If it is a folder, `model.npz` is written inside it.
        level : int
            The zlib compression level, from 1 (fastest) to 9 (smallest).

        Examples
        --------
        >>> import tweetlang
        >>> tweetlang.load("starter", threshold=0.9).save("strict.npz")  # doctest: +SKIP
        """
        facts = {fact: getattr(self, fact) for fact in _STORED}
        facts["threshold"] = check_threshold(self.threshold)
        facts["thresholds"] = {code: check_threshold(each) for code, each in self.thresholds.items()}
        with replacing(_file_at(path)) as draft, draft.open("wb") as file:
            write_model(file, self.model, level, **facts)

    @classmethod
    def load(cls, source: str | PathLike[str]) -> Classifier:
        """Read a model file, or the one in a folder. `tweetlang.load` also takes other sources."""
        path = _file_at(source)
        if not path.exists():
            raise TweetlangError(
                f"There is no model at {path}. Pin one with python -m experiments.pin, "
                'or name the model that needs no training: "starter".'
            )
        model, header = open_model(path)
        return cls(model=model, **{fact: copy(header[fact]) for fact in _STORED})

    def wanted(self, language: Languages) -> list[str]:
        """Return the codes that a `language=` argument stands for, or raise if the model lacks one.

        None stands for the target, and gives an empty list in a model of all languages.
        """
        if language is None:
            return [] if self.target == ALL else self._resolve(self.target, "target=")
        codes = (code for each in listed(language) for code in self._resolve(each, "language="))
        return list(dict.fromkeys(codes))

    def threshold_for(self, language: Languages) -> float:
        """Return the probability from which `predict` says yes.

        For several languages it is the highest of theirs, because `predict` adds their probabilities up. A
        lower one would let in the posts that another language's threshold was chosen to keep out.
        """
        if not self.thresholds:
            return self.threshold
        named = map(self.wanted, [None] if language is None else listed(language))
        # For each named language, list the thresholds that are set for its code or for those it includes.
        own = ([self.thresholds[code] for code in codes if code in self.thresholds] for codes in named)
        return max(each[0] if each else self.threshold for each in own)

    def _resolve(self, language: str, where: str) -> list[str]:
        """Return the code of a language that the user named, followed by the codes that it includes."""
        code = language if language in self.languages else one_language(language, where)
        own = code if self.target == ALL else self.target
        codes = [own, *self.includes.get(own, [])]
        if code in codes and not set(codes).isdisjoint(self.languages):
            return codes
        advice = ". Its `languages` lists those that it does; train with posts or examples to add one"
        if self.target != ALL:
            advice = f", only {name(self.target)}. Train with target=all"
        raise TweetlangError(f"This model does not know {name(code)} ({code}){advice}.")

    def _detect_threshold(self, threshold: Threshold) -> Threshold:
        """Return the probability below which `detect` says `und`, if there is one."""
        if threshold is not None:
            return check_threshold(threshold)
        return self.threshold_for(None) if self.strict or self.target != ALL else None

    def _detect(self, texts: Any, least: Threshold, authors: Authors, exact: bool) -> tuple[Any, Any]:
        """Return the position in `_codes` of each text's answer, and its probability.

        A text whose probability is below `least` gets `und`. Unless `exact`, the probabilities may be
        approximate or missing.
        """
        threshold = EXACT if exact else least or NO_PROBABILITY
        varieties, probability = self._answer(texts, None, authors, threshold)
        if least is None:
            return varieties, probability
        # This gives WORDLESS where the probability is too low, and otherwise the variety, or 0 in a model
        # with one target. Unlike `np.where`, arithmetic keeps one text's answer a plain int.
        return (varieties * (self.target == ALL) - WORDLESS) * (probability >= least) + WORDLESS, probability

    def _detect_series(self, least: Threshold, texts: Any, authors: Authors) -> Any:
        """Do `detect` for a polars Series, and return a Series.

        The codes are gathered in polars, because converting NumPy's strings would add a quarter to the time.
        """
        return type(texts)(self._codes).gather(self._detect(texts, least, authors, exact=False)[0])

    def _named(self, numbers: int | NDArray[np.int32]) -> str | Codes:
        """Return the codes at these positions of `_codes`."""
        return self._codes[numbers] if isinstance(numbers, int) else self._code_array.take(numbers)

    def _answer(self, texts: Any, language: Any, authors: Authors, threshold: float = EXACT) -> Any:
        """Return each text's likeliest variety, and the probability of `language`.

        `threshold` is the value that the caller will compare the probabilities with. Unless it is EXACT, they
        may be approximate, which is faster (see `Predictor`). NO_PROBABILITY, which is 0, skips them, but
        only for a batch without authors. Elsewhere `threshold or EXACT` turns it into EXACT.
        """
        if authors is None:
            if type(texts) is str or is_one(texts):
                return self._predictor(language, threshold or EXACT).one(text_or_nothing(texts))
            return self._predictor(language, threshold).batch(texts, self.workers)
        if is_one(texts):
            return [each.item() for each in self._answer([texts], language, authors, threshold)]
        texts, columns = as_list(texts), self._columns
        varieties, probability = self._predictor(language, threshold or EXACT).batch(texts, self.workers)
        # Those answers come from the text alone. They are now replaced for the texts (`rows`) whose author
        # has other texts with a confident answer. `given` (text x language) has the new probabilities, and
        # `wanted` marks the languages that were asked about.
        wanted = np.zeros(len(columns.codes), bool)
        wanted[[columns.codes.index(code) for code in self.wanted(language) if code in columns.codes]] = True
        for rows, given in self._given_authors(texts, authors):
            ranked = columns.merged(given)
            varieties[rows] = np.where(given.any(axis=1), columns.variety[ranked.argmax(axis=1)], WORDLESS)
            probability[rows] = (given @ wanted).clip(max=1) if wanted.any() else ranked.max(axis=1)
        return varieties, probability

    def _given_authors(self, texts: list[Any], authors: Any) -> Iterator[tuple[Any, NDArray[np.float32]]]:
        """Yield, in chunks, the texts whose author has other texts that vote for a language.

        A text votes for its likeliest language if that is probable enough (see authors.py). Each chunk has
        the texts' positions, and their probabilities (text x language) after reweighting by those votes.
        """
        votes = self.author_votes(texts, authors)
        voted = np.unique(votes.posts)
        for rows in (voted[part] for part in slices_of(voted, FEW)):
            alone = self._from_text(pack([texts[row] for row in rows.tolist()]))
            yield rows, voting.reweight(alone, self._columns.prior, votes.take(rows))

    def _map_probabilities(
        self, function: Callable[[Matrix], Any], texts: Any, authors: Authors
    ) -> list[Any]:
        """Compute the rows of `probabilities` in chunks, and return the function's result for each chunk."""
        if self.target != ALL:
            # The two columns are the target and `und`. A text without words (variety -1) gets 0 in both.
            varieties, probability = self._answer(texts, None, authors)
            whole = np.column_stack([probability, (1 - probability) * (varieties >= 0)]).astype(np.float32)
        elif authors is not None:
            whole = self.probabilities(texts := as_list(texts))
            for rows, given in self._given_authors(texts, authors):
                whole[rows] = given
        else:
            return map_chunks(lambda packed: function(self._from_text(packed)), texts, FEW, self.workers)
        return [function(whole)]

    def _from_text(self, packed: Packed) -> Matrix:
        """Return the probabilities (text x language) of a chunk, from its texts alone."""
        return self._columns.probabilities(self.model.log_odds(packed))

    def _predictor(self, language: Languages, threshold: float) -> Predictor:
        """Return the model's predictor for a language, or for the likeliest one. The latest are cached."""
        if (predictor := self._predictors.get((language, threshold))) is None:
            wanted = [] if language == _LIKELIEST else self.wanted(language)
            # A *side* is a set of varieties whose probabilities are added up. The wanted varieties form side
            # 1, and the rest side 0. If none is wanted, each language is a side, and -1 asks for the side of
            # each text's likeliest variety.
            sides = np.isin(self.model.languages, wanted) * 1 if wanted else self._columns.sides
            if len(self._predictors) > 1000:
                self._predictors.clear()
            predictor = self.model.predictor(sides, 1 if wanted else -1, threshold)
            self._predictors[language, threshold] = predictor
        return predictor

    @cached_property
    def _variety_of(self) -> Callable[[str], int | None]:
        """The fast path of `detect`: a function that gives one string's variety, or None if it cannot."""
        is_plain = self.target == ALL and not self.strict
        return self._predictor(None, NO_PROBABILITY).for_string if is_plain else lambda _: None

    @cached_property
    def _columns(self) -> LanguageColumns:
        """The mapping from the model's varieties to the columns of a text x language matrix."""
        return LanguageColumns(self.model.languages, self.model.shares, self.includes)


def _file_at(source: str | PathLike[str]) -> Path:
    """Return the path of a model file, given that of the file or of its folder."""
    path = Path(source).expanduser()
    return path / MODEL_FILE if path.is_dir() else path
