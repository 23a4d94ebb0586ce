"""Columns that would give back an order, a time or an id that hardening takes away."""

from collections.abc import Collection, Iterator
from dataclasses import dataclass

import numpy as np
import polars as pl

from recleak.core.arrays import Bools, Ints
from recleak.data.ratings import Ratings, ordered_by
from recleak.data.splits import Split
from recleak.data.values import as_text, typed
from recleak.order.remedies.base import Transform
from recleak.order.remedies.columns import DropColumn, DropTable, RecomputeColumn
from recleak.order.remedies.editing import holds_ids
from recleak.order.remedies.time import CoarsenTime, DropTime
from recleak.tasks.columns import ids_of

_AGREEMENT = 0.9
_LEAST_STEPS = 20


@dataclass(frozen=True)
class DropStandIn(DropColumn):
    """Publish no column that runs with what is hidden, though it may predict nothing by itself."""

    stands_for: str = ""


def find_stand_ins(
    split: Split, remedies: Collection[Transform], leaking: Collection[str]
) -> list[DropStandIn]:
    """Copies of old ids, and columns that run with the `leaking` orders or the coarsened times."""
    changes = (DropColumn, RecomputeColumn)
    seen_to = {(one.column, one.table) for one in remedies if isinstance(one, changes)}
    return [
        one
        for one in _stand_ins(split, remedies, leaking)
        if (one.column, one.table) not in seen_to and DropTable(one.table or "") not in remedies
    ]


def _stand_ins(
    split: Split, remedies: Collection[Transform], leaking: Collection[str]
) -> Iterator[DropStandIn]:
    train = split.train
    orders = [] if train.columns is None else list(_row_orders(split, remedies, leaking))
    for column in () if train.columns is None else train.columns:
        is_published = split.test.columns is not None and column.name in split.test.columns
        if f"column:{column.name}" in leaking and _numbers_rows(column):
            # Fresh ids hide what it was sorted by only until that order is read off it again.
            yield DropStandIn(column.name, None, "the old order of the rows")
        elif is_published and not holds_ids(column.name):
            followed = (name for name, order, unseen in orders if _follows(column, order, unseen))
            if name := next(followed, None):
                yield DropStandIn(column.name, None, name)
    for table in train.tables:
        if table.join not in ("user", "item"):
            continue
        key, codes = (
            table.frame[table.keys[table.join]],
            table.codes(table.join, ids_of(train, table.join)),
        )
        by_id = np.flatnonzero(codes >= 0)[np.argsort(codes[codes >= 0])]
        for column in table.columns:
            is_copy = (as_text(column) == as_text(key)).sum() > _AGREEMENT * len(key)
            if is_copy or ("ids" in leaking and _follows(column, by_id)):
                yield DropStandIn(column.name, table.name, "the old ids")
            elif f"table:{table.name}" in leaking and _follows(column, np.arange(len(key))):
                yield DropStandIn(column.name, table.name, "the table's old order")


def _row_orders(
    split: Split, remedies: Collection[Transform], leaking: Collection[str]
) -> Iterator[tuple[str, Ints, Bools]]:
    """Each order of the rows that is taken away, and which of its steps participants cannot see."""
    train = split.train
    for remedy in remedies:
        if isinstance(remedy, CoarsenTime | DropTime) and train.time is not None:
            order = ordered_by(train.user, train.time)
            shown = remedy.apply(split, 0).train.time
            is_hidden = True if shown is None else np.diff(shown[order]) == 0
            yield "the exact times", order, _same_user(train, order) & is_hidden
    if "row-order" in leaking or ("logging-policy" in leaking and train.time is None):
        order = ordered_by(train.user, train.position)
        yield "the old order of the rows", order, _same_user(train, order)
        yield "the old order of the rows", np.arange(len(train)), np.ones(len(train) - 1, bool)
    if "ids" in leaking:
        for codes in (train.user, train.item):
            yield "the old ids", ordered_by(codes), np.ones(len(train) - 1, bool)


def _numbers_rows(column: pl.Series) -> bool:
    values = typed(column)
    is_whole = values.dtype.is_numeric() and bool((values % 1 == 0).all())
    return is_whole and values.n_unique() > _AGREEMENT * len(values)


def _same_user(rows: Ratings, order: Ints) -> Bools:
    return np.asarray(np.diff(rows.user[order]) == 0)


def _follows(column: pl.Series, order: Ints, counted: Bools | bool = True) -> bool:
    """Whether the column, wherever it moves along this order, nearly always moves one way."""
    steps = typed(column).rank("dense").cast(pl.Int64)[order].diff()[1:].fill_null(0)
    signs = np.sign(steps.to_numpy()) * counted
    return bool(abs(signs.sum()) > _AGREEMENT * max(int(np.count_nonzero(signs)), _LEAST_STEPS))
