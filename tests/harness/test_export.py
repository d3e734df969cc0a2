import polars as pl
import pytest
from compare_runs import PlantedRun, params

from experiments.export import export
from experiments.review import reviews_file
from tweetlang.errors import TweetlangError
from tweetlang.evaluation.verdicts import Verdict, append_verdict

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
    }
)


def run_on(data=None, gold=None, reviews=None):
    paths = params({"data.path": data, "eval.gold": gold, "data.reviews": reviews})
    return PlantedRun("a", "a", paths, {}, {"synthetic": "false"}, 1, None, {"labels.parquet": LABELS})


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
    assert written.select("id", "given", "label").equals(LABELS.select("id", "given", "label"))
    assert written["text"][0] == ("'=1+1 is two" if name.endswith("csv") else "=1+1 is two")
    assert "Labels changed: 1; added: 1; reviewed by you: 0" in summary


def test_verdicts_given_since_the_run_are_exported(tmp_path):
    reviews = tmp_path / "reviews.jsonl"
    for post, answer in zip(
        LABELS.select("id", "text").rows(named=True), ["other", "target", "skip"], strict=True
    ):
        append_verdict(reviews, Verdict(**post, target="en", queue="disagreements", answer=answer))
    export(run_on(), tmp_path / "out.parquet", reviews)
    assert pl.read_parquet(tmp_path / "out.parquet").select("label", "stage", "reviewed").rows() == [
        (False, "review", True),
        (True, None, True),
        (True, "mixture", False),
    ]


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


def test_any_other_file_is_replaced_only_with_force(tmp_path):
    path = tmp_path / "moved.csv"
    path.write_text("mine")
    with pytest.raises(TweetlangError, match="--force"):
        export(run_on(tmp_path / "gone.csv"), path, None)
    assert path.read_text() == "mine"
    export(run_on(tmp_path / "gone.csv"), path, None, force=True)
    assert path.read_text().startswith("id,text,")


def test_the_usual_reviews_file_follows_the_project_and_any_other_stays(tmp_path):
    assert reviews_file(run_on()) is None
    for own in (tmp_path / "reviews.jsonl", tmp_path / "gone/mine.jsonl"):
        assert reviews_file(run_on(reviews=own)) == own
    (tmp_path / "mlflow.db").touch()
    for usual in (tmp_path / "reviews.jsonl", tmp_path / "gone/reviews.jsonl"):
        assert str(reviews_file(run_on(reviews=usual))) == "reviews.jsonl"


def test_the_default_run_is_the_sweeps_best(swept, swept_original, command):
    leaderboard = swept_original.with_suffix(".txt").read_text()
    name, run_id = next(row for row in leaderboard.splitlines() if "  best  " in row).split()[:2]
    said = command("export", "--to", "labels.csv", cwd=swept, check=True).stdout
    assert f"2,000 posts of run {name} ({run_id}, synthetic demo)" in said
    assert pl.read_csv(swept / "labels.csv")["id"].n_unique() == 2000
