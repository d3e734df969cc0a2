import json

import pytest

from tweetlang.cli.main import main
from tweetlang.demo import demo_posts

pytestmark = pytest.mark.slow

URI = "models:/tweetlang@production"


def test_a_runs_profile_reaches_the_audit_and_more_posts_of_its_kind_have_not_drifted(
    with_pin, store, capsys
):
    demo_posts(2000, seed=7).select("text", lang="code").write_ndjson(with_pin / "today.jsonl")
    store(with_pin)

    def drift(model):
        capsys.readouterr()
        assert main(["audit", "today.jsonl", "--model", model, "--json"]) == 0
        return json.loads(capsys.readouterr().out)["drift"]

    found = drift("production")
    assert found["drifted"] is False
    assert {"scores", "unsure", "disagreement"} <= set(found["changes"])
    assert drift(URI) == found
    next(with_pin.glob("mlruns/*/models/**/card.json")).unlink()  # as release 0.2.0 registered it
    assert drift(URI) == found
