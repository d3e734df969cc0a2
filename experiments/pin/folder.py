"""Store production models on disk: the current one in `./production`, and numbered copies in `./pins`.

A *pin* is a run's model that has been promoted to production. It consists of the model, its config and its
model card. The numbered copies, called *kept* pins, are what rollbacks use. A new pin is first written in
full to a staging folder, and then swapped in atomically, so a reader always finds a whole model. A `Place`
holds the folders' paths.
"""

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
from experiments.pin.place import Place
from tweetlang.runtime.errors import TweetlangError

MODEL_FILE, CONFIG_FILE = "model.npz", "config.yaml"
FILES = (MODEL_FILE, CONFIG_FILE, CARD_FILE)

_STAGING = Path(".staging")  # Inside the folder of kept pins.
_INCOMING, _KEPT = _STAGING / "production", _STAGING / "kept"
_FINDER_FILE = ".DS_Store"  # macOS adds it to any folder that is opened.


@dataclass
class Pin:
    """A folder that holds a pin, with the card that was read from it."""

    folder: Path
    card: Card

    def files(self) -> dict[str, bytes]:
        """Read the contents of the pin's files, by their names."""
        return {name: (self.folder / name).read_bytes() for name in FILES}

    def has_files(self) -> bool:
        """Tell whether the model, the config and the card all exist."""
        return all((self.folder / name).is_file() for name in FILES)

    def is_intact(self) -> bool:
        """Tell whether the pin has all its files, and its model matches the card's checksum."""
        return self.has_files() and sha256(self.files()[MODEL_FILE]).hexdigest() == self.card.model_sha256


def in_production(place: Place) -> Pin | None:
    """Return the current pin, or None if there is none with a readable card."""
    card = Card.read(place.production)
    return Pin(place.production, card) if card else None


def kept_pins(place: Place) -> dict[int, Pin]:
    """Return the kept pins by their numbers, oldest first."""
    cards = {number: Card.read(place.pins / str(number)) for number in _numbers(place)}
    return {number: Pin(place.pins / str(number), card) for number, card in cards.items() if card}


def number_of(place: Place, card: Card) -> int | None:
    """Return the number of the latest kept pin that has this card, if there is one."""
    return max((number for number, pin in kept_pins(place).items() if pin.card == card), default=None)


@contextmanager
def pinning(place: Place) -> Iterator[Pin | None]:
    """Lock the place, and yield the pin in production. The system frees the lock of a killed process."""
    _check_ours(place)
    place.pins.mkdir(parents=True, exist_ok=True)
    with FileLock(place.pins / ".lock"):
        shutil.rmtree(place.pins / _STAGING, ignore_errors=True)
        if (current := in_production(place)) and current.has_files():
            # Make sure that the current pin has a kept copy to roll back to. It lacks one if it was edited,
            # or copied from elsewhere.
            keep(place, current.files())
        yield current


def stage(place: Place, files: dict[str, bytes]) -> Path:
    """Write two copies of a new pin to the staging folder, and return the path of the first.

    `switch` will move the first copy into production, and `keep` will make the second a kept pin. All the
    writing is done here, so that a full disk cannot stop those steps halfway.
    """
    try:
        _write(place.pins / _INCOMING, files)
        _write(place.pins / _KEPT, files)
    except OSError:
        shutil.rmtree(place.pins / _STAGING, ignore_errors=True)
        raise
    return place.pins / _INCOMING


def switch(place: Place) -> None:
    """Put the staged folder in production in one step. The next call of `pinning` deletes the old one."""
    incoming, production = place.pins / _INCOMING, place.production
    if not production.exists():
        incoming.rename(production)
    elif not _exchange(incoming, production):
        for name in FILES:  # NFS cannot swap folders. Each file is replaced atomically, the card last.
            (incoming / name).replace(production / name)


def keep(place: Place, files: dict[str, bytes]) -> int:
    """Return the number of the kept pin that holds these files, adding one if there is none."""
    draft = place.pins / _KEPT
    for number in reversed(_numbers(place)):
        if holds(place.pins / str(number), files):
            shutil.rmtree(draft, ignore_errors=True)
            return number
    if not draft.exists():
        _write(draft, files)
    number = max(_numbers(place), default=0) + 1
    draft.rename(place.pins / str(number))
    return number


def holds(folder: Path, files: dict[str, bytes]) -> bool:
    """Tell whether the folder's files have exactly these contents."""
    return all((folder / name).is_file() and (folder / name).read_bytes() == files[name] for name in FILES)


def _check_ours(place: Place) -> None:
    """Refuse to replace a production folder that holds anything which no pin put there."""
    production = place.production
    if not os.path.lexists(production):
        return
    if production.is_symlink() or not production.is_dir():
        raise TweetlangError(f"./{production} is a link or a file, which no pin made. Move it and pin again.")
    names = {path.name for path in production.iterdir()} - {_FINDER_FILE}
    if foreign := ", ".join(sorted(names - set(FILES) if in_production(place) else names)[:3]):
        raise TweetlangError(f"./{production} holds {foreign}, which no pin made. Move it and pin again.")


def _numbers(place: Place) -> list[int]:
    """Return the numbers that are in use in the folder of kept pins."""
    return sorted(int(path.name) for path in place.pins.glob("*") if path.name.isdecimal())


def _write(folder: Path, files: dict[str, bytes]) -> None:
    """Write files to a new folder, and flush them to the disk."""
    folder.mkdir(parents=True)
    for name, content in files.items():
        with (folder / name).open("wb") as file:
            file.write(content)
            file.flush()
            os.fsync(file.fileno())


def _exchange(first: Path, second: Path) -> bool:
    """Swap two folders atomically, with a system call that Python does not wrap. Tell whether it worked."""
    # `swap` is the flag RENAME_EXCHANGE on Linux and RENAME_SWAP on macOS. `cwd` is AT_FDCWD, which makes a
    # path relative to the working folder.
    libc, swap, cwd = ctypes.CDLL(None), 2, -100
    if sys.platform == "darwin":
        return libc.renamex_np(bytes(first), bytes(second), swap) == 0
    rename = getattr(libc, "renameat2", None)
    return rename is not None and rename(cwd, bytes(first), cwd, bytes(second), swap) == 0
