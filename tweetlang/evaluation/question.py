"""What a classifier is asked to tell apart: every language of the model, or one language and the rest."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property

import polars as pl

from tweetlang.classifier import Classifier
from tweetlang.languages import ALL, NOT, same_language, scored_as

SURE = 0.9  # the probability from which an answer is sure


@dataclass
class Question:
    classifier: Classifier

    @property
    def target(self) -> str:
        return self.classifier.target

    @property
    def threshold(self) -> float:
        return self.classifier.threshold_for(None)

    def answer(self, code: str) -> str | None:
        """The answer that a code stands for, or None if it leaves that open, as `not-pt` may."""
        if self.target == ALL:
            return None if code.startswith(NOT) else scored_as(code)
        if code.startswith(NOT):
            return NOT + self.target if code.removeprefix(NOT) in same_language(self.target) else None
        return self.target if code in same_language(self.target) else NOT + self.target

    def answers(self, codes: pl.Series) -> pl.Series:
        table = {code: self.answer(code) for code in codes.drop_nulls().unique()}
        return codes.replace_strict(table, default=None, return_dtype=pl.String)

    def lacks(self, claim: str) -> list[str]:
        """The label's languages that the model could never answer, so that it cannot check the label."""
        return [code for code in claim.split() if self.target == ALL and self.answer(code) not in self._known]

    @cached_property
    def _known(self) -> set[str | None]:
        return {None, *map(self.answer, self.classifier.languages)}

    def agrees(self, claim: str, answer: str) -> bool:
        """Whether a label, which may hold several codes, admits an answer."""
        if claim.startswith(NOT):
            return answer.startswith(NOT) or self.answer(claim.removeprefix(NOT)) != answer
        return answer in map(self.answer, claim.split())

    def disputed(self, claims: pl.Series, answers: pl.Series) -> pl.Series:
        """Whether each post has a label that rules out its answer."""
        pairs = pl.DataFrame({"claim": claims, "answer": answers})
        distinct = pairs.drop_nulls().unique()
        ruled_out = pl.Series([not self.agrees(*pair) for pair in distinct.rows()], dtype=pl.Boolean)
        table = distinct.with_columns(disagrees=ruled_out)
        return pairs.join(table, pairs.columns, "left", maintain_order="left")["disagrees"].fill_null(False)

    def ask(self, posts: pl.DataFrame) -> pl.DataFrame:
        """The posts, which have `text` and `claim`, with what the classifier makes of them."""
        codes, scores = self.classifier.classify(posts["text"])
        found = pl.Series(codes, dtype=pl.String)
        answers, score = self.answers(found), pl.Series(scores)
        unsure = score < SURE if self.target == ALL else score.is_between(round(1 - SURE, 9), SURE, "left")
        disagrees = self.disputed(posts["claim"], answers)
        return posts.with_columns(
            found=found, answer=answers, score=score, unsure=unsure, disagrees=disagrees
        )
