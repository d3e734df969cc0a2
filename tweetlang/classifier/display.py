"""Show a text with a colour for each of its languages, in a terminal or a notebook.

A *span* is a stretch of a text in one language: its start, its end, and the language's code.
"""

from collections.abc import Iterable, Iterator
from html import escape

from tweetlang.languages import name
from tweetlang.output.phrases import printable

Span = tuple[int, int, str]

# Green, magenta, yellow, cyan and red. The CSS colours are translucent, to suit light and dark pages.
# Blue and orange are reserved for the bars of an explanation.
_ANSI = (32, 35, 33, 36, 31)
_CSS = ("#029e7344", "#cc78bc66", "#ece13366", "#56b4e955", "#d5202044")
# Notebooks would take what stands between two dollar signs for a formula.
_DOLLAR, _NO_MATHS = "<span>$</span>", "tex2jax_ignore mathjax_ignore"


class TextSpans(list[Span]):
    """A plain list of one text's `(start, end, code)`, which a notebook displays as coloured text."""

    def __init__(self, spans: Iterable[Span] = (), text: str = "") -> None:
        super().__init__(spans)
        self.text = text

    def for_terminal(self, in_colour: bool) -> str:
        """Return the text with each span's code before it, so that it reads without colour too."""
        parts = []
        for piece, code, colour in self._pieces():
            shown = printable(piece.replace("\n", " "))
            labelled = f"[{printable(code)}] {shown}" if code else shown
            parts.append(f"\x1b[{_ANSI[colour]}m{labelled}\x1b[0m" if code and in_colour else labelled)
        return "".join(parts)

    def _repr_html_(self) -> str:
        parts = []
        for piece, code, colour in self._pieces():
            shown = escape(piece.encode(errors="replace").decode()).replace("$", _DOLLAR)
            if code:
                style = f"background:{_CSS[colour]};border-radius:.25em;padding:.1em .2em"
                label = f'<bdi style="font:bold .7em sans-serif">{escape(code)}</bdi>'
                shown = f'<span title="{escape(name(code))}" style="{style}">{shown} {label}</span>'
            parts.append(shown)
        return f'<p dir="auto" class="{_NO_MATHS}" style="line-height:1.9">{"".join(parts)}</p>'

    def _pieces(self) -> Iterator[tuple[str, str, int]]:
        """Yield the whole text as (piece, code, colour number). A piece between spans has no code."""
        codes, done = list(dict.fromkeys(code for *_, code in self)), 0
        for start, end, code in self:
            yield self.text[done:start], "", 0
            yield self.text[start:end], code, codes.index(code) % len(_ANSI)
            done = end
        yield self.text[done:], "", 0
