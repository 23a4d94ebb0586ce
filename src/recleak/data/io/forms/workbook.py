"""Excel workbooks."""

import io
import re
import zipfile

import polars as pl

from recleak.core.errors import InputError
from recleak.core.limits import MAX_GRID_CELLS
from recleak.data.io.columns import names
from recleak.data.io.forms.heading import HEAD_ROWS, find_heading
from recleak.data.io.sheet import Sheet, numbered, on_lines, trimmed, without_empty_rows
from recleak.data.io.sources.files import POLARS_ERRORS, check_zip, reading
from recleak.data.tables import SideTable

_ONE_SHEET = "Only one sheet of a workbook is read. Save this one as a file of its own."
_USED_RANGE = re.compile(rb'<dimension ref="[A-Z]+\d+:([A-Z]{1,3})(\d+)"')


def read_workbook(name: str, content: bytes) -> Sheet:
    """Read the sheet whose header names the most roles; of equals, the first."""
    import fastexcel

    with reading(f"{name} as an xlsx workbook", fastexcel.FastExcelError, *POLARS_ERRORS):
        _check_limits(name, content)
        book = fastexcel.read_excel(content)
        grids = {
            title: book.load_sheet(title, header_row=None, skip_rows=0, dtypes="string").to_polars()
            for title in book.sheet_names
        }
    grids = {title: grid for title, grid in grids.items() if not grid.is_empty()}
    if not grids:
        raise InputError(f"{name} is empty.")
    title = max(grids, key=lambda title: _promise(grids[title]))
    grid = grids[title]
    grid.columns = numbered(grid.width)
    grid, lines = without_empty_rows(grid.select(trimmed(pl.all())), range(1, len(grid) + 1))
    head = map(list, grid.head(HEAD_ROWS).fill_null("").iter_rows())
    heading = find_heading(name, list(zip(lines, head, strict=False)))
    start = lines.index(heading.first_line)
    return Sheet(
        name=name,
        form="xlsx workbook",
        cells=grid[start:],
        header=heading.header,
        where=on_lines(name, lines[start:], word="row"),
        notes=heading.notes,
        tables=tuple(
            SideTable.unjoined(f"{name}: sheet {other}", _ONE_SHEET)
            for other in grids
            if other != title
        ),
    )


def _check_limits(name: str, content: bytes) -> None:
    check_zip(name, content)
    with zipfile.ZipFile(io.BytesIO(content)) as archive:
        for part in archive.infolist():
            with archive.open(part) as stream:
                used = _USED_RANGE.search(stream.read(4096))
            if used and _column_number(used[1]) * int(used[2]) > MAX_GRID_CELLS:
                raise InputError(
                    f"{name} has a sheet that spans more than the limit of "
                    f"{MAX_GRID_CELLS:,} cells. Save the table as CSV."
                )


def _column_number(letters: bytes) -> int:
    return sum(26**power * (letter - ord("A") + 1) for power, letter in enumerate(letters[::-1]))


def _promise(grid: pl.DataFrame) -> tuple[int, bool]:
    known = max(names.count_known(row) for row in grid.head(20).fill_null("").iter_rows())
    return min(known, 3), grid.width > 1
