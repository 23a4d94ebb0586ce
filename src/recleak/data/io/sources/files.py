"""Files on disk or in a zip, packed or not, measured against the limits before they are read."""

import bz2
import gzip
import io
import lzma
import math
import sys
import zipfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path, PurePosixPath
from typing import IO, Any

import charset_normalizer
import numpy as np
import polars as pl

from recleak.core import limits
from recleak.core.errors import InputError

if sys.version_info >= (3, 14):
    from compression import zstd
else:
    from backports import zstd

ZIP_MAGIC = b"PK\x03\x04"
POLARS_ERRORS = (pl.exceptions.PolarsError, pl.exceptions.PanicException)

_ANY_RATIO_BYTES = 64 << 20

_UNPACKERS: dict[bytes, Callable[[IO[bytes]], Any]] = {
    b"\x1f\x8b": gzip.open,
    **{b"BZh%d" % level: bz2.open for level in range(1, 10)},
    b"\x28\xb5\x2f\xfd": zstd.open,
    b"\xfd7zXZ": lzma.open,
}
_DAMAGE = (
    OSError,
    EOFError,
    RuntimeError,
    zipfile.BadZipFile,
    zlib.error,
    lzma.LZMAError,
    zstd.ZstdError,
)
_ENCODINGS = {"utf_8": "UTF-8", "utf_16": "UTF-16", "cp1252": "Windows-1252"}


@dataclass(frozen=True)
class File:
    path: Path
    member: str | None = None
    """The name inside the archive, where `path` is a zip."""

    @property
    def name(self) -> str:
        return self.path.name if self.member is None else PurePosixPath(self.member).name

    @contextmanager
    def open(self) -> Iterator[tuple[IO[bytes], IO[bytes]]]:
        """The unpacked bytes, and the file on disk that they come from."""
        with reading(self.name), self.path.open("rb") as raw, ExitStack() as stack:
            stream: Any = raw
            if self.member is not None:
                stream = stack.enter_context(zipfile.ZipFile(raw).open(self.member))
            if self.name.lower().endswith(".zip") and stream.peek(4).startswith(ZIP_MAGIC):
                archive = zipfile.ZipFile(stream)
                if len(inside := [n for n in archive.namelist() if "__MACOSX" not in n]) == 1:
                    stream = stack.enter_context(archive.open(inside[0]))
            start = stream.peek(8)
            for magic, unpack in _UNPACKERS.items():
                if start.startswith(magic):
                    stream = stack.enter_context(unpack(stream))
            yield stream, raw

    def read_bytes(self, size: int = -1) -> bytes:
        """The first bytes; or all, once their number is known to be within the limit."""
        if size < 0:
            sum(map(len, self._blocks()))
        with self.open() as (stream, _):
            return stream.read(size)

    @contextmanager
    def open_text(self, encoding: str | None) -> Iterator[tuple[IO[str], str, int]]:
        """The text, with `\\n` for any line end; its encoding; and the number of its line ends."""
        line_ends = self._count_lines()
        # ASCII blocks say nothing of the encoding, and would make a large file slow to judge.
        telling = (block for block in self._blocks() if not block.isascii())
        encoding = encoding or _encoding(self.name, b"".join(telling))
        with self.open() as (stream, _):
            try:
                yield io.TextIOWrapper(stream, encoding), encoding, line_ends
            except UnicodeError:
                raise InputError(
                    f"{self.name} is not text in {encoding}. Name its encoding with --encoding."
                ) from None

    def _blocks(self) -> Iterator[bytes]:
        with self.open() as (stream, raw):
            size = self.path.stat().st_size
            _check_size(self.name, size, size)
            unpacked, start = 0, raw.tell()
            while block := stream.read(limits.MAX_LINE_BYTES):
                unpacked += len(block)
                # Against the bytes used so far, so that a large bomb is caught as soon as a small.
                _check_size(self.name, unpacked, raw.tell() - start)
                yield block

    def _count_lines(self) -> int:
        """The line ends, within the limits on lines."""
        is_json = self.read_bytes(1) in (b"[", b"{")
        longest = limits.MAX_JSON_BYTES if is_json else limits.MAX_LINE_BYTES
        lines = open_line = 0
        for block in self._blocks():
            line_end = b"\n" if b"\n" in block else b"\r"
            first_end = block.find(line_end)
            open_line += len(block) if first_end < 0 else first_end
            if open_line > longest:
                raise InputError(
                    f"{self.name}, line {lines + 1}: the line is longer than the limit of "
                    f"{longest:,} bytes."
                )
            if first_end >= 0:
                open_line = len(block) - 1 - block.rfind(line_end)
                lines += int(np.count_nonzero(np.frombuffer(block, np.uint8) == line_end[0]))
                limits.check_table(self.name, lines - 1)
        return lines


def _encoding(name: str, content: bytes) -> str:
    # Ids are not prose, so how natural a reading looks must not count: the first that fits wins.
    known = list(_ENCODINGS)
    matches = charset_normalizer.from_bytes(content, cp_isolation=known, threshold=math.inf)
    if not matches:
        raise InputError(
            f"{name} is not text in UTF-8, UTF-16 or Windows-1252. If it is in another encoding, "
            "name that, as in --encoding gbk."
        )
    return _ENCODINGS[min((match.encoding for match in matches), key=known.index)]


def _check_size(name: str, unpacked: int, packed: int) -> None:
    if unpacked > limits.MAX_UNPACKED_BYTES:
        raise InputError(f"{name} is larger than the limit of {limits.MAX_UNPACKED_BYTES:,} bytes.")
    if unpacked > max(_ANY_RATIO_BYTES, limits.MAX_PACKING_RATIO * packed):
        raise InputError(
            f"{name} unpacks to more than the limit of {limits.MAX_PACKING_RATIO} times its size. "
            "If you trust it, unpack it first."
        )


def check_zip(name: str, content: bytes) -> None:
    members = zipfile.ZipFile(io.BytesIO(content)).infolist()
    _check_size(name, sum(member.file_size for member in members), len(content))


@contextmanager
def reading(name: str, *errors: type[BaseException]) -> Iterator[None]:
    """Turn a library's complaint about a file into a refusal."""
    errors += _DAMAGE
    try:
        yield
    except InputError:
        raise
    except errors as error:
        cause = getattr(error, "strerror", None) or str(error).partition("\n")[0].rstrip(".")
        raise InputError(f"Cannot read {name}: {cause}.") from None
