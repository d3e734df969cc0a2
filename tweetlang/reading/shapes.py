"""Read a large file quickly, by applying the rules once for each shape of record and not for each record.

A *record* is one JSON object or table row. The *rules*, which the `Extractor` applies, find a record's post
and check that it is public. Two records have the same *shape* if they fill the same fields and agree on the
few fields whose value decides something, such as `visibility`. The rules treat such records alike. So we run
the rules on one example, with a placeholder for each other value, and see where the placeholders end up. The
result is a `Template`, such as "the text is `retweeted_status.text`", which is then filled from whole
columns.

For example, {"id": "7", "text": "hola", "visibility": "public"} is given to the rules as {"id": "<0>",
"text": "<1>", "visibility": "public"}. They return a post whose id is <0> and whose text is <1>. So every
record of that shape is a public post, with its id in the field `id` and its text in the field `text`.

This module holds no rules of its own. Only a shape that is one post or one event (such as a like) gets a
template, and other records go to the `Extractor` one by one. `formats.json_lines` and
`formats.polars_tables` group the records by shape and supply the columns.

A *role* is one of the values that are read of a post, such as its text or id. A *withdrawal* is a statement
that a post or an account is no longer public.
"""

import re
import secrets
from collections.abc import Iterable, Sequence
from contextlib import suppress
from enum import IntEnum
from functools import lru_cache
from typing import Any

from tweetlang.reading.batch import Batch, Column, Columns, as_list, pick
from tweetlang.reading.platforms.descriptions import CONDITIONS, ENVELOPES, PARTS, PLATFORMS, USUAL, paths_of
from tweetlang.reading.platforms.extractor import Extractor
from tweetlang.reading.platforms.fields import STAND_IN
from tweetlang.reading.platforms.notices import NOTICE_KEYS
from tweetlang.reading.platforms.paths import fold
from tweetlang.reading.platforms.privacy import NOT_OF_THE_POST, is_judged_by_value, privacy_key
from tweetlang.reading.platforms.quotes import is_quoted_text
from tweetlang.reading.platforms.values import MISSING_MARKS, MONGO_KEYS, is_rounded, plain
from tweetlang.reading.records import Options, Withdrawal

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

_MARK = f"<{secrets.token_hex(8)}:"  # random, so that no value in a file can pass for a placeholder
_PLACEHOLDER = re.compile(rf"{_MARK}(\d+)>")
# A step of a rule's path that selects a list item by its type or index, and so is not a key in the record.
_LIST_STEP = re.compile(r"\.(?:retweeted|reposted|\d+)\b")
# The keys under which an object may hold other records.
_WRAPPERS = ENVELOPES | {"errors", "labels"}


class Use(IntEnum):
    """How the rules use a field."""

    SKIPPED = 0  # they look neither at it nor inside it
    NONE = 1  # they do not look at it, but may look at a field inside it
    PRESENCE = 2  # they test whether it is filled, and may copy it
    VALUE = 3  # its value decides something


class Template:
    """What the rules made of an example record, in the form of a batch whose values hold placeholders."""

    def __init__(self, result: Batch, paths: dict[str, Path], is_plain: bool) -> None:
        self.result, self.is_plain = result, is_plain  # A plain record holds no text of a quoted post.
        self.placeholders, self.paths = list(paths), list(paths.values())
        """The numbers of the placeholders in `result`, and the path of the field that each stands for."""


class Shapes:
    """Makes and fills the templates of one file."""

    def __init__(self, options: Options) -> None:
        self.extractor = extractor = Extractor(options)
        self.use = lru_cache(maxsize=2**14)(self._use)
        self._templates: dict[str, Template] = {}
        # The paths that the rules compare with a value, those that hold labels, and all that they use.
        self._compared, self._labels, self._present = _mentioned(extractor.roles, *extractor.paths.values())

    def _use(self, path: Path) -> Use:
        """Say how the rules use the field at this path."""
        keys = [key for key in path if isinstance(key, str) and key not in MONGO_KEYS]
        name = ".".join(keys)
        # A rule's path may start inside any number of wrappers, such as `data`.
        # `wrappers` counts the leading wrapper keys, and `inner` holds the path with none, one or more of
        # them removed.
        wrappers = next((at for at, key in enumerate(keys) if key not in _WRAPPERS), len(keys) - 1)
        inner = [keys[start:] for start in range(wrappers + 1)]
        spellings = {fold(".".join(each)) for each in inner}
        if is_judged_by_value(name) or spellings & self._compared:
            return Use.VALUE
        # A label may be a list or an object, so every field inside a label field is used too.
        is_in_label = any(fold(start) in self._labels for each in inner for start in _starts(each))
        if spellings & self._present or is_in_label or privacy_key(name):
            return Use.PRESENCE
        if NOT_OF_THE_POST.search(name):
            return Use.SKIPPED
        # A `text` at any depth matters. Without it, a record that holds a post under an unknown key could be
        # skipped silently as an event, when it should be reported as unreadable.
        is_quoted = self.extractor.options.records and is_quoted_text(name)
        return Use.PRESENCE if keys[-1:] == ["text"] or is_quoted else Use.NONE

    def template(self, example: dict[str, Any]) -> Template | None:
        """Run the rules on an example with placeholders, and return the result as a template.

        Return None unless the example is exactly one readable post or event, whose values were only copied.
        """
        result, paths = Batch(), list[Path]()
        # The two zeros are dummies for the line number and for `record`, the original that `filter` writes.
        self.extractor.add(result, 0, self._with_placeholders(example, (), paths), 0)
        records = len(result.posts) + sum(result.counts[name] for name in ("notices", "private", "deleted"))
        # The 0 that was passed as the record is replaced if the rules had to remove a private quoted post.
        is_changed = any(post["record"] != 0 for post in result.posts)
        # `ran_hook` says that code for one platform may have computed a value, instead of copying a field.
        if result.unreadable or result.ran_hook or records != 1 or is_changed:
            return None
        # Many shapes differ only in ways that change nothing. They share a template, and so one `fill`.
        values = [post.get(role) for post in result.posts for role in self.extractor.roles]
        is_plain = not any(is_quoted_text(".".join(map(str, path))) for path in paths)
        outcome = str([values, result.withdrawals, result.counts, result.roles_found, is_plain])
        # Placeholders are numbered differently in each example, so the key has their paths instead.
        key = _PLACEHOLDER.sub(lambda each: str(paths[int(each[1])]), outcome)
        used = {number: paths[int(number)] for number in _PLACEHOLDER.findall(outcome)}
        return self._templates.setdefault(key, Template(result, used, is_plain))

    def _with_placeholders(self, value: Any, path: Path, paths: list[Path]) -> Any:
        """Copy the parts of `value` that the rules look at, and add each placeholder's path to `paths`."""
        if isinstance(value, list):
            return [self._with_placeholders(item, (*path, at), paths) for at, item in enumerate(value)]
        if isinstance(value, dict):
            used = [key for key in value if self.use((*path, key)) != Use.SKIPPED]
            inner = {key: self._with_placeholders(value[key], (*path, key), paths) for key in used}
            # Drop a field that the rules do not look at, unless it holds something that they do.
            inner = {key: item for key, item in inner.items() if item or self.use((*path, key)) > Use.NONE}
            # At the top level, the dropped keys come back with a dummy value. Some events are recognised by
            # having no keys but certain ones, so a post could be taken for an event without them.
            return inner if path else {key: 0 for key in value if value[key] is not None} | inner
        if self.use(path) <= Use.NONE or value != value:  # NaN is not equal to itself
            return None
        # A value that is part of the shape stays as it is. Any other becomes a placeholder.
        if self.use(path) == Use.VALUE or (isinstance(value, str | bool | None) and value in KEPT_VALUES):
            return value
        paths.append(path)
        return f"{_MARK}{len(paths) - 1}>"

    def fill(self, batch: Batch, template: Template, values: Sequence[Column], places: Columns) -> list[int]:
        """Add the records of one template to a batch. Return the rows of those that must be read one by one.

        `values` has the records' column for each of the template's paths. `places` has their columns `line`
        (the line number) and `record` (the original, for writing it out again). A row is *unusual*, and is
        left to the caller, if the template may not hold for its values: its text is not a string or is a
        platform's message that the post was removed, or a spreadsheet has rounded its id.
        """
        size, unusual, result = len(places["line"]), set[int](), template.result

        def filled(pattern: str, is_text: bool = False) -> Column:
            """Return one value for each record, by putting its own values in place of the placeholders."""
            pieces = _PLACEHOLDER.split(pattern)  # Literal text alternates with the placeholders' numbers.
            columns = [values[template.placeholders.index(number)] for number in pieces[1::2]]
            columns = [(_checked_texts if is_text else _cleaned)(each, unusual) for each in columns]
            if pieces[::2] == ["", ""]:  # The pattern is a single placeholder.
                return columns[0]
            form = "%s".join(text.replace("%", "%%") for text in pieces[::2])
            # A pattern without placeholders gives no rows here, and is repeated as a constant.
            return [form % row for row in zip(*map(as_list, columns), strict=True)] or [pattern] * size

        post = result.posts[0] if result.posts else {}
        roles = [role for role in self.extractor.roles if post.get(role) is not None]
        group = {role: filled(post[role], role == "text") for role in roles} | places
        group["is_plain"] = [template.is_plain] * size
        keys = [as_list(filled(withdrawal.key)) for withdrawal in result.withdrawals]
        if unusual:
            usual = [row for row in range(size) if row not in unusual]
            group = {role: pick(each, usual) for role, each in group.items()}
        if post and size > len(unusual):
            batch.groups.append(group)
        # Repeat each of the example's withdrawals for every usual row that has a key, with that row's key and
        # line.
        for withdrawal, each in zip(result.withdrawals, keys, strict=True):
            # A `Withdrawal` starts with its key and line, which are `x` here. `rest` is its other fields.
            rows, rest = enumerate(zip(each, as_list(places["line"]), strict=True)), withdrawal[2:]
            batch.withdrawals += [Withdrawal._make(x + rest) for at, x in rows if x[0] and at not in unusual]
        batch.counts.update({name: times * (size - len(unusual)) for name, times in result.counts.items()})
        batch.roles_found |= result.roles_found
        return sorted(unusual)


@lru_cache(maxsize=16)
def _mentioned(roles: tuple[str, ...], *named: str) -> tuple[set[str], set[str], set[str]]:
    """Return three sets of the paths that the rules mention, normalised by `_spellings`.

    The first has the paths that a condition compares with a value, and the second those that hold labels. The
    third has every path that is used in any way, and its prefixes.

    `roles` are the values that are wanted of each post, and `named` the paths that the user chose.
    """
    parts = [part for part in PARTS if part in (*roles, "title", "original_author")]
    # A platform with a hook (code that adjusts its posts) gets no template, so only the paths that recognise
    # its records matter.
    described = [USUAL, *(platform for platform in PLATFORMS if not platform.hook)]
    labels = [*paths_of(described, {"own", "profile"}.intersection(parts)), *named]
    tested = paths_of(PLATFORMS, (*CONDITIONS, "text", "title"))
    paths = {*tested, *paths_of(described, parts), *labels, *ENVELOPES, *NOTICE_KEYS}
    conditions = " ".join(getattr(platform, name) for platform in PLATFORMS for name in CONDITIONS)
    starts = (start for path in paths for start in _starts(path.split(".")))
    return _spellings(re.findall(r"([\w.]+)=", conditions)), _spellings(labels), _spellings(starts)


def _starts(keys: list[str]) -> Iterable[str]:
    """Yield each prefix of a dotted path, such as `user` and `user.lang`."""
    return (".".join(keys[:end]) for end in range(1, len(keys) + 1))


def _spellings(paths: Iterable[str]) -> set[str]:
    """Return the paths without case and punctuation, with and without the steps that select a list item."""
    return {fold(each) for path in set(paths) for each in (path, _LIST_STEP.sub("", path))}


def _checked_texts(texts: Column, unusual: set[int]) -> Column:
    """Add to `unusual` the rows whose text is not a string, or is a platform's notice of a removal."""
    if not isinstance(texts, list) and str(texts.dtype) == "String":
        unusual.update(texts.str.contains(STAND_IN.pattern).arg_true())
        return texts
    is_removed, texts = STAND_IN.match, as_list(texts)
    unusual.update([row for row, text in enumerate(texts) if type(text) is not str or is_removed(text)])
    return texts


def _cleaned(values: Column, unusual: set[int]) -> Column:
    """Apply `plain` to a column of ids or labels. Add to `unusual` the rows with ids that were rounded.

    Most columns need no change, which a search of all their values joined into one string shows quickly.
    """
    if not isinstance(values, list) and values.dtype.is_integer():
        return values.cast(str)
    with suppress(TypeError):  # Some value is not a string.
        is_series = not isinstance(values, list) and str(values.dtype) == "String"
        joined = values.str.join("\0").item() if is_series else "\0".join(values)  # type: ignore[union-attr]
        # `plain` strips white space and a final ".0", and a rounded id holds a "+", as in 1.2E+17.
        if not any(sign in joined for sign in " \t\r\n+") and ".0\0" not in f"{joined}\0":
            return values
        distinct = values.unique() if is_series else set(values)  # type: ignore[union-attr]
        if all(plain(each) == each and not is_rounded(each) for each in distinct):
            return values
    cleaned = list(map(plain, as_list(values)))
    unusual.update(row for row, value in enumerate(cleaned) if is_rounded(value))
    return cleaned
