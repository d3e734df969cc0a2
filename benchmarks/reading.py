"""Time the reader against a bare orjson loop over the same lines.

python benchmarks/reading.py [DATA_FOLDER]
"""

import gzip
import tempfile
import time
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from pathlib import Path

import orjson
from common import parser_for

from tweetlang.reading import read_posts

REPEATS = 5


def orjson_loop(files: list[Path]) -> None:
    for path in files:
        with gzip.open(path) if path.suffix == ".gz" else path.open("rb") as lines:
            while True:
                with suppress(orjson.JSONDecodeError):
                    for line in lines:
                        orjson.loads(line)
                    break


def best_seconds(work: Callable[[], object]) -> float:
    readings = []
    for _ in range(REPEATS):
        start = time.perf_counter()
        work()
        readings.append(time.perf_counter() - start)
    return min(readings)


def inputs(stream: Path, scratch: Path) -> dict[str, list[Path]]:
    packed = sorted(stream.glob("*.jsonl.gz"))
    lines = b"".join(gzip.decompress(path.read_bytes()) for path in packed)
    middle = lines.index(b"\n", len(lines) // 2) + 1
    clean, broken = scratch / "clean.jsonl", scratch / "broken.jsonl"
    clean.write_bytes(lines)
    broken.write_bytes(lines[:middle] + b'{"text": "cut o\n' + lines[middle:])
    return {"gzip, as shipped": packed, "unpacked": [clean], "unpacked, one bad line": [broken]}


def main() -> None:
    stream = parser_for(__doc__).parse_args().data / "stream"
    print("| stream/ | posts | `read_posts` | orjson loop | ratio |\n|---|--:|--:|--:|--:|")
    with tempfile.TemporaryDirectory() as scratch:
        for name, files in inputs(stream, Path(scratch)).items():
            posts = read_posts(files).report.posts
            ours, bare = best_seconds(partial(read_posts, files)), best_seconds(partial(orjson_loop, files))
            print(f"| {name} | {posts:,} | {ours:.2f} s | {bare:.2f} s | {ours / bare:.2f} |")
    print(f"\nWall time in one process, after imports; best of {REPEATS}.")


if __name__ == "__main__":
    main()
