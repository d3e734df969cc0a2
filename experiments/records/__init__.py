"""Reading what is stored: runs and sweeps, of formats 1 and 2."""

from experiments.records.finding import find_run, latest_runs, latest_sweep, sweep_runs
from experiments.records.runs import (
    FINISHED,
    FORMAT_TAG,
    MEMBER_TAG,
    RUN_FORMAT,
    MissingArtifact,
    Run,
    search,
)
from experiments.records.sweeps import REPORT_ARTIFACT, Failure, Sweep, all_sweeps, find_sweep, last_sweep

__all__ = [
    "FINISHED",
    "FORMAT_TAG",
    "MEMBER_TAG",
    "REPORT_ARTIFACT",
    "RUN_FORMAT",
    "Failure",
    "MissingArtifact",
    "Run",
    "Sweep",
    "all_sweeps",
    "find_run",
    "find_sweep",
    "last_sweep",
    "latest_runs",
    "latest_sweep",
    "search",
    "sweep_runs",
]
