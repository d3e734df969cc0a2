"""Find the files that a path, folder or glob names.

Hidden files are left out, and so are the runs, pins and reviews in a working folder, which quote posts.
"""

import errno
import glob
import os
import re
import stat
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path, PurePath

from tweetlang.output.phrases import printable
from tweetlang.runtime.errors import TweetlangError

Source = str | Path | Sequence[str | Path]
PassOver = Callable[[str], None]

_STORE = "mlflow.db"
_BESIDE_THE_STORE = re.compile(r"mlflow\.db.*|mlruns|production|pins|reviews\.jsonl|tweetlang-report\.html")


def find_files(source: Source, pass_over: PassOver = lambda _: None) -> list[Path]:
    """Return the files that a path, folder or glob names, or that a list of those names.

    A path that exists is never treated as a glob. Links are followed. `pass_over` is called with a message
    for each thing in a folder or glob that cannot be opened.
    """
    return sorted({file for entry in entries_of(source) for file in _files_of(entry, pass_over)})


def is_needed_first(name: str) -> bool:
    """Tell whether this is the part of a Twitter archive that completes the long tweets of the others."""
    return PurePath(name).name.startswith("note-tweet")


def entries_of(source: Source) -> list[str]:
    """Return a source as a list of strings."""
    entries = [source] if isinstance(source, str | Path) else source
    if not entries:
        raise TweetlangError("No file was named.")
    return [str(entry) for entry in entries]


def is_hidden(path: PurePath) -> bool:
    """Tell whether this file belongs to an operating system or editor, and not to the user."""
    return any(part.startswith((".", "~$", "__MACOSX")) and part != ".." for part in path.parts)


def holds_verdicts(path: Path) -> bool:
    """Tell whether this is a file of reviews, whole or damaged."""
    if not (os.access(path, os.R_OK) and path.is_file()):
        return False
    with path.open("rb") as file:
        start = file.read(4096)
    return all(b'"%s":' % field in start for field in (b"format", b"queue", b"answer"))


def _files_of(entry: str, pass_over: PassOver) -> list[Path]:
    expanded = os.path.expanduser(entry)  # noqa: PTH111 (Path.expanduser raises on an unknown user)
    exists = os.path.exists(expanded)  # noqa: PTH110 (Path.exists raises on an overlong name)
    matches = [expanded] if exists else glob.glob(expanded, recursive=True)  # noqa: PTH207 (may be absolute)
    problems = [] if exists else list(_closed_folders(Path(expanded)))
    if not (matches or problems):
        raise TweetlangError(f"No file or folder matches '{entry}'.")
    walk = _Walk(problems.append)
    wanted = [path for path in map(Path, sorted(matches)) if exists or not _is_our_own(path)]
    files = [file for path in wanted for file in walk.files_of(path)]
    if not files:
        raise TweetlangError(printable(f"There are no files in '{entry}'. {'; '.join(problems[:3])}".strip()))
    for problem in dict.fromkeys(problems):
        pass_over(problem)
    return files


def _closed_folders(pattern: Path) -> Iterator[str]:
    """Yield a message for each folder that a glob skips silently because it may not be read."""
    for parent in pattern.parents:
        for folder in map(Path, glob.glob(str(parent), recursive=True)):  # noqa: PTH207
            is_searched = parent == pattern.parent or glob.escape(str(parent)) != str(parent)
            if is_searched and folder.is_dir() and not os.access(folder, os.R_OK | os.X_OK):
                yield f"{folder}: {os.strerror(errno.EACCES)}"


class _Walk:
    """Lists the files in folders, and visits each folder once, however many links lead to it."""

    def __init__(self, pass_over: PassOver) -> None:
        self._pass_over = pass_over
        self._folders: set[Path] = set()

    def files_of(self, path: Path, is_inside: bool = False) -> Iterator[Path]:
        try:
            mode = path.stat().st_mode
            if stat.S_ISDIR(mode):
                yield from self._files_inside(path)
            elif stat.S_ISREG(mode) or not is_inside:
                yield path
            else:
                self._pass_over(f"{path}: it is not a regular file")
        except OSError as error:
            is_dangling = isinstance(error, FileNotFoundError)
            self._pass_over(f"{path}: {'it is a link that leads nowhere' if is_dangling else error.strerror}")

    def _files_inside(self, folder: Path) -> Iterator[Path]:
        if (real := folder.resolve()) in self._folders:
            return
        self._folders.add(real)
        for path in sorted(folder.iterdir(), key=lambda path: (path.is_symlink(), path)):
            name = Path(path.name)
            if not (is_hidden(name) or _is_our_own(name, folder)):
                yield from self.files_of(path, is_inside=True)


def _is_our_own(path: Path, root: Path = Path()) -> bool:
    """Tell whether a path below `root` is one of a working folder's runs, pins or reviews."""
    if path.suffix == ".jsonl" and holds_verdicts(root / path):
        return True
    steps = (root / step for step in (path, *path.parents[:-1]))
    return any(_is_named_as_ours(step) and step.with_name(_STORE).exists() for step in steps)


def _is_named_as_ours(path: Path) -> bool:
    """Tell whether tweetlang uses this name. A named pin is known by its card, since `production-logs` may be
    the user's.
    """
    if path.name.startswith("production-"):
        return os.path.exists(path / "card.json")  # noqa: PTH110 (Path.exists raises on a closed folder)
    return bool(_BESIDE_THE_STORE.fullmatch(path.name))
