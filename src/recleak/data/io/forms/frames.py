"""Polars and pandas frames, whose columns have types of their own."""

import re
from collections.abc import Sequence
from contextlib import suppress
from typing import Any

import numpy as np
import polars as pl

from recleak.core.limits import check_table
from recleak.data.io.sheet import NoRowsError, Sheet, numbered, on_lines, without_empty_rows
from recleak.data.io.sources.files import POLARS_ERRORS

FRAME = "data frame"


def read_polars(frame: pl.DataFrame | pl.LazyFrame, name: str = FRAME, form: str = FRAME) -> Sheet:
    rows = frame.lazy().select(pl.len()).collect().item()
    check_table(name, rows, len(frame.collect_schema()))
    table = frame.lazy().collect()
    return _sheet(name, form, table.columns, table.get_columns())


def read_pandas(frame: Any) -> Sheet:
    """Convert column by column, which needs no pyarrow. A named index counts as columns."""
    check_table(FRAME, *frame.shape)
    if any(level is not None and level not in frame.columns for level in frame.index.names):
        frame = frame.reset_index(allow_duplicates=True)
    columns = [_from_pandas(column) for _, column in frame.items()]
    return _sheet(FRAME, FRAME, list(map(str, frame.columns)), columns)


def _from_pandas(column: Any) -> pl.Series:
    if column.dtype.kind == "M":
        return pl.Series(column.to_numpy("datetime64[ns]"))
    if column.dtype.kind == "f" or (column.dtype.kind in "biu" and not column.hasnans):
        return pl.Series(column.to_numpy(getattr(column.dtype, "numpy_dtype", None)))
    pairs = zip(column.tolist(), column.isna().tolist(), strict=True)
    cells = [None if missing else _plain(cell) for cell, missing in pairs]
    with suppress(TypeError, OverflowError, *POLARS_ERRORS):
        if (series := pl.Series(cells)).dtype != pl.Object:
            return series
    return pl.Series([None if cell is None else str(cell) for cell in cells], dtype=pl.String)


def _plain(cell: object) -> object:
    if isinstance(cell, list | tuple | set | np.ndarray):
        return [_plain(one) for one in cell]
    return cell.item() if isinstance(cell, np.number | np.str_ | np.bool_) else cell


def _sheet(name: str, form: str, header: Sequence[str], columns: Sequence[pl.Series]) -> Sheet:
    if not columns:
        raise NoRowsError(f"{name} is empty.")
    places = numbered(len(columns))
    columns = [one.fill_nan(None) if one.dtype.is_float() else one for one in columns]
    cells = pl.DataFrame(dict(zip(places, columns, strict=True)))
    cells, lines = without_empty_rows(cells, range(1, len(cells) + 1))
    # pandas numbers nameless columns, and Polars names them column_0 or column_1 onwards.
    is_unnamed = list(header) == places or all(re.fullmatch(r"column_\d+", one) for one in header)
    return Sheet(
        name=name,
        form=form,
        cells=cells,
        header=None if is_unnamed else tuple(title.strip() for title in header),
        where=on_lines(name, lines, word="row"),
        is_typed=True,
    )
