"""Load the model and stream the posts in batches, for `predict`, `filter` and `split`.

A `Batch` holds the posts of one stretch of a file as columns, such as `text` and `author`. Each function
takes the parsed command line as `arguments`.
"""

import gc
import os
import sys
from argparse import Namespace
from collections.abc import Callable, Iterator
from dataclasses import replace
from typing import Any

import tweetlang
from tweetlang.cli.output import say
from tweetlang.reading import Fields, Options, Report
from tweetlang.reading.batch import Batch
from tweetlang.reading.sources.prefetch import prefetch
from tweetlang.reading.stream import Outputs, PostStream
from tweetlang.settings import one_language

Classify = Callable[[Batch, Any, Any], Batch]
"""A command's own work on one batch, which returns the posts to be written.

Its arguments are the batch, the batch's texts, and what to pass to the classifier as `authors=`. That is
None, or with `--by-author` the languages of each author's earlier posts.
"""


def reading_options(arguments: Namespace) -> Options:
    """Translate the options that every command takes into those of the reader."""
    fields = Fields(arguments.text, arguments.label, arguments.id, arguments.author)
    return Options(fields, encoding=arguments.encoding)


def classified_batches(
    arguments: Namespace, classifier: tweetlang.Classifier, classify: Classify, outputs: Outputs = ()
) -> Iterator[Batch]:
    """Yield what `classify` makes of each batch of the input, without the posts that the input deletes.

    Whatever is left out is reported on standard error. With more than one job, a thread reads ahead. A
    missing file or an unknown encoding is refused at once, before the caller has written anything.

    `outputs` are files that the caller will write. Like standard output, they are never read as input.
    """
    is_threaded = arguments.jobs > 1
    options = replace(reading_options(arguments), plain_text=True, texts_only=True, is_threaded=is_threaded)
    if "unchanged" in arguments:  # Only the commands that write the input's records out have this option.
        options = replace(options, records=True, guard=not arguments.unchanged)
    stream = PostStream(arguments.files, options, outputs=[os.fstat(sys.stdout.fileno()), *outputs])
    batches = prefetch(iter(stream)) if is_threaded else stream
    history, is_first = tweetlang.AuthorHistory(), True

    def classified(batch: Batch) -> Batch:
        """Take the texts out of a batch, and pass them to `classify`. Batches must come in their order."""
        nonlocal is_first
        texts: Any = batch.columns.pop("text", [])
        if not classifier.model.featuriser.normalizes:  # The tokenisers of old models do not undo HTML.
            from tweetlang.reading.texts import for_reading  # It imports polars, which is slow.

            texts = list(map(for_reading, texts))
        if not (arguments.by_author and batch.count):
            return classify(batch, texts, None)
        authors = batch.column("author")
        if is_first and not any(authors):
            say("--by-author finds no author in the first posts. If a field has one, name it with --author.")
        is_first = False
        return classify(batch, texts, classifier.author_votes(texts, authors, history))

    # Posts wait on disk until the input has ended, since its last line may delete any of them. They are
    # normally classified first, so that their texts need not be stored. With `--by-author` they are
    # classified last, so that a deleted post is no evidence about its author.
    if arguments.by_author:
        return _reporting(map(classified, stream.without_withdrawn(batches)), stream.report)
    return _reporting(stream.without_withdrawn(batches, classified), stream.report)


def _reporting(batches: Iterator[Batch], report: Report) -> Iterator[Batch]:
    """Pass the batches on. Name each broken line as it is met, and at the end sum up what was left out."""
    warned = 0
    for batch in batches:
        yield batch
        for entry in report.skipped[warned:] if report.posts else ():
            say(f"Skipped {entry}")
            warned += 1
    del report.skipped[:warned]
    for line in report.omissions():
        say(line)


def load_model(arguments: Namespace) -> tweetlang.Classifier:
    """Load the classifier and its compiled scoring code, with the settings of the command line."""
    classifier = tweetlang.load(arguments.model)
    languages = known_codes(arguments, "languages", classifier)
    classifier = classifier.using(arguments.threshold, languages, arguments.jobs)
    classifier.probability(["load the kernel"])  # The first call loads the compiled code.
    gc.freeze()  # Nothing loaded so far will become garbage, so the collector need not visit it again.
    return classifier


def known_codes(arguments: Namespace, option: str, classifier: tweetlang.Classifier) -> list[str] | None:
    """Resolve an option's comma-separated languages, which the model must know. None if it is not given."""
    if (written := getattr(arguments, option)) is None:
        return None
    named = (each.strip() for each in written.split(","))
    codes = [each if each in classifier.languages else one_language(each, f"--{option} ") for each in named]
    classifier.wanted(codes)  # This raises an error if the model lacks one of the languages.
    return codes
