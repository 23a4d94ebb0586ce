"""Columns through which a table joins the rows, beyond the ids that it was read with."""

import numpy as np
import polars as pl

from recleak.core.arrays import Ints
from recleak.data.ids import places_in
from recleak.data.ratings import NANOSECONDS
from recleak.data.tables import SideTable
from recleak.models.baselines.drift import DAY
from recleak.models.columns.cells import ColumnValues
from recleak.tasks import Public
from recleak.tasks.known import as_seconds

_LEAST_SHARED = 0.5
_MOST_LINKS = 2
_LONGEST_PERIOD = 31 * DAY


def links(table: SideTable, public: Public) -> dict[str, tuple[Ints, Ints]]:
    """By the table's column: a code for each of its rows, or -1, and for each published row.

    Such a column holds the values of a column of the rows, or of their users or items: a session,
    a genre, a product number. Numbers match by chance, so they must also share a name.
    """
    at = {"row": np.arange(len(public)), "user": public.user, "item": public.item}
    found = {}
    for name, theirs in ((column.name, ColumnValues(column)) for column in table.columns):
        for ours in public.columns.values():
            is_alike = theirs.distinct.dtype == ours.cells.distinct.dtype
            if (
                not is_alike
                or ours.level in table.keys
                or not (theirs.is_text or name == ours.source)
            ):
                continue
            places = places_in(*(cells.distinct.cast(pl.String) for cells in (ours.cells, theirs)))
            if places.count() > max(_LEAST_SHARED * min(len(places), len(ours.cells.distinct)), 1):
                of_table = np.append(places.fill_null(-1).to_numpy(), -1)[theirs.code]
                found[name] = of_table, ours.cells.code[at[ours.level]]
    return dict(list(found.items())[:_MOST_LINKS])


def table_periods(table: SideTable, time: Ints | None) -> tuple[str, Ints, Ints] | None:
    """The column of times, if any meets these, each row's period, and the periods' starts."""
    if time is None:
        return None
    found = [] if table.time is None else [(table.keys["time"], table.time)]
    for column in table.columns if table.time is None else ():
        seconds = as_seconds(ColumnValues(column))
        if seconds is not None and np.all(np.abs(seconds) < 2**63 / NANOSECONDS):
            found.append((column.name, seconds.astype(np.int64) * NANOSECONDS))
    for name, moments in found:
        if moments.min() <= time.max() and time.min() < moments.max() + _LONGEST_PERIOD:
            starts, period = np.unique(moments, return_inverse=True)
            return name, period, starts
    return None


def periods(starts: Ints, times: Ints, later: int = 0) -> Ints:
    """Which of a table's periods each time falls in, or -1. `later` moves on by so many."""
    length = np.diff(starts).min(initial=_LONGEST_PERIOD)
    times = times + later * length
    period = np.searchsorted(starts, times, "right") - 1
    # February is the shortest month.
    reach = _LONGEST_PERIOD if length >= 28 * DAY else length
    return np.where(times - starts[period] < reach, period, -1)
