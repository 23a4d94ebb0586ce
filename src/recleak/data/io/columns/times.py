"""A column of times, as nanoseconds since the epoch."""

import re
from itertools import product

import numpy as np
import polars as pl

from recleak.core.arrays import Ints
from recleak.data.header import NANOSECONDS
from recleak.data.io.sheet import SheetColumn
from recleak.data.settings import DATE_ORDERS
from recleak.data.values import as_numbers, with_decimal_points

_UNITS = {"seconds": NANOSECONDS, "milliseconds": 10**6, "microseconds": 10**3, "nanoseconds": 1}
_EXACT = pl.Decimal(38, 9)
_LARGEST = 2**63 - 1
# Smaller numbers would be moments before 1973, so they are counters or spans.
_FIRST_EPOCH_SECOND = 10**8
_JUDGED_TIMES = 10_000
_STRAY = (
    "is far from the other times: it is a placeholder, or in another unit. Mend or remove the "
    "row, or leave the times out with --columns time=none"
)
_EXCEL_DAYS, _EXCEL_DAY_OF_EPOCH = (20_000, 70_000), 25_569

# Parsing wraps round beyond the years that 64 bits hold, so each form is guarded by a pattern.
_YEAR = r"(1[7-9]|2[01])\d\d"
_COMPACT = r"^(19|20)\d\d(0[1-9]|1[0-2])[0-3]\d([0-2]\d[0-5]\d([0-5]\d)?)?$"
_NUMBER = r"^[+-]?\d+([., \u00a0\u202f]\d{3})*([.,]\d*)?([eE][+-]?\d+)?$"
_PLAIN_DATES = {
    rf"^{_YEAR}[-/.]\d": ["%Y-%m-%d", "%Y/%m/%d", "%Y.%m.%d"],
    rf"^{_YEAR}\d{{4}}": ["%Y%m%d"],
    rf"[A-Za-z].*\b{_YEAR}\b": [
        *("%d %B %Y", "%d %b %Y", "%d-%b-%Y", "%B %d, %Y", "%b %d, %Y", "%B %d %Y", "%b %d %Y"),
        *("%a, %d %b %Y", "%A, %B %d, %Y", "%a %b %d %H:%M:%S %z %Y", "%a %b %e %H:%M:%S %Y"),
    ],
    r"^\d\d?-[A-Za-z]{3}-\d\d\b": ["%d-%b-%y"],
    rf"^\d\d \d\d?, {_YEAR}$": ["%m %d, %Y"],
}
_CLOCKS = ["%H:%M:%S%.f", "%H:%M", "%I:%M:%S %p", "%I:%M %p", "%H%M%S", "%H%M"]
_ZONES = ["", "%#z", " UTC", " GMT"]
_ENDINGS = ["", *map("".join, product([" ", "T", ", "], _CLOCKS, _ZONES))]


def looks_like_times(column: SheetColumn) -> bool:
    """Whether most of the first cells are dates, or numbers large enough to be moments."""
    text = column.head(1000)
    is_moment = as_numbers(text) >= _FIRST_EPOCH_SECOND
    is_date = text.str.contains(
        rf"^\d+[-/.]\w+[-/.]\d\d|^[\w, ]{{4,20}} {_YEAR}( \d\d?:.*)?$|{_COMPACT}"
    )
    return 2 * (is_moment | is_date).sum() > len(text)


def read_times(column: SheetColumn, date_order: str | None) -> tuple[Ints, str]:
    """The times, and how they were read. Dates with no offset are taken as UTC."""
    values = column.values
    column.refuse(values.is_null(), "is empty.")
    if values.dtype.is_temporal():
        column.refuse(~values.dt.year().is_between(1700, 2199), "is not a time from 1700 to 2199.")
        return values.dt.epoch("ns").to_numpy(), "dates"
    return _read_numbers(column) if _holds_numbers(column) else _read_dates(column, date_order)


def time_form(column: SheetColumn, how: str) -> int | str:
    """The unit or the format in which to write such times. Other dates are written as ISO."""
    if (unit := _UNITS.get(how.split()[0])) is not None:
        return unit
    first = column.head(1)[0]
    if re.fullmatch(_COMPACT, first) and column.text.str.len_bytes().n_unique() == 1:
        return "%Y%m%d%H%M%S"[: len(first) - 2]
    if not column.text.str.contains(r":|^\d{5}[.,]\d|\d{12}").any():
        return "%Y-%m-%d"
    zone = "Z" if first.endswith("Z") else "%:z" if re.search(r":\d\d.*[+-]\d", first) else ""
    return f"%Y-%m-%d{'T' if re.search(r'[0-9]T[0-9]', first) else ' '}%H:%M:%S%.f{zone}"


def _holds_numbers(column: SheetColumn) -> bool:
    """Whether most of the first cells are numbers, other than dates such as 20240131."""
    head = column.values.head(1000).cast(pl.String)
    if head.str.contains(_COMPACT).all() and column.text.str.contains(_COMPACT).all():
        return False
    return 2 * head.str.contains(_NUMBER).sum() > len(head)


def _read_numbers(column: SheetColumn) -> tuple[Ints, str]:
    """The unit is the coarsest in which the times fit 64 bits, that is, fall before 2262."""
    numbers = _exact_numbers(column)
    low, high = int(numbers.min()), int(numbers.max())  # type: ignore[arg-type]
    largest = max(abs(low), abs(high))
    if largest >= _LARGEST:
        column.refuse(numbers.abs() >= largest, "is too large to be a time.")
    may_be_days = "date" in column.name.casefold() or not numbers.dtype.is_integer()
    if may_be_days and _EXCEL_DAYS[0] < low <= high < _EXCEL_DAYS[1]:
        seconds = ((numbers.cast(pl.Float64) - _EXCEL_DAY_OF_EPOCH) * 86_400).round()
        return seconds.cast(pl.Int64).to_numpy() * NANOSECONDS, "Excel's day numbers"
    unit = _unit_of(largest)
    if unit != "seconds":
        _refuse_strays(column, numbers)
    start = "since 1970" if largest >= _FIRST_EPOCH_SECOND else "from an unknown start"
    if numbers.dtype.is_integer():
        scaled = np.multiply(numbers.to_numpy(), _UNITS[unit], dtype=np.int64, casting="unsafe")
        return scaled, f"{unit} {start}"
    return (numbers * _UNITS[unit]).cast(pl.Int64).to_numpy(), f"{unit} {start}"


def _exact_numbers(column: SheetColumn) -> pl.Series:
    """Integers or decimals: floats would merge nearby times."""
    if column.values.dtype.is_integer():
        return column.values
    if not (numbers := column.text.cast(pl.Int64, strict=False)).has_nulls():
        return numbers
    numbers = column.text.cast(_EXACT, strict=False)
    if numbers.has_nulls():
        text = with_decimal_points(column.text)
        # A number with an exponent was a float before it was written.
        floats = text.cast(pl.Float64, strict=False).cast(_EXACT, strict=False)
        numbers = text.cast(_EXACT, strict=False).fill_null(floats)
    column.refuse(numbers.is_null(), "is not a time.")
    return numbers


def _unit_of(size: float) -> str:
    return next(unit for unit, scale in _UNITS.items() if (int(size) + 1) * scale <= _LARGEST)


def _refuse_strays(column: SheetColumn, numbers: pl.Series) -> None:
    """Refuse a placeholder that would change the unit of all, and times in another unit."""
    sizes = numbers.cast(pl.Float64).abs()
    sample = numbers.gather_every(len(numbers) // _JUDGED_TIMES + 1).cast(pl.Float64)
    usual = float(np.median(sample.filter(sample > 0))) if (sample > 0).any() else 0.0
    is_large = sizes >= _LARGEST // _UNITS[_unit_of(usual)]
    is_small = sizes.is_between(_FIRST_EPOCH_SECOND, usual / 100)
    rest = sizes.filter(~is_large & ~is_small).to_numpy()
    # Spans that start near zero reach these sizes too, but leave no gap.
    if is_large.any() and sizes.filter(is_large).to_numpy().min() > 2 * rest.max(initial=0):
        column.refuse(is_large, _STRAY)
    if is_small.any() and not sizes.is_between(usual / 100, usual / 10).any():
        column.refuse(is_small, _STRAY)


def _read_dates(column: SheetColumn, date_order: str | None) -> tuple[Ints, str]:
    text = column.text.str.replace(r"^(\d{8})(\d{4}|\d{6})$", "${1}T${2}")
    text = text.str.replace(r"^(\d\d?)[-.](\d\d?)[-.](\d\d)", "${1}/${2}/${3}")
    plain = _parse(text, _PLAIN_DATES, pl.repeat(None, len(text), dtype=pl.Int64, eager=True))
    if not plain.has_nulls():
        return plain.to_numpy(), "dates"
    readings = {
        order: _parse(text, _ordered_dates(order), plain)
        for order in ([date_order] if date_order else DATE_ORDERS)
    }
    complete = {order: times for order, times in readings.items() if not times.has_nulls()}
    if not complete:
        best = min(readings.values(), key=pl.Series.null_count)
        raise column.fault(best.is_null().arg_true()[0], "is not a time, or not like the others.")
    (order, times), *others = complete.items()
    for other, other_times in others:
        column.refuse(
            times != other_times,
            f"could be {order} or {other}. Add --columns dates={order} or dates={other}.",
        )
    return times.to_numpy(), f"{order} dates"


def _ordered_dates(order: str) -> dict[str, list[str]]:
    short = {r"^\d\d?/\d\d?/\d\d\b": [DATE_ORDERS[order]]}
    long = {rf"^\d\d?/\d\d?/{_YEAR}": [DATE_ORDERS[order].replace("%y", "%Y")]}
    return short if order == "year-first" else long | short


def _parse(text: pl.Series, dates: dict[str, list[str]], times: pl.Series) -> pl.Series:
    """Fill the gaps in `times`: find the format of the first, apply it to all, and go on."""
    for guard, formats in dates.items():
        waiting = times.is_null() & text.str.contains(guard)
        while waiting.any() and (form := _format_of(text.filter(waiting).head(1), formats)):
            times = times.fill_null(_with_format(text, form).set(~waiting, None))
            waiting &= times.is_null()
    return times


def _format_of(cell: pl.Series, dates: list[str]) -> str | None:
    endings = _ENDINGS if cell.str.contains(r":|\dT\d").item() else [""]
    forms = (date + end for end, date in product(endings, dates) if not ("%H" in date and end))
    return next((form for form in forms if not _with_format(cell, form).has_nulls()), None)


def _with_format(text: pl.Series, form: str) -> pl.Series:
    # The cache pays only where values repeat, as days do.
    has_clock = "%M" in form
    moments = text.str.to_datetime(
        form, time_unit="ns", time_zone="UTC", strict=False, cache=not has_clock
    )
    return moments.dt.epoch("ns")
