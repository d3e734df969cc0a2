"""Render what one round of relabelling did as a web page, because MLflow's CSV preview is too narrow.

In a *round*, training picks the posts whose language labels the classifier doubts most, and may change those
labels. It can also ask a *judge* (a field, function or language model) what language a post is in.

The page has a row for each post that the round doubted or asked about. The column "outcome" says what became
of the label, such as "flipped" or "kept". "verdict" is the judge's answer, and "truth" is the post's true
language, where that is known.
"""

import polars as pl

from tweetlang.languages import ALL, NOT
from tweetlang.output.blocks import Heading, Paragraph, Span, Table, Text
from tweetlang.output.html import VIEWER_CSS, as_page

_HEADINGS = ["post", "outcome", "label", "verdict", "model", "truth"]
_EXPLANATION = (
    "“label” is the post’s label before and after the round. “model” is what the classifier made of the text "
    "before the round, with its probability. “kept” marks a disputed label that the round left alone."
)


def round_page(number: int, table: pl.DataFrame, target: str) -> str:
    """Return the page for a table that `tweetlang.evaluation.rounds.round_table` made.

    If `target` is one language, labels are true or false, and the table holds the probability of the target.
    The page shows the probability of the model's own answer instead.
    """

    def code(label: str | bool | None) -> str:
        """Write a label as a language code, such as `en` or `not-en`."""
        return label if isinstance(label, str) else {True: target, False: NOT + target, None: "none"}[label]

    rows: list[list[Text]] = []
    for row in table.iter_rows(named=True):
        probability = row["probability"] if target == ALL or row["model"] else 1 - row["probability"]
        post, outcome = Span(row["text"], "post"), Span(row["outcome"], "strong")
        labels = f"{code(row['label_before'])} → {code(row['label_after'])}"
        truth = "" if row["truth"] is None else code(row["truth"])
        model = f"{code(row['model'])} {probability:.2f}"
        rows.append([post, outcome, labels, row["verdict"] or "", model, truth])
    counts = ", ".join(f"{count:,} {name}" for name, count in table["outcome"].value_counts(sort=True).rows())
    asked = f"The judge was asked about {table['asked'].sum():,} posts. " if table["asked"].any() else ""
    head = Heading(f"Round {number}", 1), Paragraph(f"{asked}In all: {counts}.", "lead")
    # The last argument of `Table` lists the columns that are aligned left, which here is all of them.
    body = Paragraph(_EXPLANATION, "note"), Table(_HEADINGS, rows, range(len(_HEADINGS)))
    return as_page(f"Round {number}", [*head, *body], VIEWER_CSS)
