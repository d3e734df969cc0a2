import polars as pl
import pytest
from forks import forked

import tweetlang
from experiments.records import latest_runs
from tweetlang.demo import demo_posts

pytestmark = pytest.mark.slow


def test_train_gives_the_result_of_a_run_with_the_same_config(store, tmp_path):
    posts = demo_posts(1500).select("id", "text", user_lang="code", lang="planted")
    posts.write_parquet(tmp_path / "posts.parquet")
    settings = {"target": "all", "seed": 3, "train.shuffles": 1, "mixture.every_language": False}
    forked(
        "run",
        "data.path=posts.parquet",
        *(f"{key}={value}" for key, value in settings.items()),
        cwd=tmp_path,
        check=True,
    )
    (run,) = latest_runs(store(tmp_path))

    result = tweetlang.train(pl.read_parquet(tmp_path / "posts.parquet"), progress=False, **settings)
    assert result.labels.equals(run.table("labels.parquet").select(result.labels.columns))
    assert result.evaluations["macro_f1"][-1] == run.metrics["macro_f1"]
