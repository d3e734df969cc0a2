"""The steps of run.sh that need Python."""

import json
import signal
import sys
from contextlib import chdir
from pathlib import Path

from recipes import check_output, recipe

import tweetlang
from experiments.records import latest_runs
from experiments.store import open_store
from tweetlang.runtime.cache import digest


def write_data(folder):
    from tweetlang.demo import demo_posts
    from tweetlang.output.tables import write_table

    posts = demo_posts(6000, seed=1).select("id", "text", lang="code", true_lang="planted")
    write_table(posts, Path(folder, "posts.csv"))
    write_table(demo_posts(1000, seed=2).select("text", lang="planted"), Path(folder, "gold.csv"))


def nodes():
    """Start two nodes, each in its own folder. `ray start` refuses a second node on loopback."""
    from ray.cluster_utils import Cluster

    cluster, each = Cluster(), {"num_cpus": 1, "object_store_memory": 100_000_000, "include_dashboard": False}
    with chdir("node1"):
        cluster.add_node(gcs_server_port=6379, **each)
    with chdir("node2"):
        cluster.add_node(**each)
    Path("nodes-ready").touch()
    signal.pause()


def results():
    """Print each run's metrics and a digest of its scores, for comparing launchers."""
    client = open_store(create=False)
    for run in latest_runs(client):
        assert run.judge == "true_lang" and run.verdicts > 0
        scores = digest(run.table("labels.parquet")["score"].to_numpy())
        print(json.dumps([run.name, run.metrics | {"posts_per_second": None}, scores], sort_keys=True))


def pin():
    """Check that the pinned folder and the registry hold the same working model."""
    texts = ["what a lovely day it is", "qué día tan bonito hace hoy"]
    pinned, registered = tweetlang.load("production"), tweetlang.load("models:/tweetlang@production")
    assert json.loads(Path("production/card.json").read_bytes())["judge"] == "true_lang"
    assert pinned.predict(texts).tolist() == [True, False]
    assert pinned.probability(texts).tolist() == registered.probability(texts).tolist()


def ray_data(folder):
    """Apply the pin with the recipe from the docs, and check that both nodes took part."""
    namespace = {"__name__": "__main__"}
    exec(recipe("Ray Data", Path(folder)), namespace)
    check_output(Path(folder), "production")
    assert "2 nodes used" in namespace["labelled"].stats()


if __name__ == "__main__":
    steps = {"write-data": write_data, "nodes": nodes, "results": results, "pin": pin, "ray-data": ray_data}
    steps[sys.argv[1]](*sys.argv[2:])
