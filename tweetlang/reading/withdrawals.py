"""Remember which posts and accounts the input withdraws, and find the posts that this covers.

A *withdrawal* is a statement in the input, such as a deletion event, that a post or an account is no longer
public. Its *key* is the id or URI that it names, and its *target* says whether that is a post's or an
account's. A short key holds only within its *scope*: the event's platform, or else the event's file. A
*restoration* is an event that undoes a withdrawal. An id is *rounded* if a spreadsheet or pandas stored it as
a float, so that it lost its last digits.

Files, frames and the streaming commands all use this one class, so they drop the same posts.
"""

import re
from collections.abc import Callable
from functools import cache
from typing import Any

from tweetlang.reading.batch import Batch, Column, as_list
from tweetlang.reading.platforms.quotes import quotes_in
from tweetlang.reading.platforms.values import is_rounded, plain

ScopesByKey = dict[str, tuple[str, ...]]  # Withdrawn keys, each with the scopes in which it holds.

SHORTEST_GLOBAL_ID = 15
"""A shorter id may be a row number or belong to another platform, so it counts only within its scope."""

# For each target, the columns of a batch that are compared with the key. The target `version` is one edit of
# a post, and the target `original` withdraws only the retweets of a post. In a retweet, the column `original`
# is the id of the shared post, `author` is that post's author, and `sharer` is the account that retweeted it.
_COLUMNS = {
    "post": ("id", "rounded_id", "uri", "original"),
    "version": ("id", "rounded_id", "original"),
    "original": ("original",),
    "account": ("author", "sharer"),
}
_COLUMNS["post account"] = _COLUMNS["post"] + _COLUMNS["account"]  # For an event that may name either.
# The prefix of a scope that is a file, and not a platform.
_FILE = "file:"
# Gnip writes Twitter's ids as `tag:search.twitter.com,2005:123` and `id:twitter.com:456`, but its compliance
# events have the bare numbers.
_GNIP_PREFIX = re.compile(r"^(?:tag:search\.twitter\.com,2005|id:twitter\.com):")


class Withdrawals:
    """The posts and accounts that are withdrawn, according to the batches seen so far."""

    def __init__(self) -> None:
        self._keys: dict[tuple[str, str, bool], ScopesByKey] = {}
        """The withdrawn keys, grouped by three things.

        - The target. An event that does not say what its id names has two, as in "post account".
        - The kind of event, since a restoration undoes only its own kind. It is empty for a post that is
          itself marked as private or deleted.
        - Whether the keys have been rounded.
        """
        self._first_ids: dict[str, str] = {}
        """The id of the first version of each edited tweet. Deleting one version deletes them all."""

    def __len__(self) -> int:
        return sum(map(len, self._keys.values()))

    def add(self, batch: Batch) -> None:
        """Take note of a batch's withdrawals and restorations, in their order."""
        for written, _, platform, target, event, restores in sorted(batch.withdrawals, key=lambda w: w.line):
            # `scope` is a tuple of one name, which many keys can share in memory.
            written, scope = _GNIP_PREFIX.sub("", written), _scope(platform, batch.file)
            known = self._keys.setdefault((target, event, is_rounded(written)), {})
            # Only an event can list several keys. A deleted post's own id may hold a comma.
            for key in written.split(",") if event else [written]:
                if restores:
                    known.pop(key, None)
                elif scope[0] not in (scopes := known.get(key, ())):
                    known[key] = scopes + scope
        if "uri" in batch.columns:
            # An edited tweet's `uri` is the id of its first version. Other platforms' URIs are not numbers.
            pairs = zip(as_list(batch.column("id")), as_list(batch.column("uri")), strict=True)
            self._first_ids |= {key: uri for key, uri in pairs if uri and uri != key and uri.isdecimal()}

    def covered(self, column: Callable[[str], Column]) -> set[int]:
        """Return the row numbers of the withdrawn posts in a table whose columns `column(name)` returns."""
        # `values(name)` gives a column as a list, which is converted only once.
        values, rows = cache(lambda name: as_list(column(name))), set[int]()
        for (target, _, has_rounded_keys), known in self._keys.items():
            if "post" in target:
                # Withdraw the first version of an edited tweet too, since every version has it as its `uri`.
                known |= {self._first_ids[k]: known[k] for k in known.keys() & self._first_ids.keys()}
            for name in _COLUMNS[target]:
                ids, keys = _comparable(values(name), known, has_rounded_keys)
                # First find the withdrawn keys in this column, and only then check each row's scope.
                if hits := set(filter(keys.__contains__, filter(None, ids))):
                    named = ((row, key) for row, key in enumerate(ids) if key in hits)
                    rows.update(row for row, key in named if _applies(key, keys[key], values, row))
        return rows

    def remove_quoted(self, batch: Batch) -> None:
        """Set to None the fields in which a batch's records quote a withdrawn post.

        A record that the column `is_plain` marks is known to quote nothing, and is not decoded.
        """
        if not (self._keys and "record" in batch.columns):
            return
        rows = (row for row, is_plain in enumerate(batch.column("is_plain")) if not is_plain)
        records = ((row, batch.decoded_record(row)) for row in rows)
        found = [(row, record, quote) for row, record in records for quote in quotes_in(record)]
        posts = [quote.post | {"file": batch.file} for *_, quote in found]
        for at in self.covered(lambda name: [post.get(name) for post in posts]):
            row, record, quote = found[at]
            quote.remove()
            batch.replace_record(row, record)


def _comparable(ids: list[Any], keys: ScopesByKey, has_rounded_keys: bool) -> tuple[list[Any], ScopesByKey]:
    """Rewrite a column of ids and the withdrawn keys, so that the two can be compared as strings."""
    # One search of the joined ids shows whether any needs rewriting, which is seldom.
    joined = "".join(filter(None, ids))
    if "twitter.com" in joined:
        ids = [each and _GNIP_PREFIX.sub("", each) for each in ids]
    if has_rounded_keys or "+" in joined:  # A rounded id is written as in 1.23E+18.
        # A rounded id can only be compared with a rounded key, and the other way round. So round the ids if
        # these keys are rounded, and add each key's rounded form to its exact one.
        ids = [_rounded(each) if has_rounded_keys or is_rounded(each) else each for each in ids]
        keys = keys | {_rounded(key): scopes for key, scopes in keys.items()}
    return ids, keys


def _rounded(key: Any) -> Any:
    """Round a numeric id to a float's precision, as pandas does to a column of ids that has gaps."""
    return plain(float(key.replace(",", "."))) if key and (key.isdecimal() or is_rounded(key)) else key


@cache
def _scope(platform: str | None, file: str) -> tuple[str]:
    """Return where a short id holds: on its platform, or else in its file. The tuple is shared."""
    return ("Twitter" if platform.startswith("Twitter") else platform,) if platform else (_FILE + file,)


def _applies(key: str, scopes: tuple[str, ...], values: Callable[[str], list[Any]], row: int) -> bool:
    """Tell whether a withdrawn key holds for the post in this row, which has that id.

    A platform's event also applies to a post of no known platform, because that post may be in a table of a
    few columns that someone extracted from the same platform's data.
    """
    platform = values("platform")[row]
    is_extract = not platform and not all(scope.startswith(_FILE) for scope in scopes)
    return len(key) >= SHORTEST_GLOBAL_ID or is_extract or _scope(platform, values("file")[row])[0] in scopes
