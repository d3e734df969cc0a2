"""`tweetlang audit`: each language's share, how wrong the labels are, and whether the model still fits."""

import argparse
from pathlib import Path

from tweetlang.cli.arguments import add_input, add_model


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_input(parser)
    add_model(parser)
    parser.add_argument(
        "--report",
        type=Path,
        metavar="FILE.html",
        help="also write a page with plots; it quotes some of the posts",
    )
    parser.add_argument("--json", action="store_true", help="print one JSON object")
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


def run(arguments: argparse.Namespace) -> None:
    from tweetlang.cli.auditing import run_audit

    run_audit(arguments)
