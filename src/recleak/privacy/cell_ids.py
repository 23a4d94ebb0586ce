"""Cells by their ids: in frames, and on the grid of another table."""

from dataclasses import replace

import numpy as np
import polars as pl

from recleak.core.arrays import Bools, Ints, Numbers
from recleak.data.ids import places_in
from recleak.data.ratings import Ratings
from recleak.privacy.batches import BATCH_CELLS
from recleak.privacy.cells import Cells

ROLES = ("user", "item")


def coded_frame(rows: Cells | Ratings, **columns: Numbers) -> pl.DataFrame:
    """The ids as enums, which take a quarter of the memory of text, and these columns."""
    coded = {
        role: ids.cast(pl.Enum(ids)).gather(codes)
        for role, ids, codes in (
            ("user", rows.user_ids, rows.user),
            ("item", rows.item_ids, rows.item),
        )
    }
    return pl.DataFrame(coded | {name: pl.Series(values) for name, values in columns.items()})


def stacked_coded(frames: list[pl.DataFrame]) -> pl.DataFrame:
    """One below the other, with the ids of all in one enum for each role."""
    for role in ROLES if len(frames) > 1 else ():
        coded = [_distinct_and_codes(frame[role]) for frame in frames]
        enum = pl.Enum(pl.concat(ids for ids, _ in coded).unique(maintain_order=True))
        frames = [
            frame.with_columns(ids.cast(enum).gather(codes).alias(role))
            for frame, (ids, codes) in zip(frames, coded, strict=True)
        ]
    return pl.concat(frames)


def from_frame(frame: pl.DataFrame, grid: Cells, value: str = "liked") -> Cells:
    """The cells that a frame names, without those whose user or item is not on the grid."""
    (users, user), (items, item) = (_distinct_and_codes(frame[role]) for role in ROLES)
    return _laid_on(grid, Cells(user, item, frame[value].to_numpy(), users, items))[0]


def on_grid(cells: Cells, grid: Cells) -> Cells:
    """These cells with another grid's codes, less those whose user or item it lacks."""
    laid, order = _laid_on(grid, cells)
    return replace(laid, repeats=cells.repeats).with_columns_of(cells, order)


def places_across(cells: Cells, other: Cells) -> tuple[Ints, Bools]:
    """Like `cells.places(other)`, across grids. Also says which of the other's users are here."""
    users, items = _codes_on(cells, other)
    return cells.find(users[other.user], items[other.item]), users >= 0


def cell_of_rows(cells: Cells, table: Ratings) -> Ints:
    """The cell of each row of the table that these cells came from."""
    firsts = (np.cumsum(np.bincount(table.user) > 0) - 1) * cells.n_items
    pairs, places = cells.pairs, np.empty(len(table), dtype=np.int32)
    for start in range(0, len(table), BATCH_CELLS):
        part = slice(start, start + BATCH_CELLS)
        places[part] = np.searchsorted(pairs, firsts[table.user[part]] + table.item[part])
    return places


def _laid_on(grid: Cells, cells: Cells) -> tuple[Cells, Ints]:
    """Also where each came from. The given cells may be in any order."""
    users, items = _codes_on(grid, cells)
    pairs = (users.astype(np.int64) * grid.n_items)[cells.user] + items[cells.item]
    is_missing = (users < 0)[cells.user] | (items < 0)[cells.item]
    pairs[is_missing] = -1
    order = np.argsort(pairs, kind="stable")[np.count_nonzero(is_missing) :]
    return grid.at_pairs(pairs[order], cells.liked[order]), order


def _codes_on(grid: Cells, cells: Cells) -> tuple[Ints, Ints]:
    """The code that each user and each item has on the grid, or -1."""
    users, items = (
        places_in(grid.user_ids, cells.user_ids),
        places_in(grid.item_ids, cells.item_ids),
    )
    return users.fill_null(-1).to_numpy(), items.fill_null(-1).to_numpy()


def _distinct_and_codes(ids: pl.Series) -> tuple[pl.Series, Ints]:
    if isinstance(ids.dtype, pl.Enum):
        return ids.dtype.categories, ids.to_physical().to_numpy()
    distinct = ids.unique(maintain_order=True)
    return distinct, places_in(distinct, ids).to_numpy()
