"""Join a Ray cluster or start a local one, and check every node before Hydra's launcher sends it jobs.

A *job* trains one config of a sweep. A node can run it only if it has the same code and the same data files
as this machine, and can reach the MLflow store. Checking that first turns many failed jobs into one clear
error.
"""

import os
import secrets
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Any

from omegaconf import DictConfig, OmegaConf

from experiments.command import describe
from experiments.processes import is_local
from experiments.run.inputs import Reviews, code_fingerprint, identify
from experiments.run.mlflow_run import Job, Origin
from experiments.store import URI_VARIABLE, environment, reach, sqlite_path
from tweetlang.runtime.cores import usable_cores
from tweetlang.runtime.errors import TweetlangError

_DATA_ADVICE = "Data must be at the same absolute path on every node: use a shared volume, or copy it."


@contextmanager
def checked_cluster(init: DictConfig, cores: int, sweep: Origin, jobs: list[Job]) -> Iterator[None]:
    """Connect to Ray for the length of a block.

    `init` holds the arguments of `ray.init`, and `cores` is the number of CPUs that each job needs. `sweep`
    describes the command that made the jobs: its code's fingerprint, its process and its MLflow store.
    """
    options: Any = OmegaConf.to_container(init, resolve=True)
    options["address"] = options.get("address") or os.environ.get("RAY_ADDRESS") or "local"
    # There are two sets of environment variables. Ray sets `variables` in the workers that run the jobs.
    # `private` is set here only during `ray.init`, so that any Ray processes that it starts inherit it.
    variables = options.setdefault("runtime_env", {}).setdefault("env_vars", {})
    variables.setdefault("POLARS_MAX_THREADS", str(cores))
    with tempfile.TemporaryDirectory(prefix="tweetlang-") as home:
        private = {"RAY_USAGE_STATS_ENABLED": "0", "RAY_DEDUP_LOGS": "0"}
        if options["address"] == "local":
            private |= _local_environment(Path(home))
            # That gave Ray's own processes a temporary HOME. The jobs get the user's real one back.
            variables.setdefault("HOME", str(Path.home()))
            options = {"include_dashboard": False, "num_cpus": usable_cores(), **options}
        with environment(private):
            import ray

            ray.init(**{"logging_level": "error", **options})
        try:
            _check_nodes(cores, sweep, jobs)
            yield
        except ray.exceptions.RayError as error:
            raise TweetlangError(f"Ray: {str(error).strip().splitlines()[0]}") from None
        finally:
            ray.shutdown()


def _local_environment(home: Path) -> dict[str, str]:
    """Return the variables that keep a locally started Ray off the network, and closed to other users."""
    # Ray queries the cloud providers' metadata addresses unless it finds this file in HOME. So HOME is
    # pointed at the temporary folder `home`, which avoids writing into the user's own.
    (home / "ray_bootstrap_config.yaml").write_text("{}\n")
    # RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER=0 makes Ray listen only on loopback. Despite the name, it does so on
    # Linux too.
    loopback_only = {"HOME": str(home), "RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0"}
    return loopback_only | {"RAY_AUTH_MODE": "token", "RAY_AUTH_TOKEN": secrets.token_hex(32)}


def _check_nodes(cores: int, sweep: Origin, jobs: list[Job]) -> None:
    """Run `_fault_of_this_node` on every node that has room for a job, and raise on the first fault."""
    import ray
    from ray.util.scheduling_strategies import NodeAffinitySchedulingStrategy

    nodes = [node for node in ray.nodes() if node["Alive"] and node["Resources"].get("CPU", 0) >= cores]
    if not nodes:
        raise TweetlangError(f"No Ray node has the {cores} CPUs that a job needs.")
    distinct = list({(job.config.data.path, job.config.eval.gold, job.inputs): job for job in jobs}.values())
    check = ray.remote(num_cpus=0)(_fault_of_this_node)
    placements = (NodeAffinitySchedulingStrategy(node["NodeID"], False) for node in nodes)
    answers = [check.options(scheduling_strategy=each).remote(sweep, distinct) for each in placements]
    for node, answer in zip(nodes, answers, strict=True):
        try:
            fault = ray.get(answer)
        except ray.exceptions.RayError as error:
            fault = f"{str(error).strip().splitlines()[-1]}. Is this tweetlang installed there?"
        if fault:
            host, address = node["NodeManagerHostname"], node["NodeManagerAddress"]
            raise TweetlangError(f"Ray node {host} ({address}): {fault}")


def _fault_of_this_node(sweep: Origin, jobs: list[Job]) -> str | None:
    """Say why this node cannot run the jobs: other code, other data, or no access to the store."""
    if code_fingerprint() != sweep.code:
        return f"it has other versions of tweetlang or its libraries than {sweep.owner.split()[0]}."
    for job in jobs:
        # `identify` hashes the input files as this node sees them. The reviews (labels that a person gave)
        # are left out on both sides, because they travel inside the job and the node needs no copy of them.
        config = replace(job.config, data=replace(job.config.data, reviews=None))
        try:
            if identify(config) != replace(job.inputs, reviews=Reviews()):
                return f"its data.path or eval.gold holds other content. {_DATA_ADVICE}"
        except (TweetlangError, OSError) as error:
            return f"{describe(error)} {_DATA_ADVICE}"
    database = sqlite_path(sweep.tracking_uri)
    if database and not (is_local(sweep.owner) and database.exists()):
        return f"it cannot share a SQLite store. Set {URI_VARIABLE} to a tracking server."
    try:
        reach(sweep.tracking_uri)
    except TweetlangError as error:
        return describe(error)
    return None
