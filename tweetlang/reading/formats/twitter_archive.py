"""Read a Twitter account archive, which is a folder of JavaScript files of which only a few hold tweets.

`tweets.js` has only the start of a long tweet, and `note-tweet.js` has the whole. They share no id, so they
are joined on their first letters.
"""

import html
import re
from collections.abc import Iterator
from dataclasses import replace
from os.path import commonprefix

from tweetlang.reading.batch import Batch
from tweetlang.reading.formats.json_documents import read_json_document
from tweetlang.reading.records import Fields, NotPosts, Options
from tweetlang.reading.sources.containers import Member

Notes = dict[str, list[str]]  # The whole texts of the long tweets, by their first letters.

_PART = re.compile(r"window\.YTD\.(\w+)\.part\d+")
_PARTS_WITH_POSTS = {"tweet", "tweets", "community_tweet"}
_NOTES = Options(Fields(text="noteTweet.core.text"))
_TRUNCATED = re.compile(r"…(?:\s+https?://\S+)*\s*$")
_NOT_LETTERS = re.compile(r"https?://\S+|@\w+|\W")  # Links and mentions too.
_OPENING_LETTERS = 80


def read_archive_part(member: Member, name: str, options: Options, notes: Notes) -> Iterator[Batch]:
    """Yield the posts of a script that assigns a list to the JavaScript variable of this `name`.

    `note-tweet.js` must be read first. It only fills `notes`, and then raises `NotPosts` so that it is not
    counted as a file of posts.
    """
    match = _PART.fullmatch(name)
    if (part := match[1] if match else "tweets") == "note_tweet":
        for text in (post["text"] for batch in read_json_document(member, _NOTES) for post in batch.posts):
            notes.setdefault(_letters(text)[:_OPENING_LETTERS], []).append(text)
        raise NotPosts("it only completes the long tweets of tweets.js (read their folder or zip)")
    if part not in _PARTS_WITH_POSTS:
        raise NotPosts(f"it is the '{part}' part of a Twitter archive, not its tweets")
    for batch in read_json_document(member, replace(options, is_export=bool(match))):
        for post in batch.posts:
            if notes and _TRUNCATED.search(post["text"]):
                post["text"] = _completed(post["text"], notes)
        yield batch


def _completed(text: str, notes: Notes) -> str:
    """Return the long tweet that starts most like this truncated one, or else the text as it is."""
    own = _letters(text)
    alike = notes.get(own[:_OPENING_LETTERS], [text])
    return max(alike, key=lambda each: len(commonprefix([_letters(each), own])))  # noqa: RUF071


def _letters(text: str) -> str:
    """Return the letters of a text, whose start a truncated tweet shares with its whole version."""
    return _NOT_LETTERS.sub("", html.unescape(text))
