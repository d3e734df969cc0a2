import json
import shutil
from pathlib import Path

import polars as pl
import pytest
import yaml
from forks import forked

import tweetlang
from experiments.records import find_run, latest_runs
from experiments.records.runs import FORMAT_TAG, RUN_FORMAT, search
from tweetlang.demo import demo_posts
from tweetlang.labels.verdicts import Verdict, append_verdict
from tweetlang.runtime.errors import TweetlangError

pytestmark = pytest.mark.slow

CONF = Path(__file__).parents[3] / "conf"
QUICK = ["mixture=none", "train.shuffles=2", "relabel.rounds=1"]


def history(run, metric):
    return sorted((point.step, point.value) for point in run.client.get_metric_history(run.id, metric))


def files_of(run, folder=None):
    return {Path(each.path).name for each in run.client.list_artifacts(run.id, folder)}


def write_posts(path, posts):
    rows = enumerate(posts.select("text", "code").iter_rows(), 2**63)
    path.write_text("".join(json.dumps({"id": n, "text": t, "lang": code}) + "\n" for n, (t, code) in rows))


def test_a_sweep_stores_a_whole_run_for_each_config(swept, store):
    assert {path.name for path in swept.iterdir()} == {"mlflow.db", "mlruns", ".tweetlang"}
    runs = latest_runs(store(swept))
    assert [(run.name, run.params["relabel.top_k"]) for run in runs] == [
        (f"top_k={k}", str(k)) for k in (50, 100, 200)
    ]
    run = runs[0]
    assert {"constants.back_off", "constants.least_gain", "constants.passing_score"} <= set(run.params)
    assert run.synthetic and "synthetic" in run.tags["truth"] and run.tags["code_version"]
    assert {"agreement", "p_agreement_original", "precision", "recall", "f1", "p_accuracy"} < set(run.metrics)
    assert yaml.safe_load(run.download("config.yaml").read_text())["relabel"]["top_k"] == 50
    assert {"worst_errors.csv", "accuracy_by_language.csv", "report.html"} < files_of(run)
    plots = {"agreement_by_round", "agreement_and_accuracy", "prefilter", "mixture", "reliability"}
    assert files_of(run, "plots") == {f"{name}.png" for name in plots}

    evaluations = run.table("evaluations.csv")
    assert evaluations.select("step", "stage").rows()[:3] == [(0, "given"), (1, "prefilter"), (2, "mixture")]
    assert history(run, "accuracy") == evaluations.select("step", "accuracy").rows()
    assert history(run, "p_agreement") == evaluations.select("step", "p_agreement").drop_nulls().rows()
    shuffles = run.table("shuffles.csv").filter(step=0)["agreement"]
    summary = run.table("summary.csv").filter(step=0, metric="agreement")
    assert (len(shuffles), summary["median"].item()) == (2, shuffles.median())

    changes, labels = run.table("disagreements/round_03.csv"), run.table("labels.parquet")
    asked, truth = changes.filter("asked"), run.table("truth.parquet")
    assert (len(asked), len(labels)) == (50, 2000) and "round_03.html" in files_of(run, "disagreements")
    assert (asked["verdict"] == "en").to_list() == asked["truth"].to_list()  # the demo's judge is never wrong
    assert changes["flipped"].equals(changes["label_before"] != changes["label_after"])
    assert changes["flipped"].equals(changes["outcome"] == "flipped") and "confirmed" in asked["outcome"]
    final = changes.join(labels, "id")
    assert final["label_after"].to_list() == final["label"].to_list()
    worded = labels.with_columns(true=demo_posts(2000)["planted"] == "en").drop_nulls("label")
    assert run.label_accuracy == pytest.approx((worded["label"] == worded["true"]).mean())
    assert truth["right after given"].mean() == evaluations["accuracy"][0]
    assert run.metrics["model_mb"] == round(run.download("model/model.npz").stat().st_size / 1e6, 3)
    assert run.metrics["posts_per_second"] > 0 and "The judge was" in run.tags["judge"]
    assert history(run, "verdicts")[-3:] == [(3, 50), (4, 100), (5, 150)]
    model = tweetlang.load(run.download("model/model.npz"))
    assert model.probability(truth["text"]).tolist() == truth["probability"].to_list()
    assert truth["right"].mean() == run.metrics["accuracy"]


def test_the_terminal_shows_progress_the_table_and_the_next_command(swept_original):
    output = swept_original.with_suffix(".txt").read_text()
    order = ["synthetic demo", "[top_k=50] given", "[top_k=200] round 1", "Sweep ", "-m experiments.ui"]
    places = [output.index(text) for text in order]
    assert places == sorted(places)


def test_runs_are_found_by_id_or_name_and_a_newer_format_is_refused(swept, store):
    client = store(swept)
    run = latest_runs(client)[1]
    assert find_run(client, run.id[:8]) == find_run(client, "top_k=100") == run
    with pytest.raises(TweetlangError, match="No finished run"):
        find_run(client, "top_k=7")
    client.set_tag(run.id, FORMAT_TAG, RUN_FORMAT + 1)
    with pytest.raises(TweetlangError, match="newer"):
        find_run(client, run.id)


def test_every_shipped_config_runs(tmp_path, store):
    presets = tmp_path / "own" / "experiment"
    presets.mkdir(parents=True)
    groups = {
        folder.name: sorted(path.stem for path in folder.iterdir())
        for folder in CONF.iterdir()
        if folder.is_dir() and folder.name not in ("experiment", "hydra")
    }
    for turn in range(max(map(len, groups.values()))):  # every choice has one, beside other groups' choices
        defaults = [{f"override /{group}": choices[turn % len(choices)]} for group, choices in groups.items()]
        (presets / f"turn{turn}.yaml").write_text("# @package _global_\n" + yaml.dump({"defaults": defaults}))
    every = [path.stem for path in [*presets.iterdir(), *CONF.glob("experiment/*.yaml")]]
    small = [
        "data.demo_size=800",
        "seed=1",  # On so few posts, the 2011 learner's accuracy swings from 63% to 80% with the shuffle.
        "relabel.top_k=10",
        "relabel.judge=model",
        "train.shuffles=2",
        "train.bits=16",
        "mixture.every_language=false",
    ]
    forked("run", "-m", "-cd", "own", f"experiment={','.join(every)}", *small, cwd=tmp_path, check=True)

    client = store(tmp_path)
    runs = latest_runs(client)
    assert len(runs) == len(every)
    for run in runs:
        share = run.table("truth.parquet")["is_target"].mean()
        assert run.metrics["accuracy"] > max(share, 1 - share) and run.metrics["f1"] > 0.5, run.name
    mixed = find_run(client, "experiment=turn0")
    assert "mixture.png" in files_of(mixed, "plots") and 0.05 < mixed.metrics["estimated_wrong_share"] < 0.4
    assert {"en", "es"} < set(mixed.table("labels.parquet")["language"])
    loop = find_run(client, "experiment=kelcey2011")
    assert [step for step, _ in history(loop, "agreement")][:3] == [0, 3, 4]
    stages = sorted(key.partition("/")[2] for key in loop.metrics if key.startswith("accuracy by stage"))
    assert stages == ["00 given", *(f"{number + 2:02} round {number}" for number in range(1, 10))]


def test_one_language_and_all_are_swept_together_and_compared_apart(swept, store):
    small = ["data.demo_size=800", "train.shuffles=1", "relabel.rounds=1", "mixture.every_language=false"]
    done = forked("run", "-m", "target=en,all", *small, cwd=swept, check=True)
    english, every = latest_runs(store(swept))
    assert (english.name, every.name) == ("target=en", "target=all") and "macro_f1" not in english.metrics
    truth = every.table("truth.parquet")
    assert every.metrics["accuracy"] > 0.8 > truth["lang"].value_counts(normalize=True)["proportion"].max()
    assert every.metrics["macro_f1 by stage/3 round 1"] == every.metrics["macro_f1"]
    assert set(every.table("per_language.csv")["lang"]) == set(truth["lang"])
    assert tweetlang.load(every.download("model/model.npz")).target == "all"
    assert done.stdout.count("Truth is") == 2


def test_finished_runs_are_reused_and_a_new_value_runs_alone(swept, sweep_arguments, store):
    client = store(swept)
    before = [run.id for run in latest_runs(client)]
    aside = (swept / ".tweetlang").rename(swept.with_name("aside"))
    done = forked("run", *sweep_arguments, cwd=swept, check=True)
    assert "Skipping 3 of 3" in done.stderr and "top_k=200" in done.stdout

    shutil.copytree(aside / "cache", swept / ".tweetlang" / "cache", dirs_exist_ok=True)
    shutil.rmtree(next(swept.glob(f"mlruns/*/{before[0]}")))
    forked("run", *sweep_arguments, "relabel.top_k=10,50,100,200", cwd=swept, check=True)
    runs = latest_runs(client)
    assert [run.name for run in runs] == ["top_k=10", "top_k=50", "top_k=100", "top_k=200"]
    assert [run.id in before for run in runs] == [False, False, True, True]


def test_a_runs_own_config_with_rerun_gives_a_new_run_with_the_same_result(swept, store, results):
    run, expected = latest_runs(store(swept))[0], results(swept)["top_k=50"]
    forked("run", f"config={run.download('config.yaml')}", "rerun=true", cwd=swept, check=True)
    assert latest_runs(run.client)[0].id != run.id
    assert results(swept) == {"retrained": expected}


def test_runs_follow_the_content_of_data_and_reviews(swept, store):
    def run_on(name):
        done = forked("run", f"data.path={name}", *QUICK, cwd=swept, check=True)
        return latest_runs(store(swept))[0], done.stderr

    path, posts = swept / "día=1 (posts).jsonl", demo_posts(600)
    write_posts(path, posts)
    first, _ = run_on(path.name)
    assert not first.synthetic and first.truth_fingerprint is None and "accuracy" not in first.metrics
    assert all(int(id) >= 2**63 for id in first.table("disagreements/round_01.csv")["id"])

    write_posts(path, posts.reverse())
    changed, _ = run_on(path.name)
    assert changed.tags["data_fingerprint"] != first.tags["data_fingerprint"]
    assert changed.table("labels.parquet")["text"].to_list() == posts["text"].reverse().to_list()

    post = changed.table("labels.parquet").filter(pl.col("given") & pl.col("label")).row(0, named=True)
    verdict = Verdict(id=post["id"], text=post["text"], target="en", queue="disagreements", answer="other")
    append_verdict(swept / "reviews.jsonl", verdict)
    reviewed, output = run_on(path.name)
    assert "1 locked correction" in output
    assert reviewed.table("labels.parquet").filter(id=post["id"])["label"].item() is False


@pytest.mark.parametrize(
    ("content", "cause"),
    [(None, "No file"), ("", "posts.csv"), ("text,lang\n123,en\n@ann 45,es\n", "holds a word")],
)
def test_bad_data_gets_one_line_and_leaves_no_run(swept, store, content, cause):
    if content is not None:
        (swept / "posts.csv").write_text(content)
    done = forked("run", "-m", "relabel.top_k=1,2", "data.path=posts.csv", cwd=swept)
    [line] = done.stderr.splitlines()
    assert done.returncode == 1 and cause in line
    assert len(list(search(store(swept)))) == 3
