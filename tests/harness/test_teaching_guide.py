import re
from pathlib import Path

import polars as pl
import pytest
from corpora import invented_language
from forks import refused, succeeds

import tweetlang
from tweetlang.demo import demo_posts

pytestmark = pytest.mark.slow

SMALL = ["mixture.every_language=false", "mixture.vocabulary=60000", "relabel.rounds=1", "prefilter=none"]


def latest(folder):
    return re.search(r"name a run, such as (\w+)", refused(folder))[1]


def test_the_guide_leads_from_twenty_examples_to_a_pin_that_newer_posts_keep(tmp_path):
    own = invented_language().with_columns(code=pl.lit("en"))
    pl.concat([demo_posts(1500), own.head(200)]).select("text", lang="code").write_csv(tmp_path / "posts.csv")
    own[200:220].select("text", lang="planted").write_csv(tmp_path / "examples.csv")
    demo_posts(1500, seed=1).select("text", lang="code").write_csv(tmp_path / "newer.csv")
    guide = (Path(__file__).parents[2] / "docs" / "teaching.md").read_text("utf-8")
    commands = re.findall(r"^python -m experiments\.(run|pin)(.*)", guide, re.MULTILINE)
    assert len(commands) == 4
    for module, arguments in commands:
        if "start=" in arguments:
            succeeds(tmp_path, "target=all", "data.path=newer.csv", *SMALL, module="run")
            assert "Livonian" in refused(tmp_path, latest(tmp_path))
        if module == "pin":
            arguments = arguments.replace("RUN", latest(tmp_path))
        succeeds(tmp_path, *arguments.split(), *SMALL * (module == "run"), module=module)
        if module == "pin":
            assert (tweetlang.load(tmp_path / "production").detect(own["text"][220:]) == "liv").mean() > 0.9
