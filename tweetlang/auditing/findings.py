"""An audit from start to end. `Findings` is what `--json` prints, and holds no post."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass

import msgspec
import polars as pl

from tweetlang.auditing import intervals
from tweetlang.auditing.drift import Drift, drift
from tweetlang.auditing.intervals import Judged, Share
from tweetlang.auditing.judged import Gold, Verdicts
from tweetlang.auditing.quality import Quality, on_judged, on_verdicts
from tweetlang.auditing.tally import Tally
from tweetlang.classifier import Classifier
from tweetlang.evaluation import evidence
from tweetlang.evaluation.profile import Profile, profile
from tweetlang.evaluation.question import Question
from tweetlang.languages import ALL, scored_as
from tweetlang.runtime.errors import TweetlangError

FORMAT = 1


class Language(msgspec.Struct):
    share: float
    low: float
    high: float
    posts: int  # the share, as a number
    counted: int  # by the classifier's answers
    claimed: int  # by the posts' own labels
    includes: list[str]  # the codes that count as this one


class Claimed(msgspec.Struct):
    posts: int
    wrong: float  # the model's corrected estimate
    found: dict[str, int]


class Field(msgspec.Struct):
    """Of the labelled posts: the share whose label is wrong, and the share that the classifier disputes."""

    labelled: int
    wrong: float
    low: float
    high: float
    sampled: int  # the judged posts that the interval rests on
    disagreement: float
    by_label: dict[str, Claimed]


class Findings(msgspec.Struct, kw_only=True):
    format: int = FORMAT
    target: str
    threshold: float
    posts: int
    with_words: int  # what the shares are of
    distinct: int
    unsure: int
    intervals: str  # what they rest on: "model", "gold" or "verdicts"
    sampled: int
    shares: dict[str, Language]
    field: Field | None
    profile: Profile
    drift: Drift | None
    gold: Quality | None
    verdicts: Quality | None
    notes: list[str]


@dataclass
class Audit:
    findings: Findings
    disagreements: pl.DataFrame  # text, claim, found, answer and score of a few posts, drawn at random
    doubts: pl.DataFrame
    profiled: str  # the target that the profiles are of: beside a card, the model's own


def audit(
    classifier: Classifier,
    question: Question,
    parts: Iterable[pl.DataFrame],
    gold: Gold | None = None,
    verdicts: Verdicts | None = None,
    card: Profile | None = None,
) -> Audit:
    tally, truths = Tally(question), {"gold": gold, "verdicts": verdicts}
    for part in parts:
        posts = tally.add(part)
        for truth in filter(None, truths.values()):
            truth.notice(posts)
    if not tally.posts:
        raise TweetlangError(f"None of the {tally.wordless:,} posts has words, so none has a language.")

    samples, notes = _random_samples(truths, tally)
    source = max(samples, key=lambda each: len(samples[each]), default="model")
    profiled = classifier if card else question.classifier
    sample, now = samples.get(source), profile(profiled, tally.sample)
    for_shares = sample
    if verdicts and source == "verdicts":  # the kept queue is a random sample of what the model says yes to
        for_shares = _grouped(pl.concat([samples[source].drop("group"), verdicts.kept()]).unique("place"))
    findings = Findings(
        target=question.target,
        threshold=classifier.threshold,
        posts=tally.posts + tally.wordless,
        with_words=tally.posts,
        distinct=tally.distinct,
        unsure=tally.unsure,
        intervals=source,
        sampled=0 if for_shares is None else len(for_shares),
        shares=_languages(tally, for_shares),
        field=_field(tally, sample) if tally.labelled else None,
        profile=now,
        drift=drift(card, now, classifier.target) if card else None,
        gold=on_judged(question, gold.posts, tally.edges) if gold else None,
        verdicts=_reviewed(tally, verdicts, samples.get("verdicts"), notes) if verdicts else None,
        notes=notes,
    )
    return Audit(findings, tally.disagreements, tally.doubts, profiled.target)


def _random_samples(
    truths: Mapping[str, Gold | Verdicts | None], tally: Tally
) -> tuple[dict[str, pl.DataFrame], list[str]]:
    """The judged posts of each source that passes for one, and a note on each that does not."""
    samples, notes = {}, []
    for source, truth in truths.items():
        judged, fault = truth.sample(tally) if truth else (pl.DataFrame(), None)
        if fault:
            what = "gold posts" if source == "gold" else "sampled verdicts"
            notes.append(f"The {len(judged):,} {what} are not used as a random sample, because {fault}.")
        elif len(judged):
            samples[source] = _grouped(judged)
    return samples, notes


def _grouped(judged: pl.DataFrame) -> pl.DataFrame:
    return judged.with_columns(group=pl.Series(evidence.groups(judged["text"])))


def _languages(tally: Tally, sample: pl.DataFrame | None) -> dict[str, Language]:
    question, found, claimed = tally.question, tally.found, Counter[str | None]()
    for (claim, _), posts in tally.pairs.items():
        claimed[claim and question.answer(claim.split()[0])] += posts
    answers = {answer for answer, posts in tally.expected.items() if posts >= 0.5 or question.target != ALL}
    answers |= {*found, *filter(None, claimed), *([] if sample is None else sample["truth"])}
    shares = {}
    for answer in sorted(answers):
        judged = (
            None if sample is None else _judged(sample, sample["answer"] == answer, sample["truth"] == answer)
        )
        shares[answer] = _share(tally, tally.expected[answer], found[answer], tally.posts, judged)
    rows = sorted(
        zip(shares, intervals.adding_up(list(shares.values())), strict=True),
        key=lambda row: (row[0] != question.target, -row[1].share),
    )
    names = _names(tally)
    return {
        names.get(answer, [answer])[0]: Language(
            *share,
            round(share.share * tally.posts),
            found[answer],
            claimed[answer],
            names.get(answer, [answer]),
        )
        for answer, share in rows
    }


def _names(tally: Tally) -> dict[str, list[str]]:
    """The codes that were found for each answer, the commonest first: a dump in Malay is not called `id`."""
    names = defaultdict(list)
    for code in sorted(tally.codes, key=lambda code: (-tally.codes[code], code)):
        if tally.question.target == ALL:
            names[scored_as(code)].append(code)
    return dict(names)


def _field(tally: Tally, sample: pl.DataFrame | None) -> Field:
    labelled, names = tally.labelled, _names(tally)
    judged, counted = None, tally.disagreeing
    if sample is not None and len(sample := sample.drop_nulls("claim")):
        judged = _judged(
            sample, sample["disagrees"], tally.question.disputed(sample["claim"], sample["truth"])
        )
    share = _share(tally, sum(tally.expected_wrong.values()), counted, labelled, judged)

    rows: dict[str, Counter[str]] = defaultdict(Counter)
    for (claim, answer), posts in sorted(
        tally.pairs.items(), key=lambda pair: (pair[0][0] or "", pair[0][1])
    ):
        if claim:
            rows[claim][names.get(answer, [answer])[0]] = posts
    by_label = {
        claim: Claimed(
            row.total(), min(tally.expected_wrong[claim] / row.total(), 1), dict(row.most_common())
        )
        for claim, row in sorted(
            rows.items(), key=lambda each: (each[0] != tally.question.target, -each[1].total())
        )
    }
    return Field(labelled, *share, len(judged.said) if judged else 0, counted / labelled, by_label)


def _judged(sample: pl.DataFrame, said: pl.Series, true: pl.Series) -> Judged:
    return Judged(said.to_numpy(), true.to_numpy(), sample["group"].to_numpy(), sample["inside"].all())


def _share(tally: Tally, expected: float, counted: int, posts: int, judged: Judged | None) -> Share:
    corrected = min(expected / posts, 1)
    if judged is None:
        return intervals.from_model(corrected, counted / posts, max(tally.distinct * posts // tally.posts, 1))
    return intervals.reconciled(corrected, intervals.powered(counted, posts, judged))


def _reviewed(
    tally: Tally, verdicts: Verdicts, sample: pl.DataFrame | None, notes: list[str]
) -> Quality | None:
    kept = verdicts.kept()
    if sample is not None or len(kept):
        return on_verdicts(tally, kept.clear() if sample is None else sample.drop("group"), kept)
    asked = {each.target for each in verdicts.verdicts if each.queue != "disagreements"} - {ALL}
    if tally.question.target == ALL and asked:
        notes.append(f"To use your verdicts on one language, add --language {min(asked)}.")
    elif verdicts.sample(tally)[0].is_empty():
        notes.append("None of your verdicts is from a random draw of these posts, so none is used.")
    return None
