"""The entry point of the `tweetlang` command. It runs a subcommand, and turns errors into exit codes."""

import gc
import os
import sys
from collections.abc import Sequence
from importlib import import_module

from tweetlang.cli.arguments import build_parser
from tweetlang.cli.output import say
from tweetlang.runtime.errors import TweetlangError

_FAILED, _INTERRUPTED = 1, 130  # Shells report Ctrl-C as 130.


def main(argv: Sequence[str] | None = None) -> int:
    """Run the command with these arguments, by default those of the process, and return its exit code."""
    parser = build_parser()
    arguments, later_files = parser.parse_known_args(argv)  # argparse refuses files that follow an option.
    if unknown := [each for each in later_files if each.startswith("-") and each != "-"]:
        parser.error(f"unrecognized arguments: {' '.join(unknown)}")
    arguments.files += later_files
    if not arguments.files and (sys.stdin is None or sys.stdin.isatty()):
        parser.error("name a file, or pipe posts in")
    arguments.files = arguments.files or ["-"]
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # Its threads would only slow the start down.
    gc.set_threshold(100_000)  # Imports and batches allocate many objects, and hardly any is in a cycle.
    # A thread that decompresses or classifies needs the GIL often but briefly, so it should get it quickly.
    sys.setswitchinterval(0.0001)
    try:
        code = import_module(f"tweetlang.cli.{arguments.command}").run(arguments)
        sys.stdout.flush()
    except TweetlangError as error:
        say(f"tweetlang: {error}")
        return _FAILED
    except KeyboardInterrupt:
        return _INTERRUPTED
    except OSError as error:
        if not error.filename:  # Python flushes standard output as it exits, which would fail a second time.
            os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        if isinstance(error, BrokenPipeError):  # The reader has seen enough, as `head` does.
            return 0
        say(f"tweetlang: Cannot write to {error.filename or 'the output'}: {error.strerror or error}.")
        return _FAILED
    return code or 0
