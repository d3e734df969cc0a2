import json
import subprocess
import sys
from urllib.request import Request

import pytest
from forks import pinned, refused, succeeds
from mlflow_cli import environment, fetch, serving

import tweetlang

pytestmark = pytest.mark.slow

URI = "models:/tweetlang@production"
TEXTS = ["what a lovely morning it is", "qué mañana tan bonita", "今日は良い天気", "", None]
LOAD = f"""
import json, sys, tweetlang
try:
    print(json.dumps(tweetlang.load({URI!r}).probability({TEXTS!r}).tolist()))
except tweetlang.TweetlangError as error:
    print(json.dumps(str(error)))
assert "experiments" not in sys.modules
"""
PYFUNC = f"""
import json, mlflow, pandas
answers = mlflow.pyfunc.load_model({URI!r}).predict(pandas.DataFrame({{"text": {TEXTS!r}}}))
print(json.dumps(answers.to_dict("list")))
"""
NOT_REQUIRED = """tweetlang experiments filelock hydra isal langcodes language_data msgspec
omegaconf openpyxl polars regex seaborn selectolax stream_unzip vowpalwabbit wordfreq"""


@pytest.fixture
def bare(tmp_path):
    """The environment of a Python that has nothing of tweetlang's but the model's requirements."""
    for package in NOT_REQUIRED.split():
        (tmp_path / f"{package}.py").write_text("raise ModuleNotFoundError(name=__name__)")
    return {"PYTHONPATH": str(tmp_path), "MLFLOW_LOGGING_LEVEL": "ERROR"}


def python(code, cwd, **extra):
    line = [sys.executable, "-c", code]
    done = subprocess.run(line, cwd=cwd, env=environment(**extra), capture_output=True, text=True)
    assert (done.returncode, done.stderr) == (0, "")
    return json.loads(done.stdout)


def own_scores(folder):
    return tweetlang.load(folder / "production").probability(TEXTS).tolist()


def test_mlflow_models_serve_answers_with_no_pickle_and_without_the_training_libraries(swept, bare):
    succeeds(swept, "--threshold", 1, "--force")
    (model,) = swept.glob("mlruns/*/models/*/artifacts")
    suffixes = {path.suffix for path in model.rglob("*") if path.is_file()}
    assert suffixes <= {"", ".json", ".npz", ".py", ".txt", ".yaml"}
    required = [line.partition("==")[0] for line in (model / "requirements.txt").read_text().split()]
    assert required == ["mlflow", "numba", "numpy"]

    def ask(body):
        request = Request(
            f"{address}/invocations", json.dumps(body).encode(), {"Content-Type": "application/json"}
        )
        with fetch(request) as reply:
            return json.load(reply)["predictions"]

    with serving(swept, "models", "serve", "-m", URI, "--env-manager", "local", **bare) as address:
        answers = ask({"dataframe_records": [{"text": text} for text in TEXTS], "params": {"threshold": 0.5}})
        strict = ask({"inputs": {"text": TEXTS[:2]}})
    assert [answer["probability"] for answer in answers] == pytest.approx(own_scores(swept))
    assert [answer["is_target"] for answer in answers] == [True, False, False, False, False]
    assert [answer["is_target"] for answer in strict] == [False, False]


def test_a_model_of_every_language_is_pinned_guarded_and_served(tmp_path, bare):
    (project := tmp_path / "project").mkdir()
    quick = [
        "target=all",
        "data.demo_size=2000",
        "mixture.vocabulary=20000",
        "relabel=none",
        "train.shuffles=1",
    ]
    succeeds(project, "-m", "mixture.enabled=true,false", *quick, module="run")
    assert "target all" in succeeds(project)
    assert "significantly worse" in refused(project, "enabled=false")
    assert pinned(project) == "enabled=true"
    quality = json.loads((project / "production" / "card.json").read_text())["quality"]
    assert quality["baseline"] < 0.5 < quality["whole_truth"]["macro_f1"]
    assert quality["accuracy"] > 0.9

    answers = python(PYFUNC, project, **bare)
    assert answers == {
        "language": ["en", "es", "ja", "und", "und"],
        "probability": pytest.approx(own_scores(project)),
    }


def test_the_pin_and_its_uri_open_after_the_project_is_moved(swept):
    succeeds(swept, "top_k=50")
    moved = swept.rename(swept.with_name("moved é"))
    assert python(LOAD, moved) == own_scores(moved)
    succeeds(moved, "top_k=100")
    assert "version 1" in succeeds(moved, "--rollback")
    assert not swept.exists()


def test_loading_a_uri_creates_no_store(tmp_path):
    assert "No MLflow store" in python(LOAD, tmp_path)
    assert not list(tmp_path.iterdir())
