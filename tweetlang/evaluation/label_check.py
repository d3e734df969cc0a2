"""Check the language labels that posts came with against a finished classifier.

Audits, the review page and `profile` all use `LabelChecker`, so that they agree on which labels are disputed.

A *label* is a language code (`pt`), several codes joined by spaces (`pt es`), or a negation (`not-pt`).
An *answer* is one of the classes that the classifier tells apart. For a classifier of one language, these are
that language and the rest, such as `en` and `not-en`. For a classifier of all languages they are codes, in
which close relatives are merged: Malay (`ms`) is scored as Indonesian (`id`).
"""

from dataclasses import dataclass
from functools import cached_property

import polars as pl

from tweetlang.classifier import Classifier
from tweetlang.languages import ALL, NOT, scored_as

SURE = 0.9  # An answer with a lower probability counts as unsure.

# A post's whole label, from the reader's columns: its first `code`, and any further ones in `also`.
# Selecting `also` by a regular expression makes that column optional.
ALL_CODES = pl.concat_str("code", pl.col("^also$"), separator=" ", ignore_nulls=True).replace("", None)


def as_scored(labels: pl.Series) -> pl.Series:
    """Replace each code by the one that stands for its close relatives. Booleans stay as they are."""
    if labels.dtype != pl.String:
        return labels
    return labels.replace({code: scored_as(code) for code in labels.drop_nulls().unique()})


def differ(first: str, second: str) -> pl.Expr:
    """Tell where two columns of labels disagree. Close relatives that are scored as one do not."""
    one, other = (pl.col(each).map_batches(as_scored, pl.self_dtype()) for each in (first, second))
    return one != other


@dataclass
class LabelChecker:
    """Maps language codes to a classifier's answers, and finds the labels that contradict its answers."""

    classifier: Classifier

    @property
    def target(self) -> str:
        """The classifier's one language, or "all"."""
        return self.classifier.target

    def answer(self, code: str) -> str | None:
        """Return the answer that a code stands for, or None if it leaves that open, as `not-pt` may."""
        if self.target == ALL:
            return None if code.startswith(NOT) else scored_as(code)
        if code.startswith(NOT):
            return NOT + self.target if code.removeprefix(NOT) in self._target_codes else None
        return self.target if code in self._target_codes else NOT + self.target

    def answers(self, codes: pl.Series) -> pl.Series:
        """Apply `answer` to a column of codes."""
        table = {code: self.answer(code) for code in codes.drop_nulls().unique()}
        return codes.replace_strict(table, default=None, return_dtype=pl.String)

    def lacks(self, label: str) -> list[str]:
        """List the label's languages that the classifier does not know, and so cannot check."""
        return [code for code in label.split() if self.target == ALL and self.answer(code) not in self._known]

    def disputed(self, labels: pl.Series, answers: pl.Series) -> pl.Series:
        """Tell, for each post, whether it has a label that rules out its answer."""
        pairs = pl.DataFrame({"label": labels, "answer": answers})
        distinct = pairs.drop_nulls().unique()
        ruled_out = pl.Series("disagrees", [self._rules_out(*each) for each in distinct.rows()], pl.Boolean)
        pairs = pairs.join(distinct.with_columns(ruled_out), pairs.columns, "left", maintain_order="left")
        return pairs["disagrees"].fill_null(False)

    def classify(self, posts: pl.DataFrame) -> pl.DataFrame:
        """Classify posts that have the columns `text` and `label`, and add these columns.

        `found` is the code that the classifier gave, `answer` is that code as an answer, and `score` is its
        probability (with one target, always that of the target). `unsure` says whether the classifier is less
        than `SURE`, and `disagrees` whether the label rules out the answer.
        """
        codes, scores = self.classifier.classify(posts["text"])
        found, score = pl.Series(codes, dtype=pl.String), pl.Series(scores)
        # With one target, a score near 0 is a sure "no", so only the scores in the middle are unsure.
        unsure = score < SURE if self.target == ALL else score.is_between(round(1 - SURE, 9), SURE, "left")
        posts = posts.with_columns(found=found, answer=self.answers(found), score=score, unsure=unsure)
        return posts.with_columns(disagrees=self.disputed(posts["label"], posts["answer"]))

    def _rules_out(self, label: str, answer: str) -> bool:
        """Tell whether a post with this label cannot have this answer."""
        if label.startswith(NOT):
            return not answer.startswith(NOT) and self.answer(label.removeprefix(NOT)) == answer
        return answer not in map(self.answer, label.split())

    @cached_property
    def _target_codes(self) -> list[str]:
        """The target's code, and those of any close relatives that the classifier counts as it."""
        return self.classifier.wanted(None)

    @cached_property
    def _known(self) -> set[str | None]:
        """The answers that the classifier can give, and None, which a negation maps to."""
        return {None, *map(self.answer, self.classifier.languages)}
