import pytest
from compare_runs import planted_run, said

from experiments.compare.report import render
from experiments.compare.summary import summarise

POSTS = [
    "مرحبا بالعالم، هذا اختبار (2011)!",
    "שלום עולם, hello",
    "今日はとても良い天気ですね。한국어 中文",
    "<script>document.title = 'run'</script>",
    '</div></td></table><img src="missing.png" onerror="document.title = \'run\'">',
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
        report.write_text(render(summarise(runs)), encoding="utf-8")
        page, requests = browser.new_page(viewport={"width": width, "height": 800}), []
        page.on("request", lambda request: requests.append(request.url))
        page.goto(report.as_uri())
        assert requests == [report.as_uri()]
        assert page.evaluate("document.documentElement.scrollWidth") <= width
        return page

    return show


@pytest.mark.parametrize("width", [1200, 400])
def test_posts_and_names_stay_text_in_any_script(show, width):
    wrong = planted_run(NAME, range(len(POSTS)), range(20), {"prefilter.chars": "</bdi><i>"}, texts=POSTS)
    page = show([wrong, planted_run("good", texts=POSTS)], width)
    posts = page.locator(".post")
    assert posts.all_text_contents()[: len(POSTS)] == POSTS
    assert page.locator("script, img, b, i").count() == 0
    assert page.title() != "run"
    directions = posts.evaluate_all("posts => posts.map(post => getComputedStyle(post).direction)")
    assert directions[:3] == ["rtl", "rtl", "ltr"]
    assert NAME in page.locator(".leaderboard").text_content()
    assert page.locator(".verdict").inner_text().startswith("The winner is good")
    assert page.locator(".pairwise .differs").count() == 1
    assert page.locator(".effects tbody tr").count() == 1
    assert page.locator("figure polyline").count() == 6


def test_every_language_is_ranked_by_accuracy_with_macro_f1_beside_it(show):
    runs = [
        planted_run(name, range(wrong), range(0, 10 * wrong, 10), {"target": "all"}, every=10)
        for name, wrong in [("good", 0), ("bad", 50)]
    ]
    page = show(runs)
    bad = page.locator(".leaderboard tbody tr").last.inner_text()
    assert "95.00%" in bad and "0.820" in bad  # the mean of 2/3 and 36/37
    assert page.locator(".posts .wrong").first.inner_text().split()[0] in ("en", "es")
    for words in ["Every language.", "macro-F1", "Always answering Spanish is 90.00% accurate"]:
        assert words in said(*runs)


def test_one_run_no_truth_and_a_large_sweep_each_get_their_own_section(show):
    many = [planted_run(f"seed={seed}", range(seed), changes={"seed": seed}) for seed in range(30)]
    page = show([planted_run("alone", truth="B"), planted_run("blind", truth=None), *many])
    alone, blind, large = page.locator("article").all()
    assert "ranked apart" in page.locator(".warning").inner_text()
    assert "The only run, alone, is 100.00% accurate" in alone.inner_text()
    assert "no winner" in blind.inner_text()
    assert blind.locator(".winner").count() == 0
    assert large.locator(".leaderboard tbody tr").count() == 30
