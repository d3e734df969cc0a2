"""Remember, in a small file, a sweep that failed or was killed before it was recorded in MLflow.

A *sweep* is one `python -m experiments.run` command. Without arguments, `python -m experiments.pin` promotes
the best model of the latest sweep. If a mistyped sweep left no trace, `pin` would silently take the best
model of an older one. So each sweep writes a note as it starts, and deletes it once MLflow has its record.
"""

import hashlib
import json
import secrets
import shlex
import sys
from contextlib import suppress
from dataclasses import asdict, dataclass
from datetime import UTC, datetime
from pathlib import Path

from experiments.processes import OWN_FOLDER, has_ended, this_process
from experiments.store import DATABASE, experiment_name, remote_uri


@dataclass
class Attempt:
    """A `python -m experiments.run` command that has started. Its id becomes the sweep's id."""

    id: str
    owner: str  # the host and process, as `experiments.processes` writes them
    command: str
    refusal: str = ""  # the error that stopped it, if any

    @classmethod
    def begin(cls) -> "Attempt":
        """Give the current command an id, and write its note."""
        now = datetime.now(UTC)  # ids sort by time
        name = f"{now:%Y%m%d-%H%M%S}-{now.microsecond // 1000:03}{secrets.token_hex(2)}"
        command = f"python -m experiments.run {shlex.join(sys.argv[1:])}".strip()
        attempt = cls(name, this_process(), command.encode(errors="replace").decode())
        attempt.write()
        return attempt

    def hand_over(self) -> None:
        """Delete this note and those of earlier, ended attempts, now that MLflow has a record."""
        # The folder tells `write` that a sweep has run here, so that later sweeps leave notes. With a
        # tracking server, there is no local database to show that.
        OWN_FOLDER.mkdir(exist_ok=True)
        for each in attempts():
            if each.id == self.id or (each.id < self.id and (each.refusal or has_ended(each.owner))):
                _path(each.id).unlink(missing_ok=True)

    def write(self, refusal: str = "") -> None:
        """Write the note, with the error message in `refusal` if the sweep could not start.

        Nothing is written in a folder where no sweep has ever run, since no older sweep can be mistaken for
        this one.
        """
        if OWN_FOLDER.exists() or Path(DATABASE).exists():
            with suppress(OSError):  # where nothing can be written, nothing can be pinned
                _path(self.id).parent.mkdir(parents=True, exist_ok=True)
                _path(self.id).write_text(json.dumps(asdict(self) | {"refusal": refusal}))


def attempts() -> list[Attempt]:
    """Return the attempts that were made in this folder with the current store and experiment."""
    found = []
    for path in _path("*").parent.glob("*.json"):
        with suppress(FileNotFoundError):
            try:
                found.append(Attempt(**json.loads(path.read_bytes())))
            except (ValueError, TypeError):
                found.append(Attempt(path.stem, "", "", "It was killed as it started."))
    return found


def _path(sweep: str) -> Path:
    """Return the file of a sweep's note. Each store and experiment has a folder of its own."""
    store = hashlib.sha256(repr((remote_uri(), experiment_name())).encode()).hexdigest()[:12]
    return OWN_FOLDER / "attempts" / store / f"{sweep}.json"
