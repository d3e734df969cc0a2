"""Time `tweetlang filter` against a script of orjson plus eldc, as whole processes on the same cores.

python benchmarks/filtering.py [DATA_FOLDER] [--model FOLDER] [--megabytes 1000]
"""

import gzip
import os
import subprocess
import sys
import tempfile
import time
from functools import partial
from pathlib import Path
from typing import NamedTuple

from common import parser_for

REPEATS = 3
SCRIPT = """
import sys, eldc, orjson
eldc.init()
with open(sys.argv[1], "rb") as lines, open(1, "wb", buffering=2**20) as out:
    for line in lines:
        tweet = orjson.loads(line)
        tweet = tweet.get("retweeted_status", tweet)
        text = tweet.get("extended_tweet", {}).get("full_text") or tweet.get("text")
        if text and eldc.detect(text) == "en":
            out.write(line)
"""


class Timing(NamedTuple):
    wall: float
    cpu: float
    first_output: float


def write_input(stream: Path, path: Path, megabytes: int) -> None:
    """The real stream, over and over."""
    lines = b"".join(gzip.decompress(packed.read_bytes()) for packed in sorted(stream.glob("*.jsonl.gz")))
    with path.open("wb") as file:
        while (missing := megabytes * 10**6 - file.tell()) > 0:
            file.write(lines[: lines.find(b"\n", missing) + 1 or None])
        os.fsync(file.fileno())


def time_process(command: list[str], cores: list[int], output: Path) -> Timing:
    pin = partial(os.sched_setaffinity, 0, cores)
    with output.open("wb") as file:
        before, start = os.times(), time.perf_counter()
        process = subprocess.Popen(command, stdout=file, stderr=subprocess.PIPE, preexec_fn=pin)
        while process.poll() is None and not output.stat().st_size:
            time.sleep(0.005)
        first_output = time.perf_counter() - start
        errors = process.communicate()[1]
        wall, after = time.perf_counter() - start, os.times()
    output.unlink()
    if process.returncode:
        sys.exit(errors.decode())
    cpu = after.children_user + after.children_system - before.children_user - before.children_system
    return Timing(wall, cpu, first_output)


def print_rows(commands: dict[str, list[str]], cores: list[int], output: Path) -> None:
    for command in commands.values():
        time_process([*command[:-1], os.devnull], cores, output)
    rounds = [[time_process(command, cores, output) for command in commands.values()] for _ in range(REPEATS)]
    best = [min(timings) for timings in zip(*rounds, strict=True)]
    for name, timing in zip(commands, best, strict=True):
        seconds = " | ".join(f"{reading:.2f} s" for reading in timing)
        print(f"| {len(cores)} | {name} | {seconds} | {best[0].wall / timing.wall:.2f}x |", flush=True)


def main() -> None:
    parser = parser_for(__doc__)
    parser.add_argument("--model", default="production")
    parser.add_argument("--megabytes", type=int, default=1000)
    arguments = parser.parse_args()
    cores = sorted(os.sched_getaffinity(0))
    with tempfile.TemporaryDirectory() as scratch:
        os.environ.pop("PYTHONDONTWRITEBYTECODE", None)  # a warm start has its bytecode, as after pip install
        os.environ["PYTHONPYCACHEPREFIX"] = str(Path(scratch, "bytecode"))
        posts = Path(scratch, "posts.jsonl")
        write_input(arguments.data / "stream", posts, arguments.megabytes)
        ours = [sys.executable, "-m", "tweetlang", "filter", "--model", arguments.model, str(posts)]
        commands = {"orjson + eldc": [sys.executable, "-c", SCRIPT, str(posts)], "`tweetlang filter`": ours}
        print("| cores | program | wall | CPU | first output | speed |\n|--:|---|--:|--:|--:|--:|")
        for count in sorted({1, len(cores)}):
            print_rows(commands, cores[:count], Path(scratch, "kept.jsonl"))
    print(f"\n{arguments.megabytes:,} MB of v1 stream lines, file to file; best of {REPEATS}.")
    print("The script is one process, so it gains nothing from a second core.")


if __name__ == "__main__":
    main()
