"""Fetching, saving and interpreting a judge's answers."""

import threading
from functools import partial, update_wrapper
from pathlib import Path

import numpy as np
import polars as pl
import pytest

from tweetlang import TweetlangError
from tweetlang.method.judge_answers import interpret
from tweetlang.method.judge_errors import JudgeError
from tweetlang.method.judge_identity import identity_of
from tweetlang.method.judges import BATCH, FieldJudge, FunctionJudge, choose_judge, load_function
from tweetlang.settings import LlmSettings

TEXTS = [f"text {number}" for number in range(3 * BATCH)]
ROWS = np.arange(len(TEXTS))


@pytest.fixture(autouse=True)
def in_scratch_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def judge_of(named):
    return choose_judge(named, None, LlmSettings())


class Paid:
    """A judge that fails once it has been asked about so many texts."""

    def __init__(self, most=1000, answer="Hausa"):
        self.asked, self.most, self.answer = [], most, answer

    def __call__(self, texts):
        if len(self.asked) >= self.most:
            raise ConnectionError("out of credit")
        self.asked += texts
        return [self.answer] * len(texts)


def test_a_failure_loses_no_answer_and_no_post_is_paid_for_twice():
    failing, mended = Paid(2 * BATCH), Paid()
    with pytest.raises(TweetlangError, match=rf"ConnectionError \(out of credit\).*{2 * BATCH} answers"):
        FunctionJudge(failing, "paid", "same").ask(ROWS, TEXTS)
    judge = FunctionJudge(mended, "paid", "same")
    judge.path.write_bytes(judge.path.read_bytes() + b'\n{"format":1,"po')  # a crash while writing
    for _ in range(2):
        assert interpret(judge.ask(ROWS, TEXTS), "all").claims == ["ha"] * len(TEXTS)
    assert failing.asked + mended.asked == TEXTS
    assert "text" not in judge.path.read_text()


@pytest.mark.parametrize("outage", [None, "Service unavailable", "err"])
def test_an_outage_is_not_saved_but_an_answer_of_no_language_is(outage):
    FunctionJudge(Paid(answer=outage), "paid", "same").ask(ROWS, TEXTS)
    FunctionJudge(recovered := Paid(answer="und"), "paid", "same").ask(ROWS, TEXTS)
    FunctionJudge(later := Paid(), "paid", "same").ask(ROWS, TEXTS)
    assert (recovered.asked, later.asked) == (TEXTS, [])


def test_a_judge_that_exits_is_reported_like_one_that_raises():
    def judge(texts):
        raise SystemExit("cannot reach https://api.example.com/?key=hunter2")

    with pytest.raises(JudgeError, match="failed with SystemExit") as caught:
        judge_of(judge).ask(ROWS[:1], TEXTS[:1])
    assert "hunter2" not in str(caught.value)


def test_a_list_of_the_wrong_length_is_refused():
    with pytest.raises(TweetlangError, match="a list of 1 for 2 texts"):
        judge_of(lambda _: ["ha"]).ask(ROWS[:2], TEXTS[:2])


@pytest.mark.parametrize(
    "message",
    [
        "401 for url: https://api.example.com/v1/detect?key=hunter2&q=1",
        "cannot reach https://me:hunter2@api.example.com/",
        "headers were {'Authorization': 'Bearer hunter2'}",
        "Incorrect API key provided: sk-hunter2",
        "the service does not know from-hunter2",
    ],
)
def test_an_error_shows_no_secret_and_its_record_quotes_nothing(message, monkeypatch):
    monkeypatch.setenv("DETECTOR_TOKEN", "from-hunter2")

    def judge(texts):
        raise ValueError(message)

    with pytest.raises(JudgeError, match=r"ValueError \(.*\*\*\*") as caught:
        judge_of(judge).ask(ROWS, TEXTS)
    assert "hunter2" not in str(caught.value)
    assert message[:10] not in caught.value.stored


class Model:
    def __init__(self, answer, weights=(1, 2)):
        self.options = {"answer": answer, "weights": np.array(weights)}

    def detect(self, texts):
        return [self.options["answer"]] * len(texts)


def test_judges_share_answers_only_if_their_code_and_configuration_are_the_same():
    def model(name, texts):
        return [name for _ in texts]

    def closed_over(limit):
        return lambda texts: model("ha", texts[:limit])

    def judges():
        found = [lambda texts: ["ha" for _ in texts], lambda texts: ["yo" for _ in texts], model]
        found += [partial(model, "ha"), partial(model, "yo"), closed_over(1), closed_over(2), Paid(), Paid(5)]
        return [*found, Model("ha").detect, Model("yo").detect, Model("ha", (1, 3)).detect]

    identities = list(map(identity_of, judges()))
    assert len(set(identities) - {None}) == len(identities)
    assert identities == list(map(identity_of, judges()))


def with_attribute(holder, value):
    holder.option = value
    return holder


@pytest.mark.parametrize(
    "make",
    [
        lambda value: type("Judge", (), {"WORDS": {value}})(),
        lambda value: type("Judge", (), {"FILE": Path(value)})(),
        lambda value: with_attribute(update_wrapper(Paid(), len), value),
        lambda value: with_attribute(lambda texts: texts, value),
        lambda value: with_attribute(type("Table", (dict,), {})(), value),
        lambda value: [lists := {"ha": [1], "yo": [2]}, lists[value]],
    ],
)
def test_the_fingerprint_sees_configuration_wherever_it_is_kept(make):
    first, again, other = (identity_of(make(value)) for value in ("ha", "ha", "yo"))
    assert None is not first == again != other


def test_a_judge_whose_state_cannot_be_read_saves_nothing(tmp_path):
    model = Model("ha")
    model.engine = threading.Lock()
    judge = judge_of(model.detect)
    assert judge.ask(ROWS, TEXTS) == ["ha"] * len(TEXTS)
    assert (judge.identity, list(tmp_path.iterdir())) == (None, [])


def test_an_edited_judge_is_asked_again(tmp_path, monkeypatch):
    source = (
        "import os, threading, neighbour_of_judge\n"
        "CLIENT = threading.Lock()\n"
        "def ask(texts):\n"
        "    with CLIENT:\n"
        "        return [os.getenv('JUDGE_MODEL') or open('answer.txt').read() or 'ha'] * len(texts)\n"
    )
    files = {"mine.py": source, "answer.txt": "", "neighbour_of_judge.py": ""}

    def answer(**changes):
        for name, text in changes.items():
            (tmp_path / name).write_text(text)
        judge = judge_of("mine.py:ask")
        return judge.known(ROWS[:1], TEXTS[:1]) + judge.ask(ROWS[:1], TEXTS[:1])

    assert (answer(**files), answer()) == ([None, "ha"], ["ha", "ha"])
    assert answer(**{"mine.py": source.replace("'ha'", "'yo'")}) == [None, "yo"]
    assert answer(**{"answer.txt": "ig"}) == [None, "ig"]
    monkeypatch.setenv("JUDGE_MODEL", "sw")
    assert answer() == [None, "sw"]


@pytest.mark.parametrize(
    ("body", "edited"),
    [
        ("import far", "far.py"),
        ("import near", "far.py"),
        ("from tools import inner", "tools/sibling.py"),
        ("(pathlib.Path(__file__).parent / 'prompt.txt').read_text()", "prompt.txt"),
        ("open('judges/words.txt').read(), skips\ndef skips(word):\n    word == 'a'", "words.txt"),
    ],
)
def test_the_fingerprint_follows_imports_and_files_beside_the_judge(tmp_path, body, edited):
    (folder := tmp_path / "judges").joinpath("tools").mkdir(parents=True)
    files = {"near.py": "import far", "tools/inner.py": "from . import sibling", "unused.py": "", edited: ""}
    for name, text in (files | {"mine.py": f"import pathlib\ndef ask(texts):\n    {body}"}).items():
        (folder / name).write_text(text)
    before = judge_of("judges/mine.py:ask").identity
    (folder / "unused.py").write_text("edited = True")
    assert judge_of("judges/mine.py:ask").identity == before
    (folder / edited).write_text("edited = True")
    assert judge_of("judges/mine.py:ask").identity not in (before, None)


def test_a_function_is_named_by_its_file_or_module(tmp_path):
    (tmp_path / "mine.py").write_text("def judge(texts):\n    return ['yo'] * len(texts)\n")
    assert load_function(f"{tmp_path}/mine.py:judge")(["a"]) == ["yo"]
    assert load_function("builtins:sorted") is sorted
    for name, cause in {"mine.py:jugde": "no function jugde", "absent.py:judge": "cannot be loaded"}.items():
        with pytest.raises(TweetlangError, match=cause):
            load_function(name)


def test_languages_are_read_as_people_write_them_and_anything_else_is_an_abstention():
    values = pl.Series(["pt-BR", None, "Galician.", "und", "I cannot tell", "err", "yes", "fr", "not-en"])
    answers = interpret(FieldJudge(values, "").ask(np.arange(9), []), "all", ["pt"])
    assert answers.claims == ["pt", None, "gl", None, None, None, None, "fr", "not-en"]
    assert answers.abstentions == 5
    assert interpret(["liv", "no"], "all", ["liv"]).claims == ["liv", "no"]


@pytest.mark.parametrize("answer", ["positive", "err", 3])
def test_a_judge_is_refused_if_most_answers_name_no_language(answer):
    with pytest.raises(TweetlangError, match=rf"2 of the judge's 3 answers name no language.*{answer}"):
        interpret([answer, "gl", answer], "gl", [])


@pytest.mark.parametrize(
    ("yes", "no"), [("Yes.", "no"), (True, False), (np.True_, np.False_), (1, 0), ("y", "N")]
)
def test_yes_and_no_need_one_target(yes, no):
    assert interpret([yes, no, None], "gl").claims == ["gl", "not-gl", None]
    assert interpret([no, no], "gl").claims == ["not-gl"] * 2
    with pytest.raises(TweetlangError, match="yes or no, which needs one target"):
        interpret([yes, no, no], "all")


def test_a_stray_false_does_not_turn_norwegian_into_its_denial():
    assert interpret(["no", "sv", "Norwegian", False], "no").claims == ["no", "sv", "no", "not-no"]
    assert interpret(["yes", "no", "no"], "no").claims == ["no", "not-no", "not-no"]
    assert interpret(["No language", "sv", "no text", "da"], "no").claims == [None, "sv", None, "da"]


def test_no_is_norwegian_among_other_languages():
    assert interpret(["no", "no", "da"], "sv").claims == ["no", "no", "da"]


def test_a_judge_with_an_unassigned_closure_variable_has_no_fingerprint():
    def judge(texts):
        return later

    assert identity_of(judge) is None
    later = []
    assert identity_of(judge)
