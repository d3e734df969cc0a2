"""Unpack compressed files and archives as streams, even when they are inside one another.

They are recognised by their content and not by their names. The result is a `Member` for each plain file,
from which `tweetlang.reading.formats` then reads posts. If an archive is damaged or cut off, everything
before the damage is kept, and the damage is noted for the report.
"""

import bz2
import lzma
import re
import tarfile
import tempfile
import zipfile
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from functools import partial
from itertools import chain
from pathlib import Path, PurePosixPath
from types import SimpleNamespace
from typing import IO, Any

from backports import zstd
from isal import igzip_lib

from tweetlang.reading.records import NotPosts
from tweetlang.reading.sources.files import is_hidden, reading_order
from tweetlang.reading.sources.prefetch import prefetch
from tweetlang.runtime.errors import TweetlangError

Entries = Iterator[tuple[str, Iterator[bytes]]]  # The name and content of each file in an archive.

CHUNK_BYTES = 2**22
MAX_LAYERS = 8

_LONG_WINDOW: dict[int, int] = {zstd.DecompressionParameter.window_log_max: 31}  # Reddit's dumps need it.
# The decompressor for each format, by a regular expression for the format's first bytes.
_DECOMPRESSORS: dict[bytes, Callable[[], Any]] = {
    rb"\x1f\x8b": partial(igzip_lib.IgzipDecompressor, flag=igzip_lib.DECOMP_GZIP),
    rb"BZh[1-9](1AY|\x17rE)": bz2.BZ2Decompressor,
    rb"\xfd7zXZ": lzma.LZMADecompressor,
    rb"\x28\xb5\x2f\xfd|[\x50-\x5f]\x2a\x4d\x18": partial(zstd.ZstdDecompressor, options=_LONG_WINDOW),
}
_COMPRESSED_SUFFIXES = {".gz", ".gzip", ".bz2", ".xz", ".zst", ".zstd"}


@dataclass
class Member:
    """A file, or a file inside an archive, as a stream of bytes."""

    name: str
    """Its path from the folder that all inputs share, which stays the same if that folder is moved."""
    shown: str
    """Its path as messages show it."""
    chunks: Iterator[bytes]
    named: bool
    """Whether the user named this very file, and not a folder, glob or archive that holds it."""
    path: Path | None = None
    """Set while `chunks` are exactly the bytes of a regular file."""
    damages: dict[str, str] = field(default_factory=dict)
    """Why files ended early, by `shown`. An archive shares this with everything inside it."""

    @property
    def damage(self) -> str | None:
        """Why this file ended early, if it did."""
        return self.damages.get(self.shown)

    def note_damage(self, what_happened: str) -> None:
        """Record why this file ended early, in words that follow its name, such as "is cut off"."""
        self.damages.setdefault(self.shown, what_happened)

    @property
    def suffix(self) -> str:
        """The file suffix that describes the content, such as `.json` for `a.json.gz`."""
        suffixes = PurePosixPath(self.name.lower()).suffixes
        return next((suffix for suffix in reversed(suffixes) if suffix not in _COMPRESSED_SUFFIXES), "")

    def peek(self, enough: Callable[[bytes], object]) -> bytes:
        """Return the first bytes without consuming them. Stop waiting for input once they are `enough`."""
        head = b""
        while not enough(head) and (chunk := next(self.chunks, None)) is not None:
            head += chunk
        self.chunks = chain([head] if head else [], self.chunks)
        return head


def chunks_of(file: Any) -> Iterator[bytes]:
    """Yield whatever an unbuffered file has ready, piece by piece."""
    return iter(partial(file.read, CHUNK_BYTES), b"")


@contextmanager
def seekable(member: Member, kind: str) -> Iterator[IO[bytes]]:
    """Give the member as a seekable file, which is a temporary copy if it is piped or compressed.

    Any error of the library that reads it becomes `NotPosts`. `kind` names the format in that message.
    """
    with member.path.open("rb") if member.path else tempfile.TemporaryFile() as file:
        if not member.path:
            file.writelines(member.chunks)
        try:
            yield file
        except TweetlangError:
            raise
        except MemoryError as error:
            raise NotPosts("there is not enough memory to unpack it") from error
        except Exception as error:
            raise NotPosts(f"it cannot be opened as {kind}, and may be cut off ({error})") from error


def widen_pipe(file: Any) -> None:
    """Enlarge a pipe's buffer, if this is a pipe and the system allows it, so its writer need not wait."""
    with suppress(ImportError, AttributeError, OSError):
        import fcntl

        fcntl.fcntl(file, fcntl.F_SETPIPE_SZ, 2**20)


def unpack(member: Member, layers: int = 0, is_threaded: bool = False) -> Iterator[Member]:
    """Yield the plain files inside `member`. Each must be read before the next is taken.

    If `is_threaded`, the outermost layer of compression is undone in a background thread.
    """
    if layers > MAX_LAYERS:
        raise TweetlangError(f"{member.shown} is packed beyond the limit of {MAX_LAYERS} layers.")
    # A tar header, or else a whole line of text, is enough to recognise any container or to rule all out.
    head = member.peek(lambda head: len(head) >= tarfile.BLOCKSIZE or (b"\n" in head and b"\0" not in head))
    if magic := next((magic for magic in _DECOMPRESSORS if re.match(magic, head)), None):
        plain = _decompress(member.chunks, _DECOMPRESSORS[magic])
        member.chunks, member.path = _until_damage(prefetch(plain) if is_threaded else plain, member), None
        yield from unpack(member, layers + 1)
    elif head[257:263] in (b"ustar\0", b"ustar "):
        # A tar header has its magic number at byte 257.
        yield from _unpack_entries(member, _tar_entries(member.chunks), layers + 1)
    elif head.startswith(b"PK\x03\x04") and not is_workbook(member, head):
        path = member.path
        entries = _zip_entries(path) if path and zipfile.is_zipfile(path) else _streamed_zip(member.chunks)
        yield from _unpack_entries(member, entries, layers + 1)
    else:
        yield member


def is_workbook(member: Member, head: bytes) -> bool:
    """Tell whether a file that starts with `head` is an Excel workbook, by its suffix or first zip entry."""
    # The name of a zip's first entry starts at byte 30.
    has_office_entry = head.startswith((b"[Content_Types].xml", b"_rels/", b"docProps/", b"xl/"), 30)
    return head.startswith(b"PK\x03\x04") and (has_office_entry or member.suffix in (".xlsx", ".xlsm"))


def _unpack_entries(archive: Member, entries: Entries, layers: int) -> Iterator[Member]:
    """Yield the plain files inside each entry of an archive, apart from hidden ones."""
    for name, chunks in _until_damage(entries, archive):
        if not is_hidden(path := PurePosixPath(name)):
            member = Member(f"{archive.name}/{path}", f"{archive.shown}/{path}", chunks, named=False)
            member.chunks, member.damages = _until_damage(chunks, member), archive.damages
            yield from unpack(member, layers)


def _until_damage(items: Iterator[Any], member: Member) -> Iterator[Any]:
    """Stop at a damaged part and note it, instead of raising, so that everything before it is kept."""
    try:
        yield from items
    except EOFError:
        member.note_damage("is cut off")
    except Exception as error:  # Each library has errors of its own for damaged data.
        member.note_damage(f"cannot be unpacked to its end ({error})")


def _decompress(chunks: Iterator[bytes], new_decompressor: Callable[[], Any]) -> Iterator[bytes]:
    """Decompress one or more streams in a row.

    The libraries' own file objects would wait for a full buffer on a pipe, and would lose that buffer if the
    file is cut off.
    """
    data = b""
    while data or (data := next(chunks, b"")):
        decompressor = new_decompressor()
        while not decompressor.eof:
            if plain := decompressor.decompress(data, CHUNK_BYTES):
                yield plain
            data = b""
            if not plain and decompressor.needs_input and not (data := next(chunks, b"")):
                raise EOFError
        # What follows the stream is the start of the next one, perhaps after padding with NULs.
        data = decompressor.unused_data.lstrip(b"\0")


def _tar_entries(chunks: Iterator[bytes]) -> Entries:
    """Yield the name and content of each file in a tar stream. Raise if it ends early or is broken."""
    file: Any = SimpleNamespace(read=lambda _: next(chunks, b""))  # tarfile buffers chunks of any size.
    with tarfile.open(fileobj=file, mode="r|") as archive:
        while entry := archive.next():
            # tarfile remembers every entry that it has seen, which would fill the memory.
            archive.members.clear()  # type: ignore[attr-defined]
            if entry.isfile():
                content = _next_bytes(archive.fileobj, entry.size)
                yield entry.name, chain(content)  # The wrapper keeps a reader from closing `content`.
                # The entry was not read to its end, and no more of it comes, so the file is cut off.
                if archive.fileobj.tell() < entry.offset_data + entry.size and not any(content):
                    raise EOFError
        # tarfile also stops silently at a truncated or broken header. A whole archive ends with at least one
        # full block of zeros, and has only zeros after that.
        if archive.fileobj.tell() < archive.offset + tarfile.BLOCKSIZE:
            raise EOFError
        if any(chunk.strip(b"\0") for chunk in chunks_of(archive.fileobj)):
            raise tarfile.ReadError("an entry has a broken header")


def _next_bytes(file: Any, size: int) -> Iterator[bytes]:
    """Yield the next `size` bytes of a file in chunks, and raise `EOFError` if it has fewer."""
    while size:
        if not (chunk := file.read(min(size, CHUNK_BYTES))):
            raise EOFError
        size -= len(chunk)
        yield chunk


def _zip_entries(path: Path) -> Entries:
    """Yield the name and content of each file in a zip, in order of name."""

    def chunks(entry: zipfile.ZipInfo) -> Iterator[bytes]:
        """Yield an entry's bytes. The lowest of its flag bits marks it as encrypted."""
        if entry.flag_bits & 1:
            raise ValueError("it needs a password")
        with archive.open(entry) as file:
            yield from chunks_of(file)

    with zipfile.ZipFile(path) as archive:
        entries = sorted(archive.infolist(), key=lambda entry: reading_order(entry.filename))
        yield from ((entry.filename, chunks(entry)) for entry in entries if not entry.is_dir())


def _streamed_zip(chunks: Iterator[bytes]) -> Entries:
    """Read a zip without its index, because it is cut off, piped, or inside another archive."""
    from stream_unzip import TruncatedDataError, UnzipError, stream_unzip

    def explained(items: Iterable[Any]) -> Iterator[Any]:
        """Pass the items on, and turn the library's errors into those that `_until_damage` reports."""
        try:
            yield from filter(None, items)
        except TruncatedDataError as error:
            raise EOFError from error
        except UnzipError as error:
            raise zipfile.BadZipFile(type(error).__name__) from error

    for name, _, content in explained(stream_unzip(chunks)):
        rest = explained(content)
        if not name.endswith(b"/"):
            yield name.decode(errors="replace"), chain(rest)
        sum(map(len, rest))  # The library needs each entry to be read to its end.
