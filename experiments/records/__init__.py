"""Read the runs and sweeps that are stored in MLflow.

A *run* is one trained model with its metrics and files. A *sweep* is one `python -m experiments.run` command
with all its runs. `runs` and `sweeps` read them, and `old_formats` fills in what older stored formats lack.
"""

from experiments.records.runs import MissingArtifact, Run
from experiments.records.sweeps import Sweep, find_run, find_sweep, latest_runs

__all__ = ["MissingArtifact", "Run", "Sweep", "find_run", "find_sweep", "latest_runs"]
