"""Time `tweetlang filter` and `split` against scripts of orjson plus eldc, as whole processes.

python benchmarks/filtering.py [DATA_FOLDER] [--model production] [--many starter] [--megabytes 1000]
"""

import gzip
import os
import shutil
import subprocess
import sys
import tempfile
import time
from functools import partial
from pathlib import Path
from typing import NamedTuple

from common import parser_for, print_header, print_row

REPEATS = 3
SCRIPT = """
import gzip, sys, eldc, orjson
eldc.init()
files = {}
for line in (gzip.open if sys.argv[1].endswith(".gz") else open)(sys.argv[1], "rb"):
    tweet = orjson.loads(line)
    tweet = tweet.get("retweeted_status", tweet)
    text = tweet.get("extended_tweet", {}).get("full_text") or tweet.get("text")
    if text and ((code := eldc.detect(text)) == "en" or sys.argv[2] == "split"):
        (files.get(code) or files.setdefault(code, open(f"{code}.jsonl", "wb", 2**20))).write(line)
[file.close() for file in files.values()]
"""


class Timing(NamedTuple):
    wall: float
    cpu: float


def write_inputs(stream: Path, plain: Path, packed: Path, megabytes: int) -> None:
    """The real stream, over and over."""
    parts = [path.read_bytes() for path in sorted(stream.glob("*.jsonl.gz"))]
    whole, lines = b"".join(parts), b"".join(map(gzip.decompress, parts))
    times, missing = divmod(megabytes * 10**6, len(lines))
    rest = lines[: lines.index(b"\n", missing) + 1]
    for path, pieces in (
        (plain, [lines] * times + [rest]),
        (packed, [whole] * times + [gzip.compress(rest, 6)]),
    ):
        with path.open("wb") as file:
            file.writelines(pieces)
            os.fsync(file.fileno())


def time_process(command: list[object], cores: list[int], folder: Path) -> Timing:
    """It writes into a folder of its own."""
    folder.mkdir()
    with (folder / "output").open("wb") as output:
        before, start = os.times(), time.perf_counter()
        process = subprocess.run(
            [sys.executable, *map(str, command)],
            stdout=output,
            stderr=subprocess.PIPE,
            cwd=folder,
            preexec_fn=partial(os.sched_setaffinity, 0, cores),
        )
        wall, after = time.perf_counter() - start, os.times()
    shutil.rmtree(folder)
    if process.returncode:
        sys.exit(process.stderr.decode())
    return Timing(
        wall, after.children_user + after.children_system - before.children_user - before.children_system
    )


def main() -> None:
    def model(name: str) -> object:
        return Path(name).resolve() if Path(name).exists() else name

    parser = parser_for(__doc__)
    parser.add_argument("--model", type=model, default="production", help="of English, for filter")
    parser.add_argument("--many", type=model, default="starter", help="of every language, for split")
    parser.add_argument("--megabytes", type=int, default=1000)
    arguments = parser.parse_args()
    cores = sorted(os.sched_getaffinity(0))
    options = {"filter": ["--model", arguments.model], "split": ["--model", arguments.many, "--to", "."]}
    with tempfile.TemporaryDirectory() as scratch:
        os.environ.pop("PYTHONDONTWRITEBYTECODE", None)  # a warm start has its bytecode, as after pip install
        os.environ["PYTHONPYCACHEPREFIX"] = str(Path(scratch, "bytecode"))
        plain, packed, folder = (Path(scratch, name) for name in ("posts.jsonl", "posts.jsonl.gz", "out"))
        write_inputs(arguments.data / "stream", plain, packed, arguments.megabytes)
        print_header("command", "input", "cores", "script", "tweetlang", "its CPU time", "speed")
        for posts, kind, used in ((plain, "plain", cores[:1]), (packed, "gzip", cores[:2])):
            for name, more in options.items():
                commands = ["-c", SCRIPT, posts, name], ["-m", "tweetlang", name, posts, *more]
                time_process(commands[1], used, folder)  # fills Numba's cache
                rounds = [[time_process(each, used, folder) for each in commands] for _ in range(REPEATS)]
                script, ours = map(min, zip(*rounds, strict=True))
                seconds = (f"{reading:.2f} s" for reading in (script.wall, *ours))
                print_row([f"`{name}`", kind, len(used), *seconds, f"{script.wall / ours.wall:.2f}x"])
    print(f"\n{arguments.megabytes:,} MB of v1 stream lines, file to file; best of {REPEATS}.")
    print("The script is one process, so it gains nothing from a second core.")


if __name__ == "__main__":
    main()
