import re
import shutil
from types import SimpleNamespace

import polars as pl
import pytest
from forks import pinned, refused, succeeds

from experiments.pin.card import Card
from experiments.pin.quality import worse_than_mixture
from tweetlang.demo import demo_posts

pytestmark = pytest.mark.slow

QUICK = ["data.path=posts.jsonl", "mixture.every_language=false", "relabel.rounds=0", "train.shuffles=1"]
BAD = ["mixture=none", "prefilter=none", "train.bits=8"]
TAKES_SPANISH_FOR_ENGLISH = """
import tweetlang

def judge(texts):
    return [code.replace("es", "en") for code in tweetlang.load("starter").detect(texts)]
"""


def train(folder):
    """Good and bad runs on a file of posts: with two gold sets, and with none."""
    posts = demo_posts(5000, seed=1).select("text", lang="planted").unique("text", maintain_order=True)
    posts[:2000].write_ndjson(folder / "posts.jsonl")
    posts[2000:3500].write_ndjson(folder / "a.jsonl")
    pl.concat([posts[:300], posts[3500:4500]]).write_ndjson(folder / "b.jsonl")
    succeeds(folder, "-m", "eval.gold=a.jsonl,b.jsonl,null", *QUICK, *BAD, module="run")
    succeeds(folder, "-m", "eval.gold=a.jsonl,b.jsonl", *QUICK, module="run")


@pytest.fixture(scope="module")
def trained(swept_original, made_once):
    """The demo sweep, and then those runs."""
    return made_once("guard", lambda folder: train(shutil.copytree(swept_original, folder)))


@pytest.fixture(scope="module")
def runs(trained):
    """Ids of the runs, by gold set and quality."""
    found = {}
    for config in trained.glob("mlruns/*/*/artifacts/config.yaml"):
        text = config.read_text(encoding="utf-8")
        if "posts.jsonl" in text:
            gold = re.search(r"gold: (?:.*/)?(\w+)", text)[1]
            found[gold, "bad" if "bits: 8" in text else "good"] = config.parts[-3]
    return found


@pytest.fixture
def project(trained, tmp_path):
    return shutil.copytree(trained, tmp_path / "project", ignore=shutil.ignore_patterns("cache"))


@pytest.fixture
def guarded(trained, runs, made_once, tmp_path):
    """Like `project`, with the good run of the first gold set pinned."""

    def pin(folder):
        shutil.copytree(trained, folder, ignore=shutil.ignore_patterns("cache"))
        succeeds(folder, runs["a", "good"])

    return shutil.copytree(made_once("guarded", pin), tmp_path / "project")


def test_a_significantly_worse_model_needs_force_whatever_its_truth(guarded, runs):
    judged_on = {}
    for gold in ["a", "b", "null"]:
        error = refused(guarded, runs[gold, "bad"])
        assert "significantly worse" in error
        assert "--force" in error
        judged_on[gold] = int(re.search(r"on ([\d,]+) posts", error)[1].replace(",", ""))
    assert 1450 < judged_on["null"] <= judged_on["a"] == 1500
    assert 2400 < judged_on["b"] <= 2500  # both sets, without the 300 posts that the pinned model trained on
    assert Card.read(guarded / "production").run_id == runs["a", "good"]

    succeeds(guarded, runs["a", "bad"], "--force")
    assert Card.read(guarded / "production").run_id == runs["a", "bad"]
    assert "better than" in succeeds(guarded, runs["b", "good"])


def test_a_demo_model_needs_force_to_replace_a_real_one_but_not_the_other_way(project, runs):
    succeeds(project, "top_k=50")
    assert "Not compared" in succeeds(project, runs["null", "bad"])
    assert "synthetic demo" in refused(project, "top_k=50")
    succeeds(project, "top_k=50", "--force")
    assert pinned(project) == "top_k=50"


def test_no_winner_is_guessed_across_truths_or_without_one(project):
    assert "differ in target or truth" in refused(project)
    succeeds(project, *QUICK, *BAD, module="run")
    error = refused(project, "--force")
    assert all(words in error for words in ["no truth", "eval.gold", "experiments.review", "name a run"])
    assert not (project / "production").exists()


def test_no_training_text_is_in_the_pin(guarded):
    files = [*guarded.glob("production/*"), *guarded.glob("mlruns/*/models/*/artifacts/*.*")]
    stored = b"".join(path.read_bytes() for path in files)
    texts = pl.read_ndjson(guarded / "posts.jsonl")["text"]
    assert not [text for text in texts[:200] if len(text) > 20 and text.encode() in stored]


def test_deleted_posts_block_no_pin_and_let_no_far_worse_model_through(guarded, runs):
    for path in guarded.glob("mlruns/**/labels.parquet"):
        path.unlink()
    assert "may have trained on" in refused(guarded, runs["b", "bad"])
    for path in guarded.glob("mlruns/**/truth.parquet"):
        path.unlink()
    assert re.search(r"significantly worse .* \d+ errors against \d+", refused(guarded, runs["a", "bad"]))
    assert re.search(r"no truth is left(.|\n)* accuracy \d+\.\d+%", succeeds(guarded, runs["b", "good"]))


def test_the_registered_model_guards_a_folder_that_is_deleted_or_damaged(guarded, runs):
    (guarded / "production" / "model.npz").write_bytes(b"cut short")
    assert "worse than the registered" in refused(guarded, runs["a", "bad"])
    shutil.rmtree(guarded / "production")
    assert "worse than the registered" in refused(guarded, runs["a", "bad"])


def test_a_model_no_better_than_always_answering_no_needs_force_and_stays_marked(project):
    gold = pl.read_ndjson(project / "a.jsonl").with_columns(pl.col("lang").replace({"en": "de", "de": "en"}))
    gold.write_ndjson(project / "swapped.jsonl")
    succeeds(project, *QUICK, "eval.gold=swapped.jsonl", module="run")
    (config,) = [path for path in project.glob("mlruns/*/*/*/config.yaml") if "swapped" in path.read_text()]
    run = config.parts[-3]
    assert "always answering no" in refused(project).lower()
    assert "no more accurate than always answering no" in refused(project, run)
    assert not (project / "production").exists()
    succeeds(project, run, "--force")
    assert "always answering no" in succeeds(project, "--list")


def test_a_run_that_its_judge_made_worse_than_its_mixture_stage_needs_force(project):
    (project / "liar.py").write_text(TAKES_SPANISH_FOR_ENGLISH)
    lying = ["relabel.judge=liar.py:judge", "relabel.trust=always", "relabel.rounds=1", "relabel.top_k=1500"]
    succeeds(project, *QUICK[:2], QUICK[3], "eval.gold=a.jsonl", *lying, module="run")
    newest = max(project.glob("mlruns/*/*/artifacts/config.yaml"), key=lambda path: path.stat().st_mtime)
    assert "significantly worse than its own mixture stage" in refused(project, newest.parts[-3])
    newest.with_name("truth.parquet").unlink()
    assert "significantly worse than its own mixture stage" in refused(project, newest.parts[-3])
    assert not (project / "production").exists()
    assert "its own mixture stage" in succeeds(project, newest.parts[-3], "--force")


@pytest.mark.parametrize(("final", "evidence"), [(0.90, "100 errors against 20 on gold"), (0.975, None)])
def test_a_run_of_format_2_is_tested_against_its_mixture_stage_by_its_accuracies(final, evidence):
    metrics = {"accuracy": final, "accuracy by stage/2 mixture": 0.98}
    truth = pl.DataFrame({"right": [True] * 1000})
    run = SimpleNamespace(metrics=metrics, tags={"truth": "gold"}, truth=lambda: truth)
    assert worse_than_mixture(run) == evidence
