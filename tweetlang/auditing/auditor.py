"""Run an audit from start to end, and offer its result as text, as JSON and as an HTML page.

An audit estimates each language's share of a *dump* (any collection of posts), and how often the posts'
language labels are wrong. A *judged* post is one whose true language is known, either from a gold file or
from the user's *verdicts*, which are the answers given on the review page.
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

    shares: Any  # The type of these two follows that of the posts.
    overall: Any

    def __init__(self, found: Findings, overall: pl.DataFrame, shares: pl.DataFrame, counts: Counts) -> None:
        self.findings, self.overall, self.shares, self._groups = found, overall, shares, shares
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
    """Audit a dump, which `parts` gives as tables from the reader.

    `card` is the profile of the training posts from a pinned model's card, for measuring drift. `language`
    narrows the audit to that language against the rest. `gold_is_random` says that the gold posts were drawn
    at random from the dump's source. `reviews` is the file of verdicts.
    """
    asked = classifier if language is None else replace(classifier, target=classifier.wanted(language)[0])
    checker = LabelChecker(asked)
    gold = None if gold_posts is None else samples.Gold(checker, gold_posts, gold_is_random)
    verdicts = reviews and samples.Verdicts.read(checker, reviews)
    sources = {source: each for source, each in (("gold", gold), ("verdicts", verdicts)) if each}
    counts = Counts(checker, grouping, [key for each in sources.values() for key in each.keys])
    for part in parts:
        if len(posts := counts.add(part)) and verdicts:
            verdicts.add(posts)
    if not counts.posts:
        raise TweetlangError(f"None of the {counted(counts.wordless, 'post')} has words, or a language.")

    # The intervals use the largest judged sample that passes as random, if there is one.
    accepted, notes = {"model": samples.matched(samples.NONE_JUDGED, counts)}, []
    for source, each in sources.items():
        judged, bias = each.sample(counts)
        if bias:
            notes.append(f"The {each.description} are not used as a random sample, because {bias}.")
        elif len(judged):
            accepted[source] = judged
    source = max(accepted, key=lambda each: accepted[each]["key"].n_unique())
    # `field` has the error rates of the language field, which holds the posts' labels.
    sample, field = accepted[source], label_errors(counts, accepted[source])
    if verdicts and source == "verdicts":  # For the shares, a sample of the model's positives helps too.
        sample = samples.matched(pl.concat([verdicts.sampled(), verdicts.kept()]), counts)

    overall, groups = share_tables(counts, sample)
    # For each language that the model does not know, count the posts that are labelled with it.
    lacking: Counter[str] = Counter()
    for label, count in counts.posts_by("label").items():
        lacking.update(dict.fromkeys(checker.lacks(label), count))
    notes += _warnings(lacking, groups)
    mixed, pairs = counts.posts_by("mixed")[True], dict(counts.mixed_pairs.most_common())
    mixing = Mixed(mixed / counts.posts, mixed, field.partly_right if field else 0, pairs)
    # Every row of `overall` has the same number of authors: that of the whole dump.
    authors = overall["authors"][0] if "authors" in overall else 0
    current = profile(classifier if card else asked, counts.sample)  # The card's is of the whole model.
    findings = Findings(
        target=asked.target,
        threshold=asked.threshold_for(None),
        posts=counts.posts + counts.wordless,
        with_words=counts.posts,
        distinct=counts.distinct,
        unsure=counts.posts_by("unsure")[True],
        authors=authors,
        population=("posts", "author", "authors")[min(authors, 2)],
        intervals=source,
        sampled=sample["key"].n_unique(),
        shares=by_language(counts, overall),
        lacking=dict(lacking.most_common()),
        mixed=mixing if classifier.model.scores_words else None,
        by=groups.columns[: len(grouping.by)],
        field=field,
        profile=current,
        drift=drift(card, current, classifier.target) if card else None,
        gold=score_judged(asked, gold.posts) if gold else None,
        verdicts=verdicts.quality("verdicts" in accepted, notes) if verdicts else None,
        notes=notes,
    )
    return Audit(findings, overall, groups, counts)


def _warnings(lacking: Counter[str], groups: pl.DataFrame) -> Iterator[str]:
    """Warn of labels in languages that the model lacks, and of posts that belong to no period."""
    if listed := [f"{name(code)} (the label of {counted(n, 'post')})" for code, n in lacking.most_common()]:
        yield (
            f"The model does not know {', '.join(listed[:5])}{', and more' * (len(listed) > 5)}. Their posts "
            "count as und or as a similar language. Only a judged sample can show their shares."
        )
    # Only the first period column is checked. Each language's row repeats its group's `total`, so the rows of
    # one language are enough to count the posts.
    for period in [each for each in PERIODS if each in groups][:1]:
        if undated := groups.filter(pl.col(period).is_null(), language=groups["language"][0])["total"].sum():
            yield (
                f"The time of {counted(int(undated), 'post')} is missing or cannot be read. The tables have "
                f"a group for posts without a {period}, and the time plots leave it out."
            )
