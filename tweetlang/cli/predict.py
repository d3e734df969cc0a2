"""`tweetlang predict`: an answer for each post."""

import argparse

from tweetlang.cli.arguments import add_classifying, reading_options


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_classifying(parser)
    parser.add_argument("--format", choices=["jsonl", "csv"], default="jsonl", help="default: jsonl")


def run(arguments: argparse.Namespace) -> None:
    from tweetlang.cli.classifying import Predictions, classify

    writer = Predictions(arguments.format)
    options = reading_options(arguments)
    classify(arguments.files, options, writer, arguments.model, arguments.threshold, arguments.jobs)
