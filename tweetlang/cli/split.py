"""`tweetlang split` writes the records to a folder, with one file for each language."""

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
    files = LanguageFiles(
        folder, [*classifier.languages, UNKNOWN], arguments.files, arguments.format == "parquet"
    )
    batches = read_batches(arguments, files.to_replace(arguments.overwrite))
    inputs = classifier_inputs(arguments, classifier)
    with files.writing():
        for batch in batches:
            texts, authors = inputs(batch)
            files.add(batch, classifier.detect(texts, authors=authors))
    total = files.counts.total()
    say(f"Wrote {counted(total, 'post')} to {counted(len(files.counts), 'file')} in {folder}.")
    for name, count in files.counts.most_common():
        say(f"  {name:<12}{count:>13,}{count / total:>8.1%}")
