"""`tweetlang split` writes each post's line or row to a folder that has one file for each language."""

import os
from argparse import Namespace
from pathlib import Path

from tweetlang.cli.batches import classifier_inputs, load_model, read_batches
from tweetlang.cli.language_files import LanguageFiles
from tweetlang.cli.output import say
from tweetlang.languages import UNKNOWN
from tweetlang.output.phrases import counted


def run(arguments: Namespace) -> None:
    """Write each post to the file of its likeliest language, and report how many each file got."""
    classifier = load_model(arguments)
    folder = Path(os.path.expanduser(arguments.to))  # noqa: PTH111 (Path.expanduser raises on an unknown user)
    codes, as_parquet = [*classifier.languages, UNKNOWN], arguments.format == "parquet"
    files = LanguageFiles(folder, codes, arguments.files, as_parquet)
    earlier, inputs = files.to_replace(arguments.overwrite), classifier_inputs(arguments, classifier)
    with files.writing():
        for batch in (batch for batch in read_batches(arguments, earlier) if batch.count):
            texts, authors = inputs(batch)
            files.add(batch, classifier.detect(texts, authors=authors))
    total = files.counts.total()
    say(f"Wrote {counted(total, 'post')} to {counted(len(files.counts), 'file')} in {folder}.")
    for name, count in files.counts.most_common():
        say(f"  {name:<12}{count:>13,}{count / total:>8.1%}")
