"""Tests the review server over HTTP, and its page in a real browser."""

import json
import threading
import urllib.error
import urllib.request
from urllib.parse import urlsplit

import polars as pl
import pytest
from playwright.sync_api import expect
from review_posts import ARABIC, FIRST, HOSTILE, LABELS, MANY, SAMPLE, reviewing, saved

from experiments.review.server import open_server
from tweetlang.labels.verdicts import load_verdicts, read_verdicts
from tweetlang.runtime.errors import TweetlangError

pytestmark = pytest.mark.slow

LAPTOP, PHONE = {"width": 1280, "height": 657}, {"width": 360, "height": 560}


@pytest.fixture
def review(request, tmp_path):
    return reviewing(getattr(request, "param", LABELS), tmp_path)


@pytest.fixture
def link(review):
    server, link = open_server(review)
    threading.Thread(target=server.serve_forever, args=[0.01]).start()
    yield link
    server.shutdown()


@pytest.fixture
def page(browser, link):
    with browser.new_context(viewport=LAPTOP) as context:
        page = context.new_page()
        page.goto(link)
        yield page


@pytest.fixture
def may_save(review, monkeypatch):
    """An event that the server waits for before it saves a verdict.

    The save is held in the server and not with `page.route`, which can miss a request that is sent right
    after it was called.
    """
    may_save, record = threading.Event(), review.record

    def record_when_allowed(*verdict):
        may_save.wait()
        return record(*verdict)

    monkeypatch.setattr(review, "record", record_when_allowed)
    yield may_save
    may_save.set()


def on(posts):
    return pytest.mark.parametrize("review", [posts], indirect=True, ids=[""])


def one_post(text):
    return LABELS.head(1).with_columns(text=pl.lit(text))


def press(page, key):
    expect(page.locator("[data-answer=skip]")).to_be_enabled()
    page.keyboard.press(key)


def shows(page, text):
    expect(page.locator("#post")).to_have_text(text)


def call(link, verdict=None, path="queues/sample", **headers):
    address = urlsplit(link)
    own = {"Authorization": f"Bearer {address.fragment}", "Origin": f"http://{address.netloc}"}
    request = urllib.request.Request(
        f"http://{address.netloc}/{path}",
        verdict and json.dumps(verdict).encode(),
        {key: value for key, value in (own | headers).items() if value},
    )
    try:
        response = urllib.request.build_opener(urllib.request.ProxyHandler({})).open(request)
    except urllib.error.HTTPError as refusal:
        response = refusal
    with response:
        return response.status, json.load(response), response.headers


def test_the_sample_is_sent_without_any_label_or_opinion(link):
    _, reply, headers = call(link, {"place": FIRST, "answer": "other"})
    assert reply["post"] == {"place": SAMPLE["place"][1], "text": SAMPLE["text"][1]}
    assert set(reply["last"]) == {"id", "time", "text", "answer"}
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
    for verdict in (None, {"place": FIRST, "answer": "target"}):
        status, reply, _ = call(link, verdict, **headers)
        assert (status in (400, 403), list(reply)) == (True, ["error"])
    for path in ("about", "thresholds", "languages?typed=e", "queues/kept"):
        assert call(link, path=path, **headers)[0] in (400, 403)
    assert saved(review) == []


def test_malformed_verdicts_are_refused(link, review):
    assert call(link, {"place": FIRST, "answer": "target"}, Origin=None)[0] == 403
    for place, answer in [(-1, "target"), (99, "target"), (0, "maybe"), (0, "language")]:
        assert call(link, {"place": place, "answer": answer})[0] == 400
    assert saved(review) == []


def test_it_listens_on_loopback_and_names_a_taken_port(link, review):
    assert urlsplit(link).hostname == "127.0.0.1"
    with pytest.raises(TweetlangError, match="--port"):
        open_server(review, urlsplit(link).port)


def test_keys_judge_and_undo_and_a_reload_keeps_the_place(page, review):
    for key, place in zip("yNs", range(1, 4), strict=True):
        press(page, key)
        shows(page, SAMPLE["text"][place])
    page.reload()
    expect(page.locator("#progress")).to_have_text("2 judged (aim for 5), 1 skipped, 3 left")
    assert saved(review) == list(zip(SAMPLE["id"], ["target", "other", "skip"], strict=False))
    press(page, "u")
    shows(page, SAMPLE["text"][2])
    press(page, "Control+z")
    shows(page, SAMPLE["text"][1])
    assert saved(review) == [(SAMPLE["id"][0], "target")]


def test_disagreements_show_hostile_text_as_text(page, review):
    press(page, "ArrowRight")
    shows(page, HOSTILE)
    expect(page.locator("#opinion")).to_have_text(
        "Came labelled French, which a model disputed in training. The classifier says 90% English."
    )
    press(page, "y")
    shows(page, "ok ya bro")
    assert (page.locator("img, body script").count(), page.title()) == (0, "tweetlang review")
    page.get_by_role("button", name="Other").click()
    shows(page, ARABIC)
    press(page, "n")
    expect(page.locator("#question")).to_have_text("Nothing is left in this queue.")
    assert saved(review) == [("disputed", "target"), ("doubtful", "other"), ("overturned", "other")]


def test_keys_pressed_while_saving_or_held_down_judge_nothing(page, review, may_save):
    expect(page.locator("[data-answer=skip]")).to_be_enabled()
    page.keyboard.down("y")
    expect(page.locator("#notice")).to_have_text("Still saving…")
    page.keyboard.type("nnn")
    expect(page.locator("#notice")).to_contain_text("ignored")
    shows(page, SAMPLE["text"][0])
    may_save.set()
    expect(page.locator("[data-answer=skip]")).to_be_enabled()
    page.keyboard.down("y")
    page.keyboard.press("ArrowRight")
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


@pytest.mark.parametrize("key", "sn")
def test_a_tab_that_is_behind_catches_up_and_erases_nothing(page, link, review, key):
    other = page.context.new_page()
    other.goto(link)
    shows(other, SAMPLE["text"][0])
    for place in (1, 2, 3):
        press(page, "y")
        shows(page, SAMPLE["text"][place])
    before = review.path.read_bytes()
    press(other, key)
    shows(other, SAMPLE["text"][3])
    expect(other.get_by_role("status")).to_contain_text("judged already")
    assert review.path.read_bytes() == before

    for tab in (page, other):
        press(tab, "u")
        shows(tab, SAMPLE["text"][2])
    expect(other.get_by_role("status")).to_contain_text("undone already")
    assert saved(review) == [(post, "target") for post in SAMPLE["id"][:2]]


@pytest.mark.parametrize("size", [LAPTOP, PHONE], ids=["laptop", "phone"])
def test_what_was_saved_and_what_was_not_are_on_the_screen(page, review, size):
    page.set_viewport_size(size)
    press(page, "y")
    shows(page, SAMPLE["text"][1])
    kept = review.path.rename(review.path.with_name("aside"))
    review.path.mkdir()
    press(page, "y")
    expect(page.get_by_role("alert")).to_contain_text("Not saved. Cannot")
    shows(page, SAMPLE["text"][1])
    expect(page.locator("#last")).to_contain_text("Last saved, English")
    for part in ("#error", "#last", "#answers", "#post"):
        expect(page.locator(part)).to_be_in_viewport(ratio=1)
    review.path.rmdir()
    kept.rename(review.path)
    press(page, "y")
    expect(page.get_by_role("alert")).to_be_hidden()
    assert saved(review) == [(post, "target") for post in SAMPLE["id"][:2]]


def test_a_slow_save_is_waited_for_and_never_called_a_failure(page, may_save):
    page.clock.install()
    page.reload()
    press(page, "y")
    page.clock.run_for("05:00")
    expect(page.get_by_role("status")).to_have_text("Still saving…")
    may_save.set()
    shows(page, SAMPLE["text"][1])
    expect(page.get_by_role("status")).to_be_empty()
    expect(page.get_by_role("alert")).to_be_hidden()


@on(
    one_post(
        "Hello everyone!\n\n" + "Heute gibt es viel zu erzählen, und zwar der Reihe nach.\n\n" * 8 + "Ende"
    )
)
def test_a_long_post_fits_a_laptop_and_on_a_phone_says_that_there_is_more(page):
    end, cue = page.get_by_text("Ende"), page.get_by_role("button", name="More below")
    expect(end).to_be_in_viewport(ratio=1)
    expect(cue).to_be_hidden()
    page.set_viewport_size(PHONE)
    expect(cue).to_be_in_viewport(ratio=1)
    expect(end).not_to_be_in_viewport()
    for key in ("Space", "ArrowDown", "PageDown"):
        page.keyboard.press(key)
    expect(end).to_be_in_viewport(ratio=1)
    expect(cue).to_be_hidden()


@on(
    one_post(
        f"@somebody@example.social {ARABIC}\nRT @a: {ARABIC} #MondayMotivation\nمرحبا is how we say hello"
    )
)
def test_each_line_runs_in_the_direction_of_its_words(page):
    lines = page.locator("#post div")
    for line, direction in enumerate(["rtl", "rtl", "ltr"]):
        expect(lines.nth(line)).to_have_css("direction", direction)
    assert lines.first.locator("bdi").bounding_box()["x"] > LAPTOP["width"] / 2


def test_the_kept_queue_shows_no_score_and_feeds_the_thresholds(page, review):
    page.get_by_role("button", name="Kept").click()
    expect(page.locator("#progress")).to_have_text("0 judged (aim for 3), 0 skipped, 3 left")
    expect(page.locator("#opinion")).to_be_empty()
    for done, key in enumerate("yyn", 1):
        press(page, key)
        expect(page.locator("#progress")).to_contain_text(f"{done} judged")
    page.keyboard.press("ArrowRight")
    expect(page.get_by_role("row", name="0.5 (default)")).to_contain_text("66.7% (66.7–66.7)")
    expect(page.locator("#command")).to_be_hidden()
    assert set(load_verdicts(review.path, LABELS, "en")["queue"]) == {"kept"}


@on(MANY)
def test_a_language_is_named_by_a_digit_or_by_typing(page, review):
    expect(page.locator("#common button")).to_have_text(["1 English", "2 Spanish", "3 Arabic"])
    expect(page.locator("#opinion")).to_be_empty()
    for done, keys in enumerate(["2", "sunda\n", "yo\n", "Cebuano\n"], 1):
        press(page, keys[0])
        page.keyboard.type(keys[1:])
        expect(page.locator("#progress")).to_contain_text(f"{done} judged")
    expect(page.locator("#last")).to_contain_text("Last saved, Cebuano")
    press(page, "q")
    page.keyboard.type("qqq1\n")
    expect(page.get_by_role("status")).to_contain_text("No language is called “qqqq1”")
    page.keyboard.press("Escape")
    press(page, "0")
    expect(page.locator("#progress")).to_contain_text("4 judged (aim for 5), 1 skipped")
    press(page, "-")
    expect(page.locator("#progress")).to_contain_text("0 skipped")
    languages = dict(load_verdicts(review.path, MANY, "all").select("id", "language").rows())
    assert [languages[post] for post in SAMPLE["id"][:4]] == ["es", "su", "yo", "ceb"]
    page.keyboard.press("ArrowRight")
    expect(page.locator("#opinion")).to_contain_text("The classifier says")


def named(review):
    return [verdict.language or verdict.answer for verdict in read_verdicts(review.path)]


@on(MANY)
def test_enter_saves_no_guess_and_a_named_language_gets_a_button(page, review):
    press(page, "m")
    page.keyboard.type("al\n\n")
    expect(page.get_by_role("status")).to_contain_text("Not saved. Choose what “mal” means")
    assert named(review) == []
    place = page.get_by_role("option").all_inner_texts().index("Maltese mt")
    for key in ["ArrowRight"] * (place + 1) + ["Enter"]:
        page.keyboard.press(key)
    shows(page, SAMPLE["text"][1])
    expect(page.locator("[data-answer=skip]")).to_be_enabled()
    page.get_by_role("option", name="Maltese").click()
    shows(page, SAMPLE["text"][2])
    assert named(review) == ["mt", "mt"]


@on(MANY)
def test_enter_presses_the_button_that_has_the_focus(page, review):
    press(page, "d")
    for key in ("e", "Tab", "Enter"):
        page.keyboard.press(key)
    shows(page, SAMPLE["text"][1])
    press(page, "Enter")
    shows(page, SAMPLE["text"][2])
    assert named(review) == ["skip", "skip"]


def strike(page, key, code, shift=False):
    """A key of another keyboard layout."""
    expect(page.locator("[data-answer=skip]")).to_be_enabled()
    event = {"type": "keyDown", "key": key, "text": key, "code": code, "modifiers": 8 * shift}
    page.context.new_cdp_session(page).send("Input.dispatchKeyEvent", event)


@on(MANY)
def test_keys_of_czech_and_french_keyboards_save_only_what_they_type(page, review):
    strike(page, "2", "Digit2", shift=True)
    shows(page, SAMPLE["text"][1])
    strike(page, "-", "Digit6")
    expect(page.get_by_role("status")).to_contain_text("6 needs Shift")
    for key, code in [("é", "Digit2"), ("à", "Digit0"), ("š", "Digit3")]:
        strike(page, key, code)
        expect(page.locator("#typed")).to_have_value(key)
        page.keyboard.press("Escape")
    strike(page, "č", "Digit4")
    page.keyboard.type("eština\n")
    shows(page, SAMPLE["text"][2])
    assert named(review) == ["es", "cs"]


def test_yes_and_no_go_by_the_letter_and_only_in_other_scripts_by_the_place(page, review):
    for key, code in [("ı", "KeyY"), ("y", "KeyZ"), ("ν", "KeyN")]:
        strike(page, key, code)
    shows(page, SAMPLE["text"][2])
    assert named(review) == ["target", "other"]


@pytest.mark.parametrize(("button", "standing"), [("Undo", 1), ("Other", 3)])
def test_a_double_click_counts_once_however_slow(page, review, button, standing):
    for place in (1, 2):
        press(page, "y")
        shows(page, SAMPLE["text"][place])
    page.get_by_role("button", name=button).click()
    shows(page, SAMPLE["text"][standing])
    expect(page.get_by_role("button", name=button)).to_be_enabled()
    page.mouse.down(click_count=2)
    page.mouse.up(click_count=2)
    page.keyboard.press("ArrowRight")
    expect(page.locator("#purpose")).to_contain_text("corrections")
    assert len(saved(review)) == standing


@on(one_post("أول " + f"{ARABIC} " * 20 + "https://example.org/a今日は晴れです"))
def test_a_link_ends_before_japanese_and_the_last_post_shows_its_start_in_any_direction(page):
    expect(page.locator("#post bdi")).to_have_text("https://example.org/a")
    press(page, "n")
    expect(page.locator("#last-text")).to_contain_text("أول")
    box = page.locator("#last-text").bounding_box()
    start = page.locator("#last-text div").evaluate(
        """line => {
            const range = new Range();
            range.setStart(line.firstChild, 0);
            range.setEnd(line.firstChild, 3);
            return range.getBoundingClientRect().right;
        }"""
    )
    assert start == pytest.approx(box["x"] + box["width"], abs=1)
    assert start < LAPTOP["width"]


@on(MANY)
def test_only_a_language_answers_which_language(link, review):
    for verdict in (
        {"answer": "target"},
        *({"answer": "language", "language": each} for each in ("zxx", "not-en", "Pidgin")),
    ):
        assert call(link, {"place": FIRST} | verdict)[0] == 400
    assert saved(review) == []


@on(MANY.with_columns(text=pl.col("text") + " &amp; co"))
def test_a_phone_has_room_to_type_and_a_post_can_have_no_language(page, review):
    page.set_viewport_size(PHONE)
    expect(page.locator("#post")).to_contain_text("& co")
    assert page.locator("#typed").bounding_box()["width"] > 300
    for part in ("#typed", "#answers", "#last"):
        expect(page.locator(part)).to_be_in_viewport(ratio=1)
    press(page, ",")
    expect(page.locator("#last")).to_contain_text("Last saved, no language")
    for target in ("all", "en"):
        assert set(load_verdicts(review.path, review.posts, target)["language"]) == {"und"}


def test_a_link_without_its_token_shows_no_post(page, link):
    page.goto(link.partition("#")[0])
    expect(page.get_by_role("alert")).to_contain_text("Open the whole link")
    shows(page, "")
