import pytest
from compare_runs import WORDS, planted_run, said

from experiments.compare.leaderboard import rank
from experiments.compare.report import render

pytestmark = pytest.mark.slow

IN_MLFLOW = 514  # pixels that its viewer has on a laptop
POSTS = [
    "مرحبا بالعالم، هذا اختبار (2011)!",
    "שלום עולם, hello",
    "今日はとても良い天気ですね。한국어 中文",
    "<script>document.title = 'run'</script> first",
    '</div></td></table><img src="missing.png" onerror="document.title = \'run\'"> second',
    "{{ 7 * 7 }} {% raw %} &amp; <!-- ]]>",
    "\u202eoverride that is never closed",
    "W" * 500,
    "Z" + "\u0301\u0316" * 200,
]
NAME = "<b onmouseover=x>chars=иのلน</b>"


@pytest.fixture
def show(browser, tmp_path):
    def show(runs, width=1200):
        report = tmp_path / "report.html"
        report.write_text(render(rank(runs)), encoding="utf-8")
        page, requests = browser.new_page(viewport={"width": width, "height": 800}), []
        page.on("request", lambda request: requests.append(request.url))
        page.goto(report.as_uri())
        assert requests == [report.as_uri()]
        assert page.evaluate("document.documentElement.scrollWidth") <= width
        return page

    return show


def rows(page, heading):
    """The cells of the table that has a column with this heading."""
    table = page.locator("table").filter(has=page.get_by_role("columnheader", name=heading, exact=True))
    return [
        [cell.strip() for cell in row.split("\t")] for row in table.first.locator("tr").all_inner_texts()[1:]
    ]


def test_posts_and_names_stay_text_in_any_script_and_nothing_is_cut_off_in_mlflows_viewer(show):
    changes = {"prefilter.chars": "</bdi><i>", "target": "all"}
    wrong = planted_run(NAME, range(len(POSTS)), range(20), changes, texts=POSTS, spent=[0, 600])
    page = show([wrong, planted_run("good", changes={"target": "all"}, texts=POSTS)], IN_MLFLOW)
    posts = page.locator(".post")
    assert posts.all_text_contents()[: len(POSTS)] == POSTS
    assert page.locator("script, img, b, i").count() == 0
    assert page.title() != "run"
    directions = posts.evaluate_all("posts => posts.map(post => getComputedStyle(post).direction)")
    assert directions[:3] == ["rtl", "rtl", "ltr"]
    assert NAME in rows(page, "select")[1][0]
    assert page.locator(".lead").inner_text().startswith("The winner is good")
    assert page.locator("figure svg").count() == 3
    assert page.locator(".wide, figure").evaluate_all(
        "all => all.every(one => one.scrollWidth <= one.clientWidth)"
    )


def test_pairs_are_tested_and_the_posts_that_split_the_top_two_come_first(show):
    wrong = {"a": ([0], 0), "b": ([0, 7], 6), "c": ([0, 1, 2], 0)}
    page = show([planted_run(name, select, range(report)) for name, (select, report) in wrong.items()])
    assert rows(page, "2") == [["1. a"], ["2. b", "0.094"], ["3. c", "1", "0.094"]]  # 3 * 2 / 2**6
    assert page.locator(".post").all_text_contents() == [WORDS[7], *WORDS[1000:1006], WORDS[1], WORDS[2]]


def test_every_language_is_ranked_by_accuracy_with_macro_f1_and_a_table_of_the_languages(show):
    runs = [
        planted_run(name, range(0, wrong, 10), range(0, wrong, 10), {"target": "all"}, every=10)
        for name, wrong in [("good", 100), ("bad", 500)]
    ]
    page = show(runs)
    bad = " ".join(rows(page, "select")[-1])
    assert "95.00%" in bad and "0.820" in bad  # the mean of 2/3 and 36/37
    assert rows(page, "recall")[1] == ["English (en)", "200", "1.000", "0.900", "0.947"]
    assert page.locator(".bad").first.inner_text().split()[0] in ("en", "es")
    for words in ["Every language.", "macro-F1", "Always answering Spanish is 90.00% accurate", "0.947"]:
        assert words in said(*runs)


def test_one_run_no_truth_and_a_large_sweep_each_get_their_own_section(show):
    many = [planted_run(f"seed={seed}", range(seed), changes={"seed": seed}) for seed in range(14)]
    page = show([*many, planted_run("alone", truth="B"), planted_run("blind", truth=None)])
    large, alone, blind = page.locator(".lead").all_inner_texts()
    assert "ranked apart" in page.locator(".warning").inner_text()
    assert (
        "The winner" in large and "The only run, alone, is 100.00% accurate" in alone and "no winner" in blind
    )
    assert (len(rows(page, "select")), len(rows(page, "2"))) == (14, 12)
