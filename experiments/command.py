"""Run the `main` function of a `python -m experiments.NAME` command, and report how it ended.

A failure that the input or the machine caused is printed as one line, with exit code 1. Only a bug gets a
traceback. SIGTERM is treated like Ctrl-C, so that both close the open MLflow runs on their way out.
"""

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
    """Call `main` and exit. Expected errors and interrupts get no traceback."""
    gc.set_threshold(50_000)  # importing MLflow makes a million long-lived objects; scan them less often
    _unwind_on_signals()
    try:
        code = main()
        sys.stdout.flush()
    except BrokenPipeError:  # the reader, such as `head`, has gone; the flush at exit must not fail again
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        code = 128 + signal.SIGPIPE
    except (Exception, KeyboardInterrupt) as error:
        # A library may have turned the interrupt into another kind of error.
        if received_signals or isinstance(error, KeyboardInterrupt):
            say("Stopped.")
            code = 128 + (received_signals[0] if received_signals else signal.SIGINT)
        elif is_expected(error):
            say(f"error: {describe(error)}")
            code = 1
        else:
            raise
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, signal.SIG_DFL)
    gc.freeze()  # so that the exit does not wait for a last garbage collection
    sys.exit(code)


def stop_if_interrupted() -> None:
    """Raise an interrupt that was lost. Python drops one that arrives in a C callback, as in Numba."""
    if received_signals:
        raise KeyboardInterrupt


def say(line: str) -> None:
    """Write a line to standard error in a single call, so that parallel jobs do not interleave."""
    sys.stderr.write(f"{line}\n")
    sys.stderr.flush()


def is_expected(error: BaseException) -> bool:
    """Tell whether the input or the machine caused the error, as opposed to a bug."""
    return isinstance(error, TweetlangError | OSError) or _is_from_store(error)


def describe(error: BaseException, to_store: bool = False) -> str:
    """Describe an error on one line, without any password.

    Set `to_store` if the text will be saved. It then omits the message of an exception that the user's own
    labelling function or language model raised, since that may hold an API key.
    """
    if isinstance(error, TweetlangError):
        text = getattr(error, "stored", str(error)) if to_store else str(error)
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
    """Return the message of the underlying database or socket error."""
    cause: BaseException | None = error
    while cause and not (isinstance(cause, sqlite3.Error) or getattr(cause, "strerror", None)):
        cause = cause.__cause__ or cause.__context__
    return getattr(cause, "strerror", None) or str(cause or error).strip().partition("\n")[0]


def without_password(text: str) -> str:
    """Replace the password in any URL by asterisks."""
    return _PASSWORD.sub(r"\1***@", text)


def _is_from_store(error: BaseException) -> bool:
    """Tell whether the error came from MLflow, or from a database or HTTP library under it."""
    return isinstance(error, sqlite3.Error) or type(error).__module__.split(".")[0] in _STORE_LIBRARIES


def _unwind_on_signals() -> None:
    """Make SIGINT and SIGTERM raise KeyboardInterrupt, and remember that they arrived."""

    def interrupt(number: int, _: object) -> NoReturn:
        received_signals.append(number)
        raise KeyboardInterrupt

    def report_unless_interrupt(event: "sys.UnraisableHookArgs") -> None:
        if event.exc_type is not KeyboardInterrupt:
            sys.__unraisablehook__(event)

    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, interrupt)
    sys.unraisablehook = report_unless_interrupt
