"""The one reader of posts."""

import gzip
from dataclasses import dataclass
from typing import Any

import msgspec

from tweetlang.errors import TweetlangError
from tweetlang.languages import normalise
from tweetlang.reading.files import Source, find_files

__all__ = ["Corpus", "Fields", "Report", "find_files", "read_gold", "read_posts"]


@dataclass(frozen=True)
class Fields:
    text: str | None = None
    label: str | None = None
    id: str | None = None


@dataclass
class Report:
    posts: int = 0
    labelled: int = 0
    unreadable: int = 0
    notices: int = 0
    repeats: int = 0
    label_source: str = "the post's own language"

    def lines(self) -> list[str]:
        return [f"Read {self.posts:,} posts, {self.labelled:,} labelled by {self.label_source}."]


@dataclass
class Corpus:
    posts: Any
    report: Report


def read_posts(source: Source, fields: Fields = Fields(), *, gold: bool = False) -> Corpus:  # noqa: B008
    import polars as pl

    report, rows = Report(), []
    for path in find_files(source):
        if ".json" not in path.name:
            continue
        with (gzip.open if path.suffix == ".gz" else open)(path, "rb") as file:
            for number, line in enumerate(file, 1):
                try:
                    record = msgspec.json.decode(line)
                except msgspec.DecodeError:
                    report.unreadable += 1
                    continue
                if "text" not in record:
                    report.notices += 1
                    continue
                whole = record.get("retweeted_status", record)
                text = whole.get("extended_tweet", {}).get("full_text") or whole["text"]
                user, own = record.get("user", {}), normalise(record.get("lang"))
                profile = None if gold else user.get("lang")
                if profile:
                    report.label_source = "the profile language"
                key = str(record.get("id_str") or record.get("id") or f"{path.name}:{number}")
                codes = (normalise(profile), own) if profile else (own, None)
                rows.append((key, text, *codes, user.get("id_str")))
    if not rows:
        raise TweetlangError(f"There are no posts in {source}.")
    schema = dict.fromkeys(["id", "text", "code", "detected", "author"], pl.String)
    posts = pl.DataFrame(rows, schema=schema, orient="row").unique("id", keep="first", maintain_order=True)
    report.posts, report.labelled, report.repeats = len(posts), posts["code"].count(), len(rows) - len(posts)
    return Corpus(posts, report)


def read_gold(source: Source) -> Corpus:
    return read_posts(source, gold=True)
