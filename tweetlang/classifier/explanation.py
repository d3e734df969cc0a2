"""The implementation of `Classifier.explain`, and how its result is shown in a terminal or a notebook."""

import os
import sys
from dataclasses import dataclass, field
from html import escape

import numpy as np

from tweetlang.classifier import Classifier
from tweetlang.classifier.display import TextSpans
from tweetlang.languages import UNKNOWN, name
from tweetlang.output.phrases import printable

_BAR, _FULL_BAR = 16, 8.0  # The width of a full bar in characters, and in log-odds.
_COLOURS = ("#de8f05", "#0173b2")  # For evidence against the language, and for it.
_START = "(before any word)"


@dataclass(frozen=True, repr=False)
class Explanation:
    """How each word of a text counted for a language, against the likeliest other language.

    Attributes
    ----------
    language, rival : str
        The codes of the two languages.
    probability : float
        The probability that the text is in `language`.
    start : float
        The prior log-odds of `language` against `rival`.
    words : list of (str, float)
        Each word, with the log-odds that it adds.
    spans : list of (int, int, str)
        As from `Classifier.spans`. They are shown if the text is mixed.
    """

    language: str
    rival: str
    probability: float
    start: float
    words: list[tuple[str, float]]
    spans: TextSpans = field(default_factory=TextSpans)

    def __repr__(self) -> str:
        lines = [
            f"{added:+6.1f}  {('+' if added > 0 else '-') * _bar(added):<{_BAR}}  {printable(word)}"
            for word, added in self._rows
        ]
        in_colour = sys.stdout is not None and sys.stdout.isatty() and not os.environ.get("NO_COLOR")
        mixed = [f"Mixed: {self.spans.for_terminal(in_colour)}"] * (len(self.spans) > 1)
        return "\n".join([self._heading, *mixed, *lines])

    def _repr_html_(self) -> str:
        rows = "".join(
            f'<tr><td style="text-align:left" dir="auto">{escape(word)}</td><td>{added:+.1f}</td><td>'
            f'<div style="width:{_bar(added) / 2}em;height:1em;background:{_COLOURS[added > 0]}">'
            "</div></td></tr>"
            for word, added in self._rows
        )
        mixed = self.spans._repr_html_() * (len(self.spans) > 1)
        return f"<p>{escape(self._heading)}</p>{mixed}<table>{rows}</table>"

    @property
    def _rows(self) -> list[tuple[str, float]]:
        """The rows of the table: the prior, and then each word."""
        return [(_START, self.start), *self.words] if self.words else []

    @property
    def _heading(self) -> str:
        if not self.words:
            return "The text has no words, and so no language."
        pair = self.language, self.rival
        language, rival = ("another language" if code == UNKNOWN else name(code) for code in pair)
        return f"{self.probability:.1%} {language}. In log-odds, + is for {language} and - for {rival}."


def explain(classifier: Classifier, text: str, language: str | None) -> Explanation:
    """Do the work of `Classifier.explain`.

    A language can have several classes in the model, one for each way of writing it. The explanation compares
    the best of those with the best class of any other language.
    """
    # The threshold is all but zero, so that a doubtful text is explained by its likeliest language.
    detected, probability = classifier.classify(text, threshold=1e-9)
    # `wanted` has the code of the language to explain, followed by any that the model merges with it.
    wanted = classifier.wanted(language) or [detected, *classifier.includes.get(detected, [])]
    if not classifier.model.featuriser.lines([text])[0]:  # The tokeniser finds no words in the text.
        return Explanation(UNKNOWN, UNKNOWN, 0.0, 0.0, [])
    # `start` has each class's prior, and `added` (word x class) what each word adds. `own` marks the classes
    # of the wanted language.
    words, start, added = classifier.model.word_evidence(text)
    total, own = start + added.sum(axis=0), np.isin(classifier.model.languages, wanted)
    variety, rival = (np.where(side, total, -np.inf).argmax() for side in (own, ~own))
    return Explanation(
        wanted[0],
        classifier.model.languages[rival],
        probability if language is None else classifier.probability(text, language),
        float(start[variety] - start[rival]),
        list(zip(words, (added[:, variety] - added[:, rival]).tolist(), strict=True)),
        TextSpans(classifier.spans(text) if classifier.model.scores_words else (), text),
    )


def _bar(log_odds: float) -> int:
    """Return the length of the bar for these log-odds."""
    return round(_BAR * min(abs(log_odds) / _FULL_BAR, 1))
