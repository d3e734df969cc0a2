"""The prefilter: posts that hold telltale characters are not in the target language."""

from __future__ import annotations

import numpy as np
import polars as pl

from tweetlang.method.posts import Mask, Posts
from tweetlang.settings import PrefilterSettings
from tweetlang.text.alphabet import letters_of

TARGETS_OWN = 0.2  # a character in this share of the target's posts is one of its own letters
MINED_SUPPORT = 20  # posts that a mined character must add


class NotApplicable(Exception):
    """The prefilter would do harm here; the message says why."""


def is_on(settings: PrefilterSettings) -> bool:
    return bool(settings.chars) or settings.rule != "none"


def find_foreign(posts: Posts, settings: PrefilterSettings) -> tuple[Mask, str]:
    """The posts to mark, and what they have in common."""
    if settings.chars:
        chars = list(dict.fromkeys("".join(settings.chars.split())))
        _check_fit(posts, chars, settings.made_for)
    elif settings.rule == "mined":
        chars = mine_characters(posts, settings.mined)
    else:
        return _mostly_foreign_script(posts), "are mostly in a foreign script"
    return posts.texts.str.contains_any(chars).to_numpy(), f"hold one of {' '.join(chars)}"


def _check_fit(posts: Posts, chars: list[str], made_for: str | None) -> None:
    if made_for not in (None, posts.target):
        raise NotApplicable(f"its characters were chosen for target={made_for} (prefilter.made_for)")
    own = posts.texts.filter((posts.given == 1) & ~posts.held_out)
    for char in chars:
        share = own.str.contains(char, literal=True).sum() / max(len(own), 1)
        if share >= TARGETS_OWN:
            raise NotApplicable(f"{char} is in {share:.0%} of the posts labelled {posts.target}")


def _mostly_foreign_script(posts: Posts) -> Mask:
    """More than two thirds of the letters are of scripts that the target does not use."""
    letters = posts.words.str.replace_all(r"[0-3 ]", "")
    foreign = letters.str.replace_all(letters_of(["Latn", *posts.scripts]) + "+", "")
    return (3 * foreign.str.len_chars() > 2 * letters.str.len_chars()).to_numpy()


def mine_characters(posts: Posts, most: int) -> list[str]:
    """Non-ASCII letters that are rare under the target's label, picked greedily to cover the most posts."""
    rows = np.flatnonzero((posts.given >= 0) & ~posts.held_out)
    letters = posts.texts.gather(rows).str.extract_all(r"[\p{L}--\p{ASCII}]").list.unique()
    holders = (
        pl.DataFrame({"post": rows, "target": posts.given[rows], "char": letters})
        .explode("char")
        .drop_nulls()
    )
    holders = holders.filter(pl.col("target").mean().over("char") < posts.given[rows].mean() / 2)
    chars: list[str] = []
    while len(chars) < most and len(holders):
        char, support = holders.group_by("char").len().sort("len", "char", descending=True).row(0)
        if support < MINED_SUPPORT:
            break
        chars.append(char)
        holders = holders.join(holders.filter(char=char), on="post", how="anti")
    if not chars:
        raise NotApplicable("no character in these posts tells other languages from the target")
    return chars
