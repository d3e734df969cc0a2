"""The report on what the reader found and what it left out, as counts and as sentences for the user.

A *notice* is a record that is an event, such as a like or a deletion, and not a post. *Gold* is a file whose
labels are taken to be true.
"""

from collections.abc import Mapping
from dataclasses import dataclass, field

from tweetlang.output.phrases import counted, printable

MAX_LISTED = 100
"""Skipped lines and files beyond this many are counted but not listed."""

_LINES_SHOWN = 5
_NO_LABEL = "No post has a language label; if a field holds one, name it with --label or data.label."

# For each count: its noun, and the sentence that is shown if it is not zero.
_SENTENCES = {
    "notices": ("notice", "Skipped {} (deletions, likes and other events)."),
    "private": ("private post", "Skipped {} (direct, protected, hidden, or for followers only)."),
    "rows_above_header": ("row", "Skipped {} above a header."),
    "deleted": ("deleted post", "Dropped {} (deleted, removed, or made private later)."),
    "earlier_versions": ("earlier version", "Dropped {} of an edited post."),
    "repeats": ("repeat", "Skipped {} of a post."),
    "shared_ids": ("post", "{} had the id of a different post, and got a URI or file and line instead."),
    "rounded_ids": ("id", "{} had been rounded, as in 1.23457E+17, so the file and line are used instead."),
    "unreadable_times": ("post", "The time of {} could not be read. Write times as in 2024-05-29 16:26:40."),
    "gold_with_several": ("post", "Left out {} with several languages."),
}


@dataclass
class Report:
    """Counts of what was read and what was left out. `lines` puts them into sentences."""

    posts: int = 0
    labelled: int = 0
    unreadable: int = 0
    notices: int = 0
    """Records that are events, such as likes and deletions, and not posts."""
    repeats: int = 0
    private: int = 0
    with_language_field: int = 0
    """The labelled posts, and those whose label is not a language."""
    deletions: int = 0
    """The notices that withdraw a post or an account."""
    deleted: int = 0
    """The posts that are marked as deleted, or that another record withdraws."""
    edits: int = 0
    earlier_versions: int = 0
    streamed: bool = False
    """Whether posts were passed on before the end of the input, as they are from a pipe."""
    shared_ids: int = 0
    """The posts that were renamed because a different post had their id."""
    rounded_ids: int = 0
    unreadable_times: int = 0
    rows_above_header: int = 0
    gold_with_several: int = 0
    gold_without_language: int = 0
    files: int = 0
    files_passed_over: int = 0
    label_source: str = "none"
    formats: dict[str, int] = field(default_factory=dict)
    non_languages: dict[str, int] = field(default_factory=dict)
    """The commonest labels that are not languages."""
    unknown_visibilities: dict[str, int] = field(default_factory=dict)
    """Settings such as `visibility=members` that were taken for private because we do not know them."""
    skipped: list[str] = field(default_factory=list)
    """The file, line and fault of the first unreadable records."""
    passed_over: list[str] = field(default_factory=list)
    """The first files that held no posts, each with the reason."""
    damaged: list[str] = field(default_factory=list)
    """The first files that could not be read to their end."""

    def add(self, counts: Mapping[str, int]) -> None:
        """Add to the counts of these names. A name such as `visibility=members` is an unknown visibility."""
        for name, count in counts.items():
            if "=" not in name:
                setattr(self, name, getattr(self, name) + count)
            elif name in self.unknown_visibilities or len(self.unknown_visibilities) < MAX_LISTED:
                self.unknown_visibilities[name] = self.unknown_visibilities.get(name, 0) + count

    def lines(self, shown: int = _LINES_SHOWN) -> list[str]:
        """Return sentences on what was read, which label was used and what was left out."""
        formats = "; ".join(self.formats)
        lines = [f"Read {counted(self.posts, 'post')} from {counted(self.files, 'file')} ({formats})."]
        label = f"The label is {self.label_source}; {self.labelled:,} of {self.posts:,} posts have one."
        lines.append(label if self.labelled else _NO_LABEL)
        if self.non_languages:
            lines.append(f"Not languages, so unlabelled: {_values(self.non_languages)}.")
        return [*map(printable, lines), *self.omissions(shown)]

    def omissions(self, shown: int = _LINES_SHOWN) -> list[str]:
        """Return sentences on what was left out, which list up to `shown` examples of each kind."""
        counts = ((getattr(self, name), *words) for name, words in _SENTENCES.items())
        lines = [sentence.format(counted(count, noun)) for count, noun, sentence in counts if count]
        lines += self.warnings()
        if self.streamed and (self.deletions or self.edits):
            met = f"Met {counted(self.deletions, 'deletion')} and {counted(self.edits, 'edit')}"
            lines.append(f"{met}; posts that had already gone through the pipe could not be taken back.")
        if self.gold_without_language:
            values = f", such as '{next(iter(self.non_languages))}'" if self.non_languages else ""
            posts = counted(self.gold_without_language, "post")
            lines.append(f"Left out {posts} whose label names no language{values}.")
        lines += _listing("Skipped", self.unreadable, "unreadable record", self.skipped[:shown])
        lines += _listing("Passed over", self.files_passed_over, "file", self.passed_over[:shown])
        lines += [f"{damage}; what came before that was read." for damage in self.damaged]
        return [printable(line) for line in lines]

    def warnings(self) -> list[str]:
        """Return a sentence that names the unknown visibilities, if there were any."""
        unknown = _values(self.unknown_visibilities)
        return [f"Not known to be public, so treated as private: {unknown}."] if unknown else []


def _values(counts: dict[str, int]) -> str:
    """Format the first few values with their counts."""
    return ", ".join(f"'{value}' ({count:,})" for value, count in list(counts.items())[:_LINES_SHOWN])


def _listing(verb: str, count: int, noun: str, entries: list[str]) -> list[str]:
    """Return a heading such as "Skipped 7 files:", and an indented line for each entry."""
    if not count:
        return []
    more = [f"  and {count - len(entries):,} more"] if 0 < len(entries) < count else []
    return [f"{verb} {counted(count, noun)}{':' if entries else '.'}", *(f"  {e}" for e in entries), *more]
