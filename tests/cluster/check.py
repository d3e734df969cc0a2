"""The steps of run.sh that need Python."""

import json
import sys
from pathlib import Path

import tweetlang
from experiments.records import latest_sweep, sweep_runs
from experiments.store import open_store
from tweetlang.cache import digest


def write_data(folder):
    from tweetlang.demo import demo_posts
    from tweetlang.tables import write_table

    write_table(demo_posts(6000, seed=1).select("id", "text", lang="code"), Path(folder, "posts.csv"))
    write_table(demo_posts(1000, seed=2).select("text", lang="planted"), Path(folder, "gold.csv"))


def results():
    client = open_store(create=False)
    for run in sweep_runs(client, latest_sweep(client)):
        scores = digest(run.table("labels.parquet")["score"].to_numpy())
        print(json.dumps([run.name, run.metrics, scores], sort_keys=True))


def pin():
    texts = ["what a lovely day it is", "qué día tan bonito hace hoy"]
    pinned, registered = tweetlang.load("production"), tweetlang.load("models:/tweetlang@production")
    assert pinned.predict(texts).tolist() == [True, False]
    assert pinned.probability(texts).tolist() == registered.probability(texts).tolist()


if __name__ == "__main__":
    {"write-data": write_data, "results": results, "pin": pin}[sys.argv[1]](*sys.argv[2:])
