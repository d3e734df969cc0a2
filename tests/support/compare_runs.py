"""Runs whose answers on the truth are planted, so that the right leaderboard is known."""

from dataclasses import dataclass, field
from itertools import product
from types import SimpleNamespace
from uuid import uuid4

import numpy as np
import polars as pl

from experiments.compare.leaderboard import rank
from experiments.compare.summary import as_text
from experiments.records import MissingArtifact, Run
from experiments.schema import Config, flatten

HALF = 1000
SCORES = ["accuracy", "precision", "recall", "f1"]
WORDS = ["".join(letters) for letters in product("bdfgklmnprst", "aeiou", "bdfgklmnprst", "aeiou")]


@dataclass
class PlantedRun(Run):
    tables: dict = field(default_factory=dict)

    def table(self, artifact):
        if artifact not in self.tables:
            raise MissingArtifact(artifact)
        return self.tables[artifact]

    def table_parts(self, artifact, rows):
        return self.table(artifact).iter_slices(2)


def params(changes=None):
    values = flatten(Config().stored()) | {"relabel.judge": "model"} | (changes or {})
    return {key: str(value) for key, value in values.items()}


def planted_run(
    name, select=(), report=(), changes=None, *, truth="A", texts=(), half=HALF, every=2, stages=None, **more
):
    """`select` and `report` are the posts of that half, numbered from 0, that the run gets wrong.

    In each half, posts 0, `every`, 2 * `every` and so on are English, and the others Spanish. `stages` are
    the scores that it logged, `spent` the verdicts at each, and `choices` what was typed for it, if not its
    `changes`.
    """
    right = np.ones(2 * half, bool)
    right[[*select, *(half + post for post in report)]] = False
    is_english = np.tile(np.arange(half) % every == 0, 2)
    answers = pl.DataFrame(
        {
            "text": [*texts, *WORDS][: 2 * half],
            "half": ["select"] * half + ["report"] * half,
            "lang": np.where(is_english, "en", "es"),
            "right": right,
            "probability": 0.1 + 0.8 * right,
            "is_target": is_english,
            "predicted": is_english == right,
        }
    )
    if (changes or {}).get("target") == "all":
        answers = answers.drop("is_target").with_columns(predicted=np.where(is_english == right, "en", "es"))
    metrics = {"agreement": more.get("agreement", 0.9), "labels_changed": 12}
    stages = stages or {"given": right.mean(), "round 1": right.mean()}
    evaluations = pl.DataFrame(
        {"step": step, "stage": stage, **metrics} | dict.fromkeys(SCORES if truth else [], score)
        for step, (stage, score) in enumerate(stages.items())
    )
    if spent := more.get("spent"):
        evaluations, metrics["verdicts"] = evaluations.with_columns(verdicts=pl.Series(spent)), spent[-1]
    tags = {"synthetic": "false", "data_fingerprint": "data", "code_version": "1", "truth": "none"}
    if truth:
        tags |= {"truth": f"gold set {truth}", "truth_fingerprint": truth}
        metrics["accuracy"] = right.mean()
    tables = {"truth.parquet": answers, "evaluations.csv": evaluations}
    choices = more.get("choices", {key: str(value) for key, value in (changes or {}).items()})
    info = SimpleNamespace(start_time=0, end_time=1000 * more.get("seconds", 1))
    return PlantedRun(uuid4().hex, name, params(changes), metrics, tags, info, None, tables, choices=choices)


def said(*runs, sweeps=()):
    """What the terminal shows of these runs."""
    return as_text(rank(runs), sweeps)
