"""The wrapper of every `python -m experiments.X`: a failure is one line and an exit code."""

from __future__ import annotations

import gc
import os
import re
import signal
import sqlite3
import sys
from collections.abc import Callable
from typing import NoReturn

from tweetlang.output.phrases import printable
from tweetlang.runtime.errors import TweetlangError

_STORE_LIBRARIES = {"mlflow", "sqlalchemy", "alembic", "requests", "urllib3"}
_PASSWORD = re.compile(r"(://[^/:@\s]*:)[^/\s]*@")

received_signals: list[int] = []


def run_command(main: Callable[[], int | None]) -> NoReturn:
    gc.set_threshold(50_000)  # MLflow's imports make a million lasting objects, not worth scanning often
    _unwind_on_signals()
    try:
        code = main()
        sys.stdout.flush()
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        code = 128 + signal.SIGPIPE
    except (Exception, KeyboardInterrupt) as error:
        if received_signals or isinstance(
            error, KeyboardInterrupt
        ):  # a library may have made it another error
            say("Stopped.")
            code = 128 + (received_signals[0] if received_signals else signal.SIGINT)
        elif is_expected(error):
            say(f"error: {describe(error)}")
            code = 1
        else:
            raise
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, signal.SIG_DFL)
    gc.freeze()
    sys.exit(code)


def stop_if_interrupted() -> None:
    """Python drops an interrupt that lands in a callback from C, and Numba's compiler makes many."""
    if received_signals:
        raise KeyboardInterrupt


def say(line: str) -> None:
    """Progress and complaints go to standard error, in one write, because jobs may share it."""
    sys.stderr.write(f"{line}\n")
    sys.stderr.flush()


def is_expected(error: BaseException) -> bool:
    """Whether the cause lies with the input or the machine, and is no bug."""
    return isinstance(error, TweetlangError | OSError) or _is_from_store(error)


def describe(error: BaseException) -> str:
    """The cause, on one line."""
    if isinstance(error, TweetlangError):
        text = str(error)
    elif getattr(error, "error_code", None) == "ENDPOINT_NOT_FOUND" and "/logged-models" in str(error):
        text = "The tracking server is older than MLflow 3, and lacks logged models. Upgrade the server."
    elif _is_from_store(error):
        text = f"The MLflow store: {root_cause(error)}"
    elif isinstance(error, OSError):
        text = f"{error.strerror}: {error.filename}" if error.filename else error.strerror or str(error)
    else:
        text = f"{type(error).__name__}: {error}"
    return printable(without_password(" ".join(text.splitlines())))


def root_cause(error: BaseException) -> str:
    """What the database or the socket said, without the libraries' wrappings."""
    cause: BaseException | None = error
    while cause and not (isinstance(cause, sqlite3.Error) or getattr(cause, "strerror", None)):
        cause = cause.__cause__ or cause.__context__
    return getattr(cause, "strerror", None) or str(cause or error).strip().partition("\n")[0]


def without_password(text: str) -> str:
    return _PASSWORD.sub(r"\1***@", text)


def _is_from_store(error: BaseException) -> bool:
    return isinstance(error, sqlite3.Error) or type(error).__module__.split(".")[0] in _STORE_LIBRARIES


def _unwind_on_signals() -> None:
    """Make SIGTERM unwind as Ctrl-C does."""

    def interrupt(number: int, _: object) -> NoReturn:
        received_signals.append(number)
        raise KeyboardInterrupt

    def report_unless_interrupt(event: sys.UnraisableHookArgs) -> None:
        if event.exc_type is not KeyboardInterrupt:
            sys.__unraisablehook__(event)

    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, interrupt)
    sys.unraisablehook = report_unless_interrupt
