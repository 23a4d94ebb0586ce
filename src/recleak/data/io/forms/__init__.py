"""Every form of table, read into a Sheet. The content tells the form; the extension is ignored."""

import os
import re
from bisect import bisect_right
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from itertools import accumulate
from pathlib import Path
from typing import IO

import polars as pl

from recleak.core import limits
from recleak.core.errors import InputError
from recleak.data.compact import stacked_frames
from recleak.data.io.forms import binary, frames, lines
from recleak.data.io.forms.delimited import read_delimited
from recleak.data.io.forms.json_lines import read_json
from recleak.data.io.forms.workbook import read_workbook
from recleak.data.io.sheet import NoRowsError, Sheet, numbered
from recleak.data.io.sources.files import ZIP_MAGIC, File
from recleak.data.io.sources.folders import PartFiles, contents, partitions
from recleak.data.settings import ReadSettings

BLOCK_CHARACTERS = 8 << 20

# Past a comment or a fence, so that the refusal names that line.
_JSON_START = r"""\s*((#|//|`).*\n\s*)?(\{\s*["']|\[\s*[]{[])"""
_NO_TABLES = {
    rb"\x80[\x02-\x05]|\(+[ld]p\d+\r?\n|c(copy_reg|pandas|numpy)[\w.]*\r?\n": (
        "is a pickle, which recleak never loads, since loading one can run any code. If you trust "
        "it, load it yourself, and pass its content to the library as a frame with a row for each "
        "event, or with list columns such as `prefix` and `target`; or save that frame as Parquet."
    ),
    rb"version https://git-lfs|(\.\./)*(\.git)?/annex/objects": (
        "holds no data: it is a pointer of Git LFS or git-annex. Fetch the file itself, as with "
        "`git lfs pull`."
    ),
    rb"(?i)\s*<(!doctype html|html)": "is a web page, not a table. Download the raw file.",
    rb"\xd0\xcf\x11\xe0": "is in Excel's old xls form, or has a password. Save it as xlsx or CSV.",
    rb"\x93NUMPY": "is a NumPy array. Save it as text, with numpy.savetxt.",
    rb"SQLite format 3": "is an SQLite database. Export the table as CSV or Parquet.",
    rb"(?s).{257}ustar|7z\xbc\xaf|Rar!": "is a tar, 7z or rar archive. Unpack it first.",
}


def read_sheet(source: object, settings: ReadSettings | None = None) -> Sheet:
    """Read one table from a file, its parts, a zip of one file, or a frame."""
    settings = settings or ReadSettings(form="table")
    if isinstance(source, str | os.PathLike):
        source = _only_table(Path(source).expanduser())
    if isinstance(source, PartFiles):
        sheet = _read_parts(source, settings)
    elif isinstance(source, File):
        sheet = replace(_read_file(source, settings), files=(source.path,))
    elif isinstance(source, pl.DataFrame | pl.LazyFrame):
        sheet = frames.read_polars(source)
    elif hasattr(source, "iloc") and hasattr(source, "columns"):
        sheet = frames.read_pandas(source)
    elif hasattr(source, "tocoo"):
        sheet = frames.read_polars(binary.entries(source), "sparse matrix", "sparse matrix")
    else:
        raise InputError(
            f"Cannot read a {type(source).__name__} as a table. Give a path, "
            "a Polars or pandas frame, or what recleak.load returns."
        )
    if sheet.cells.is_empty():
        raise NoRowsError(f"{sheet.name} has no rows.")
    return sheet if settings.form == "matrix" and not sheet.header else _without_margins(sheet)


def _only_table(path: Path) -> File | PartFiles:
    inside = contents(path)
    if inside is None:
        return File(path)
    if len(inside) != 1:
        raise InputError(f"{path} is a folder or a zip of several files, where one file is needed.")
    return next(iter(inside.values()))


def _read_parts(parts: PartFiles, settings: ReadSettings) -> Sheet:
    sheets, tables, rows = [], [], 0
    for path, file in parts.files:
        # Spark writes a part for each task, whether or not it has rows.
        with suppress(NoRowsError):
            sheets.append(sheet := read_sheet(file, settings))
            if (sheet.header, sheet.cells.width) != (sheets[0].header, sheets[0].cells.width):
                raise InputError(
                    f"{sheet.name} has other columns than {sheets[0].name}, though both seem to be "
                    f"parts of {parts.name}. Give one of them, or join them in one file."
                )
            absent = {k: v for k, v in partitions(path).items() if k not in (sheet.header or ())}
            tables.append(sheet.frame().with_columns(**{k: pl.lit(v) for k, v in absent.items()}))
            limits.check_table(parts.name, rows := rows + len(sheet.cells), sheet.cells.width)
    if not sheets:
        raise NoRowsError(f"{parts.name} has no rows.")
    cells, starts = stacked_frames(tables), [0, *accumulate(map(len, tables))]
    header = sheets[0].header and (*sheets[0].header, *cells.columns[sheets[0].cells.width :])
    cells.columns = numbered(cells.width)

    def where(row: int) -> str:
        part = bisect_right(starts, row) - 1
        return sheets[part].where(row - starts[part])

    return replace(
        sheets[0],
        name=parts.name,
        form=f"{sheets[0].form}, in {len(parts.files):,} part(s)",
        cells=cells,
        header=header,
        where=where,
        ends_mid_line=sheets[-1].ends_mid_line,
        files=tuple(dict.fromkeys(file.path for _, file in parts.files)),
    )


def _read_file(file: File, settings: ReadSettings) -> Sheet:
    start = file.read_bytes(512)
    for pattern, cause in _NO_TABLES.items():
        if re.match(pattern, start):
            raise InputError(f"{file.name} {cause}")
    if (sheet := binary.read_binary(file, start)) is not None:
        return sheet
    if start.startswith(ZIP_MAGIC):
        return read_workbook(file.name, file.read_bytes())
    with file.open_text(settings.encoding) as (stream, encoding, line_ends):
        return replace(_read_text(file.name, stream, line_ends, settings), encoding=encoding)


def _read_text(name: str, stream: IO[str], line_ends: int, settings: ReadSettings) -> Sheet:
    # Skipped lines are left empty, so that the others keep their numbers.
    skipped = sum(
        bool(line) for _, line in zip(range(settings.skip_lines or 0), stream, strict=False)
    )
    blocks = _blocks(name, stream)
    first = "\n" * skipped + next(blocks, "").lstrip("\ufeff")
    if re.match(_JSON_START, first):
        return read_json(name, first, blocks)
    if re.match(r"\s*\d+:\n\d", first):
        return lines.read_item_blocks(name, first, blocks)
    if settings.form == "lists" or (settings.form is None and lines.are_lists(first)):
        return lines.read_lists(name, first, blocks, settings)
    return read_delimited(name, first, blocks, line_ends)


def _blocks(name: str, stream: IO[str]) -> Iterator[str]:
    """Runs of whole lines that don't end inside quotes."""
    while block := stream.read(BLOCK_CHARACTERS):
        parts = [block, stream.readline()]
        quotes = sum(part.count('"') for part in parts if '"' in part)
        room = limits.MAX_LINE_BYTES
        while quotes % 2 and room > 0 and (line := stream.readline()):
            parts.append(line)
            quotes += line.count('"')
            room -= len(line)
        if "\0" in block:
            raise InputError(
                f"{name} holds NUL bytes, so it is not a table in a form that recleak reads: text, "
                "JSON, Parquet, Arrow, xlsx or a sparse matrix. If it is text, remove them, or "
                "name its encoding, as in --encoding utf-16-le."
            )
        yield "".join(parts)


def _without_margins(sheet: Sheet) -> Sheet:
    """Drop nameless empty columns at the edges, which spreadsheets leave behind."""
    header = sheet.header or ("",) * sheet.cells.width
    used = [place for place, column in enumerate(sheet.cells) if header[place] or column.count()]
    kept = slice(used[0], used[-1] + 1)
    cells = sheet.cells[:, kept]
    cells.columns = numbered(cells.width)
    return replace(sheet, cells=cells, header=sheet.header and sheet.header[kept])
