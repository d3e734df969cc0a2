"""A corpus that is larger than `data.sample_size` is learned from a sample, and labelled in full."""

import json

import msgspec
import polars as pl
import pytest

from experiments import export
from experiments.records import latest_runs
from experiments.store import open_store
from tweetlang.demo import demo_posts
from tweetlang.labels.verdicts import Verdict

pytestmark = pytest.mark.slow


def test_every_post_is_labelled_and_exported_with_deletions_and_verdicts_applied(
    command, tmp_path, monkeypatch
):
    posts = demo_posts(3000).with_columns(id=pl.int_range(pl.len()).cast(str))
    judged = posts.filter(planted="es", code="es").sort(pl.col("text").str.len_chars()).row(-1, named=True)
    copies = [judged | {"id": f"900{number}"} for number in range(10)]
    tweets = [
        {"id_str": each["id"], "text": each["text"], "user": {"id_str": each["id"], "lang": each["code"]}}
        for each in [*posts.to_dicts(), *copies]
    ]
    deletions = [{"delete": {"status": {"id_str": key, "user_id_str": key}}} for key in ("0", "1", "2")]
    (tmp_path / "posts.jsonl").write_text("\n".join(map(json.dumps, tweets + deletions)))
    verdict = Verdict(
        id=judged["id"], text=judged["text"], target="all", queue="teach", answer="language", language="gl"
    )
    (tmp_path / "reviews.jsonl").write_bytes(msgspec.json.encode(verdict) + b"\n")
    quick = "mixture.vocabulary=20000", "train.shuffles=1", "relabel.rounds=0", "target=all"
    command("run", "data.path=posts.jsonl", "data.sample_size=800", *quick, cwd=tmp_path, check=True)

    monkeypatch.chdir(tmp_path)
    [run] = latest_runs(open_store(create=False))
    labels = run.table("labels.parquet")
    assert "a sample of 800" in run.download("log.txt").read_text("utf-8")
    assert labels["id"].to_list() == [each["id_str"] for each in tweets[3:]]
    assert set(labels.filter(text=judged["text"])["label"]) == {"gl"}
    scored = labels.join(posts.select("id", "planted"), "id").drop_nulls(["label", "given"])
    wrong, given_wrong = ((scored[each] != scored["planted"]).mean() for each in ("label", "given"))
    assert wrong < 0.03 < given_wrong
    assert scored["stage"].is_not_null().mean() == pytest.approx(given_wrong, abs=0.03)

    export.export(run, tmp_path / "whole.parquet", tmp_path / "reviews.jsonl")
    monkeypatch.setattr(export, "_PART_ROWS", 700)
    said = export.export(run, tmp_path / "parts.parquet", tmp_path / "reviews.jsonl")
    whole, parts = (pl.read_parquet(tmp_path / f"{each}.parquet") for each in ("whole", "parts"))
    assert parts.equals(whole) and parts["label"].equals(labels["label"])
    assert "Wrote 3,007 posts" in said and "reviewed by you: 11." in said
    export.export(run, tmp_path / "withdrawn.csv", None)
    assert "gl" not in pl.read_csv(tmp_path / "withdrawn.csv").filter(text=judged["text"])["label"]
