"""The arguments that commands share."""

from __future__ import annotations

import argparse
from typing import TYPE_CHECKING

from tweetlang.runtime.cores import usable_cores

if TYPE_CHECKING:
    from tweetlang.reading.records import Options

_MOST_JOBS_BY_DEFAULT = 4


def add_input(parser: argparse.ArgumentParser) -> None:
    """The files, and how to read them. `arguments.files` is `["-"]` if none is named."""
    parser.add_argument(
        "files", nargs="*", metavar="FILE", help="file, folder or glob; default: standard input"
    )
    for role, meaning in {"text": "text", "label": "language label", "id": "id", "author": "author"}.items():
        parser.add_argument(
            f"--{role}", metavar="FIELD", help=f"column name or number, or dotted path, of the {meaning}"
        )
    parser.add_argument("--encoding", help="of text files, such as cp1252; default: UTF-8")


def reading_options(arguments: argparse.Namespace) -> Options:
    from tweetlang.reading.records import Fields, Options

    return Options(
        Fields(arguments.text, arguments.label, arguments.id, arguments.author), encoding=arguments.encoding
    )


def add_model(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--model",
        default="production",
        help="pinned folder, model file, models:/ URI, or starter, which names every language "
        "and needs no training; default: production",
    )


def add_classifying(parser: argparse.ArgumentParser) -> None:
    add_input(parser)
    add_model(parser)
    parser.add_argument(
        "--languages", metavar="CODES", help="choose among these alone, such as es,gl; any other text is und"
    )
    parser.add_argument(
        "--threshold", type=_probability, help="lowest probability that counts as yes; default: the model's"
    )
    parser.add_argument(
        "--jobs",
        type=_count,
        default=min(usable_cores(), _MOST_JOBS_BY_DEFAULT),
        help=f"cores to use; default: one a core, up to {_MOST_JOBS_BY_DEFAULT}",
    )


def add_mixing(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--mixing",
        type=float,
        metavar="CHANCE",
        help="that a post is mixed, from 0 to 1; default: the model's",
    )


def add_unchanged(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--unchanged",
        action="store_true",
        help="in CSV and TSV, put no apostrophe before text that a spreadsheet would run as a formula",
    )


def _probability(written: str) -> float:
    try:
        if 0 < float(written) <= 1:
            return float(written)
    except ValueError:
        pass
    raise argparse.ArgumentTypeError(f"{written!r} is not a probability above 0 and up to 1")


def _count(written: str) -> int:
    if not written.isdecimal() or not 1 <= int(written) <= 64:
        raise argparse.ArgumentTypeError(f"{written!r} is not a whole number from 1 to 64")
    return int(written)
