import re
import shutil
from types import SimpleNamespace

import polars as pl
import pytest
from compare_runs import PlantedRun, params
from forks import forked

from experiments.export import export
from experiments.records.runs import FOLDER_TAG
from experiments.review import reviews_file
from tweetlang.labels.verdicts import Verdict, append_verdict
from tweetlang.runtime.errors import TweetlangError

LABELS = pl.DataFrame(
    {
        "id": ["007", "1234567890123456789", "posts.csv:4"],
        "text": ["=1+1 is two", '@you "hola",\namigo', "no label"],
        "code": ["en", "en", None],
        "given": [True, True, None],
        "label": [True, False, True],
        "score": [0.9, 0.1, 0.8],
        "stage": [None, "mixture", "mixture"],
        "language": ["en", "es", "en"],
        "author": ["ann", "bo", None],
        "detected": ["en", "es", None],
        "predicted": [True, False, True],
        "unreviewed": pl.Series([None] * 3, dtype=pl.Boolean),
    }
)
FORMAT_1 = LABELS.drop("author", "detected", "predicted", "unreviewed")
RUN_STARTED, BEFORE, AFTER = 1_800_000_000_000, "2027-01-01T00:00:00+00:00", "2027-02-01T00:00:00+00:00"


def run_on(data=None, gold=None, reviews=None, labels=LABELS, target="en", folder=None):
    settings = params({"data.path": data, "eval.gold": gold, "data.reviews": reviews, "target": target})
    tags = {"synthetic": "false"} | ({FOLDER_TAG: str(folder)} if folder else {})
    info = SimpleNamespace(start_time=RUN_STARTED)
    return PlantedRun("a", "a", settings, {}, tags, info, None, tables={"labels.parquet": labels})


def judge(path, row, answer, target="en", **more):
    post = LABELS.select("id", "text").row(row, named=True)
    append_verdict(path, Verdict(**post, target=target, queue="disagreements", answer=answer, **more))


@pytest.fixture
def reviews(tmp_path):
    return tmp_path / "reviews.jsonl"


@pytest.fixture
def exported(tmp_path, reviews):
    def exported(labels, target="en"):
        run = run_on(reviews=reviews, labels=labels, target=target)
        said = export(run, tmp_path / "out.parquet", reviews, force=True)
        return pl.read_parquet(tmp_path / "out.parquet").select("label", "stage", "reviewed").rows(), said

    return exported


@pytest.mark.parametrize(
    ("name", "read"),
    [
        ("labels.parquet", pl.read_parquet),
        ("labels.jsonl", pl.read_ndjson),
        ("labels.csv", lambda path: pl.read_csv(path, schema_overrides={"id": pl.String})),
    ],
)
def test_every_format_keeps_ids_and_labels(tmp_path, name, read):
    summary = export(run_on(), tmp_path / name, None)
    written = read(tmp_path / name)
    kept = ["id", "given", "label", "author", "detected"]
    assert written.select(kept).equals(LABELS.select(kept))
    assert written["text"][0] == ("'=1+1 is two" if name.endswith("csv") else "=1+1 is two")
    assert "Labels changed: 1; added: 1; reviewed by you: 0" in summary


@pytest.mark.parametrize("labels", [LABELS, FORMAT_1])
def test_verdicts_given_since_the_run_are_exported(exported, reviews, labels):
    for row, answer in enumerate(["other", "target", "skip"]):
        judge(reviews, row, answer, time=AFTER)
    assert exported(labels)[0] == [(False, "review", True), (True, None, True), (True, "mixture", False)]
    assert pl.read_parquet(reviews.with_name("out.parquet"))["language"].to_list() == [None, "en", "en"]


def test_a_verdict_covers_the_copies_of_its_post(exported, reviews):
    boosts = [
        LABELS[1].with_columns(id=pl.lit(each), text=f"RT @{each}: " + pl.col("text")) for each in "abc"
    ]
    judge(reviews, 1, "target")
    assert exported(pl.concat([LABELS[1], *boosts]))[0] == [(True, None, True)] * 4


def locked_by_verdicts_since_withdrawn(reviews):
    """The run's labels after a verdict that changed the first and one that confirmed the second."""
    for row, answer in enumerate(["other", "target", "other"]):
        judge(reviews, row, answer, time=BEFORE)
        judge(reviews, row, "undo", time=AFTER if row < 2 else BEFORE)
    columns = {
        "label": [False, True, True],
        "stage": ["review", None, "mixture"],
        "language": ["de", "es", "en"],
    }
    return {name: pl.Series(values) for name, values in columns.items()}


def test_a_withdrawn_verdict_gives_way_to_the_methods_label(exported, reviews):
    locked = locked_by_verdicts_since_withdrawn(reviews)
    rows, _ = exported(LABELS.with_columns(**locked, unreviewed=pl.Series([True, False, None])))
    assert rows == [(True, None, False), (False, "method", False), (True, "mixture", False)]
    assert pl.read_parquet(reviews.with_name("out.parquet"))["language"].to_list() == ["en", "es", "en"]


def test_a_format_1_run_has_no_label_where_a_verdict_was_withdrawn(exported, reviews):
    rows, said = exported(FORMAT_1.with_columns(**locked_by_verdicts_since_withdrawn(reviews)))
    assert rows == [(None, "withdrawn", False)] * 2 + [(True, "mixture", False)]
    assert "Left empty: 2" in said


def test_a_post_without_words_is_no_changed_label(exported):
    rows, said = exported(FORMAT_1[1].with_columns(text=pl.lit("😀 https://example.org")))
    assert rows == [(None, None, False)]
    assert "Labels changed: 0; added: 0" in said


def test_a_run_for_every_language_exports_codes(exported, reviews):
    codes = pl.Series(["en", "es", "en"])
    labels = LABELS.with_columns(
        given="code", label=codes, predicted=codes, unreviewed=pl.lit(None, pl.String)
    )
    judge(reviews, 0, "other")
    judge(reviews, 2, "other", "es")
    judge(reviews, 1, "language", "all", language="gl")
    rows, said = exported(labels, "all")
    assert rows == [(None, "review", True), ("gl", "review", True), ("en", "mixture", False)]
    assert "Labels changed: 1; added: 1; reviewed by you: 2" in said


@pytest.mark.parametrize("to", ["reviews.jsonl", "the-runs.jsonl", "a-friends.jsonl"])
def test_no_file_of_verdicts_is_replaced(tmp_path, to):
    judge(tmp_path / to, 0, "other")
    before = (tmp_path / to).read_bytes()
    with pytest.raises(TweetlangError, match="Choose another"):
        export(
            run_on(reviews=tmp_path / "the-runs.jsonl"), tmp_path / to, tmp_path / "other.jsonl", force=True
        )
    assert (tmp_path / to).read_bytes() == before


@pytest.mark.parametrize(
    ("source", "to"),
    [
        ("data/posts.csv", "data/posts.csv"),
        ("data/posts.csv", "link/posts.csv"),
        ("data/posts.csv", "gold.csv"),
        ("data/posts.csv", "reviews.jsonl"),
        ("data", "data/new.csv"),
        ("data/*.csv", "data/new.csv"),
        ("**/posts.csv", "data/posts.csv"),
        ("before-a-move/data/posts.csv", "data/posts.csv"),
        ("before-a-move/data", "data/posts.csv"),
        ("before-a-move/data/*.csv", "data/posts.csv"),
    ],
)
def test_inputs_are_never_replaced_or_added_to(tmp_path, source, to):
    (tmp_path / "data").mkdir()
    (tmp_path / "link").symlink_to("data")
    (tmp_path / "data/posts.csv").write_text("mine")
    run = run_on(tmp_path / source, tmp_path / "gold.csv")
    with pytest.raises(TweetlangError, match="part of the input"):
        export(run, tmp_path / to, tmp_path / "reviews.jsonl", force=True)
    assert [path.read_text() for path in (tmp_path / "data").iterdir()] == ["mine"]


@pytest.mark.parametrize("key", ["data.examples", "data.words"])
def test_what_a_run_was_taught_is_never_replaced(tmp_path, key):
    (path := tmp_path / "mine.csv").write_text("mine")
    (run := run_on()).params[key] = str(path)
    with pytest.raises(TweetlangError, match="part of the input"):
        export(run, path, None, force=True)


def test_any_other_file_is_replaced_only_with_force(tmp_path):
    path = tmp_path / "moved.csv"
    path.write_text("mine")
    with pytest.raises(TweetlangError, match="--force"):
        export(run_on(tmp_path / "gone.csv"), path, None)
    assert path.read_text() == "mine"
    export(run_on(tmp_path / "gone.csv"), path, None, force=True)
    assert path.read_text().startswith("id,text,")


@pytest.mark.parametrize("recorded", [True, False], ids=["format 2", "format 1"])
@pytest.mark.parametrize(
    "name", ["reviews.jsonl", "verdicts/reviews.jsonl", "../other/reviews.jsonl", "../new/reviews.jsonl"]
)
def test_review_uses_the_file_that_the_next_sweep_reads(tmp_path, monkeypatch, name, recorded):
    project = tmp_path / "project"
    (project / "mlruns/1/a").mkdir(parents=True)
    (tmp_path / "other").mkdir()
    (tmp_path / "other/mlflow.db").touch()
    run = run_on(project / "posts.csv", reviews=(project / name).resolve(), folder=recorded and project)

    def check_in(folder):
        monkeypatch.chdir(folder)
        assert reviews_file(run) == (folder / name).resolve()

    check_in(project)
    check_in(shutil.copytree(project, tmp_path / "copy"))
    judge((project / name).resolve(), 0, "other")
    check_in(project.rename(tmp_path / "moved"))


def test_a_run_that_ignores_reviews_has_no_file_of_them():
    assert reviews_file(run_on()) is None


@pytest.mark.slow
def test_the_default_run_is_the_sweeps_best(swept, swept_original):
    leaderboard = swept_original.with_suffix(".txt").read_text()
    name = next(row for row in leaderboard.splitlines() if "  best  " in row).split()[0]
    run_id = re.search(rf"^ +{name} +([0-9a-f]{{8}}) ", leaderboard, re.MULTILINE)[1]
    said = forked("export", "--to", "labels.csv", cwd=swept, check=True).stdout
    assert f"2,000 posts of run {name} ({run_id}, synthetic demo)" in said
    assert pl.read_csv(swept / "labels.csv")["id"].n_unique() == 2000
