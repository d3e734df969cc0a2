"""Time `read_posts` on JSON lines, CSV and Parquet, against a library that only parses the same files.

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
import polars as pl
from common import parser_for

from tweetlang.reading import read_posts

REPEATS = 5


def parse_only(files: list[Path]) -> None:
    """Parse tables with polars and JSON lines with orjson, and do nothing with the records."""
    for path in files:
        if path.suffix in (".csv", ".parquet"):
            pl.read_csv(path, infer_schema=False) if path.suffix == ".csv" else pl.read_parquet(path)
            continue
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
    """Write the sample stream in each format, and return the files by the name of their row."""
    packed = sorted(stream.glob("*.jsonl.gz"))
    lines = b"".join(gzip.decompress(path.read_bytes()) for path in packed)
    middle = lines.index(b"\n", len(lines) // 2) + 1
    clean, broken = scratch / "clean.jsonl", scratch / "broken.jsonl"
    clean.write_bytes(lines)
    broken.write_bytes(lines[:middle] + b'{"text": "cut o\n' + lines[middle:])
    flat = read_posts(packed).posts.select("id", "author", "text", lang="code")
    flat.write_csv(scratch / "flat.csv")
    flat.write_parquet(scratch / "flat.parquet")
    tables = {
        "four columns, CSV": [scratch / "flat.csv"],
        "four columns, Parquet": [scratch / "flat.parquet"],
    }
    return {"gzip, as shipped": packed, "unpacked": [clean], "unpacked, one bad line": [broken]} | tables


def main() -> None:
    stream = parser_for(__doc__).parse_args().data / "stream"
    print("| stream/ | posts | `read_posts` | parsing alone | ratio |\n|---|--:|--:|--:|--:|")
    with tempfile.TemporaryDirectory() as scratch:
        for name, files in inputs(stream, Path(scratch)).items():
            posts = read_posts(files).report.posts
            ours, bare = best_seconds(partial(read_posts, files)), best_seconds(partial(parse_only, files))
            print(f"| {name} | {posts:,} | {ours:.2f} s | {bare:.2f} s | {ours / bare:.2f} |")
    print(f"\nWall time in one process, after imports; best of {REPEATS}.")


if __name__ == "__main__":
    main()
