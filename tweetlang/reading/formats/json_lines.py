"""Read JSON lines, in which each line holds one *record*, such as a post or a deletion event.

The *rules* find the post in a record and leave out private ones. A small file goes line by line to the
`Extractor`, which applies them. That is too slow for a large file, which is read in three steps:

1. Each line is decoded into msgspec Structs, which is much faster than building dicts. The Structs declare
   the fields that the file has shown so far, and forbid any other. A line with a new field therefore fails to
   decode. We then add that field to the types and try again, so no field can escape the rules.
2. The records are grouped by *shape*: which of their fields are filled, and the values of the few fields that
   decide something, such as `visibility`.
3. The rules run once for each shape and give a *template*, which says which field is the text, which is the
   id, and so on. It is then applied to the whole group. `tweetlang.reading.shapes` explains this step.

Any line that does not fit these steps goes to the `Extractor` after all.
"""

import re
from collections.abc import Iterator
from typing import Annotated, Any

from msgspec import UNSET, Meta, Raw, Struct, defstruct, json

from tweetlang.reading import shapes
from tweetlang.reading.batch import Batch
from tweetlang.reading.limits import MAX_RECORD_BYTES
from tweetlang.reading.platforms.lenient_json import decode
from tweetlang.reading.platforms.privacy import MAY_BE_PRINTED
from tweetlang.reading.records import Options, Unreadable
from tweetlang.reading.shapes import Path, Shapes, Template, Use
from tweetlang.reading.sources.containers import Member
from tweetlang.reading.sources.lines import Lines, lines_of

_NOT_IN_A_STRUCT = re.compile(r'[\\"\0-\x1f]')  # msgspec refuses these characters in the name of a field.
_LINES_LEARNED_AT_ONCE = 32
# These limit the work for files whose keys never repeat, such as maps from user names to counts.
_MOST_FIELDS, _DEEPEST, _MOST_SHAPES = 500, 16, 10_000


def read_json_lines(member: Member, options: Options) -> Iterator[Batch]:
    """Yield a batch of posts for each block of lines as it arrives."""
    reader, total = _StructReader(options), 0
    for size, lines in lines_of(member):
        batch, total = Batch(), total + size
        # A block above the size limit may hold a line that is above it too. Only the `Extractor` checks that.
        use_structs = total >= shapes.SMALLEST_BYTES and size <= MAX_RECORD_BYTES and not options.one_by_one
        for line, number in reader.read(batch, lines) if use_structs else lines:
            reader.rules.extractor.add_encoded(batch, number, line, is_whole_line=True)
        yield batch


class _StructReader:
    """Reads blocks of lines, and remembers the types and shapes that it has seen."""

    def __init__(self, options: Options) -> None:
        self.rules = Shapes(options)
        self._groups: dict[Template | None, list[Any]] = {}
        """The current block's records, as a flat list for each template. A record adds its line, the line's
        number, and its value at each of the template's paths. Under None are those that have no template."""
        self._root, self._shape_source = _Field((), self.rules), ""
        self._root.learn({})
        self._compile()

    def read(self, batch: Batch, lines: Lines) -> Lines:
        """Add to the batch the lines that have a template, and return the others in their order."""
        left = self._group(lines)
        # Extend the types by some of the lines that failed, and try again until they teach nothing new.
        while sum(self._learn(line) for line, _ in left[:_LINES_LEARNED_AT_ONCE]):
            self._compile()
            left = self._group(left)
        for template, values in (group for group in self._groups.items() if group[1]):
            # Cut the flat list, which has `width` entries for each record, into columns.
            width = 2 + len(template.paths if template else ())
            records, numbers, *columns = (values[start::width] for start in range(width))
            values.clear()
            # `fill` adds the posts, and returns the positions of those that it could not handle.
            places: Any = {"line": numbers, "record": records}
            rows = self.rules.fill(batch, template, columns, places) if template else range(len(numbers))
            left += [(records[row], numbers[row]) for row in rows]
        return sorted(left, key=lambda numbered: numbered[1])

    def _group(self, lines: Lines) -> list[tuple[bytes, int]]:
        """Add lines to their templates' groups, and return those that the types do not fit.

        This is the reader's hot loop. Each record is dropped at once, so the work stays in the CPU's cache.
        """
        failed, decode_line, shape_of, known = [], self._decoder.decode, self._shape_of, self._known
        for line, number in lines:
            try:
                record = decode_line(line)
                shape = shape_of(record)
            except (ValueError, RecursionError):
                failed.append((line, number))
                continue
            # An event such as a like is only counted. It has no `values_of`, and adds two dummy entries.
            group, values_of = known.get(shape) or self._add_shape(shape, record)
            group += values_of(line, number, record) if values_of else (b"", 0)
        return failed

    def _add_shape(self, shape: object, record: Any) -> tuple[Any, Any]:
        """Remember and return the group for a new shape, and a function that gives a record's entries in it.

        The function is None for a shape whose records are only counted.
        """
        try:
            template = self.rules.template(json.decode(json.encode(record)))
        except (ValueError, RecursionError):  # A skipped field, kept as `Raw` bytes, fails to decode.
            template = None
        paths, group = template.paths if template else [], self._groups.setdefault(template, [])
        # This source reads the template's fields, as in `record.text, record.langs[0], `.
        values = "".join(f"record{''.join(map(_step, path))}, " for path in paths)
        values_of = eval(f"lambda line, number, record: (line, number, {values})", {})
        if len(self._known) > _MOST_SHAPES:
            self._known.clear()
        # An event such as a like is only counted, so nothing of it is kept.
        is_only_counted = template and not (paths or template.result.posts or template.result.withdrawals)
        return self._known.setdefault(shape, (group, None if is_only_counted else values_of))

    def _learn(self, line: bytes) -> bool:
        """Extend the types by the fields of a line that did not decode, and say whether they changed."""
        try:
            return any(map(self._root.learn, decode(line)))
        except Unreadable:
            return False

    def _compile(self) -> None:
        """Make the decoder, and the function that gives a record's shape, from the tree of types.

        The function is compiled from source, as `dataclasses` does, because walking the tree for each record
        is several times slower. The file cannot inject code, because its keys appear only in hexadecimal.
        """
        self._decoder = json.Decoder(self._root.type())
        if (source := self._root.shape_source("record")) != self._shape_source:
            names = {"kept": shapes.KEPT_VALUES | {UNSET}, "StructType": type(Struct), "refuse": _refuse}
            self._shape_source, self._shape_of = source, eval(f"lambda record: {source}", names)
            # Maps each shape to the result of `_add_shape`. A new shape function makes it obsolete.
            self._known: dict[object, Any] = {}


def _refuse() -> None:
    """Raise the error that sends the current line to the `Extractor`. A generated lambda cannot `raise`."""
    raise Unreadable


class _Field:
    """One node of the tree of types: a field of the records, and what it has held so far."""

    def __init__(self, path: Path, rules: Shapes) -> None:
        # `path` holds the keys that lead from the record to this field. It is empty for the record itself.
        # `use` says whether the rules skip the field (SKIPPED), only look inside it (NONE), test that it is
        # filled (PRESENCE), or depend on its value (VALUE). These levels compare in that order.
        self.path, self._rules = path, rules
        self.use = rules.use(path) if path else Use.PRESENCE
        self.container: type | None = None
        """`dict` or `list`, once the field has held one."""
        self.children: dict[str | int, _Field] = {}
        """The fields of an object, or under the key 0 the items of a list."""
        self._may_be_printed = bool(path and self.use != Use.SKIPPED and MAY_BE_PRINTED.search(str(path[-1])))
        """Whether a string here may be a printed object, such as "{'protected': True}", which the rules must
        read in full."""
        self.matters = self.use > Use.NONE or self._may_be_printed
        """Whether the rules look at this field or at anything inside it."""
        self._type: Any = None

    def learn(self, value: Any) -> bool:
        """Extend the type so that it accepts `value`, as far as that is safe. Return whether it changed."""
        if self.use == Use.SKIPPED or not isinstance(value, dict | list) or len(self.path) > _DEEPEST:
            return False
        is_changed, self.container = self.container is None, self.container or type(value)
        items = value.items() if isinstance(value, dict) else [(0, item) for item in value]
        for key, item in items if isinstance(value, self.container) else ():
            if key not in self.children:
                is_full = len(self.children) >= _MOST_FIELDS
                if is_full or key in shapes.WHOLE_RECORD_KEYS or _NOT_IN_A_STRUCT.search(str(key)):
                    continue  # Records with this key will not decode, and are read one by one.
                self.children[key] = _Field((*self.path, key), self._rules)
                is_changed = True
            # msgspec finds a field fastest if the Struct has the data's order, so follow the latest record.
            child = self.children[key] = self.children.pop(key)
            is_changed |= child.learn(item)
            self.matters |= child.matters
        self._type = None if is_changed else self._type
        return is_changed

    def type(self) -> Any:
        """Return the field's msgspec type."""
        if self.use == Use.SKIPPED:
            return Raw
        if self._type is None and self.container is dict:
            keys = {_step(key).removeprefix("."): str(key) for key in self.children}  # By attribute.
            fields = [(attribute, self.children[key].type(), UNSET) for attribute, key in keys.items()]
            self._type = defstruct("Record", fields, rename=keys, forbid_unknown_fields=True, gc=False)
        elif self._type is None and self.container is list:
            item = self.children[0].type() if self.children else None
            limit = Meta(max_length=shapes.LONGEST_LIST if self.matters else None)
            self._type = Annotated[tuple[item, ...], limit]  # type: ignore[valid-type]
        # Any field may also hold a scalar or null. Only the root, whose path is empty, must be an object.
        return (str | int | float | bool | self._type | None) if self.path else self._type

    def shape_source(self, name: str) -> str:
        """Return a Python expression for this field's shape. `name` is an expression for its value.

        The shape of an object or a list is a tuple of its parts' shapes. That of a scalar is the value itself
        if the rules depend on it, or if it is one of the booleans and marks of a missing value in `kept`. Any
        other scalar has the shape `...`, which stands for "filled". `_compile` defines the global names.
        """
        scalar = name if self.use == Use.VALUE else f"({name} if {name} in kept else ...)"
        if self._may_be_printed:
            scalar = f"(refuse() if type({name}) is str and {name}[:1] == '{{' else {scalar})"
        # A container that is absent, null or empty is its own shape, which the leading `and` finds quickly.
        if self.container is list:
            item = self.children[0].shape_source("item") if self.children else "0"
            return f"({name} and (tuple([{item} for item in {name}]) if type({name}) is tuple else {scalar}))"
        if self.container is dict:
            used = [key for key, child in self.children.items() if child.matters]
            fields = "".join(self.children[key].shape_source(name + _step(key)) + ", " for key in used)
            return f"({name} and (({fields}) if type(type({name})) is StructType else {scalar}))"
        return scalar


def _step(key: str | int) -> str:
    """Return the Python source that takes this item from a list, or this key's attribute from a Struct.

    A key can be any text, so its attribute is named by its bytes in hexadecimal: `id` gives `.f6964`.
    """
    return f"[{key}]" if isinstance(key, int) else f".f{key.encode().hex()}"
