"""The findings in words and tables, for the terminal and the page alike."""

from __future__ import annotations

from collections.abc import Iterator

import polars as pl

from tweetlang.auditing import charts
from tweetlang.auditing.charts import SHOWN
from tweetlang.auditing.findings import Findings, Mixed, Outcome
from tweetlang.auditing.quality import Quality
from tweetlang.auditing.shares import FEWEST_JUDGED
from tweetlang.evaluation.question import SURE
from tweetlang.evaluation.thresholds import Estimate
from tweetlang.languages import ALL, NOT, UNKNOWN, name
from tweetlang.output.blocks import Beside, Block, Heading, Paragraph, Table
from tweetlang.output.phrases import counted, percent

_GROUPS, _LANGUAGES = 24, 6  # that the table by group shows
_PAIRS = 5
_POPULATIONS = {
    "authors": "the community that these authors come from: what a dump of other such authors might show. "
    "One author's posts count as related, and so do copies.",
    "author": "the one author of these posts: what other posts of theirs might show. Copies count as one.",
    "posts": "the source of these posts: what another such dump might show. Copies count as one. No authors "
    "are known, and if some wrote many posts the intervals are too narrow: name their field with --author.",
}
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


def sections(done: Outcome) -> Iterator[Block]:
    findings = done.findings
    yield from _shares(findings)
    if findings.by:
        yield from _groups(findings, done.groups)
    if findings.mixed and findings.mixed.posts:
        yield from _mixed(findings.mixed)
    yield from _field(findings)
    yield from _drift(findings, done.profiled)
    for source, quality in {"gold": findings.gold, "verdicts": findings.verdicts}.items():
        if quality:
            yield from _quality(findings, source, quality)


def named(codes: str | list[str]) -> str:
    """Such as "Indonesian or Malay", for codes or for a label that holds several."""
    each = codes.split() if isinstance(codes, str) else codes
    return " or ".join("no language fits" if code == UNKNOWN else name(code) for code in each)


def _span(low: float | None, high: float | None) -> str:
    return "" if low is None or high is None else f"{percent(low)[:-1]} to {percent(high)}"


def _rate(rate: Estimate | None) -> str:
    if rate is None:
        return "-"
    return f"{'?' if rate.value is None else percent(rate.value)} ({_span(rate.low, rate.high)})"


def _notes(*notes: str) -> Iterator[Block]:
    return (Paragraph(note, "note") for note in notes if note)


def _shares(findings: Findings) -> Iterator[Block]:
    yield Heading("Languages")
    yield from (Paragraph(note, "warning") for note in findings.notes)
    code, first = next(iter(findings.shares.items()))
    which = "in no language that the model knows" if code == UNKNOWN else named(first["includes"])
    lead = (
        f"Of the {counted(findings.with_words, 'post')} with words, an estimated {percent(first['share'])} "
        f"are {which} (95% interval {_span(first['low'], first['high'])})."
    )
    if wordless := findings.posts - findings.with_words:
        lead += f" Another {counted(wordless, 'post has', 'posts have')} no words, and so no language."
    yield Paragraph(lead, "lead")
    rows = []
    for code, each in findings.shares.items():
        row = {"": code, "Language": named(each["includes"]), "Share": percent(each["share"])}
        row["95% interval"] = _span(each["low"], each["high"])
        if findings.sampled:
            row["In this dump"] = _span(each["dump_low"], each["dump_high"])
        if findings.authors > 1:
            row["Of authors"] = percent(each["author_share"])
        counts = {"Posts": "posts", "Counted": "counted"} | (
            {"Labelled": "claimed"} if findings.field else {}
        )
        rows.append(row | {heading: f"{each[key]:,}" for heading, key in counts.items()})
    table = Table(list(rows[0]), [list(row.values()) for row in rows], (0, 1), SHOWN, "languages")
    yield Beside([table], charts.shares(findings))
    of_authors = f" Of authors counts each of the {findings.authors:,} once, split among their languages."
    yield from _notes(
        "Share and Posts are corrected for the classifier's errors; Counted is its plain answers."
        + of_authors * (findings.authors > 1),
        f"The intervals are about {_POPULATIONS[findings.population]}",
        _method(findings),
    )


def _method(findings: Findings) -> str:
    if findings.intervals == "model":
        return (
            "They allow for the size of the correction, but leave out errors that the model is sure of. For "
            "intervals that hold whatever its bias, judge a random sample with python -m experiments.review, "
            "or give one as --gold."
        )
    return (
        f"They rest on the {counted(findings.sampled, 'text')} of your {findings.intervals}, and hold "
        "whatever the model's bias if those were drawn at random and are right. The interval In this dump is "
        "about these posts alone."
    )


def _groups(findings: Findings, table: pl.DataFrame) -> Iterator[Block]:
    languages = [code for code in findings.shares if not code.startswith(NOT)][:_LANGUAGES]
    table, by = table.filter(pl.col("language").is_in(languages)), findings.by
    rows: dict[tuple[str, ...], list[str]] = {}
    for each in table.with_columns(charts.label(by)).iter_rows(named=True):
        row = rows.setdefault(tuple(each[key] for key in by), [each["_group"][:40], f"{each['total']:,}"])
        share, low, high = (100 * each[key] for key in ("share", "low", "high"))
        digits = int(high - low < 4)
        row.append(f"{share:.1f} ({low:.{digits}f}–{high:.{digits}f})")
    yield Heading(f"By {' and '.join(by)}")
    yield charts.groups(table, by, languages)
    yield Table([", ".join(by), "Posts", *map(name, languages)], list(rows.values()), (0,), _GROUPS, "groups")
    judged = (
        f" A group with under {FEWEST_JUDGED} judged texts takes the whole's correction, if it fits them."
    )
    yield from _notes(
        "In % of the group's posts, with 95% intervals. --csv and --json give every group and language, and "
        "shares of authors." + judged * bool(findings.sampled)
    )


def _mixed(mixed: Mixed) -> Iterator[Block]:
    yield Heading("Mixed posts")
    posts = counted(mixed.posts, "post")
    yield Paragraph(f"The model finds more than one language in {posts} ({percent(mixed.share)}).", "lead")
    rows = [
        [
            pair,
            " and ".join("another" if code == UNKNOWN else name(code) for code in pair.split()),
            f"{count:,}",
        ]
        for pair, count in mixed.pairs.items()
    ]
    yield Table(["", "Pair", "Posts"], rows, (0, 1), _PAIRS, "pairs")
    yield from _notes(
        "These are plain counts, and names or loan words make a few posts look mixed. In the shares, a post "
        "counts as the language of most of its words."
    )


def _field(findings: Findings) -> Iterator[Block]:
    yield Heading("The language field")
    if (labels := findings.field) is None:
        yield Paragraph("No post has a language label. If a field holds one, name it with --label.", "lead")
        return
    if labels.wrong is None:
        yield Paragraph("The model cannot check these labels, because it lacks their languages.", "warning")
        return
    about = "" if findings.target == ALL else f" about {name(findings.target)} or not"
    basis = f"from {counted(labels.sampled, 'judged text')}" if labels.sampled else "by the model alone"
    lead = (
        f"The figure to quote: {percent(labels.wrong)} of the labels are wrong{about} "
        f"(95% interval {_span(labels.low, labels.high)}; {counted(labels.checked, 'label')}, {basis})."
    )
    if unchecked := labels.labelled - labels.checked:
        lead += f" It leaves out {counted(unchecked, 'label')} in languages that the model lacks (?)."
    if findings.mixed and findings.mixed.partly_right and not labels.sampled:
        partly = counted(findings.mixed.partly_right, "label that names", "labels that name")
        lead += f" It counts as right {partly} a lesser part of a mixed post."
    yield Paragraph(lead, "lead")
    rows = []
    for claim, of in labels.by_label.items():
        wrong = ["?", ""] if of.wrong is None else [percent(of.wrong), _span(of.low, of.high)]
        found = [
            f"{code} {posts / of.posts:.0%}" for code, posts in of.found.items() if posts >= of.posts / 100
        ]
        judged = [_span(of.dump_low, of.dump_high), f"{of.sampled:,}"] * bool(labels.sampled)
        rows.append([claim, named(claim), f"{of.posts:,}", *wrong, *judged, ", ".join(found[:3])])
    headings = [
        "",
        "Label",
        "Posts",
        "Wrong",
        "95% interval",
        *["In this dump", "Judged"] * bool(labels.sampled),
        "Found",
    ]
    yield Beside([Table(headings, rows, (0, 1, len(headings) - 1), SHOWN, "labels")], charts.labels(labels))
    yield from _notes("Wrong is corrected for the classifier's errors; Found is its plain answers.")


def _drift(findings: Findings, profiled: str) -> Iterator[Block]:
    drift, now, figure = findings.drift, findings.profile, charts.scores(findings, profiled)
    if drift is None:
        unsure = percent(findings.unsure / findings.with_words)
        lead = f"The model is less than {SURE:.0%} sure of {unsure} of the posts"
        if now.unknown_words is not None:
            lead += f", and does not know {percent(now.unknown_words)} of the words"
        yield Heading("How the model takes these posts")
        note = "To see drift, audit with a pinned model. Those of 0.1.0 have nothing to compare with."
        yield Beside([Paragraph(f"{lead}.", "lead"), *_notes(note)], figure)
        return
    rows = [
        [
            _MEASURES[measure],
            *("" if share is None else percent(share) for share in (each.card, each.now)),
            percent(each.change) if each.card is None else f"{100 * each.change:+.1f} points",
            "drifted" if each.drifted else "",
        ]
        for measure, each in drift.changes.items()
    ]
    yield Heading("Against the pin's card")
    yield Paragraph(_DRIFT[drift.drifted], "warning" if drift.drifted else "lead")
    note = (
        f"These are plain counts, to compare and not to quote. Copies count once: "
        f"{counted(now.posts, 'post')} now, and {drift.card.posts:,} in the card."
    )
    yield Beside([Table(["", "Card", "Now", "Change", ""], rows, (0, 4)), *_notes(note)], figure)


def _quality(findings: Findings, source: str, quality: Quality) -> Iterator[Block]:
    many = findings.target == ALL
    lead, is_poor = f"{counted(quality.posts, 'post is', 'posts are')} judged.", False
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
        tables.append(
            Table(["", "Language", "Posts", "Precision", "Recall"], rows, (0, 1), SHOWN, "languages")
        )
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
    yield Heading(f"On {'the gold posts' if source == 'gold' else 'your verdicts'}")
    yield Paragraph(lead, "warning" if is_poor else "lead")
    yield Beside(tables, charts.thresholds(quality))
    yield from _notes(*notes)
