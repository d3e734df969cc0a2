"""Hand the unfinished jobs to Hydra's launcher, each with its share of the cores."""

import os
import signal
import threading
import time
from concurrent.futures import BrokenExecutor
from contextlib import nullcontext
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
from experiments.run.job import run_job
from experiments.run.mlflow_run import Job, Origin, WorkerKilled
from tweetlang.runtime.cores import usable_cores


@dataclass
class Task:
    """The function that Hydra's launcher calls once for each job, in this process or in another."""

    sweep: Origin
    jobs: list[Job]
    cores: int
    in_turn: bool  # whether the jobs run one after another, so that a job can do work for later ones

    def __call__(self, _: DictConfig) -> bool:
        number = HydraConfig.get().job.num
        job, later = self.jobs[number], self.jobs[number + 1 :] if self.in_turn else []
        other_top_k = [other.config.relabel.top_k for other in later if _but_top_k(other) == _but_top_k(job)]
        return run_job(self.sweep, job, job.config.workers or self.cores, [k for k in other_top_k if k])


def launch(plan: Plan, sweep: Origin, jobs: list[Job]) -> list[bool]:
    """Run the jobs, and return whether each one finished."""
    task = Task(sweep, jobs, usable_cores(), in_turn=True)
    settings = plan.master.hydra.launcher
    launcher: Any = Plugins.instance().instantiate_launcher(hydra_context(plan), task, plan.master)
    engine: Any = nullcontext()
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
            "A worker was killed, or ran out of memory. Repeat the command to go on."
        ) from None


def hydra_context(plan: Plan) -> HydraContext:
    return HydraContext(GlobalHydra.instance().config_loader(), Callbacks(plan.master))


def _but_top_k(job: Job) -> object:
    """Return a value that is equal for jobs that differ only in `relabel.top_k`, which can share passes."""
    return job.inputs, replace(job.config.settings(), relabel=replace(job.config.relabel, top_k=0))


def _share_cores(options: dict[str, Any], task: Task) -> None:
    """Decide how many jobs joblib runs at once, and divide the cores among them."""
    most = task.cores // max(job.config.workers or 1 for job in task.jobs)
    wanted = options["n_jobs"] if options["n_jobs"] > 0 else most + 1 + options["n_jobs"]
    at_once = max(1, min(wanted, len(task.jobs)))
    task.cores, task.in_turn = max(1, task.cores // at_once), at_once == 1
    options.update(n_jobs=at_once, batch_size=1, initializer=_serve, initargs=(task.sweep.owner,))
    os.environ["POLARS_MAX_THREADS"] = str(task.cores)  # joblib itself limits the other thread pools


def _serve(owner: str) -> None:
    """Set up a joblib worker to ignore Ctrl-C, and to exit when the sweep's process ends or is killed."""

    def watch() -> None:
        while not has_ended(owner):
            time.sleep(0.25)
        os._exit(1)

    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=watch, daemon=True).start()
