"""`tweetlang audit`: each language's share, how wrong the labels are, and whether the model still fits."""

import argparse
from pathlib import Path

from tweetlang.cli.arguments import add_input, add_model


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_input(parser)
    add_model(parser)
    parser.add_argument(
        "--by",
        action="append",
        default=[],
        metavar="FIELD",
        help="shares for each value of a field, or for each day, week, month or year; may be repeated",
    )
    parser.add_argument("--time", metavar="FIELD", help="the post's time, where the usual names do not fit")
    parser.add_argument(
        "--report",
        type=Path,
        metavar="FILE.html",
        help="also write a page with plots; it quotes some of the posts",
    )
    printed = parser.add_mutually_exclusive_group()
    printed.add_argument("--json", action="store_true", help="print one JSON object")
    printed.add_argument(
        "--csv", action="store_true", help="print the shares, a row for each group and language"
    )
    parser.add_argument(
        "--fail-on-drift",
        action="store_true",
        help="exit with 3 if the posts differ from the pin's own",
    )
    parser.add_argument("--language", help="audit this language against the rest")
    truth = parser.add_argument_group("known languages")
    truth.add_argument(
        "--reviews", type=Path, metavar="FILE", help="your verdicts; default: reviews.jsonl, if it exists"
    )
    truth.add_argument(
        "--gold",
        metavar="FILE",
        help="posts with true labels, for accuracy and, if they are a random sample, for valid intervals",
    )
    truth.add_argument("--gold-text", metavar="FIELD", help="the gold's text column")
    truth.add_argument("--gold-label", metavar="FIELD", help="the gold's label column")
    truth.add_argument(
        "--gold-is-random",
        action="store_true",
        help="the gold posts are not among the audited ones, but were drawn at random from the same source",
    )


def run(arguments: argparse.Namespace) -> int:
    from tweetlang.cli.audit_command import run_audit

    return run_audit(arguments)
