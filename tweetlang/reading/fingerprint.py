"""Identify a data set by its content. `tweetlang inspect` prints this, and a model's card records it."""

import hashlib

from tweetlang.reading.sources.files import Source, find_files


def fingerprint(source: Source) -> str | None:
    """Return 16 hexadecimal digits that depend on the bytes of the files, and not on their names or order.

    For one file they are the start of its SHA-256. For several, they are the start of the SHA-256 of the
    files' sorted digests. The result is None if a source is a pipe, which cannot be read twice.
    """
    digests = []
    for path in find_files(source):
        if not path.is_file():
            return None
        with path.open("rb") as file:
            digests.append(hashlib.file_digest(file, "sha256").hexdigest())
    whole = digests[0] if len(digests) == 1 else hashlib.sha256("".join(sorted(digests)).encode()).hexdigest()
    return whole[:16]
