"""What one object is: a post, a deletion or a notice. Wrappers and privacy are left to the caller."""

import re
from typing import Any, NamedTuple

from tweetlang.reading.platforms.columns import TEMPLATE_PATH, Layout, found_in, holds, layouts, may_count
from tweetlang.reading.platforms.known import TWITTER_V1, TWITTER_V2, USUAL, Platform
from tweetlang.reading.platforms.paths import MISSING, matching_name
from tweetlang.reading.platforms.values import PLACEHOLDERS, is_missing, plain, written_label
from tweetlang.reading.records import Deletion, Unreadable

POST, EDIT, DELETION, NOTICE = "posts", "edits", "deletions", "notices"
STAND_IN_WORDS = b"withheld", b"is tempo"
"""Twitter serves an English notice in place of a withheld tweet. One of these is near its start."""

_STAND_IN = re.compile(
    r"(?:RT @\w{1,20}: )?(?:This (?:[Tt]weet|[Pp]ost)(?: from @\w{1,20})?|@\w{1,20}['’]s account) "
    r"(?:has been withheld (?:in|due to) .*|is temporarily unavailable because .* Learn more\.)",
    re.ASCII,
)


class Reading(NamedTuple):
    kind: str
    platform: Platform
    values: dict[str, Any]


def read(item: dict[str, Any], roles: tuple[str, ...], named: dict[str, Any]) -> Reading | None:
    """None for an object without a text. `named` has what is in the fields that the user named."""
    found = found_in(item)
    text: str | None
    for layout in layouts(tuple(found)):
        platform = layout.platform
        if platform is not USUAL and not holds(platform.marks, found):
            continue
        if holds(platform.deleted_if, found):
            kind, text = DELETION, ""
        elif platform.post_if and not holds(platform.post_if, found):
            return Reading(NOTICE, platform, {"platform": platform.name})
        elif (text := _named_text(named["text"]) if "text" in named else _text(layout, found)) is None:
            continue
        elif text in PLACEHOLDERS:
            kind = DELETION if platform.name else NOTICE
        else:
            kind = NOTICE if _STAND_IN.fullmatch(text) else EDIT if holds(platform.edited_if, found) else POST
        if "text" in named and not (platform is USUAL or layout.parts["text"] or platform.deleted_if):
            continue
        values: dict[str, Any] = {"text": text, "platform": platform.name or None}
        for role in roles:
            if (
                role in layout.parts
                and role != "text"
                and (kind != DELETION or _is_of_the_post(role, platform))
            ):
                _fill(values, role, layout.parts[role], found, item)
        if platform.own and "own_field" in values:
            values["own_field"] = values["own_field"].rpartition(".")[2]
        if platform.finish:
            platform.finish(values, found)
        return Reading(kind, platform, values | ({"text": text} if "text" in named else {}))
    return None


def set_named(values: dict[str, Any], role: str, path: str, value: Any) -> None:
    """Beside a named label, the post's own language is kept only as Twitter's separate opinion."""
    values[role] = None if value is MISSING else written_label(value) if role == "label" else plain(value)
    if role == "label":
        has_detector = values["platform"] in (TWITTER_V1, TWITTER_V2) or values.get("profile")
        steps = path.lower().split(".")
        names_own_language = steps[-1] in ("lang", "language") and not {"user", "author"} & set(steps)
        if names_own_language or not has_detector:
            values["own"] = None


def deletions_in(reading: Reading) -> list[Deletion]:
    """Only an event that has no text of its own can name a whole account."""
    if reading.kind != DELETION:
        return []
    values = reading.values
    keys = (values.get("uri") or values.get("id") or "").split() or ([] if reading.platform.text else [None])
    return [Deletion(key, reading.platform.name, values.get("author")) for key in keys]


def as_text(value: Any) -> str:
    if isinstance(value, bytes):
        return value.decode(errors="replace")
    return value if isinstance(value, str) else "" if is_missing(value) else str(value)


def _is_of_the_post(role: str, platform: Platform) -> bool:
    """The usual names in a request to delete are the request's own."""
    return bool(getattr(platform, role)) or (role == "id" and (platform is USUAL or bool(platform.text)))


def _fill(
    values: dict[str, Any], role: str, paths: tuple[str, ...], found: dict[str, Any], item: Any
) -> None:
    values[role] = None
    for path in paths:
        if "{" in path:
            values[role] = TEMPLATE_PATH.sub(lambda step: str(plain(found[step[1]])), path)
        elif found[path] is not False:
            values[role] = (written_label if role in ("own", "profile") else plain)(found[path])
        if role in ("own", "profile"):
            values[f"{role}_field"] = matching_name(tuple(item), path) or path
        if values[role]:
            return


def _text(layout: Layout, found: dict[str, Any]) -> str | None:
    """The title, if there is one, and the first text that is filled."""
    paths, titles = layout.parts["text"], layout.parts.get("title", ())
    chosen = [path for row in (titles, paths) for path in [p for p in row if not is_missing(found[p])][:1]]
    if not (paths or chosen):
        return None
    pieces = []
    for path in chosen or paths[-1:]:
        value = found[path]
        if isinstance(value, dict | list) or (chosen and isinstance(value, int | float) and may_count(path)):
            return None
        pieces.append(as_text(value))
    return "\n\n".join(pieces)


def _named_text(value: Any) -> str | None:
    """Rich text may be kept as a list of strings and marked-up pieces."""
    if isinstance(value, list):
        pieces = [part.get("text") if isinstance(part, dict) and "type" in part else part for part in value]
        if pieces != value and all(isinstance(piece, str) for piece in pieces):
            return "".join(map(str, pieces))
    if isinstance(value, dict | list):
        raise Unreadable("its text field holds a list or an object, not text")
    return None if value is MISSING else as_text(value)
