"""Every column of a release, and which of them the honest model may use."""

from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from dataclasses import replace

import numpy as np
import polars as pl

from recleak.core.arrays import Ints
from recleak.core.errors import InputError
from recleak.data.ratings import Ratings
from recleak.data.splits import Split
from recleak.data.tables import SideTable
from recleak.data.values import as_text
from recleak.models.columns.aggregates import Aggregate, AggregateFinder, Role
from recleak.models.columns.cells import ColumnValues
from recleak.models.columns.column import Column
from recleak.models.columns.embeddings import paired_vectors
from recleak.tasks.base import Public
from recleak.tasks.surroundings import surroundings

ROLES: tuple[Role, ...] = ("user", "item")
_MOST_VARIANCE_WITHIN = 0.25
"""A mean that leaves out a row, or a fold, differs about so little among the rows of one id."""


def with_columns(public: Public, whole: Split, known: Sequence[str]) -> Public:
    """List the release's columns, and take those that rest on labels from the attributes.

    The honest model loses nothing by that, since it has the training labels themselves.
    """
    has_labels = whole.task in ("rating", "impressions")
    test = whole.test.without_ratings() if has_labels else None
    finders: dict[str, AggregateFinder] = {
        role: AggregateFinder(role, whole.train, test) for role in ROLES
    }
    found = [*_row_columns(public)]
    if found and has_labels and len(public) < len(whole.train) + len(whole.test):
        rows, around = surroundings(public, whole)
        public = replace(public, surroundings=around)
        pairs = zip(found, _row_columns(rows), strict=True)
        found = [replace(column, surrounding=other.cells.raw) for column, other in pairs]
    found += _attribute_columns(public.train)
    repeats = Counter(column.source for column in found)
    columns = {}
    for column in found:
        is_plain = repeats[column.source] == 1 or column.table is None
        name = column.source if is_plain else f"{column.table}:{column.source}"
        columns[name] = replace(
            column,
            name=name,
            is_known=bool({name, column.source, column.table}.intersection(known)),
            aggregate=_aggregate(column, public, finders),
        )
    _check_names(known, columns, public.train)
    honest = {
        f"{role}_attributes": _honest(public.train, finders[role], columns.values())
        for role in ROLES
    }
    return replace(
        public,
        train=replace(public.train, **honest),  # type: ignore[arg-type]
        test=replace(public.test, **honest),  # type: ignore[arg-type]
        columns=columns,
        known_in_advance=frozenset(known),
        aggregates=finders,
    )


def table_rows(table: SideTable, public: Public) -> Ints:
    """For each published row, its row of a table that is keyed by row ids or lists, or -1."""

    def of(part: Ratings) -> Ints:
        if table.join == "row" and part.row_id is not None:
            return table.rows("row", part.row_id)
        if table.join == "query" and part.query is not None and part.query_ids is not None:
            return table.rows("query", part.query_ids)[part.query]
        return np.full(len(part), -1)

    return np.concatenate([of(public.train), of(public.test)])


def ids_of(rows: Ratings, role: str) -> pl.Series:
    return rows.user_ids if role == "user" else rows.item_ids


def cells_at(column: pl.Series, rows: Ints) -> ColumnValues:
    """These rows of a column, where -1 stands for a missing cell."""
    return ColumnValues(column.gather(pl.Series(rows).set(pl.Series(rows < 0), None)))


def _row_columns(public: Public) -> Iterator[Column]:
    parts = public.train, public.test
    train, test = ({} if p.columns is None else p.columns.to_dict() for p in parts)
    for name, either in (test | train).items():
        halves = [
            columns.get(name, either.clear(len(part)))
            for columns, part in zip((train, test), parts, strict=True)
        ]
        if halves[0].dtype != halves[1].dtype:
            halves = [as_text(half) for half in halves]
        cells, in_test = ColumnValues(pl.concat(halves)), halves[1].count() > 0
        yield Column(name=name, source=name, cells=cells, in_test=in_test)
    for table in public.train.tables:
        if table.join in ("row", "query"):
            rows = table_rows(table, public)
            for column in table.columns:
                cells, name = cells_at(column, rows), column.name
                in_test = cells.raw[len(public.train) :].count() > 0
                yield Column(name=name, source=name, table=table.name, cells=cells, in_test=in_test)


def _attribute_columns(train: Ratings) -> Iterator[Column]:
    for role in ROLES:
        tables = [table for table in train.tables if table.join == role]
        for table in tables:
            rows = table.rows(role, ids_of(train, role))
            for column in table.columns:
                cells, name = cells_at(column, rows), column.name
                yield Column(name=name, source=name, table=table.name, level=role, cells=cells)
        if not tables and (attributes := getattr(train, f"{role}_attributes")) is not None:
            for column in attributes:
                name = column.name
                yield Column(
                    name=name, source=name, table=role, level=role, cells=ColumnValues(column)
                )


def _aggregate(
    column: Column, public: Public, finders: dict[str, AggregateFinder]
) -> Aggregate | None:
    """A column of rows counts too, if it is about the same for all rows of a user or an item."""
    cells = column.cells
    if column.level != "row":
        return finders[column.level].find(cells)
    filled = np.flatnonzero(~cells.missing)
    values = (cells.rank if cells.is_text else cells.number)[filled]
    for role in ROLES if len(cells.distinct) > 1 else ():
        ids, size = getattr(public, role)[filled], len(ids_of(public.train, role))
        count, row = np.bincount(ids, minlength=size), np.full(size, -1)
        row[ids] = filled
        means = np.bincount(ids, values, size) / np.where(count, count, np.nan)
        within = np.square(values - means[ids]).sum() / max(len(ids) - np.count_nonzero(count), 1)
        if within <= _MOST_VARIANCE_WITHIN * values.var():
            of_ids = cells_at(cells.raw, row) if cells.is_text else ColumnValues(pl.Series(means))
            return finders[role].find(of_ids)
    return None


def _honest(
    train: Ratings, finder: AggregateFinder, columns: Collection[Column]
) -> pl.DataFrame | None:
    """The attributes but for aggregates and vectors, which may hold each training row's label."""
    attributes = getattr(train, f"{finder.role}_attributes")
    if attributes is None:
        return None
    axes = {
        (c.table, c.source) for pair in paired_vectors(columns) for side, _ in pair for c in side
    }
    vectors = {
        name
        for table in train.tables
        for name, sources in table.attributes.items()
        if table.join == finder.role and any((table.name, source) in axes for source in sources)
    }
    kept = [a for a in attributes if a.name not in vectors and finder.find(ColumnValues(a)) is None]
    return pl.DataFrame(kept) if kept else None


def time_names(rows: Ratings) -> set[str]:
    return {"time", dict(rows.reading.columns).get("time", "time")}


def _check_names(known: Sequence[str], columns: dict[str, Column], train: Ratings) -> None:
    names = {*columns, *(column.source for column in columns.values())}
    names |= {table.name for table in train.tables} | (
        set() if train.time is None else time_names(train)
    )
    if unknown := [name for name in known if name not in names]:
        choices = f"It has {', '.join(sorted(names))}." if names else "It has no further columns."
        raise InputError(
            f"--known-in-advance names {unknown[0]!r}, which is no column or table of this "
            f"release. {choices}"
        )
