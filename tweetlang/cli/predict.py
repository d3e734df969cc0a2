"""`tweetlang predict`: an answer for each post."""

from __future__ import annotations

import argparse
from dataclasses import replace
from itertools import chain
from typing import TYPE_CHECKING, Any

from tweetlang.cli.arguments import add_classifying, add_mixing
from tweetlang.languages import ALL, UNKNOWN

if TYPE_CHECKING:
    from tweetlang.classifier import Classifier


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_classifying(parser)
    parser.add_argument(
        "--language",
        metavar="CODES",
        help="to decide on, such as pt, or any of pt,gl; default: the model's target, or the likeliest",
    )
    parser.add_argument("--format", choices=["jsonl", "csv"], default="jsonl", help="default: jsonl")
    parser.add_argument(
        "--spans",
        action="store_true",
        help="add the text, and the start, end and language of each part of it",
    )
    add_mixing(parser)


def run(arguments: argparse.Namespace) -> None:
    import msgspec

    from tweetlang.cli.batches import known_codes, load_model, read_batches, texts_of
    from tweetlang.cli.output import write
    from tweetlang.output.tables import csv_lines

    batches = read_batches(arguments)
    classifier = replace(
        load_model(arguments), strict=False
    )  # a doubtful post still gets its likeliest language
    codes = None if arguments.language is None else known_codes(arguments.language, classifier, "--language")
    names = ["id", "decision", "probability", *["language"] * (classifier.target == ALL)]
    names += ["spans", "text"] * arguments.spans
    answer, encoder, header = msgspec.defstruct("Answer", names, gc=False), msgspec.json.Encoder(), [names]
    for batch in batches:
        texts = texts_of(batch, classifier)
        columns = [batch.ids(), *(column.tolist() for column in _answers(classifier, texts, codes))]
        if arguments.spans:
            spans = classifier.spans(texts := list(texts), arguments.mixing)
            columns += [
                spans if arguments.format == "jsonl" else [encoder.encode(s).decode() for s in spans],
                texts,
            ]
        if arguments.format == "csv":
            write(csv_lines(chain(header, zip(*columns, strict=True)), len(names) - 1, id_column=0))
            header = []
        else:
            write(encoder.encode_lines(list(map(answer, *columns))))


def _answers(classifier: Classifier, texts: Any, wanted: list[str] | None) -> list[Any]:
    """Decisions, probabilities and, from a model of many, languages."""
    codes, probabilities = classifier.classify(texts)
    if classifier.target != ALL:
        return [codes != UNKNOWN, probabilities]
    if wanted:
        probabilities = classifier.probability(texts, wanted)
        return [probabilities >= classifier.threshold_for(wanted), probabilities, codes]
    decisions = (probabilities >= classifier.threshold) & (codes != UNKNOWN)
    for code, threshold in classifier.thresholds.items():
        decisions[codes == code] = probabilities[codes == code] >= threshold
    return [decisions, probabilities, codes]
