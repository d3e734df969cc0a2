"""Time `tweetlang filter`, `split` and `predict` against plain eldc scripts, as whole processes.

Each input is timed on one core, in CPU time. The gzipped one is timed on two cores, in wall time, because
tweetlang unpacks it in a thread.

python benchmarks/filtering.py [DATA_FOLDER] [--scale 1] [--formats flat csv] [--commands filter]
"""

import gzip
import io
import os
import shutil
import subprocess
import sys
import tempfile
import time
from functools import partial
from pathlib import Path

import orjson
import polars as pl
from common import parser_for, print_header, print_row

COMMANDS = ("filter", "split", "predict")
RECORDS = {
    "v1": 250_000,
    "v1.gz": 250_000,
    "flat": 900_000,
    "csv": 700_000,
    "parquet": 600_000,
    "mastodon": 200_000,
    "jetstream": 1_500_000,
}
"""These numbers of records take the plain script about three seconds, and the gzipped ones a little more."""

LINES = 'for record in open(sys.argv[1], "rb"):\n    post = orjson.loads(record)\n'
READ = {
    "v1": LINES
    + """    key, post = post.get("id_str"), post.get("retweeted_status", post)
    text = post.get("extended_tweet", {}).get("full_text") or post.get("text")""",
    "flat": LINES + '    key, text = post["id"], post["text"]',
    "mastodon": 'import re\nuntagged = re.compile("<[^>]*>").sub\n'
    + LINES
    + '    key, text = post["id"], untagged(" ", (post.get("reblog") or post)["content"])',
    "jetstream": LINES
    + """    commit = post.get("commit", {})
    text = commit.get("collection") == "app.bsky.feed.post" and commit.get("record", {}).get("text")
    key = text and f"at://{post['did']}/app.bsky.feed.post/{commit['rkey']}\"""",
    "csv": """import csv
for record in csv.reader(open(sys.argv[1], newline="")):
    key, text = record[0], record[-1]""",
    "parquet": """import pyarrow.parquet as pq
for record in (row for rows in pq.ParquetFile(sys.argv[1]).iter_batches(4096) for row in rows.to_pylist()):
    key, text = record["id"], record["text"]""",
}
READ["v1.gz"] = "import gzip\n" + READ["v1"].replace("in open(", "in gzip.open(")
SCRIPT = """
import sys, eldc, orjson
eldc.init()
files, command, is_csv = {{}}, sys.argv[2], sys.argv[1].endswith("csv") and sys.argv[2] != "predict"
def start(name):
    file = open(name, "w", 2**20, newline="") if is_csv else open(name, "wb", 2**20)
    files[name] = csv.writer(file).writerow if is_csv else file.write
    return files[name]
{read}
    if text:
        code = eldc.detect(text)
        {write}
"""
WRITE = {
    "filter": 'if code == "en": (files.get(code) or start(code))({record})',
    "split": "(files.get(code) or start(code))({record})",
    "predict": '(files.get("all") or start("all"))(orjson.dumps({{"id": key, "language": code}}) + b"\\n")',
}


def samples(data: Path) -> dict[str, bytes | pl.DataFrame]:
    """Return real records in each format. The flat ones have five fields of the stream's tweets."""
    stream = b"".join(gzip.decompress(path.read_bytes()) for path in sorted(data.glob("stream/*.gz")))
    tweets = [tweet for tweet in map(orjson.loads, io.BytesIO(stream)) if "text" in tweet]
    flat = pl.DataFrame(
        [(t["id_str"], t["created_at"], t["user"]["id_str"], t["user"]["lang"], t["text"]) for t in tweets],
        ["id", "created_at", "author", "lang", "text"],
        orient="row",
    )
    statuses = orjson.loads((data / "formats/mastodon.json").read_bytes())
    return {
        "v1": stream,
        "v1.gz": stream,
        "flat": flat.write_ndjson().encode(),
        "csv": flat,
        "parquet": flat,
        "mastodon": b"".join(orjson.dumps(status) + b"\n" for status in statuses),
        "jetstream": (data / "formats/bluesky-jetstream.jsonl").read_bytes(),
    }


def write_input(path: Path, sample: bytes | pl.DataFrame, records: int) -> None:
    """Repeat the sample until the file has this many records."""
    rows = sample.splitlines(keepends=True) if isinstance(sample, bytes) else sample
    times, rest = divmod(records, len(rows))
    if isinstance(rows, list):
        with gzip.open(path, "wb", 6) if path.suffix == ".gz" else path.open("wb") as file:
            file.writelines([sample] * times + rows[:rest])
    else:
        frame = pl.concat([rows] * times + [rows[:rest]])
        frame.write_csv(path) if path.suffix == ".csv" else frame.write_parquet(
            path, row_group_size=len(rows)
        )


def seconds_for(command: list[object], folder: Path, cores: int) -> float:
    """Run Python with these arguments in a new folder. Return CPU time on one core, or wall time on more."""
    folder.mkdir()
    with (folder / "output").open("wb") as output:
        before, start = os.times(), time.perf_counter()
        process = subprocess.run(
            [sys.executable, *map(str, command)],
            stdout=output,
            stderr=subprocess.PIPE,
            cwd=folder,
            preexec_fn=partial(os.sched_setaffinity, 0, sorted(os.sched_getaffinity(0))[:cores]),
        )
        after, wall = os.times(), time.perf_counter() - start
    shutil.rmtree(folder)
    if process.returncode:
        sys.exit(process.stderr.decode())
    cpu = after.children_user + after.children_system - before.children_user - before.children_system
    return cpu if cores == 1 else wall


def main() -> None:
    def model(name: str) -> object:
        return Path(name).resolve() if Path(name).exists() else name

    parser = parser_for(__doc__)
    parser.add_argument("--model", type=model, default="starter", help="a model of every language")
    parser.add_argument("--scale", type=float, default=1, help="a factor on the usual numbers of records")
    parser.add_argument("--formats", nargs="+", choices=RECORDS, default=list(RECORDS))
    parser.add_argument("--commands", nargs="+", choices=COMMANDS, default=COMMANDS)
    arguments = parser.parse_args()
    options = {"filter": ["--language", "en"], "split": ["--to", "out"], "predict": []}
    made = samples(arguments.data)
    with tempfile.TemporaryDirectory() as scratch:
        os.environ.pop("PYTHONDONTWRITEBYTECODE", None)  # a warm start has its bytecode, as after pip install
        os.environ.setdefault("PYTHONPYCACHEPREFIX", str(Path(scratch, "bytecode")))
        folder = Path(scratch, "work")
        print_header("input", "records", "command", "script", "tweetlang", "speed", "after start-up")
        for kind in arguments.formats:
            posts, records = Path(scratch, f"posts.{kind}"), int(RECORDS[kind] * arguments.scale)
            ours = {
                name: ["-m", "tweetlang", name, posts, "--model", arguments.model, *options[name]]
                for name in COMMANDS
            }
            write_input(posts, made[kind], RECORDS[kind] // 50)
            timed = partial(seconds_for, folder=folder, cores=2 if kind.endswith(".gz") else 1)
            small = min(timed(ours["filter"]) for _ in range(2))  # the first run fills Numba's cache
            write_input(posts, made[kind], records)
            for name in arguments.commands:
                record = 'orjson.dumps(record) + b"\\n"' if kind == "parquet" else "record"
                script = SCRIPT.format(read=READ[kind], write=WRITE[name].format(record=record))
                theirs = timed(["-c", script, posts, name])
                own = timed(ours[name])
                later = theirs * (1 - 1 / 50 / arguments.scale) / (own - small)
                seconds = [f"{theirs:.2f} s", f"{own:.2f} s", f"{theirs / own:.2f}x", f"{later:.2f}x"]
                print_row([kind, f"{records:,}", f"`{name}`", *seconds])
            posts.unlink()
    print("\nCPU time (wall time for v1.gz). The last column leaves out the start-up.")


if __name__ == "__main__":
    main()
