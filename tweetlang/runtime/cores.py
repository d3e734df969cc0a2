"""Find out how many CPU cores this process may use."""

import os


def usable_cores() -> int:
    """Return the number of cores in the process's affinity mask, where the system has one."""
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
