"""Who answers a round's questions: a field of the posts, or a function of the user's."""

from __future__ import annotations

import importlib
import os
import re
import runpy
import sys
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any, Protocol

import msgspec
import numpy as np
import polars as pl
from filelock import FileLock
from numpy.typing import NDArray

from tweetlang.languages import UNKNOWN, normalise
from tweetlang.runtime.cache import digest
from tweetlang.runtime.errors import TweetlangError
from tweetlang.settings import MODEL

FORMAT = 1
FOLDER = Path(".tweetlang/judges")
BATCH = 20  # texts for one call of a function: a failure loses only that call's work

Function = Callable[[list[str]], Sequence[str | None]]

_FUNCTION = re.compile(r"(?P<place>.+\.py|[\w.]+):(?P<name>\w+)")
_NO_ANSWER = ("", "nan", "none", "<na>", UNKNOWN, "zxx", "mul")


class Judge(Protocol):
    description: str

    def ask(self, rows: NDArray[np.int64], texts: list[str]) -> list[str | None]:
        """For each post a normalised code, `not-` and a code, or None."""


@dataclass
class FieldJudge:
    """Stands in for a person. Only the values of the posts that are asked about are looked at."""

    values: pl.Series
    description: str

    def ask(self, rows: NDArray[np.int64], texts: list[str]) -> list[str | None]:
        written = self.values.gather(rows)
        answers = [normalise(each) for each in written]
        odd = [
            each for each in written if str(each).strip().lower() not in _NO_ANSWER and not normalise(each)
        ]
        if len(odd) > len(answers) / 2:
            raise TweetlangError(
                f"The judge, {self.description}, holds {odd[0]!r:.40}, which names no language. "
                "Write codes, such as gl and not-gl."
            )
        return answers


class _Answer(msgspec.Struct):
    format: int
    post: str  # a hash of its text
    language: str | None


class FunctionJudge:
    """Keeps the answers in a file, by the function's name, so that no post is paid for twice."""

    def __init__(self, function: Function, name: str | None = None, folder: Path = FOLDER) -> None:
        self._function, self._name = function, name or name_of(function)
        plain = re.sub(r"\W+", "-", self._name).strip("-")[-60:]
        self.path = folder / f"{plain}-{digest(self._name)[:8]}.jsonl"
        self.description = f"the function {self._name}, whose answers are kept in {self.path}"

    def ask(self, rows: NDArray[np.int64], texts: list[str]) -> list[str | None]:
        posts = {text: digest(text) for text in texts}
        try:
            self.path.parent.mkdir(parents=True, exist_ok=True)
            with FileLock(self.path.with_suffix(".lock")):  # the jobs of a sweep ask about the same posts
                known = self._read()
                missing = [text for text, post in posts.items() if post not in known]
                for start in range(0, len(missing), BATCH):
                    self._ask(missing[start : start + BATCH], known)
        except OSError as error:
            raise TweetlangError(
                f"Cannot keep the judge's answers in {self.path}: {error.strerror}."
            ) from None
        return [known[posts[text]] for text in texts]

    def _ask(self, texts: list[str], known: dict[str, str | None]) -> None:
        """Every usable answer is on disk before any fault is reported."""
        fault = None
        with self.path.open("ab", buffering=0) as file:  # a line starts with its newline, as one may be torn
            try:
                given = self._function(list(texts))
                answers = [given] if given is None or isinstance(given, str) else list(given)
            except Exception as error:
                raise self._failure(f"failed with {type(error).__name__}: {error}", known) from error
            if len(answers) != len(texts):
                raise self._failure(f"gave a list of {len(answers)} for {len(texts)} texts", known)
            for text, answer in zip(texts, answers, strict=True):
                language = normalise(answer) if isinstance(answer, str) else None
                if language is None and str(answer).strip().lower() not in _NO_ANSWER:
                    fault = f"answered {answer!r:.60}, which is neither a language nor None"
                    continue
                file.write(b"\n" + msgspec.json.encode(_Answer(FORMAT, digest(text), language)))
                known[digest(text)] = language
            os.fsync(file.fileno())
        if fault:
            raise self._failure(fault, known)

    def _failure(self, what: str, known: dict[str, str | None]) -> TweetlangError:
        return TweetlangError(
            f"The judge {self._name} {what.rstrip('.')}. "
            f"Its {len(known):,} answers so far are kept in {self.path}: run again to carry on."
        )

    def _read(self) -> dict[str, str | None]:
        known = {}
        for line in self.path.read_bytes().splitlines() if self.path.exists() else ():
            with suppress(msgspec.DecodeError):
                answer = msgspec.json.decode(line, type=_Answer)
                if answer.format > FORMAT:
                    raise TweetlangError(f"{self.path} is in format {answer.format}: upgrade tweetlang.")
                known[answer.post] = answer.language
        return known


def name_of(function: Any) -> str:
    """A name that is the same in every process.

    A lambda is known by its code. Strings that a function closes over or that its object holds, such as a
    model's name or a prompt, are a part of the name.
    """
    if isinstance(function, partial):
        return f"{name_of(function.func)}-{digest(function.args, function.keywords)[:8]}"
    named = function if hasattr(function, "__qualname__") else type(function)
    name = f"{getattr(named, '__module__', None) or 'builtins'}:{named.__qualname__}"
    held = [*(cell.cell_contents for cell in getattr(function, "__closure__", None) or ())]
    held += [*getattr(getattr(function, "__self__", function), "__dict__", {}).values()]
    marks: list[Any] = [each for each in held if isinstance(each, str)]
    if named.__name__ == "<lambda>":
        code = named.__code__
        marks += [code.co_code, code.co_names, [getattr(each, "co_consts", each) for each in code.co_consts]]
    return f"{name}-{digest(marks)[:8]}" if marks else name


def choose_judge(named: str | Function | None, of_field: Callable[[str], Judge]) -> Judge | None:
    """Nobody, a function, the one that `file.py:name` names, or else what `of_field` makes of the name."""
    if callable(named):
        return FunctionJudge(named)
    if fields := judging_fields(named):
        return of_field(*fields)
    if not isinstance(named, str | None):
        raise TweetlangError(f"judge= takes a column's name or a function, not {type(named).__name__}.")
    return FunctionJudge(load_function(named), named) if named and named != MODEL else None


def judging_fields(named: object) -> tuple[str, ...]:
    """What must be read of each post for this judge: one field, or none."""
    if not isinstance(named, str) or named in ("", MODEL) or _FUNCTION.fullmatch(named):
        return ()
    return (named,)


def load_function(judge: str) -> Function:
    """The function that `file.py:name` or `package.module:name` names."""
    place, name = judge.rsplit(":", 1)
    try:
        if place.endswith(".py"):
            folder = str(Path(place).expanduser().absolute().parent)
            sys.path += [folder] * (folder not in sys.path)  # as for a script, which imports its neighbours
            names = runpy.run_path(str(Path(place).expanduser()))
        else:
            names = vars(importlib.import_module(place))
    except Exception as error:
        raise TweetlangError(
            f"relabel.judge={judge} cannot be loaded: {type(error).__name__}: {error}"
        ) from error
    if not callable(names.get(name)):
        raise TweetlangError(f"relabel.judge={judge}: {place} has no function {name}.")
    return names[name]
