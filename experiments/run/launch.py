"""Hand the unfinished jobs to Hydra's launcher, each with its share of the cores."""

from __future__ import annotations

import os
import signal
import threading
import time
from concurrent.futures import BrokenExecutor
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass, replace
from typing import Any

from hydra._internal.callbacks import Callbacks  # a launcher needs one, and no public call makes it
from hydra.core.global_hydra import GlobalHydra
from hydra.core.hydra_config import HydraConfig
from hydra.core.plugins import Plugins
from hydra.types import HydraContext
from omegaconf import DictConfig

from experiments.processes import has_ended
from experiments.run.compose import Plan
from experiments.run.inputs import forget_study
from experiments.run.mlflow_run import Job, Origin, WorkerKilled
from tweetlang.runtime.cores import usable_cores


@dataclass
class Task:
    """What a launcher calls, here or in another process, once for each job."""

    sweep: Origin
    jobs: list[Job]
    cores: int
    in_turn: bool

    def __call__(self, _: DictConfig) -> bool:
        from experiments.run.job import run_job

        number = HydraConfig.get().job.num
        job, later = self.jobs[number], self.jobs[number + 1 :] if self.in_turn else []
        other_top_k = [other.config.relabel.top_k for other in later if _but_top_k(other) == _but_top_k(job)]
        return run_job(self.sweep, job, job.config.workers or self.cores, [k for k in other_top_k if k])


def launch(plan: Plan, sweep: Origin, jobs: list[Job]) -> list[bool]:
    """Run the jobs, and tell which of them finished."""
    task = Task(sweep, jobs, usable_cores(), in_turn=True)
    settings = plan.master.hydra.launcher
    context = HydraContext(GlobalHydra.instance().config_loader(), Callbacks(plan.master))
    launcher: Any = Plugins.instance().instantiate_launcher(context, task, plan.master)
    engine: AbstractContextManager[Any] = nullcontext()
    if "joblib" in settings._target_:
        _share_cores(launcher.joblib, task)
    elif settings._target_.endswith(".RayLauncher"):
        from experiments.run.ray_cluster import checked_cluster

        task.cores, task.in_turn = max(1, int(settings.ray.remote.get("num_cpus", 1))), False
        engine = checked_cluster(settings.ray.init, task.cores, sweep, jobs)
    if not task.in_turn:
        forget_study()
    try:
        with engine:
            return [result.return_value for result in launcher.launch([[] for _ in jobs], initial_job_idx=0)]
    except BrokenExecutor:
        raise WorkerKilled(
            "A worker was killed, or ran out of memory. The same command goes on from the finished runs."
        ) from None


def _but_top_k(job: Job) -> object:
    return job.inputs, replace(job.config.settings(), relabel=replace(job.config.relabel, top_k=0))


def _share_cores(options: dict[str, Any], task: Task) -> None:
    from joblib import effective_n_jobs

    most = task.cores // max(job.config.workers or 1 for job in task.jobs)
    wanted = effective_n_jobs(options["n_jobs"]) if options["n_jobs"] > 0 else most + 1 + options["n_jobs"]
    at_once = max(1, min(wanted, len(task.jobs)))
    task.cores, task.in_turn = max(1, task.cores // at_once), at_once == 1
    options.update(n_jobs=at_once, batch_size=1, initializer=_serve, initargs=(task.sweep.owner,))
    os.environ["POLARS_MAX_THREADS"] = str(task.cores)  # joblib itself limits the other thread pools


def _serve(owner: str) -> None:
    """A worker leaves Ctrl-C to the sweep's process, and ends when that process does, however it does."""

    def watch() -> None:
        while not has_ended(owner):
            time.sleep(0.25)
        os._exit(1)

    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=watch, daemon=True).start()
