"""The commands `inspect`, `filter` and `predict`, as a user runs them."""

import gzip
import io
import json
import signal
import tracemalloc
from dataclasses import replace
from subprocess import TimeoutExpired

import polars as pl
import pytest
import xlsxwriter
from commands import ENGLISH, NO, SPANISH, YES, many, next_line, run, start

import tweetlang
from tweetlang.cli.main import main
from tweetlang.reading.sources import containers
from tweetlang.reading.sources.prefetch import prefetch

__all__ = ["many", "run", "start"]


def test_files_may_stand_on_both_sides_of_an_option(run):
    code, output, _ = run("inspect a.jsonl --json b.jsonl", {"a.jsonl": YES, "b.jsonl": NO})
    assert (code, json.loads(output)["posts"]) == (0, 2)
    with pytest.raises(SystemExit, match="2"):
        run("inspect a.jsonl --jsno", {})


def test_inspect_as_json(run):
    code, output, _ = run(
        "inspect a.jsonl --json", {"a.jsonl": b"\n".join([YES, b"{oops", NO, b'{"text": ""}'])}
    )
    found = json.loads(output)
    assert (code, found["posts"], found["labelled"], found["unreadable"]) == (0, 3, 2, 1)
    assert found["languages"] == {"en": 1, "es": 1}
    assert found["samples"][0]["id"] == str(2**63 + 1)


def test_inspect_shows_posts_with_control_characters_escaped(run):
    hostile = json.dumps({"id": "\x1b]0;x\x07", "text": "\x1b[2Jgone\u202e", "lang": "\x9b31m"}).encode()
    shown = run("inspect a.jsonl", {"a.jsonl": YES + b"\n" + hostile})[1].decode()
    assert "Read 2 posts from 1 file (JSON lines)" in shown
    assert "English" in shown
    assert r"\x1b[2Jgone\u202e" in shown
    assert shown.replace("\n", "").isprintable()


def test_filter_keeps_json_lines_byte_for_byte_and_in_order(run):
    spaced = b'  {"data" : {"text":"%s \\u00e9", "n": 1.50}}\r\n' % ENGLISH.encode()
    files = {"a.gz": gzip.compress(spaced + NO + b'\n{"delete": {}}\n{oops\n' + YES), "0.jsonl": YES}
    code, kept, messages = run("filter a.gz 0.jsonl", files)
    assert (code, kept) == (0, spaced + YES + b"\n" + YES + b"\n")
    assert "a.gz, line 4" in messages
    assert "1 notice" in messages
    assert run("filter a.gz --invert", {})[1] == NO + b"\n"


def test_filter_gives_a_line_for_each_post_of_a_document(run):
    document = json.dumps({"data": [json.loads(YES), json.loads(NO), json.loads(YES)]}, indent=2)
    kept = run("filter a.json", {"a.json": document})[1]
    assert [json.loads(line) for line in kept.splitlines()] == [json.loads(YES)] * 2


def test_filter_keeps_a_tables_header_and_columns(run):
    table = f"Title\nID;Text;Score\n-1;={ENGLISH};-0,5\n2;{SPANISH};1\n"
    row = f"-1;'={ENGLISH};-0,5\r\n"
    assert (
        run("filter a.csv b.csv", {"a.csv": table, "b.csv": table})[1].decode()
        == f"ID;Text;Score\r\n{row * 2}"
    )


def test_filter_turns_a_workbook_into_csv(run):
    content = io.BytesIO()
    with xlsxwriter.Workbook(content) as book:
        sheet = book.add_worksheet()
        sheet.write_column(0, 0, ["text", SPANISH, ENGLISH])
        sheet.write_column(0, 1, ["likes", 1, -2])
    assert (
        run("filter a.xlsx", {"a.xlsx": content.getvalue()})[1].decode() == f"text,likes\r\n{ENGLISH},-2\r\n"
    )


def test_filter_will_not_mix_formats_in_one_output(run):
    code, _, messages = run("filter a.jsonl b.csv", {"a.jsonl": YES, "b.csv": f"text\n{ENGLISH}\n"})
    assert code == 1
    assert "b.csv differs" in messages


@pytest.mark.parametrize("first", ["text", "[news] a", "{hugs}", "well, text, me", ":)", "x = [1]"])
def test_plain_text_is_one_post_a_line(run, first):
    files = {"a.txt": f"{first}\n\n{SPANISH}\n{ENGLISH}\n"}
    answers = [json.loads(line) for line in run("predict a.txt", files)[1].splitlines()]
    assert [answer["id"] for answer in answers] == [f"a.txt:{line}" for line in (1, 2, 3, 4)]
    assert [answer["decision"] for answer in answers[1:]] == [False, False, True]


def test_predict_gives_the_classifiers_own_numbers(run, model_folder):
    yes, no = tweetlang.load(model_folder).probability([ENGLISH, SPANISH]).tolist()
    output = run("predict a.jsonl", {"a.jsonl": YES + b"\n" + NO})[1]
    assert [json.loads(line) for line in output.splitlines()] == [
        {"id": str(2**63 + 1), "decision": True, "probability": yes},
        {"id": "b", "decision": False, "probability": no},
    ]
    table = run(f"predict a.jsonl --format csv --threshold {no}", {})[1].decode()
    assert table.splitlines() == ["id,decision,probability", f"{2**63 + 1},true,{yes}", f"b,true,{no}"]


def test_predict_names_the_language_out_of_many(run, many):
    def answers(options):
        output = run(f"predict a.txt --model {many} {options}", {"a.txt": "\n".join(texts)})[1]
        return pl.read_csv(output) if "csv" in options else pl.read_ndjson(output)

    texts, classifier = [ENGLISH, SPANISH, "1234"], tweetlang.load(many)
    likeliest, spanish = answers(""), answers("--language Spanish --format csv")
    assert likeliest.columns == spanish.columns == ["id", "decision", "probability", "language"]
    assert likeliest["language"].to_list() == spanish["language"].to_list() == ["en", "es", "und"]
    assert likeliest["decision"].to_list() == [True, True, False]
    assert likeliest["probability"].to_list() == classifier.probability(texts).tolist()
    assert spanish["decision"].to_list() == [False, True, False]
    assert spanish["probability"].to_list() == classifier.probability(texts, "es").tolist()


def test_filter_keeps_one_language_out_of_many(run, many):
    files = {"a.jsonl": YES + b"\n" + NO}
    assert run(f"filter a.jsonl --model {many} --language es", files)[1] == NO + b"\n"
    assert run(f"filter a.jsonl --model {many} --language es --invert", {})[1] == YES + b"\n"
    assert run("filter a.jsonl --language EN", {})[1] == YES + b"\n"


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ("", "--language en"),
        ("--language tlh", "not know Klingon"),
        ("--language 12", "--language 12 is not"),
    ],
)
def test_filter_needs_a_language_that_the_model_knows(run, many, options, cause):
    code, output, messages = run(f"filter a.csv --model {many} {options}", {"a.csv": f"text\n{ENGLISH}\n"})
    assert (code, output, messages.count("\n")) == (1, b"", 1)
    assert cause in messages


def test_several_languages_can_be_kept_or_chosen_among(run, many):
    files = {"a.txt": f"{ENGLISH}\n{SPANISH}\n1234\n"}
    assert (
        run(f"filter a.txt --model {many} --language es,English", files)[1].decode()
        == f"{ENGLISH}\n{SPANISH}\n"
    )
    answers = pl.read_ndjson(run(f"predict a.txt --model {many} --languages es,pt", {})[1])
    assert answers["language"].to_list() == ["und", "es", "und"]


def test_a_languages_own_threshold_is_honoured(run, many, tmp_path):
    classifier = tweetlang.load(many)
    code, probability = classifier.classify("a la")
    replace(classifier, threshold=0.01, thresholds={code: (probability + 1) / 2}).save(tmp_path / "m.npz")
    answers = pl.read_ndjson(run("predict a.txt --model m.npz", {"a.txt": f"a la\n{ENGLISH}\n"})[1])
    assert answers.select("language", "decision").rows() == [(code, False), ("en", True)]
    assert run(f"filter a.txt --model m.npz --language {code}", {})[1] == b""
    assert run(f"filter a.txt --model m.npz --language {code} --threshold 0.01", {})[1] == b"a la\n"


@pytest.mark.slow
def test_mixed_posts_are_found_and_their_parts_given(run, many):
    mixed = f"{ENGLISH} {SPANISH}"
    files = {"a.txt": f"{ENGLISH}\n{mixed}\n{SPANISH}\n"}
    assert run(f"filter a.txt --model {many} --mixed", files)[1].decode() == f"{mixed}\n"
    assert run(f"filter a.txt --model {many} --contains es", {})[1].decode() == f"{mixed}\n{SPANISH}\n"
    answer = json.loads(run(f"predict a.txt --model {many} --spans", {})[1].splitlines()[1])
    parts = [(answer["text"][start:end].strip(), code) for start, end, code in answer["spans"]]
    assert parts == [(ENGLISH, "en"), (SPANISH, "es")]
    table = pl.read_csv(run(f"predict a.txt --model {many} --spans --format csv", {})[1])
    assert json.loads(table["spans"][1]) == answer["spans"]


def test_a_post_that_a_later_line_deletes_is_not_written(run):
    gone = {"id": 10**17, "text": f"{ENGLISH} secret"}
    files = {"a.jsonl": json.dumps(gone).encode() + b"\n" + YES}
    files["b.jsonl"] = json.dumps({"delete": {"status": {"id": gone["id"]}}})
    _, output, messages = run("filter a.jsonl b.jsonl", files)
    assert output == YES + b"\n" and "Dropped 1 deleted post" in messages
    assert run("predict a.jsonl b.jsonl", {})[1].count(b"\n") == 1


def test_a_quoted_private_post_is_not_written(run):
    status = {"content": ENGLISH, "quote": {"content": "secret", "visibility": "private"}}
    kept = run("filter a.jsonl", {"a.jsonl": json.dumps(status)})[1]
    assert json.loads(kept) == {"content": ENGLISH, "quote": None}
    header = "text,quote.text,quote.visibility\r\n"
    assert (
        run("filter a.csv", {"a.csv": f"{header}{ENGLISH},secret,direct\n"})[1].decode()
        == f"{header}{ENGLISH},,\r\n"
    )


def test_the_version(capsys):
    with pytest.raises(SystemExit, match="0"):
        main(["--version"])
    assert capsys.readouterr().out == f"tweetlang {tweetlang.__version__}\n"


def test_the_models_own_threshold_is_the_default(run, model_folder, tmp_path):
    lowest = tweetlang.load(model_folder).probability(SPANISH)
    tweetlang.load(model_folder, threshold=lowest).save(tmp_path / "lax.npz")
    assert run("filter a.jsonl --model lax.npz", {"a.jsonl": NO})[1] == NO + b"\n"
    assert run("filter a.jsonl --model lax.npz --threshold 0.5", {})[1] == b""


@pytest.mark.parametrize(
    ("command", "cause"),
    [
        ("inspect missing.json", "No file or folder matches"),
        ("filter a.png", "binary"),
        ("predict a.jsonl --model nowhere", "no model"),
        ("predict a.jsonl --language es", "only English"),
        ("predict a.jsonl --text body", "no field 'body'"),
        ("predict table", "no text column among: nr, beitrag"),
        ("predict log", "is JSON from line 21"),
    ],
)
def test_an_error_is_one_line(run, command, cause):
    files = {"a.jsonl": YES, "a.png": b"\x89PNG\r\n\x1a\n\0\0", "table": "nr,beitrag\n1,Hallo\n"}
    code, output, messages = run(command, files | {"log": b"waiting\n" * 20 + (YES + b"\n") * 3})
    assert (code, output, messages.count("\n")) == (1, b"", 1)
    assert cause in messages


@pytest.mark.parametrize(("before", "between"), [(b"", b"\n"), (b"[", b",")], ids=["lines", "array"])
@pytest.mark.slow
def test_memory_does_not_grow_with_the_input(run, monkeypatch, before, between):
    monkeypatch.setattr(containers, "CHUNK_BYTES", 2**19)

    def peak(megabytes):
        record = json.dumps({"text": SPANISH, "padding": "x" * 5000}).encode() + between
        files = {"a.gz": gzip.compress(before) + gzip.compress(record * 200) * megabytes}
        if megabytes < 10:
            run("filter a.gz", files)  # loads the kernels
        tracemalloc.start()
        assert run("filter a.gz --jobs 1", files)[0] == 0  # Threads would make the peak a matter of chance.
        highest = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        return highest

    small = peak(6)
    assert peak(40) < 1.5 * small


def test_a_thread_reads_only_a_few_items_ahead():
    taken, leads = [], []

    def items():
        for number in range(200):
            leads.append(number - len(taken))
            yield number

    taken.extend(prefetch(items()))
    assert taken == list(range(200))
    assert max(leads) <= 4


@pytest.mark.parametrize(
    ("header", "yes", "no"),
    [
        (b"", YES, NO),
        (b"id,text\r\n", f"1,{ENGLISH}\r".encode(), b"2,hola que tal"),
        (b"", ENGLISH.encode(), b"?"),
    ],
    ids=["json", "csv", "text"],
)
@pytest.mark.slow
def test_a_live_pipe_is_answered_line_by_line_until_ctrl_c(start, header, yes, no):
    process = start("filter")
    process.stdin.write(header + yes + b"\n")
    assert not header or next_line(process) == header
    assert next_line(process) == yes + b"\n"
    process.stdin.write(no + b"\n" + yes + b"\n")
    assert next_line(process) == yes + b"\n"
    process.send_signal(signal.SIGINT)
    try:
        process.wait(10)
    except TimeoutExpired:  # Python misses a signal that arrives at the very moment when it starts to wait.
        process.send_signal(signal.SIGINT)
    assert (process.wait(60), process.stderr.read()) == (130, b"")


@pytest.mark.slow
@pytest.mark.parametrize("ending", ["closed pipe", "cut short"])
def test_a_large_file_that_ends_early(start, tmp_path, ending):
    anonymous = json.dumps({"text": ENGLISH}).encode()  # No deletion can name it, so it is written at once.
    (tmp_path / "a.jsonl").write_bytes((anonymous + b" " * 1000 + b"\n") * 50_000)
    process = start("filter", tmp_path / "a.jsonl", "--jobs", 2)
    assert next_line(process).strip() == anonymous
    if ending == "cut short":
        (tmp_path / "a.jsonl").write_bytes(b"")
        assert b"was cut short while it was being read" in process.communicate()[1]
    else:
        process.stdout.close()
        assert process.stderr.read() == b""
    assert process.wait(60) == (ending == "cut short")


@pytest.mark.slow
def test_the_output_file_is_not_read_back_in(start, tmp_path):
    (tmp_path / "a.jsonl").write_bytes(YES + b"\n")
    with (tmp_path / "kept.jsonl").open("wb") as output:
        messages = start("filter", tmp_path, stdout=output).communicate()[1]
    assert (tmp_path / "kept.jsonl").read_bytes() == YES + b"\n"
    assert b"the output is being written to it" in messages


def test_filter_can_leave_cells_unchanged_and_adds_no_header(run):
    row = f"1,@sam {ENGLISH} café\r\n"
    files = {"a.csv": f"{row}2,{SPANISH}\r\n".encode("cp1252")}
    assert run("filter a.csv --text 2 --encoding cp1252 --unchanged", files)[1].decode() == row


@pytest.mark.parametrize(
    ("table", "hint"),
    [
        ("id,Post Words,lang\n1,hello there,en\n", "'Post Words'"),
        ("1,good day\n2,we lost\n3,late\n", "'2'"),
        ("1,good day\n2,we lost\n3,late\nmood,tweet\n4,fine\n", "look like posts"),
    ],
)
def test_a_table_without_a_name_is_not_taken_for_plain_text(run, table, hint):
    code, output, messages = run("predict table", {"table": table})
    assert (code, output) == (1, b"")
    assert hint in messages


def test_inspect_prints_a_fingerprint_that_survives_renaming(run):
    files = {"a.jsonl": YES, "b.jsonl": YES, "c.jsonl": NO}
    first, same, other = (
        json.loads(run(f"inspect {name} --json", files)[1])["fingerprint"] for name in files
    )
    assert first == same != other
    assert f"Fingerprint: {first}" in run("inspect a.jsonl", {})[1].decode()


def test_predict_writes_parquet_with_the_same_answers_as_json(run):
    command, files = "predict a.jsonl --model starter --spans", {"a.jsonl": YES + b"\n" + NO}
    expected = [json.loads(line) for line in run(command, files)[1].splitlines()]
    rows = pl.read_parquet(run(f"{command} --format parquet", {})[1]).to_dicts()
    assert [row | {"spans": [list(span.values()) for span in row["spans"]]} for row in rows] == expected
    assert list(rows[0]["spans"][0]) == ["start", "end", "language"]


def test_by_author_reads_an_ambiguous_post_by_its_authors_earlier_posts(run, tmp_path):
    """The same word is written by a Spanish and a Portuguese author, and by someone who posts only later."""
    portuguese = "Acho que devíamos apanhar o primeiro comboio para casa e jantar com a família"
    files = {
        "a.csv": f"author,text\nana,{SPANISH}\nrui,{portuguese}\n",
        "b.csv": f"author,text\nana,domingo\nrui,domingo\neva,domingo\neva,{SPANISH}\n",
    }
    options = "a.csv b.csv --model starter --by-author"
    alone = pl.read_ndjson(run("predict a.csv b.csv --model starter", files)[1])
    answers = pl.read_ndjson(run(f"predict {options}", {})[1])
    assert answers["language"][2:4].to_list() == ["es", "pt"]
    assert answers["probability"][4] == pytest.approx(alone["probability"][4], abs=1e-4)
    kept = pl.read_csv(run(f"filter {options} --language pt", {})[1])
    assert kept["author"].to_list()[:2] == ["rui", "rui"] and "ana" not in kept["author"]
    run(f"split {options} --to out", {})
    assert pl.read_csv(tmp_path / "out" / "es.csv")["author"].to_list()[:2] == ["ana", "ana"]
    assert "name it with --author" in run("predict c.txt --model starter --by-author", {"c.txt": "hola"})[2]


def test_a_deleted_post_is_no_evidence_about_its_author(run):
    earlier = json.dumps({"id": "1" * 18, "author": "ana", "text": SPANISH})
    later = json.dumps({"id": "2" * 18, "author": "ana", "text": "domingo"})
    deletion = json.dumps({"delete": {"status": {"id_str": "1" * 18}}})
    files = {"a.jsonl": f"{earlier}\n{later}\n{deletion}\n", "b.jsonl": f"{later}\n"}
    with_deleted, alone = (run(f"predict {name} --model starter --by-author", files)[1] for name in files)
    assert with_deleted == alone != b""
    keep = "filter a.jsonl --model starter --by-author --language es --threshold 0.9"
    assert run(keep, {"a.jsonl": f"{earlier}\n{later}\n"})[1].count(b"\n") == 2
    assert run(keep, files)[1] == b""


def test_a_language_means_that_language_and_a_group_is_named_by_its_members(run):
    croatian = "Tko će sutra kupiti kruh i mlijeko? Ovaj tjedan idem vlakom na sveučilište u siječnju"
    serbian = "Ko će sutra da kupi hleb i mleko? Ove nedelje idem vozom, lepo je vreme za decu ovde"
    files = {"a.txt": f"{croatian}\n{serbian}\n{ENGLISH}\n"}
    for codes, expected in {"hr": [croatian], "sr": [serbian], "hr,bs,sr": [croatian, serbian]}.items():
        kept = run(f"filter a.txt --model starter --language {codes}", files)[1]
        assert kept.decode().splitlines() == expected
