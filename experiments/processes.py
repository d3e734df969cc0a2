"""Identify the process that owns a piece of work, and tell later whether that process is still alive.

MLflow runs and scratch folders are marked with their *owner*, a string of the form "HOST PID START". With it,
a later command can clean up after a process that was killed, and leave a live one's work alone.
"""

import atexit
import shutil
import socket
from contextlib import suppress
from pathlib import Path

import psutil

OWN_FOLDER = Path(".tweetlang")  # for working files, in the folder where a command is started

_SCRATCH = OWN_FOLDER / "scratch"


def this_process() -> str:
    """Return the owner string of the current process."""
    process = psutil.Process()
    return f"{socket.gethostname()} {process.pid} {_started(process)}"


def is_local(owner: str) -> bool:
    """Tell whether the owner ran on this machine."""
    return owner.split()[0] == socket.gethostname()


def has_ended(owner: str) -> bool:
    """Tell whether the process has certainly ended. That is never known for another machine's."""
    if not is_local(owner):
        return False
    _, pid, started = owner.split()
    try:
        process = psutil.Process(int(pid))
        return process.status() == psutil.STATUS_ZOMBIE or abs(_started(process) - int(started)) > 1
    except psutil.Error:
        return True


def scratch_folder() -> Path:
    """Return this process's scratch folder, which is deleted when the process exits.

    A killed process leaves the folder behind, perhaps with the text of the user's posts in it. So the folder
    is kept under `OWN_FOLDER`, where a later command clears it, and not in the system's temporary folder.
    """
    folder = (_SCRATCH / this_process()).absolute()
    if not folder.exists():
        clear_scratch()
        folder.mkdir(0o700, parents=True)
        atexit.register(shutil.rmtree, folder, ignore_errors=True)
    return folder


def clear_scratch() -> None:
    """Remove the scratch folders of processes that have ended.

    A folder is named after its owner, and the name may go on with a + and a suffix.
    """
    for folder in _SCRATCH.glob("* * *"):
        with suppress(ValueError):
            if has_ended(folder.name.partition("+")[0]):
                shutil.rmtree(folder, ignore_errors=True)


def _started(process: psutil.Process) -> int:
    """Return the start time in seconds since boot, which tells apart processes that reuse one pid."""
    return round(process.create_time() - psutil.boot_time())
