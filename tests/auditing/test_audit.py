"""Tests `tweetlang audit` and `tweetlang.audit` on synthetic posts, whose true language is in `planted`."""

import json
import shutil
import tarfile
from collections import Counter
from hashlib import sha256
from pathlib import Path

import msgspec
import polars as pl
import pytest
from selectolax.lexbor import LexborHTMLParser

import tweetlang
from tweetlang.cli.main import main
from tweetlang.demo import demo_posts
from tweetlang.evaluation.profile import profile
from tweetlang.labels.sampling import kept_posts, shuffled
from tweetlang.labels.verdicts import Verdict
from tweetlang.reading import Fields, Options, read_posts
from tweetlang.reading.corpus import CorpusReader
from tweetlang.runtime.progress import Progress
from tweetlang.text.words import words_of


def longer_posts(size, seed):
    """Return the demo posts that are long enough to show their true language, which is in `planted`."""
    return demo_posts(size, seed).filter(pl.col("text").str.len_bytes() > 35)


@pytest.fixture(scope="module")
def posts():
    made = longer_posts(5000, 5)
    keys = words_of(made["text"])
    return made.filter(keys.is_first_distinct() & (keys != "")).select("id", "text", "planted", lang="code")


@pytest.fixture
def run(tmp_path, monkeypatch, capsys, posts):
    """A function that audits in a folder with posts.jsonl. It returns the JSON, or (code, stdout, stderr)."""
    monkeypatch.chdir(tmp_path)
    posts.drop("planted").write_ndjson("posts.jsonl")

    def run(command, model="starter"):
        code = main(["audit", "--model", str(model), *command.split()])
        output, messages = capsys.readouterr()
        return json.loads(output) if "--json" in command and not code else (code, output, messages)

    return run


def write_gold(posts):
    posts.select("text", lang="planted").write_ndjson("gold.jsonl")


def write_verdicts(posts, target="all", queue="sample"):
    with Path("reviews.jsonl").open("ab") as file:
        for post_id, text, language in posts.select("id", "text", "planted").rows():
            verdict = Verdict(
                id=post_id, text=text, target=target, queue=queue, answer="language", language=language
            )
            file.write(msgspec.json.encode(verdict) + b"\n")


def true_shares(posts):
    return {code: count / len(posts) for code, count in Counter(posts["planted"]).items()}


def distance(shares, posts):
    true = true_shares(posts)
    return sum(abs(shares.get(code, 0) - true.get(code, 0)) for code in {*shares, *true}) / 2


def test_planted_shares_and_wrong_labels_are_recovered_and_nothing_is_written(run, posts):
    found = run("posts.jsonl --json")
    assert distance({code: each["share"] for code, each in found["shares"].items()}, posts) < 0.02
    assert sum(each["share"] for each in found["shares"].values()) == pytest.approx(1)
    assert all(each["low"] <= each["share"] <= each["high"] for each in found["shares"].values())
    assert found["field"]["wrong"] == pytest.approx((posts["lang"] != posts["planted"]).mean(), abs=0.02)
    code, output, messages = run("posts.jsonl")
    assert code == 0 and "English" in output and "figure to quote" in output
    assert "Found instead" in output and "--report" in messages
    assert [each.name for each in Path().iterdir()] == ["posts.jsonl"]


def test_shares_do_not_depend_on_the_labels(run, posts):
    posts.select("text").write_csv("bare.csv")
    bare, labelled = run("bare.csv --json"), run("posts.jsonl --json")
    assert bare["field"] is None and bare["shares"]["en"]["share"] == labelled["shares"]["en"]["share"]


def test_correcting_beats_counting_on_short_posts_of_a_mix_that_the_model_does_not_expect(posts):
    few = posts.filter(pl.col("planted").is_in(["es", "fr"]))
    few = few.with_columns(pl.col("text").str.split(" ").list.slice(2, 2).list.join(" "))
    found = tweetlang.audit(few, "starter", label=None).shares
    corrected = distance(dict(found.select("language", "share").rows()), few)
    counted = distance(dict(found.select("language", pl.col("counted") / pl.col("total")).rows()), few)
    assert corrected < counted / 2


@pytest.mark.slow
def test_one_language_by_its_own_model_or_out_of_many(run, posts, model_folder):
    english = run("posts.jsonl --json", model_folder)
    assert set(english["shares"]) == {"en", "not-en"}
    assert english["shares"]["en"]["share"] == pytest.approx(true_shares(posts)["en"], abs=0.01)
    spanish = run("posts.jsonl --json --language Spanish")["shares"]
    assert set(spanish) == {"es", "not-es"}
    assert spanish["es"]["share"] == pytest.approx(true_shares(posts)["es"], abs=0.01)
    # A label `fr` does not contradict the answer `not-es`, so no language was found instead of it.
    assert "Found instead" not in run("posts.jsonl --language es")[1]
    assert "does not know Spanish" in run("posts.jsonl --language es", model_folder)[2]


@pytest.mark.slow
def test_a_pin_of_the_first_release_is_audited_without_drift(run, posts):
    with tarfile.open(Path(__file__).parents[1] / "fixtures" / "release-0.1.0.tar.xz") as archive:
        archive.extractall(members=[each for each in archive if "production" in each.name], filter="data")
    found = run("posts.jsonl --json --report old.html", "production")
    assert found["shares"]["en"]["share"] == pytest.approx(true_shares(posts)["en"], abs=0.03)
    assert found["drift"] is None and found["profile"]["unknown_words"] is None


def test_posts_without_words_have_no_language_and_no_wrong_label(run):
    lines = [{"text": "we are all going home now", "lang": "en"}, {"text": "https://t.co/x 😀", "lang": "fr"}]
    pl.DataFrame(lines).write_ndjson("two.jsonl")
    found = run("two.jsonl --json --report two.html")
    assert (found["posts"], found["with_words"], found["field"]["disagreement"]) == (2, 1, 0)
    assert list(found["shares"]) == ["en"] and found["shares"]["en"]["low"] < 0.1
    pl.DataFrame(lines[1:]).write_ndjson("none.jsonl")
    assert "has words" in run("none.jsonl")[2]


def test_parts_give_the_readers_posts_and_the_same_audit(run, posts, monkeypatch):
    whole = run("posts.jsonl --json")
    Path("parts").mkdir()
    for number, start in enumerate([0, 800, 800, 1600]):
        posts.drop("planted")[start : start + 1500].write_ndjson(f"parts/{number}.jsonl")
    monkeypatch.setattr("tweetlang.reading.corpus._PART_POSTS", 500)
    monkeypatch.setattr("tweetlang.auditing.counts.MAX_POSTS", 1000)
    parts, corpus = CorpusReader("parts", Options(Fields())), read_posts("parts")
    tables = list(parts.in_parts(Progress()))
    assert len(tables) >= 4 and pl.concat(tables).equals(corpus.posts) and parts.report == corpus.report
    found = run("parts --json")
    assert found["field"]["disagreement"] == whole["field"]["disagreement"]
    assert found["shares"]["en"]["share"] == pytest.approx(whole["shares"]["en"]["share"], abs=0.002)
    assert found["profile"]["posts"] == 1000 and found["distinct"] == pytest.approx(len(posts), rel=0.1)


def test_a_deletion_an_edit_or_a_repeat_reaches_a_post_in_any_part(run, monkeypatch):
    def tweet(number, text):
        return {"id_str": str(number), "text": text, "lang": "fr", "user": {"id_str": "7"}}

    def deletion(number):
        return {"delete": {"status": {"id_str": str(number), "user_id_str": "7"}}}

    english, regretted = "we are all going home now", "esto es un secreto entre nosotros"
    files = [
        [tweet(1, regretted), tweet(2, regretted), tweet(3, english), deletion(4)],
        [tweet(4, regretted)],
        [tweet(2, "I would rather say this in another way"), tweet(3, english)],
        [deletion(1)],
    ]
    Path("dump").mkdir()
    for number, records in enumerate(files):
        Path(f"dump/{number}.jsonl").write_bytes(msgspec.json.Encoder().encode_lines(records))
    monkeypatch.setattr("tweetlang.reading.corpus._PART_POSTS", 1)
    monkeypatch.setattr("tweetlang.reading.spool._IN_MEMORY", 1)
    found = run("dump --json --report page.html")
    assert (found["posts"], list(found["shares"])) == (2, ["en"])
    page = Path("page.html").read_text("utf-8")
    assert english in page and "secreto" not in page and "could not be taken back" not in page
    assert all(each in page for each in ("2 deleted posts", "1 earlier version", "1 repeat"))
    monkeypatch.setattr("tempfile.tempdir", "missing")
    code, _, messages = run("dump")
    assert (code, messages.count("\n")) == (1, 1) and "TMPDIR" in messages


def test_copies_are_counted_as_posts_but_do_not_narrow_the_intervals(run, posts):
    pl.concat([posts.select("text")] * 4).write_ndjson("copies.jsonl")
    once, often = (run(f"{name}.jsonl --json")["shares"]["en"] for name in ("posts", "copies"))
    assert often["counted"] == 4 * once["counted"]
    assert often["low"] == pytest.approx(once["low"], abs=1e-3)


@pytest.mark.parametrize("truth", ["gold", "verdicts"])
def test_a_random_sample_corrects_a_biased_model(run, posts, truth):
    """In this test, the posts that look Spanish are in Klingon, which the model lacks."""
    posts = posts.with_columns(pl.col("planted").replace("es", "tlh"))
    (write_gold if truth == "gold" else write_verdicts)(shuffled(posts).head(400))
    found = run("posts.jsonl --json --report page.html" + " --gold gold.jsonl" * (truth == "gold"))
    assert (found["intervals"], found["sampled"]) == (truth, 400)
    for code in "tlh", "en":
        assert found["shares"][code]["low"] <= true_shares(posts)[code] <= found["shares"][code]["high"]
    assert found["shares"].get("es", {"share": 0})["share"] < 0.01
    spanish, wrong = found["field"]["by_label"]["es"], (posts.filter(lang="es")["planted"] != "es").mean()
    assert spanish["dump_low"] <= wrong <= spanish["dump_high"] and spanish["wrong"] > 0.9
    assert found["field"]["low"] <= (posts["lang"] != posts["planted"]).mean() <= found["field"]["high"]
    assert found[truth]["languages"]["tlh"]["recall"]["value"] == 0


@pytest.mark.parametrize(
    ("choose", "cause"),
    [
        (lambda posts: posts.head(300), "only a part"),
        (lambda posts: shuffled(posts).group_by("planted").head(20), "mix of languages"),
        (lambda posts: demo_posts(300, seed=9), "these files hold"),
    ],
)
def test_gold_that_is_no_random_sample_gives_accuracy_but_no_intervals(run, posts, choose, cause):
    write_gold(choose(posts))
    found = run("posts.jsonl --json --gold gold.jsonl")
    assert found["intervals"] == "model" and cause in found["notes"][0]
    assert found["gold"]["accuracy"]["value"] > 0.9


@pytest.mark.parametrize("is_random", [True, False])
def test_gold_is_random_is_suggested_only_where_it_would_be_accepted(run, is_random):
    others = longer_posts(500, 9)
    write_gold(others if is_random else others.filter(pl.col("planted") != "en"))
    [note] = run("posts.jsonl --json --gold gold.jsonl")["notes"]
    accepted = run("posts.jsonl --json --gold gold.jsonl --gold-is-random")["intervals"] == "gold"
    assert ("--gold-is-random" in note, accepted) == (is_random, is_random)


def test_a_sample_may_hold_copied_texts_and_serves_a_frame_too(run, posts):
    dump = pl.concat([posts, posts.gather_every(5).with_columns(id="copy of " + pl.col("id"))])
    dump.drop("planted").write_ndjson("copies.jsonl")
    write_verdicts(shuffled(dump).unique("text", keep="first", maintain_order=True).head(300))
    found = run("copies.jsonl --json")
    assert (found["intervals"], found["sampled"]) == ("verdicts", 300)
    assert tweetlang.audit(dump, "starter", reviews="reviews.jsonl").findings.sampled == 300


def test_verdicts_that_were_not_drawn_from_the_whole_dump_are_no_sample(run, posts):
    write_verdicts(shuffled(posts).head(300), queue="disagreements")
    assert run("posts.jsonl --json")["intervals"] == "model"
    write_verdicts(shuffled(posts.head(1500)).head(300))
    found = run("posts.jsonl --json")
    assert found["intervals"] == "model" and found["verdicts"] is None and "only a part" in found["notes"][0]


@pytest.mark.slow
def test_thresholds_on_gold_and_on_the_kept_queue(run, posts, model_folder):
    """In this test, a quarter of the posts that look English are in Scots."""
    scots = (pl.col("planted") == "en") & (pl.int_range(pl.len()) % 4 == 0)
    posts = posts.with_columns(
        planted=pl.when(scots).then(pl.lit("sco")).otherwise("planted"),
        score=pl.Series(tweetlang.load(model_folder).probability(posts["text"])),
    )
    write_gold(posts)
    write_verdicts(kept_posts(posts, 0.5).head(150), "en", "kept")
    found = run("posts.jsonl --json --gold gold.jsonl --report page.html", model_folder)
    for gold, reviewed in zip(found["gold"]["thresholds"], found["verdicts"]["thresholds"], strict=True):
        kept = posts.filter(pl.col("score") >= gold["threshold"])
        precision = (kept["planted"] == "en").mean()
        assert gold["kept"] == reviewed["kept"] == len(kept)
        assert gold["precision"]["value"] == pytest.approx(precision, abs=0.01)
        assert reviewed["precision"]["low"] <= precision <= reviewed["precision"]["high"]
        assert reviewed["recall"]["value"] is None
    assert "--language en" in run("posts.jsonl --json")["notes"][0]

    write_verdicts(shuffled(posts).head(100), "en")
    found = run("posts.jsonl --json", model_folder)
    assert found["sampled"] > 150 and found["field"]["sampled"] == 100
    assert found["shares"]["en"]["low"] <= true_shares(posts)["en"] <= found["shares"]["en"]["high"]


@pytest.mark.slow
def test_drift_is_distinguished_from_more_posts_of_the_same_kind(run, posts, model_folder):
    shutil.copytree(model_folder, "production")
    earlier = longer_posts(2000, 6)
    card = {
        "model_sha256": sha256(Path("production/model.npz").read_bytes()).hexdigest(),
        "profile": profile(tweetlang.load(), earlier.select("text", label="code")),
    }
    Path("production/card.json").write_bytes(msgspec.json.encode(card))
    posts.select(pl.col("text").str.reverse(), lang=pl.lit("en")).write_ndjson("strange.jsonl")
    same = run("posts.jsonl --json", "production")["drift"]
    strange = run("strange.jsonl --json --report page.html", "production/model.npz")["drift"]
    assert not same["drifted"]
    codes = [run(f"{name}.jsonl --fail-on-drift", "production")[0] for name in ("posts", "strange")]
    assert codes == [0, 3]
    assert all(strange["changes"][each]["drifted"] for each in ("scores", "unknown_words", "disagreement"))
    learned = msgspec.structs.replace(card["profile"], basis="learned")
    Path("production/card.json").write_bytes(msgspec.json.encode(card | {"profile": learned}))
    assert "cannot be judged" in run("strange.jsonl", "production")[1]
    Path("production/card.json").write_bytes(msgspec.json.encode(card | {"model_sha256": "of another model"}))
    assert run("posts.jsonl --json", "production")["drift"] is None


def test_labels_in_a_language_that_the_model_lacks_are_unknown_until_some_are_judged(posts):
    """In this test, the posts that look Spanish are in Klingon, and are labelled so with 60 English ones."""
    posts = posts.with_columns(pl.col("planted").replace("es", "tlh"))
    mislabelled = pl.col("id").is_in(posts.filter(planted="en")["id"].sample(60, seed=0).implode())
    posts = posts.with_columns(lang=pl.when(mislabelled).then(pl.lit("tlh")).otherwise("planted"))
    alone, claimed = tweetlang.audit(posts, "starter"), posts.filter(lang="tlh")
    field, shares = alone.findings.field, alone.findings.shares
    assert field.by_label["tlh"].wrong is None and field.checked == len(posts) - len(claimed)
    assert field.wrong < 0.02 and "does not know Klingon" in repr(alone)
    assert shares["und"]["share"] > 0.7 * true_shares(posts)["tlh"] and shares["es"]["low"] == 0
    assert shares["en"]["share"] == pytest.approx(true_shares(posts)["en"], abs=0.01)
    judged = tweetlang.audit(posts, "starter", gold=posts.select("text", lang="planted")).findings
    assert judged.field.by_label["tlh"].wrong == pytest.approx(60 / len(claimed))
    assert set(judged.shares) == set(posts["planted"])
    assert tweetlang.audit(claimed, "starter").findings.field.wrong is None


def test_one_clear_post_is_listed_and_a_label_alone_is_not(posts):
    rare = {"text": ["heute ist wirklich ein schöner Tag und wir gehen zusammen zum Strand"], "lang": ["fr"]}
    english = posts.filter(planted="en").select("text", "lang")
    shares = tweetlang.audit(pl.concat([english, pl.DataFrame(rare)]), "starter").shares
    assert shares.select("language", "posts").rows() == [("en", len(english)), ("de", 1)]


@pytest.mark.parametrize("is_judged", [False, True])
def test_gold_drawn_from_distinct_texts_does_not_speak_for_a_much_copied_post(posts, is_judged):
    copied = posts.filter(planted="es").head(1).with_columns(planted=pl.lit("gl"))
    others = posts.filter(pl.col("id") != copied["id"][0])
    dump = pl.concat([others, *[copied] * 1000])
    gold = pl.concat([shuffled(others).head(300), copied.head(is_judged)]).select("text", lang="planted")
    found = tweetlang.audit(dump, "starter", gold=gold).findings
    assert found.intervals == "gold"
    for code in {"en", "es", "gl"} & set(found.shares):
        each = found.shares[code]
        assert each["dump_low"] <= true_shares(dump)[code] <= each["dump_high"]
        assert not is_judged or each["share"] == pytest.approx(true_shares(dump)[code], abs=0.02)
    assert ("gl" in found.shares) == is_judged


@pytest.fixture(scope="module")
def dated(posts):
    """Spanish is written only in January, and one region's name would run in a spreadsheet."""
    month = pl.when(pl.col("planted") == "es").then(1).otherwise(pl.int_range(pl.len()) % 3 + 1)
    return posts.with_columns(
        created_at=pl.format("2014-0{}-05T10:00:00Z", month),
        region=pl.Series(["10", "9", "=A1<b>", None] * len(posts))[: len(posts)],
    )


def test_groups_have_their_own_shares_and_add_up_to_the_whole(dated):
    done = tweetlang.audit(dated.to_pandas(), "starter", by=["month", "region"])
    shares = pl.from_pandas(done.shares)
    assert shares.columns[:6] == ["month", "region", "language", "share", "low", "high"]
    assert shares["region"].unique(maintain_order=True).to_list() == ["9", "10", "=A1<b>", None]
    for (month, region), group in shares.group_by("month", "region"):
        own = dated.filter(pl.col("created_at").str.starts_with(month), pl.col("region").eq_missing(region))
        assert distance(dict(group.select("language", "share").rows()), own) < 0.03
    whole = tweetlang.audit(dated, "starter").shares
    assert done.overall["share"].tolist() == pytest.approx(whole["share"].to_list())
    spanish = shares.filter(language="es").select((pl.col("share") * pl.col("total")).sum()).item()
    assert spanish / len(dated) == pytest.approx(whole.filter(language="es")["share"].item())
    own_column = tweetlang.audit(dated.head(50).with_columns(year=1999), "starter", by="year").shares
    assert set(own_column["year"]) == {"1999"}


def test_groups_reach_the_csv_the_json_and_the_page(run, dated, monkeypatch):
    dated.drop("planted").write_ndjson("dated.jsonl")
    weeks = run("dated.jsonl --by week --json --report weeks.html")
    assert {row["week"] for row in weeks["groups"]} == {"2014-W01", "2014-W06", "2014-W10"}
    assert LexborHTMLParser(Path("weeks.html").read_text("utf-8")).css("svg polygon")
    table = pl.read_csv(run("dated.jsonl --by region --csv --report regions.html")[1].encode())
    assert set(table["region"]) == {"9", "10", "'=A1<b>", None}
    assert not LexborHTMLParser(Path("regions.html").read_text("utf-8")).css("b")
    dated.head(50).drop("planted").with_columns(month="region").write_csv("own.csv")
    assert {row["month"] for row in run("own.csv --by month --json")["groups"]} == set(dated["region"])
    monkeypatch.setattr("tweetlang.auditing.groups.MAX_GROUPS", 100)
    assert "over 100 groups" in run("dated.jsonl --by id")[2]


def test_one_authors_posts_are_related_and_each_author_counts_once(posts):
    """Three people wrote all the English."""
    row = pl.int_range(pl.len())
    posts = posts.with_columns(writer=pl.when(pl.col("planted") == "en").then(-1 - row % 3).otherwise(row))
    known, unknown = (tweetlang.audit(posts, "starter", author=each).findings for each in ("writer", None))
    english, independent = known.shares["en"], unknown.shares["en"]
    assert (known.population, unknown.population) == ("authors", "posts")
    assert english["high"] - english["low"] > 5 * (independent["high"] - independent["low"])
    assert english["share"] == independent["share"] and english["author_share"] < 0.02
    assert known.authors == posts["writer"].n_unique()
    archive = tweetlang.audit(posts.with_columns(writer=1), "starter", author="writer").findings
    assert archive.population == "author"
    assert archive.shares["en"]["low"] == pytest.approx(independent["low"], abs=1e-4)


def test_a_doubtful_post_is_read_by_its_authors_other_posts_and_a_sure_one_by_itself(posts):
    """Two groups are alike but for who wrote the short posts, which fit Spanish and Portuguese."""
    spanish, portuguese = (posts.filter(planted=code)["text"].head(40).to_list() for code in ("es", "pt"))
    rows = []
    for group, writer in ("a", "Ana"), ("b", "João"):
        rows += [(group, "Ana", text) for text in spanish] + [(group, "João", text) for text in portuguese]
        rows += [
            (group, writer, text) for text in ("domingo", "que triste", "casa", "amigos", "nada", "está")
        ]
    rows += [("c", "Rui", text) for text in portuguese]
    frame = pl.DataFrame(rows, ["group", "writer", "text"], orient="row")
    alone, known = (
        tweetlang.audit(frame, "starter", "group", author).shares.filter(language="pt")["posts"].to_list()
        for author in (None, "writer")
    )
    assert alone[0] == alone[1] and known[1] - known[0] >= 3 and known[2] == 40


def test_mixed_posts_are_counted_and_a_label_that_names_a_real_part_is_not_wrong():
    mixed = (
        "I think that we should take the early train home tonight pero creo que mi hermana no quiere venir"
    )
    frame = pl.DataFrame(
        {"text": [mixed] * 3 + ["we are all going home now"], "lang": ["es", "en", "fr", "es"]}
    )
    done = tweetlang.audit(frame, "starter")
    assert (done.findings.mixed.share, done.findings.mixed.pairs) == (0.75, {"en es": 3})
    wrong = {code: each.wrong for code, each in done.findings.field.by_label.items()}
    assert wrong == pytest.approx({"es": 0.5, "en": 0, "fr": 1}, abs=0.01)
    assert "English and Spanish" in repr(done) and done.findings.mixed.partly_right == 1


def test_a_frames_private_rows_are_left_unread(tmp_path):
    texts = ["we are all going home now", "esto es un secreto entre nosotros"]
    frame = pl.DataFrame({"text": texts, "lang": "en", "visibility": ["public", "direct"]})
    done = tweetlang.audit(frame, "starter")
    done.report(tmp_path / "page.html")
    assert done.findings.posts == 1 and "1 private post " in repr(done)
    assert "secreto" not in (tmp_path / "page.html").read_text("utf-8")


def test_the_page_shows_post_text_as_text_and_replaces_only_an_earlier_page(run):
    text = "this is what we think of you </td><script>alert(1)</script> <img src=x> {{ 7 * 7 }}"
    pl.DataFrame({"text": [text], "lang": ["fr"]}).write_csv("one.csv")
    for _ in range(2):
        code, output, _ = run("one.csv --report page.html")
        assert code == 0 and "alert" not in output
    page = LexborHTMLParser(Path("page.html").read_text("utf-8"))
    assert page.css_first(".post").text() == text and page.css("svg") and not page.css("script, img")
    before = Path("one.csv").read_bytes()
    Path("link.html").symlink_to("one.csv")
    for place in "one.csv", "link.html", ".", "nowhere/page.html":
        code, output, messages = run(f"one.csv --report {place}")
        assert (code, output, messages.count("\n")) == (1, "", 1)
    assert Path("one.csv").read_bytes() == before
    assert "is being audited" in run("page.html --report page.html")[2]


@pytest.mark.parametrize(
    ("command", "message"),
    [
        ("empty.jsonl", "No posts"),
        ("posts.jsonl --reviews missing.jsonl", "no reviews file"),
        ("posts.jsonl --fail-on-drift", "needs a pin"),
        ("posts.jsonl --by month", "with --time"),
        ("posts.jsonl --by region", "region"),
        ("posts.jsonl --gold-is-random", "with --gold"),
        ("posts.jsonl --gold binary.csv", "Add --language en"),
        ("posts.jsonl --gold binary.csv --gold-label truth", "no column 'truth'"),
    ],
)
def test_bad_input_gets_one_clear_error(run, command, message):
    Path("empty.jsonl").touch()
    Path("binary.csv").write_text("text,lang\ngood morning,en\nbuenos días,not-en\n", "utf-8")
    code, output, messages = run(command)
    assert (code, output) == (1, "") and message in messages


def test_grouping_by_the_label_gives_the_same_error_rates_as_the_table_of_labels(posts):
    """The posts are cut to two words, so that the estimates depend heavily on the priors."""
    short = posts.with_columns(
        pl.col("text").str.split(" ").list.slice(2, 2).list.join(" "),
        writer=pl.format("{} {}", "planted", pl.int_range(pl.len()) % 50),
    )
    for author in None, "writer":
        result = tweetlang.audit(short, "starter", "lang", author)
        by_label = result.findings.field.by_label
        own = result.shares.filter(pl.col("lang") == pl.col("language"), pl.col("total") > 30)
        assert len(own) >= 4
        for label, share, total in own.select("lang", "share", "total").rows():
            errors = by_label[label]
            assert 1 - share == pytest.approx(errors.wrong + errors.partly_right / total, abs=0.004)
        assert tweetlang.audit(short, "starter", author=author).findings.field.wrong == pytest.approx(
            result.findings.field.wrong
        )


def test_time_plots_label_periods_between_their_ends_and_unreadable_times_get_a_note(posts, tmp_path):
    row = pl.int_range(pl.len())
    day = pl.when(row >= 7).then(pl.date(2014, row % 12 + 1, 5).cast(pl.String)).otherwise(pl.lit("soon"))
    result = tweetlang.audit(posts.head(600).with_columns(date=day), "starter", by="month")
    result.report(tmp_path / "page.html")
    plot = LexborHTMLParser((tmp_path / "page.html").read_text("utf-8")).css_first("svg:has(polygon)")
    assert [each.text() for each in plot.css(".period")] == [f"2014-{month:02}" for month in range(1, 12, 2)]
    assert any("time of 7 posts is missing or cannot be read" in note for note in result.findings.notes)


def test_one_language_does_not_include_its_close_relatives():
    texts = [
        "Saya tidak mahu pergi ke pejabat kerana kereta saya rosak dan awak boleh tolong saya",
        "Gue nggak mau pergi ke kantor karena mobil gue rusak dan kamu bisa bantu aku dong",
    ]
    frame = pl.DataFrame({"text": texts, "lang": "ms"})
    found = tweetlang.audit(frame, "starter", language="id").findings
    assert (found.shares["id"]["posts"], found.shares["id"]["claimed"]) == (1, 0)
