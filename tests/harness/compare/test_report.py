from itertools import combinations

import polars as pl
import pytest
from compare_runs import WORDS, planted_run, said

from experiments.compare.leaderboard import rank
from experiments.compare.report import render
from experiments.run.round_page import round_page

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
    table = page.locator("table").filter(has=page.locator(f'th[data-heading="{heading}"]'))
    return [row.locator("td").all_text_contents() for row in table.first.locator("tr").all()[1:]]


def assert_nothing_is_cut_off(page):
    for font in ["system-ui", "'DejaVu Sans'", "monospace; letter-spacing: .25em"]:
        page.add_style_tag(content=f"body {{ font-family: {font} }}")
        boxes = page.locator("html, .wide, figure, td")
        assert boxes.evaluate_all("all => all.every(one => one.scrollWidth <= one.clientWidth)"), font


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
    assert NAME in rows(page, "selection")[1][0]
    assert page.locator(".lead").inner_text().startswith("The winner is good")
    assert page.locator("figure svg").count() == 4 and page.get_by_text("true language (posts)").is_visible()
    assert_nothing_is_cut_off(page)


def test_the_charts_of_a_two_key_sweep_name_each_run_in_full_and_no_labels_overprint(show):
    runs = [
        planted_run(f"features={name} top_k={k}", [], range(k // 50), {"relabel.top_k": k}, spent=[0, k])
        for name in ("a_rather_long_choice", "default")
        for k in (50, 200)
    ]
    for chart in show(runs, IN_MLFLOW).locator("figure svg").all():
        labels = chart.locator("text")
        assert all(any(text.endswith(run.name) for text in labels.all_text_contents()) for run in runs)
        boxes = chart.locator("text:not([transform*='rotate(-45'])").evaluate_all(
            "all => all.map(one => one.getBoundingClientRect())"
        )
        for one, other in combinations(boxes, 2):
            sides = [("left", "right"), ("top", "bottom")]
            assert any(min(one[end], other[end]) - max(one[start], other[start]) < 1 for start, end in sides)


def test_a_rounds_page_shows_every_post_as_text_and_fits_mlflows_viewer(browser):
    row = {"outcome": "flipped", "label_before": True, "label_after": False, "verdict": "es", "model": False}
    table = pl.DataFrame(
        [{"text": text, "probability": 0.25, "truth": None, "asked": True} | row for text in POSTS]
    )
    page = browser.new_page(viewport={"width": IN_MLFLOW, "height": 800})
    page.set_content(round_page(1, table, "en"))
    assert rows(page, "verdict") == [
        [text, "flipped", "en → not-en", "es", "not-en 0.75", ""] for text in POSTS
    ]
    assert page.locator("script, img").count() == 0
    assert_nothing_is_cut_off(page)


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
    bad = " ".join(rows(page, "selection")[-1])
    assert "95.00%" in bad and "0.820" in bad  # the mean of 2/3 and 36/37
    assert rows(page, "recall")[1] == ["English (en)", "200", "1.000", "0.900", "0.947"]
    assert page.locator(".bad").first.inner_text().split()[0] in ("en", "es")
    for words in ["Every language.", "macro-F1", "always answering Spanish is 90.00% accurate", "0.947"]:
        assert words in said(*runs)


def test_one_run_no_truth_and_a_large_sweep_each_get_their_own_section(show):
    many = [planted_run(f"seed={seed}", range(seed), changes={"seed": seed}) for seed in range(14)]
    page = show([*many, planted_run("alone", truth="B"), planted_run("blind", truth=None)])
    large, alone, blind = page.locator(".lead").all_inner_texts()
    assert "ranked apart" in page.locator(".warning").inner_text()
    assert (
        "The winner" in large and "The only run, alone, is 100.00% accurate" in alone and "no winner" in blind
    )
    assert (len(rows(page, "selection")), len(rows(page, "2"))) == (14, 12)
