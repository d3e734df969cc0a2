"""Runs whose answers on the truth are planted, so that the right leaderboard is known."""

from dataclasses import dataclass, field
from uuid import uuid4

import numpy as np
import polars as pl

from experiments.records import Run
from experiments.schema import Config, flatten

HALF = 400


@dataclass
class PlantedRun(Run):
    tables: dict = field(default_factory=dict)

    def table(self, artifact):
        return self.tables[artifact]


def params(changes=None):
    return {key: str(value) for key, value in (flatten(Config().stored()) | (changes or {})).items()}


def planted_run(name, select=(), report=(), changes=None, *, truth="A", texts=None, agreement=0.9, seconds=1):
    """`select` and `report` are the posts of that half, numbered from 0, that the run gets wrong."""
    right = np.ones(2 * HALF, bool)
    right[[*select, *(HALF + post for post in report)]] = False
    texts = [*(texts or []), *(f"post {number}" for number in range(2 * HALF))][: 2 * HALF]
    answers = pl.DataFrame(
        {"text": texts, "half": ["select"] * HALF + ["report"] * HALF, "right": right}
    ).with_columns(lang=pl.lit("en"), is_target=True, probability=0.1 + 0.8 * pl.col("right"))
    metrics = {"agreement": agreement, "labels_changed": 12} | ({"accuracy": right.mean()} if truth else {})
    stages = pl.DataFrame(
        [{"step": 0, "stage": "given", **metrics}, {"step": 3, "stage": "round 1", **metrics}]
    )
    tags = {"synthetic": "false", "data_fingerprint": "data", "sweep": "one", "truth": "none"}
    if truth:
        tags |= {"truth": f"gold set {truth}", "truth_fingerprint": truth}
    tables = {"truth.parquet": answers, "evaluations.csv": stages}
    return PlantedRun(uuid4().hex, name, params(changes), metrics, tags, seconds, None, tables)
