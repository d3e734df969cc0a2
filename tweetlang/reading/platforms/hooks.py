"""Small corrections for platforms whose posts cannot be read by copying fields alone.

An entry of `platforms.toml` names its function in the key `hook`. Each function changes `post`, the values
read so far, in place. There `own` is the language that the post states, and `own_field` the name of the field
that this came from. `found` holds the values of the fields that the entry lists in `uses`, each under the
last key of its dotted path.

Some entries describe an event, such as a deletion, and not a post. `post["id"]` then names the posts or the
account to be dropped from the data, with commas between several ids.
"""

import re
from contextlib import suppress
from datetime import datetime
from typing import Any

from tweetlang.reading.platforms.descriptions import DESCRIPTIONS
from tweetlang.reading.platforms.values import objects_in, plain
from tweetlang.reading.records import NotPosts, Post

Found = dict[str, Any]

# minet, a scraping tool, appends a quoted tweet as « user: text — link ».
_PASTED_QUOTE = re.compile(r"\s*« @?[^\s:]+: .* — https?://\S+ »", re.DOTALL)
_LEMMY_CODES = {str(number): code for number, code in enumerate(DESCRIPTIONS["lemmy_languages"].split(), 1)}


def earlier_versions(post: Post, found: Found) -> None:
    """Make an edit event of X drop only the earlier versions, by removing the new one's id from its list."""
    post["id"] = ",".join(key for key in (post["id"] or "").split(",") if key != plain(found.get("id")))


def author_from_uri(post: Post, _: Found) -> None:
    """Take the author from a Bluesky URI, `at://AUTHOR/COLLECTION/KEY`."""
    post["author"] = (post["id"] or "").removeprefix("at://").partition("/")[0] or None


def hidden_profile(post: Post, found: Found) -> None:
    """Drop a Bluesky account only if its profile asks not to be shown to people who are not signed in."""
    post["id"] = post["id"] if "!no-unauthenticated" in str(found.get("values")) else None


def refuse_printed_event(_: Post, found: Found) -> None:
    """Refuse a table in which an event is an object that was saved as text, as `DataFrame.to_csv` does.

    Reading only the events would not be enough. In such a table the authors and the retweeted posts are text
    too, so the posts that an event covers could not all be found.
    """
    for name in (name for name in found if type(found[name]) is str and found[name].startswith(("{", "[{"))):
        raise NotPosts(f"column {name!r} holds deletions as printed objects (use the original JSON instead)")


def misskey_time_limits(post: Post, found: Found) -> None:
    """Treat a note as deleted if its author hides old notes, unless it was written after the limit.

    A *note* is a post on Misskey. A positive limit is a time in seconds since 1970, and notes from before it
    are hidden. Any other limit hides notes once they reach some age. Every note will, so all count as hidden.
    """
    post["is_deleted"] = True  # This stands if a time or a limit cannot be read.
    with suppress(ValueError):
        time = datetime.fromisoformat(str(found.pop("createdAt", ""))).timestamp()
        post["is_deleted"] = not all(0 < float(each) <= time for each in map(plain, found.values()) if each)


def without_pasted_quote(post: Post, found: Found) -> None:
    """Remove the quoted tweet that minet pastes into the text, but not an earlier quotation in guillemets."""
    start = max(post["text"].find(f" « {found.get('quoted_user')}: "), 0)
    post["text"] = post["text"][:start] + _PASTED_QUOTE.sub("", post["text"][start:])


def content_map(post: Post, found: Found) -> None:
    """Take the language from `contentMap`. It may also hold translations, so look for the post's own text."""
    if isinstance(versions := found.get("contentMap"), dict) and versions:
        content = found.get("content") or next(iter(versions.values()))
        codes = [code for code in versions if versions[code] == content] or versions
        post.update(text=str(content or post["text"]), own=",".join(codes), own_field="contentMap")


def lemmy_language(post: Post, found: Found) -> None:
    """Turn Lemmy's number for a language into its code."""
    post.update(own=_LEMMY_CODES.get(str(plain(found.get("language_id")))), own_field="language_id")


def nostr_tags(post: Post, found: Found) -> None:
    """Read a note's language from its `l` tags. A note that is set to expire (NIP-40) counts as deleted."""
    # A language tag looks like ["l", "en", "ISO-639-1"]. Other `l` tags label other things.
    if codes := [tag[1] for tag in _tags(found, "l") if "".join(tag[2:3]).upper().startswith("ISO-639")]:
        post.update(own=",".join(codes), own_field="tags")
    post["is_deleted"] = bool(_tags(found, "expiration"))


def nostr_deletion(post: Post, found: Found) -> None:
    """Name the notes in the `e` tags as `AUTHOR/ID`, so that nobody can delete another person's note."""
    # For this event, `platforms.toml` has read the author's public key into `id`.
    post["id"] = ",".join(f"{post['id']}/{tag[1]}" for tag in _tags(found, "e"))


def _tags(found: Found, name: str) -> list[list[str]]:
    """Return a Nostr event's tags of this name. A tag is a list of strings, with its name first."""
    tags = found["tags"] if isinstance(found.get("tags"), list) else []
    return [list(map(str, tag)) for tag in tags if isinstance(tag, list) and len(tag) > 1 and tag[0] == name]


def meta_encoding(post: Post, _: Found) -> None:
    """Repair Meta's exports, which write each byte of UTF-8 as one character of Latin-1."""
    with suppress(UnicodeError):
        post["text"] = post["text"].encode("latin-1").decode()


def label_studio(post: Post, found: Found) -> None:
    """Use what the annotators chose as the label. Annotators who disagree give the post several languages.

    If the form asked several questions, those with `lang` in their name are used.
    """
    # A task holds annotations, each annotation a result for each question, and each result a value with the
    # chosen answers.
    annotations = objects_in(found.get("annotations") or found.get("completions"))
    kept = [each for each in annotations if not each.get("was_cancelled")]
    results = [result for each in kept for result in objects_in(each.get("result"))]
    results = [each for each in results if "lang" in str(each.get("from_name")).lower()] or results
    values = [value for result in results for value in objects_in(result.get("value"))]
    answers = [value.get("choices") or value.get("taxonomy") for value in values]
    post.update(own=plain(answers), own_field="annotations")
