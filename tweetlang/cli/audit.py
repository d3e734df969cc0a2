"""`tweetlang audit` estimates each language's share, the wrong labels, and whether a model still fits.

This module checks the options and prints the result, which `tweetlang.auditing` computes. A *pin* is a model
that was chosen for production. Its model card stores a *profile*: statistics, such as a histogram of the
model's scores, on posts from the data that it was trained on. The audited posts have *drifted* if their
statistics differ too much from that profile. *Gold* posts are those whose language is known for certain.
"""

import sys
from argparse import Namespace
from dataclasses import replace
from pathlib import Path

import polars as pl

import tweetlang
from tweetlang.auditing.auditor import audit, check_destination
from tweetlang.auditing.drift import pinned_profile
from tweetlang.auditing.groups import Grouping
from tweetlang.cli.batches import known_codes, reading_options
from tweetlang.cli.output import say, show
from tweetlang.labels.verdicts import DEFAULT_FILE
from tweetlang.output.phrases import printable
from tweetlang.output.tables import csv_lines
from tweetlang.reading import Fields, read_gold
from tweetlang.reading.corpus import CorpusReader
from tweetlang.runtime.errors import TweetlangError
from tweetlang.runtime.progress import Progress

DRIFTED = 3  # The exit code of `--fail-on-drift`. 1 is for errors, and 2 for wrong arguments.

_GOLD_OPTIONS = {"text": "--gold-text", "label": "--gold-label", "encoding": "--encoding"}


def run(arguments: Namespace) -> int:
    """Audit the files, print the result, and return the exit code. Options are checked before any reading."""
    page = arguments.report and arguments.report.expanduser()
    if page:
        check_destination(page)
        if page.resolve() in [Path(each).expanduser().resolve() for each in arguments.files]:
            raise TweetlangError(f"{page} is being audited. Give --report another name.")
    grouping, options = Grouping(arguments.by, arguments.time), reading_options(arguments)
    fields = replace(options.fields, **grouping.fields)
    reader = CorpusReader(arguments.files, replace(options, fields=fields, plain_text=True))
    classifier, card = tweetlang.load(arguments.model), pinned_profile(arguments.model)
    # `card` is the profile. Its basis is "learned" if it was measured on training posts that the model may
    # have memorised, which makes it no fair baseline for new posts.
    if arguments.fail_on_drift and (card is None or card.basis == "learned"):
        problem = f"--fail-on-drift needs a pin with a profile of unseen posts. {arguments.model} has none."
        advice = "Train a model with the default settings, and pin it with python -m experiments.pin."
        raise TweetlangError(f"{problem} {advice}")
    codes = known_codes(arguments, "language", classifier)
    if codes and len(codes) > 1:
        raise TweetlangError("audit takes one language in --language.")
    language, gold = codes[0] if codes else None, _gold(arguments)
    # The file of reviews holds the languages that were given to posts on the review page.
    reviews = arguments.reviews or (Path(DEFAULT_FILE) if Path(DEFAULT_FILE).exists() else None)
    with Progress(say) as progress:
        parts = reader.in_parts(progress)
        result = audit(classifier, card, language, parts, grouping, gold, arguments.gold_is_random, reviews)

    # `reader.report` says what was read and skipped. `result.shares` is the table of the languages' shares,
    # and `result.findings` holds the other figures, with `notes` for the user.
    about = [printable(f"The model is {arguments.model}."), *reader.report.lines()]
    if arguments.json or arguments.csv:
        for line in [*reader.report.omissions(), *result.findings.notes]:
            say(line)
        table = [result.shares.columns, *result.shares.iter_rows()]
        sys.stdout.buffer.write(csv_lines(table) if arguments.csv else f"{result.to_json()}\n".encode())
    else:
        show("\n".join([*about, "", str(result), ""]))
    if page:
        result.report(page, " ".join(about))
        say(f"Wrote {page}. It quotes posts, so check it before you share it.")
    elif not (arguments.json or arguments.csv):
        say("For plots, every row, and samples of the disputed and unsure posts, add --report audit.html")
    if arguments.fail_on_drift and result.findings.drift and result.findings.drift.drifted:
        say("These posts have drifted from those that the pin was trained on.")
        return DRIFTED
    return 0


def _gold(arguments: Namespace) -> pl.DataFrame | None:
    """Read the posts of `--gold`, if it is given."""
    if arguments.gold is None:
        if arguments.gold_text or arguments.gold_label or arguments.gold_is_random:
            raise TweetlangError("Name the gold file with --gold.")
        return None
    fields = Fields(arguments.gold_text, arguments.gold_label)
    gold = read_gold(arguments.gold, fields, arguments.encoding, _GOLD_OPTIONS)
    for line in gold.report.omissions():
        say(f"Gold: {line}")
    return gold.posts
