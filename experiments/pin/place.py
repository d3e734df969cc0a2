"""Name the folders and the registered model of a production classifier.

Promoting a model to production is called *pinning* it. One project can have several production classifiers,
which `python -m experiments.pin --name NAME` tells apart. Each has its own folder, its own history of earlier
pins, and its own name in MLflow's model registry.
"""

import re
from dataclasses import dataclass
from pathlib import Path

from tweetlang.runtime.errors import TweetlangError

ALIAS = "production"
PINS = Path("pins")

_NAME = re.compile(r"[A-Za-z][A-Za-z0-9_-]{0,63}")


@dataclass(frozen=True)
class Place:
    """Where one classifier is pinned."""

    name: str = ""  # Empty for the default classifier.

    @classmethod
    def named(cls, name: str | None) -> "Place":
        """Return the place for the value of `--name`, after checking that it can be a folder's name."""
        if name is None or name == ALIAS:
            return cls()
        if not _NAME.fullmatch(name):
            raise TweetlangError(f"--name takes a letter and up to 63 letters, digits, - or _, not '{name}'.")
        return cls(name)

    @property
    def production(self) -> Path:
        """The folder of the current model."""
        return Path(self._after(ALIAS))

    @property
    def pins(self) -> Path:
        """The folder of the numbered earlier pins."""
        return PINS / self.name

    @property
    def model(self) -> str:
        """The name in MLflow's model registry."""
        return self._after("tweetlang")

    @property
    def uri(self) -> str:
        """The address from which MLflow loads the current model."""
        return f"models:/{self.model}@{ALIAS}"

    @property
    def command(self) -> str:
        """The command that pins here, for use in advice."""
        return f"python -m experiments.pin --name {self.name}" if self.name else "python -m experiments.pin"

    def _after(self, stem: str) -> str:
        """Append the name, if there is one."""
        return f"{stem}-{self.name}" if self.name else stem


def places() -> list[Place]:
    """Return the default place, and one for each `--name` that has been used in this folder."""
    names = {path.name for path in PINS.glob("*/")}
    names |= {path.name.removeprefix(f"{ALIAS}-") for path in Path().glob(f"{ALIAS}-*/")}
    return [Place(), *(Place(name) for name in sorted(names) if _NAME.fullmatch(name))]
