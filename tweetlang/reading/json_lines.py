"""One JSON record a line."""

from collections.abc import Iterator

from tweetlang.reading.containers import Member
from tweetlang.reading.envelopes import Extractor
from tweetlang.reading.lines import line_lists
from tweetlang.reading.records import Batch, Fields


def read_json_lines(member: Member, fields: Fields) -> Iterator[Batch]:
    extractor = Extractor(fields)
    return numbered(parse_lines(lines, extractor) for lines in line_lists(member))


def numbered(batches: Iterator[Batch]) -> Iterator[Batch]:
    first_line = 1
    for batch in batches:
        batch.first_line = first_line
        first_line += len(batch.lines)
        yield batch


def parse_lines(lines: list[bytes], extractor: Extractor) -> Batch:
    batch, add = Batch(lines=lines), extractor.add_line
    for number, line in enumerate(lines):
        add(batch, number, line)
    return batch
