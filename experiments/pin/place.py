"""Where a classifier is pinned. Its `--name` decides its folder, its history and its registered model."""

import re
from dataclasses import dataclass
from pathlib import Path

from tweetlang.runtime.errors import TweetlangError

ALIAS = "production"
PINS = Path("pins")

_NAME = re.compile(r"[A-Za-z][A-Za-z0-9_-]{0,63}")


@dataclass(frozen=True)
class Place:
    name: str = ""  # Empty for the default classifier.

    @classmethod
    def named(cls, name: str | None) -> "Place":
        if name is None or name == ALIAS:
            return cls()
        if not _NAME.fullmatch(name):
            raise TweetlangError(f"--name takes a letter and up to 63 letters, digits, - or _, not '{name}'.")
        return cls(name)

    @property
    def production(self) -> Path:
        return Path(self._after(ALIAS))

    @property
    def pins(self) -> Path:
        return PINS / self.name

    @property
    def model(self) -> str:
        return self._after("tweetlang")

    @property
    def uri(self) -> str:
        return f"models:/{self.model}@{ALIAS}"

    @property
    def command(self) -> str:
        return f"python -m experiments.pin --name {self.name}" if self.name else "python -m experiments.pin"

    def _after(self, stem: str) -> str:
        return f"{stem}-{self.name}" if self.name else stem


def places() -> list[Place]:
    """Return the default place, and one for each `--name` that has been used in this folder."""
    names = {path.name for path in PINS.glob("*/")}
    names |= {path.name.removeprefix(f"{ALIAS}-") for path in Path().glob(f"{ALIAS}-*/")}
    return [Place(), *(Place(name) for name in sorted(names) if _NAME.fullmatch(name))]
