"""What each word of a text added to a classifier's answer, for a terminal and for a notebook."""

from __future__ import annotations

import os
import sys
from dataclasses import dataclass, field
from html import escape
from typing import TYPE_CHECKING

import numpy as np

from tweetlang.classifier.display import TextSpans
from tweetlang.classifier.spans import can_tag
from tweetlang.languages import UNKNOWN, name
from tweetlang.output.phrases import printable

if TYPE_CHECKING:
    from tweetlang.classifier import Classifier

_BAR, _FULL_BAR = 16, 8.0  # characters, and the log-odds that fill them
_COLOURS = ("#de8f05", "#0173b2")  # against, for
_START = "(before any word)"


@dataclass(frozen=True, repr=False)
class Explanation:
    """`start` and the words' numbers add up to the log-odds of `language` against `rival`."""

    language: str
    rival: str  # the likeliest other language
    probability: float
    start: float
    words: list[tuple[str, float]]
    spans: TextSpans = field(default_factory=TextSpans)  # shown if the text is mixed

    def __repr__(self) -> str:
        rows = [(_START, self.start), *((printable(word), added) for word, added in self.words)] * bool(
            self.words
        )
        lines = [
            f"{added:+6.1f}  {('+' if added > 0 else '-') * _bar(added):<{_BAR}}  {word}"
            for word, added in rows
        ]
        in_colour = sys.stdout is not None and sys.stdout.isatty() and not os.environ.get("NO_COLOR")
        mixed = [f"Mixed: {self.spans.for_terminal(in_colour)}"] * (len(self.spans) > 1)
        return "\n".join([self._heading, *mixed, *lines])

    def _repr_html_(self) -> str:
        rows = "".join(
            f'<tr><td style="text-align:left" dir="auto">{escape(word)}</td><td>{added:+.1f}</td><td>'
            f'<div style="width:{_bar(added) / 2}em;height:1em;background:{_COLOURS[added > 0]}">'
            "</div></td></tr>"
            for word, added in [(_START, self.start), *self.words] * bool(self.words)
        )
        mixed = self.spans._repr_html_() * (len(self.spans) > 1)
        return f"<p>{escape(self._heading)}</p>{mixed}<table>{rows}</table>"

    @property
    def _heading(self) -> str:
        if not self.words:
            return "The text has no words, and so no language."
        language, rival = (
            "another language" if code == UNKNOWN else name(code) for code in (self.language, self.rival)
        )
        return f"{self.probability:.1%} {language}. In log-odds, + is for {language} and - for {rival}."


def explain(classifier: Classifier, text: str, language: str | None) -> Explanation:
    detected, probability = classifier.classify(text)
    wanted = classifier.wanted(language) or [detected, *classifier.includes.get(detected, [])]
    if not classifier.model.featuriser.lines([text])[0]:
        return Explanation(UNKNOWN, UNKNOWN, 0.0, 0.0, [])
    words, start, added = classifier.model.word_evidence(text)
    total, own = start + added.sum(axis=0), np.isin(classifier.model.languages, wanted)
    variety, rival = (np.where(side, total, -np.inf).argmax() for side in (own, ~own))
    return Explanation(
        wanted[0],
        classifier.model.languages[rival],
        probability if language is None else classifier.probability(text, language),
        float(start[variety] - start[rival]),
        list(zip(words, (added[:, variety] - added[:, rival]).tolist(), strict=True)),
        classifier.spans(text) if can_tag(classifier) else TextSpans(),
    )


def _bar(log_odds: float) -> int:
    return round(_BAR * min(abs(log_odds) / _FULL_BAR, 1))
