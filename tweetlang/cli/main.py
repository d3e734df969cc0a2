"""The `tweetlang` command: its arguments, and how it ends."""

import argparse
import os
import signal
import sys
from collections.abc import Sequence

from tweetlang.cores import usable_cores
from tweetlang.errors import TweetlangError

_MOST_JOBS_BY_DEFAULT = 4
_CLOSED_PIPE, _INTERRUPTED = 0, 128 + signal.SIGINT


def main(argv: Sequence[str] | None = None) -> int:
    parser = _parser()
    arguments, later_files = parser.parse_known_args(argv)
    if unknown := [each for each in later_files if each.startswith("-") and each != "-"]:
        parser.error(f"unrecognized arguments: {' '.join(unknown)}")
    arguments.files += later_files
    if not arguments.files and (sys.stdin is None or sys.stdin.isatty()):
        parser.error("name a file, or pipe posts in")
    try:
        _run(arguments)
        sys.stdout.flush()
    except TweetlangError as error:
        return _fail(str(error))
    except KeyboardInterrupt:
        return _INTERRUPTED
    except OSError as error:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        if isinstance(error, BrokenPipeError):
            return _CLOSED_PIPE
        return _fail(f"Cannot write the output: {error.strerror or error}.")
    return 0


def _run(arguments: argparse.Namespace) -> None:
    from tweetlang.reading import Fields
    from tweetlang.reading.formats import Options

    files = arguments.files or ["-"]
    options = Options(Fields(arguments.text, arguments.label, arguments.id), encoding=arguments.encoding)
    if arguments.command == "inspect":
        from tweetlang.cli.inspect import inspect

        inspect(files, options, as_json=arguments.json)
        return

    from tweetlang.cli.filtering import KeptRecords, Predictions, classify

    writer = (
        KeptRecords(arguments.invert, arguments.unchanged)
        if arguments.command == "filter"
        else Predictions(arguments.format)
    )
    classify(files, options, writer, arguments.model, arguments.threshold, arguments.jobs)


def _fail(message: str) -> int:
    from tweetlang.reading.report import printable

    print(f"tweetlang: {printable(message)}", file=sys.stderr)
    return 1


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="tweetlang", description="Look into files of posts, and sort them by language."
    )
    commands = parser.add_subparsers(dest="command", required=True)

    def command(name: str, purpose: str, *shared: argparse.ArgumentParser) -> argparse.ArgumentParser:
        return commands.add_parser(name, help=purpose, description=purpose, parents=[_reading(), *shared])

    inspect = command("inspect", "show the format, counts, languages and samples of files")
    inspect.add_argument("--json", action="store_true", help="print one JSON object")
    predict = command("predict", "write each post's id, decision and probability", _classifying())
    predict.add_argument("--format", choices=["jsonl", "csv"], default="jsonl", help="default: jsonl")
    keep = command("filter", "write the records that are in the model's target language", _classifying())
    keep.add_argument("--invert", action="store_true", help="write the other posts instead")
    keep.add_argument(
        "--unchanged",
        action="store_true",
        help="in CSV and TSV, put no apostrophe before text that a spreadsheet would run as a formula",
    )
    return parser


def _reading() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(add_help=False)
    parser.add_argument(
        "files", nargs="*", metavar="FILE", help="file, folder or glob; default: standard input"
    )
    for role, meaning in {"text": "text", "label": "language label", "id": "id"}.items():
        parser.add_argument(
            f"--{role}", metavar="FIELD", help=f"column name or number, or dotted path, of the {meaning}"
        )
    parser.add_argument("--encoding", help="of text files, such as cp1252; default: UTF-8")
    return parser


def _classifying() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(add_help=False)
    parser.add_argument(
        "--model", default="production", help="folder, model file or models:/ URI; default: production"
    )
    parser.add_argument(
        "--threshold", type=_probability, help="lowest probability that counts as yes; default: the model's"
    )
    parser.add_argument(
        "--jobs",
        type=_count,
        default=min(usable_cores(), _MOST_JOBS_BY_DEFAULT),
        help=f"processes for a large JSON lines file; default: one a core, up to {_MOST_JOBS_BY_DEFAULT}",
    )
    return parser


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
