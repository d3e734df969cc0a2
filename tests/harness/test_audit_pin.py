import json

import pytest
from forks import succeeds
from mlflow_cli import run_ids

from tweetlang.cli.main import main
from tweetlang.demo import demo_posts

pytestmark = pytest.mark.slow


def test_a_runs_profile_reaches_the_audit_and_more_posts_of_its_kind_have_not_drifted(swept, capsys):
    succeeds(swept, run_ids(swept)[0])
    demo_posts(2000, seed=7).select("text", lang="code").write_ndjson(swept / "today.jsonl")
    capsys.readouterr()
    assert main(["audit", str(swept / "today.jsonl"), "--model", str(swept / "production"), "--json"]) == 0
    drift = json.loads(capsys.readouterr().out)["drift"]
    assert drift["card"]["basis"] == "unseen" and drift["drifted"] is False
    assert {"scores", "unsure", "disagreement"} <= set(drift["changes"])
    registered = ["--model", "models:/tweetlang@production", "--fail-on-drift"]
    assert main(["audit", "today.jsonl", *registered, "--json"]) == 0
    assert json.loads(capsys.readouterr().out)["drift"] == drift
