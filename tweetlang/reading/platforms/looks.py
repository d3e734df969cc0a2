"""Which keys and values the rules look at. The short cut takes two rows for alike if they agree in these."""

import re
from collections.abc import Iterable
from typing import Any

from tweetlang.reading.platforms.columns import CONDITIONS, PARTS, paths_of
from tweetlang.reading.platforms.envelopes import ENVELOPES, Extractor
from tweetlang.reading.platforms.known import PLATFORMS, USUAL
from tweetlang.reading.platforms.notices import NOTICE_KEYS
from tweetlang.reading.platforms.paths import fold, keys_along
from tweetlang.reading.platforms.privacy import decides_privacy, privacy_key
from tweetlang.reading.platforms.values import MONGO_KEYS

_COMPARED = [
    path
    for platform in PLATFORMS
    for condition in CONDITIONS
    for path in re.findall(r"([\w.]+)=", getattr(platform, condition))
]
_DECIDING = {fold(path.split(".", steps)[-1]) for path in _COMPARED for steps in range(path.count(".") + 1)}
_CHANGING_THE_REST = {"includes", "columns"}


class Looks:
    def __init__(self, extractor: Extractor) -> None:
        parts = [part for part in PARTS if part in (*extractor.roles, "title")]
        followed = [USUAL, *(platform for platform in PLATFORMS if not platform.finish)]
        paths = [*paths_of(PLATFORMS, CONDITIONS), *paths_of(followed, parts), *extractor.paths.values()]
        self._keys = keys_along([*paths, *ENVELOPES, *NOTICE_KEYS, *MONGO_KEYS]) | _CHANGING_THE_REST

    def at(self, key: str) -> bool:
        return fold(key) in self._keys or self.anywhere(key)

    def at_value(self, key: str) -> bool:
        return fold(key) in _DECIDING

    def inside(self, key: str) -> bool:
        """Whether its value counts in full, even if that is an object or a list."""
        return key in _CHANGING_THE_REST or decides_privacy(key)

    def anywhere(self, key: str) -> bool:
        """Whether it counts even inside an object whose own key does not."""
        return privacy_key(key) is not None

    def only(self, value: Any) -> Any:
        """A decoded value without the rest."""
        if isinstance(value, dict):
            return {key: self.only(inner) for key, inner in value.items() if self.at(key)}
        return list(map(self.only, value)) if isinstance(value, list) else value

    def header_words(self, names: Iterable[str]) -> set[str]:
        """Cells by which a second header may be known."""
        usual = paths_of([USUAL], ("text", "id", "own"))
        return {spelling for name in (*names, *usual) for spelling in (name, name.replace("_", " "))} - {""}
