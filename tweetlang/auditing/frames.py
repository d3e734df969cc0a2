"""`tweetlang.audit`, which audits a polars or pandas frame. The work itself is done in `auditor`."""

from collections.abc import Sequence
from pathlib import Path
from types import EllipsisType

import polars as pl

from tweetlang import Source, load
from tweetlang.auditing import auditor
from tweetlang.auditing.drift import pinned_profile
from tweetlang.auditing.groups import Grouping
from tweetlang.classifier import Classifier
from tweetlang.reading.frames import Frame, frame_corpus, read_labelled

_PART_ROWS = 2**16  # The batch size. The `tweetlang audit` command reads files in batches of this size too.


def audit(
    frame: Frame,
    model: Classifier | Source = "production",
    by: str | Sequence[str] | None = None,
    author: str | None = None,
    *,
    text: str | None = None,
    label: str | EllipsisType | None = ...,
    time: str | None = None,
    language: str | None = None,
    gold: "Frame | Source | None" = None,
    gold_is_random: bool = False,
    reviews: Source | None = None,
) -> auditor.Audit:
    """Estimate each language's share of a data frame of posts, allowing for the model's errors.

    Parameters
    ----------
    frame : polars or pandas DataFrame
        The posts.
    model : Classifier, str or path
        A classifier, or anything that `tweetlang.load` takes, such as a model's folder. "starter" is the
        model that ships with the package.
    by : str or list of str, optional
        Columns to group by, or "day", "week", "month" or "year".
    author, text, label, time : str, optional
        The columns with the author's id, the text, the post's own language label and its time. By default
        they are found by their usual names. The default of `label` is `...` (Python's Ellipsis) and not None,
        because `label=None` has a meaning of its own: to ignore the labels.
    language : str, optional
        One language to audit against the rest.
    gold : DataFrame or path, optional
        Posts whose true languages are known, with `text` and `lang`. They measure the model's accuracy, and
        correct the shares if they are a random sample of the posts.
    gold_is_random : bool
        Whether the gold posts, though not in the frame, were drawn at random from the same source.
    reviews : path, optional
        A file of the labels that you gave in `python -m experiments.review`. They serve the same two purposes
        as the gold posts.

    Returns
    -------
    Audit
        Its `.shares` is a frame with each language's estimated share and a confidence interval. Its
        `.findings` holds the other results, such as `field.wrong`, the estimated share of wrong labels.

    Examples
    --------
    >>> import polars as pl, tweetlang
    >>> posts = pl.DataFrame({"text": ["we are all going home now", "hoy hace mucho calor"], "lang": "en"})
    >>> result = tweetlang.audit(posts, "starter")
    >>> sorted(result.shares["language"])
    ['en', 'es']
    >>> round(result.findings.field.wrong, 1)
    0.5
    """
    grouping = Grouping([by] if isinstance(by, str) else by or (), time)
    corpus = frame_corpus(frame, text, label, with_ids=bool(reviews), author=author, **grouping.fields)
    # `private` marks the rows that were left unread because they are private, deleted or not posts.
    parts = corpus.posts.filter(~pl.col("private")).iter_slices(_PART_ROWS)
    # Drift is measured against a summary of the training posts, from the model card beside a saved model.
    card = None if isinstance(model, Classifier) else pinned_profile(str(model))
    model = model if isinstance(model, Classifier) else load(model)
    gold, reviews_file = read_labelled("gold", gold, text, label), Path(reviews) if reviews else None
    result = auditor.audit(model, card, language, parts, grouping, gold, gold_is_random, reviews_file)
    # `corpus.report` is the reader's record of the rows that it skipped. Add its warnings to the audit's.
    result.findings.notes += corpus.report.omissions()
    if not isinstance(frame, pl.DataFrame | pl.LazyFrame):
        result.shares, result.overall = result.shares.to_pandas(), result.overall.to_pandas()
    return result
