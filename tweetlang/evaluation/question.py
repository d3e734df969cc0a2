"""Compare a classifier's answers with posts' labels, for audits and profiles.

The classifier tells apart either all its languages, or one language and the rest. An *answer* is one of those
classes: a code, with close relatives merged, or `en` and `not-en`. A *claim* is a post's label, which may
hold several codes joined by spaces.
"""

from dataclasses import dataclass
from functools import cached_property

import polars as pl

from tweetlang.classifier import Classifier
from tweetlang.languages import ALL, NOT, scored_as

SURE = 0.9  # An answer with a lower probability counts as unsure.


@dataclass
class Question:
    """The classes that a classifier tells apart, and how language codes map to them."""

    classifier: Classifier

    @property
    def target(self) -> str:
        return self.classifier.target

    @property
    def threshold(self) -> float:
        return self.classifier.threshold_for(None)

    def answer(self, code: str) -> str | None:
        """Return the answer that a code stands for, or None if it leaves that open, as `not-pt` may."""
        if self.target == ALL:
            return None if code.startswith(NOT) else scored_as(code)
        if code.startswith(NOT):
            return NOT + self.target if code.removeprefix(NOT) in self._wanted else None
        return self.target if code in self._wanted else NOT + self.target

    def answers(self, codes: pl.Series) -> pl.Series:
        """Apply `answer` to a column."""
        table = {code: self.answer(code) for code in codes.drop_nulls().unique()}
        return codes.replace_strict(table, default=None, return_dtype=pl.String)

    def lacks(self, claim: str) -> list[str]:
        """List the label's languages that the model does not know, and so cannot check."""
        return [code for code in claim.split() if self.target == ALL and self.answer(code) not in self._known]

    @cached_property
    def _wanted(self) -> list[str]:
        return self.classifier.wanted(None)

    @cached_property
    def _known(self) -> set[str | None]:
        return {None, *map(self.answer, self.classifier.languages)}

    def agrees(self, claim: str, answer: str) -> bool:
        """Say whether a label, which may hold several codes, admits an answer."""
        if claim.startswith(NOT):
            return answer.startswith(NOT) or self.answer(claim.removeprefix(NOT)) != answer
        return answer in map(self.answer, claim.split())

    def disputed(self, claims: pl.Series, answers: pl.Series) -> pl.Series:
        """Say whether each post has a label that rules out its answer."""
        pairs = pl.DataFrame({"claim": claims, "answer": answers})
        distinct = pairs.drop_nulls().unique()
        ruled_out = pl.Series([not self.agrees(*pair) for pair in distinct.rows()], dtype=pl.Boolean)
        table = distinct.with_columns(disagrees=ruled_out)
        return pairs.join(table, pairs.columns, "left", maintain_order="left")["disagrees"].fill_null(False)

    def ask(self, posts: pl.DataFrame) -> pl.DataFrame:
        """Classify posts that have `text` and `claim`.

        This adds the code that was `found`, its `answer` and `score`, and whether the model is `unsure` of
        the post or `disagrees` with its label.
        """
        codes, scores = self.classifier.classify(posts["text"])
        found = pl.Series(codes, dtype=pl.String)
        answers, score = self.answers(found), pl.Series(scores)
        unsure = score < SURE if self.target == ALL else score.is_between(round(1 - SURE, 9), SURE, "left")
        disagrees = self.disputed(posts["claim"], answers)
        return posts.with_columns(
            found=found, answer=answers, score=score, unsure=unsure, disagrees=disagrees
        )
