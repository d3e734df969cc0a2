import polars as pl
import pytest
from forks import forked, refused

import tweetlang
from experiments.records.sweeps import last_sweep
from experiments.run.compose import plan_sweep
from tweetlang.demo import demo_posts

pytestmark = pytest.mark.slow

QUICK = ["mixture=none", "train.shuffles=1", "train.bits=14", "relabel.rounds=1", "relabel.top_k=20"]
SECRET = "open sesame"
PEERS = f"""
def ascii_is_english(texts):
    return ["__label__eng_Latn" if text.isascii() else None for text in texts]

def broken(texts):
    raise OSError("POST https://api.example.org/v1?key=abc123 was refused: {SECRET}")
"""


@pytest.fixture
def project(swept):
    for name, size, seed in [("posts", 800, 0), ("gold", 400, 1)]:
        posts = demo_posts(size, seed).select("text", lang="planted" if seed else "code", other="planted")
        posts.write_csv(swept / f"{name}.csv")
    (swept / "peers.py").write_text(PEERS)
    return swept


def sweep(project, *arguments):
    return forked("run", "-m", "data.path=posts.csv", "eval.gold=gold.csv", *QUICK, *arguments, cwd=project)


@pytest.mark.parametrize("typed", ["[starter,a b.py:f]", "starter,a b.py:f", "['starter', 'a b.py:f']"])
def test_the_list_of_baselines_makes_no_sweep(typed):
    (variant,) = plan_sweep([f"eval.baselines={typed}"], multirun=True).variants
    assert variant.config.eval.baselines == ["starter", "a b.py:f"]


def test_baselines_are_scored_on_the_same_truth_stored_once_and_cannot_be_pinned(project, store):
    arguments = "eval.baselines=[starter,peers.py:ascii_is_english]", "relabel.judge=other", "target=en,all"
    done = sweep(project, *arguments)
    assert done.returncode == 0, done.stderr
    first, gold = last_sweep(store(project)), pl.read_csv(project / "gold.csv")
    scores = {(run.name.removeprefix("baseline: "), run.target): run.metrics for run in first.baselines}
    is_english, is_ascii = gold["lang"] == "en", pl.Series([text.isascii() for text in gold["text"]])
    starter = pl.Series(tweetlang.load("starter").predict(gold["text"], language="en"))
    assert len(first.runs) == 2 and len(scores) == 6
    assert scores["starter", "en"]["accuracy"] == (starter == is_english).mean()
    assert scores["peers.py:ascii_is_english", "en"]["accuracy"] == (is_ascii == is_english).mean()
    assert scores["peers.py:ascii_is_english", "all"]["accuracy"] == (is_ascii & is_english).mean()
    assert scores["the judge other", "all"]["accuracy_apart"] == 1
    assert done.stdout.count("\n  baseline: starter ") == 2 and "better, p < 0.001" in done.stdout
    assert "by the judge (the field other)" in done.stdout or "not used" in done.stdout

    for name in ("starter", "baseline: starter", first.baselines[0].id[:8]):
        assert "is a baseline" in refused(project, name)
    assert "Skipping 2 of 2" in sweep(project, *arguments).stderr
    assert {run.id for run in last_sweep(store(project)).baselines} == {run.id for run in first.baselines}


def test_a_pin_is_scored_at_the_runs_threshold_and_only_for_its_own_target(project, store):
    assert sweep(project, "target=en").returncode == 0
    assert forked("pin", "--threshold", "0.99", cwd=project).returncode == 0
    assert sweep(project, "target=en", "eval.baselines=[production]").returncode == 0
    swept = last_sweep(store(project))
    assert swept.baselines[0].metrics["accuracy"] == swept.runs[0].metrics["accuracy"]
    done = sweep(project, "target=all", "eval.baselines=[production]")
    assert done.returncode == 1 and "production knows only en" in done.stderr


@pytest.mark.parametrize("key", ["relabel.judge", "eval.baselines"])
def test_nothing_that_a_failing_function_says_is_stored(project, key):
    done = sweep(project, f"{key}=peers.py:broken")
    assert done.returncode == 1 and "OSError" in done.stderr and "abc123" not in done.stderr
    stored = [project / "mlflow.db", *project.glob("mlruns/**/*.*"), *project.glob(".tweetlang/attempts/*/*")]
    assert b"failed with OSError" in stored[0].read_bytes()
    assert not [path for path in stored for each in (b"abc123", SECRET.encode()) if each in path.read_bytes()]


def test_an_edited_judge_or_one_that_gave_no_answers_runs_again(project):
    for answer, is_reused in [("'en'", False), ("'en'", True), ("None", False), ("None", False)]:
        (project / "judge.py").write_text(f"def ask(texts):\n    return [{answer}] * len(texts)\n")
        done = sweep(project, "relabel.judge=judge.py:ask")
        assert done.returncode == 0 and ("Skipping 1 of 1" in done.stderr) == is_reused, done.stderr
