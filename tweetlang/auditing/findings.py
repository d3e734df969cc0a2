"""The results of an audit, as `tweetlang audit --json` prints them. docs/audit.md describes each key.

An audit estimates each language's share of some posts, and how often their *labels* (the language field that
they came with) are wrong.

A *judged* post is one whose true language is known, either from a gold file or from *verdicts*. The verdicts
that an audit uses are the answers that a person gave on the review page, a local web page for labelling.
"""

from typing import Any

import msgspec

from tweetlang.auditing.drift import Drift
from tweetlang.auditing.label_errors import FieldErrors
from tweetlang.auditing.quality import Quality
from tweetlang.evaluation.profile import Profile


class Mixed(msgspec.Struct):
    """The posts in which the classifier finds more than one language. These counts are not corrected."""

    share: float  # `posts` as a fraction of all the posts that have words.
    posts: int
    partly_right: int  # Labels that name a substantial part of a post, but not its main language.
    pairs: dict[str, int]  # The number of posts for each pair of languages, like "en es", commonest first.


class Findings(msgspec.Struct, kw_only=True):
    """Everything that an audit found. It holds no post's text."""

    format: int = 2  # The version of this JSON format.
    target: str  # The one language that was audited against the rest, or "all".
    threshold: float  # The lowest probability at which the model accepts a post as being in the target.
    posts: int
    with_words: int  # The number of posts that have words, which is the denominator of the shares.
    distinct: int  # The number of distinct texts.
    unsure: int  # The number of posts whose predicted language has a probability under 0.9.
    authors: int  # The number of distinct authors, or 0 if none is known.
    # What the confidence intervals generalise to: other "authors" from the same source, other posts by the
    # one "author", or, if no author is known, other "posts" from the same source.
    population: str
    intervals: str  # The intervals' basis: the "model" alone, or a random sample of "gold" or "verdicts".
    sampled: int  # The number of judged texts behind the intervals.
    shares: dict[str, dict[str, Any]]  # Each language's row of the table of shares.
    lacking: dict[str, int]  # For each language that the model does not know, how many labels name it.
    mixed: Mixed | None  # Code-switched posts. None if the model cannot give single words a language.
    by: list[str]  # The columns by which the posts are grouped.
    groups: list[dict[str, Any]] = []  # There may be very many, so only `Audit.to_json` fills these in.
    field: FieldErrors | None  # How often the language field is wrong. None if no post has one.
    profile: Profile  # A summary of how the model responds to these posts.
    drift: Drift | None  # How `profile` differs from that of the training posts, if the model has one.
    gold: Quality | None  # The model's accuracy on the gold posts.
    verdicts: Quality | None  # The model's accuracy on the reviewed posts.
    notes: list[str]  # Warnings for the user.
