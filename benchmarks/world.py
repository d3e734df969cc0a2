"""The starter's accuracy in every language that has gold, and on languages that it does not know.

python benchmarks/world.py [DATA_FOLDER] [--folds N] [--page docs/languages.md]
"""

import re
from collections import Counter
from pathlib import Path

import numpy as np
import polars as pl
from common import MANY_LANGUAGES, parser_for

import tweetlang
from tweetlang.classifier import Classifier
from tweetlang.languages import UNKNOWN, name, normalise
from tweetlang.languages.table import LISTED, VARIETIES
from tweetlang.mixture.listed import read_lists
from tweetlang.output.blocks import Table
from tweetlang.output.markdown import as_markdown
from wordlists.starter import make_starter

SETS = {each: f"world/{each}.jsonl.gz" for each in ("wide", "short", "social")}
SETS |= {each: path for each, (path, _) in MANY_LANGUAGES.items()}
# The first of each stands for them all, as the data's README says.
ALIKE = [
    "ar acm acq aeb ajp apc arq ars ary arz",
    "az azb",
    "fa prs",
    "hr bs sr",
    "id ms",
    "no nn",
    "zh wuu yue",
]
SCORED_AS = {code: group.split()[0] for group in ALIKE for code in group.split()}
SURE, GOOD_RECALL = 0.9, 0.9
FEWEST_TEXTS, NOTABLE = 30, 0.03  # for a recall to be shown; the share from which a confusion is
SOURCE_NAMES = {"wordfreq": "F", "mediawiki": "M", "udhr": "U", "gflanguages": "G", "justext": "W"}
SOURCE_NAMES |= {"subtitles": "S", "stopwords": "I", "cldr": "C", "respelled": "R", "tesseract": "T"}


def class_of(code: str) -> str:
    language = normalise(code) or UNKNOWN
    return SCORED_AS.get(language, language)


def read_sets(data: Path) -> pl.DataFrame:
    sets = (
        pl.read_ndjson(data / path).select("text", "lang", set=pl.lit(each)) for each, path in SETS.items()
    )
    gold = pl.concat(sets)
    language, true = (pl.Series(list(map(each, gold["lang"]))) for each in (normalise, class_of))
    return gold.with_columns(language=language, true=true)


def answered(gold: pl.DataFrame, classifier: Classifier) -> pl.DataFrame:
    codes, probabilities = classifier.classify(gold["text"])
    found = pl.Series(list(map(class_of, codes)))
    return gold.with_columns(found=found, right=found == gold["true"], sure=pl.Series(probabilities >= SURE))


def errors(answers: pl.DataFrame) -> Table:
    rows = []
    for (each,), part in answers.group_by("set", maintain_order=True):
        recalls = part.group_by("true").agg("right")["right"].list.mean()
        good = f"{(recalls >= GOOD_RECALL).sum()} of {len(recalls)}"
        rows.append([each, f"{len(part):,}", f"{100 - 100 * part['right'].mean():.2f}", good])
    romanised = answers.filter(pl.col("lang").str.ends_with("-Latn"), set="social")
    rows.append(
        ["social, romanised", f"{len(romanised)}", f"{100 - 100 * romanised['right'].mean():.2f}", ""]
    )
    return Table(["Set", "Texts", "Error %", "Languages with 90% recall"], rows)


def doubts(answers: pl.DataFrame, folds: int) -> Table:
    """Makes the starter anew without each fold of the languages of `wide`."""
    wide, listed = answers.filter(set="wide"), read_lists()
    classes, of_lists = wide["true"].unique().sort(), np.array(list(map(class_of, listed.languages)))
    classes = classes.filter(classes != "en")  # which every model needs, for the words that others borrow
    parts = []
    for fold in range(folds):
        left_out = classes.gather_every(folds, fold).to_list()
        without = make_starter(listed.take(~np.isin(of_lists, left_out)))
        parts.append(answered(wide.filter(pl.col("true").is_in(left_out)), without))
    unknown = pl.concat(parts)
    figures = {
        "Known, and right at 0.9 or more": wide["right"] & wide["sure"],
        "Left out, and named at 0.9 or more": unknown["sure"] & (unknown["found"] != UNKNOWN),
        "Left out, and given no name": unknown["found"] == UNKNOWN,
    }
    return Table(["Texts of wide", "%"], [[what, f"{100 * are.mean():.1f}"] for what, are in figures.items()])


def languages(answers: pl.DataFrame) -> Table:
    from wordlists.build import count_own_words
    from wordlists.sources import everyday

    def sources(tag: str) -> str:
        letters = (SOURCE_NAMES[source.partition(":")[0]] for source in VARIETIES[tag].sources)
        return "".join(letters) + "E" * bool(len(everyday(VARIETIES[tag]).words))

    rows = []
    for code in sorted(LISTED, key=name):
        tags = [tag for tag, each in VARIETIES.items() if each.language == code]
        own = answers.filter(language=code)
        parts = own.filter(set="wide"), own.filter(pl.col("set") != "wide")
        recalls = [f"{100 * part['right'].mean():.0f}" if len(part) >= FEWEST_TEXTS else "" for part in parts]
        taken_for = Counter(own.filter(~pl.col("right"))["found"]).most_common(2) if any(recalls) else []
        confusions = ", ".join(
            f"{each} {n / len(own):.0%}" for each, n in taken_for if n >= NOTABLE * len(own)
        )
        scripts = ", ".join(dict.fromkeys(VARIETIES[tag].script for tag in tags))
        rows.append(
            [name(code), code, scripts, f"{count_own_words(code):,}", sources(code), *recalls, confusions]
        )
    headings = ["Language", "Code", "Scripts", "Words", "Sources", "Sentences %", "Others %", "Taken for"]
    return Table(headings, rows, words=(0, 1, 2, 4, 7))


def main() -> None:
    parser = parser_for(__doc__)
    parser.add_argument("--folds", type=int, default=4, help="of languages to leave out; 0 skips that")
    parser.add_argument("--page", type=Path, help="whose tables to replace; needs wordlists/requirements.txt")
    arguments = parser.parse_args()
    answers = answered(read_sets(arguments.data), tweetlang.load("starter"))
    tables = {"errors": errors(answers)}
    if arguments.folds:
        tables["doubts"] = doubts(answers, arguments.folds)
    print(as_markdown(list(tables.values())))
    if arguments.page:
        page = arguments.page.read_text("utf-8")
        for each, table in (tables | {"languages": languages(answers)}).items():
            page = re.sub(rf"(<!-- {each} -->\n)(\|.*\n)*", rf"\g<1>{as_markdown([table]).strip()}\n", page)
        arguments.page.write_text(page, "utf-8")


if __name__ == "__main__":
    main()
