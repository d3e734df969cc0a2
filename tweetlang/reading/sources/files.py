"""Find the files that a path, folder or glob names.

Hidden files are left out. So is tweetlang's own output in a working folder (MLflow's runs, pinned models and
files of reviews), because it quotes posts that must not be read a second time.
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
# A function that is told, in a message for the user, of each thing that is skipped.
PassOver = Callable[[str], None]

# The names of tweetlang's own output. They count only in a folder that holds `mlflow.db`.
_BESIDE_THE_STORE = re.compile(r"mlflow\.db.*|mlruns|production|pins|reviews\.jsonl|tweetlang-report\.html")


def find_files(source: Source, pass_over: PassOver = lambda _: None) -> list[Path]:
    """Return the files named by a path, folder or glob, or by a list of such sources.

    A path that exists is never treated as a glob. Links are followed. `pass_over` is called with a message
    for each thing in a folder or glob that cannot be opened.
    """
    return sorted({file for entry in entries_of(source) for file in _files_of(entry, pass_over)})


def reading_order(path: str | Path) -> tuple[bool, str | Path]:
    """Return a sort key that puts first a Twitter archive's long tweets, which its other files need."""
    return not PurePath(path).name.startswith("note-tweet"), path


def entries_of(source: Source) -> list[str]:
    """Return a source as a list of strings."""
    if not (entries := [source] if isinstance(source, str | Path) else source):
        raise TweetlangError("No file was named.")
    return [str(entry) for entry in entries]


def is_hidden(path: PurePath) -> bool:
    """Tell whether this file belongs to an operating system or editor, and not to the user."""
    return any(part.startswith((".", "~$", "__MACOSX")) and part != ".." for part in path.parts)


def holds_verdicts(path: Path) -> bool:
    """Tell whether this is a file of the user's answers from the review page, whole or damaged."""
    if not (os.access(path, os.R_OK) and path.is_file()):
        return False
    with path.open("rb") as file:
        start = file.read(4096)
    return all(b'"%s":' % field in start for field in (b"format", b"queue", b"answer"))


def _files_of(entry: str, pass_over: PassOver) -> list[Path]:
    """Return the files that one path, folder or glob names. It is an error if there are none."""
    expanded = os.path.expanduser(entry)  # noqa: PTH111 (Path.expanduser raises on an unknown user)
    exists = os.path.exists(expanded)  # noqa: PTH110 (Path.exists raises on an overlong name)
    matches = [expanded] if exists else glob.glob(expanded, recursive=True)  # noqa: PTH207 (may be absolute)
    problems = [] if exists else list(_closed_folders(Path(expanded)))
    if not (matches or problems):
        raise TweetlangError(f"No file or folder matches '{entry}'.")
    visited = set[Path]()
    wanted = [path for path in map(Path, sorted(matches)) if exists or not _is_our_own(path)]
    files = [file for path in wanted for file in _walk(path, visited, problems)]
    if not files:
        raise TweetlangError(printable(f"There are no files in '{entry}'. {'; '.join(problems[:3])}".strip()))
    for problem in dict.fromkeys(problems):
        pass_over(problem)
    return files


def _closed_folders(pattern: Path) -> Iterator[str]:
    """Yield a message for each folder that a glob skips silently because it may not be read."""
    for parent in pattern.parents:
        for folder in map(Path, glob.glob(str(parent), recursive=True)):  # noqa: PTH207
            # The glob lists a folder if it is the pattern's last one, or if its path has a wildcard.
            is_searched = parent == pattern.parent or glob.escape(str(parent)) != str(parent)
            if is_searched and folder.is_dir() and not os.access(folder, os.R_OK | os.X_OK):
                yield f"{folder}: {os.strerror(errno.EACCES)}"


def _walk(path: Path, visited: set[Path], problems: list[str], is_inside: bool = False) -> Iterator[Path]:
    """Yield the files at or below a path. Each folder is visited once, however many links lead to it."""
    try:
        mode = path.stat().st_mode
        if stat.S_ISREG(mode) or not (is_inside or stat.S_ISDIR(mode)):  # The user may name a pipe.
            yield path
        elif not stat.S_ISDIR(mode):
            problems.append(f"{path}: it is not a regular file")
        elif path.resolve() not in visited:
            visited.add(path.resolve())
            for child in sorted(path.iterdir(), key=lambda child: (child.is_symlink(), child)):
                if not (is_hidden(name := Path(child.name)) or _is_our_own(name, path)):
                    yield from _walk(child, visited, problems, is_inside=True)
    except OSError as error:
        is_dangling = isinstance(error, FileNotFoundError)
        problems.append(f"{path}: {'it is a link that leads nowhere' if is_dangling else error.strerror}")


def _is_our_own(path: Path, root: Path = Path()) -> bool:
    """Tell whether a path below `root` is a file of reviews, or our own output beside MLflow's database."""
    if path.suffix == ".jsonl" and holds_verdicts(root / path):
        return True
    # Check the path itself, and each folder between it and `root`.
    steps = (root / step for step in (path, *path.parents[:-1]))
    return any(_is_named_as_ours(step) and step.with_name("mlflow.db").exists() for step in steps)


def _is_named_as_ours(path: Path) -> bool:
    """Tell whether tweetlang gives this name to its output.

    A folder `production-NAME` counts only if it holds a model's card, since `production-logs` may be the
    user's.
    """
    if path.name.startswith("production-"):
        return os.path.exists(path / "card.json")  # noqa: PTH110 (Path.exists raises on a closed folder)
    return bool(_BESIDE_THE_STORE.fullmatch(path.name))
