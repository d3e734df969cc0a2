"""Read gold files: posts whose labels are taken to be true, and by which models are scored.

Any doubt about a label is therefore an error. In particular, a file may have a *rival*: a second field, such
as `true_lang` beside `lang`, that could also hold the gold labels. If the two disagree, the user must choose.
"""

import re
from collections import Counter
from collections.abc import Mapping
from typing import Any

from tweetlang.languages import NOT
from tweetlang.output.phrases import counted, printable
from tweetlang.reading.batch import Batch
from tweetlang.reading.corpus import COLUMNS, USUAL_FIELDS, Corpus, CorpusReader
from tweetlang.reading.labels import are_other_classes, codes_in
from tweetlang.reading.platforms.layouts import label_candidates
from tweetlang.reading.platforms.values import written_label
from tweetlang.reading.records import Fields, Options
from tweetlang.reading.sources.files import Source
from tweetlang.runtime.errors import TweetlangError

# The config keys with which an experiment names the text field, label field and encoding of its gold file.
EVAL_KEYS = {"text": "eval.text", "label": "eval.label", "encoding": "eval.encoding"}

OPTION = re.compile(r"--(text|label|encoding|author) or data\.\1")
"""How the reader's errors name a setting. A gold file has settings of its own, so the name is replaced."""
# The whole piece of advice about a setting, which is removed if the caller has no such settings.
_ADVICE = re.compile(rf" \(name it with {OPTION.pattern}.*\)|, or name its encoding with [^)]*")

Pairs = Counter[tuple[str | None, str]]
"""How often each label in use occurs together with each label of a rival field."""


def read_gold(
    source: Source | Any,
    fields: Fields = USUAL_FIELDS,
    encoding: str | None = None,
    keys: Mapping[str, str] | None = EVAL_KEYS,
) -> Corpus:
    """Read posts whose labels are the truth. The label is the post's own language, never the profile's.

    Parameters
    ----------
    source, fields, encoding
        As for `read_posts`.
    keys : mapping, optional
        The names of the caller's settings for `text`, `label` and `encoding`, which an error may advise the
        user to set. None if the caller has no such settings.

    Returns
    -------
    Corpus
        The posts and the report. `code` is null for a post with no language or with several.

    Examples
    --------
    >>> import polars as pl
    >>> gold = pl.DataFrame({"text": ["good morning", "bom dia"], "lang": ["English", "other"]})
    >>> read_gold(gold).posts["code"].to_list()
    ['en', 'not-en']
    """
    import polars as pl

    # Rivals are looked for only if the user named no label field. That needs each post's original object,
    # which the reader keeps only with `one_by_one`.
    reader = CorpusReader(source, Options(fields, encoding, one_by_one=not fields.label), is_gold=True)
    # The keys are the name of the field in use and the name of its rival.
    rivals: dict[tuple[str, str], Pairs] = {}
    try:
        posts = reader.whole(lambda batch: _note_rivals(batch, rivals))
    except TweetlangError as error:
        cause = OPTION.sub(lambda key: keys[key[1]], str(error)) if keys else _ADVICE.sub("", str(error))
        raise TweetlangError(cause) from error
    _refuse_disagreement(rivals, f"name it with {keys['label']}" if keys else "keep it alone, as lang")
    # `code` is a post's first language, and `also` holds any further ones.
    report, several = reader.report, pl.col("also").is_not_null()
    report.gold_with_several = len(posts.filter(several))
    posts = posts.with_columns(code=pl.when(~several).then("code"))
    if (codes := set(posts["code"].drop_nulls())) == {"yes", "no"}:
        raise TweetlangError("The gold labels are yes and no. Write language codes, such as en and not-en.")
    # If the file names only one language, such as `en`, the label "other" means `not-en`.
    if len(codes) == 1 and not (code := codes.pop()).startswith(NOT):
        is_other = pl.col("label").str.to_lowercase().is_in(["other", "others"])
        posts = posts.with_columns(code=pl.when(is_other).then(pl.lit(NOT + code)).otherwise("code"))
    report.gold_without_language = posts["code"].null_count() - report.gold_with_several
    return Corpus(posts.with_columns(also=pl.lit(None, pl.String)).select(COLUMNS), report)


def _note_rivals(batch: Batch, rivals: dict[tuple[str, str], Pairs]) -> None:
    """Count the labels in each other field that might be the gold label, against the label in use."""
    # For each post: its original object, the name of the field that gave its label, and that label.
    for record, used, own in zip(*map(batch.column, ("source", "own_field", "own")), strict=True):
        for name in label_candidates(tuple(record or ())):
            if name != (used or "lang") and (label := written_label(record[name])):
                rivals.setdefault((used or "lang", name), Counter())[own, label] += 1


def _refuse_disagreement(rivals: dict[tuple[str, str], Pairs], advice: str) -> None:
    """Raise an error if a rival field holds languages that differ from the labels in use."""
    for (used, rival), pairs in rivals.items():
        labels = [label for _, label in pairs]
        # Ignore a field that holds no languages, or that classifies the posts by something else.
        if not any(map(codes_in, labels)) or are_other_classes(rival, labels):
            continue
        # The field in use is empty wherever the rival is filled, so the rival probably holds the labels.
        if not any(own for own, _ in pairs):
            raise TweetlangError(printable(f"If '{rival}' holds the gold labels, {advice}."))
        if differing := sum(count for pair, count in pairs.items() if not _agree(*pair)):
            problem = f"The gold fields '{used}' and '{rival}' disagree on {counted(differing, 'post')}."
            raise TweetlangError(printable(f"{problem} Choose the one that holds the truth, and {advice}."))


def _agree(used: str | None, rival: str) -> bool:
    """Tell whether the label in use equals the rival's or implies it, as `es` implies `not-en`."""
    ours, theirs = codes_in(used), codes_in(rival)
    if ours and theirs and theirs[0].startswith(NOT) and not ours[0].startswith(NOT):
        return NOT + ours[0] != theirs[0]
    return ours == theirs
