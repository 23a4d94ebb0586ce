"""Delimited text, read in blocks.

Polars reads each regular block. The csv module reads the others row by row, because it can name
the line of a fault, and takes quotes that Polars refuses.
"""

from collections.abc import Iterable, Iterator, Sequence
from itertools import chain

import numpy as np
import polars as pl

from recleak.core.errors import InputError
from recleak.core.limits import check_table
from recleak.data.compact import stacked_compactly
from recleak.data.io.forms.heading import Heading, find_heading
from recleak.data.io.forms.records import (
    SEPARATORS,
    find_separator,
    first_records,
    records,
    with_one_character,
)
from recleak.data.io.formulas import unescape
from recleak.data.io.sheet import Sheet, numbered, on_lines, trimmed, without_empty_rows


def read_delimited(name: str, first: str, rest: Iterable[str], line_ends: int) -> Sheet:
    """Read a file from its blocks of whole lines."""
    separator = find_separator(name, first)
    heading = find_heading(name, first_records(name, first, separator))
    check_table(name, line_ends - heading.first_line + 1, heading.width)
    lines, last_block = [], ""

    def parts() -> Iterator[pl.DataFrame]:
        nonlocal last_block
        line = heading.first_line
        for last_block in chain([first.split("\n", line - 1)[-1]], rest):
            text = with_one_character(last_block, separator)
            starts: Sequence[int]
            if (cells := _read_regular(text, separator, heading.width)) is None:
                cells, starts = _read_irregular(name, text, separator, heading, line)
                line += text.count("\n")
            else:
                starts = range(line, line + len(cells))
                line += len(cells)
            if "'" in text:
                cells = cells.select(unescape(pl.all()))
            cells, starts = without_empty_rows(cells, starts)
            lines.append(starts)
            yield cells

    cells = stacked_compactly(parts())
    return Sheet(
        name=name,
        form=f"text separated by {SEPARATORS[separator]}",
        cells=cells,
        header=heading.header,
        where=on_lines(name, *lines),
        first_line=heading.first_line,
        ends_mid_line=not last_block.endswith("\n"),
        notes=heading.notes,
    )


def _read_regular(text: str, separator: str, width: int) -> pl.DataFrame | None:
    """The trimmed cells, if each line is one whole row, quoted by the book."""
    is_quoted = '"' in text
    if is_quoted and (' "' in text or '\\"' in text):
        return None
    if "#" in text and (text.startswith("# ") or "\n# " in text):
        return None
    content = text.encode()
    try:
        cells = pl.read_csv(
            content,
            has_header=False,
            separator=separator,
            quote_char='"' if is_quoted else None,
            schema=dict.fromkeys(numbered(width), pl.String),
        )
    # An OSError comes of text that starts like compressed data.
    except (pl.exceptions.PolarsError, OSError):
        return None
    if separator == " " and any(column.has_nulls() for column in cells):
        return None
    # Polars fills a short row with nulls, so they could hide one.
    may_be_short = cells.to_series(-1).has_nulls()
    if may_be_short and (is_quoted or text.count(separator) != len(cells) * (width - 1)):
        return None
    if is_quoted and len(cells) != text.count("\n"):
        return None
    return (
        cells.select(trimmed(pl.all()))
        if is_quoted or _may_be_padded(content, separator)
        else cells
    )


def _may_be_padded(content: bytes, separator: str) -> bool:
    """Whether a cell may start or end with a space. Looking costs far less than trimming."""
    if not content.isascii() or (separator != "\t" and b"\t" in content):
        return True
    if separator == " " or b" " not in content:
        return False
    codes = np.frombuffer(b"\n%b\n" % content, np.uint8)
    spaces = np.flatnonzero(codes == ord(" "))
    return bool(np.isin(codes[[spaces - 1, spaces + 1]], [ord(separator), ord("\n")]).any())


def _read_irregular(
    name: str, text: str, separator: str, heading: Heading, first_line: int
) -> tuple[pl.DataFrame, list[int]]:
    rows, starts, width, lines = [], [], heading.width, text.split("\n")
    for line, cells in records(name, text, separator, first_line=first_line, forgiving=False):
        start = lines[line - first_line].lstrip(" ")
        if start.startswith("# ") or (len(cells) != width and start.startswith(("#", "%"))):
            continue
        if len(cells) != width:
            if not "".join(cells).strip():
                continue
            if len(cells) < width or "".join(cells[width:]).strip():
                stops = line == first_line + len(lines) - 1 and len(cells) < width
                raise InputError(
                    f"{name}, line {line}: the table has {width} columns, but this line has "
                    f"{len(cells)}. {_cure(heading, line, separator, len(cells), stops=stops)}"
                )
        rows.append(cells[:width])
        starts.append(line)
    schema = dict.fromkeys(numbered(width), pl.String)
    frame = pl.DataFrame(rows, schema=schema, orient="row")
    return frame.select(trimmed(pl.all())), starts


def _cure(heading: Heading, line: int, separator: str, width: int, *, stops: bool) -> str:
    if stops:
        return "The file stops there, in mid-line."
    if heading.header is None and line == heading.first_line:
        cure = f"If it is no row of data, add --skip-lines {line}."
    elif width < heading.width:
        cure = "Give it a value, even an empty one, for each column, or remove it."
    else:
        cure = f"Remove the extra values, or quote any that holds {SEPARATORS[separator]}."
    if heading.header is None:
        cure += " If each line is a user and then her items, add --form lists."
    return cure
