"""From what the user typed to the files that it names."""

import glob
import os
import re
from collections.abc import Sequence
from pathlib import Path, PurePath

from tweetlang.errors import TweetlangError

Source = str | Path | Sequence[str | Path]

_STORE = "mlflow.db"
_BESIDE_THE_STORE = re.compile(r"mlflow\.db.*|mlruns|production|pins|reviews\.jsonl|tweetlang-report\.html")


def find_files(source: Source) -> list[Path]:
    """The files that a path, folder or glob names, or a list of those. An existing path is never a glob."""
    return sorted({file for entry in entries_of(source) for file in _files_of(entry)})


def entries_of(source: Source) -> list[str]:
    entries = [source] if isinstance(source, str | Path) else source
    if not entries:
        raise TweetlangError("No file was named.")
    return [str(entry) for entry in entries]


def is_hidden(path: PurePath) -> bool:
    """Whether this is housekeeping of an operating system or editor rather than one of the user's files."""
    return any(part.startswith((".", "~$", "__MACOSX")) and part != ".." for part in path.parts)


def _files_of(entry: str) -> list[Path]:
    expanded = os.path.expanduser(entry)  # noqa: PTH111 (Path.expanduser raises on an unknown user)
    exists = os.path.exists(expanded)  # noqa: PTH110 (Path.exists raises on an overlong name)
    matches = [expanded] if exists else glob.glob(expanded, recursive=True)  # noqa: PTH207 (may be absolute)
    if not matches:
        raise TweetlangError(f"No file or folder matches '{entry}'.")
    wanted = [path for path in map(Path, matches) if exists or not _is_our_own(path)]
    files = [file for path in wanted for file in _files_under(path)]
    if not files:
        raise TweetlangError(f"There are no files in '{entry}'.")
    return files


def _files_under(path: Path) -> list[Path]:
    if not path.is_dir():
        return [path]
    found = (file for file in path.rglob("*") if not is_hidden(file.relative_to(path)) and file.is_file())
    return [file for file in found if not _is_our_own(file.relative_to(path), path)]


def _is_our_own(path: Path, root: Path = Path()) -> bool:
    """Whether a path below `root` is among a working folder's runs, pins and reviews, which quote posts."""
    steps = (root / step for step in (path, *path.parents[:-1]))
    return any(_BESIDE_THE_STORE.fullmatch(step.name) and step.with_name(_STORE).exists() for step in steps)
