import re

import pytest
from forks import refused, succeeds

from experiments.pin.card import Card

pytestmark = pytest.mark.slow


def compare(folder, *args):
    return succeeds(folder, *args, module="compare")


def test_the_latest_sweep_gets_a_leaderboard_and_a_report(swept):
    output = compare(swept)
    page = (swept / "tweetlang-report.html").read_text(encoding="utf-8")
    for words in ["top_k=50", "top_k=100", "top_k=200", "95% interval", "planted languages", "synthetic"]:
        assert words in output
        assert words in page


def test_the_sweep_logged_the_report_to_its_record_and_its_runs(swept):
    reports = list(swept.glob("mlruns/*/*/artifacts/report.html"))
    assert len(reports) == 4
    assert all("Stage by stage" in report.read_text(encoding="utf-8") for report in reports)


def test_the_command_that_it_offers_works(swept, swept_original):
    offered = re.search(
        r"Pin the winner: python -m experiments.pin (\w+)", swept_original.with_suffix(".txt").read_text()
    )
    succeeds(swept, offered[1])
    assert Card.read(swept / "production").run_id.startswith(offered[1])


def test_runs_and_sweeps_can_be_chosen(swept):
    sweep = compare(swept, "--list").split()[0]
    assert "top_k=100" in compare(swept, sweep, "top_k=50")
    output = compare(swept, "top_k=50", "top_k=200", "-o", "for you/two.html")
    assert "top_k=200" in output
    assert "top_k=100" not in output + (swept / "for you" / "two.html").read_text(encoding="utf-8")
    assert "top_k=7" in refused(swept, "top_k=7", module="compare")


def test_a_folder_without_runs_is_left_empty(tmp_path):
    (folder := tmp_path / "empty").mkdir()
    assert "experiments.run" in refused(folder, module="compare")
    assert "experiments.run" in refused(folder)
    assert "no earlier pin" in refused(folder, "--rollback")
    assert "Nothing is pinned" in succeeds(folder, "--list")
    assert not list(folder.iterdir())
