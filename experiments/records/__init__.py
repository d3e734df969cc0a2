"""Reading what is stored: runs and sweeps, of every format."""

from experiments.records.lookup import find_run, find_sweep, latest_runs
from experiments.records.runs import MissingArtifact, Run
from experiments.records.sweeps import Sweep

__all__ = ["MissingArtifact", "Run", "Sweep", "find_run", "find_sweep", "latest_runs"]
