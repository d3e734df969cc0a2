"""The reader's basic types: the settings for reading, a post, a deletion or similar event, and the errors.

A *record* is one JSON value or table row of the input. A *role* is the name of one value of a post, such as
`text` or `author`.
"""

from dataclasses import dataclass
from typing import Any, NamedTuple

from tweetlang.runtime.errors import TweetlangError

NOT_UTF8 = "not UTF-8 text (save it as UTF-8, or name its encoding with --encoding or data.encoding)"

IDENTIFIERS = ("id", "uri", "rounded_id", "original", "author", "sharer", "platform")
"""The roles that are read of every post, because a deletion may name the post by any of them."""

Post = dict[str, Any]
"""One post, as a value for each *role*. A role that is absent counts as None.

All values are strings, except `line`, `part`, `record`, `is_plain` and `source`. The roles are:

- `text`, `id`, `author` and `time`;
- `own`, the language that the post states, and `profile`, the language of its author's profile;
- `uri`, a globally unique name; `original`, the id of the post that a retweet shares; and `version`, which
  sorts the edits of a post;
- `label`: the value of the label field that the user named, and `field:PATH` for each extra field;
- `own_field`, `profile_field`: the names of the fields that `own` and `profile` came from;
- `sharer`: the account that retweeted the post, where `author` is the original's author;
- `rounded_id`: an id that lost its last digits, in which case `id` is None;
- `platform`: the platform's name;
- `line`, and `part`, which numbers from 1 the posts that share a line;
- `record`: what `filter` writes for it. This is a line of bytes, an object, a list of cells, or the number of
  a row in `Batch.table`;
- `is_plain`: True if the record's shape shows that it quotes no other post (see `platforms.quotes`);
- `source`: the object in which it was found.
"""


@dataclass(frozen=True)
class Fields:
    """The fields that hold the parts of a post, for files in which the usual names are absent or wrong.

    Parameters
    ----------
    text, label, id, author : str, optional
        A column's name, its number from 1, or a dotted path such as `doc.words`.
    extra : tuple of str
        Further fields to read. Each becomes a column of strings named `field:PATH`.
    time : bool or str
        True to add the column `time` from a field with a usual name, or the name of that field.
    optional : bool
        Whether `extra` and `time` may be absent from every post. Their columns are then null.

    Examples
    --------
    >>> Fields(text="doc.words", label="doc.languages.0")
    Fields(text='doc.words', label='doc.languages.0', id=None)
    """

    text: str | None = None
    label: str | None = None
    id: str | None = None
    author: str | None = None
    extra: tuple[str, ...] = ()
    time: bool | str = False
    optional: bool = False

    def named(self) -> dict[str, str]:
        """Return the path of each of text, label, id and author that is set."""
        return {role: str(p) for role in ("text", "label", "id", "author") if (p := getattr(self, role))}

    def further(self) -> dict[str, str]:
        """Return the path of each column that `extra` and `time` add. `time=True` gives an empty path."""
        time = {"time": "" if self.time is True else self.time} if self.time else {}
        return {f"field:{path}": path for path in self.extra} | time

    def required(self) -> dict[str, str]:
        """Return the path of each field that some post must have."""
        return self.named() | ({} if self.optional else self.further())

    def __repr__(self) -> str:
        """Show the fields after `id` only if they are set, since stored runs hold a digest of this string."""
        shown = (f"{k}={v!r}" for k, v in vars(self).items() if v or k in ("text", "label", "id"))
        return f"Fields({', '.join(shown)})"


@dataclass(frozen=True)
class Options:
    """How to read the input, and what the caller needs of each post."""

    fields: Fields
    encoding: str | None = None
    """The encoding of text that has no byte-order mark, if it is not UTF-8."""
    plain_text: bool = False
    """Whether text in no other format is read as one post a line."""
    texts_only: bool = False
    """Whether the texts and `IDENTIFIERS` are enough, so that labels need not be read."""
    records: bool = False
    """Whether the caller will write the posts' records out again."""
    guard: bool = True
    """Whether written cells get an apostrophe before text that a spreadsheet would run as a formula."""
    one_by_one: bool = False
    """Whether to read each record by itself, even in a large file, and to keep each post's `source`."""
    is_threaded: bool = False
    """Whether to decompress in a background thread."""
    owner: str = ""
    """The author of the posts in this file if it is an account's own export. The reader sets this."""
    is_export: bool = False
    """Whether the file's format shows it to be such an export. The reader sets this."""

    @property
    def roles(self) -> tuple[str, ...]:
        """The names of the values that are wanted of each post. `Post` explains them."""
        labels = ("own", "own_field", "profile", "profile_field", "label", "version", *self.fields.further())
        return ("text", *IDENTIFIERS, *(() if self.texts_only else labels))


class Withdrawal(NamedTuple):
    """A statement in the input, such as a deletion, that a post or an account is no longer public.

    With `restores`, it says instead that the post or account is public again.
    """

    key: str
    """The id or URI, or several joined by commas."""
    line: int
    platform: str
    """The platform's name, which is empty for a record of no known platform."""
    target: str
    """What the key names: one or more of `post`, `version` (one edit of a post), `original` (a post that
    only its retweets know by this key) and `account`."""
    event: str = ""
    """The kind of event. A restoration undoes only withdrawals of its own kind."""
    restores: bool = False


def place(file: str, line: int, part: int | None) -> str:
    """Name a post that has no id by its place, as in `may.jsonl:17` or `may.jsonl:17#2`."""
    return f"{file}:{line}#{part}" if part else f"{file}:{line}"


class Unreadable(ValueError):
    """One record cannot be read. The message is the reason."""


class NotPosts(TweetlangError):
    """A whole file holds something other than posts. The message is the reason."""
