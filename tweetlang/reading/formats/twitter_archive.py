"""Twitter account archives: many scripts, of which few hold tweets."""

import html
import re
from collections.abc import Iterator

from tweetlang.reading.formats.json_documents import read_json_document
from tweetlang.reading.records import Batch, Fields, NotPosts, Options
from tweetlang.reading.sources.containers import Member

_PART = re.compile(r"window\.YTD\.(\w+)\.part\d+")
_PARTS_WITH_POSTS = {"tweet", "tweets", "community_tweet"}
_NOTES = Options(Fields(text="noteTweet.core.text"))
_CUT_SHORT = re.compile(r"…(?:\s+https?://\S+)*\s*$")
_LINKS_AND_MENTIONS = re.compile(r"https?://\S+|@\w+|\W")
_OPENING_LETTERS = 80
_RETWEET = re.compile(r"RT @(\w+):")


class TwitterArchive:
    """`tweets.js` has the start of a long tweet and `note-tweet.js` the whole, with no id to join on."""

    def __init__(self) -> None:
        self._long_tweets: dict[str, str] = {}

    def read(self, member: Member, variable: str, options: Options) -> Iterator[Batch]:
        match = _PART.fullmatch(variable)
        part = match[1] if match else "tweets"
        if part == "note_tweet":
            self._remember(member)
            raise NotPosts("it only completes the long tweets of tweets.js (read their folder or zip)")
        if part not in _PARTS_WITH_POSTS and not (member.named and part == "deleted_tweets"):
            raise NotPosts(f"it is the '{part}' part of a Twitter archive, not its tweets")
        owner = f"owner of {member.name.rpartition('/')[0] or 'the archive'}"
        for batch in read_json_document(member, options):
            for post in batch.posts:
                values, retweeted = post.values, _RETWEET.match(post.values["text"])
                if not values.get("author"):
                    values["author"] = f"@{retweeted[1]}" if retweeted else owner
                if self._long_tweets and _CUT_SHORT.search(text := values["text"]):
                    values["text"] = self._long_tweets.get(_opening(text), text)
            yield batch

    def _remember(self, member: Member) -> None:
        for batch in read_json_document(member, _NOTES):
            self._long_tweets.update((_opening(text), text) for text in batch.column("text"))


def _opening(text: str) -> str:
    return _LINKS_AND_MENTIONS.sub("", html.unescape(text))[:_OPENING_LETTERS]
