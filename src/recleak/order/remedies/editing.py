"""Changes that must reach every part of a release alike."""

from collections.abc import Callable, Iterable
from dataclasses import replace

import numpy as np
import polars as pl

from recleak.core.arrays import Ints
from recleak.data.compact import stacked_frames
from recleak.data.io.columns import names
from recleak.data.io.release.side_tables import with_tables
from recleak.data.ratings import Ratings
from recleak.data.splits import Split
from recleak.data.stacking import stacked, with_unlabelled
from recleak.data.tables import SideTable
from recleak.data.task import RETRIEVAL


def parts_of(split: Split) -> list[Ratings]:
    """The training and test rows, and those of either file that have no label."""
    parts = (split.train, split.test, split.train.unlabelled, split.test.unlabelled)
    return [part for part in parts if part is not None]


def every_row(part: Ratings) -> Ratings:
    """The part's rows, and after them those of its file that have no label."""
    labelled = replace(part, unlabelled=None)
    return labelled if part.unlabelled is None else stacked(labelled, part.unlabelled)


def each_part(split: Split, change: Callable[[Ratings], Ratings]) -> Split:
    def changed(part: Ratings) -> Ratings:
        rest = None if part.unlabelled is None else change(part.unlabelled)
        return replace(change(part), unlabelled=rest)

    return replace(split, train=changed(split.train), test=changed(split.test))


def table_named(split: Split, name: str) -> SideTable | None:
    return next((table for table in split.train.tables if table.name == name), None)


def replace_tables(split: Split, tables: Iterable[SideTable]) -> Split:
    """The release with these side tables, and the attributes that they give."""
    renewed = with_tables(split.train, tables)
    fields = ("tables", "user_attributes", "item_attributes")
    return each_part(split, lambda part: replace(part, **{n: getattr(renewed, n) for n in fields}))


def with_table(split: Split, old: SideTable, new: SideTable | None) -> Split:
    tables = (new if table is old else table for table in split.train.tables)
    return replace_tables(split, filter(None, tables))


def with_column(split: Split, name: str, values: Callable[[Ratings], pl.Series]) -> Split:
    """The release with new values in a column of the rows, in each part that has it."""

    def changed(part: Ratings) -> Ratings:
        if part.columns is None or name not in part.columns:
            return part
        return replace(part, columns=part.columns.with_columns(values(part).rename(name)))

    return each_part(split, changed)


def row_column(split: Split, name: str) -> tuple[list[Ratings], pl.Series]:
    """The parts that have a column, and its values in all of them."""
    parts = [p for p in parts_of(split) if p.columns is not None and name in p.columns]
    frames = [part.columns.select(name) for part in parts if part.columns is not None]
    return parts, stacked_frames(frames or [pl.DataFrame({name: []})]).to_series()


def row_column_names(split: Split) -> list[str]:
    frames = (part.columns for part in parts_of(split) if part.columns is not None)
    return list(dict.fromkeys(name for frame in frames for name in frame.columns))


def holds_ids(column: str) -> bool:
    """Whether a column's name says that it holds the ids of people or of sessions."""
    is_named = any(names.best_named(role, [column]) for role in ("user", "session"))
    return is_named and names.plain(column).endswith("id")


def with_steps(split: Split) -> Split:
    """The release with the order of its sequences, if it has any, written out in `step`."""
    is_sequential = split.train.step is not None or split.kind == "leave-last-out"
    if split.task == "next-item" or (split.task == "top-n" and is_sequential):
        train = with_unlabelled(split.train)
        return replace(split, train=replace(train, step=steps(train.user, train.in_sequence())))
    return split


def steps(user: Ints, order: Ints) -> Ints:
    """Each row's place in its user's sequence, from 1. `order` runs user by user."""
    counts = np.bincount(user)
    step = np.empty(len(user), np.int32)
    step[order] = np.arange(1, len(user) + 1) - np.repeat(np.cumsum(counts) - counts, counts)
    return step


def hidden_events(split: Split) -> Ratings:
    """The test rows, without any negatives that were given with them."""
    is_padded = split.task in RETRIEVAL and split.test.query is not None
    return split.test.take(split.test.liked) if is_padded else split.test
