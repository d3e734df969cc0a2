from itertools import permutations

import polars as pl
import pytest
from compare_runs import HALF, params, planted_run
from scipy.stats import binomtest

from experiments.compare.cost import cost
from experiments.compare.findings import disputed, effects, pairwise
from experiments.compare.leaderboard import rank
from experiments.compare.wording import as_text, confirmation, verdict

DEARER = {"train.shuffles": 20}


def test_the_select_half_picks_and_the_report_half_reports():
    picked = planted_run("picked", select=range(5), report=range(80), changes=DEARER)
    other = planted_run("other", select=range(40), report=range(4))
    (board,) = rank([other, picked])
    assert board.winner.run is picked
    assert board.winner.accuracy == 0.8
    assert board.winner.interval == pytest.approx(binomtest(320, HALF).proportion_ci(method="wilson"))
    assert verdict(board).startswith("The best run is picked: it is 80.00% accurate (95% interval")
    assert "is beaten by other" in confirmation(board)


def test_a_tie_goes_to_the_cheaper_config_whatever_the_order_time_or_agreement():
    runs = [
        planted_run("leader", select=range(10), changes=DEARER, seconds=0.1, agreement=0.99),
        planted_run("cheap", select=range(13), seconds=99, agreement=0.5),
        planted_run("cheapest but bad", select=range(60), changes={"train.shuffles": 1}, agreement=1),
    ]
    for order in permutations(runs):
        (board,) = rank(order)
        assert [entry.label for entry in board.entries] == ["cheap", "leader", "cheapest but bad"]
        assert "a tie between cheap and leader. It goes to cheap, the cheapest config" in verdict(board)


def test_p_values_are_paired_and_holm_corrected():
    wrong = {"best": 0, "six": 6, "five": 5, "twenty": 20}
    (board,) = rank([planted_run(name, range(10 * count), range(count)) for name, count in wrong.items()])
    found = {entry.label: (board.standing(entry), entry.p) for entry in board.entries}
    assert found == {
        "best": ("best", None),
        "twenty": ("worse", pytest.approx(3 * 2 / 2**20)),
        "six": ("tie", pytest.approx(2 * 2 / 2**6)),  # 0.031 before the correction
        "five": ("tie", pytest.approx(2 / 2**5)),
    }
    assert pairwise(board)[1][0, 3] == pytest.approx(6 * 2 / 2**20)


def test_runs_on_another_truth_or_target_are_ranked_apart():
    runs = [
        planted_run("a"),
        planted_run("other truth", truth="B"),
        planted_run("other target", changes={"target": "es"}),
        planted_run("no truth", truth=None),
        planted_run("b", select=range(50)),
    ]
    boards = rank(runs)
    assert [[entry.label for entry in board.entries] for board in boards] == [
        ["a", "b"],
        ["other truth"],
        ["other target"],
        ["no truth"],
    ]
    for words in ["ranked apart", "gold set A", "gold set B", "Spanish", "There is no truth"]:
        assert words in as_text(boards)


def test_without_truth_agreement_picks_nothing():
    (board,) = rank([planted_run("a", truth=None, agreement=0.99), planted_run("b", truth=None)])
    assert board.winner is None
    assert "eval.gold" in confirmation(board)


def test_truth_with_an_empty_half_picks_nothing():
    run = planted_run("a")
    run.tables["truth.parquet"] = run.table("truth.parquet").filter(pl.col("half") == "select")
    assert "too little truth" in as_text(rank([run]))


def test_runs_of_different_sweeps_show_what_differs_and_count_once():
    first, second = planted_run("default"), planted_run("default", changes={"train.bits": 22})
    second.tags["sweep"] = "another"
    (board,) = rank([first, second, first])
    assert len({entry.label for entry in board.entries}) == len(board.entries) == 2
    assert "train.bits=22" in as_text([board])


@pytest.mark.parametrize(
    "cheaper",
    [
        {"relabel.top_k": 50},
        {"relabel.top_k": 0},
        {"relabel.rounds": 0},
        {"mixture.enabled": False},
        {"prefilter.rule": "none"},
        {"features.max_n": 2},
        {"train.shuffles": 1},
        {"train.bits": 12},
        {"relabel.ranking": "in_sample"},
    ],
    ids=str,
)
def test_less_work_costs_less(cheaper):
    dear = {"relabel.top_k": 100, "relabel.rounds": 2, "relabel.ranking": "out_of_fold", "train.shuffles": 4}
    dear |= {"prefilter.rule": "script"}
    assert cost(params(dear | cheaper)) < cost(params(dear))


def test_a_keys_effect_is_taken_between_runs_that_differ_in_it_alone():
    runs = [
        planted_run(f"{k} {bits}", report=range(4 * (k == 100) + 40 * (bits == 8)), changes=changes)
        for k in (100, 50)
        for bits in (18, 8)
        if (changes := {"relabel.top_k": k, "train.bits": bits}) != {"relabel.top_k": 50, "train.bits": 8}
    ]
    top_k, bits = effects(rank(runs)[0])
    assert [level.setting for level in top_k] == ["relabel.top_k=50", "relabel.top_k=100"]
    assert [level.change for level in top_k] == [None, pytest.approx(-4 / HALF)]
    assert bits[1].change == pytest.approx(40 / HALF)
    assert bits[1].reach == pytest.approx(1.96 * (0.1 * 0.9 / HALF) ** 0.5, rel=1e-3)


def test_disputed_posts_are_those_on_which_the_top_runs_differ():
    runs = [planted_run("a", [0]), planted_run("b", [0, 7]), planted_run("c", [0, 1, 2])]
    _, total, posts = disputed(rank(runs)[0])
    assert (total, [post["text"] for post in posts]) == (3, ["post 7", "post 1", "post 2"])


def test_the_verdict_says_how_many_of_the_targets_posts_are_found():
    (board,) = rank([planted_run("only", report=range(7))])
    assert "finds 393 of the 400 in English and takes 0 others" in confirmation(board)
