"""Remember, in a small file, a sweep that was refused or killed before it reached the store.

Without this, a bare `pin` after a mistyped sweep would silently take the winner of an older one.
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
    """A started `python -m experiments.run` command. Its id becomes the sweep's."""

    id: str
    owner: str
    command: str
    refusal: str = ""

    @classmethod
    def begin(cls) -> "Attempt":
        now = datetime.now(UTC)  # ids sort by time
        name = f"{now:%Y%m%d-%H%M%S}-{now.microsecond // 1000:03}{secrets.token_hex(2)}"
        command = f"python -m experiments.run {shlex.join(sys.argv[1:])}".strip()
        attempt = cls(name, this_process(), command.encode(errors="replace").decode())
        attempt.write()
        return attempt

    def hand_over(self) -> None:
        """Delete this file and those of earlier, ended attempts, now that the store has a record."""
        OWN_FOLDER.mkdir(exist_ok=True)
        for each in attempts():
            if each.id == self.id or (each.id < self.id and (each.refusal or has_ended(each.owner))):
                _path(each.id).unlink(missing_ok=True)

    def write(self, refusal: str = "") -> None:
        """Write the file, unless no sweep has ever run here, as there is then none to mistake it for."""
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
    store = hashlib.sha256(repr((remote_uri(), experiment_name())).encode()).hexdigest()[:12]
    return OWN_FOLDER / "attempts" / store / f"{sweep}.json"
