"""Builds the lists of written standards that have no frequency list of their own, from a close relative's.

Each module starts from wordfreq's counts, and moves frequency between words by the evidence of Tesseract's
word lists, of translations, and of the model-written rules in the text file beside it.
"""

from __future__ import annotations

from pathlib import Path


def read_sections(name: str) -> dict[str, list[str]]:
    """Return the entries under each `[heading]` of a rule file in this folder."""
    sections: dict[str, list[str]] = {}
    for line in Path(__file__).with_name(name).read_text("utf-8").splitlines():
        if line.startswith("["):
            entries = sections.setdefault(line.strip("[]"), [])
        elif line and not line.startswith("#"):
            entries += line.split()
    return sections
