"""Name the folders and the registered model of a production classifier.

Promoting a model to production is called *pinning* it. One project can have several production classifiers,
which `python -m experiments.pin --name NAME` tells apart. Each has its own folder, its own history of earlier
pins, and its own name in MLflow's model registry.
"""

import re
from pathlib import Path

from tweetlang.runtime.errors import TweetlangError

ALIAS = "production"
PINS = Path("pins")

_NAME = re.compile(r"[A-Za-z][A-Za-z0-9_-]{0,63}")


class Place:
    """Where one classifier is pinned. Without a name, it is the default classifier."""

    def __init__(self, name: str | None = None) -> None:
        if name is not None and not _NAME.fullmatch(name):
            raise TweetlangError(f"--name takes a letter and up to 63 letters, digits, - or _, not '{name}'.")
        self.name = "" if name is None or name == ALIAS else name
        suffix, option = (f"-{name}", f" --name {name}") if self.name else ("", "")
        self.production = Path(ALIAS + suffix)  # The folder of the current model.
        self.pins = PINS / self.name  # The folder of the numbered earlier pins.
        self.model = f"tweetlang{suffix}"  # The name in MLflow's model registry.
        self.uri = f"models:/{self.model}@{ALIAS}"
        self.command = f"python -m experiments.pin{option}"  # For use in advice.


def places() -> list[Place]:
    """Return the default place, and one for each `--name` that has been used in this folder."""
    names = {path.name for path in PINS.glob("*/")}
    names |= {path.name.removeprefix(f"{ALIAS}-") for path in Path().glob(f"{ALIAS}-*/")}
    return [Place(), *(Place(name) for name in sorted(names) if _NAME.fullmatch(name))]
