"""`tweetlang filter`: the records that are in one language."""

import argparse

from tweetlang.cli.arguments import add_classifying, reading_options


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_classifying(parser)
    parser.add_argument("--invert", action="store_true", help="write the other posts instead")
    parser.add_argument(
        "--unchanged",
        action="store_true",
        help="in CSV and TSV, put no apostrophe before text that a spreadsheet would run as a formula",
    )


def run(arguments: argparse.Namespace) -> None:
    from tweetlang.cli.classifying import KeptRecords, classify

    writer = KeptRecords(arguments.invert, arguments.unchanged)
    options = reading_options(arguments)
    classify(arguments.files, options, writer, arguments.model, arguments.threshold, arguments.jobs)
