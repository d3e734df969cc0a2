"""The rounds' questions for a person, who answers them one by one."""

from __future__ import annotations

from collections import Counter
from collections.abc import Collection

import numpy as np
import polars as pl
from scipy.special import softmax

from tweetlang import starter
from tweetlang.classifier import Classifier
from tweetlang.classifier.lexicon import Lexicon
from tweetlang.classifier.word_rows import HEAD
from tweetlang.labels.classes import Classes, admitting
from tweetlang.languages import ALL, UNKNOWN, scored_as
from tweetlang.learner import vw
from tweetlang.learner.codes import Codes
from tweetlang.learner.correction import Features, columns_of
from tweetlang.learner.folds import FROM_VERDICTS, Folds
from tweetlang.learner.lexicon_learner import FEWEST_FOLDS, make_room
from tweetlang.method.questions import choose, doubt
from tweetlang.mixture.post_labels import likeliest
from tweetlang.settings import TrainSettings
from tweetlang.text.batch import chunks
from tweetlang.text.tokenize import Floats
from tweetlang.text.words import words_of

MOST_POSTS = 100_000  # that are considered; of more, a random sample
QUEUED = 1000  # questions that are ready at any time


class Teacher:
    """Learns a correction to the classifier from the answers so far, and asks where doubt remains.

    `codes` are the posts' own language codes. One thread may `learn` while others `ask`.
    """

    def __init__(self, classifier: Classifier, texts: pl.Series, codes: pl.Series | None = None) -> None:
        lexicon = classifier.model if isinstance(classifier.model, Lexicon) else starter.load_starter().model
        assert isinstance(lexicon, Lexicon)
        some = np.sort(np.random.default_rng(0).permutation(len(texts))[:MOST_POSTS])
        words = words_of(texts.gather(some))
        kept = words.is_first_distinct() & (words != "")
        self._rows, self._words, self._lexicon = some[kept.to_numpy()], words.filter(kept), lexicon
        self._texts, self._languages = texts, lexicon.languages
        self._features = Features.of(texts.gather(self._rows), lexicon)
        nothing = np.zeros((0, len(self._languages)), np.float32)
        log_odds = np.concatenate([nothing, *map(lexicon.log_odds, chunks(texts.gather(self._rows)))])
        self._candidates = likeliest(log_odds)
        self._log_odds = np.take_along_axis(log_odds, self._candidates, 1)
        given = pl.repeat(None, len(texts), dtype=pl.String, eager=True) if codes is None else codes
        self._codes = admitting(given.gather(self._rows), self._languages, False)
        scored = list(map(scored_as, self._languages))
        classes = Classes.of_all(scored) if classifier.target == ALL else Classes.of_one(classifier.target)
        self._unknown = classes.unknown
        self._classes = classes.of(scored if classifier.target == ALL else self._languages)
        self.learn({})

    def learn(self, answers: dict[int, str]) -> None:
        """`answers` are all that stand: for a row of the texts, a code or `not-` and a code."""
        verdicts = pl.Series(self._rows).replace_strict(answers, default=None, return_dtype=pl.String)
        judged, count = verdicts.is_not_null().to_numpy(), len(self._rows)
        candidates, allowed = make_room(self._candidates, verdicts, self._languages)
        heat, rng = self._lexicon.tempering.heat, np.random.default_rng(len(answers))
        model = Codes(*self._codes, candidates, allowed, judged, np.ones(count, "f"), heat)
        log_odds = self._corrected(model, rng) if allowed[judged].any() else self._log_odds
        by_words, chances = softmax(log_odds, axis=1), model.chances(log_odds)
        doubts = np.where(judged, -1, doubt(self._classes[candidates], by_words, chances, self._unknown))
        writers = np.arange(count, dtype=np.int32)  # unknown, so each post has its own
        self._queue = self._rows[choose(doubts, self._words, writers, QUEUED, rng)].tolist()

    def _corrected(self, model: Codes, rng: np.random.Generator) -> Floats:
        """The candidates' log-odds, each by a correction from the verdicts on other posts."""
        in_doubt = Counter(
            scored_as(self._languages[each]) for each in model.candidates[model.judged].ravel()
        )
        languages = [language for language, _ in in_doubt.most_common(HEAD)]
        columns = columns_of(self._languages, languages)[model.candidates]
        fold = rng.integers(FEWEST_FOLDS, size=len(self._rows))
        chances = model.chances(self._log_odds)
        importance = model.weights * (model.judged & model.allowed.any(axis=1))
        with vw.Pool(1) as pool:
            folds = Folds(self._features, fold, FEWEST_FOLDS, len(languages), pool, TrainSettings(), 0)
            return folds.learn(
                columns, self._log_odds, chances, importance, FROM_VERDICTS, model.strength
            ).log_odds

    def ask(self, count: int, skip: Collection[int] = ()) -> list[int]:
        """The rows that would teach most."""
        skipped = set(skip)
        return [row for row in self._queue if row not in skipped][:count]

    def guesses(self, row: int) -> list[str]:
        """The post's likeliest languages."""
        (packed,) = chunks([self._texts[row]])
        languages = (self._languages[each] for each in likeliest(self._lexicon.log_odds(packed))[0])
        return [language for language in dict.fromkeys(languages) if language != UNKNOWN]
