"""What every format is read into, the limits on it, and the ways in which reading fails."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

from msgspec import Struct, json

from tweetlang.runtime.errors import TweetlangError

MAX_RECORD_BYTES = 16 * 2**20
MAX_DEPTH = 500
MAX_OBJECTS = 500_000
MAX_HTML_TAGS = 10_000
MAX_SKIPPED_BYTES = 16 * MAX_RECORD_BYTES
"""A file is given up once this much has gone by without the start of another record."""
TOO_LONG = f"over the limit of {MAX_RECORD_BYTES >> 20} MiB for a record"
TOO_MANY = f"over the limit of {MAX_OBJECTS:,} objects and lists for a record"
TOO_DEEP = f"nested beyond the limit of {MAX_DEPTH} levels"
NOT_UTF8 = "not UTF-8 text (save it as UTF-8, or name its encoding with --encoding or data.encoding)"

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
        return {role: str(path) for role in ("text", "label", "id") if (path := getattr(self, role))}

    def __repr__(self) -> str:
        """Stored runs hold a digest of this, so the later fields show only where they are set."""
        shown = (f"{k}={v!r}" for k, v in vars(self).items() if v or k in ("text", "label", "id"))
        return f"Fields({', '.join(shown)})"


class Post(Struct, array_like=True, omit_defaults=True, gc=False):
    """One post, with its languages as they were written."""

    id: str | None
    text: str
    own: str | None = None
    profile: str | None = None
    author: str | None = None
    platform: str = ""
    named_label: str | None = None
    line: int = 0
    """Counted from the `first_line` of its batch."""
    part: int = 0
    """Its place, from 1, among the posts that share a line."""
    record: Any = None
    """The JSON object or table row that holds it, or None where that is the whole line."""
    uri: str | None = None
    """Its name everywhere, where `id` holds on one server only."""
    own_field: str = "lang"
    profile_field: str = "user.lang"


class Header(Struct, frozen=True):
    """The columns of a table, and the places of those that matter when its rows are written again."""

    names: tuple[str, ...]
    delimiter: str
    text_column: int
    id_column: int | None
    is_in_file: bool = True
    """False where the names are only the numbers of the columns."""


class Batch(Struct):
    """What one stretch of a file held."""

    posts: list[Post] = []
    notices: int = 0
    private: int = 0
    rows_above_header: int = 0
    unreadable: list[tuple[int, str]] = []
    rounded_ids: int = 0
    fields_found: set[str] = set()
    first_line: int = 0
    lines: Any = ()
    """The source lines as bytes, by `Post.line`, for posts without a `record`."""
    header: Header | None = None
    file: str = ""
    format: str = ""

    @property
    def count(self) -> int:
        return len(self.posts)

    def texts(self) -> Any:
        """A column that a classifier takes."""
        return [post.text for post in self.posts]

    def ids(self) -> Iterable[str]:
        return map(self.id_of, self.posts)

    def records(self) -> list[Any]:
        """For each post, its row of a table, or else a line of bytes."""
        if self.header:
            return [post.record for post in self.posts]
        lines = self.lines
        return [lines[p.line] if p.record is None else _JSON.encode(p.record) + b"\n" for p in self.posts]

    def id_of(self, post: Post) -> str:
        """The post's own id, or else where it is: `file:line`, with `#n` if the line holds several."""
        return place(self.file, self.first_line + post.line, post.part) if post.id is None else post.id


def place(file: str, line: int, part: int) -> str:
    return f"{file}:{line}#{part}" if part else f"{file}:{line}"


class Unreadable(ValueError):
    """One record cannot be read. The message is the reason."""


class NotPosts(TweetlangError):
    """A whole file is something other than posts. The message is the reason."""
