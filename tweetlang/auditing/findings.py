"""Run an audit from start to end, and define its results."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import msgspec
import polars as pl

from tweetlang.auditing.counts import Counts
from tweetlang.auditing.drift import Drift, drift
from tweetlang.auditing.groups import PERIODS, Grouping
from tweetlang.auditing.label_errors import FieldErrors, label_errors
from tweetlang.auditing.quality import Quality, score_judged, score_verdicts
from tweetlang.auditing.samples import NONE_JUDGED, Gold, Verdicts, matched
from tweetlang.auditing.shares import codes_by_answer, share_tables
from tweetlang.classifier import Classifier
from tweetlang.classifier.spans import can_tag
from tweetlang.evaluation.profile import Profile, profile
from tweetlang.evaluation.question import Question
from tweetlang.languages import ALL, name
from tweetlang.output.phrases import counted
from tweetlang.runtime.errors import TweetlangError

FORMAT = 2


class Mixed(msgspec.Struct):
    """The posts in which the classifier finds more than one language. These counts are not corrected."""

    share: float  # Of the posts with words.
    posts: int
    partly_right: int  # Labels that name a substantial part of a post, but not its main language.
    pairs: dict[str, int]  # Posts by a pair such as "en es", commonest first.


class Findings(msgspec.Struct, kw_only=True):
    """The object that `--json` prints. It holds no post's text. docs/audit.md describes each key."""

    format: int = FORMAT
    target: str
    threshold: float
    posts: int
    with_words: int  # The denominator of the shares.
    distinct: int
    unsure: int
    authors: int
    population: str  # What the intervals describe: the source's "authors", its one "author", or its "posts".
    intervals: str  # What they are based on: "model", "gold" or "verdicts".
    sampled: int
    shares: dict[str, dict[str, Any]]
    lacking: dict[str, int]  # For each language that the model lacks, the posts that are labelled with it.
    mixed: Mixed | None  # None if the model cannot tag words.
    by: list[str]
    groups: list[dict[str, Any]]
    field: FieldErrors | None
    profile: Profile
    drift: Drift | None
    gold: Quality | None
    verdicts: Quality | None
    notes: list[str]


@dataclass
class Result:
    """The findings, with the tables and quoted posts that the reports need."""

    findings: Findings  # Its `groups` stay empty until `to_json`, because there may be very many.
    overall: pl.DataFrame
    groups: pl.DataFrame  # The same as `overall` if the posts are not grouped.
    disputed: pl.DataFrame  # A few random posts whose label the model contradicts.
    unsure: pl.DataFrame  # A few random posts that the model is unsure of.
    profile_target: str  # With a card, the profile uses the model's own target even under `--language`.

    def to_json(self) -> str:
        groups = self.groups.to_dicts() if self.findings.by else []
        findings = msgspec.structs.replace(self.findings, groups=groups)
        return msgspec.json.format(msgspec.json.encode(findings)).decode()


def audit(
    classifier: Classifier,
    card: Profile | None,
    language: str | None,
    parts: Iterable[pl.DataFrame],
    grouping: Grouping,
    gold_posts: pl.DataFrame | None,
    gold_is_random: bool,
    reviews: Path | None,
) -> Result:
    """Audit a dump, which `parts` gives as tables from the reader.

    `card` is the profile in a pinned model's card, for measuring drift. `language` narrows the audit to that
    language against the rest. The last three arguments are the options of the same names in docs/audit.md.
    """
    asked = classifier if language is None else replace(classifier, target=classifier.wanted(language)[0])
    question = Question(asked)
    gold = None if gold_posts is None else Gold(question, gold_posts, gold_is_random)
    verdicts = reviews and Verdicts.read(question, reviews)
    truths = {source: each for source, each in (("gold", gold), ("verdicts", verdicts)) if each}
    judged_keys = pl.concat([NONE_JUDGED["key"], *(each.keys for each in truths.values())])
    counts = Counts(question, grouping, judged_keys)
    for part in parts:
        if len(posts := counts.add(part)) and verdicts:
            verdicts.add(posts)
    if not counts.posts:
        raise TweetlangError(f"None of the {counted(counts.wordless, 'post')} has words, or a language.")

    # The intervals use the largest judged sample that passes as random, if there is one.
    samples, notes = {"model": matched(NONE_JUDGED, counts)}, []
    for source, truth in truths.items():
        judged, bias = truth.sample(counts)
        if bias:
            what = "gold posts" if source == "gold" else "sampled verdicts"
            notes.append(f"The {what} are not used as a random sample, because {bias}.")
        elif len(judged):
            samples[source] = judged
    source = max(samples, key=lambda each: samples[each]["key"].n_unique())
    sample = samples[source]
    if verdicts and source == "verdicts":  # The kept queue is a random sample of the model's positives.
        sample = matched(pl.concat([verdicts.sampled(), verdicts.kept()]), counts)

    overall, groups = share_tables(counts, sample)
    field, lacking = label_errors(counts, samples[source]), _lacking_languages(counts)
    notes += _warnings(lacking, groups)
    authors = overall["authors"][0] if "authors" in overall else 0
    profiled = classifier if card else asked
    current = profile(profiled, counts.sample)
    findings = Findings(
        target=question.target,
        threshold=question.threshold,
        posts=counts.posts + counts.wordless,
        with_words=counts.posts,
        distinct=counts.distinct,
        unsure=counts.posts_by("unsure")[True],
        authors=authors,
        population=("posts", "author", "authors")[min(authors, 2)],
        intervals=source,
        sampled=sample["key"].n_unique(),
        shares=_by_language(counts, overall),
        lacking=lacking,
        mixed=_mixed(counts, field) if can_tag(classifier) else None,
        by=groups.columns[: len(grouping.by)],
        groups=[],
        field=field,
        profile=current,
        drift=drift(card, current, classifier.target) if card else None,
        gold=score_judged(question, gold.posts) if gold else None,
        verdicts=_score_reviews(question, verdicts, "verdicts" in samples, notes) if verdicts else None,
        notes=notes,
    )
    return Result(findings, overall, groups, counts.disputed, counts.unsure, profiled.target)


def _by_language(counts: Counts, overall: pl.DataFrame) -> dict[str, dict[str, Any]]:
    """Key the table's rows by language, and add the posts `claimed` by labels and the codes it `includes`."""
    answer, claimed, codes = counts.question.answer, Counter[str | None](), codes_by_answer(counts)
    for claim, posts in counts.posts_by("claim").items():
        claimed[answer(claim.split()[0])] += posts
    return {
        code: row | {"claimed": claimed[answer(code)], "includes": codes.get(answer(code) or code, [code])}
        for code, row in overall.rows_by_key("language", named=True, unique=True).items()
    }


def _mixed(counts: Counts, field: FieldErrors | None) -> Mixed:
    mixed = counts.posts_by("mixed")[True]
    pairs = {" ".join(pair): posts for pair, posts in counts.mixed_pairs.most_common()}
    return Mixed(mixed / counts.posts, mixed, field.partly_right if field else 0, pairs)


def _lacking_languages(counts: Counts) -> dict[str, int]:
    """Count the posts whose label names a language that the model lacks, by language."""
    posts: Counter[str] = Counter()
    for claim, count in counts.posts_by("claim").items():
        posts.update(dict.fromkeys(counts.question.lacks(claim), count))
    return dict(posts.most_common())


def _warnings(lacking: dict[str, int], groups: pl.DataFrame) -> Iterator[str]:
    """Warn of languages that the model lacks, and of posts that belong to no period."""
    if listed := [f"{name(code)} (the label of {counted(n, 'post')})" for code, n in lacking.items()]:
        yield (
            f"The model does not know {', '.join(listed[:5])}{', and more' * (len(listed) > 5)}. Their posts "
            "count as und or as a similar language. Only a judged sample can show their shares."
        )
    for period in [each for each in PERIODS if each in groups][:1]:
        if undated := groups.filter(pl.col(period).is_null(), language=groups["language"][0])["total"].sum():
            yield (
                f"The time of {counted(int(undated), 'post')} is missing or cannot be read. The tables have "
                f"a group for posts without a {period}, and the time plots leave it out."
            )


def _score_reviews(
    question: Question, verdicts: Verdicts, is_random: bool, notes: list[str]
) -> Quality | None:
    """Score the model on the verdicts of the random queues. If there are none, add a note that says why."""
    sample, kept = verdicts.sampled(), verdicts.kept()
    if is_random or len(kept):
        return score_verdicts(question, verdicts.scores, sample if is_random else sample.clear(), kept)
    targets = {each.target for each in verdicts.verdicts if each.queue in ("sample", "kept")} - {ALL}
    if question.target == ALL and targets:
        notes.append(f"To use your verdicts on one language, add --language {min(targets)}.")
    elif sample.is_empty():
        notes.append("None of your verdicts is from a random draw of these posts, so none is used.")
    return None
