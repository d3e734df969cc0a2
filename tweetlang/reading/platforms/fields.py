"""Read the parts of one record, such as its text, id and labels, and tell what kind of record it is.

A *record* is one JSON object or table row. Its kind is a post, an edit, a deletion, the undoing of one, or a
*notice*, which is any other event. The name of a part is called its *role*: `own` is the language that the
post itself states, and `profile` is the language of its author's profile. A platform's *description* is its
entry in `platforms.toml`, and a `Layout` is that description narrowed to the fields that a record has.
`USUAL` is the fallback description, for any source. A description may name a *hook*: a function in `hooks`
that adjusts the post in ways that field names cannot express.
"""

import re
from typing import Any, NamedTuple

from tweetlang.reading.platforms import hooks
from tweetlang.reading.platforms.descriptions import TEMPLATE_PATH, TWITTER_V1, TWITTER_V2, USUAL, Platform
from tweetlang.reading.platforms.layouts import Layout, found_in, holds, layouts, may_be_a_number
from tweetlang.reading.platforms.paths import MISSING, matching_name
from tweetlang.reading.platforms.values import PLACEHOLDERS, as_text, is_missing, plain, written_label
from tweetlang.reading.records import Post, Unreadable

POST, EDIT, NOTICE, DELETION, RESTORATION = "post", "edit", "notice", "deletion", "restoration"

STAND_IN = re.compile(
    r"^(?:\[ Removed by |(?:RT @[A-Za-z0-9_]{1,20}: )?"
    r"(?:This (?:[Tt]weet|[Pp]ost)(?: from @[A-Za-z0-9_]{1,20})?|@[A-Za-z0-9_]{1,20}['’]s account) "
    r"(?:has been withheld (?:in|due to) |is temporarily unavailable because ))"
)
"""The start of the notice that Reddit or X serves in place of a text that it has taken down."""


class Parsed(NamedTuple):
    """One record as a platform's description reads it."""

    kind: str
    platform: Platform
    post: Post


def parse(item: dict[str, Any], roles: tuple[str, ...], named: dict[str, Any]) -> Parsed | None:
    """Read a record by the first description that fits it, or return None if it has no text.

    Only the parts in `roles` are read. `named` holds the values of the fields that the user named, by role.
    """
    # `found` maps each dotted path that any platform mentions, and that this record has, to its value.
    found = found_in(item)
    for layout in layouts(tuple(found)):
        platform = layout.platform
        # `marks` is the condition by which a platform's records are recognised.
        if platform is not USUAL and not holds(platform.marks, found):
            continue
        # `post_if`, `deleted_if`, `restores_if` and `edited_if` are further conditions on the record.
        # `withdraws` is set if the description is that of an event, such as a deletion, and not of a post.
        if platform.post_if and not holds(platform.post_if, found):
            return Parsed(NOTICE, platform, {})
        if platform.withdraws or holds(platform.deleted_if, found):
            kind = RESTORATION if holds(platform.restores_if, found) else DELETION
            return Parsed(kind, platform, _read_parts(layout, ("id",), found, item, ""))
        # Even if the user named the text field, a platform fits only a record that has one of its own text
        # fields.
        if "text" in named and platform is not USUAL and not layout.parts["text"]:
            continue
        if (pieces := _named_text(named["text"]) if "text" in named else _text(layout, found)) is None:
            continue
        post = _read_parts(layout, roles, found, item, "\n\n".join(pieces))
        if "text" in named:  # a hook must not replace the text that the user chose
            post["text"] = pieces[0]
        kind = EDIT if holds(platform.edited_if, found) else POST
        # A text such as `[deleted]` marks a deleted post, and so does `is_deleted`, which a hook may set.
        is_gone = any(piece in PLACEHOLDERS or STAND_IN.match(piece) for piece in pieces)
        return Parsed(DELETION if is_gone or post.get("is_deleted") else kind, platform, post)
    return None


def set_named(post: Post, role: str, path: str, value: Any) -> None:
    """Store under `role` the value of the field at `path`, which the user named.

    When the user names the label's field, the post's `own` language is kept only as a second opinion from the
    platform's language detector, and is otherwise cleared. It is kept if both of these hold:

    - The post seems to be from Twitter, which has such a detector: it is a tweet, or has a profile language.
    - The label is not that same field. A path that ends in `lang` or `language` is taken to be the same,
      unless it is the author's, as `user.lang` is.
    """
    post[role] = None if value is MISSING else written_label(value) if role == "label" else plain(value)
    if role == "label":
        has_detector = post["platform"] in (TWITTER_V1, TWITTER_V2) or post.get("profile")
        steps = path.lower().split(".")
        names_own_language = steps[-1] in ("lang", "language") and not {"user", "author"} & set(steps)
        if names_own_language or not has_detector:
            post["own"] = None


def _read_parts(layout: Layout, roles: tuple[str, ...], found: dict[str, Any], item: Any, text: str) -> Post:
    """Return the post with this text and these roles. `found` maps the record's paths to their values."""
    platform = layout.platform
    post: Post = {"text": text, "platform": platform.name or None}
    for role in ("original_author", *roles):
        is_label = role in ("own", "profile")
        for path in layout.parts.get(role, ()) if role != "text" else ():
            if "{" in path:  # a template, such as `at://{did}/{rkey}`
                post[role] = TEMPLATE_PATH.sub(lambda step: str(plain(found.get(step[1]))), path)
            elif found[path] is not False:
                post[role] = (written_label if is_label else plain)(found[path])
            # Note which field the language came from, as `own_field` or `profile_field`.
            if is_label:
                field = matching_name(tuple(item), path) or path
                post[f"{role}_field"] = field.rpartition(".")[2] if role == "own" and platform.own else field
            if post.get(role):
                break
    post.setdefault("id", None)
    if platform.hook:
        # The hook gets the fields that the description lists in `uses`, each under its path's last key.
        used = {path.rpartition(".")[2]: found[path] for path in platform.uses.split() if path in found}
        getattr(hooks, platform.hook)(post, used)
    if post.get("original_author"):  # the text of a retweet is its first author's
        post.update(sharer=post.get("author"), author=post["original_author"])
    return post


def _text(layout: Layout, found: dict[str, Any]) -> list[str] | None:
    """Return the pieces of a post's text: its first filled title field and its first filled text field.

    If none is filled, the text is that of the last text field, which is empty. Return None if the record has
    no text field either, or if a chosen field holds a list, an object or a count.
    """
    paths, titles = layout.parts["text"], layout.parts.get("title", ())
    # A placeholder such as `[deleted]` counts as filled, so that `parse` can see the deletion.
    filled = [p for p in (*titles, *paths) if not is_missing(found[p]) or as_text(found[p]) in PLACEHOLDERS]
    chosen = [p for p in filled if p in titles][:1] + [p for p in filled if p in paths][:1]
    for path in chosen or paths[-1:]:
        # A number under a name such as `post` is taken for a count. Under a name with `text` in it, it is a
        # text.
        is_count = chosen and isinstance(found[path], int | float) and may_be_a_number(path)
        if is_count or isinstance(found[path], dict | list):
            return None
    return [as_text(found[path]) for path in chosen or paths[-1:]] or None


def _named_text(value: Any) -> list[str] | None:
    """Return the text in a field that the user named. Telegram keeps it as a list of marked-up pieces."""
    if isinstance(value, list):
        pieces = [part.get("text") if isinstance(part, dict) and "type" in part else part for part in value]
        if pieces != value and all(isinstance(piece, str) for piece in pieces):
            return ["".join(map(str, pieces))]
    if isinstance(value, dict | list):
        raise Unreadable("its text field holds a list or an object, not text")
    return None if value is MISSING else [as_text(value)]
