"""The judges: sources of a second opinion on which language a post is in.

In each round of training, a run asks its judge about the posts that the model is least sure of. A judge is a
field of the posts, a function of the user's, or a language model (see `llm_judge`).

A judge only fetches answers. `judge_answers` interprets them, and `trust` decides how far to believe them.
"""

import importlib
import os
import re
import runpy
import sys
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Protocol

import msgspec
import numpy as np
import polars as pl
from filelock import FileLock
from numpy.typing import NDArray

from tweetlang.method.judge_answers import canonical, is_doubtful
from tweetlang.method.judge_errors import JudgeError
from tweetlang.method.judge_identity import identity_of
from tweetlang.runtime.cache import digest
from tweetlang.runtime.errors import TweetlangError
from tweetlang.settings import LLM, MODEL, LlmSettings

FORMAT = 1  # The version of the file of saved answers.
FOLDER = Path(".tweetlang/judges")
BATCH = 20  # Texts go to a function this many at a time, so that a failure loses little work.

Function = Callable[[list[str]], Sequence[object]]

# Matches `path/file.py:name` or `package.module:name`.
_FUNCTION = re.compile(r"(?P<place>.+\.py|[\w.]+):(?P<name>\w+)")


class Judge(Protocol):
    """Anything that can be asked which languages some posts are in."""

    description: str  # A phrase for the log.
    identity: str | None  # It changes whenever the answers might. None means that this cannot be told.
    tokens: int  # A language model's usage so far, and 0 for other judges.

    def ask(self, rows: NDArray[np.int64], texts: list[str]) -> list[object]:
        """Return an answer for each post, as the judge gave it. `rows` are the posts' positions."""

    def known(self, rows: NDArray[np.int64], texts: list[str]) -> list[object]:
        """Return the answers that cost nothing to get, with None for the other posts."""


@dataclass
class FieldJudge:
    """Answers from a field of the posts. Only the values of the posts that are asked about reach training."""

    values: pl.Series
    description: str
    identity: str | None = "field"  # The field is a part of the data, which has its own fingerprint.
    tokens: int = 0

    def ask(self, rows: NDArray[np.int64], texts: list[str]) -> list[object]:
        """Return the field's values for these posts."""
        return self.values.gather(rows).to_list()

    known = ask


class _SavedAnswer(msgspec.Struct):
    """One line of the file of saved answers."""

    format: int
    post: str  # A hash of the post's text.
    language: str | None


class FunctionJudge:
    """Answers by calling a function, and saves the answers so that no post is paid for twice.

    The file is named after `identity`, a fingerprint of the function. Without one, nothing is saved. An
    answer that is None or names no language is never saved, since it may come from an outage.
    """

    def __init__(self, function: Function, name: str, identity: str | None, folder: Path = FOLDER) -> None:
        self._function, self._name, self.identity = function, name, identity
        self._answers: dict[str, str] = {}  # Keyed by the hash of the post's text.
        self.tokens = 0
        # Make the function's name safe to use in a file name.
        plain = re.sub(r"\W+", "-", name).strip("-")[-60:]
        self.path = folder / f"{plain}-{identity[:12]}.jsonl" if identity else None
        fate = f"saved in {self.path}" if self.path else "not saved, as its configuration cannot be read"
        self.description = f"{name}, whose answers are {fate}"

    def known(self, rows: NDArray[np.int64], texts: list[str]) -> list[object]:
        """Return the saved answers, including any that another process has added, or None for a post."""
        self._read()
        return [self._answers.get(digest(text)) for text in texts]

    def ask(self, rows: NDArray[np.int64], texts: list[str]) -> list[object]:
        """Return the saved answers, and call the function for the other posts."""
        if self.path is None:
            return self._ask(rows, texts)
        try:
            self.path.parent.mkdir(parents=True, exist_ok=True)
            with FileLock(self.path.with_suffix(".lock")):  # The jobs of a sweep ask about the same posts.
                return self._ask(rows, texts)
        except OSError as error:
            problem = f"Cannot save the judge's answers in {self.path}"
            raise TweetlangError(f"{problem}: {error.strerror}.") from None

    def _ask(self, rows: NDArray[np.int64], texts: list[str]) -> list[object]:
        """Call the function in batches on the distinct texts without an answer, saving after each batch."""
        answers = dict(zip(texts, self.known(rows, texts), strict=True))
        missing = [text for text, answer in answers.items() if answer is None]
        for start in range(0, len(missing), BATCH):
            batch = missing[start : start + BATCH]
            answers.update(zip(batch, given := self._call(batch), strict=True))
            read = zip(batch, map(canonical, given), strict=True)
            self._save({digest(text): answer for text, answer in read if answer and not is_doubtful(answer)})
        return [answers[text] for text in texts]

    def _call(self, texts: list[str]) -> list[object]:
        """Call the function once, and check that it gave one answer for each text."""
        saved = len(self._answers) if self.path else 0
        advice = f"Its {saved:,} answers so far are saved: run again to carry on." if saved else ""
        try:
            given = self._function(list(texts))
            given = [None] * len(texts) if given is None else given
            answers: list[object] = [given] if isinstance(given, str) else [*given]
        except (Exception, SystemExit) as error:
            problem = f"The judge {self._name} failed with {type(error).__name__}"
            raise JudgeError(problem, str(error), advice) from error
        if len(answers) != len(texts):
            problem = f"The judge {self._name} gave a list of {len(answers)} for {len(texts)} texts"
            raise JudgeError(problem, advice=advice)
        return answers

    def _save(self, answers: dict[str, str]) -> None:
        """Remember the answers, and append them to the file."""
        self._answers |= answers
        if self.path:
            with self.path.open("ab", buffering=0) as file:
                # Each line starts with its newline, in case a crash cut the one before it short.
                lines = (msgspec.json.encode(_SavedAnswer(FORMAT, *each)) for each in answers.items())
                file.writelines(b"\n" + line for line in lines)
                os.fsync(file.fileno())

    def _read(self) -> None:
        """Load the file of saved answers, skipping any damaged line."""
        for line in self.path.read_bytes().splitlines() if self.path and self.path.exists() else ():
            with suppress(msgspec.DecodeError):
                answer = msgspec.json.decode(line, type=_SavedAnswer)
                if answer.format > FORMAT:
                    raise TweetlangError(f"{self.path} is in format {answer.format}: upgrade tweetlang.")
                if answer.language:
                    self._answers[answer.post] = answer.language


def choose_judge(
    named: str | Function | None, of_field: Callable[[str], Judge], llm: LlmSettings
) -> Judge | None:
    """Return the judge that `relabel.judge` or ``train(judge=)`` names, or None if there is none.

    `of_field` makes the judge for the name of a field.
    """
    if callable(named):
        name = getattr(named, "__qualname__", type(named).__qualname__)
        return FunctionJudge(named, name, identity_of(named))
    if not isinstance(named, str | None):
        raise TweetlangError(f"judge= takes a column's name or a function, not {type(named).__name__}.")
    if fields := judging_fields(named):
        return of_field(*fields)
    if not named or named == MODEL:
        return None
    if named == LLM:
        from tweetlang.method.llm_judge import LlmJudge

        return LlmJudge(llm)
    function = load_function(named)
    return FunctionJudge(function, named, identity_of(function, _source_of(named)))


def judging_fields(named: object) -> tuple[str, ...]:
    """Return the fields that must be read from each post for this judge: one, or none."""
    if not isinstance(named, str) or named in ("", MODEL, LLM) or _FUNCTION.fullmatch(named):
        return ()
    return (named,)


def load_function(named: str, key: str = "relabel.judge") -> Function:
    """Load the function that ``file.py:name`` or ``package.module:name`` names. Errors mention `key`."""
    place, name = named.rsplit(":", 1)
    try:
        if place.endswith(".py"):
            folder = str(Path(place).expanduser().absolute().parent)
            sys.path += [folder] * (folder not in sys.path)  # As a script can, it may import its neighbours.
            names = runpy.run_path(str(Path(place).expanduser()), run_name="<judge>")
        else:
            names = vars(importlib.import_module(place))
    except (Exception, SystemExit) as error:
        raise JudgeError(f"{key}={named} cannot be loaded: {type(error).__name__}", str(error)) from error
    if not callable(names.get(name)):
        raise TweetlangError(f"{key}={named}: {place} has no function {name}.")
    return names[name]


def _source_of(named: str) -> bytes | None:
    """Return the content of the file from which `load_function` loaded a function."""
    place = named.rsplit(":", 1)[0]
    path = place if place.endswith(".py") else getattr(sys.modules[place], "__file__", None) or ""
    return Path(path).expanduser().read_bytes() if path.endswith(".py") else None
