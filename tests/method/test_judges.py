from functools import partial

import numpy as np
import polars as pl
import pytest

from tweetlang import TweetlangError
from tweetlang.method.judges import BATCH, FieldJudge, FunctionJudge, load_function, name_of
from tweetlang.method.questions import choose, doubt

TEXTS = [f"text {number}" for number in range(3 * BATCH)]
ROWS = np.arange(len(TEXTS))


class Slow:
    """A judge that fails once it has been asked about so many texts."""

    def __init__(self, most=1000):
        self.asked, self.most = [], most

    def __call__(self, texts):
        if len(self.asked) >= self.most:
            raise ConnectionError("out of credit")
        self.asked += texts
        return ["Hausa" if text.endswith("0") else None for text in texts]


def test_a_failure_loses_no_answer_and_no_post_is_paid_for_twice(tmp_path):
    failing, mended = Slow(2 * BATCH), Slow()
    with pytest.raises(TweetlangError, match=rf"ConnectionError: out of credit.*{2 * BATCH} answers"):
        FunctionJudge(failing, folder=tmp_path).ask(ROWS, TEXTS)
    judge = FunctionJudge(mended, folder=tmp_path)
    judge.path.write_bytes(judge.path.read_bytes() + b'\n{"format":1,"po')  # a crash while writing
    for _ in range(2):
        assert judge.ask(ROWS, TEXTS) == (["ha"] + [None] * 9) * (len(TEXTS) // 10)
    assert failing.asked + mended.asked == TEXTS
    assert "text" not in judge.path.read_text()


@pytest.mark.parametrize(
    ("answers", "cause", "kept"),
    [
        (["ha"], "a list of 1 for 2 texts", 0),
        (["I would guess so", "ha"], "'I would guess so'", 1),
        ([3, 4], "3|4", 0),
    ],
)
def test_what_is_no_answer_is_named(tmp_path, answers, cause, kept):
    with pytest.raises(TweetlangError, match=rf"({cause}).*Its {kept} answers"):
        FunctionJudge(lambda _: answers, folder=tmp_path).ask(ROWS[:2], TEXTS[:2])


def test_different_judges_do_not_share_answers():
    def model(name, texts):
        return [name for _ in texts]

    judges = [lambda texts: ["ha" for _ in texts], lambda texts: ["yo" for _ in texts], Slow(), model]

    def closed_over(name):
        return lambda texts: model(name, texts)

    judges += [
        partial(model, "ha"),
        partial(model, "yo"),
        closed_over("ha"),
        closed_over("yo"),
        Slow("large"),
    ]
    assert len(set(map(name_of, judges))) == len(judges)


def test_a_function_is_named_by_its_file_or_module(tmp_path):
    (tmp_path / "mine.py").write_text("def judge(texts):\n    return ['yo'] * len(texts)\n")
    assert load_function(f"{tmp_path}/mine.py:judge")(["a"]) == ["yo"]
    assert load_function("builtins:sorted") is sorted
    for name, cause in {
        f"{tmp_path}/mine.py:jugde": "no function jugde",
        "absent.py:judge": "cannot be loaded",
    }.items():
        with pytest.raises(TweetlangError, match=cause):
            load_function(name)


def test_a_field_answers_as_people_write_languages_and_one_without_any_is_refused():
    values = pl.Series(["pt-BR", None, "Galician", "und", "positive"])
    assert FieldJudge(values, "").ask(np.arange(4), []) == ["pt", None, "gl", None]
    assert FieldJudge(values, "").ask(np.array([1, 3]), []) == [None, None]
    with pytest.raises(TweetlangError, match="holds 'positive', which names no language"):
        FieldJudge(values, "the field mood").ask(np.array([4]), [])


def test_doubt_is_between_classes_and_a_code_that_disputes_the_words_raises_it():
    classes, level, sure = np.array([[0, 0, 1]] * 3), [0.5, 0.5, 0], [0, 0, 1]
    found = doubt(
        classes, np.array([level, [0.25, 0.25, 0.5], level]), np.array([level, [0.25, 0.25, 0.5], sure])
    )
    assert found.tolist() == [0, 1, 1]


def test_questions_are_varied():
    rng = np.random.default_rng(0)
    template = [f"win a free phone today at our shop {letter} " for letter in "abcdefghij"]
    others = [" ".join(f"w{row}x{word}" for word in range(9)) + " " for row in range(20)]
    doubts, writers = np.r_[np.ones(20), np.full(9, 0.1), -1], np.r_[np.arange(10), [10] * 10, 20:30]
    chosen = choose(doubts, pl.Series(template + others), writers, 10, rng)
    assert np.bincount(chosen // 10).tolist() == [1, 3, 6]
    assert sorted(choose(doubts, pl.Series(template + others), writers, 99, rng)) == list(range(29))
