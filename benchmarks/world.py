"""Measures the starter on every language that has gold labels, on close relatives, and on unknown languages.

python benchmarks/world.py [DATA_FOLDER] [--folds N] [--page docs/languages.md docs/accuracy.md]

An error is counted in two ways. *Apart* takes every answer literally. *Merged* forgives confusions within the
groups of `scored_as`, such as Bosnian, Croatian and Serbian, which most other detectors do not separate.
"""

import re
from collections import Counter
from pathlib import Path

import numpy as np
import polars as pl
from common import MANY_LANGUAGES, parser_for

import tweetlang
from tweetlang.classifier import Classifier
from tweetlang.languages import UNKNOWN, name, normalise, scored_as
from tweetlang.languages.table import LISTED, VARIETIES
from tweetlang.mixture.listed import read_lists
from tweetlang.output.blocks import Table
from wordlists.starter import make_starter

SETS = {each: f"world/{each}.jsonl.gz" for each in ("wide", "short", "social", "relatives")}
SETS |= {each: path for each, (path, _) in MANY_LANGUAGES.items()}
# The gold sets do not separate these consistently, so each group always counts as its first code.
DIALECTS = ["ar acm acq aeb ajp apc arq ars ary arz", "az azb", "fa prs", "zh wuu yue"]
LANGUAGE_OF = {code: group.split()[0] for group in DIALECTS for code in group.split()}
CLOSE_RELATIVES = ["bs", "hr", "sr", "no", "nn"]
CONFIDENT, GOOD_RECALL = 0.9, 0.9
FEWEST_TEXTS = 30  # that a language needs for its recall to be shown
NOTABLE_CONFUSION = 0.03  # the share of a language's texts from which a wrong answer is shown
SOURCE_LETTERS = {"wordfreq": "F", "mediawiki": "M", "udhr": "U", "gflanguages": "G", "justext": "W"}
SOURCE_LETTERS |= {"subtitles": "S", "stopwords": "I", "cldr": "C", "respelled": "R", "tesseract": "T"}


def class_of(code: str) -> str:
    """Return the class in which a gold label or an answer is scored, with close relatives apart."""
    language = normalise(code) or UNKNOWN
    return LANGUAGE_OF.get(language, language)


def percent(flags: pl.Series, digits: int = 1) -> str:
    """Format the share of the flags that are true."""
    return f"{100 * flags.mean():.{digits}f}"


def read_sets(data: Path) -> pl.DataFrame:
    """Read all the gold sets into one frame, with each text's set, listed language and true class."""
    sets = (
        pl.read_ndjson(data / path).select("text", "lang", set=pl.lit(each)) for each, path in SETS.items()
    )
    gold = pl.concat(sets)
    language, true = (pl.Series(list(map(each, gold["lang"]))) for each in (normalise, class_of))
    return gold.with_columns(language=language, true=true)


def with_answers(gold: pl.DataFrame, classifier: Classifier) -> pl.DataFrame:
    """Add the classifier's answers, whether each is right (apart and merged), and whether it is confident."""
    codes, probabilities = classifier.classify(gold["text"])
    found = pl.Series(list(map(class_of, codes)))
    merged_found, merged_true = (pl.Series(list(map(scored_as, each))) for each in (found, gold["true"]))
    return gold.with_columns(
        found=found,
        right=found == gold["true"],
        right_merged=merged_found == merged_true,
        confident=pl.Series(probabilities >= CONFIDENT),
    )


def error_table(answers: pl.DataFrame) -> Table:
    """Tabulate the error on each set, and how many of its languages are recognised well."""
    romanised = answers.filter(pl.col("lang").str.ends_with("-Latn"), set="social")
    parts = pl.concat([answers, romanised.with_columns(set=pl.lit("social, romanised"))])
    rows = []
    for (each,), part in parts.group_by("set", maintain_order=True):
        recalls = part.group_by("true").agg("right")["right"].list.mean()
        errors = (percent(~part[column], 2) for column in ("right", "right_merged"))
        rows.append([each, f"{len(part):,}", *errors, f"{(recalls >= GOOD_RECALL).sum()} of {len(recalls)}"])
    return Table(["Set", "Texts", "Error %, apart", "Error %, merged", "Languages with 90% recall"], rows)


def relatives_table(answers: pl.DataFrame) -> Table:
    """Tabulate the recall of each close relative, and how often a confident answer for one is wrong."""
    rows = []
    for each in ("relatives", "wide", "short", "languages"):
        part = answers.filter(set=each)
        own = (part.filter(true=code)["right"] for code in CLOSE_RELATIVES)
        recalls = [percent(right, 0) if len(right) >= FEWEST_TEXTS else "" for right in own]
        named = part.filter(pl.col("found").is_in(CLOSE_RELATIVES))
        rows.append(
            [each, *recalls, percent(named["confident"], 0), percent(~named.filter("confident")["right"])]
        )
    return Table(["Set", *CLOSE_RELATIVES, "Answers at 0.9 or more", "Of those, wrong"], rows)


def unknown_table(answers: pl.DataFrame, folds: int) -> Table:
    """Tabulate the answers for unknown languages, by building a starter without each fold of languages."""
    wide, listed = answers.filter(set="wide"), read_lists()
    wide = wide.with_columns(group=pl.Series(list(map(scored_as, wide["true"]))))
    group_of_list = np.array([scored_as(class_of(language)) for language in listed.languages])
    # English is never left out: every model needs it, for the words that other languages borrow.
    groups = wide.filter(pl.col("group") != "en")["group"].unique().sort()
    parts = []
    for fold in range(folds):
        left_out = groups.gather_every(folds, fold).to_list()
        without = make_starter(listed.take(~np.isin(group_of_list, left_out)))
        parts.append(with_answers(wide.filter(pl.col("group").is_in(left_out)), without))
    unknown = pl.concat(parts)
    figures = {
        "Known, and right at 0.9 or more": wide["right"] & wide["confident"],
        "Left out, and named at 0.9 or more": unknown["confident"] & (unknown["found"] != UNKNOWN),
        "Left out, and given no language": unknown["found"] == UNKNOWN,
    }
    return Table(["Texts of wide", "%"], [[what, percent(flags)] for what, flags in figures.items()])


def language_table(answers: pl.DataFrame) -> Table:
    """Tabulate each listed language's sources, recall and commonest confusions. This needs the sources."""
    from wordlists.build import count_own_words
    from wordlists.sources import everyday

    def sources(tag: str) -> str:
        letters = (SOURCE_LETTERS[source.partition(":")[0]] for source in VARIETIES[tag].sources)
        return "".join(letters) + "E" * bool(len(everyday(VARIETIES[tag]).words))

    rows = []
    for code in sorted(LISTED, key=name):
        own = answers.filter(language=code)
        parts = own.filter(set="wide"), own.filter(pl.col("set") != "wide")
        recalls = [percent(part["right"], 0) if len(part) >= FEWEST_TEXTS else "" for part in parts]
        taken_for = Counter(own.filter(~pl.col("right"))["found"]).most_common(2) if any(recalls) else []
        confusions = ", ".join(
            f"{each} {n / len(own):.0%}" for each, n in taken_for if n >= NOTABLE_CONFUSION * len(own)
        )
        scripts = ", ".join(
            dict.fromkeys(each.script for each in VARIETIES.values() if each.language == code)
        )
        rows.append(
            [name(code), code, scripts, f"{count_own_words(code):,}", sources(code), *recalls, confusions]
        )
    headings = ["Language", "Code", "Scripts", "Words", "Sources", "Sentences %", "Others %", "Taken for"]
    return Table(headings, rows, words=(0, 1, 2, 4, 7))


def as_markdown(table: Table) -> str:
    rule = ["---" if column in table.words else "--:" for column in range(len(table.headings))]
    return "\n".join(f"| {' | '.join(row)} |" for row in [table.headings, rule, *table.rows])


def replace_tables(page: Path, tables: dict[str, Table]) -> None:
    """Replace the table after each `<!-- name -->` line of a Markdown page."""
    text = page.read_text("utf-8")
    for each, table in tables.items():
        text = re.sub(rf"(<!-- {each} -->\n)(\|.*\n)*", rf"\g<1>{as_markdown(table)}\n", text)
    page.write_text(text, "utf-8")


def main() -> None:
    parser = parser_for(__doc__)
    parser.add_argument("--folds", type=int, default=4, help="of languages to leave out; 0 skips that test")
    parser.add_argument(
        "--page", type=Path, nargs="+", help="pages whose tables to replace; needs wordlists/requirements.txt"
    )
    arguments = parser.parse_args()
    answers = with_answers(read_sets(arguments.data), tweetlang.load("starter"))
    tables = {"errors": error_table(answers), "relatives": relatives_table(answers)}
    if arguments.folds:
        tables["unknown"] = unknown_table(answers, arguments.folds)
    print(*map(as_markdown, tables.values()), sep="\n\n")
    if arguments.page:
        tables["languages"] = language_table(answers)
        for page in arguments.page:
            replace_tables(page, tables)


if __name__ == "__main__":
    main()
