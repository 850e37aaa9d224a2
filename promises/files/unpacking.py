"""The files inside zip and gzip archives, within stated limits."""

import gzip
import io
import lzma
import tempfile
import zipfile
import zlib
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import PurePosixPath
from typing import IO

from promises.files.options import BadFile

MAX_BYTES = 1_000_000_000  # of one file, or of all that one archive holds
MAX_GROWTH, ALWAYS_ALLOWED_BYTES = 200, 20_000_000  # exports shrink to about a tenth
MAX_MEMBERS = 100_000
MAX_DEPTH = 3
# gzip, bzip2 and a seek to a damaged offset all raise OSError.
_DAMAGE = (zipfile.BadZipFile, zlib.error, lzma.LZMAError, OSError, EOFError, NotImplementedError, UnicodeError)


@dataclass(frozen=True)
class Member:
    name: str
    stream: IO[bytes]
    size: int
    is_workbook: bool
    was_packed: bool


class _Allowance:
    def __init__(self, name: str, size: int) -> None:
        self.name = name
        self.limit = self.bytes = min(MAX_BYTES, max(ALWAYS_ALLOWED_BYTES, size * MAX_GROWTH))
        self.members = MAX_MEMBERS

    def spend(self, size: int, members: int = 0) -> None:
        self.bytes, self.members = self.bytes - size, self.members - members
        if self.members < 0:
            raise BadFile(f"{self.name} holds more than the limit of {MAX_MEMBERS:,} files.")
        if self.bytes < 0:
            raise BadFile(
                f"{self.name} is too large: it unpacks to more than {self.limit // 10**6:,} MB. The limit is "
                f"{MAX_BYTES // 10**6:,} MB, and {MAX_GROWTH} times the packed size."
            )


def unpacked(name: str, stream: IO[bytes]) -> Iterator[Member]:
    """Each member can be read until the next is asked for."""
    size = stream.seek(0, io.SEEK_END)
    if size > MAX_BYTES:
        raise BadFile(f"{name} is too large: the limit is {MAX_BYTES // 10**6:,} MB. Export a shorter period.")
    try:
        yield from _members(name, stream, _Allowance(name, size), depth=0)
    except _DAMAGE as error:
        raise BadFile(f"{name} cannot be unpacked: it is damaged or cut short ({error}).") from None


def _members(name: str, stream: IO[bytes], allowance: _Allowance, depth: int) -> Iterator[Member]:
    size = stream.seek(0, io.SEEK_END)
    stream.seek(0)
    magic = stream.read(4)
    stream.seek(0)
    if depth > MAX_DEPTH:
        raise BadFile(f"{name} is packed more than {MAX_DEPTH} archives deep.")
    if magic == b"\xd0\xcf\x11\xe0":
        raise BadFile(f"{name} is an old .xls workbook, or has a password. Save it as XLSX or CSV.")
    if magic.startswith(b"\x1f\x8b"):
        with gzip.GzipFile(fileobj=stream, mode="rb") as inner, tempfile.TemporaryFile() as copy:
            while chunk := inner.read(1 << 20):
                allowance.spend(copy.write(chunk))
            yield from _members(name, copy, allowance, depth + 1)
    elif magic in (b"PK\x03\x04", b"PK\x05\x06"):
        yield from _zipped(Member(name, stream, size, True, depth > 0), allowance, depth)
    else:
        yield Member(name, stream, size, False, depth > 0)


def _zipped(whole: Member, allowance: _Allowance, depth: int) -> Iterator[Member]:
    with zipfile.ZipFile(whole.stream) as archive:
        # zipfile never yields more than an entry declares, so the declared sizes can be trusted.
        allowance.spend(sum(each.file_size for each in archive.infolist()), len(archive.infolist()))
        if "[Content_Types].xml" in archive.namelist():
            yield whole
            return
        if "content.xml" in archive.namelist():
            raise BadFile(f"{whole.name} is an OpenDocument file. Save it as XLSX or CSV.")
        for entry in sorted(archive.infolist(), key=lambda each: each.filename):
            path = PurePosixPath(entry.filename)
            if entry.is_dir() or path.name.startswith(".") or "__MACOSX" in path.parts:
                continue
            if entry.flag_bits & 1:
                raise BadFile(f"{whole.name} has a password. Unpack it first.")
            with archive.open(entry) as inner, tempfile.TemporaryFile() as copy:
                while chunk := inner.read(1 << 20):
                    copy.write(chunk)
                yield from _members(f"{whole.name}/{entry.filename}", copy, allowance, depth + 1)
