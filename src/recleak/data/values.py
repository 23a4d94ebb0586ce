"""What a column holds: numbers, moments or text."""

from collections.abc import Callable
from functools import partial

import polars as pl

UNKNOWN = r"^(?i:n/?a|nan|null|none|unknown|\\N|[-?])$"
"""How a cell says that its value is not known."""

FLAG = r"^(?i:[01](\.0)?|true|false)$"
POINT_DECIMAL = r"^[+-]?([1-9]\d{0,2}([, ']\d{3})+|\d*)(\.\d*)?([eE][+-]?\d+)?$"
COMMA_DECIMAL = r"^[+-]?([1-9]\d{0,2}([. ']\d{3})+|\d*)(,\d+)?([eE][+-]?\d+)?$"

# One `#DIV/0!` must not hide the size of all the other numbers from an audit.
_LEAST_READ = 0.99


def typed(column: pl.Series) -> pl.Series:
    """A column of `Ratings.columns` or of a side table as Float64, Datetime or String.

    It is numbers, or ISO dates, where all its known cells are but for a rare stray one, which
    counts as unknown. Lists are joined by `|`.

    >>> typed(pl.Series(["1.50", "NA", None])).to_list()
    [1.5, None, None]
    """
    dtype = column.dtype
    if dtype.is_numeric() or dtype in (pl.Boolean, pl.Duration, pl.Time):
        return column.to_physical().cast(pl.Float64).fill_nan(None)
    if dtype.is_temporal():
        return column.cast(pl.Datetime("us"))
    text = column if dtype == pl.Enum else as_text(column)
    is_known = by_category(text, lambda cells: ~cells.str.contains(UNKNOWN)).fill_null(False)
    first = text.gather(is_known.arg_true().head(100)).cast(pl.String)
    for read in (as_numbers, _as_moments):
        # The first cells rule out most readings, at no cost.
        if read(first).null_count() > 10:
            continue
        values = by_category(text, partial(_read_known, read))
        if values.count() >= _LEAST_READ * int(is_known.sum()) > 0:
            return values
    return text.cast(pl.String)


def _read_known(read: Callable[[pl.Series], pl.Series], text: pl.Series) -> pl.Series:
    return read(text.set(text.str.contains(UNKNOWN).fill_null(False), None))


def by_category(column: pl.Series, read: Callable[[pl.Series], pl.Series]) -> pl.Series:
    """What `read` makes of each cell's text. It sees each of an Enum's values only once."""
    if isinstance(dtype := column.dtype, pl.Enum) and len(dtype.categories) <= len(column):
        return read(dtype.categories).gather(column.to_physical()).rename(column.name)
    return read(column.cast(pl.String))


def as_text(column: pl.Series) -> pl.Series:
    """Any column as String. Lists are joined by `|`."""
    try:
        if column.dtype in (pl.List, pl.Array):
            return column.cast(pl.List(pl.String)).list.join("|")
        return column.cast(pl.String)
    except pl.exceptions.PolarsError:
        cells = [None if cell is None else str(cell) for cell in column.to_list()]
        return pl.Series(column.name, cells, dtype=pl.String)


def as_numbers(text: pl.Series) -> pl.Series:
    """Floats, with either decimal mark; null where a cell is no number."""
    numbers = text.cast(pl.Float64, strict=False)
    if numbers.null_count() == text.null_count():
        return numbers
    return with_decimal_points(text).cast(pl.Float64, strict=False)


def with_decimal_points(text: pl.Series) -> pl.Series:
    """The text with decimal commas as points, and no marks between thousands."""
    text = text.str.replace_many(
        ["\N{MINUS SIGN}", "\N{NO-BREAK SPACE}", "\N{NARROW NO-BREAK SPACE}"], ["-", " ", " "]
    )
    with_point, with_comma = text.str.contains(POINT_DECIMAL), text.str.contains(COMMA_DECIMAL)
    is_comma = with_comma.sum() > with_point.sum()
    bare = text.str.replace_all("[. ']" if is_comma else "[, ']", "").str.replace(",", ".")
    return bare.zip_with(with_comma if is_comma else with_point, text)


def _as_moments(text: pl.Series) -> pl.Series:
    clock = (text + " 00:00:00").str.replace("T", " ").str.head(19)
    return clock.str.to_datetime("%Y-%m-%d %H:%M:%S", time_unit="us", strict=False)
