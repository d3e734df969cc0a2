"""Posts whose labels are taken for the truth, so that any doubt about a label must be settled first."""

import re
from collections import Counter
from collections.abc import Mapping

from tweetlang.languages import NOT
from tweetlang.output.phrases import counted, printable
from tweetlang.reading.corpus import COLUMNS, USUAL_FIELDS, Corpus, Gathering
from tweetlang.reading.labels import are_other_classes, codes_in
from tweetlang.reading.platforms.columns import label_candidates
from tweetlang.reading.platforms.values import written_label
from tweetlang.reading.records import Batch, Fields, Options
from tweetlang.reading.sources.files import Source
from tweetlang.runtime.errors import TweetlangError

EVAL_KEYS = {"text": "eval.text", "label": "eval.label", "encoding": "eval.encoding"}

_OTHER = ("other", "others")
_KEY = re.compile(r"--(text|label|encoding) or data\.\1")  # as the reader's errors name one
_ADVICE = re.compile(rf" \(name it with {_KEY.pattern}.*\)|, or name its encoding with [^)]*")

Pairs = Counter[tuple[str | None, str]]
"""How often each label in use stands beside each label of another field."""


def read_gold(
    source: Source,
    fields: Fields = USUAL_FIELDS,
    encoding: str | None = None,
    keys: Mapping[str, str] | None = EVAL_KEYS,
) -> Corpus:
    """Posts labelled by their own stated language, never by the profile's.

    `keys` are the settings that an error tells the user to set, or None if the caller has none.
    """
    import polars as pl

    gathering = Gathering(source, Options(fields, encoding, fast=False), is_gold=True)
    rivals: dict[tuple[str, str], Pairs] = {}
    try:
        posts = gathering.whole(lambda batch: None if fields.label else _note_rivals(batch, rivals))
    except TweetlangError as error:
        cause = _KEY.sub(lambda key: keys[key[1]], str(error)) if keys else _ADVICE.sub("", str(error))
        raise TweetlangError(cause) from error
    _refuse_disagreement(rivals, f"name it with {keys['label']}" if keys else "keep it alone, as lang")
    report = gathering.report
    several = pl.col("also").is_not_null()
    report.gold_with_several = len(posts.filter(several))
    posts = posts.with_columns(code=pl.when(~several).then("code"))
    codes = set(posts["code"].drop_nulls())
    if codes == {"yes", "no"}:
        raise TweetlangError(
            "The gold labels are yes and no, which name no language. Write codes, such as en and not-en."
        )
    if len(codes) == 1 and not (code := codes.pop()).startswith(NOT):
        is_other = pl.col("label").str.to_lowercase().is_in(_OTHER)
        posts = posts.with_columns(code=pl.when(is_other).then(pl.lit(NOT + code)).otherwise("code"))
    report.gold_without_language = posts["code"].null_count() - report.gold_with_several
    return Corpus(posts.with_columns(also=pl.lit(None, pl.String)).select(COLUMNS), report)


def _note_rivals(batch: Batch, rivals: dict[tuple[str, str], Pairs]) -> None:
    for post in batch.posts:
        record, used = post.source, post.values.get("own_field", "lang")
        for name in label_candidates(tuple(record)):
            if name != used and (label := written_label(record[name])):
                rivals.setdefault((used, name), Counter())[post.values.get("own"), label] += 1


def _refuse_disagreement(rivals: dict[tuple[str, str], Pairs], advice: str) -> None:
    for (used, rival), pairs in rivals.items():
        labels = [label for _, label in pairs]
        if not any(map(codes_in, labels)) or are_other_classes(rival, labels):
            continue
        if not any(own for own, _ in pairs):
            raise TweetlangError(printable(f"If '{rival}' holds the gold labels, {advice}."))
        if differing := sum(count for pair, count in pairs.items() if not _agree(*pair)):
            raise TweetlangError(
                printable(
                    f"The gold fields '{used}' and '{rival}' disagree on {counted(differing, 'post')}. "
                    f"Choose the one that holds the truth, and {advice}."
                )
            )


def _agree(used: str | None, rival: str) -> bool:
    """Whether the label in use says all that the other does, as `es` does beside `not-en`."""
    ours, theirs = codes_in(used), codes_in(rival)
    if ours and theirs and theirs[0].startswith(NOT) and not ours[0].startswith(NOT):
        return NOT + ours[0] != theirs[0]
    return ours == theirs
