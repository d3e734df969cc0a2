"""`tweetlang predict`: an answer for each post."""

from __future__ import annotations

import argparse
from itertools import chain
from typing import TYPE_CHECKING, Any

from tweetlang.cli.arguments import add_classifying
from tweetlang.languages import ALL, UNKNOWN

if TYPE_CHECKING:
    from tweetlang.classifier import Classifier


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_classifying(parser)
    parser.add_argument(
        "--language", help="the one to decide on, such as pt; default: the model's target, or the likeliest"
    )
    parser.add_argument("--format", choices=["jsonl", "csv"], default="jsonl", help="default: jsonl")


def run(arguments: argparse.Namespace) -> None:
    import msgspec

    from tweetlang.cli.classifying import language_of, load_model, read_batches
    from tweetlang.cli.output import write
    from tweetlang.output.tables import csv_lines

    batches = read_batches(arguments)
    classifier = load_model(arguments)
    language = language_of(arguments, classifier)
    names = ["id", "decision", "probability", *(["language"] if classifier.target == ALL else [])]
    answer, encoder, header = msgspec.defstruct("Answer", names, gc=False), msgspec.json.Encoder(), [names]
    for batch in batches:
        ids = batch.ids()
        columns = [column.tolist() for column in _answers(classifier, batch.texts(), language)]
        if arguments.format == "csv":
            write(csv_lines(chain(header, zip(ids, *columns, strict=True)), id_column=0))
            header = []
        else:
            write(encoder.encode_lines(list(map(answer, ids, *columns))))


def _answers(classifier: Classifier, texts: Any, language: str | None) -> list[Any]:
    """Decisions, probabilities and, from a model of many, languages."""
    codes, probabilities = classifier.classify(texts)
    if classifier.target != ALL:
        return [codes != UNKNOWN, probabilities]
    if language is None:
        return [(probabilities >= classifier.threshold) & (codes != UNKNOWN), probabilities, codes]
    probabilities = classifier.probability(texts, language)
    return [probabilities >= classifier.threshold, probabilities, codes]
