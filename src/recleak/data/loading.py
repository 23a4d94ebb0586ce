"""The way in: every table that any command reads comes through here."""

from dataclasses import replace
from typing import Any, Unpack

import polars as pl

from recleak.core.arrays import Floats
from recleak.core.errors import InputError
from recleak.data.io.columns import names
from recleak.data.io.columns.cells import read_ids, read_numbers
from recleak.data.io.forms import read_sheet
from recleak.data.io.release.assembly import read_release
from recleak.data.io.release.side_tables import find_key, match_rows
from recleak.data.io.sheet import SheetColumn
from recleak.data.ratings import Ratings
from recleak.data.settings import LoadArguments as LoadArguments
from recleak.data.settings import ReadSettings, SplitSettings
from recleak.data.settings import Source as Source
from recleak.data.settings import SplitArguments as SplitArguments
from recleak.data.settings import TableSource as TableSource
from recleak.data.splits import Split, make_split, whole


def load(source: Source | Split, **options: Unpack[LoadArguments]) -> Ratings:
    """Read ratings, keeping their order, their repeats and their ids as written.

    `source` is a file, a folder or zip in a known layout, a name such as `ml-100k`, or a frame.
    The options are the fields of `ReadSettings`; `columns` may also be a mapping, such as
    `{"user": "reader", "item": 2}`.

    Examples
    --------
    >>> load(pl.DataFrame({"userId": ["007", "7"], "movie": [1, 1], "stars": [4.5, 0.0]}))
    Ratings(2 rows, 2 users, 1 items)
    """
    given: dict[str, Any] = {**options}
    data, _ = read_release(source, ReadSettings(**given))
    return whole(data) if isinstance(data, Split) else data


def load_split(
    source: Source | Split, *, seed: int = 0, **options: Unpack[SplitArguments]
) -> Split:
    """Read a training part and a test part, or read one table and cut it as `split` says.

    `source` is anything that `load` reads, or a `Split`. That, or a folder's own train and test
    files, stay as they are unless another split than `random` is asked for. The options
    are the fields of `SplitSettings`, for both parts.

    Parameters
    ----------
    seed
        Chooses the test rows of a split that is drawn at random.
    """
    given: dict[str, Any] = {**options}
    settings = SplitSettings(**given)
    data, missing_answers = read_release(source, settings)
    kind = settings.split
    if isinstance(data, Split):
        is_usual = kind == "leave-last-out" and data.task == "next-item"
        if kind in (None, "random", "given") or is_usual:
            return data
        if settings.test is not None or settings.solution is not None:
            raise InputError(f"Give a test part or --split {kind}, not both.")
        data = whole(data)
        data = replace(data, reading=replace(data.reading, task=settings.task))
    elif missing_answers and kind in (None, "given"):
        raise InputError(missing_answers)
    return make_split(data, kind, test_share=settings.test_share, seed=seed)


def load_item_numbers(source: TableSource, item_ids: pl.Series) -> Floats:
    """A number for each item, such as its public vote count; NaN where the table has none."""
    sheet = read_sheet(source)
    key = find_key(sheet, "item")
    rows = match_rows(key, item_ids, "item")
    numbers = read_numbers(_value_column(key, "count"), counts=True)
    return pl.Series(numbers).gather(rows).to_numpy()


def read_submission(source: TableSource) -> tuple[pl.Series, Floats]:
    """The row ids as text, and a finite prediction for each, in the file's order."""
    key, value = submission_columns(source)
    return read_ids(key).cast(pl.String).rename("id"), read_numbers(value)


def submission_columns(
    source: TableSource, key: str | None = None, value: str | None = None
) -> tuple[SheetColumn, SheetColumn]:
    """The ids and the predictions: the columns with these names, or else the likely ones."""
    sheet = read_sheet(source)
    header = sheet.header or ()
    for name in {key, value}:
        if header.count(name) > 1:
            raise InputError(f"{sheet.name} has several columns named {name}.")
    likely = next(iter(names.best_named("row", header)), 0)
    ids = SheetColumn(sheet, header.index(key) if key in header else likely)
    if value in header:
        return ids, SheetColumn(sheet, header.index(value))
    return ids, _value_column(ids, "prediction")


def _value_column(key: SheetColumn, role: str) -> SheetColumn:
    """The only column beside the ids, or else the only one that is named for the role."""
    sheet = key.sheet
    others = [column for column in sheet.columns if column.place != key.place]
    if sheet.header is not None:
        others = [column for column in others if sheet.header[column.place]]
    if len(others) > 1:
        others = [others[place] for place in names.best_named(role, [c.name for c in others])]
    if len(others) != 1:
        raise InputError(
            f"{sheet.name} needs two columns, an id and a {role}. It starts:\n{sheet.preview()}"
        )
    return others[0]


def read_table(source: TableSource) -> pl.DataFrame:
    """A small table with a header, as trimmed text; empty cells are null."""
    sheet = read_sheet(source)
    cells = pl.DataFrame([column.text for column in sheet.columns])
    header = sheet.header
    if header is None:
        header, cells = tuple(name or "" for name in cells.row(0)), cells[1:]
    if len(set(header)) < len(header):
        raise InputError(f"{sheet.name} needs a header that names each column once.")
    cells.columns = list(header)
    return cells
