import json
from urllib.request import Request

import pytest
from forks import succeeds
from mlflow_cli import fetch, serving
from served import TEXTS, URI, bare, own_scores, python

import tweetlang

pytestmark = pytest.mark.slow

LOAD = f"""
import json, sys, tweetlang
try:
    print(json.dumps(tweetlang.load({URI!r}).probability({TEXTS!r}).tolist()))
except tweetlang.TweetlangError as error:
    print(json.dumps(str(error)))
assert "experiments" not in sys.modules
"""


def test_mlflow_models_serve_answers_with_no_pickle_and_without_the_training_libraries(swept, tmp_path):
    succeeds(swept, "--threshold", 1, "--force")
    (model,) = swept.glob("mlruns/*/models/*/artifacts")
    suffixes = {path.suffix for path in model.rglob("*") if path.is_file()}
    assert suffixes <= {"", ".json", ".npz", ".py", ".tsv", ".txt", ".yaml"}
    assert "CC BY-SA" in json.loads((model / "artifacts" / "card.json").read_bytes())["credits"]
    required = [line.partition("==")[0] for line in (model / "requirements.txt").read_text().split()]
    assert required == ["mlflow", "numba", "numpy", "ftfy"]

    def ask(body):
        request = Request(
            f"{address}/invocations", json.dumps(body).encode(), {"Content-Type": "application/json"}
        )
        with fetch(request) as reply:
            return json.load(reply)["predictions"]

    with serving(swept, "models", "serve", "-m", URI, "--env-manager", "local", **bare(tmp_path)) as address:
        answers = ask({"dataframe_records": [{"text": text} for text in TEXTS], "params": {"threshold": 0.5}})
        strict = ask({"inputs": {"text": TEXTS[:2]}})
    assert [answer["probability"] for answer in answers] == pytest.approx(own_scores(swept))
    assert [answer["is_target"] for answer in answers] == [True, False, False, False, False]
    assert [answer["is_target"] for answer in strict] == [False, False]


def test_loading_the_pyfunc_leaves_the_installed_library_in_place(with_pin):
    script = f"""
import json, mlflow
mlflow.pyfunc.load_model({URI!r})
import tweetlang
print(json.dumps([tweetlang.__file__, tweetlang.load("starter").detect("qué mañana tan bonita")]))
"""
    assert python(script, with_pin, MLFLOW_LOGGING_LEVEL="ERROR") == [tweetlang.__file__, "es"]


def test_the_pin_and_its_uri_open_after_the_project_is_moved(with_pin):
    moved = with_pin.rename(with_pin.with_name("moved é"))
    assert python(LOAD, moved) == own_scores(moved)
    succeeds(moved, "top_k=100")
    assert "version 1" in succeeds(moved, "--rollback")
    assert not with_pin.exists()


def test_loading_a_uri_creates_no_store(tmp_path):
    assert "No MLflow store" in python(LOAD, tmp_path)
    assert not list(tmp_path.iterdir())
