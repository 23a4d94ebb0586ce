"""Columns read as ids or as numbers. A cell that doesn't fit is an error, never a gap."""

import math
import shlex

import polars as pl

from recleak.core.arrays import Floats
from recleak.data.io.sheet import SheetColumn
from recleak.data.values import (
    COMMA_DECIMAL,
    POINT_DECIMAL,
    UNKNOWN,
    by_category,
    with_decimal_points,
)

_LARGEST_RATING = 1e15
_YES_AND_NO = {"true": "1", "yes": "1", "like": "1", "false": "0", "no": "0", "dislike": "0"}
_SPREADSHEET_ERRORS = ["#N/A", "#DIV/0!", "#NAME?", "#NULL!", "#NUM!", "#REF!", "#VALUE!"]
_EXACT_IN_FLOATS = {"Float16": 2**11, "Float32": 2**24, "Float64": 2**53}


def read_ids(column: SheetColumn) -> pl.Series:
    """The ids as text, or as integers or an Enum that give that text. The float 7.0 is the id 7."""
    values = column.values
    column.refuse(values.is_null(), "is empty.")
    if values.dtype.is_integer():
        return values
    if _are_whole_floats(values):
        column.refuse(
            values.abs() >= _EXACT_IN_FLOATS[str(values.dtype)],
            "is an id held as a float, which has lost its last digits. Read ids as text.",
        )
        return values.cast(pl.Int64)
    is_error = by_category(values, lambda text: text.is_in(_SPREADSHEET_ERRORS))
    column.refuse(is_error, "is a spreadsheet's error, not an id.")
    return values if values.dtype == pl.Enum else column.text


def key_text(column: SheetColumn) -> pl.Series:
    """Ids as text, null where there is none."""
    ids = column.values
    return (ids.cast(pl.Int64, strict=False) if _are_whole_floats(ids) else ids).cast(pl.String)


def _are_whole_floats(values: pl.Series) -> bool:
    return values.dtype.is_float() and (values == values.floor()).all()


def read_numbers(column: SheetColumn, *, counts: bool = False) -> Floats:
    """Finite numbers. In `counts`, 1,234 is a whole number, and an unknown one is NaN."""
    numbers = parse_numbers(column, counts=counts)
    faulty = ~numbers.is_finite().fill_null(False)
    column.refuse(faulty & ~is_unknown(column) if counts else faulty, "is not a number.")
    return numbers.to_numpy()


def read_ratings(
    column: SheetColumn, unrated: list[str], ignored: pl.Series | None = None
) -> Floats:
    """Finite numbers, or 1 for yes and 0 for no; NaN where a row is unrated or ignored."""
    numbers = parse_numbers(column)
    if numbers.null_count() == len(numbers):
        numbers = words_as_digits(column.text).cast(pl.Float64, strict=False)
    faulty = ~numbers.is_between(-_LARGEST_RATING, _LARGEST_RATING).fill_null(False)
    for absent in (are_unrated(column.values, numbers, unrated), ignored):
        if absent is not None:
            faulty, numbers = faulty & ~absent, numbers.set(absent, None)
    if faulty.any():
        row = faulty.arg_true()[0]
        if numbers[row] is not None and math.isfinite(numbers[row]):
            raise column.fault(row, "is too large to be a rating.")
        marks = shlex.quote(",".join([*unrated, column.text[row] or "empty"]))
        cure = f"If it means that the row is not rated, add --unrated={marks}"
        raise column.fault(row, "is not a number.", cure if is_unknown(column)[row] else "")
    return numbers.to_numpy()


def words_as_digits(text: pl.Series) -> pl.Series:
    """The text in lower case, with 1 for yes and 0 for no."""
    return text.str.to_lowercase().replace(_YES_AND_NO)


def are_unrated(cells: pl.Series, numbers: pl.Series, unrated: list[str]) -> pl.Series | None:
    """The cells that hold one of the owner's marks for "not rated", if she gave any."""
    marks = pl.Series([mark for mark in unrated if mark != "none"], dtype=pl.String)
    if marks.is_empty():
        return None
    codes = marks.cast(pl.Float64, strict=False).drop_nulls()
    is_marked = cells.cast(pl.String).fill_null("empty").is_in(marks.implode())
    return is_marked | numbers.is_in(codes.implode()).fill_null(False)


def is_unknown(column: SheetColumn) -> pl.Series:
    """Cells of a side table that are empty or say so. Ratings and ids have no such cells."""
    return by_category(column.values, lambda text: text.str.contains(UNKNOWN)).fill_null(True)


def parse_numbers(column: SheetColumn, *, counts: bool = False) -> pl.Series:
    """Floats, null where a cell is no number."""
    values = column.values.rechunk()
    if values.dtype.is_integer() or values.dtype == pl.Float64:
        return values.cast(pl.Float64)
    # Float32 goes through text too, so that 0.1 stays 0.1.
    numbers = by_category(values, lambda text: text.cast(pl.Float64, strict=False))
    if numbers.null_count() == values.null_count():
        return numbers
    text = column.text
    if not counts and all(text.str.contains(one).all() for one in (POINT_DECIMAL, COMMA_DECIMAL)):
        column.refuse(
            text.str.contains(",", literal=True),
            "could have a decimal comma or a thousands comma. Write it with neither.",
        )
    return with_decimal_points(text).cast(pl.Float64, strict=False)
