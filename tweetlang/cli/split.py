"""`tweetlang split`: one file for each language."""

import argparse
import os
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

from tweetlang.cli.arguments import add_classifying, add_unchanged
from tweetlang.languages import UNKNOWN


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_classifying(parser)
    parser.add_argument("--to", required=True, metavar="FOLDER", help="where to write pt.jsonl and the like")
    parser.add_argument("--overwrite", action="store_true", help="replace the files of an earlier split")
    add_unchanged(parser)


def run(arguments: argparse.Namespace) -> None:
    from tweetlang.cli.batches import load_model, read_batches, texts_of
    from tweetlang.cli.language_files import LanguageFiles
    from tweetlang.cli.output import say

    classifier = load_model(arguments)
    folder = Path(os.path.expanduser(arguments.to))  # noqa: PTH111 (Path.expanduser raises on an unknown user)
    files = LanguageFiles(folder, [*classifier.languages, UNKNOWN], arguments.files)
    batches = read_batches(arguments, files.to_replace(arguments.overwrite))
    with files.writing():
        for batch in batches:
            files.add(batch, classifier.detect(texts_of(batch, classifier)))
    for line in _summary(files.counts, folder):
        say(line)


def _summary(counts: Counter[str], folder: Path) -> Iterator[str]:
    from tweetlang.output.phrases import counted

    yield f"Wrote {counted(counts.total(), 'post')} to {counted(len(counts), 'file')} in {folder}."
    for name, count in counts.most_common():
        yield f"  {name:<11}{count:>13,}{count / counts.total():>8.1%}"
