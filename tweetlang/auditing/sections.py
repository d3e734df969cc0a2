"""Present an audit's findings as sentences, tables and figures, for both the terminal and the HTML page."""

from __future__ import annotations

from collections.abc import Collection, Iterator

import polars as pl

from tweetlang.auditing import charts
from tweetlang.auditing.charts import SHOWN
from tweetlang.auditing.findings import Findings, Mixed, Result
from tweetlang.auditing.label_errors import LabelErrors
from tweetlang.auditing.quality import Quality
from tweetlang.auditing.shares import MIN_JUDGED
from tweetlang.evaluation.question import SURE
from tweetlang.evaluation.thresholds import Estimate
from tweetlang.languages import ALL, NOT, UNKNOWN, name, scored_as
from tweetlang.output.blocks import Beside, Block, Heading, Paragraph, Table
from tweetlang.output.phrases import counted, percent

_GROUPS_SHOWN, _LANGUAGES_BY_GROUP, _PAIRS_SHOWN = 24, 6, 5
_POPULATIONS = {
    "authors": "other such authors. One author's posts are treated as correlated, and so are copies.",
    "author": "the same author. Copies count once.",
    "posts": "the same source. Copies count once. No authors are known, so the intervals are too narrow if "
    "a few people wrote many of the posts. If a field holds the author, name it with --author.",
}
_MEASURES = {
    "scores": "Shift of the scores",
    "unsure": "Unsure posts",
    "unknown_words": "Unknown words",
    "disagreement": "Disagreement with the labels",
}
_DRIFT = {
    True: "These posts differ from the pin's training posts. Check the pin on gold labels, or train again.",
    False: "There is no sign that the pin finds these posts harder than its training posts.",
    None: "Drift cannot be judged: the card describes memorised training posts, so any others look harder.",
}


def sections(result: Result) -> Iterator[Block]:
    """Yield the blocks of the report, in order. They quote no post."""
    findings = result.findings
    yield from _shares(findings)
    if findings.by:
        yield from _groups(findings, result.groups)
    if findings.mixed and findings.mixed.posts:
        yield from _mixed(findings.mixed)
    yield from _labels(findings)
    yield from _drift(findings, result.profile_target)
    for source, quality in {"gold": findings.gold, "verdicts": findings.verdicts}.items():
        if quality:
            yield from _quality(findings, source, quality)


def language_names(codes: str | list[str]) -> str:
    """Name a list of codes, or a label that holds several, as in "Indonesian or Malay"."""
    each = codes.split() if isinstance(codes, str) else codes
    return " or ".join("no language fits" if code == UNKNOWN else name(code) for code in each)


def _interval(low: float | None, high: float | None) -> str:
    return "" if low is None or high is None else f"{percent(low)[:-1]} to {percent(high)}"


def _rate(rate: Estimate | None) -> str:
    if rate is None:
        return "-"
    return f"{'?' if rate.value is None else percent(rate.value)} ({_interval(rate.low, rate.high)})"


def _notes(*notes: str) -> Iterator[Block]:
    return (Paragraph(note, "note") for note in notes if note)


def _table(rows: list[dict[str, str]], words: Collection[int], rest: str) -> Table:
    """Make a table from rows that are keyed by heading. `words` and `rest` are as in `Table`."""
    return Table(list(rows[0]), [list(row.values()) for row in rows], words, SHOWN, rest)


def _shares(findings: Findings) -> Iterator[Block]:
    """Report each language's share of the whole dump, and what its interval means."""
    yield Heading("Languages")
    yield from (Paragraph(note, "warning") for note in findings.notes)
    code, first = next(iter(findings.shares.items()))
    which = "in no language that the model knows" if code == UNKNOWN else language_names(first["includes"])
    lead = (
        f"Of the {counted(findings.with_words, 'post')} with words, an estimated {percent(first['share'])} "
        f"are {which} (95% interval {_interval(first['low'], first['high'])})."
    )
    if wordless := findings.posts - findings.with_words:
        lead += f" Another {counted(wordless, 'post has', 'posts have')} no words, and so no language."
    yield Paragraph(lead, "lead")
    rows = []
    for code, each in findings.shares.items():
        row = {"": code, "Language": language_names(each["includes"]), "Share": percent(each["share"])}
        row["95% interval"] = _interval(each["low"], each["high"])
        if findings.sampled:
            row["In this dump"] = _interval(each["dump_low"], each["dump_high"])
        if findings.authors > 1:
            row["Of authors"] = percent(each["author_share"])
        row |= {"Posts": f"{each['posts']:,}", "Counted": f"{each['counted']:,}"}
        rows.append(row | ({"Labelled": f"{each['claimed']:,}"} if findings.field else {}))
    yield Beside([_table(rows, (0, 1), "languages")], charts.shares(findings))
    of_authors = f" Of authors gives each of the {findings.authors:,} authors the same weight."
    yield from _notes(
        "Share and Posts are corrected for the classifier's errors. Counted is its uncorrected answers."
        + of_authors * (findings.authors > 1),
        f"The intervals say what to expect of another dump from {_POPULATIONS[findings.population]}",
        _basis_of_intervals(findings),
    )


def _basis_of_intervals(findings: Findings) -> str:
    if findings.intervals == "model":
        return (
            "They allow for the size of the correction, but not for the model's confident errors. For "
            "intervals that hold however biased the model is, judge a random sample with "
            "python -m experiments.review, or give one as --gold."
        )
    return (
        f"They are based on the {counted(findings.sampled, 'text')} of your {findings.intervals}. If those "
        "were drawn at random and are right, the intervals hold however biased the model is. In this dump "
        "is the interval for the audited posts alone."
    )


def _groups(findings: Findings, table: pl.DataFrame) -> Iterator[Block]:
    """Report the shares of the commonest languages in each group."""
    languages = [code for code in findings.shares if not code.startswith(NOT)][:_LANGUAGES_BY_GROUP]
    table, by = table.filter(pl.col("language").is_in(languages)), findings.by
    rows: dict[tuple[str, ...], list[str]] = {}
    for each in table.with_columns(charts.group_name(by)).iter_rows(named=True):
        row = rows.setdefault(tuple(each[key] for key in by), [each["_group"][:40], f"{each['total']:,}"])
        share, low, high = (100 * each[key] for key in ("share", "low", "high"))
        digits = int(high - low < 4)
        row.append(f"{share:.1f} ({low:.{digits}f}–{high:.{digits}f})")
    yield Heading(f"By {' and '.join(by)}")
    yield charts.groups(table, by, languages)
    headings = [", ".join(by), "Posts", *map(name, languages)]
    yield Table(headings, list(rows.values()), (0,), _GROUPS_SHOWN, "groups")
    judged = f" A group with under {MIN_JUDGED} judged texts takes the whole dump's correction, if it fits."
    yield from _notes(
        "In % of the group's posts, with 95% intervals. --csv and --json give every group and language, and "
        "shares of authors." + judged * bool(findings.sampled)
    )


def _mixed(mixed: Mixed) -> Iterator[Block]:
    """Report the posts that mix languages."""
    yield Heading("Mixed posts")
    posts = counted(mixed.posts, "post")
    yield Paragraph(f"The model finds more than one language in {posts} ({percent(mixed.share)}).", "lead")
    rows = []
    for pair, count in mixed.pairs.items():
        names = ("another" if code == UNKNOWN else name(code) for code in pair.split())
        rows.append([pair, " and ".join(names), f"{count:,}"])
    yield Table(["", "Pair", "Posts"], rows, (0, 1), _PAIRS_SHOWN, "pairs")
    yield from _notes(
        "These counts are not corrected, and names or loan words make a few posts look mixed. In the shares, "
        "a post counts as the language of most of its words."
    )


def _labels(findings: Findings) -> Iterator[Block]:
    """Report how often the language field is wrong."""
    yield Heading("The language field")
    if (field := findings.field) is None:
        yield Paragraph("No post has a language label. If a field holds one, name it with --label.", "lead")
        return
    if field.wrong is None:
        yield Paragraph("The model cannot check these labels, because it lacks their languages.", "warning")
        return
    about = "" if findings.target == ALL else f" about {name(findings.target)} or not"
    basis = f"from {counted(field.sampled, 'judged text')}" if field.sampled else "by the model alone"
    lead = (
        f"The figure to quote: {percent(field.wrong)} of the labels are wrong{about} "
        f"(95% interval {_interval(field.low, field.high)}; {counted(field.checked, 'label')}, {basis})."
    )
    if unchecked := field.labelled - field.checked:
        lead += f" It leaves out {counted(unchecked, 'label')} in languages that the model lacks (?)."
    yield Paragraph(lead, "lead")
    rows, has_partly_right = [], bool(field.partly_right and not field.sampled)
    for claim, of in field.by_label.items():
        row = {"": claim, "Label": language_names(claim), "Posts": f"{of.posts:,}"}
        row["Wrong"] = "?" if of.wrong is None else percent(of.wrong)
        row["95% interval"] = "" if of.wrong is None else _interval(of.low, of.high)
        if field.sampled:
            row |= {"In this dump": _interval(of.dump_low, of.dump_high), "Judged": f"{of.sampled:,}"}
        if has_partly_right:
            row["Partly right"] = percent(of.partly_right / of.posts)
        rows.append(row | {"Found instead": _found_instead(claim, of)})
    yield Beside([_table(rows, (0, 1, len(rows[0]) - 1), "labels")], charts.labels(field))
    partly = " A partly right label names a smaller part of a mixed post, and is not counted as wrong."
    yield from _notes(
        "Wrong is corrected for the classifier's errors. Found instead divides the posts for which it gave "
        "another answer." + partly * has_partly_right
    )


def _found_instead(claim: str, errors: LabelErrors) -> str:
    """List the commonest answers that contradict a label, each as a share of all such answers."""
    claimed = set(map(scored_as, claim.split()))
    others = {code: posts for code, posts in errors.found.items() if scored_as(code) not in claimed}
    return ", ".join(f"{code} {posts / sum(others.values()):.0%}" for code, posts in [*others.items()][:3])


def _drift(findings: Findings, profile_target: str) -> Iterator[Block]:
    """Report the model's confidence on these posts, compared with the pin's card if there is one."""
    drift, now, figure = findings.drift, findings.profile, charts.scores(findings, profile_target)
    if drift is None:
        unsure = percent(findings.unsure / findings.with_words)
        lead = f"The model is less than {SURE:.0%} sure of {unsure} of the posts"
        if now.unknown_words is not None:
            lead += f", and does not know {percent(now.unknown_words)} of the words"
        yield Heading("The model's confidence")
        note = "To measure drift, audit with a pinned model whose card has a profile of its training posts."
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
        f"These figures are not corrected, and are only for comparison. Copies count once: "
        f"{counted(now.posts, 'post')} now, and {drift.card.posts:,} in the card."
    )
    yield Beside([Table(["", "Card", "Now", "Change", ""], rows, (0, 4)), *_notes(note)], figure)


def _quality(findings: Findings, source: str, quality: Quality) -> Iterator[Block]:
    """Report accuracy, precision and recall on the judged posts. `source` is "gold" or "verdicts"."""
    is_multiclass = findings.target == ALL
    lead, is_poor = f"{counted(quality.posts, 'post is', 'posts are')} judged.", False
    if quality.accuracy and quality.baseline is not None:
        is_poor = quality.accuracy.low <= quality.baseline
        lead += (
            f" Accuracy{' on the random sample' * (source == 'verdicts')} is {_rate(quality.accuracy)}, "
            f"which {'is not significantly better than' if is_poor else 'beats'} "
            f"the {percent(quality.baseline)} of always giving the commonest answer."
        )
    tables, notes = [], ["The brackets hold 95% intervals, in which copies count once."]
    if is_multiclass:
        rows = [
            [code, language_names(code), f"{each.posts:,}", _rate(each.precision), _rate(each.recall)]
            for code, each in quality.languages.items()
        ]
        headings = ["", "Language", "Posts", "Precision", "Recall"]
        tables.append(Table(headings, rows, (0, 1), SHOWN, "languages"))
        notes.append(
            "In the table by threshold, recall is the share of the judged posts that are kept and get the "
            "right language. For one language's thresholds, add --language."
        )
    elif source == "verdicts":
        notes.append("The table by threshold is for all these posts. A ? means too few verdicts.")
    rows = []
    for at in quality.thresholds:
        mark = " (now)" * (not is_multiclass and at.threshold == findings.threshold)
        rows.append([f"{at.threshold:g}{mark}", f"{at.kept:,}", _rate(at.precision), _rate(at.recall)])
    tables.append(Table(["Threshold", "Keeps", "Precision", "Recall"], rows))
    if source == "gold" and findings.intervals != "gold":
        notes.append("Precision is for the gold's mix of languages: where a language is rarer, it is lower.")
    yield Heading(f"On {'the gold posts' if source == 'gold' else 'your verdicts'}")
    yield Paragraph(lead, "warning" if is_poor else "lead")
    yield Beside(tables, charts.thresholds(quality))
    yield from _notes(*notes)
