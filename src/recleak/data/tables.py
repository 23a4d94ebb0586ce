"""The other tables of a release, and how each joins the ratings."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Literal, Self, TypeAlias

import polars as pl

from recleak.core.arrays import Ints
from recleak.data.ids import places_in

Join: TypeAlias = Literal["user", "item", "row", "query", "events"]
Purpose: TypeAlias = Literal["history", "sample-submission"]


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class SideTable:
    """A table that is published beside the ratings: whole, and in the order of its file."""

    name: str
    """The file's name in its folder, such as `users.csv`."""
    frame: pl.DataFrame
    """Every row and column, keys included, held as `Ratings.columns` is. Empty if unreadable."""
    join: Join | None
    """What its rows are about. A user or an item has one; a row or a list may have several.

    `events` has any number for a user or an item, as page views do.
    """
    keys: Mapping[str, str] = field(default_factory=dict)
    """The column of `frame` for each of `user`, `item`, `row`, `query` and `time` that it has."""
    obstacle: str | None = None
    """Why it cannot be joined, as a sentence. Set exactly where `join` is None."""
    time: Ints | None = None
    """The `time` column of an event table, in nanoseconds since the epoch."""
    attributes: Mapping[str, tuple[str, ...]] = field(default_factory=dict)
    """Each user or item attribute that was made from this table, and the columns that made it."""
    purpose: Purpose | None = None
    """`history` marks events that the release offers as each user's past."""

    @classmethod
    def unjoined(cls, name: str, obstacle: str, frame: pl.DataFrame | None = None) -> Self:
        frame = pl.DataFrame() if frame is None else frame
        return cls(name=name, frame=frame, join=None, obstacle=obstacle)

    def __repr__(self) -> str:
        return f"SideTable({self.name!r}, {len(self.frame):,} rows, join={self.join!r})"

    @property
    def columns(self) -> pl.DataFrame:
        """The columns that are no keys."""
        return self.frame.drop(set(self.keys.values()))

    def codes(self, role: str, ids: pl.Series) -> Ints:
        """For each row of the table, the place of its key among distinct `ids`, or -1."""
        return places_in(ids, self.frame[self.keys[role]].cast(pl.String)).fill_null(-1).to_numpy()

    def rows(self, role: str, ids: pl.Series) -> Ints:
        """For each of `ids`, the first row of the table that has it as its key, or -1."""
        keys = self.frame[self.keys[role]].cast(pl.String)
        first = (keys.is_first_distinct() & keys.is_not_null()).arg_true().cast(pl.Int64)
        return first.gather(places_in(keys.gather(first), ids)).fill_null(-1).to_numpy()
