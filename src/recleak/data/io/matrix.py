"""A sheet of users by items, reshaped to a row for each rated cell."""

from dataclasses import replace

import numpy as np
import polars as pl

from recleak.core import limits
from recleak.core.errors import InputError
from recleak.data.io.columns import names
from recleak.data.io.columns.cells import are_unrated
from recleak.data.io.sheet import Sheet, SheetColumn
from recleak.data.values import UNKNOWN, as_numbers, as_text

_COMPARED_COLUMNS = 50
# Jester's mark for an empty cell.
_CODE = 99


def from_matrix(sheet: Sheet, unrated: list[str]) -> Sheet:
    """A cell that is empty or unrated is no event. With no ids, rows and columns count from 0."""
    places = {role: at for role, at in sheet.roles.items() if role in ("user", "row")}
    if not places and _holds_users(sheet.columns[0]):
        if sheet.header is None:
            raise InputError(
                f"The first column of {sheet.name} is not like the others. If it holds the users' "
                "ids, add --columns user=1; to leave it out, add --columns row=1."
            )
        places["user"] = 0
    items, size = sheet.free(places), len(sheet.cells)
    if len(items) * size > limits.MAX_GRID_CELLS:
        raise InputError(
            f"{sheet.name} has more cells than the limit of {limits.MAX_GRID_CELLS:,} for a "
            "matrix. Save it as a sparse matrix, or with a row for each rating."
        )
    # Column by column as the cells are held, then back into the order of the file.
    cells = pl.concat([as_text(one.raw).rename("rating") for one in items], rechunk=True)
    absent = cells.str.contains(UNKNOWN).fill_null(True)
    if (is_marked := are_unrated(cells, as_numbers(cells), unrated)) is not None:
        absent |= is_marked
    user, item = np.nonzero(~absent.to_numpy().reshape(len(items), size).T)
    if not len(user):
        raise InputError(f"{sheet.name} has no rated cell.")
    place = places.get("user")
    users = pl.int_range(size, eager=True) if place is None else sheet.columns[place].raw
    ids = pl.Series("item", [one.name for one in items] if sheet.header else range(len(items)))
    columns = [users[user].rename("user"), ids[item], cells[item * size + user]]
    rows = sheet.reshaped(columns, pl.Series(user), {one.name: one.name for one in columns})
    return replace(rows, form=f"{sheet.form}, as a matrix")


def _holds_users(first: SheetColumn) -> bool:
    """By its name, or by holding what no rating in the next columns does."""
    header = first.sheet.header
    if header is not None and (not header[0] or names.count_known(header[:1])):
        return True
    text, own = first.head(), as_numbers(first.head())
    others = first.sheet.columns[1:_COMPARED_COLUMNS] or [first]
    usual = as_numbers(pl.concat([one.head() for one in others])).to_numpy()
    beyond = (own > usual[usual < _CODE].max(initial=0) + 1) & (own != _CODE)
    return (own.is_null() & ~text.str.contains(UNKNOWN)).any() or 2 * beyond.sum() > len(own)
