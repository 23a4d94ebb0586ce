"""What the values of a column look like, where no header says what they are."""

import math

import polars as pl

from recleak.data.io.columns.cells import words_as_digits
from recleak.data.io.columns.times import looks_like_times
from recleak.data.io.sheet import SheetColumn
from recleak.data.scale import TELLING_ROWS, are_counts
from recleak.data.values import UNKNOWN, as_numbers

LARGEST_RATING, _SHORT_SCALE, STARS = 100, 20, 5
# A user's ratings seldom differ by exactly one, ten times running; filters remove a few steps.
_TELLING_STEPS, _UNBROKEN_STEPS, _JUDGED_ROWS = 10, 0.8, 10_000
# Amazon's files put the item first.
_ITEM_SHAPE = r"^(B[0-9A-Z]{9}|\d{9}[\dX]|(?i:i|m|tt|item|movie|product)[-_]?\d+)$"
_USER_SHAPE = r"^(A[0-9A-Z]{10,}|(?i:u|user)[-_]?\d+)$"


def are_item_then_user(first: SheetColumn, second: SheetColumn) -> bool:
    return (
        first.head().str.contains(_ITEM_SHAPE).all()
        and second.head().str.contains(_USER_SHAPE).all()
    )


def may_be_user_and_item(
    first: SheetColumn, second: SheetColumn, third: SheetColumn | None
) -> bool:
    """Not if the second is more like a rating than the third, or the first numbers the rows."""
    has_scale = third is not None and magnitude(third) <= _SHORT_SCALE
    if magnitude(second) <= STARS and not has_scale:
        return False
    if len(first.raw) > TELLING_ROWS and max(magnitude(first), magnitude(second)) <= STARS:
        return False
    return third is None or has_scale or looks_like_times(third) or not numbers_rows(first)


def holds_ratings(column: SheetColumn) -> bool:
    """Small numbers, true and false, or counts."""
    if magnitude(column) <= LARGEST_RATING:
        return True
    numbers = as_numbers(column.head())
    is_plain = not numbers.has_nulls() and not looks_like_times(column)
    return is_plain and are_counts(numbers.to_numpy())


def counts_steps(column: SheetColumn, user: SheetColumn) -> bool:
    """Whether the values number each user's rows: none comes twice, and few are skipped."""
    rows = pl.DataFrame({"user": user.values, "step": column.values})
    if rows.head(_JUDGED_ROWS).is_duplicated().any():
        return False
    rows = rows.with_columns(column.text.cast(pl.Int64, strict=False).alias("step"))
    gaps = rows.sort("step").select(pl.col("step").diff().over("user")).to_series().drop_nulls()
    are_steps = (gaps > 0).all() and (gaps == 1).sum() >= _UNBROKEN_STEPS * len(gaps)
    return len(gaps) >= _TELLING_STEPS and are_steps and not rows["step"].has_nulls()


def is_constant(column: SheetColumn) -> bool:
    return len(column.raw) > TELLING_ROWS and column.values.n_unique() == 1


def holds_measures(column: SheetColumn) -> bool:
    """Fractions, dates and seconds since 1970 are no ids."""
    text = column.head()
    is_measure = text.str.contains(r"^-?\d+[.,]\d*[1-9]0*$|^\d+[-/]\d+[-/]\d+(\b|T)")
    is_moment = text.str.contains(r"^([89]\d{8}|1\d{9})$")
    return bool(is_measure.any()) or (bool(is_moment.all()) and 2 * text.n_unique() > len(text))


def magnitude(column: SheetColumn) -> float:
    """How large the first cells get, but for a rare code. Infinite unless most are numbers."""
    text = column.head().filter(~column.head().str.contains(UNKNOWN))
    numbers = as_numbers(words_as_digits(text)).abs()
    numbers = numbers.filter(numbers.is_finite())
    if 2 * len(numbers) <= len(text):
        return math.inf
    levels = numbers.unique().sort()
    return float(levels[-2] if len(levels) > 2 and levels[-1] in (99, 999, 9999) else levels[-1])


def is_scale(column: SheetColumn) -> bool:
    is_graded = column.head().n_unique() <= _SHORT_SCALE + 1 or holds_measures(column)
    return magnitude(column) <= _SHORT_SCALE and is_graded


def numbers_rows(column: SheetColumn) -> bool:
    steps = column.head().cast(pl.Int64, strict=False).diff()[1:]
    return len(steps) > TELLING_ROWS and not steps.has_nulls() and (steps == 1).all()
