"""Read the runs and sweeps that are stored in MLflow, in any of their formats."""

from experiments.records.runs import MissingArtifact, Run
from experiments.records.sweeps import Sweep, find_run, find_sweep, latest_runs

__all__ = ["MissingArtifact", "Run", "Sweep", "find_run", "find_sweep", "latest_runs"]
