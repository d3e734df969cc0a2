"""Run an audit from start to end (`audit`), and offer its result as text, JSON and HTML (`Audit`).

An audit estimates each language's share of a *dump* (any collection of posts), and how often the posts'
*labels* (the language field that they came with) are wrong. It corrects both for the classifier's errors.

A *judged* post is one whose true language is known, either from a file of gold labels or from *verdicts*. The
verdicts that an audit uses are the answers that a person gave on the review page, a local web page for
labelling posts. Judged posts measure the classifier's accuracy. If they are a random sample of the dump, they
also correct the estimates.
"""

from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import replace
from os import PathLike
from pathlib import Path
from typing import Any

import msgspec
import polars as pl

from tweetlang.auditing import samples, sections
from tweetlang.auditing.counts import Counts
from tweetlang.auditing.drift import drift
from tweetlang.auditing.findings import Findings, Mixed
from tweetlang.auditing.groups import PERIODS, Grouping
from tweetlang.auditing.label_errors import label_errors
from tweetlang.auditing.quality import score_judged
from tweetlang.auditing.shares import by_language, share_tables
from tweetlang.classifier import Classifier
from tweetlang.evaluation.label_check import LabelChecker
from tweetlang.evaluation.profile import Profile, profile
from tweetlang.languages import name
from tweetlang.output.blocks import Heading, Paragraph
from tweetlang.output.html import as_page
from tweetlang.output.phrases import counted
from tweetlang.output.terminal import as_text
from tweetlang.runtime.errors import TweetlangError
from tweetlang.runtime.files import replacing

_TITLE = "tweetlang audit"
_PAGE_START = f"<!doctype html>\n<!-- {_TITLE} -->".encode()  # An earlier page is recognised by these bytes.


class Audit:
    """The result of `tweetlang.audit`. Printing it shows the same tables as the `tweetlang audit` command.

    Attributes
    ----------
    shares : DataFrame
        A row for each group and language. It is a pandas frame if the posts were, and otherwise polars.
    overall : DataFrame
        A row for each language, over all groups.
    findings : Findings
        Everything that `to_json` gives, as attributes.
    """

    shares: Any  # These two are polars frames, which `tweetlang.audit` converts if it was given pandas.
    overall: Any

    def __init__(self, found: Findings, overall: pl.DataFrame, shares: pl.DataFrame, counts: Counts) -> None:
        self.findings, self.overall, self.shares = found, overall, shares
        self._groups = shares  # The reports need a polars frame, even after `shares` is converted.
        self._quoted = [*sections.quoted_posts(counts.disputed, counts.unsure, found.target)]

    def __repr__(self) -> str:
        return as_text(sections.report(self.findings, self._groups))

    def to_json(self) -> str:
        """Return the findings as the JSON text that `tweetlang audit --json` prints."""
        groups = self._groups.to_dicts() if self.findings.by else []
        findings = msgspec.structs.replace(self.findings, groups=groups)
        return msgspec.json.format(msgspec.json.encode(findings)).decode()

    def report(self, path: str | PathLike[str], about: str = "") -> None:
        """Write a self-contained HTML page with the tables and plots. It quotes some of the posts.

        Parameters
        ----------
        path : str or path
            Where to write it. An existing file is replaced only if it is an earlier audit page.
        about : str, optional
            A note to put under the title, such as where the posts came from.
        """
        check_destination(path := Path(path).expanduser())
        title = Heading("Which languages are these posts in?", 1), Paragraph(about, "note")
        blocks = [*title, *sections.report(self.findings, self._groups), *self._quoted]
        page = as_page(_TITLE, blocks, Path(__file__).with_name("charts.css").read_text("utf-8"))
        with replacing(path.resolve()) as draft:
            draft.write_bytes(page.encode(errors="replace"))


def check_destination(path: Path) -> None:
    """Raise an error if the page cannot go to `path`. It may replace no file but an earlier page."""
    try:
        if not path.parent.is_dir():
            raise TweetlangError(f"Cannot write {path}: there is no folder {path.parent}.")
        if path.is_file():
            with path.open("rb") as file:
                if file.read(len(_PAGE_START)) in (b"", _PAGE_START):
                    return
        if path.exists():
            raise TweetlangError(f"{path} exists and is not an audit report. Give the report another name.")
    except OSError as error:
        raise TweetlangError(f"Cannot write {path}: {error.strerror or error}.") from None


def audit(
    classifier: Classifier,
    card: Profile | None,
    language: str | None,
    parts: Iterable[pl.DataFrame],
    grouping: Grouping,
    gold_posts: pl.DataFrame | None,
    gold_is_random: bool,
    reviews: Path | None,
) -> Audit:
    """Audit a dump.

    Parameters
    ----------
    classifier
        The model that identifies the languages.
    card
        A summary of how the model responded to its training posts, from its model card, if it has one. Drift
        is measured against it.
    language
        One language to audit against the rest, or None to audit whatever the classifier tells apart.
    parts
        The dump's posts, in batches, with the columns that `read_posts` gives.
    grouping
        Divides the posts into groups, such as months, each of which gets shares of its own.
    gold_posts, gold_is_random
        Posts with true labels, and whether they were drawn at random from the dump's source.
    reviews
        The file of verdicts.
    """
    # A classifier's `target` is the one language that it tells from the rest, or "all". `narrowed` is the
    # classifier with `language` as its target. `wanted` resolves that name, and lists its own code first.
    narrowed = classifier if language is None else replace(classifier, target=classifier.wanted(language)[0])
    checker = LabelChecker(narrowed)
    gold = None if gold_posts is None else samples.Gold(checker, gold_posts, gold_is_random)
    verdicts = reviews and samples.Verdicts.read(checker, reviews)
    sources = {source: each for source, each in (("gold", gold), ("verdicts", verdicts)) if each}

    # Classify the dump in one pass. `Counts` is told which texts are judged, so that it keeps track of them.
    counts = Counts(checker, grouping, [key for each in sources.values() for key in each.keys])
    for part in parts:
        if len(posts := counts.add(part)) and verdicts:
            verdicts.add(posts)
    if not counts.posts:
        raise TweetlangError(f"None of the {counted(counts.wordless, 'post')} has words, or a language.")

    # The intervals use the largest judged sample that passes the tests of randomness. `accepted` holds such
    # samples by source. It starts with an empty one called "model", which is chosen if no other passes.
    accepted, notes = {"model": samples.matched(samples.NONE_JUDGED, counts)}, []
    for source, each in sources.items():
        judged, bias = each.sample(counts)
        if bias:
            notes.append(f"The {each.description} are not used as a random sample, because {bias}.")
        elif len(judged):
            accepted[source] = judged
    source = max(accepted, key=lambda each: accepted[each]["key"].n_unique())
    sample, errors = accepted[source], label_errors(counts, accepted[source])
    if verdicts and source == "verdicts":
        # The review page draws two random samples: `sampled` from all posts, and `kept` from the posts that
        # the model assigns to the target. The label errors use only the first, but the shares can use both.
        sample = samples.matched(pl.concat([verdicts.sampled(), verdicts.kept()]), counts)

    overall, groups = share_tables(counts, sample)
    # For each language that the model does not know, count the posts that are labelled with it.
    lacking: Counter[str] = Counter()
    for label, count in counts.posts_by("label").items():
        lacking.update(dict.fromkeys(checker.lacks(label), count))
    notes += _warnings(lacking, groups)
    # Count the *mixed* (code-switched) posts. Only a model that scores single words can find them.
    mixed, pairs = counts.posts_by("mixed")[True], dict(counts.mixed_pairs.most_common())
    mixing = Mixed(mixed / counts.posts, mixed, errors.partly_right if errors else 0, pairs)
    # Every row of `overall` has the same number of authors: that of the whole dump.
    authors = overall["authors"][0] if "authors" in overall else 0
    # Summarise how the model responds to a random sample of these posts. The card's summary was made with the
    # classifier's original target, so a summary that will be compared with it cannot use `narrowed`.
    current = profile(classifier if card else narrowed, counts.sample)
    findings = Findings(
        target=narrowed.target,
        threshold=narrowed.threshold_for(None),
        posts=counts.posts + counts.wordless,
        with_words=counts.posts,
        distinct=counts.distinct,
        unsure=counts.posts_by("unsure")[True],
        authors=authors,
        population={0: "posts", 1: "author"}.get(authors, "authors"),
        intervals=source,
        sampled=sample["key"].n_unique(),
        shares=by_language(counts, overall),
        lacking=dict(lacking.most_common()),
        mixed=mixing if classifier.model.scores_words else None,
        by=groups.columns[: len(grouping.by)],
        field=errors,
        profile=current,
        drift=drift(card, current, classifier.target) if card else None,
        gold=score_judged(narrowed, gold.posts) if gold else None,
        verdicts=verdicts.quality("verdicts" in accepted, notes) if verdicts else None,
        notes=notes,
    )
    return Audit(findings, overall, groups, counts)


def _warnings(lacking: Counter[str], groups: pl.DataFrame) -> Iterator[str]:
    """Warn of labels in languages that the model lacks, and of posts that cannot be grouped by time.

    `lacking` counts the posts that are labelled with each such language. `groups` is the table of shares.
    """
    if listed := [f"{name(code)} (the label of {counted(n, 'post')})" for code, n in lacking.most_common()]:
        more = ", and more" if len(listed) > 5 else ""
        yield (
            f"The model does not know {', '.join(listed[:5])}{more}. Their posts "
            "count as und or as a similar language. Only a judged sample can show their shares."
        )
    # The table may have several period columns (day, week, month or year). A post without a time is null in
    # all of them, so checking the first is enough. Each language's row repeats its group's `total` number of
    # posts, so only the rows of one language are summed.
    for period in [each for each in PERIODS if each in groups][:1]:
        if undated := groups.filter(pl.col(period).is_null(), language=groups["language"][0])["total"].sum():
            yield (
                f"The time of {counted(int(undated), 'post')} is missing or cannot be read. The tables have "
                f"a group for posts without a {period}, and the time plots leave it out."
            )
