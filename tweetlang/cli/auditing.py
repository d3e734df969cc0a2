"""What `tweetlang audit` does with its arguments."""

from __future__ import annotations

import re
from argparse import Namespace
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import msgspec
import polars as pl

import tweetlang
from tweetlang.auditing.drift import pinned_profile
from tweetlang.auditing.findings import audit
from tweetlang.auditing.judged import Gold, Verdicts
from tweetlang.auditing.page import check_place, write_page
from tweetlang.auditing.sections import sections
from tweetlang.auditing.terminal import as_text
from tweetlang.cli.arguments import reading_options
from tweetlang.cli.classifying import language_of
from tweetlang.cli.output import say, show
from tweetlang.evaluation.question import Question
from tweetlang.labels.verdicts import DEFAULT_FILE, read_verdicts
from tweetlang.reading import Fields, read_gold
from tweetlang.reading.parts import Parts
from tweetlang.reading.report import printable
from tweetlang.runtime.errors import TweetlangError
from tweetlang.runtime.progress import Progress

_GOLD_SETTING = re.compile(r"(?:--(?:text|label) or )?eval\.(text|label)")


def run_audit(arguments: Namespace) -> None:
    page = arguments.report and arguments.report.expanduser()
    if page:
        check_place(page)
        if page.resolve() in [Path(each).expanduser().resolve() for each in arguments.files]:
            raise TweetlangError(f"{page} is being audited. Give --report another name.")
    parts = Parts(arguments.files, replace(reading_options(arguments), plain_text=True))
    classifier = tweetlang.load(arguments.model)
    question = Question.of(classifier, language_of(arguments, classifier))
    gold, verdicts = _gold(arguments, question), _verdicts(arguments.reviews, question)
    done = audit(classifier, question, _announced(parts), gold, verdicts, pinned_profile(arguments.model))

    about = [printable(f"The model is {arguments.model}."), *parts.report.lines()]
    if arguments.json:
        for line in parts.report.omissions():
            say(line)
        print(msgspec.json.format(msgspec.json.encode(done.findings)).decode())
    else:
        show("\n".join([*about, "", as_text(sections(done.findings)), ""]))
    if page:
        write_page(page, done, about)
        say(f"Wrote {page}. It quotes posts: mind that before you share it.")
    elif not arguments.json:
        say("For plots, and samples of the disputed and unsure posts, add --report audit.html")


def _gold(arguments: Namespace, question: Question) -> Gold | None:
    if arguments.gold is None:
        if arguments.gold_text or arguments.gold_label or arguments.gold_is_random:
            raise TweetlangError("Name the gold file with --gold.")
        return None
    try:
        gold = read_gold(
            arguments.gold, Fields(arguments.gold_text, arguments.gold_label), arguments.encoding
        )
    except TweetlangError as error:
        message = _GOLD_SETTING.sub(r"--gold-\1", str(error)).replace("eval.encoding", "--encoding")
        raise TweetlangError(message) from error
    for line in gold.report.omissions():
        say(f"Gold: {line}")
    return Gold(question, gold.posts, arguments.gold_is_random)


def _verdicts(named: Path | None, question: Question) -> Verdicts | None:
    path = (named or Path(DEFAULT_FILE)).expanduser()
    if named and not path.exists():
        raise TweetlangError(f"There is no reviews file {path}.")
    verdicts = read_verdicts(path)
    return Verdicts(question, verdicts) if verdicts else None


def _announced(parts: Parts) -> Iterator[pl.DataFrame]:
    progress = Progress(say)
    for part in parts:
        yield part
        progress(f"{parts.count:,} posts so far")
