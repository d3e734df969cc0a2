import json
import threading
import urllib.error
import urllib.request
from urllib.parse import urlsplit

import polars as pl
import pytest
from playwright.sync_api import expect

from experiments.review.queues import Review, random_sample, strongest_disagreements
from experiments.review.server import open_server
from tweetlang.errors import TweetlangError
from tweetlang.evaluation.verdicts import read_verdicts

HOSTILE = '<img src=x onerror="document.title=1"></blockquote><script>document.title=1</script> \u202eevil'
ARABIC = "صباح الخير يا أصدقاء!"
LABELS = pl.DataFrame(
    [
        ("plain", "nothing to see here", "en", True, True, 0.99, None, None, False),
        ("overturned", ARABIC, "en", True, False, 0.01, "mixture", None, False),
        ("doubtful", "ok ya bro", "en", True, False, 0.4, "round 1", None, False),
        ("disputed", HOSTILE, "fr", False, False, 0.9, None, 0.8, False),
        ("copy", "RT @a: OK ya bro", "en", True, False, 0.3, "mixture", None, False),
        ("truth", "kept for scoring", "es", False, True, 0.1, "mixture", None, True),
        ("unlabelled", "came with no label", None, None, True, 0.8, "mixture", None, False),
        ("wordless", "😀 https://example.org", "en", True, False, 0.0, "prefilter", None, False),
    ],
    schema=["id", "text", "code", "given", "label", "score", "stage", "disagreement", "held_out"],
    orient="row",
)
SAMPLE = random_sample(LABELS)


@pytest.fixture
def review(tmp_path):
    return Review(LABELS, "en", tmp_path / "reviews.jsonl")


@pytest.fixture
def link(review):
    server, link = open_server(review, "Run test")
    threading.Thread(target=server.serve_forever, args=[0.01]).start()
    yield link
    server.shutdown()


@pytest.fixture
def page(browser, link):
    with browser.new_context() as context:
        page = context.new_page()
        page.goto(link)
        yield page


def press(page, key):
    expect(page.locator("[data-answer=skip]")).to_be_enabled()
    page.keyboard.press(key)


def shows(page, text):
    expect(page.locator("#post")).to_have_text(text)


def saved(review):
    return [(verdict.id, verdict.answer) for verdict in read_verdicts(review.path)]


def call(link, verdict=None, **headers):
    address = urlsplit(link)
    own = {"Authorization": f"Bearer {address.fragment}", "Origin": f"http://{address.netloc}"}
    request = urllib.request.Request(
        f"http://{address.netloc}/queues/sample",
        verdict and json.dumps(verdict).encode(),
        {key: value for key, value in (own | headers).items() if value},
    )
    try:
        response = urllib.request.build_opener(urllib.request.ProxyHandler({})).open(request)
    except urllib.error.HTTPError as refusal:
        response = refusal
    with response:
        return response.status, json.load(response), response.headers


def test_labels_still_in_doubt_come_before_those_plainly_put_right():
    assert strongest_disagreements(LABELS)["id"].to_list() == ["disputed", "doubtful", "overturned"]


def test_the_sample_holds_every_worded_post_in_an_order_that_no_run_affects():
    assert set(LABELS["id"]) - set(SAMPLE["id"]) == {"wordless"}
    assert random_sample(LABELS.reverse().select("id", "text")).equals(SAMPLE)


def test_the_sample_is_uniform():
    posts = pl.DataFrame({"id": [str(number) for number in range(10_000)], "text": "same words"})
    tenths = (random_sample(posts)["id"].head(1000).cast(int) // 1000).value_counts()["count"]
    assert len(tenths) == 10
    assert tenths.is_between(70, 130).all()


def test_corrected_posts_stay_in_the_sample_and_sampled_posts_are_not_corrected(review):
    review.record("disagreements", 0, "other")
    assert review.view("sample")["left"] == len(SAMPLE)
    review.record("sample", SAMPLE["id"].index_of("doubtful"), "other")
    assert review.view("disagreements")["post"]["text"] == ARABIC


def test_a_correction_can_be_undone_after_a_later_run_stops_disputing_it(review):
    review.record("disagreements", 0, "other")
    later = Review(LABELS.with_columns(disagreement=pl.lit(None, float)), "en", review.path)
    later.record("disagreements", later.view("disagreements")["last"]["place"], "undo")
    assert saved(review) == []


def test_a_run_with_no_disagreements_has_an_empty_queue(tmp_path):
    view = Review(LABELS.head(1), "en", tmp_path / "reviews.jsonl").view("disagreements")
    assert (view["post"], view["left"]) == (None, 0)


def test_the_sample_is_sent_without_any_label_or_opinion(link):
    _, reply, headers = call(link, {"place": 0, "answer": "other"})
    assert reply["post"] == {"place": 1, "text": SAMPLE["text"][1]}
    assert reply["last"] == {"place": 0, "text": SAMPLE["text"][0], "answer": "other"}
    assert "frame-ancestors 'none'" in headers["Content-Security-Policy"]


@pytest.mark.parametrize(
    "headers",
    [
        {"Authorization": None},
        {"Authorization": "Bearer é"},
        {"Origin": "http://127.0.0.1:1"},
        {"Origin": "null"},
        {"Host": "other.test", "Origin": "http://other.test"},
    ],
)
def test_only_its_own_page_sees_posts_or_gives_verdicts(link, review, headers):
    for verdict in (None, {"place": 0, "answer": "target"}):
        status, reply, _ = call(link, verdict, **headers)
        assert (status in (400, 403), list(reply)) == (True, ["error"])
    assert saved(review) == []


def test_malformed_verdicts_are_refused(link, review):
    assert call(link, {"place": 0, "answer": "target"}, Origin=None)[0] == 403
    for place, answer in [(-1, "target"), (99, "target"), (0, "maybe")]:
        assert call(link, {"place": place, "answer": answer})[0] == 400
    assert saved(review) == []


def test_it_listens_on_loopback_and_names_a_taken_port(link, review):
    assert urlsplit(link).hostname == "127.0.0.1"
    with pytest.raises(TweetlangError, match="--port"):
        open_server(review, "", urlsplit(link).port)


def test_keys_judge_and_undo_and_a_reload_keeps_the_place(page, review):
    for key, place in zip("yNs", range(1, 4), strict=True):
        press(page, key)
        shows(page, SAMPLE["text"][place])
    page.reload()
    expect(page.locator("#progress")).to_have_text("2 judged (aim for 6), 1 skipped, 4 left")
    assert saved(review) == list(zip(SAMPLE["id"], ["target", "other", "skip"], strict=False))
    page.keyboard.type("uu")
    shows(page, SAMPLE["text"][1])
    assert saved(review) == [(SAMPLE["id"][0], "target")]


def test_disagreements_show_hostile_and_right_to_left_text_as_text(page, review):
    press(page, "2")
    shows(page, HOSTILE)
    expect(page.locator("#opinion")).to_have_text(
        "Came labelled French, which a shuffle's model disputes. The classifier says 90% English."
    )
    press(page, "y")
    shows(page, "ok ya bro")
    assert (page.locator("img, body script").count(), page.title()) == (0, "tweetlang review")
    page.get_by_role("button", name="Other").click()
    shows(page, ARABIC)
    assert page.evaluate(
        """() => { const text = new Range(); text.selectNodeContents(post);
                   return text.getBoundingClientRect().left > innerWidth / 2 }"""
    )
    press(page, "n")
    expect(page.locator("#question")).to_have_text("Nothing is left in this queue.")
    assert saved(review) == [("disputed", "target"), ("doubtful", "other"), ("overturned", "other")]


def test_keys_pressed_while_saving_or_held_down_judge_nothing(page, review):
    held = []
    expect(page.locator("[data-answer=skip]")).to_be_enabled()
    page.route("**/queues/*", lambda route: held.append(route), times=1)
    with page.expect_request("**/queues/*"):
        page.keyboard.down("y")
    page.keyboard.type("nnn")
    expect(page.locator("#notice")).to_contain_text("ignored")
    shows(page, SAMPLE["text"][0])
    held[0].continue_()
    expect(page.locator("[data-answer=skip]")).to_be_enabled()
    page.keyboard.down("y")
    page.keyboard.press("2")
    shows(page, HOSTILE)
    assert saved(review) == [(SAMPLE["id"][0], "target")]


def test_a_key_pressed_as_a_post_appears_does_not_judge_it(page, review):
    shows(page, SAMPLE["text"][0])
    page.evaluate(
        """() => new MutationObserver(() => document.dispatchEvent(new KeyboardEvent("keydown", {key: "n"})))
                 .observe(post, {childList: true})"""
    )
    press(page, "y")
    expect(page.locator("#notice")).to_contain_text("ignored")
    assert saved(review) == [(SAMPLE["id"][0], "target")]


def test_each_tab_judges_and_undoes_the_post_that_it_shows(page, link, review):
    other = page.context.new_page()
    other.goto(link)
    shows(other, SAMPLE["text"][0])
    for place in (1, 2):
        press(page, "y")
        shows(page, SAMPLE["text"][place])
    press(other, "n")
    shows(other, SAMPLE["text"][2])
    press(page, "u")
    shows(page, SAMPLE["text"][1])
    assert saved(review) == [(SAMPLE["id"][0], "other")]


def test_a_failed_write_is_shown_and_the_post_stays(page, review):
    shows(page, SAMPLE["text"][0])
    review.path.mkdir()
    press(page, "y")
    expect(page.get_by_role("alert")).to_contain_text("Not saved. Cannot write")
    shows(page, SAMPLE["text"][0])
    review.path.rmdir()
    press(page, "y")
    expect(page.get_by_role("alert")).to_be_hidden()
    assert saved(review) == [(SAMPLE["id"][0], "target")]


def test_a_link_without_its_token_shows_no_post(page, link):
    page.goto(link.partition("#")[0])
    expect(page.get_by_role("alert")).to_contain_text("Open the whole link")
    shows(page, "")
