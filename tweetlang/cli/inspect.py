"""`tweetlang inspect`: what is in some files."""

import argparse

from tweetlang.cli.arguments import add_input, reading_options


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_input(parser)
    parser.add_argument("--json", action="store_true", help="print one JSON object")


def run(arguments: argparse.Namespace) -> None:
    from tweetlang.cli.survey import describe

    describe(arguments.files, reading_options(arguments), as_json=arguments.json)
