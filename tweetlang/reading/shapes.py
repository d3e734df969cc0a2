"""Read a large file quickly, by applying the rules once for each shape of record and not for each record.

Two records have the same *shape* if they fill the same fields and agree on the few fields whose value
decides something, such as `visibility`. The rules treat such records alike. So we run the rules on one
example, with a placeholder for each other value, and see where the placeholders end up. The result is a
`Template`, such as "the text is `retweeted_status.text`", which is then filled from whole columns.

This module holds no rules of its own. A shape that is anything but one post or one notice gets no template,
and its records go to the `Extractor` one by one. `formats.json_lines` and `formats.polars_tables` group the
records and supply the columns.
"""

import re
import secrets
from collections.abc import Callable, Iterable
from enum import IntEnum
from functools import lru_cache, partial
from itertools import compress, count
from typing import Any, NamedTuple

from tweetlang.reading.batch import Batch, Column, Columns, as_list, pick
from tweetlang.reading.platforms.descriptions import CONDITIONS, ENVELOPES, PARTS, PLATFORMS, USUAL, paths_of
from tweetlang.reading.platforms.extractor import Extractor
from tweetlang.reading.platforms.fields import STAND_IN
from tweetlang.reading.platforms.notices import NOTICE_KEYS
from tweetlang.reading.platforms.paths import fold
from tweetlang.reading.platforms.privacy import NOT_OF_THE_POST, is_judged_by_value, privacy_key
from tweetlang.reading.platforms.values import MISSING_MARKS, MONGO_KEYS, is_rounded, plain
from tweetlang.reading.records import Withdrawal

SMALLEST_BYTES = 2**20
"""A file is read one record at a time until it has proved to be this large."""
LONGEST_LIST = 8
"""A record is read by itself if a list that the rules look at is longer than this."""
KEPT_VALUES = frozenset({*MISSING_MARKS, " ", None, False, True})
"""Values that are part of a shape in any field that the rules look at."""
WHOLE_RECORD_KEYS = ("includes", "columns")
"""These fields change how the rest of a record is read, so a record that has one gets no template."""

Path = tuple[str | int, ...]
"""The keys and list indices that lead to a value."""
Getter = Callable[[Path], Column]

_MARK = f"<{secrets.token_hex(8)}:"  # random, so that no value in a file can pass for a placeholder
_PLACEHOLDER = re.compile(rf"{_MARK}(\d+)>")
_WRAPPERS = ENVELOPES | {"errors", "labels"}


class Use(IntEnum):
    """How the rules use a field."""

    SKIPPED = 0  # they look neither at it nor inside it
    NONE = 1  # they do not look at it, but may look at a field inside it
    PRESENCE = 2  # they test whether it is filled, and may copy it
    VALUE = 3  # its value decides something


class Template(NamedTuple):
    """What the rules made of an example. Placeholder n in `result` stands for the value at `paths[n]`."""

    result: Batch
    paths: list[Path]


class Shapes:
    """Makes and fills the templates of one file."""

    def __init__(self, extractor: Extractor) -> None:
        self.extractor, self.use = extractor, lru_cache(maxsize=2**14)(self._use)
        self._templates: dict[str, Template] = {}
        parts = [part for part in PARTS if part in (*extractor.roles, "title", "original_author")]
        described = [USUAL, *(platform for platform in PLATFORMS if not platform.hook)]
        labels = [*paths_of(described, {"own", "profile"}.intersection(parts)), *extractor.paths.values()]
        tested = paths_of(PLATFORMS, (*CONDITIONS, "text", "title"))
        paths = [*tested, *paths_of(described, parts), *labels, *ENVELOPES, *NOTICE_KEYS]
        conditions = " ".join(getattr(platform, name) for platform in PLATFORMS for name in CONDITIONS)
        self._compared = set(_spellings(re.findall(r"([\w.]+)=", conditions)))
        self._labels = set(_spellings(labels))
        self._present = set(_spellings(start for path in paths for start in _starts(path.split("."))))

    def _use(self, path: Path) -> Use:
        """Say how the rules use the field at this path."""
        keys = [key for key in path if isinstance(key, str) and key not in MONGO_KEYS]
        name = ".".join(keys)
        # A rule's path may start inside any number of wrappers, such as `data`.
        wrappers = next((at for at, key in enumerate(keys) if key not in _WRAPPERS), len(keys) - 1)
        inner = [keys[start:] for start in range(wrappers + 1)]
        spellings = {fold(".".join(each)) for each in inner}
        if is_judged_by_value(name) or spellings & self._compared:
            return Use.VALUE
        is_in_label = any(fold(start) in self._labels for each in inner for start in _starts(each))
        if spellings & self._present or is_in_label or privacy_key(name):
            return Use.PRESENCE
        if NOT_OF_THE_POST.search(name):
            return Use.SKIPPED
        return (
            Use.PRESENCE if keys[-1:] == ["text"] else Use.NONE
        )  # a post in an unknown wrapper is no notice

    def template(self, example: dict[str, Any]) -> Template | None:
        """Run the rules on an example with placeholders. Return None if the result is not simple."""
        result, paths = Batch(), list[Path]()
        self.extractor.add(result, 0, self._with_placeholders(example, (), paths), 0)
        records = len(result.posts) + sum(result.counts[name] for name in ("notices", "private", "deleted"))
        is_changed = any(post["record"] != 0 for post in result.posts)
        if result.unreadable or result.ran_hook or records != 1 or is_changed:
            return None
        # Many shapes differ only in ways that change nothing. They share a template, and so one `fill`.
        values = [post.get(role) for post in result.posts for role in self.extractor.roles]
        outcome = str([values, result.withdrawals, result.counts, result.roles_found])
        key = _PLACEHOLDER.sub(lambda each: str(paths[int(each[1])]), outcome)
        return self._templates.setdefault(key, Template(result, paths))

    def _with_placeholders(self, value: Any, path: Path, paths: list[Path]) -> Any:
        """Copy the parts of `value` that the rules look at, and add each placeholder's path to `paths`."""
        if isinstance(value, list):
            return [self._with_placeholders(item, (*path, at), paths) for at, item in enumerate(value)]
        if isinstance(value, dict):
            used = [key for key in value if self.use((*path, key)) != Use.SKIPPED]
            inner = {key: self._with_placeholders(value[key], (*path, key), paths) for key in used}
            inner = {key: item for key, item in inner.items() if item or self.use((*path, key)) > Use.NONE}
            # Other keys at the top get a dummy value, because they show that a record is not a notice.
            return inner if path else {key: 0 for key in value if value[key] is not None} | inner
        if self.use(path) <= Use.NONE or value != value:  # NaN is not equal to itself
            return None
        is_kept = (
            value is None or isinstance(value, bool) or (isinstance(value, str) and value in KEPT_VALUES)
        )
        if is_kept or self.use(path) == Use.VALUE:
            return value
        paths.append(path)
        return f"{_MARK}{len(paths) - 1}>"

    def fill(self, batch: Batch, template: Template, column: Getter, places: Columns) -> list[int]:
        """Add the records of one shape to a batch. Return the numbers of those that must be read one by one.

        `column` gives the records' values at a path, and `places` holds their `line` and `record`.
        """
        size, odd, result = len(places["line"]), set[int](), template.result

        def filled(pattern: str, is_text: bool = False) -> Column:
            between, numbers = (parts := _PLACEHOLDER.split(pattern))[::2], parts[1::2]
            columns = [column(template.paths[int(number)]) for number in numbers]
            columns = [(_checked_texts if is_text else _cleaned)(each, odd) for each in columns]
            if between == ["", ""]:
                return columns[0]
            form = "{}".join(text.replace("{", "{{").replace("}", "}}") for text in between)
            return list(map(form.format, *map(as_list, columns))) if columns else [pattern] * size

        post = result.posts[0] if result.posts else {}
        roles = [role for role in self.extractor.roles if post.get(role) is not None]
        group = {role: filled(post[role], role == "text") for role in roles} | places
        keys = [as_list(filled(withdrawal.key)) for withdrawal in result.withdrawals]
        if odd:
            group = {role: pick(each, sorted(set(range(size)) - odd)) for role, each in group.items()}
        if post and size > len(odd):
            batch.groups.append(group)
        for withdrawal, each in zip(result.withdrawals, keys, strict=True):
            rows, rest = enumerate(zip(each, as_list(places["line"]), strict=True)), withdrawal[2:]
            batch.withdrawals += [
                Withdrawal._make(row + rest) for at, row in rows if row[0] and at not in odd
            ]
        batch.counts.update({name: times * (size - len(odd)) for name, times in result.counts.items()})
        batch.roles_found |= result.roles_found
        return sorted(odd)


def _starts(keys: list[str]) -> Iterable[str]:
    return (".".join(keys[:end]) for end in range(1, len(keys) + 1))


def _spellings(paths: Iterable[str]) -> Iterable[str]:
    """Fold each path, with and without the steps that select an item of a list."""
    for path in set(paths):
        yield from (fold(path), fold(re.sub(r"\.(?:retweeted|reposted|\d+)\b", "", path)))


def _checked_texts(texts: Column, odd: set[int]) -> Column:
    """Add to `odd` the rows whose text is not a string, or is a platform's notice of a removal."""
    if not isinstance(texts, list) and str(texts.dtype) == "String":
        odd.update(texts.str.contains(STAND_IN.pattern).arg_true())
    elif {str}.issuperset(map(type, texts := as_list(texts))):
        odd.update(compress(count(), map(STAND_IN.match, texts)))
    else:
        odd.update(row for row, text in enumerate(texts) if type(text) is not str or STAND_IN.match(text))
    return texts


def _are_plain(joined: str, distinct: Callable[[], Iterable[str]]) -> bool:
    """Tell whether `plain` would change no value of a column, and none is a rounded id.

    `joined` holds the values, joined by NULs. The `distinct` values are tried only if it looks suspect.
    """
    is_suspect = any(sign in joined for sign in " \t\r\n+") or ("." in joined and ".0\0" in f"{joined}\0")
    return not is_suspect or all(plain(each) == each and not is_rounded(each) for each in distinct())


def _cleaned(values: Column, odd: set[int]) -> Column:
    """Apply `plain` to a column, unless it would change nothing. Add the rows with rounded ids to `odd`."""
    if not isinstance(values, list):
        values = values.cast(str) if values.dtype.is_integer() else values
        if str(values.dtype) == "String" and _are_plain(values.str.join("\0").item(), values.unique):
            return values
    elif {str}.issuperset(map(type, values)) and _are_plain("\0".join(values), partial(set, values)):
        return values
    cleaned = list(map(plain, as_list(values)))
    odd.update(compress(count(), map(is_rounded, cleaned)))
    return cleaned
