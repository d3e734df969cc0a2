"""An audit from start to end. `Findings` is what `--json` prints, and holds no post."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import msgspec
import polars as pl

from tweetlang.auditing.drift import Drift, drift
from tweetlang.auditing.field import Field, field
from tweetlang.auditing.groups import Grouping
from tweetlang.auditing.judged import NONE_JUDGED, Gold, Verdicts, located
from tweetlang.auditing.quality import Quality, on_judged, on_verdicts
from tweetlang.auditing.shares import names, share_tables
from tweetlang.auditing.tally import Tally
from tweetlang.classifier import Classifier
from tweetlang.classifier.spans import can_tag
from tweetlang.evaluation.profile import Profile, profile
from tweetlang.evaluation.question import Question
from tweetlang.languages import ALL, name
from tweetlang.output.phrases import counted
from tweetlang.runtime.errors import TweetlangError

FORMAT = 2


class Mixed(msgspec.Struct):
    share: float  # of the posts with words, as the classifier counts them
    posts: int
    partly_right: int  # labels that name a real part of a post, but not the language of most of it
    pairs: dict[str, int]  # such as "en es", the commonest first


class Findings(msgspec.Struct, kw_only=True):
    format: int = FORMAT
    target: str
    threshold: float
    posts: int
    with_words: int  # what the shares are of
    distinct: int
    unsure: int
    authors: int
    population: str  # what the intervals are about: the source's "authors", its one "author", or its "posts"
    intervals: str  # what they rest on: "model", "gold" or "verdicts"
    sampled: int
    shares: dict[str, dict[str, Any]]
    lacking: dict[str, int]  # posts by a label's language that the model does not know
    mixed: Mixed | None  # none for a hashed model
    by: list[str]
    groups: list[dict[str, Any]]
    field: Field | None
    profile: Profile
    drift: Drift | None
    gold: Quality | None
    verdicts: Quality | None
    notes: list[str]


@dataclass
class Outcome:
    findings: Findings  # without its `groups`, which may be very many
    overall: pl.DataFrame
    groups: pl.DataFrame  # the same as `overall`, if the audit is by nothing
    disagreements: pl.DataFrame  # text, claim, found, answer and score of a few posts, drawn at random
    doubts: pl.DataFrame
    profiled: str  # the target that the profiles are of: beside a card, the model's own

    def to_json(self) -> str:
        whole = msgspec.structs.replace(
            self.findings, groups=self.groups.to_dicts() if self.findings.by else []
        )
        return msgspec.json.format(msgspec.json.encode(whole)).decode()


def audit(
    classifier: Classifier,
    card: Profile | None,
    language: str | None,
    parts: Iterable[pl.DataFrame],
    grouping: Grouping,
    known: pl.DataFrame | None,
    is_random: bool,
    reviews: Path | None,
) -> Outcome:
    """`known` is the gold posts, and `is_random` the user's word that they are a sample of the source."""
    asked = classifier if language is None else replace(classifier, target=classifier.wanted(language)[0])
    question = Question(asked)
    gold = None if known is None else Gold(question, known, is_random)
    verdicts = reviews and Verdicts.read(question, reviews)
    truths = {source: each for source, each in (("gold", gold), ("verdicts", verdicts)) if each}
    tally = Tally(
        question, grouping, pl.concat([NONE_JUDGED["key"], *(each.keys for each in truths.values())])
    )
    for part in parts:
        if len(posts := tally.add(part)) and verdicts:
            verdicts.notice(posts)
    if not tally.posts:
        raise TweetlangError(
            f"No post has words, so none has a language ({counted(tally.wordless, 'post')})."
        )

    samples, notes = {"model": located(NONE_JUDGED, tally)}, []
    for source, truth in truths.items():
        judged, fault = truth.sample(tally)
        if fault:
            what = "gold posts" if source == "gold" else "sampled verdicts"
            notes.append(f"The {what} are not used as a random sample, because {fault}.")
        elif len(judged):
            samples[source] = judged
    source = max(samples, key=lambda each: samples[each]["key"].n_unique())
    sample = for_shares = samples[source]
    if verdicts and source == "verdicts":  # the kept queue is a random sample of what the model says yes to
        for_shares = located(pl.concat([verdicts.sampled(), verdicts.kept()]), tally)
    overall, groups = share_tables(tally, for_shares)
    authors = overall["authors"][0] if "authors" in overall else 0
    profiled = classifier if card else asked
    now = profile(profiled, tally.sample)
    lacking = _lacking(tally, notes)
    findings = Findings(
        target=question.target,
        threshold=question.threshold,
        posts=tally.posts + tally.wordless,
        with_words=tally.posts,
        distinct=tally.distinct,
        unsure=tally.count("unsure")[True],
        authors=authors,
        population=("posts", "author", "authors")[min(authors, 2)],
        intervals=source,
        sampled=for_shares["key"].n_unique(),
        shares=_by_language(tally, overall),
        lacking=lacking,
        mixed=_mixed(tally) if can_tag(classifier) else None,
        by=groups.columns[: len(grouping.by)],
        groups=[],
        field=field(tally, sample),
        profile=now,
        drift=drift(card, now, classifier.target) if card else None,
        gold=on_judged(question, gold.posts) if gold else None,
        verdicts=_reviewed(tally, verdicts, "verdicts" in samples, notes) if verdicts else None,
        notes=notes,
    )
    return Outcome(findings, overall, groups, tally.disagreements, tally.doubts, profiled.target)


def _by_language(tally: Tally, overall: pl.DataFrame) -> dict[str, dict[str, Any]]:
    """The table's rows, with the posts that labels give each language and the codes that count as it."""
    answer, claimed, named = tally.question.answer, Counter[str | None](), names(tally)
    for claim, posts in tally.count("claim").items():
        claimed[answer(claim.split()[0])] += posts
    return {
        code: row | {"claimed": claimed[answer(code)], "includes": named.get(answer(code) or code, [code])}
        for code, row in overall.rows_by_key("language", named=True, unique=True).items()
    }


def _mixed(tally: Tally) -> Mixed:
    mixed, partly_right = (tally.count(each)[True] for each in ("mixed", "partly_right"))
    pairs = {" ".join(pair): posts for pair, posts in tally.mixes.most_common()}
    return Mixed(mixed / tally.posts, mixed, partly_right, pairs)


def _lacking(tally: Tally, notes: list[str]) -> dict[str, int]:
    posts: Counter[str] = Counter()
    for claim, count in tally.count("claim").items():
        posts.update(dict.fromkeys(tally.question.lacks(claim), count))
    if posts:
        listed = [f"{name(code)} (the label of {counted(n, 'post')})" for code, n in posts.most_common(5)]
        notes.append(
            f"The model does not know {', '.join(listed)}{', and more' * (len(posts) > 5)}. Posts in "
            "such a language count as und or as a like language. Only judged posts can show its share."
        )
    return dict(posts.most_common())


def _reviewed(tally: Tally, verdicts: Verdicts, is_sample: bool, notes: list[str]) -> Quality | None:
    sample, kept = verdicts.sampled(), verdicts.kept()
    if is_sample or len(kept):
        return on_verdicts(tally.question, verdicts.scores, sample if is_sample else sample.clear(), kept)
    asked = {each.target for each in verdicts.verdicts if each.queue in ("sample", "kept")} - {ALL}
    if tally.question.target == ALL and asked:
        notes.append(f"To use your verdicts on one language, add --language {min(asked)}.")
    elif sample.is_empty():
        notes.append("None of your verdicts is from a random draw of these posts, so none is used.")
    return None
