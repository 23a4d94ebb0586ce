"""A release in a fresh order, under fresh ids, alike in every table."""

from collections.abc import Collection
from dataclasses import dataclass, replace

import numpy as np
import polars as pl

from recleak.core.arrays import Ints
from recleak.core.prf import permutation
from recleak.data.ratings import Ratings, ordered_by
from recleak.data.splits import Split
from recleak.data.tables import SideTable
from recleak.data.task import RETRIEVAL
from recleak.harden.references import every_id, find_references, numbers, with_references_renumbered
from recleak.order.remedies.editing import each_part, every_row, with_steps


@dataclass(frozen=True)
class Release:
    """A split in the form that is published, and the private way back to its source."""

    split: Split
    originals: dict[str, pl.Series]
    """For user, item, row, query and other columns of ids: the old id of each number, from 1."""


def redraw(split: Split, *, seed: int, known_in_advance: Collection[str] = ()) -> Release:
    """Shuffle rows, lists and tables, and number users, items, rows and lists afresh.

    Sequences keep their order, and a list's rows stay together.
    """
    references, originals = find_references(split), {}
    own = {role: [every_id(split.train, role)] for role in ("user", "item")}
    for role in dict.fromkeys((*own, *(one.role for one in references))):
        # Ids that only a side table has are drawn among the others, or they would mark them.
        ids = pl.concat([*own.get(role, ()), *(r.ids for r in references if r.role == role)])
        ids = ids.drop_nulls().unique(maintain_order=True)
        originals[role] = ids[permutation(len(ids), seed, "redraw", role)]
    split = each_part(
        with_steps(split), lambda part: part.recoded(originals["user"], originals["item"])
    )
    split = with_references_renumbered(split, references, originals)
    if split.task in RETRIEVAL:
        split = _as_queries(split, known_in_advance)

    test, test_rows, test_lists = _shuffled(split.test, seed, "test", first_row=1, first_list=1)
    train, train_rows, train_lists = _shuffled(
        split.train, seed, "train", first_row=len(test_rows) + 1, first_list=len(test_lists) + 1
    )
    originals["row"] = pl.concat([test_rows, train_rows])
    originals["query"] = pl.concat([test_lists, train_lists])
    if split.task in RETRIEVAL and test.query is None:
        test, originals["row"] = _one_id_a_user(test, test_rows)
        train = _without_row_ids(train)
    fresh = {
        "user_ids": _numbers_from(1, train.n_users),
        "item_ids": _numbers_from(1, train.n_items),
        "tables": tuple(_redrawn_table(table, originals, seed) for table in train.tables),
    }
    published = replace(split, train=train, test=test, kind="given")
    return Release(each_part(published, lambda part: replace(part, **fresh)), originals)  # type: ignore[arg-type]


def _as_queries(split: Split, known_in_advance: Collection[str]) -> Split:
    """The rest of a hidden event's row describes the answer, unless it is known in advance."""
    known = known_in_advance if split.task == "next-item" else ()

    def bare(rows: Ratings) -> Ratings:
        kept = [] if rows.columns is None else [one for one in rows.columns if one.name in known]
        return replace(
            rows,
            columns=pl.DataFrame(kept) if kept else None,
            time=rows.time if rows.names.get("time") in known else None,
            step=None,
            rating=None if rows.query is None else rows.rating,
        )

    ignored = None if split.test.unlabelled is None else bare(split.test.unlabelled)
    return replace(split, test=replace(bare(split.test), unlabelled=ignored))


def _shuffled(
    part: Ratings, seed: int, name: str, *, first_row: int, first_list: int
) -> tuple[Ratings, pl.Series, pl.Series]:
    """The part in its new order, and the old ids of its rows and of its lists in theirs."""
    rows = every_row(part)
    lot, lists = permutation(len(rows), seed, "redraw", name), pl.Series(dtype=pl.String)
    new_list = np.zeros(0, np.int32)
    if rows.query is not None and rows.query_ids is not None:
        used = np.flatnonzero(np.bincount(rows.query))
        used = used[permutation(len(used), seed, "redraw", name, "lists")]
        lists, new_list = rows.query_ids[used], np.zeros(len(rows.query_ids), np.int32)
        new_list[used] = np.arange(len(used))
        order = ordered_by(new_list[rows.query], lot)
    else:
        order = lot if rows.step is None else ordered_by(rows.user, rows.step, lot)
    position = np.empty(len(rows), np.int32)
    position[order] = np.arange(len(rows))

    has_ids = name == "test" or rows.row_id is not None

    def placed(some: Ratings, places: Ints) -> Ratings:
        row_id = pl.Series("id", places + first_row).cast(pl.String) if has_ids else None
        some = replace(some, position=places, row_id=row_id, carriage_returns=None)
        if some.query is not None:
            query_ids = _numbers_from(first_list, len(lists))
            some = replace(some, query=new_list[some.query], query_ids=query_ids)
        return some.in_file_order()

    rest = None if part.unlabelled is None else placed(part.unlabelled, position[len(part) :])
    old_rows = pl.Series(rows.position + 1) if rows.row_id is None else rows.row_id
    old_rows = old_rows[order if has_ids else order[:0]].cast(pl.String)
    return replace(placed(part, position[: len(part)]), unlabelled=rest), old_rows, lists


def _one_id_a_user(test: Ratings, old_rows: pl.Series) -> tuple[Ratings, pl.Series]:
    """Where items are hidden, a test row is a user. Her place must not show how many she has."""
    users, first = np.unique(every_row(test).in_file_order().user, return_index=True)

    def numbered(rows: Ratings) -> Ratings:
        query = np.searchsorted(users, rows.user)
        row_id = pl.Series("id", query + 1).cast(pl.String)
        return replace(rows, position=query, row_id=row_id).in_file_order()

    ignored = None if test.unlabelled is None else numbered(test.unlabelled)
    return replace(numbered(test), unlabelled=ignored), old_rows[first]


def _without_row_ids(part: Ratings) -> Ratings:
    rest = None if part.unlabelled is None else replace(part.unlabelled, row_id=None)
    return replace(part, row_id=None, unlabelled=rest)


def _redrawn_table(table: SideTable, originals: dict[str, pl.Series], seed: int) -> SideTable:
    keys = {role: name for role, name in table.keys.items() if role in originals}
    frame = table.frame.with_columns(numbers(table.frame[n], originals[r]) for r, n in keys.items())
    order = permutation(len(frame), seed, "redraw", "table", table.name)
    if table.purpose == "history":
        order = ordered_by(frame[keys["user"]].fill_null(0).to_numpy(), np.arange(len(frame)))
    if table.join in ("row", "query"):
        order = order[frame[keys[table.join]].is_not_null().to_numpy()[order]]
    return replace(
        table, frame=frame[order], time=None if table.time is None else table.time[order]
    )


def _numbers_from(first: int, count: int) -> pl.Series:
    return pl.int_range(first, first + count, eager=True).cast(pl.String).rename("id")
