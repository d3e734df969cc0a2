"""All the posts of a source as one table, each once, with its label chosen and normalised."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from typing import TYPE_CHECKING, NamedTuple

from tweetlang.errors import TweetlangError
from tweetlang.languages import NOT, normalise
from tweetlang.reading.files import Source, entries_of
from tweetlang.reading.formats import Options
from tweetlang.reading.records import Fields, Post
from tweetlang.reading.report import Report, counted, printable
from tweetlang.reading.stream import PostStream

if TYPE_CHECKING:
    import polars as pl

USUAL_FIELDS = Fields()
PROFILE, OWN = "the profile language", "the post's own language"
_NON_LANGUAGES_LISTED = 5
_OTHER = frozenset({"other", "others"})


class Row(NamedTuple):
    id: str
    text: str
    code: str | None
    detected: str | None
    author: str | None


@dataclass
class Corpus:
    posts: pl.DataFrame
    """The columns of `Row`, all strings. `detected` is set only where `code` came from something else."""
    report: Report


def read_posts(source: Source, fields: Fields = USUAL_FIELDS) -> Corpus:
    """Posts labelled by the profile language where there is one, else by their own."""
    return _corpus(LabelledPosts(source, fields))


def read_gold(source: Source, fields: Fields = USUAL_FIELDS) -> Corpus:
    """Posts labelled by their own stated language, never by the profile's."""
    import polars as pl

    posts = LabelledPosts(source, fields, use_profile=False)
    gold = _corpus(posts)
    codes = set(gold.posts["code"].drop_nulls())
    if codes == {"yes", "no"}:
        raise TweetlangError(
            "The gold labels are yes and no, which name no language. Write codes, such as en and not-en."
        )
    if posts.others and len(codes) == 1 and not (code := codes.pop()).startswith(NOT):
        relabelled = pl.when(pl.col("id").is_in(posts.others)).then(pl.lit(NOT + code)).otherwise("code")
        gold.posts = gold.posts.with_columns(code=relabelled)
    gold.report.gold_without_language = gold.posts["code"].null_count()
    return gold


def _corpus(posts: LabelledPosts) -> Corpus:
    import polars as pl

    columns = dict(zip(Row._fields, zip(*posts, strict=True), strict=True))
    return Corpus(pl.DataFrame(columns, schema=dict.fromkeys(Row._fields, pl.String)), posts.report)


class LabelledPosts:
    """The distinct posts of a source. `report` is complete once they have all been taken."""

    def __init__(self, source: Source, fields: Fields, use_profile: bool = True) -> None:
        self._source, self._fields, self._use_profile = source, fields, use_profile
        self._stream = PostStream(source, Options(fields))
        self.report = self._stream.report
        self.others: list[str] = []
        """In a gold file, the ids of the posts that are labelled `other`."""

    def __iter__(self) -> Iterator[Row]:
        text_hashes: dict[str, int] = {}
        kinds: Counter[tuple[str, str, str, str | None]] = Counter()
        for batch in self._stream:
            for post in batch.posts:
                key = batch.id_of(post)
                if key in text_hashes:
                    self.report.repeats += 1
                    self.report.repeats_with_other_text += text_hashes[key] != hash(post.text)
                    continue
                text_hashes[key] = hash(post.text)
                origin, label, detected = self._label(post)
                kinds[post.platform, batch.format, origin, label] += 1
                if not self._use_profile and label and label.lower() in _OTHER:
                    self.others.append(key)
                yield Row(key, post.text, normalise(label), normalise(detected), post.author)
        self._complete_report(kinds)

    def _label(self, post: Post) -> tuple[str, str | None, str | None]:
        """Where the label comes from, the label as written, and the platform's separate opinion."""
        if self._fields.label:
            return f"the field '{self._fields.label}'", post.named_label, post.own
        if post.profile is not None and self._use_profile:
            return PROFILE, post.profile, post.own
        return OWN, post.own, None

    def _complete_report(self, kinds: Counter[tuple[str, str, str, str | None]]) -> None:
        report = self.report
        if not kinds:
            found = f", only {counted(report.notices, 'notice')}" if report.notices else ""
            raise TweetlangError(printable(f"No posts in {', '.join(entries_of(self._source))}{found}."))
        formats, origins, non_languages = Counter[str](), Counter[str](), Counter[str]()
        for (platform, format_name, origin, label), count in kinds.items():
            formats[f"{platform} as {format_name}" if platform else format_name] += count
            if normalise(label):
                origins[origin] += count
            elif label:
                non_languages[label[:30]] += count
        report.posts, report.labelled = kinds.total(), origins.total()
        report.with_language_field = origins.total() + non_languages.total()
        report.formats = dict(formats.most_common())
        report.non_languages = dict(non_languages.most_common(_NON_LANGUAGES_LISTED))
        if len(origins) > 1:
            report.label_source = f"{PROFILE} ({origins[PROFILE]:,} posts), else {OWN} ({origins[OWN]:,})"
        elif origins:
            report.label_source = next(iter(origins))
