"""Define the subcommands of `tweetlang` and their options.

Each private function adds one subcommand's options, or a group of options that several share. In the help
texts, a *pin* is a trained model that was chosen for production, *gold* posts are those whose language is
known for certain, and a *verdict* is an answer on which language a post is in, here one that the user gave on
the review page. A model's *target* is the one language that it tells from the rest, unless it knows many.
"""

from argparse import ArgumentParser, ArgumentTypeError
from contextlib import suppress
from pathlib import Path

import tweetlang
from tweetlang.runtime.cores import usable_cores

_MAX_DEFAULT_JOBS = 4


def build_parser() -> ArgumentParser:
    """Return the parser. Its result has the subcommand's name in `command`."""
    parser = ArgumentParser("tweetlang", description="Inspect files of posts, and sort them by language.")
    parser.add_argument("--version", action="version", version=f"tweetlang {tweetlang.__version__}")
    commands = parser.add_subparsers(dest="command", required=True)
    for name, add_options, purpose in (
        ("inspect", _inspect, "show the format, counts, languages and samples of files"),
        ("predict", _predict, "write each post's id, decision, probability and language"),
        ("filter", _filter, "write the records that are in some language, or mix languages"),
        ("split", _split, "write the records to one file for each language"),
        ("audit", _audit, "estimate each language's share, the wrong labels, and a pin's drift"),
    ):
        command = commands.add_parser(name, help=purpose, description=purpose)
        _input(command)
        add_options(command)
    return parser


def _inspect(parser: ArgumentParser) -> None:
    """Add the options of `tweetlang inspect`."""
    parser.add_argument("--json", action="store_true", help="print one JSON object")


def _predict(parser: ArgumentParser) -> None:
    """Add the options of `tweetlang predict`."""
    _classifying(parser)
    add = parser.add_argument
    add("--language", metavar="CODES", help="decide on pt, or on any of pt,gl; default: the model's target")
    add("--format", choices=["jsonl", "csv", "parquet"], default="jsonl", help="default: jsonl")
    add("--spans", action="store_true", help="add the text, and the start, end and language of each part")
    _mixing(parser)


def _filter(parser: ArgumentParser) -> None:
    """Add the options of `tweetlang filter`."""
    _classifying(parser)
    add = parser.add_argument_group("what to keep", "A post must meet every condition given.").add_argument
    add("--language", metavar="CODES", help="posts in pt, or in any of pt,gl; default: the model's target")
    add("--contains", metavar="CODES", help="posts with a substantial part in any of these languages")
    add("--mixed", action="store_true", help="posts that mix languages")
    add("--invert", action="store_true", help="write the other posts instead")
    _mixing(parser)
    _records(parser)


def _split(parser: ArgumentParser) -> None:
    """Add the options of `tweetlang split`."""
    _classifying(parser)
    parser.add_argument("--to", required=True, metavar="FOLDER", help="where to write pt.jsonl and the like")
    parser.add_argument("--overwrite", action="store_true", help="replace the files of an earlier split")
    _records(parser)


def _audit(parser: ArgumentParser) -> None:
    """Add the options of `tweetlang audit`."""
    _model(parser)
    add = parser.add_argument
    meaning = "give shares for each value of a field, or each day, week, month or year; may be repeated"
    add("--by", action="append", default=[], metavar="FIELD", help=meaning)
    add("--time", metavar="FIELD", help="the field with the post's time, if it has an unusual name")
    add("--report", type=Path, metavar="FILE.html", help="also write a page with plots; it quotes some posts")
    add("--fail-on-drift", action="store_true", help="exit with 3 if the posts differ from the pin's own")
    add("--language", help="audit this language against the rest")

    add = parser.add_mutually_exclusive_group().add_argument
    add("--json", action="store_true", help="print one JSON object")
    add("--csv", action="store_true", help="print the shares, with a row for each group and language")

    add = parser.add_argument_group("posts whose language is known").add_argument
    add("--reviews", type=Path, metavar="FILE", help="your verdicts; default: reviews.jsonl, if it exists")
    add("--gold", metavar="FILE", help="posts with true labels; a random sample also corrects the shares")
    add("--gold-text", metavar="FIELD", help="the gold file's text column")
    add("--gold-label", metavar="FIELD", help="the gold file's label column")
    meaning = "the gold posts are not among the audited ones, but were drawn at random from the same source"
    add("--gold-is-random", action="store_true", help=meaning)


def _input(parser: ArgumentParser) -> None:
    """Add the files, and the options for reading them, which every command takes."""
    add = parser.add_argument
    add("files", nargs="*", metavar="FILE", help="a file, folder or glob; default: standard input")
    for name, meaning in {"text": "text", "label": "language label", "id": "id", "author": "author"}.items():
        add(f"--{name}", metavar="FIELD", help=f"the column name or number, or dotted path, of the {meaning}")
    add("--encoding", help="the encoding of text files, such as cp1252; default: UTF-8")


def _model(parser: ArgumentParser) -> None:
    """Add `--model`, which every command but `inspect` takes."""
    meaning = "a pinned folder, a model file, a models:/ URI, or starter, which needs no training"
    parser.add_argument("--model", default="production", help=f"{meaning}; default: production")


def _classifying(parser: ArgumentParser) -> None:
    """Add the options that `predict`, `filter` and `split` share."""
    _model(parser)
    add, jobs = parser.add_argument, min(usable_cores(), _MAX_DEFAULT_JOBS)
    add("--languages", metavar="CODES", help="choose among these alone, such as es,gl; any other text is und")
    add("--threshold", type=_probability, help="the lowest probability that means yes; default: the model's")
    add("--by-author", action="store_true", help="also use each author's earlier posts as evidence")
    add("--jobs", type=_count, default=jobs, help=f"cores to use; default: all, up to {_MAX_DEFAULT_JOBS}")


def _mixing(parser: ArgumentParser) -> None:
    """Add `--mixing`, for the commands that can find several languages in one post."""
    meaning = "the prior probability that a post mixes languages; default: the model's"
    parser.add_argument("--mixing", type=float, metavar="PROBABILITY", help=meaning)


def _records(parser: ArgumentParser) -> None:
    """Add the options of the commands that write the input's records back out."""
    meaning = "in CSV and TSV, put no apostrophe before text that a spreadsheet would run as a formula"
    parser.add_argument("--unchanged", action="store_true", help=meaning)
    meaning = "write Parquet or Arrow input as Parquet with the same schema, and not as JSON lines"
    parser.add_argument("--format", choices=["parquet"], help=meaning)


def _probability(written: str) -> float:
    """Parse a probability above 0, or raise the error that argparse shows."""
    with suppress(ValueError):
        if 0 < float(written) <= 1:
            return float(written)
    raise ArgumentTypeError(f"{written!r} is not a probability above 0 and up to 1")


def _count(written: str) -> int:
    """Parse a number of cores, or raise the error that argparse shows."""
    if not written.isdecimal() or not 1 <= int(written) <= 64:
        raise ArgumentTypeError(f"{written!r} is not a whole number from 1 to 64")
    return int(written)
