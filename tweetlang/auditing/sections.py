"""The findings in words and tables, for the terminal and the page alike."""

from __future__ import annotations

from dataclasses import dataclass, field

from tweetlang.auditing.findings import Findings, Language
from tweetlang.auditing.quality import Quality, Rate
from tweetlang.evaluation.question import SURE
from tweetlang.languages import ALL, UNKNOWN, name

SHOWN = 15  # rows of a table, before the rest

_MEASURES = {
    "scores": "Scores: posts that moved band",
    "unsure": "Unsure posts",
    "unknown_words": "Unknown words",
    "disagreement": "Disagreement with the labels",
}
_DRIFT = {
    True: "These posts differ from those that the pin was made for. Check it on gold, or train again.",
    False: "No sign that these posts are harder for the pin than those that it was made for.",
    None: "Drift cannot be judged: the card is of posts that the model learned, and any others look harder.",
}


@dataclass
class Table:
    headings: list[str]
    rows: list[list[str]]
    words: tuple[int, ...] = (0,)  # the columns that do not hold numbers
    rest: str = ""  # what the rows beyond `SHOWN` are called, if they may be left out


@dataclass
class Section:
    key: str
    title: str
    lead: str
    tables: list[Table] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    is_warning: bool = False


def sections(findings: Findings) -> list[Section]:
    truths = {"gold": findings.gold, "verdicts": findings.verdicts}
    judged = [_quality(findings, source, quality) for source, quality in truths.items() if quality]
    return [_shares(findings), _field(findings), _drift(findings), *judged]


def percent(share: float) -> str:
    return f"{share:.{0 if share in (0, 1) else 1 if 0.01 <= share <= 0.99 else 2}%}"


def named(codes: str | list[str]) -> str:
    """Such as "Indonesian or Malay", for codes or for a label that holds several."""
    each = codes.split() if isinstance(codes, str) else codes
    return " or ".join("no language fits" if code == UNKNOWN else name(code) for code in each)


def _span(low: float, high: float) -> str:
    return f"{percent(low)[:-1]} to {percent(high)}"


def _rate(rate: Rate | None) -> str:
    if rate is None:
        return "-"
    return f"{'?' if rate.value is None else percent(rate.value)} ({_span(rate.low, rate.high)})"


def _shares(findings: Findings) -> Section:
    def row(code: str, each: Language) -> list[str]:
        counts = [each.posts, each.counted, *([each.claimed] if findings.field else [])]
        figures = percent(each.share), _span(each.low, each.high), *(f"{count:,}" for count in counts)
        return [code, named(each.includes), *figures]

    code, first = next(iter(findings.shares.items()))
    lead = (
        f"Of the {findings.with_words:,} posts with words, {percent(first.share)} are "
        f"{'in no language that the model knows' if code == UNKNOWN else named(first.includes)}."
    )
    if wordless := findings.posts - findings.with_words:
        lead += f" Another {wordless:,} have no words, and so no language."
    headings = ["", "Language", "Share", "95% interval", "Posts", "Counted", "Labelled"]
    rows = [row(code, each) for code, each in findings.shares.items()]
    table = Table(headings[: len(rows[0])], rows, (0, 1), "languages")
    return Section("shares", "Languages", lead, [table], [*_method(findings), *findings.notes])


def _method(findings: Findings) -> list[str]:
    corrected = "Share and Posts are corrected for the classifier's errors; Counted is its plain answers."
    if findings.intervals == "model":
        return [
            corrected,
            "The intervals allow for chance and for the size of the correction. They leave out errors that "
            "the model is sure of, as on a language that it lacks, so the truth may lie outside.",
            "For intervals that hold whatever the model's bias, give --gold for a random sample, or judge "
            "one with: python -m experiments.review",
        ]
    truth = "gold posts" if findings.intervals == "gold" else "verdicts"
    return [
        corrected,
        f"The intervals rest on your {findings.sampled:,} {truth}. They hold whatever the model's bias, "
        "provided that those were drawn at random and are right.",
    ]


def _field(findings: Findings) -> Section:
    title, labels = "The language field", findings.field
    if labels is None:
        return Section(
            "field", title, "No post has a language label. If a field holds one, name it with --label."
        )
    about = (
        "name the wrong language"
        if findings.target == ALL
        else f"are wrong about {name(findings.target)} or not"
    )
    basis = f"from {labels.sampled:,} judged posts" if labels.sampled else "by the model alone"
    lead = (
        f"An estimated {percent(labels.wrong)} of the {labels.labelled:,} labels {about} "
        f"({_span(labels.low, labels.high)}, {basis}). "
        f"The classifier disputes {percent(labels.disagreement)}."
    )
    rows = [
        [
            claim,
            named(claim),
            f"{each.posts:,}",
            percent(each.wrong),
            ", ".join(f"{code} {posts / each.posts:.0%}" for code, posts in _main(each.found, each.posts)),
        ]
        for claim, each in labels.by_label.items()
    ]
    table = Table(["", "Label", "Posts", "Wrong", "Found"], rows, (0, 1, 4), "labels")
    note = "Wrong is corrected for the classifier's errors; Found is its plain answers."
    return Section("field", title, lead, [table], notes=[note])


def _main(found: dict[str, int], total: int) -> list[tuple[str, int]]:
    return [(code, posts) for code, posts in found.items() if posts >= 0.01 * total][:4]


def _drift(findings: Findings) -> Section:
    title, drift, now = "Against the pin's card", findings.drift, findings.profile
    if drift is None:
        unknown = (
            ""
            if now.unknown_words is None
            else f", and does not know {percent(now.unknown_words)} of the words"
        )
        unsure = percent(findings.unsure / findings.with_words)
        lead = f"The model is less than {SURE:.0%} sure of {unsure} of the posts{unknown}."
        note = "To see drift, give --model a pin's folder whose card has a profile. Those of 0.1.0 have none."
        return Section("drift", "How the model takes these posts", lead, notes=[note])
    rows = [
        [
            _MEASURES[measure],
            *("" if share is None else percent(share) for share in (each.card, each.now)),
            percent(each.change) if each.card is None else f"{100 * each.change:+.1f} points",
            "drifted" if each.drifted else "",
        ]
        for measure, each in drift.changes.items()
    ]
    notes = [f"Copies count once: {now.posts:,} posts now, and {drift.card.posts:,} in the card."]
    table = Table(["", "Card", "Now", "Change", ""], rows, (0, 4))
    return Section("drift", title, _DRIFT[drift.drifted], [table], notes, bool(drift.drifted))


def _quality(findings: Findings, source: str, quality: Quality) -> Section:
    title, many = f"On {'the gold posts' if source == 'gold' else 'your verdicts'}", findings.target == ALL
    lead, is_poor = f"{quality.posts:,} posts are judged.", False
    if quality.accuracy and quality.baseline is not None:
        is_poor = quality.accuracy.low <= quality.baseline
        lead += (
            f" Accuracy{' on the random sample' * (source == 'verdicts')} is {_rate(quality.accuracy)}, "
            f"which {'is not shown to beat' if is_poor else 'beats'} "
            f"the {percent(quality.baseline)} of always giving the commonest answer."
        )
    tables = []
    if many:
        rows = [
            [code, named(code), f"{each.posts:,}", _rate(each.precision), _rate(each.recall)]
            for code, each in quality.languages.items()
        ]
        tables.append(Table(["", "Language", "Posts", "Precision", "Recall"], rows, (0, 1), "languages"))
    rows = [
        [
            f"{each.threshold:g}{' (now)' * (not many and each.threshold == findings.threshold)}",
            f"{each.kept:,}",
            _rate(each.precision),
            _rate(each.recall),
        ]
        for each in quality.thresholds
    ]
    tables.append(Table(["Threshold", "Keeps", "Precision", "Recall"], rows))
    notes = ["In brackets: 95% intervals, in which copies count once."]
    if many:
        notes.append(
            "By threshold, recall is the share of the judged posts that are kept and named rightly. "
            "For one language's thresholds, add --language."
        )
    elif source == "verdicts":
        notes.append(
            f"The thresholds are for {name(findings.target)} among all these posts. ?: too few verdicts."
        )
    if source == "gold" and findings.intervals != "gold":
        notes.append("Precision is for the gold's mix of languages: where a language is rarer, it is lower.")
    return Section(source, title, lead, tables, notes, is_poor)
