"""Read JSON lines: one record a line.

A large file is decoded into msgspec Structs, which is much faster than building dicts. The Structs are typed
by the records seen so far and forbid unknown fields, so a line with a new field or type fails to decode. We
then add that field to the types and try again. No field can therefore escape the privacy rules.
The decoded records are grouped by shape and read as columns (see `tweetlang.reading.shapes`).
Twitter v1 lines are the one exception: `twitter_v1` has fixed Structs for them.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Iterator
from contextlib import suppress
from functools import partial
from itertools import repeat
from operator import attrgetter, itemgetter
from typing import Annotated, Any

import msgspec
from msgspec import UNSET, Meta, Struct, defstruct

from tweetlang.reading import shapes
from tweetlang.reading.batch import Batch, Columns, pick
from tweetlang.reading.formats import twitter_v1
from tweetlang.reading.limits import MAX_RECORD_BYTES
from tweetlang.reading.platforms.extractor import Extractor
from tweetlang.reading.platforms.lenient_json import structure_fault
from tweetlang.reading.platforms.privacy import MAY_BE_PRINTED
from tweetlang.reading.records import Options
from tweetlang.reading.shapes import Path, Shapes, Template, Use
from tweetlang.reading.sources.containers import Member
from tweetlang.reading.sources.lines import lines_of

_NOT_PRINTED: Any = Annotated[str, Meta(pattern=r"^(?!\{)")]  # a printed object must go to the privacy rules
_KEPT = {value: value for value in (*shapes.KEPT_VALUES, UNSET)}
# Limits on the work for files whose keys never repeat, such as maps from user names to counts.
_MOST_FIELDS, _DEEPEST, _MOST_LESSONS, _MOST_TEMPLATES = 500, 16, 100, 10_000


def read_json_lines(member: Member, options: Options) -> Iterator[Batch]:
    """Yield a batch for each block of lines as it arrives."""
    extractor, typed, size, first = Extractor(options), None, 0, 1
    for lines in lines_of(member):
        batch, size = Batch(), size if typed else size + sum(map(len, lines))
        if not (typed or options.one_by_one) and size >= shapes.SMALLEST_BYTES:
            typed = _TypedReader(Shapes(extractor))
        for row in typed.read(batch, lines, first) if typed else range(len(lines)):
            extractor.add_encoded(batch, first + row, lines[row], is_whole_line=True)
        first += len(lines)
        yield batch


class _TypedReader:
    """Reads the lines of one file through Structs."""

    def __init__(self, rules: Shapes) -> None:
        self._rules, self._root = rules, _Field((), rules)
        self._may_be_v1 = not rules.extractor.paths
        self._root.learn({})
        self._rebuild()

    def read(self, batch: Batch, lines: list[bytes], first: int) -> list[int]:
        """Add to the batch the lines that have a template, and return the numbers of the others."""
        records, groups, left = self._decode(lines), defaultdict(list), []
        if self._decoder is twitter_v1.DECODER:
            return twitter_v1.read_tweets(batch, records, lines, first, self._rules.extractor.options)
        by_template: dict[int, tuple[Template | None, list[int]]] = {}
        for row, shape in enumerate(map(self._shape_of, records)):
            groups[shape].append(row)
        for shape, rows in groups.items():
            template = self._templates.get(shape, UNSET)
            if template is UNSET:
                template = self._templates[shape] = self._template(records[rows[0]])
            by_template.setdefault(id(template), (template, []))[1].extend(rows)
        for template, rows in by_template.values():
            if template:
                rows.sort()
                column = partial(self._root.column, pick(records, rows))
                places: Columns = {"line": [first + row for row in rows]}
                if template.result.posts and self._rules.extractor.options.records:
                    places["record"] = pick(lines, rows)
                rows = [rows[at] for at in self._rules.fill(batch, template, column, places)]
            left += rows
        if len(self._templates) > _MOST_TEMPLATES:
            self._templates.clear()
        return sorted(left)

    def _decode(self, lines: list[bytes]) -> list[Any]:
        """Decode each line, or give None for it. Only a block's first line can be over the size limit."""
        records: list[Any] = [None] if len(lines[0]) > MAX_RECORD_BYTES else []
        rest, lessons, decoder = iter(lines[len(records) :]), 0, self._decoder
        while len(records) < len(lines):
            try:
                records.extend(map(self._decoder.decode, rest))
            except (ValueError, RecursionError):
                lessons, is_v1 = lessons + 1, self._decoder is twitter_v1.DECODER
                if is_v1 and lessons > _MOST_LESSONS:  # a collector altered many tweets, so learn their types
                    self._may_be_v1 = False
                    self._rebuild()
                    break
                if lessons <= _MOST_LESSONS and not is_v1:
                    self._learn(lines[len(records)])
                records.append(None)
        # All the records of a block must have the same types, so start again if those have changed.
        return records if decoder is self._decoder else self._decode(lines)

    def _learn(self, line: bytes) -> None:
        """Extend the types by the fields of a line that did not decode."""
        with suppress(ValueError, RecursionError):
            if structure_fault(line) or not isinstance(record := msgspec.json.decode(line), dict):
                return
            if self._may_be_v1 and record.keys() >= twitter_v1.TELLING_KEYS:
                self._decoder: Any = twitter_v1.DECODER
            elif self._root.learn(record):
                self._rebuild()

    def _rebuild(self) -> None:
        """Make the decoder, and the function that gives a record's shape, from the tree of types.

        The function is compiled from source, as `dataclasses` does, because walking the tree for each record
        is several times slower. The source holds only names that we number, and nothing from the file.
        """
        self._decoder = msgspec.json.Decoder(self._root.type())
        source = f"lambda record: {self._root.shape_source('record')}"
        self._shape_of = eval(source, {"kept": _KEPT.get, "StructType": type(Struct)})
        self._templates: dict[Any, Template | None] = {}

    def _template(self, record: Any) -> Template | None:
        """Return the template for the shape of a decoded record, or None if it must be read by itself."""
        try:
            example = msgspec.json.decode(msgspec.json.encode(record))
        except (ValueError, RecursionError):  # a field that was skipped unchecked is broken
            return None
        return self._rules.template(example) if isinstance(example, dict) else None


class _Field:
    """One node of the tree of types: a field of the records, and what it has held so far."""

    def __init__(self, path: Path, rules: Shapes, attribute: str = "") -> None:
        self.path, self.attribute, self._rules = path, attribute, rules
        self.use = rules.use(path) if path else Use.PRESENCE
        self.container: type | None = None
        """`dict` or `list`, once the field has held one."""
        self.children: dict[str | int, _Field] = {}
        """The fields of an object, or under 0 the items of a list."""
        self.matters = self.use > Use.NONE
        """Whether the rules look at it or at anything inside it."""
        self._type: Any = None

    def learn(self, value: Any) -> bool:
        """Extend the type so that it accepts `value`, as far as that is safe. Return whether it changed."""
        if self.use == Use.SKIPPED or not isinstance(value, dict | list) or len(self.path) > _DEEPEST:
            return False
        is_changed, self.container = self.container is None, self.container or type(value)
        items = value.items() if isinstance(value, dict) else zip(repeat(0), value)
        for key, item in items if isinstance(value, self.container) else ():
            if key not in self.children:
                if key in shapes.WHOLE_RECORD_KEYS or len(self.children) >= _MOST_FIELDS:
                    continue
                self.children[key] = _Field((*self.path, key), self._rules, f"f{len(self.children)}")
                is_changed = True
            is_changed |= self.children[key].learn(item)
            self.matters |= self.children[key].matters
        self._type = None if is_changed else self._type
        return is_changed

    def type(self) -> Any:
        """Return the field's msgspec type. A Struct's attributes are numbered, since keys can be any text."""
        if self.use == Use.SKIPPED:
            return msgspec.Raw
        if self._type is None and self.container is dict:
            fields = [(each.attribute, each.type(), UNSET) for each in self.children.values()]
            names = {each.attribute: str(key) for key, each in self.children.items()}
            self._type = defstruct("Record", fields, rename=names, forbid_unknown_fields=True, gc=False)
        elif self._type is None and self.container is list:
            item = self.children[0].type() if self.children else None
            limit = Meta(max_length=shapes.LONGEST_LIST if self.matters else None)
            self._type = Annotated[tuple[item, ...], limit]  # type: ignore[valid-type]
        string = _NOT_PRINTED if self.path and MAY_BE_PRINTED.search(str(self.path[-1])) else str
        return string | int | float | bool | self._type | None

    def shape_source(self, value: str) -> str:
        """Return a Python expression for the shape of this field, given one for its value."""
        name = f"v{len(self.path)}"
        scalar = name if self.use == Use.VALUE else f"kept({name}, ...)"
        if self.container is None:
            return scalar.replace(name, value)
        if self.container is list:
            item = self.children[0].shape_source("item") if self.children else "0"
            items = f"tuple(map(lambda item: {item}, {name}))"
            return f"({items} if type({name} := {value}) is tuple else {scalar})"
        used = filter(attrgetter("matters"), self.children.values())
        fields = [each.shape_source(f"{name}.{each.attribute}") for each in used]
        return (
            f"(({', '.join([*fields, '0,'])}) if type(type({name} := {value})) is StructType else {scalar})"
        )

    def column(self, records: Iterable[Any], path: Path) -> list[Any]:
        """Return the value at a path in each record. The records have one shape, so all have that path."""
        field = self
        for key in path:
            field = field.children[0 if isinstance(key, int) else key]
            records = map(itemgetter(key) if isinstance(key, int) else attrgetter(field.attribute), records)
        return list(records)
