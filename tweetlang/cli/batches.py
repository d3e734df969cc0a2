"""Load the model and stream the posts in batches, for `predict`, `filter` and `split`."""

from __future__ import annotations

import gc
import os
import sys
from argparse import Namespace
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, Any

import tweetlang
from tweetlang.cli.output import say
from tweetlang.reading.batch import Batch
from tweetlang.reading.records import Fields, Options
from tweetlang.reading.report import Report
from tweetlang.reading.sources.prefetch import prefetch
from tweetlang.reading.stream import PostStream
from tweetlang.reading.texts import for_reading
from tweetlang.settings import one_language

if TYPE_CHECKING:
    from tweetlang.classifier import Classifier

_BLAS = "scipy.linalg.cython_blas"


def reading_options(arguments: Namespace) -> Options:
    """Translate the options that every command takes into those of the reader."""
    fields = Fields(arguments.text, arguments.label, arguments.id, arguments.author)
    return Options(fields, encoding=arguments.encoding)


def read_batches(
    arguments: Namespace, outputs: Sequence[os.stat_result] = (), select: Callable[[Batch], Any] | None = None
) -> Iterator[Batch]:
    """Stream the input without its deleted posts. With more than one job, a thread reads ahead.

    `outputs` are files that the caller will write. Like standard output, they are never read as input.
    `select` returns the row numbers of the posts to keep of each batch. It runs as the input is read.
    """
    options = replace(reading_options(arguments), plain_text=True, texts_only=True, workers=arguments.jobs)
    if "unchanged" in arguments:  # Only the commands that write records back out have this option.
        options = replace(options, records=True, guard=not arguments.unchanged)
    stream = PostStream(arguments.files, options, outputs=[os.fstat(sys.stdout.fileno()), *outputs])
    batches = prefetch(iter(stream)) if arguments.jobs > 1 else iter(stream)
    return _with_warnings(stream.without_withdrawn(batches, select), stream.report)


def _with_warnings(batches: Iterator[Batch], report: Report) -> Iterator[Batch]:
    """Pass the batches on. Report skipped records as they occur, and all other omissions at the end."""
    warned = 0
    for batch in batches:
        yield batch
        if report.posts:
            for entry in report.skipped[warned:]:
                say(f"Skipped {entry}")
                warned += 1
    del report.skipped[:warned]
    for line in report.omissions():
        say(line)


def classifier_inputs(arguments: Namespace, classifier: Classifier) -> Callable[[Batch], tuple[Any, Any]]:
    """Return a function that gives a batch's texts, and what to pass to the classifier as `authors=`.

    With `--by-author` the function remembers the authors' votes, so it must see each batch once, in order.
    """
    history, is_first = tweetlang.AuthorHistory(), True

    def inputs(batch: Batch) -> tuple[Any, Any]:
        nonlocal is_first
        texts = batch.column("text")
        if not classifier.model.featuriser.mends:  # The tokenisers of old models do not undo HTML.
            texts = list(map(for_reading, texts))
        if not (arguments.by_author and batch.count):
            return texts, None
        authors = batch.column("author")
        if is_first and not any(authors):
            say(
                "The first posts have no author for --by-author. If a field holds one, name it with --author."
            )
        is_first = False
        return texts, classifier.author_votes(texts, authors, history)

    return inputs


def load_model(arguments: Namespace) -> Classifier:
    """Load the classifier and its compiled kernels, in a way that starts quickly.

    Numba's import creates many objects that never become garbage, so the collector is kept away from them.
    Numba would also import BLAS, which scoring does not need. A None in `sys.modules` blocks that import.
    """
    modules: dict[str, Any] = sys.modules
    gc.disable()
    try:
        classifier = tweetlang.load(arguments.model)
        languages = known_codes(arguments, "languages", classifier)
        classifier = classifier.using(arguments.threshold, languages, arguments.jobs)
        modules.setdefault(_BLAS, None)
        classifier.probability(["load the kernel"])
    finally:
        if modules.get(_BLAS) is None:
            modules.pop(_BLAS, None)
        gc.freeze()
        gc.set_threshold(100_000)  # A batch allocates many objects, and none of them is in a cycle.
        gc.enable()
    return classifier


def known_codes(arguments: Namespace, option: str, classifier: Classifier) -> list[str] | None:
    """Resolve an option's comma-separated languages, which the model must know. None if it is not given."""
    if (written := getattr(arguments, option)) is None:
        return None
    named = (each.strip() for each in written.split(","))
    codes = [each if each in classifier.languages else one_language(each, f"--{option} ") for each in named]
    classifier.wanted(codes)
    return codes
