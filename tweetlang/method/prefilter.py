"""The prefilter stage, which rules a language out for posts by their script or by telltale characters.

For example, a post that is mostly in Cyrillic is not English, whatever language label it came with. The stage
marks it as `not-en`, and no later stage may contradict that. Such a mark is called a *claim* here.

The language that is ruled out is the run's *target*. If the run learns all languages (`target=all`), it is
the language of each post's own label.
"""

from dataclasses import replace

import numpy as np
import polars as pl

from tweetlang.labels.classes import UNLABELLED
from tweetlang.labels.labels import Labels
from tweetlang.labels.posts import Mask, Posts
from tweetlang.languages import ALL, NOT
from tweetlang.method.input_checks import has_labels
from tweetlang.settings import PrefilterSettings
from tweetlang.text.alphabet import letters_of
from tweetlang.text.words import slices

MAX_OWN_SHARE = 0.2  # A character that occurs in this share of a language's posts cannot rule it out.
# `mine_characters` picks a character only if it occurs in at least so many posts that hold no earlier pick.
MINED_SUPPORT = 20


class NotApplicable(Exception):
    """The prefilter would do harm here, or nothing; the message says why."""


def is_on(settings: PrefilterSettings) -> bool:
    """Tell whether the settings ask for a prefilter at all."""
    return bool(settings.chars) or settings.rule != "none"


def apply_prefilter(posts: Posts, labels: Labels, settings: PrefilterSettings) -> tuple[Labels, str]:
    """Return the filtered labels, and a note on what changed.

    With one target, a marked post is labelled as not in it. With `target=all`, it loses its label.
    """
    if not has_labels(posts, labels):
        raise NotApplicable("there is no label to correct")
    claims, trait = find_foreign(posts, settings)
    # `values` is the label that each claim implies: "not the target", or UNLABELLED if it leaves a choice.
    # `overruled` marks the posts whose present label contradicts their claim.
    values, overruled = posts.classes.settled_by(claims), posts.classes.contradict(claims, labels.values)
    changed = labels.change(overruled | (values != UNLABELLED) & posts.has_words, values, "prefilter")
    if not has_labels(posts, changed):
        raise NotApplicable("it would leave no post with a label")
    which = posts.target if posts.classes.has_target else "with a language that this rules out"
    note = f"{claims.count():,} posts {trait}; {(overruled & ~labels.locked).sum():,} were labelled {which}"
    return replace(changed, limits=labels.limits.fill_null(claims)), note


def find_foreign(posts: Posts, settings: PrefilterSettings) -> tuple[pl.Series, str]:
    """Return a claim such as `not-en`, or null, for each post, and a phrase that describes the rule."""
    claims = pl.repeat(None, len(posts), dtype=pl.String, eager=True)
    if settings.rule == "script" and not settings.chars:
        for suspected, rows in _suspects(posts).items():
            is_foreign = _mostly_foreign(posts.words.gather(rows), posts.scripts(suspected))
            claims.scatter(rows[is_foreign], NOT + suspected)
        return claims, "are mostly in a foreign script"
    language = settings.made_for if settings.chars and posts.target == ALL else posts.target
    if language in (None, ALL):
        raise NotApplicable("characters rule out one language: set prefilter.chars and prefilter.made_for")
    if settings.chars:
        chars = list(dict.fromkeys(settings.chars))
        _check_fit(posts, chars, str(language), settings.made_for)
    else:
        chars = mine_characters(posts, settings.mined)
    marked = posts.texts.str.contains_any(chars).arg_true()
    return claims.scatter(marked, f"{NOT}{language}"), f"hold one of {' '.join(chars)}"


def _suspects(posts: Posts) -> dict[str, np.ndarray]:
    """Group the posts with non-Latin letters by the language to test: the target, or else their label."""
    # The pattern matches any character beyond the main Latin blocks, which end at U+024F.
    rows = np.flatnonzero(posts.words.str.contains(r"[^\x00-\x{24f}]"))
    if posts.classes.has_target:
        return {posts.target: rows}
    labels = posts.given[rows]
    return {posts.classes.names[each]: rows[labels == each] for each in np.unique(labels[labels > 0])}


def _check_fit(posts: Posts, chars: list[str], language: str, made_for: str | None) -> None:
    """Refuse characters that were chosen for another language, or that this language itself uses."""
    if made_for not in (None, language):
        raise NotApplicable(f"its characters were chosen for target={made_for} (prefilter.made_for)")
    own = posts.texts.filter((posts.given == posts.classes.of([language])[0]) & ~posts.held_out)
    for char in chars:
        share = own.str.contains(char, literal=True).sum() / max(len(own), 1)
        if share >= MAX_OWN_SHARE:
            raise NotApplicable(f"{char} is in {share:.0%} of the posts labelled {language}")


def _mostly_foreign(words: pl.Series, scripts: list[str]) -> Mask:
    """Tell for each post whether over two thirds of its letters are in neither Latin nor these scripts."""
    marked = []
    for part in slices(words):
        letters = part.str.replace_all(" ", "")
        foreign = letters.str.replace_all(letters_of(["Latn", *scripts]) + "+", "")
        marked.append((3 * foreign.str.len_chars() > 2 * letters.str.len_chars()).to_numpy())
    return np.concatenate(marked)


def mine_characters(posts: Posts, most: int) -> list[str]:
    """Pick non-ASCII letters that are rare under the target's label, by greedy set cover of the posts."""
    rows = np.flatnonzero((posts.given >= 0) & ~posts.held_out)
    # `--` is set difference, so the pattern matches any letter that is not ASCII.
    letters = posts.texts.gather(rows).str.extract_all(r"[\p{L}--\p{ASCII}]").list.unique()
    # The column `target` is 1 if the post is labelled as the target, and otherwise 0.
    table = pl.DataFrame({"post": rows, "target": posts.given[rows], "char": letters})

    # Keep a row for each post and letter, if the letter's posts have the target's label under half as often
    # as posts do overall.
    holders = table.explode("char").drop_nulls()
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
