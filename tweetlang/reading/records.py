"""What every format is read into, the limits on it, and the ways in which reading fails."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

from msgspec import Struct, field, json

from tweetlang.output.tables import csv_lines
from tweetlang.runtime.errors import TweetlangError

MAX_RECORD_BYTES = 16 * 2**20
MAX_DEPTH = 500
MAX_OBJECTS = 500_000
MAX_SKIPPED_BYTES = 16 * MAX_RECORD_BYTES
"""A file is given up once this much has gone by without the start of another record."""
TOO_LONG = f"over the limit of {MAX_RECORD_BYTES >> 20} MiB for a record"
TOO_MANY = f"over the limit of {MAX_OBJECTS:,} objects and lists for a record"
TOO_DEEP = f"nested beyond the limit of {MAX_DEPTH} levels"
NOT_UTF8 = "not UTF-8 text (save it as UTF-8, or name its encoding with --encoding or data.encoding)"

_LABELLING = ("own", "own_field", "profile", "profile_field", "label", "author", "platform", "uri", "version")
_JSON = json.Encoder(enc_hook=str)


@dataclass(frozen=True)
class Fields:
    """Column names or dotted paths, for files in which the usual names are absent or wrong."""

    text: str | None = None
    label: str | None = None
    id: str | None = None
    author: str | None = None
    extra: tuple[str, ...] = ()
    """Each becomes a column of strings, `field:<path>`."""
    time: bool | str = False
    """Whether to add the column `time`, or the field to take it from."""
    optional: bool = False
    """Whether `extra` and `time` may be absent from every post. Their columns are then null."""

    def named(self) -> dict[str, str]:
        return {
            role: str(path) for role in ("text", "label", "id", "author") if (path := getattr(self, role))
        }

    def further(self) -> dict[str, str]:
        """The path of each added column, which is empty for the usual time."""
        time = {"time": "" if self.time is True else self.time} if self.time else {}
        return {f"field:{path}": path for path in self.extra} | time

    def __repr__(self) -> str:
        """Stored runs hold a digest of this, so the later fields show only where they are set."""
        shown = (f"{k}={v!r}" for k, v in vars(self).items() if v or k in ("text", "label", "id"))
        return f"Fields({', '.join(shown)})"


@dataclass(frozen=True)
class Options:
    fields: Fields
    encoding: str | None = None
    """Of text that has no byte-order mark, if not UTF-8."""
    plain_text: bool = False
    """Whether text of no other format is one post a line."""
    texts_only: bool = False
    """Whether ids and texts are enough."""
    records: bool = False
    """Whether `Batch.records` will be called."""
    guard: bool = True
    """Whether those get an apostrophe before a cell that a spreadsheet would run as a formula."""
    fast: bool = True
    """Whether a batch may hold its posts as columns alone. See `tweetlang.reading.fast`."""
    workers: int = 1

    @property
    def roles(self) -> tuple[str, ...]:
        """The values that are wanted of each post."""
        return ("text", "id") if self.texts_only else ("text", "id", *_LABELLING, *self.fields.further())


class Post(Struct, gc=False):
    values: dict[str, Any]
    """A string or None for each role, as it was written.

    `own` is the post's own language, `profile` its author's, and `label` the one that the user named. `uri`
    names it everywhere, where `id` holds on one server or for one version only. A later `version` sorts last.
    """
    line: int = 0
    part: int = 0
    """Its place, from 1, among the posts that share a line."""
    record: Any = None
    """What is written out for it: a line of bytes, a JSON object or a table's row."""
    source: Any = None
    """The object in which it was found."""
    is_mended: bool = False
    """Whether its platform's own code had a hand in its values."""


class Deletion(NamedTuple):
    """Of a post, or else of an author. If it names both, it holds only for a post by that author."""

    key: str | None
    on: str
    by: str | None


class Header(Struct, frozen=True):
    """The columns of a table, and what matters when its rows are written again."""

    names: tuple[str, ...]
    delimiter: str
    text_column: int
    id_column: int | None
    is_in_file: bool
    """False where the names are only the numbers of the columns."""
    guard: bool

    def encode(self, rows: Iterable[Sequence[Any]]) -> bytes:
        return csv_lines(rows, self.text_column, self.id_column, self.delimiter, self.guard)


class Batch(Struct):
    """What one stretch of a file held."""

    posts: list[Post] = []
    deletions: list[Deletion] = []
    counts: Counter[str] = field(default_factory=Counter)
    """Of everything else, by the names in `Report`."""
    unreadable: list[tuple[int, str]] = []
    roles_found: set[str] = set()
    header: Header | None = None
    file: str = ""
    format: str = ""

    @property
    def count(self) -> int:
        return len(self.posts)

    def column(self, role: str) -> Any:
        return [post.values.get(role) for post in self.posts]

    def places(self) -> tuple[Any, Any]:
        """The posts' lines and parts."""
        return [post.line for post in self.posts], [post.part for post in self.posts]

    def ids(self) -> list[str]:
        """A post without an id is named by its place."""
        ids = list(self.column("id"))
        if all(ids):
            return ids
        return [key or place(self.file, *at) for key, *at in zip(ids, *self.places(), strict=True)]

    def records(self, groups: Sequence[Any]) -> list[Any]:
        """For each group of posts, by their numbers, the bytes of their records."""
        encode = self.header.encode if self.header else _lines
        return [encode([self.posts[row].record for row in rows]) for rows in groups]


def _lines(records: Iterable[Any]) -> bytes:
    lines = (record if isinstance(record, bytes) else _JSON.encode(record) for record in records)
    return b"".join(line if line.endswith(b"\n") else line + b"\n" for line in lines)


def place(file: str, line: int, part: int) -> str:
    return f"{file}:{line}#{part}" if part else f"{file}:{line}"


class Unreadable(ValueError):
    """One record cannot be read. The message is the reason."""


class NotPosts(TweetlangError):
    """A whole file is something other than posts. The message is the reason."""
