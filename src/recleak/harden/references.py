"""Columns that hold the ids of users or items, such as the article that a list was shown under."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np
import polars as pl

from recleak.data.io.columns import names
from recleak.data.ratings import Ratings
from recleak.data.splits import Split
from recleak.data.values import as_text
from recleak.order.remedies.editing import (
    holds_ids,
    replace_tables,
    row_column,
    row_column_names,
    with_column,
)
from recleak.tasks.columns import ids_of

_ONE_ID = r"""[^\s|,;\[\]'"]+"""
_POINTING = "prev|previous|next|last|source|related|similar|referr.*|parent|also|friend.*|context"
_LISTING = {"item": "also|related|similar|bought", "user": "friends?|follow.*"}
_LEAST_KNOWN, _NEARLY_ALL = 0.5, 0.95
_MOST_APART = 0.5
_LEAST_DISTINCT = 10
"""Fewer values could be categories that happen to be spelt as ids are."""
_GLANCE = 5000


@dataclass(frozen=True)
class ForeignKey:
    table: str | None
    column: str
    role: str
    """`user`, `item`, or `column:NAME` for other people or sessions, with numbers of their own."""
    ids: pl.Series


def every_id(rows: Ratings, role: str) -> pl.Series:
    """The ids of users or of items, with those that only a side table has. Some may repeat."""
    keys = (t.frame[t.keys[role]].cast(pl.String) for t in rows.tables if role in t.keys)
    return pl.concat([ids_of(rows, role), *keys])


def find_references(split: Split) -> list[ForeignKey]:
    columns = [(None, row_column(split, name)[1]) for name in row_column_names(split)]
    found = []
    for table, column in (*columns, *((t.name, c) for t in split.train.tables for c in t.columns)):
        roles = (r for r in ("item", "user") if _refers(column, r, split.train))
        if role := next(roles, f"column:{column.name}" if holds_ids(column.name) else None):
            found.append(
                ForeignKey(table, column.name, role, _split(column).explode().unique().sort())
            )
    return found


def _refers(column: pl.Series, role: str, train: Ratings) -> bool:
    if role == "user" and names.best_named("session", [train.names.get("user", "")]):
        return column.name == train.names["user"]
    cells, ids = _split(column.drop_nulls().head(_GLANCE)), every_id(train, role)
    values = cells.explode().drop_nulls().unique()
    known = values.filter(values.is_in(ids.implode()))
    if len(known) <= _LEAST_KNOWN * len(values):
        return False
    if not values.str.contains(r"^[\d.]+$").all():
        return len(values) >= _LEAST_DISTINCT
    # Any small number could be an id, so numbers need a name or a pattern that says so.
    are_lists = bool((cells.list.len() > 1).any())
    return _is_named(column.name, role, are_lists) or (
        len(known) >= max(_LEAST_DISTINCT, _NEARLY_ALL * len(values))
        and _are_beyond_chance(known, ids, are_lists)
    )


def _is_named(name: str, role: str, are_lists: bool) -> bool:
    words = re.findall(r"[A-Z]?[a-z]+|[A-Z]+", names.bare(name))
    last = "".join(words[-2:]).lower().removesuffix("s")
    if last.endswith("id") and names.best_named(role, [last]):
        return True
    first = words[0].lower() if words else ""
    if are_lists and re.fullmatch(_LISTING[role], first):
        return True
    return bool(re.fullmatch(_POINTING, first) and names.best_named(role, words[-1:]))


def _are_beyond_chance(known: pl.Series, ids: pl.Series, are_lists: bool) -> bool:
    """They hit ids that lie far apart, or as lists they end just where the ids end."""
    values, numbers = (
        each.cast(pl.Float64, strict=False).drop_nulls().unique().sort().to_numpy()
        for each in (known, ids)
    )
    if len(values) < _LEAST_DISTINCT:
        return False
    places = np.searchsorted(numbers, values)
    # Where most ids have a neighbour, any whole number near them is likely one.
    are_apart = np.mean(np.diff(numbers, append=np.inf)[places] > 1) > _MOST_APART
    return bool(are_apart or (are_lists and places[-1] >= _NEARLY_ALL * (len(numbers) - 1)))


def with_references_renumbered(
    split: Split, references: Sequence[ForeignKey], originals: Mapping[str, pl.Series]
) -> Split:
    for one in references:
        old = originals[one.role]

        def renumbered(part: Ratings, name: str = one.column, old: pl.Series = old) -> pl.Series:
            assert part.columns is not None
            return _renumbered(part.columns[name], old)

        if one.table is None:
            split = with_column(split, one.column, renumbered)
        else:
            tables = (
                replace(t, frame=t.frame.with_columns(_renumbered(t.frame[one.column], old)))
                if t.name == one.table
                else t
                for t in split.train.tables
            )
            split = replace_tables(split, tables)
    return split


def numbers(ids: pl.Series, originals: pl.Series) -> pl.Series:
    """The new number of each old id. Where parts share an old id, it is the test part's."""
    first = originals.is_first_distinct()
    new = first.arg_true().cast(pl.Int64) + 1
    return ids.cast(pl.String).replace_strict(originals.filter(first), new, default=None)


def _renumbered(column: pl.Series, originals: pl.Series) -> pl.Series:
    cells = _split(column).rename("id").to_frame().with_row_index().explode("id")
    new = cells.with_columns(numbers(cells["id"], originals))
    lists = new.group_by("index", maintain_order=True).agg(pl.col("id").drop_nulls())["id"]
    if not (lists.list.len() > 1).any():
        return lists.list.first().rename(column.name)
    separator = "|" if as_text(column).str.contains("|", literal=True).any() else " "
    return lists.cast(pl.List(pl.String)).list.join(separator).replace("", None).rename(column.name)


def _split(column: pl.Series) -> pl.Series:
    """The ids in each cell. A column with gaps often holds 7 as 7.0."""
    return as_text(column).str.replace(r"^(\d+)\.0$", "${1}").str.extract_all(_ONE_ID)
