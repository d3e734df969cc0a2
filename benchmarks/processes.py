"""Time a whole process, and watch the memory and scratch space of it and its children."""

import os
import subprocess
import sys
import tempfile
import time
from contextlib import suppress
from itertools import pairwise
from pathlib import Path
from typing import NamedTuple

import psutil


class Cost(NamedTuple):
    seconds: float
    memory_gb: float  # the peak of the summed resident sets
    scratch_gb: float  # the peak of the open temporary files
    longest_silence: float  # seconds in which it printed nothing

    def cells(self) -> list[str]:
        return [f"{self.seconds:.1f} s", f"{self.memory_gb:.2f} GB"]


def cost_of(*arguments: object, folder: Path, expected_code: int = 0, python: str = sys.executable) -> Cost:
    """Run Python in `folder`. Numba's cache and the user's are the folder's own, so they start empty."""
    variables = {key: value for key, value in os.environ.items() if key != "PYTHONDONTWRITEBYTECODE"}
    variables |= {"NUMBA_CACHE_DIR": str(folder / "numba"), "XDG_CACHE_HOME": str(folder / "cache")}
    folder.mkdir(exist_ok=True)
    memory = scratch = 0
    printed: dict[int, float] = {}  # when the output first had each size
    with tempfile.TemporaryFile("w+") as log:
        start = time.perf_counter()
        command = [python, *map(str, arguments)]
        process = psutil.Popen(command, cwd=folder, env=variables, stdout=log, stderr=log)
        while process.poll() is None:
            printed.setdefault(os.fstat(log.fileno()).st_size, time.perf_counter() - start)
            with suppress(psutil.Error, OSError):
                memory = max(
                    memory, sum(each.memory_info().rss for each in [process, *process.children(True)])
                )
                scratch = max(scratch, _nameless_bytes(process.pid))
            with suppress(subprocess.TimeoutExpired, psutil.TimeoutExpired):
                process.wait(0.1)
        seconds = time.perf_counter() - start
        if process.returncode != expected_code:
            log.seek(0)
            sys.exit(log.read())
    return Cost(
        seconds,
        memory / 1e9,
        scratch / 1e9,
        max(later - earlier for earlier, later in pairwise([0, *printed.values(), seconds])),
    )


def _nameless_bytes(pid: int) -> int:
    files = (handle.stat() for handle in Path(f"/proc/{pid}/fd").iterdir())
    return sum(file.st_size for file in files if file.st_nlink == 0)
