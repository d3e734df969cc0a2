"""Hand a sweep's unfinished jobs to Hydra's launcher, and give each job its share of the cores.

A *sweep* is one `python -m experiments.run` command, and each of its *jobs* trains one config. The launcher
runs the jobs one after another, in parallel with joblib, or on a Ray cluster.

Normally Hydra's launcher composes each job's config from a list of overrides. Here the configs are already
composed, so it gets an empty list for each job, and the task looks its job up by Hydra's job number.
"""

import os
import signal
import threading
import time
from concurrent.futures import BrokenExecutor
from contextlib import nullcontext
from dataclasses import replace
from typing import Any

from hydra._internal.callbacks import Callbacks  # a launcher needs one, and no public call makes it
from hydra.core.global_hydra import GlobalHydra
from hydra.core.hydra_config import HydraConfig
from hydra.core.plugins import Plugins
from hydra.types import HydraContext

from experiments.processes import has_ended
from experiments.run.compose import Plan
from experiments.run.inputs import forget_study
from experiments.run.job import run_job
from experiments.run.mlflow_run import Job, Origin, WorkerKilled
from experiments.run.ray_cluster import checked_cluster
from tweetlang.runtime.cores import usable_cores


def launch(plan: Plan, sweep: Origin, jobs: list[Job]) -> list[bool]:
    """Run the jobs, and return whether each one finished.

    `plan.master` holds Hydra's own settings, including the choice of launcher. `sweep` says which MLflow
    store the jobs write to, and which process started them.
    """

    def task(_: object) -> bool:
        """Run one job. The launcher calls this once for each, in this process or in another."""
        # `cores` and `is_sequential` are set below, before the launcher starts.
        job, *later = jobs[HydraConfig.get().job.num :]
        top_ks = [other.config.relabel.top_k for other in later if _differ_only_in_top_k(job, other)]
        # This job may train the models of those later jobs along with its own, and leave them in the cache.
        # That helps only if the jobs run one after another. With top_k=0 there is no further model to train.
        return run_job(sweep, job, job.config.workers or cores, [k for k in top_ks if k and is_sequential])

    settings, cores, is_sequential = plan.master.hydra.launcher, usable_cores(), True
    launcher: Any = Plugins.instance().instantiate_launcher(hydra_context(plan), task, plan.master)
    cluster: Any = nullcontext()  # only Ray needs a connection around the launch
    if "joblib" in settings._target_:
        at_once = _jobs_at_once(settings.n_jobs, jobs)
        cores, is_sequential = max(1, cores // at_once), at_once == 1
        launcher.joblib.update(n_jobs=at_once, batch_size=1, initializer=_set_up, initargs=(sweep.owner,))
        os.environ["POLARS_MAX_THREADS"] = str(cores)  # joblib itself limits the other thread pools
    elif settings._target_.endswith(".RayLauncher"):
        cores, is_sequential = max(1, int(settings.ray.remote.get("num_cpus", 1))), False
        cluster = checked_cluster(settings.ray.init, cores, sweep, jobs)
    if not is_sequential:
        forget_study()  # each worker loads its own copy of the posts
    try:
        with cluster:
            return [result.return_value for result in launcher.launch([[] for _ in jobs], initial_job_idx=0)]
    except BrokenExecutor:
        raise WorkerKilled("A worker was killed or ran out of memory. Repeat the command.") from None


def hydra_context(plan: Plan) -> HydraContext:
    """Make the context that Hydra's launchers and sweepers are created with."""
    return HydraContext(GlobalHydra.instance().config_loader(), Callbacks(plan.master))


def _differ_only_in_top_k(job: Job, other: Job) -> bool:
    """Tell whether two jobs are equal but for `relabel.top_k`, the number of labels flipped in each round.

    When such jobs run one after another, the first can train the others' models in the same pass over the
    data.
    """
    config = replace(other.config, relabel=replace(other.config.relabel, top_k=job.config.relabel.top_k))
    return job.inputs == other.inputs and job.config.settings() == config.settings()


def _jobs_at_once(n_jobs: int, jobs: list[Job]) -> int:
    """Interpret joblib's `n_jobs`, where -1 means as many as the cores have room for, and -2 one fewer."""
    room = usable_cores() // max(job.config.workers or 1 for job in jobs)
    return max(1, min(n_jobs if n_jobs > 0 else room + 1 + n_jobs, len(jobs)))


def _set_up(owner: str) -> None:
    """Set up a joblib worker to ignore Ctrl-C, and to exit when the sweep's process ends or is killed."""

    def watch() -> None:
        while not has_ended(owner):
            time.sleep(0.25)
        os._exit(1)

    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=watch, daemon=True).start()
