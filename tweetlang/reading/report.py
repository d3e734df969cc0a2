"""What reading found and what it left out."""

from dataclasses import dataclass, field

from tweetlang.output.phrases import counted, printable

MAX_LISTED = 100
"""Skipped lines and files beyond this many are counted but not listed."""

_LINES_SHOWN = 5


@dataclass
class Report:
    posts: int = 0
    labelled: int = 0
    unreadable: int = 0
    notices: int = 0
    repeats: int = 0
    private: int = 0
    with_language_field: int = 0
    """The labelled posts, and those whose label is not a language."""
    deletions: int = 0
    """Among the notices. `deleted` counts the posts that they named."""
    deleted: int = 0
    edits: int = 0
    earlier_versions: int = 0
    streamed: bool = False
    """Whether posts were passed on before all the deletions and edits were known."""
    shared_ids: int = 0
    rounded_ids: int = 0
    rows_above_header: int = 0
    gold_with_several: int = 0
    gold_without_language: int = 0
    files: int = 0
    files_passed_over: int = 0
    label_source: str = "none"
    formats: dict[str, int] = field(default_factory=dict)
    non_languages: dict[str, int] = field(default_factory=dict)
    skipped: list[str] = field(default_factory=list)
    passed_over: list[str] = field(default_factory=list)
    damaged: list[str] = field(default_factory=list)

    def lines(self, shown: int = _LINES_SHOWN) -> list[str]:
        """Sentences on what was read, which label was used and what was left out."""
        formats = "; ".join(self.formats)
        read = f"Read {counted(self.posts, 'post')} from {counted(self.files, 'file')} ({formats})."
        return [read, *map(printable, self._label_lines()), *self.omissions(shown)]

    def omissions(self, shown: int = _LINES_SHOWN) -> list[str]:
        lines = []
        if self.notices:
            lines.append(f"Skipped {counted(self.notices, 'notice')} (deletions, likes and other events).")
        if self.private:
            lines.append(
                f"Skipped {counted(self.private, 'private post')} (direct, protected, or for followers only)."
            )
        if self.rows_above_header:
            lines.append(f"Skipped {counted(self.rows_above_header, 'row')} above a header.")
        if self.deleted:
            lines.append(f"Dropped {counted(self.deleted, 'deleted post')}.")
        if self.earlier_versions:
            lines.append(f"Dropped {counted(self.earlier_versions, 'earlier version')} of an edited post.")
        if self.streamed and (self.deletions or self.edits):
            lines.append(
                f"Met {counted(self.deletions, 'deletion')} and {counted(self.edits, 'edit')}; "
                "posts that had already gone by could not be taken back."
            )
        if self.repeats:
            lines.append(f"Skipped {counted(self.repeats, 'repeat')} of a post.")
        if self.shared_ids:
            posts = counted(self.shared_ids, "post")
            lines.append(f"{posts} had the id of a different post; the URI, or file and line, stand in.")
        if self.rounded_ids:
            lines.append(
                f"{counted(self.rounded_ids, 'id')} had been rounded, as in 1.23457E+17; "
                "file and line stand in for them."
            )
        if self.gold_with_several:
            lines.append(f"Left out {counted(self.gold_with_several, 'post')} with several languages.")
        if self.gold_without_language:
            values = f", such as '{next(iter(self.non_languages))}'" if self.non_languages else ""
            posts = counted(self.gold_without_language, "post")
            lines.append(f"Left out {posts} whose label names no language{values}.")
        lines += _listing("Skipped", self.unreadable, "unreadable record", self.skipped[:shown])
        lines += _listing("Passed over", self.files_passed_over, "file", self.passed_over[:shown])
        lines += [f"{damage}; what came before that was read." for damage in self.damaged]
        return [printable(line) for line in lines]

    def _label_lines(self) -> list[str]:
        if self.labelled:
            lines = [f"The label is {self.label_source}; {self.labelled:,} of {self.posts:,} posts have one."]
        else:
            lines = [
                "No post has a language label; if a field holds one, name it with --label or data.label."
            ]
        if self.non_languages:
            values = ", ".join(f"'{value}' ({count:,})" for value, count in self.non_languages.items())
            lines.append(f"Not languages, so unlabelled: {values}.")
        return lines


def _listing(verb: str, count: int, noun: str, entries: list[str]) -> list[str]:
    if not count:
        return []
    more = [f"  and {count - len(entries):,} more"] if 0 < len(entries) < count else []
    return [f"{verb} {counted(count, noun)}{':' if entries else '.'}", *(f"  {e}" for e in entries), *more]
