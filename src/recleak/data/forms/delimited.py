"""Delimited text, read in blocks.

Polars reads each regular block. The csv module reads the others row by row, because it can name
the line of a fault, and takes quotes that Polars refuses.
"""

import csv
import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from itertools import chain, islice

import polars as pl

from recleak.core.errors import InputError
from recleak.data import names
from recleak.data.forms.heading import HEAD_ROWS, Record, find_heading, is_value, usual_width
from recleak.data.formulas import unescape
from recleak.data.ratings import as_whole_numbers
from recleak.data.sheet import Sheet, numbered, trimmed, without_empty_rows

# Parsers take a separator of one character, so this control character stands in for "::".
_COLONS = "\x1f"
_SEPARATORS = {
    _COLONS: "'::'",
    "\t": "tabs",
    ";": "semicolons",
    "|": "pipes",
    ",": "commas",
    " ": "spaces",
}


def read_delimited(name: str, first: str, rest: Iterable[str]) -> Sheet:
    """Read a file from its blocks of whole lines."""
    separator = _find_separator(name, first)
    head = _head(name, _with_one_character(first, separator), separator)
    heading = find_heading(name, head)
    body = first.split("\n", heading.first_line - 1)[-1]
    parts, lines, line = [], [], heading.first_line
    for block in chain([body], rest):
        text = _with_one_character(block, separator)
        cells = _read_regular(text, separator, heading.width)
        starts: Sequence[int]
        if cells is None:
            cells, starts = _read_irregular(name, text, separator, heading.width, line)
            line += text.count("\n")
        else:
            starts = range(line, line + len(cells))
            line += len(cells)
        cells, starts = without_empty_rows(_tidy(cells, text), starts)
        parts.append(cells)
        lines.append(starts)
    return Sheet(
        name=name,
        form=f"text separated by {_SEPARATORS[separator]}",
        cells=pl.concat(parts, how="vertical_relaxed"),
        header=heading.header,
        lines=lines,
        ends_mid_line=not block.endswith("\n"),
        notes=heading.notes,
    )


def _with_one_character(text: str, separator: str) -> str:
    return text.replace("::", _COLONS) if separator == _COLONS else text


def _find_separator(name: str, text: str) -> str:
    lines = "\n".join(text.split("\n", 10 * HEAD_ROWS)[: 10 * HEAD_ROWS])
    return max(_SEPARATORS, key=lambda separator: _fit(name, lines, separator))


def _fit(name: str, text: str, separator: str) -> tuple[float, ...]:
    """How well a separator explains the first lines, by the weightiest evidence first."""
    rows = [cells for _, cells in _head(name, _with_one_character(text, separator), separator)]
    width = usual_width(rows)
    regular = [row for row in rows if len(row) == width > 1]
    if not regular:
        return (0,)
    share = len(regular) / len(rows)
    known_names = names.count_known(regular[0])
    is_untidy = separator == " " and bool(re.search("[;|,] | [;|,]", " ".join(regular[-1])))
    return (
        known_names > 1 and not is_untidy,
        share > 0.5,
        all(map(is_value, regular[-1])),
        separator != " ",
        share,
    )


def _head(name: str, text: str, separator: str) -> list[Record]:
    records = _records(name, text, separator, first_line=1, forgiving=True)
    stripped = ((line, [cell.strip() for cell in cells]) for line, cells in records)
    head = list(islice(((line, cells) for line, cells in stripped if any(cells)), HEAD_ROWS))
    # Between spaces, the mark of a commented header would count as a column.
    return [(n, row[1:] if separator == " " and _is_commented(row) else row) for n, row in head]


def _is_commented(row: Sequence[str]) -> bool:
    return row[0] == "#" and names.count_known(row) > len(row) / 2


def _read_regular(text: str, separator: str, width: int) -> pl.DataFrame | None:
    """The cells, where each line is one row of `width` fields, quoted by the book."""
    is_quoted = '"' in text
    if is_quoted and ' "' in text:
        return None
    # An OSError comes of text that starts like compressed data.
    with suppress(pl.exceptions.PolarsError, OSError):
        cells = pl.read_csv(
            text.encode(),
            has_header=False,
            separator=separator,
            quote_char='"' if is_quoted else None,
            schema=dict.fromkeys(numbered(width), pl.String),
        )
        if separator == " " and any(column.has_nulls() for column in cells):
            return None
        # Polars fills a short row with nulls, so they could hide one.
        may_be_short = cells.to_series(-1).has_nulls()
        if is_quoted:
            return None if may_be_short or len(cells) != text.count("\n") else cells
        return None if may_be_short and text.count(separator) != len(cells) * (width - 1) else cells
    return None


def _read_irregular(
    name: str, text: str, separator: str, width: int, first_line: int
) -> tuple[pl.DataFrame, list[int]]:
    rows, starts = [], []
    for line, cells in _records(name, text, separator, first_line=first_line, forgiving=False):
        if len(cells) != width:
            if not "".join(cells).strip():
                continue
            if len(cells) < width or "".join(cells[width:]).strip():
                hint = "Is it cut off?" if len(cells) < width else "Does a value need quotes?"
                raise InputError(
                    f"{name}, line {line}: the table has {width} columns, but this line has "
                    f"{len(cells)}. {hint}"
                )
        rows.append(cells[:width])
        starts.append(line)
    schema = dict.fromkeys(numbered(width), pl.String)
    return pl.DataFrame(rows, schema=schema, orient="row").select(trimmed(pl.all())), starts


def _records(
    name: str, text: str, separator: str, *, first_line: int, forgiving: bool
) -> Iterator[Record]:
    """Each row, with its line. Files with tabs or pipes often hold quotes that quote nothing."""
    lines = text.split("\n")
    padding = re.compile(rf'" +(?={re.escape(separator)}|$)')
    place = 0
    while place < len(lines):
        cells, taken = lines[place].split(None if separator == " " else separator), 1
        if '"' in lines[place]:
            onward = (padding.sub('"', lines[n]) + "\n" for n in range(place, len(lines)))
            reader = csv.reader(onward, delimiter=separator, skipinitialspace=True, strict=True)
            try:
                cells, taken = next(reader), reader.line_num
            except csv.Error as error:
                if separator in ",;" and not forgiving:
                    raise InputError(
                        f"{name}, line {first_line + place}: a quoted value does not end as it "
                        f"should ({error})."
                    ) from None
        yield first_line + place, cells
        place += taken


def _tidy(cells: pl.DataFrame, text: str) -> pl.DataFrame:
    """Trim and unescape, where the text gives cause, and hold whole numbers compactly."""
    if not text.isascii() or any(mark in text for mark in " \t\"'"):
        cells = cells.select(unescape(trimmed(pl.all())) if "'" in text else trimmed(pl.all()))
    return pl.DataFrame([as_whole_numbers(column) for column in cells])
