"""Present an audit's findings as sentences, tables and figures, for both the terminal and the HTML page.

An audit estimates each language's share of a *dump* (a collection of posts), and how often the posts'
*labels* (the language field that they came with) are wrong. The numbers come in a `Findings`, whose class
documents each one. Each section of the report is a function that yields blocks such as paragraphs (see
`output.blocks`), and `report` calls them in order. The methods of `draw` return plots as SVG (see `charts`).

- The *target* is the one language that was audited against the rest, or `ALL`.
- A *judged* post is one whose true language is known, from a file of gold labels or from *verdicts*. The
  verdicts that an audit uses are the answers that a person gave on the review page.
- A *pin* is a model that was promoted to `./production`. Its model *card* describes how it responded to its
  training posts, which is what drift is measured against.
"""

from collections.abc import Iterator
from itertools import pairwise

import polars as pl

from tweetlang.auditing.charts import SHOWN, by_group, draw, group_name
from tweetlang.auditing.drift import Drift
from tweetlang.auditing.findings import Findings, Mixed
from tweetlang.auditing.label_errors import LabelErrors
from tweetlang.auditing.quality import Quality
from tweetlang.auditing.shares import MIN_JUDGED
from tweetlang.evaluation.label_check import SURE
from tweetlang.evaluation.profile import EDGES, Profile
from tweetlang.evaluation.thresholds import Estimate
from tweetlang.languages import ALL, NOT, UNKNOWN, name, scored_as
from tweetlang.output.blocks import Block, Figure, Heading, Paragraph, Span, Table
from tweetlang.output.phrases import counted, interval, percent
from tweetlang.text.escapes import readable

_GROUPS_SHOWN, _LANGUAGES_BY_GROUP = 24, 6  # The most rows and language columns in the table of groups.
_PAIRS_SHOWN = 5  # The most rows in the table of language pairs in code-switched posts.
_QUOTE_LENGTH = 1000  # In characters.
_SCORE_BINS = [f"{low:g}–{high:g}" for low, high in pairwise([0, *EDGES, 1])]
# For each value of `Findings.population`, the end of "... what to expect of another dump from".
_POPULATIONS = {
    "authors": "other such authors. One author's posts are treated as correlated, and so are copies.",
    "author": "the same author. Copies count once.",
    "posts": "the same source. Copies count once. No authors are known, so the intervals are too narrow if "
    "a few people wrote many of the posts. If a field holds the author, name it with --author.",
}
# The names of the measures of drift.
_MEASURES = {
    "scores": "Shift of the scores",
    "unsure": "Unsure posts",
    "unknown_words": "Unknown words",
    "disagreement": "Disagreement with the labels",
}
# The conclusion for each value of `Drift.drifted`.
_DRIFT = {
    True: "These posts differ from the pin's training posts. Check the pin on gold labels, or train again.",
    False: "There is no sign that the pin finds these posts harder than its training posts.",
    None: "Drift cannot be judged: the card describes memorised training posts, so any others look harder.",
}


def report(findings: Findings, groups: pl.DataFrame) -> Iterator[Block]:
    """Yield the sections of the report that quote no post, in order.

    `groups` has each language's share within each *group* of posts, such as the posts of one month.
    """
    yield from _shares(findings)
    if findings.by:
        yield from _groups(findings, groups)
    if findings.mixed and findings.mixed.posts:
        yield from _mixed(findings.mixed)
    yield from _labels(findings)
    yield from _drift(findings.drift, findings.profile) if findings.drift else _confidence(findings)
    for source, quality in {"gold": findings.gold, "verdicts": findings.verdicts}.items():
        if quality:
            yield from _quality(findings, source, quality)


def quoted_posts(disputed: pl.DataFrame, unsure: pl.DataFrame, target: str) -> Iterator[Block]:
    """Yield the sections that quote posts, each with its label and the model's answer.

    The model contradicts the labels of the `disputed` posts, and has low confidence in the `unsure` ones.
    """
    # Choose the column with the prediction, and the heading for its probability. `found` has the language
    # code that the model predicts. With one target, `answer` has just two values, such as `en` and `not-en`.
    answer, score = ("found", "Probability") if target == ALL else ("answer", f"P({target})")
    for heading, posts in [("disputes the label", disputed), (f"is less than {SURE:.0%} sure", unsure)]:
        if len(posts):
            rows = [
                (Span(readable(text)[:_QUOTE_LENGTH], "post"), _names(label or ""), _names(found), f"{p:.2f}")
                for text, label, found, p in posts.select("text", "label", answer, "score").rows()
            ]
            yield Heading(f"Where the model {heading}")
            yield from _notes("Drawn at random. The label or the model may be wrong.")
            yield Table(["Post", "Label", "Found", score], rows, words=(0, 1, 2))


def _names(codes: str | list[str]) -> str:
    """Name a list of codes, or a label that holds several, as in "Indonesian or Malay"."""
    each = codes.split() if isinstance(codes, str) else codes
    return " or ".join("no language fits" if code == UNKNOWN else name(code) for code in each)


def _rate(rate: Estimate | None) -> str:
    """Format an estimate with its interval. A dash means that there are no posts to estimate it from."""
    if rate is None:
        return "-"
    return f"{'?' if rate.value is None else percent(rate.value)} ({interval(rate.low, rate.high)})"


def _notes(*notes: str) -> Iterator[Block]:
    """Make a paragraph of small print for each note that is not empty."""
    return (Paragraph(note, "note") for note in notes if note)


def _table(rows: list[dict[str, str]], rest: str) -> Table:
    """Make a table from dicts that map headings to cells. `rest` is the plural noun for collapsed rows."""
    # `words` has the positions of the columns that hold text and not numbers.
    words = [n for n, heading in enumerate(rows[0]) if heading in ("", "Language", "Label", "Found instead")]
    return Table(list(rows[0]), [list(row.values()) for row in rows], words, SHOWN, rest)


def _shares(findings: Findings) -> Iterator[Block]:
    """Report each language's share of the whole dump, and what its interval means."""
    yield Heading("Languages")
    yield from (Paragraph(note, "warning") for note in findings.notes)
    # The opening sentence is about the first language, which is the target or else the commonest.
    code, first = next(iter(findings.shares.items()))
    which = "in no language that the model knows" if code == UNKNOWN else _names(first["includes"])
    lead = (
        f"Of the {counted(findings.with_words, 'post')} with words, an estimated {percent(first['share'])} "
        f"are {which} (95% interval {interval(first['low'], first['high'])})."
    )
    if wordless := findings.posts - findings.with_words:
        lead += f" Another {counted(wordless, 'post has', 'posts have')} no words, and so no language."
    yield Paragraph(lead, "lead")

    # Each language gets a row of the table, as a dict by heading, and a point in the plot. A point holds a
    # name, an estimate, its two bounds, and a second value to mark, which here is the share of the labels.
    # `claimed` counts the posts that are labelled with the language, and `includes` lists its code and those
    # of any close relatives.
    rows, points, labelled = [], [], findings.field.labelled if findings.field else 0
    for code, each in findings.shares.items():
        of_labels = each["claimed"] / labelled if labelled else None
        points.append((code, each["share"], each["low"], each["high"], of_labels))
        row = {"": code, "Language": _names(each["includes"]), "Share": percent(each["share"])}
        row["95% interval"] = interval(each["low"], each["high"])
        if findings.sampled:
            row["In this dump"] = interval(each["dump_low"], each["dump_high"])
        if findings.authors > 1:
            row["Of authors"] = percent(each["author_share"])
        row |= {"Posts": f"{each['posts']:,}", "Counted": f"{each['counted']:,}"}
        rows.append(row | ({"Labelled": f"{each['claimed']:,}"} if findings.field else {}))

    legend = "; ◆ share of the labels" if labelled else ""
    # The styles "first" and "second" are the plots' colours.
    caption = [Span("Share, with its interval"), Span(legend, "second")]
    yield Figure(caption, draw.whiskers(points[:SHOWN]), [_table(rows, "languages")])
    of_authors = f'"Of authors" gives each of the {findings.authors:,} authors the same weight.'
    yield from _notes(
        '"Share" and "Posts" are corrected for the classifier\'s errors. "Counted" is its raw answers.',
        of_authors if findings.authors > 1 else "",
        f"The intervals say what to expect of another dump from {_POPULATIONS[findings.population]}",
        _basis_of_intervals(findings),
    )


def _basis_of_intervals(findings: Findings) -> str:
    """Explain whether the intervals rest on the model alone or on judged posts."""
    if findings.intervals == "model":
        return (
            "They allow for the size of the correction, but not for the model's confident errors. For "
            "intervals that hold however biased the model is, judge a random sample with "
            "python -m experiments.review, or give one as --gold."
        )
    return (
        f"They are based on the {counted(findings.sampled, 'text')} of your {findings.intervals}. If those "
        "were drawn at random and are right, the intervals hold however biased the model is. The column "
        '"In this dump" is the interval for the audited posts alone.'
    )


def _groups(findings: Findings, table: pl.DataFrame) -> Iterator[Block]:
    """Report the shares of the commonest languages in each group."""
    languages = [code for code in findings.shares if not code.startswith(NOT)][:_LANGUAGES_BY_GROUP]
    table, by = table.filter(pl.col("language").is_in(languages)), findings.by
    # Pivot the long table to one row for each group: its name, its posts, and then a cell for each language.
    rows: dict[tuple[str, ...], list[str]] = {}
    for each in table.with_columns(group_name(by)).iter_rows(named=True):
        row = rows.setdefault(tuple(each[key] for key in by), [each["_group"][:40], f"{each['total']:,}"])
        share, low, high = (100 * each[key] for key in ("share", "low", "high"))
        # The bounds get a decimal only if the interval is narrower than 4 percentage points.
        digits = 1 if high - low < 4 else 0
        row.append(f"{share:.1f} ({low:.{digits}f}–{high:.{digits}f})")
    yield Heading(f"By {' and '.join(by)}")
    yield by_group(table, by, languages)
    headings = [", ".join(by), "Posts", *map(name, languages)]
    yield Table(headings, list(rows.values()), most=_GROUPS_SHOWN, rest="groups")
    note = "In % of the group's posts, with 95% intervals. "
    note += "--csv and --json give every group and language, and shares of authors."
    if findings.sampled:
        note += f" A group with under {MIN_JUDGED} judged texts is usually corrected as the whole dump is."
    yield from _notes(note)


def _mixed(mixed: Mixed) -> Iterator[Block]:
    """Report the posts that mix languages."""
    yield Heading("Mixed posts")
    posts = counted(mixed.posts, "post")
    yield Paragraph(f"The model finds more than one language in {posts} ({percent(mixed.share)}).", "lead")
    rows = []
    for pair, count in mixed.pairs.items():
        names = ("another" if code == UNKNOWN else name(code) for code in pair.split())
        rows.append([pair, " and ".join(names), f"{count:,}"])
    yield Table(["", "Pair", "Posts"], rows, words=(0, 1), most=_PAIRS_SHOWN, rest="pairs")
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
    is_multiclass = findings.target == ALL
    about = "" if is_multiclass else f" about whether the post is in {name(findings.target)}"
    basis = f"from {counted(field.sampled, 'judged text')}" if field.sampled else "by the model alone"
    evidence = f"95% interval {interval(field.low, field.high)}; {counted(field.checked, 'label')}, {basis}"
    lead = f"The figure to quote: {percent(field.wrong)} of the labels are wrong{about} ({evidence})."
    if unchecked := field.labelled - field.checked:
        lead += f" It leaves out {counted(unchecked, 'label')} in languages that the model lacks (?)."
    yield Paragraph(lead, "lead")

    # Each label gets a row of the table and a point in the plot, as in `_shares`. `sampled` counts judged
    # texts. A label is "partly right" if it names the second language of a code-switched post. That column is
    # left out if any texts are judged, because their true languages then decide which labels are wrong.
    rows, points, has_partly_right = [], [], bool(field.partly_right and not field.sampled)
    for label, rate in field.by_label.items():
        row = {"": label, "Label": _names(label), "Posts": f"{rate.posts:,}"}
        row |= {"Wrong": "?", "95% interval": ""}
        if rate.wrong is not None:
            row |= {"Wrong": percent(rate.wrong), "95% interval": interval(rate.low, rate.high)}
            points.append((label, rate.wrong, rate.low, rate.high, None))
        if field.sampled:
            row |= {"In this dump": interval(rate.dump_low, rate.dump_high), "Judged": f"{rate.sampled:,}"}
        if has_partly_right:
            row["Partly right"] = percent(rate.partly_right / rate.posts)
        rows.append(row | ({"Found instead": _found_instead(label, rate)} if is_multiclass else {}))
    plot = draw.whiskers(points[:SHOWN], root=False)  # A linear axis, where the default is a square-root one.
    yield Figure("Wrong labels, with intervals", plot, [_table(rows, "labels")])
    yield from _notes(
        '"Wrong" is corrected for the classifier\'s errors.',
        '"Found instead" is what it answers where it disputes the label.' if is_multiclass else "",
        'A "partly right" label names a smaller part of a mixed post.' if has_partly_right else "",
    )


def _found_instead(label: str, errors: LabelErrors) -> str:
    """List the commonest answers that contradict a label, each as a share of all such answers."""
    # `scored_as` gives close relatives one code, so that Malay does not contradict the label Indonesian.
    claimed = set(map(scored_as, label.split()))
    others = {code: posts for code, posts in errors.found.items() if scored_as(code) not in claimed}
    return ", ".join(f"{code} {posts / sum(others.values()):.0%}" for code, posts in [*others.items()][:3])


def _confidence(findings: Findings) -> Iterator[Block]:
    """Report how sure the model is of these posts, when there is no card to compare that with."""
    unsure, now = percent(findings.unsure / findings.with_words), findings.profile
    lead = f"The model is less than {SURE:.0%} sure of {unsure} of the posts"
    if now.unknown_words is not None:
        lead += f", and does not know {percent(now.unknown_words)} of the words"
    note = "To measure drift, audit with a pinned model whose card has a profile of its training posts."
    which = "the language found" if findings.target == ALL else name(findings.target)
    beside = [Paragraph(f"{lead}.", "lead"), *_notes(note)]
    yield Heading("The model's confidence")
    yield Figure(f"Posts by the probability of {which}", draw.scores([now], _SCORE_BINS), beside)


def _drift(drift: Drift, now: Profile) -> Iterator[Block]:
    """Compare how the model responds to these posts (`now`) with the figures in the pin's card."""
    rows = []
    for measure, each in drift.changes.items():
        shares = ("" if share is None else percent(share) for share in (each.card, each.now))
        change = percent(each.change) if each.card is None else f"{100 * each.change:+.1f} points"
        rows.append([_MEASURES[measure], *shares, change, "drifted" if each.drifted else ""])
    yield Heading("Against the pin's card")
    yield Paragraph(_DRIFT[drift.drifted], "warning" if drift.drifted else "lead")
    sizes = f"{counted(now.posts, 'post')} now, and {drift.card.posts:,} in the card"
    note = f"These figures are not corrected, and are only for comparison. Copies count once: {sizes}."
    caption = ("Posts by the model's score: ", Span("now", "first"), " and ", Span("in the card", "second"))
    beside = [Table(["", "Card", "Now", "Change", ""], rows, words=(0, 4)), *_notes(note)]
    yield Figure(caption, draw.scores([now, drift.card], _SCORE_BINS), beside)


def _quality(findings: Findings, source: str, quality: Quality) -> Iterator[Block]:
    """Report accuracy, precision and recall on the judged posts. `source` is "gold" or "verdicts"."""
    is_multiclass = findings.target == ALL
    lead, is_poor = f"{counted(quality.posts, 'post is', 'posts are')} judged.", False
    if quality.accuracy and quality.baseline is not None:
        is_poor = quality.accuracy.low <= quality.baseline
        subject = "Accuracy on the random sample" if source == "verdicts" else "Accuracy"
        comparison = "is not significantly better than" if is_poor else "beats"
        baseline = f"the {percent(quality.baseline)} of always giving the commonest answer"
        lead += f" {subject} is {_rate(quality.accuracy)}, which {comparison} {baseline}."
    tables, notes = [], ["The brackets hold 95% intervals, in which copies count once."]
    if is_multiclass:
        rows = [
            [code, _names(code), f"{each.posts:,}", _rate(each.precision), _rate(each.recall)]
            for code, each in quality.languages.items()
        ]
        headings = ["", "Language", "Posts", "Precision", "Recall"]
        tables.append(Table(headings, rows, words=(0, 1), most=SHOWN, rest="languages"))
        notes.append(
            "In the table by threshold, recall is the share of the judged posts that are kept and get the "
            "right language. For one language's thresholds, add --language."
        )
    elif source == "verdicts":
        notes.append("The table by threshold is for all these posts. A question mark means too few verdicts.")
    rows = []
    for at in quality.thresholds:
        mark = " (now)" if not is_multiclass and at.threshold == findings.threshold else ""
        rows.append([f"{at.threshold:g}{mark}", f"{at.kept:,}", _rate(at.precision), _rate(at.recall)])
    tables.append(Table(["Threshold", "Keeps", "Precision", "Recall"], rows))
    if source == "gold" and findings.intervals != "gold":
        notes.append("Precision is for the gold's mix of languages: where a language is rarer, it is lower.")
    yield Heading(f"On {'the gold posts' if source == 'gold' else 'your verdicts'}")
    yield Paragraph(lead, "warning" if is_poor else "lead")
    caption = [Span("Precision", "first"), Span(" and "), Span("recall", "second"), Span(" by threshold")]
    yield Figure(caption, draw.thresholds(quality), tables)
    yield from _notes(*notes)
