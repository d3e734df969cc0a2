import json

import pytest
from forks import succeeds
from mlflow_cli import run_ids

from tweetlang.cli.main import main
from tweetlang.demo import demo_posts

pytestmark = pytest.mark.slow

URI = "models:/tweetlang@production"


def test_a_runs_profile_reaches_the_audit_and_more_posts_of_its_kind_have_not_drifted(swept, store, capsys):
    succeeds(swept, run_ids(swept)[0])
    demo_posts(2000, seed=7).select("text", lang="code").write_ndjson(swept / "today.jsonl")
    store(swept)

    def drift(model):
        capsys.readouterr()
        assert main(["audit", "today.jsonl", "--model", model, "--json"]) == 0
        return json.loads(capsys.readouterr().out)["drift"]

    found = drift("production")
    assert found["drifted"] is False
    assert {"scores", "unsure", "disagreement"} <= set(found["changes"])
    assert drift(URI) == found
    next(swept.glob("mlruns/*/models/**/card.json")).unlink()  # as release 0.2.0 registered it
    assert drift(URI) == found
