"""The `tweetlang` command: its subcommands, and how it ends."""

import argparse
import os
import signal
import sys
from collections.abc import Sequence

import tweetlang
from tweetlang.cli import audit, filter, inspect, predict, split
from tweetlang.runtime.errors import TweetlangError

_COMMANDS = {
    "inspect": (inspect, "show the format, counts, languages and samples of files"),
    "predict": (predict, "write each post's id, decision and probability, and its language out of many"),
    "filter": (filter, "write the records that are in some language, or mix languages"),
    "split": (split, "write the records to one file for each language"),
    "audit": (audit, "estimate each language's share, the wrong labels, and a pin's drift"),
}
_CLOSED_PIPE, _INTERRUPTED = 0, 128 + signal.SIGINT


def main(argv: Sequence[str] | None = None) -> int:
    parser = _parser()
    arguments, later_files = parser.parse_known_args(argv)
    if unknown := [each for each in later_files if each.startswith("-") and each != "-"]:
        parser.error(f"unrecognized arguments: {' '.join(unknown)}")
    arguments.files += later_files
    if not arguments.files and (sys.stdin is None or sys.stdin.isatty()):
        parser.error("name a file, or pipe posts in")
    arguments.files = arguments.files or ["-"]
    try:
        code = arguments.run(arguments)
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
    return code or 0


def _fail(message: str) -> int:
    from tweetlang.cli.output import say

    say(f"tweetlang: {message}")
    return 1


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="tweetlang", description="Look into files of posts, and sort them by language."
    )
    parser.add_argument("--version", action="version", version=f"tweetlang {tweetlang.__version__}")
    commands = parser.add_subparsers(dest="command", required=True)
    for name, (module, purpose) in _COMMANDS.items():
        command = commands.add_parser(name, help=purpose, description=purpose)
        module.add_arguments(command)
        command.set_defaults(run=module.run)
    return parser
