"""HTML pages that need nothing else: they run no script, fetch nothing, and keep a post's text as text."""

from __future__ import annotations

from pathlib import Path
from typing import Any

from jinja2 import ChoiceLoader, DictLoader, Environment, FileSystemLoader, StrictUndefined

_HEAD = """\
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy"
  content="default-src 'none'; style-src 'unsafe-inline'; img-src data:">
<link rel="icon" href="data:,">
<style>{% include "report.css" %}</style>
"""


def render_page(templates: Path, **names: Any) -> str:
    """The folder's report.html. It may include "head", which holds the folder's report.css."""
    environment = Environment(
        loader=ChoiceLoader([FileSystemLoader(templates), DictLoader({"head": _HEAD})]),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.globals.update(names)  # so that imported macros see them too
    return environment.get_template("report.html").render()
