"""The bytes of a file, or of each file in an archive, within the size limits."""

import bz2
import gzip
import io
import lzma
import re
import zipfile
import zlib
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path, PurePosixPath
from typing import IO, Any

import numpy as np
import pyarrow as pa

MAX_BYTES = 2 * 10**9
MAX_ROWS = 50_000_000

_CHUNK = 1 << 22
_UNPACKERS: dict[str, Callable[..., Any]] = {".gz": gzip.open, ".bz2": bz2.open, ".xz": lzma.open}
_TABLE_SUFFIXES = {".csv", ".tsv", ".txt", ".dat", ".xlsx", ".xls", ".ods", ".parquet"}
_TABLE_SUFFIXES |= {".json", ".jsonl", ".epw"}
_JSON_START = re.compile(rb'(\xef\xbb\xbf)?\s*(\{\s*["}]|\[\s*([\[{\]]|$))')
_WORKBOOK_PARTS = {"xl/workbook.xml", "xl/workbook.bin", "content.xml"}
# What the unpackers raise on a damaged or encrypted file.
DAMAGE = (zipfile.BadZipFile, lzma.LZMAError, zlib.error, EOFError, RuntimeError, OSError)


def check_size(name: str, *, size: int = 0, rows: int = 0) -> None:
    """Refuses a table that is past the limits, with a ValueError that gives them.

    Parameters
    ----------
    name
        What to call the table in the message.
    size
        In bytes; at most 2 GB.
    rows
        At most 50 million.
    """
    if size > MAX_BYTES:
        raise ValueError(f"{name} holds more than the limit of 2 GB; split it, or thin it out")
    if rows > MAX_ROWS:
        raise ValueError(
            f"{name} has more than the limit of 50 million rows (in JSON, values); split it"
        )


def contents(path: Path) -> Iterator[tuple[str, bytes]]:
    """The name and the unpacked bytes of each file that `path` holds."""
    with path.open("rb") as file:
        try:
            if not file.seekable():  # a pipe can be read only once
                yield str(path), b"".join(_chunks(str(path), [file]))
                return
            size = path.stat().st_size
            check_size(str(path), size=size)
            if file.peek(2).startswith(b"PK") and zipfile.is_zipfile(
                path
            ):  # an .xls may hold a zip
                yield from _members(path)
                return
            unpack = _UNPACKERS.get(path.suffix.lower())
            stream = unpack(file) if unpack else file
            if unpack or size > MAX_ROWS:
                _measure(str(path), [stream])
                stream.seek(0)
            yield str(path), stream.read()
        except DAMAGE as damage:
            raise ValueError(f"{path} cannot be unpacked: {damage}") from damage


def arrow_copy(data: bytes) -> pa.Buffer:
    """Arrow's threads may free a buffer while Python exits, which aborts if Python owns it."""
    buffer = pa.allocate_buffer(len(data))
    memoryview(buffer).cast("B")[:] = data
    return buffer


def open_zip(name: str, source: Path | io.BytesIO) -> zipfile.ZipFile:
    archive = zipfile.ZipFile(source)
    check_size(name, size=sum(member.file_size for member in archive.infolist()))
    return archive


def _members(path: Path) -> Iterator[tuple[str, bytes]]:
    with open_zip(str(path), path) as archive:
        if _WORKBOOK_PARTS & set(archive.namelist()):
            yield str(path), path.read_bytes()
            return
        names = sorted(filter(_is_unpacked_table, archive.namelist()))
        if not names:
            raise ValueError(f"{path} holds no CSV, JSON, workbook, Parquet or EPW file")
        _measure(str(path), map(archive.open, names))
        for name in names:
            yield f"{path}/{name}", archive.read(name)


def is_json(data: bytes) -> bool:
    return _JSON_START.match(data[:1000]) is not None


def is_table_name(name: str) -> bool:
    """Whether a file's name is that of a table, packed or not.

    Parameters
    ----------
    name
        Such as "june.csv" or "june.csv.gz".

    Returns
    -------
    bool
        False for other kinds of file, and for hidden and temporary ones.
    """
    file = PurePosixPath(name.lower())
    if file.suffix == ".zip":
        return not file.name.startswith(".")
    return _is_unpacked_table(file.stem if file.suffix in _UNPACKERS else name)


def _is_unpacked_table(name: str) -> bool:
    file = PurePosixPath(name)
    return file.suffix.lower() in _TABLE_SUFFIXES and not file.name.startswith((".", "~$"))


def _measure(name: str, streams: Iterable[IO[bytes]]) -> None:
    """Goes through the streams without keeping them, so that a refusal costs no memory."""
    for _ in _chunks(name, streams):
        pass


def _chunks(name: str, streams: Iterable[IO[bytes]]) -> Iterator[bytes]:
    size = rows = 0
    for stream in streams:
        by_value = None
        while chunk := stream.read(_CHUNK):
            size += len(chunk)
            by_value = is_json(chunk) if by_value is None else by_value  # each counts as a row
            ending = ord("," if by_value else "\n" if b"\n" in chunk else "\r")
            rows += int(np.count_nonzero(np.frombuffer(chunk, np.uint8) == ending))
            check_size(name, size=size, rows=rows - 1)
            yield chunk
