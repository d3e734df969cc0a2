"""Read a Twitter account archive, which is a folder of JavaScript files of which only a few hold tweets."""

import html
import re
from collections.abc import Iterator
from dataclasses import replace

from tweetlang.reading.batch import Batch
from tweetlang.reading.formats.json_documents import read_json_document
from tweetlang.reading.records import Fields, NotPosts, Options
from tweetlang.reading.sources.containers import Member

_PART = re.compile(r"window\.YTD\.(\w+)\.part\d+")
_PARTS_WITH_POSTS = {"tweet", "tweets", "community_tweet"}
_NOTES = Options(Fields(text="noteTweet.core.text"))
_TRUNCATED = re.compile(r"…(?:\s+https?://\S+)*\s*$")
_LINKS_AND_MENTIONS = re.compile(r"https?://\S+|@\w+|\W")
_OPENING_LETTERS = 80


class TwitterArchive:
    """Reads the parts of an archive, and completes its long tweets.

    `tweets.js` has only the start of a long tweet, and `note-tweet.js` has the whole. They share no id, so
    they are joined on their first letters.
    """

    def __init__(self) -> None:
        self._long_tweets: dict[str, str] = {}

    def read(self, member: Member, variable: str, options: Options) -> Iterator[Batch]:
        """Yield the posts of a script that assigns a list to the JavaScript `variable`."""
        match = _PART.fullmatch(variable)
        part = match[1] if match else "tweets"
        if part == "note_tweet":
            notes = (post["text"] for batch in read_json_document(member, _NOTES) for post in batch.posts)
            self._long_tweets.update((_opening(text), text) for text in notes)
            raise NotPosts("it only completes the long tweets of tweets.js (read their folder or zip)")
        if part not in _PARTS_WITH_POSTS:
            raise NotPosts(f"it is the '{part}' part of a Twitter archive, not its tweets")
        for batch in read_json_document(member, replace(options, is_export=bool(match))):
            for post in batch.posts:
                if self._long_tweets and _TRUNCATED.search(post["text"]):
                    post["text"] = self._long_tweets.get(_opening(post["text"]), post["text"])
            yield batch


def _opening(text: str) -> str:
    """Return the first letters of a text, which a truncated tweet shares with its whole version."""
    return _LINKS_AND_MENTIONS.sub("", html.unescape(text))[:_OPENING_LETTERS]
