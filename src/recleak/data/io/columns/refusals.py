"""Refusals of a table whose reading is unclear, each with the options that would settle it."""

from collections.abc import Mapping

import polars as pl

from recleak.core.errors import InputError
from recleak.data.io.columns import names
from recleak.data.io.columns.shapes import (
    LARGEST_RATING,
    STARS,
    are_item_then_user,
    holds_measures,
    is_scale,
    magnitude,
    numbers_rows,
)
from recleak.data.io.columns.times import looks_like_times
from recleak.data.io.sheet import Sheet
from recleak.data.scale import TELLING_ROWS
from recleak.data.settings import columns_option
from recleak.data.values import as_numbers

# Tables of events seldom have so many columns and no header.
_WIDE = 10


def unclear(sheet: Sheet, cause: str, cure: str | None) -> InputError:
    if cure is None:
        cure = "Name them by position or by name, with --columns user=...,item=...,rating=..."
    return InputError(
        f"Cannot tell the roles of the columns in {sheet.name}: {cause}. The file starts:\n"
        f"{sheet.preview()}\n{cure}".rstrip()
    )


def suggestion(
    sheet: Sheet, places: Mapping[str, int | None], chosen: Mapping[str, str]
) -> str | None:
    """The options that would read the sheet, where its values leave only one reading."""
    if (options := _other_form(sheet)) is not None:
        return options
    if sheet.is_typed and sheet.header and all(name[:1].isdecimal() for name in sheet.header):
        return (
            "Its column names look like a row of data. Give the file itself, or name the columns."
        )
    free = [c for c in sheet.free(places) if c.head().n_unique() > 1]
    free = [column for column in free if not (column.place == 0 and numbers_rows(column))]
    times = [
        one
        for one in free
        if looks_like_times(one) and (holds_measures(one) or magnitude(one) > 1e11)
    ]
    scales = [one for one in free if is_scale(one)]
    ids = [column for column in free if column not in times + scales]
    missing = [role for role in ("user", "item") if places.get(role) is None]
    repeat = not any(one.is_distinct or holds_measures(one) for one in ids)
    if len(ids) != len(missing) or not repeat or len(scales) > 1 or len(times) > 1:
        return None
    ids = ids[::-1] if len(ids) == 2 and are_item_then_user(*ids) else ids
    found = {role: str(column.place + 1) for role, column in zip(missing, ids, strict=True)}
    if "rating" not in places and (scales or sheet.header is None):
        found["rating"] = str(scales[0].place + 1) if scales else "none"
    if "time" not in places and times:
        found["time"] = str(times[0].place + 1)
    return f"If that is what they hold, add {columns_option({**chosen, **found})}"


def _other_form(sheet: Sheet) -> str | None:
    others = [one for one in sheet.columns[1:50] if len(one.head())]
    if len(others) < 2 or names.count_known((sheet.header or ())[1:]):
        return None
    is_wide = len(others) >= _WIDE
    if all(magnitude(column) <= (LARGEST_RATING if is_wide else 2 * STARS) for column in others):
        cells = as_numbers(pl.concat([column.head(100) for column in others]))
        codes = (code for code in (0, 99) if 4 * (cells == code).sum() > len(cells))
        unrated = "".join(f" --unrated {code}" for code in codes)
        return f"If it is a users-by-items matrix, as it seems, add --form matrix{unrated}"
    if sheet.header is None and is_wide and not any(map(is_scale, others)):
        return "If each line is a user and then her items, add --form lists"
    return None


def refuse_false_first_row(sheet: Sheet) -> None:
    """Refuse a first line that may be pandas' column numbers, or the sizes of the table."""
    cells = sheet.cells
    if sheet.header is not None or sheet.first_line is None or len(cells) < TELLING_ROWS:
        return
    first = [int(cell) if str(cell).isdecimal() else -1 for cell in cells.row(0)]
    if first == list(range(cells.width)) and "spaces" not in sheet.form:
        what = "the numbers that pandas gives to nameless columns"
    elif (
        min(first) > STARS
        and (len(cells) - 1 in first or cells.width == 2)
        and _are_sizes(first, cells[1:])
    ):
        what = "the sizes of the table"
    else:
        return
    raise InputError(
        f"{sheet.where(0)}: this could be a row, or {what}. If it is no row, add "
        f"--skip-lines {sheet.first_line}; if it is one, add --skip-lines 0."
    )


def _are_sizes(first: list[int], rest: pl.DataFrame) -> bool:
    sizes = {len(rest)}
    for ids in rest[:, :2]:
        largest = ids.cast(pl.String).cast(pl.Int64, strict=False).fill_null(0).to_numpy().max()
        sizes |= {ids.n_unique(), largest, largest + 1}
    return sizes.issuperset(first)
