"""The whole job with real processes: a run, a review that is killed, and the run that uses its verdicts."""

import json
import re
import shutil
from urllib.parse import urlsplit
from urllib.request import ProxyHandler, Request, build_opener

import polars as pl
import pytest
from forks import forked

import tweetlang
from tweetlang.demo import demo_posts
from tweetlang.labels.verdicts import load_verdicts, read_verdicts

pytestmark = pytest.mark.slow

RUN = [
    "data.path=posts.csv",
    "train.shuffles=1",
    "relabel.rounds=1",
    "workers=1",
    "mixture.vocabulary=20000",
    "mixture.every_language=false",
    "data.reviews=verdicts/reviews.jsonl",
]


def ask(link, queue, verdict=None):
    address = urlsplit(link)
    origin = f"http://{address.netloc}"
    headers = {"Authorization": f"Bearer {address.fragment}", "Origin": origin}
    request = Request(f"{origin}/queues/{queue}", verdict and json.dumps(verdict).encode(), headers)
    with build_opener(ProxyHandler({})).open(request) as response:
        return json.load(response)


def test_a_later_run_uses_the_verdicts_of_a_killed_review(tmp_path, start):
    posts = demo_posts(600)
    posts.select("id", "text", lang="code").write_csv(tmp_path / "posts.csv")
    is_english = dict(zip(posts["text"], posts["planted"] == "en", strict=True))
    assert "no truth" in forked("run", *RUN, cwd=tmp_path, check=True).stderr

    server = start("review", cwd=tmp_path)
    link = next(line.strip() for line in server.stdout if line.startswith("http"))
    # The corrections are wrong on purpose, so that every stage would like to change them.
    for queue, count, honest in [("sample", 120, True), ("disagreements", 30, False), ("teach", 10, False)]:
        post = ask(link, queue)["post"]
        for _ in range(count):
            answer = "target" if is_english[post["text"]] == honest else "other"
            post = ask(link, queue, {"place": post["place"], "answer": answer})["post"]
    server.kill()
    verdicts = pl.DataFrame(
        {"id": each.id, "queue": each.queue, "verdict": each.answer == "target"}
        for each in read_verdicts(tmp_path / "verdicts/reviews.jsonl")
    )
    assert len(verdicts) == 160

    earlier = set(tmp_path.glob("mlruns/**/labels.parquet"))
    said = forked("run", *RUN, cwd=tmp_path, check=True).stderr
    covered = load_verdicts(tmp_path / "verdicts/reviews.jsonl", posts, "en")
    sampled = covered.filter(queue="sample")
    assert f"your verdicts on a random sample ({len(sampled)} posts)" in said
    assert "40 locked corrections" in said
    (stored,) = set(tmp_path.glob("mlruns/**/labels.parquet")) - earlier
    labels = pl.read_parquet(stored).join(verdicts, on="id")
    assert labels["label"].equals(labels["verdict"])
    assert labels.filter(queue="sample")["held_out"].all()
    assert not labels.filter(queue="disagreements")["held_out"].all()
    truth = pl.read_parquet(stored.with_name("truth.parquet")).select("id", "is_target")
    assert set(truth.rows()) == set(sampled.select("id", pl.col("language") == "en").rows())

    assert "only about" not in said
    grown = pl.concat([posts, demo_posts(600, 1).with_columns(id="new" + pl.col("id"))])
    grown.select("id", "text", lang="code").write_csv(tmp_path / "posts.csv")
    done = forked("run", *RUN, "mixture=none", cwd=tmp_path, check=True)
    assert "Carry on with python -m experiments.review" in done.stderr
    assert re.search(r"on a random sample \(\d+ posts\) of only about [4-6]\d% of the posts", done.stdout)


def test_a_pin_is_reviewed_on_a_file_with_no_run_or_store(tmp_path, model_folder, start):
    shutil.copytree(model_folder, tmp_path / "production")
    posts = demo_posts(300)
    posts.select("id", "text").write_csv(tmp_path / "posts.csv")
    is_english = dict(zip(posts["text"], posts["planted"] == "en", strict=True))
    server = start("review", "--model", "production", "posts.csv", cwd=tmp_path)
    link = next(line.strip() for line in server.stdout if line.startswith("http"))
    post, kept = ask(link, "kept")["post"], []
    while post:
        kept.append(post["text"])
        answer = "target" if is_english[post["text"]] else "other"
        post = ask(link, "kept", {"place": post["place"], "answer": answer})["post"]
    server.terminate()
    said = server.stdout.read()

    classifier = tweetlang.load(model_folder)
    assert classifier.predict(kept).all()
    right = posts.filter(classifier.predict(posts["text"]))["planted"] == "en"
    row = next(line for line in said.splitlines() if "(now)" in line)
    assert row.split()[2:5] == [str(len(right)), str(len(right)), f"{right.mean():.1%}"]
    assert "your verdicts give the highest F1" in said
    assert row in forked("review", "posts.csv", "--summary", cwd=tmp_path, check=True).stdout
    assert {path.name for path in tmp_path.glob("[!.]*")} == {"production", "posts.csv", "reviews.jsonl"}
    assert "sample" not in load_verdicts(tmp_path / "reviews.jsonl", posts, "en")["queue"]
    refused = forked("review", "posts.csv", "--language", "pt", cwd=tmp_path)
    assert "tells only English from the rest" in refused.stderr
