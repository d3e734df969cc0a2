import re

import pytest
from forks import forked

from experiments.compare.winner import select_score
from experiments.records.sweeps import last_sweep
from experiments.run.compose import plan_sweep
from tweetlang.runtime.errors import TweetlangError

pytest.importorskip("optuna")

OPTUNA = "hydra/sweeper=optuna"
SMALL = ["data.demo_size=2000", "mixture=none", "train.shuffles=1", "train.bits=16", "relabel.rounds=1"]


@pytest.mark.slow
def test_a_search_sees_the_select_half_and_can_be_repeated(swept, store):
    search = ["-m", OPTUNA, "hydra.sweeper.n_trials=4", *SMALL]
    search += ["relabel.top_k=interval(0,80)", "features.word_weight=tag(log,interval(0.1,3))"]
    done = forked("run", *search, cwd=swept, check=True)
    sweep = last_sweep(store(swept))
    swept_keys = ["relabel.top_k", "features.word_weight"]
    assert sweep.status == "finished" and len({run.name for run in sweep.runs}) == 4
    seen = re.findall(r"\] selection half ([\d.]+)", done.stderr)
    assert seen == [f"{select_score(run):.4f}" for run in sweep.runs] and len(seen) == 4
    for run in sweep.runs:
        assert all(run.params[key] == run.choices[key] for key in swept_keys) and run.name in done.stdout
    assert {path.name for path in swept.iterdir()} == {"mlflow.db", "mlruns", ".tweetlang"}

    forked("run", *search, cwd=swept, check=True)
    assert [run.id for run in last_sweep(store(swept)).runs] == [run.id for run in sweep.runs]


@pytest.mark.slow
def test_a_search_goes_on_past_an_impossible_combination(swept, store):
    space = ["hydra.sweeper.n_trials=8", "features.min_n=range(1,3)", "features.max_n=1,2"]
    done = forked("run", "-m", OPTUNA, *space, *SMALL, cwd=swept, check=True)
    assert "[min_n=2 max_n=1] left out" in done.stderr
    assert {run.params["features.min_n"] for run in last_sweep(store(swept)).runs} == {"1", "2"}


@pytest.mark.slow
def test_a_search_without_truth_is_refused_before_its_first_job(swept, store):
    rows = [
        f"these are the words of post {'a' * n},en\nestas son las palabras {'o' * n},es\n" for n in range(99)
    ]
    (swept / "posts.csv").write_text("text,lang\n" + "".join(rows))
    done = forked("run", "-m", OPTUNA, "data.path=posts.csv", cwd=swept)
    assert done.returncode == 1 and "needs truth" in done.stderr
    assert last_sweep(store(swept)).jobs == {}


@pytest.mark.slow
def test_the_ready_ranges_apply_where_none_is_given_and_the_command_line_wins():
    def space(*arguments):
        return [each.key_or_group for each in plan_sweep(list(arguments), True).space]

    ready = space("hydra/sweeper=search")
    assert space(OPTUNA) == ready != []
    assert space(OPTUNA, f"~{ready[0]}") == ready[1:]
    assert space(OPTUNA, "relabel.top_k=range(0,300,100)") == ["relabel.top_k"]


def test_the_grid_sampler_runs_every_combination():
    assert len(plan_sweep([OPTUNA, "hydra/sweeper/sampler=grid", "seed=range(3)"], True).variants) == 3


@pytest.mark.parametrize(
    ("argument", "words"),
    [
        ("relabel.top_k=interval(-5,5)", "relabel.top_k=-5"),
        ("train.loss=hinge,logistc", "mean logistic"),
        ("relabel.top_k=range(5,5)", "empty"),
        ("target=en,es", "one truth"),
        ("hydra.sweeper.direction=minimize", "highest"),
        ("hydra.sweeper.storage='sqlite:///trials.db'", "storage"),
    ],
)
def test_a_search_is_checked_before_it_starts(argument, words):
    with pytest.raises(TweetlangError, match=words):
        plan_sweep([OPTUNA, argument], True)
