"""Which process owns a sweep or a scratch folder, and whether it still lives."""

from __future__ import annotations

import atexit
import shutil
import socket
from contextlib import suppress
from pathlib import Path

import psutil

OWN_FOLDER = Path(".tweetlang")

_SCRATCH = OWN_FOLDER / "scratch"


def this_process() -> str:
    process = psutil.Process()
    return f"{socket.gethostname()} {process.pid} {_started(process)}"


def is_local(owner: str) -> bool:
    return owner.split()[0] == socket.gethostname()


def has_ended(owner: str) -> bool:
    """Whether the process is known to be gone. Of another machine's, nothing is known."""
    if not is_local(owner):
        return False
    _, pid, started = owner.split()
    try:
        process = psutil.Process(int(pid))
        return process.status() == psutil.STATUS_ZOMBIE or abs(_started(process) - int(started)) > 1
    except psutil.Error:
        return True


def scratch_folder() -> Path:
    """This process's own. It is beside the cache, not in TMPDIR, as a kill may leave posts' text in it."""
    folder = (_SCRATCH / this_process()).absolute()
    if not folder.exists():
        clear_scratch()
        folder.mkdir(0o700, parents=True)
        atexit.register(shutil.rmtree, folder, ignore_errors=True)
    return folder


def clear_scratch() -> None:
    """Remove what killed processes left. Release 0.2.0 put a + and more after the owner."""
    for folder in _SCRATCH.glob("* * *"):
        with suppress(ValueError):
            if has_ended(folder.name.partition("+")[0]):
                shutil.rmtree(folder, ignore_errors=True)


def _started(process: psutil.Process) -> int:
    """Seconds since boot, which tell a process from a later one with its pid, whatever the clock does."""
    return round(process.create_time() - psutil.boot_time())
