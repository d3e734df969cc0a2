import re
from itertools import permutations

import polars as pl
import pytest
from compare_runs import HALF, WORDS, planted_run, said
from scipy.stats import binomtest

from experiments.compare.leaderboard import cost, rank
from experiments.compare.summary import as_text
from experiments.compare.winner import best_run, headline, objection, select_score
from experiments.records.runs import BASELINE_TAG, MODEL_TAG
from experiments.schema import DEFAULTS
from tweetlang.runtime.errors import TweetlangError

DEFAULT_N = DEFAULTS["features.max_n"]
DEARER = {"train.shuffles": 20}
NO_MIXTURE = {"mixture.enabled": False}


def test_the_select_half_picks_and_the_report_half_reports():
    picked = planted_run("picked", select=range(5), report=range(200), changes=DEARER)
    other = planted_run("other", select=range(40), report=range(4))
    (board,) = rank([other, picked])
    score = board.winner.report
    assert board.winner.run is picked
    assert (score.value, select_score(picked)) == (0.8, 0.995)
    assert (score.low, score.high) == pytest.approx(binomtest(800, HALF).proportion_ci(method="wilson"))
    assert headline(board).startswith("The top run, picked, is 80.00% accurate (95% interval")
    assert "is beaten by other" in said(picked, other)
    with pytest.raises(TweetlangError, match=f"disagree.*{picked.id[:8]} or {other.id[:8]}"):
        best_run([picked, other])


def test_a_tie_goes_to_the_cheaper_config_whatever_the_order_time_or_agreement():
    runs = [
        planted_run("leader", select=range(10), changes=DEARER, seconds=0.1, agreement=0.99),
        planted_run("cheap", select=range(11), seconds=99, agreement=0.5),
        planted_run("cheapest but bad", select=range(60), changes={"train.shuffles": 1}, agreement=1),
    ]
    for order in permutations(runs):
        (board,) = rank(order)
        assert [entry.label for entry in board.entries] == ["cheap", "leader", "cheapest but bad"]
        assert "ties with leader, to within 0.50 points. A tie goes to the cheapest config" in said(*order)


@pytest.mark.parametrize(
    ("default_errs", "select", "report"), [([], [0, 1, 2], [0, 1]), ([], [], range(5)), ([0], [], range(5))]
)
def test_thirty_posts_do_not_show_that_the_cheaper_run_is_as_good(default_errs, select, report):
    default = planted_run("default", default_errs, half=15)
    cheap = planted_run("none", select, report, NO_MIXTURE, half=15)
    assert best_run([cheap, default]) is default
    text = said(cheap, default)
    assert "selection half it is not significantly different from none" in text
    assert "unclear, p =" in text and "tie" not in text


def test_a_run_that_is_behind_but_not_significantly_so_does_not_win_as_cheaper():
    runs = [planted_run(f"top_k={k}", range(30), changes={"relabel.top_k": k}) for k in (50, 200)]
    assert best_run([planted_run("off", range(10, 46), changes={"relabel.top_k": 0}), *runs]) is runs[0]


def test_p_values_are_paired_and_holm_corrected():
    wrong = {"best": 0, "six": 6, "none": 0, "twenty": 20}
    runs = [planted_run(name, range(20 * place), range(wrong[name])) for place, name in enumerate(wrong)]
    (board,) = rank(runs)
    assert {
        entry.label: (entry.standing, entry.difference and entry.difference.p) for entry in board.entries
    } == {
        "best": ("best", None),
        "twenty": ("worse", pytest.approx(3 * 2 / 2**20)),
        "six": ("unclear", pytest.approx(2 * 2 / 2**6)),  # 0.031 before the correction
        "none": ("tie", 1),
    }


def test_a_bot_is_one_piece_of_evidence_in_one_half():
    bot = [f"Now playing on Radio Nine: {word}, all day long" for word in WORDS[:1800]]
    good, bad = planted_run("good", texts=bot), planted_run("bad", range(HALF), range(800), DEARER, texts=bot)
    (board,) = rank([good, bad])
    assert (board.truth.half("select").distinct, board.truth.half("report").distinct) == (1, 200)
    assert board.truth.compare(*(entry.right for entry in board.entries)).p == 1
    assert board.entries[1].report.low == pytest.approx(
        binomtest(200, 200).proportion_ci(method="wilson").low
    )


def test_a_rare_target_is_ranked_by_f1_beside_always_answering_no():
    silent = planted_run("silent", range(0, HALF, 50), range(0, HALF, 50), every=50)
    eager = planted_run("eager", range(1, 26), range(1, 11), DEARER, every=50)
    assert (
        select_score(eager) == 40 / 65 and select_score(silent) == 0
    )  # though silent is more accurate there
    assert best_run([silent, eager]) is eager
    text = said(silent, eager)
    assert "it has F1 0.800" in text and "finds 20 of the 20 in English and wrongly accepts 10 others" in text
    assert "always answering no is 98.00% accurate, and this run 99.00%" in text


def test_a_run_that_always_answering_no_would_match_is_no_success():
    silent = planted_run("silent", range(0, HALF, 50), range(0, HALF, 50), every=50)
    assert "is no more accurate than always answering no" in said(silent)
    assert "experiments.pin" not in said(silent)
    with pytest.raises(TweetlangError, match=f"always answering no.*{silent.id[:8]}"):
        best_run([silent])


def test_stored_truth_without_the_target_gives_no_score():
    run = planted_run("a")
    run.tables["truth.parquet"] = run.table("truth.parquet").with_columns(is_target=False)
    assert "too little truth in English" in said(run) and "100.00%" not in said(run)
    with pytest.raises(TweetlangError, match="too little truth"):
        select_score(run)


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
        assert words in said(*runs)


def test_without_truth_agreement_picks_nothing():
    (board,) = rank([planted_run("a", truth=None, agreement=0.99), planted_run("b", truth=None)])
    assert board.winner is None
    assert "eval.gold" in said(board.entries[0].run)


def test_truth_with_an_empty_half_picks_nothing():
    run = planted_run("a")
    run.tables["truth.parquet"] = run.table("truth.parquet").filter(pl.col("half") == "select")
    assert "too little truth" in said(run)


def test_a_run_whose_posts_were_deleted_blocks_no_other():
    whole, emptied = planted_run("whole"), planted_run("emptied")
    del emptied.tables["truth.parquet"]
    assert "The only run, whole" in said(whole, emptied) and "truth.parquet deleted" in said(whole, emptied)


def test_runs_of_different_sweeps_show_what_differs_and_count_once():
    first, second = planted_run("default"), planted_run("default", changes={"train.bits": 22})
    (board,) = rank([first, second, first])
    assert len({entry.label for entry in board.entries}) == len(board.entries) == 2
    assert "train.bits=22" in said(first, second)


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
        {"mixture.vocabulary": 20_000},
        {"relabel.ranking": "in_sample"},
    ],
    ids=str,
)
def test_less_work_costs_less(cheaper):
    dear = {"relabel.top_k": 100, "relabel.rounds": 2, "relabel.ranking": "out_of_fold", "train.shuffles": 4}
    dear |= {"prefilter.rule": "script"}
    assert cost(planted_run("a", changes=dear | cheaper)) < cost(planted_run("b", changes=dear))


def test_the_result_says_how_many_of_the_targets_posts_are_found():
    assert "finds 496 of the 500 in English and wrongly accepts 3 others" in said(
        planted_run("a", report=range(7))
    )


def test_runs_with_identical_models_are_one_row_and_the_default_wins_among_them():
    runs = [planted_run(f"max_n={n}", range(9), changes={"features.max_n": n}) for n in (1, DEFAULT_N, 8)]
    other = planted_run("max_n=7", range(60), range(60), {"features.max_n": 7})
    for run in runs:
        run.tags[MODEL_TAG] = "same"
    for order in permutations([*runs, other]):
        (board,) = rank(order)
        assert [entry.run for entry in board.entries] == [runs[1], other]
        assert [twin.run for twin in board.winner.twins] == [runs[0], runs[2]]
    assert "max_n=1 and max_n=8 gave the same model" in said(*runs, other)
    assert "features.max_n had no effect on the model" in said(*runs)


def test_baselines_are_rows_with_paired_tests_that_neither_win_nor_block_the_winner():
    run, rival = planted_run("run", range(20), range(20)), planted_run("rival", range(60), range(26))
    baselines = [planted_run("good"), planted_run("bad", range(90), range(90)), planted_run("x", truth="B")]
    for each in baselines:
        each.tags[BASELINE_TAG] = "true"
    (board,), (alone,) = rank([run, rival], baselines), rank([run, rival])
    assert board.winner.run is run and objection([board]) is None
    assert board.entries[1].difference == alone.entries[1].difference
    assert [(entry.label, entry.standing, entry.difference.p) for entry in board.baselines] == [
        ("good", "better", pytest.approx(2 / 2**20)),
        ("bad", "worse", pytest.approx(2 * 2 / 2**70)),
    ]
    assert "it beats bad; it is beaten by good" in as_text([board])


def test_errors_are_reported_with_close_relatives_merged_and_apart():
    run = planted_run("a", changes={"target": "all"})
    assert "relatives apart" not in said(run)
    run.tables["truth.parquet"] = run.truth().with_columns(right_apart=pl.int_range(pl.len()) % 10 > 0)
    assert re.search(r"relatives apart.*\n +a +100.00% +100.00% .* 90.00%", said(run))
