"""One JSON record a line."""

from collections.abc import Callable, Iterator
from functools import cache
from typing import Any

import msgspec

from tweetlang.reading.containers import Member
from tweetlang.reading.envelopes import Extractor
from tweetlang.reading.lines import line_lists
from tweetlang.reading.platforms import Shape
from tweetlang.reading.records import MAX_RECORD_BYTES, Batch, Fields
from tweetlang.reading.values import is_rounded


def read_json_lines(member: Member, fields: Fields) -> Iterator[Batch]:
    extractor, first_line = Extractor(fields), 1
    for lines in line_lists(member):
        batch = parse_lines(lines, extractor)
        batch.first_line, batch.lines = first_line, lines
        first_line += len(lines)
        yield batch


def parse_lines(lines: list[bytes], extractor: Extractor) -> Batch:
    """Decode each line straight into the shape of the one before. Only a misfit is decoded in full."""
    batch = Batch()
    decode = _decoder(extractor)
    for number, line in enumerate(lines):
        try:
            post = decode(line).post() if decode and len(line) <= MAX_RECORD_BYTES else None
        except (ValueError, RecursionError):
            post = None
        if post is not None and not (post.id and "+" in post.id and is_rounded(post.id)):
            post.line = number
            batch.posts.append(post)
        else:
            extractor.add_encoded(batch, number, bytes(line), is_whole_line=True)
            decode = _decoder(extractor)
    return batch


def _decoder(extractor: Extractor) -> Callable[[bytes], Any] | None:
    return _shape_decoder(extractor.shape) if extractor.shape and not extractor.named else None


@cache
def _shape_decoder(shape: type[Shape]) -> Callable[[bytes], Any]:
    return msgspec.json.Decoder(shape).decode
