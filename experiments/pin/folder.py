"""`./production` and `./pins`. Both hold plain folders, so they can be moved, copied and shipped."""

from __future__ import annotations

import ctypes
import os
import shutil
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from hashlib import sha256
from pathlib import Path

from filelock import FileLock

from experiments.pin.card import CARD_FILE, Card
from tweetlang.errors import TweetlangError

PRODUCTION, PINS = Path("production"), Path("pins")
MODEL_FILE, CONFIG_FILE = "model.npz", "config.yaml"
FILES = (MODEL_FILE, CONFIG_FILE, CARD_FILE)

ROLLBACK_UNDER_WAY = PINS / ".rollback"  # the number that an unfinished rollback was heading for
_STAGING = PINS / ".staging"
_INCOMING, _KEPT = _STAGING / "production", _STAGING / "kept"
_FINDER_FILE = ".DS_Store"


@dataclass
class Pin:
    folder: Path
    card: Card

    def files(self) -> dict[str, bytes]:
        return {name: (self.folder / name).read_bytes() for name in FILES}

    def has_files(self) -> bool:
        return all((self.folder / name).is_file() for name in FILES)

    def is_whole(self) -> bool:
        """Whether its model is the one that its card describes."""
        return self.has_files() and sha256(self.files()[MODEL_FILE]).hexdigest() == self.card.model_sha256


def in_production() -> Pin | None:
    card = Card.read(PRODUCTION)
    return Pin(PRODUCTION, card) if card else None


def kept_pins() -> dict[int, Pin]:
    cards = {number: Card.read(PINS / str(number)) for number in _numbers()}
    return {number: Pin(PINS / str(number), card) for number, card in cards.items() if card}


def number_of(card: Card) -> int | None:
    return max((number for number, pin in kept_pins().items() if pin.card == card), default=None)


@contextmanager
def pinning() -> Iterator[None]:
    """One pin at a time. The system frees the lock of a process that is killed."""
    _check_ours()
    PINS.mkdir(exist_ok=True)
    with FileLock(PINS / ".lock"):
        shutil.rmtree(_STAGING, ignore_errors=True)
        if (current := in_production()) and current.has_files():
            keep(current.files())  # it may have been edited, or brought from elsewhere
        yield


def stage(files: dict[str, bytes]) -> Path:
    """Write all that the switch and `keep` need, so that neither needs room on the disk."""
    try:
        _write(_INCOMING, files)
        _write(_KEPT, files)
    except OSError:
        shutil.rmtree(_STAGING, ignore_errors=True)
        raise
    return _INCOMING


def switch() -> None:
    """Make the staged folder `./production` in one step. The old one stays a while, for its readers."""
    if not PRODUCTION.exists():
        _INCOMING.rename(PRODUCTION)
    elif not _exchange(_INCOMING, PRODUCTION):
        for name in FILES:  # NFS cannot swap folders; each file is still replaced in one step, the card last
            (_INCOMING / name).replace(PRODUCTION / name)


def keep(files: dict[str, bytes]) -> int:
    """The number of the pin in `./pins` that holds these files, which is added if there is none."""
    for number in reversed(_numbers()):
        if holds(PINS / str(number), files):
            shutil.rmtree(_KEPT, ignore_errors=True)
            return number
    if not _KEPT.exists():
        _write(_KEPT, files)
    number = max(_numbers(), default=0) + 1
    _KEPT.rename(PINS / str(number))
    return number


def holds(folder: Path, files: dict[str, bytes]) -> bool:
    paths = [folder / name for name in reversed(FILES)]
    return all(path.is_file() and path.read_bytes() == files[path.name] for path in paths)


def _check_ours() -> None:
    if not os.path.lexists(PRODUCTION):
        return
    if PRODUCTION.is_symlink() or not PRODUCTION.is_dir():
        raise TweetlangError(
            "./production is a link or a file, which no pin made. Move it away, and pin again."
        )
    names = {path.name for path in PRODUCTION.iterdir()} - {_FINDER_FILE}
    if foreign := sorted(names - set(FILES) if in_production() else names):
        raise TweetlangError(
            f"./production holds {', '.join(foreign[:3])}, which no pin put there. Move it and pin again."
        )


def _numbers() -> list[int]:
    return sorted(int(path.name) for path in PINS.glob("*") if path.name.isdecimal())


def _write(folder: Path, files: dict[str, bytes]) -> None:
    folder.mkdir(parents=True)
    for name, content in files.items():
        with (folder / name).open("wb") as file:
            file.write(content)
            file.flush()
            os.fsync(file.fileno())


def _exchange(first: Path, second: Path) -> bool:
    """Swap two folders in one system call, which Python does not wrap. False if it was not done."""
    libc, swap, working_folder = ctypes.CDLL(None), 2, -100
    if sys.platform == "darwin":
        return libc.renamex_np(bytes(first), bytes(second), swap) == 0
    rename = getattr(libc, "renameat2", None)
    return (
        rename is not None and rename(working_folder, bytes(first), working_folder, bytes(second), swap) == 0
    )
