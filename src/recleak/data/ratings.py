"""The one table that every audit reads."""

from dataclasses import dataclass, field, replace
from typing import Self

import numpy as np
import polars as pl

from recleak.core.arrays import Bools, Floats, Ints
from recleak.core.errors import InputError
from recleak.data.header import NANOSECONDS as NANOSECONDS
from recleak.data.header import HeaderField
from recleak.data.ids import encode_ids, places_in, rows_at
from recleak.data.reading import Reading as Reading
from recleak.data.reading import TaskName as TaskName
from recleak.data.tables import SideTable

ROW_FIELDS = (
    *("user", "item", "position", "rating", "time", "step", "row_id"),
    *("columns", "query", "is_public", "is_prefix"),
)
"""The fields of `Ratings` that have one entry for each row."""


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Ratings:
    """Rows of who rated what, in the order of their file. The arrays are read-only.

    `user` and `item` index `user_ids` and `item_ids`, which hold each id once, as the text that it
    was, in catalogue order: by value where all ids are numbers, else as text. Attribute tables
    have one row for each id, in that order, and no id column; their columns are numbers
    (Float64), categories (String) or sets of tags (List(String)), null where unknown.
    """

    user: Ints
    item: Ints
    user_ids: pl.Series
    item_ids: pl.Series
    position: Ints
    """Each row's place in its file, from 0. It survives `take`."""
    rating: Floats | None = None
    """Never NaN. None in an implicit log, and in the published view of hidden rows."""
    time: Ints | None = None
    """Nanoseconds since the epoch, as int64."""
    step: Ints | None = None
    """Each event's place in its sequence, where the file has a column for it."""
    row_id: pl.Series | None = None
    """The file's own id of each row, as text."""
    columns: pl.DataFrame | None = None
    """The rows' other columns, under the owner's names; None where there are none.

    Nothing is lost: a frame's or a Parquet file's columns keep their types, and those of a text
    file are String, or small integers or an Enum where that gives back the same text. Empty cells
    are null. `data.values.typed` reads one as numbers, moments or text. The parts of a given split
    may differ: a column that only the training file has is not published for the test rows.
    """
    query: Ints | None = None
    """The list of candidates that each row belongs to, as an index into `query_ids`.

    Set for impressions, and for a test part with given negatives; `liked` then marks the chosen
    candidates. A list's rows stand in their published order, but need not be next to each other.
    """
    query_ids: pl.Series | None = None
    """Each list's id once, as text. The parts of a given split each have their own."""
    is_public: Bools | None = None
    """In a test part with the owner's `Usage`: True for Public rows, False for Private."""
    is_prefix: Bools | None = None
    """In a training part: the events that were published as a test row's prefix.

    Each prefix is a user of its own, whose hidden event is in the test part.
    """
    carriage_returns: Bools | None = None
    """In a published test file with mixed line ends: by `position`, which lines end in one."""
    unlabelled: "Ratings | None" = None
    """Published rows of the same file that have no label: unrated ones, or `Ignored` test rows.

    They have the same codes, and their `position` counts in the same file. `take` keeps them all.
    Where items are hidden, an ignored row's item is not published, and may be a mere stand-in.
    """
    tables: tuple[SideTable, ...] = ()
    """Every other table of the release. Both parts of a split hold the same ones."""
    user_attributes: pl.DataFrame | None = None
    item_attributes: pl.DataFrame | None = None
    like_above: float | None = None
    """Ratings above this are likes. None only where there are no ratings."""
    like_above_given: bool = False
    header: tuple[HeaderField, ...] = ()
    """The file's columns in their order, for `io.writing.as_published`."""
    reading: Reading = field(default_factory=Reading)

    def __post_init__(self) -> None:
        for name in ROW_FIELDS:
            if isinstance(column := getattr(self, name), np.ndarray):
                column.flags.writeable = False

    @classmethod
    def from_columns(
        cls,
        *,
        user: pl.Series | Ints,
        item: pl.Series | Ints,
        rating: Floats | Ints | None = None,
        time: Ints | None = None,
        like_above: float | None = None,
    ) -> Self:
        """Build a table from clean columns. `like_above` defaults to the middle of the scale."""
        user_codes, user_ids = encode_ids(pl.Series(user))
        item_codes, item_ids = encode_ids(pl.Series(item))
        values = None if rating is None else np.array(rating, dtype=np.float64)
        return cls(
            user=user_codes,
            item=item_codes,
            user_ids=user_ids,
            item_ids=item_ids,
            position=np.arange(len(user_codes), dtype=np.int32),
            rating=values,
            time=None if time is None else np.array(time, dtype=np.int64),
            like_above=middle_of_scale(values) if like_above is None else like_above,
            like_above_given=like_above is not None,
        )

    def __len__(self) -> int:
        return len(self.user)

    def __repr__(self) -> str:
        return f"Ratings({len(self):,} rows, {self.n_users:,} users, {self.n_items:,} items)"

    @property
    def n_users(self) -> int:
        """The number of user codes. After `take`, some may have no rows."""
        return len(self.user_ids)

    @property
    def n_items(self) -> int:
        """The number of item codes. After `take`, some may have no rows."""
        return len(self.item_ids)

    @property
    def values(self) -> Floats:
        """The raw ratings, for work that cannot do without them."""
        if self.rating is None:
            raise InputError(
                f"{self.reading.source} has no ratings, and this needs them. Name their column "
                "with --columns rating=NAME; if they are counts, give --like-above too."
            )
        return self.rating

    @property
    def liked(self) -> Bools:
        """The binary labels."""
        return np.asarray(self.values > (self.like_above or 0.0))

    @property
    def pairs(self) -> Ints:
        """One number for each row's user and item together."""
        pairs: Ints = np.multiply(self.user, self.n_items, dtype=np.int64)
        pairs += self.item
        return pairs

    @property
    def names(self) -> dict[str, str]:
        """The owner's name for the column of each role, as `load` takes them in `columns`."""
        return {column.role: column.name for column in self.header if column.role}

    def in_sequence(self) -> Ints:
        """The rows user by user, each user's in order: by time, then step, then position."""
        return ordered_by(self.user, self.time, self.step, self.position)

    def in_file_order(self) -> Self:
        if np.all(self.position[1:] >= self.position[:-1]):
            return self
        return self.take(np.argsort(self.position, kind="stable"))

    def after(self, other: "Ratings") -> Self:
        """The same rows, with positions as if their file followed another's."""
        parts = [other] if other.unlabelled is None else [other, other.unlabelled]
        offset = max(int(part.position.max(initial=-1)) for part in parts) + 1
        unlabelled = None if self.unlabelled is None else self.unlabelled.after(other)
        return replace(self, position=self.position + offset, unlabelled=unlabelled)

    def take(self, rows: Ints | Bools) -> Self:
        """These rows, in this order, with the same codes, attributes and side tables."""
        index = np.flatnonzero(rows) if rows.dtype == bool else rows
        present = (name for name in ROW_FIELDS if getattr(self, name) is not None)
        return replace(self, **{name: getattr(self, name)[index] for name in present})

    def of_users(self, kept: Bools) -> Self:
        """The rows of the users whose codes are marked."""
        unlabelled = None if self.unlabelled is None else self.unlabelled.of_users(kept)
        return replace(self.take(kept[self.user]), unlabelled=unlabelled)

    def without_labels_of(self, rows: Bools) -> Self:
        """The table with the marked rows moved among the `unlabelled`, of which it has none."""
        if not rows.any():
            return self
        return replace(self.take(~rows), unlabelled=self.take(rows).without_ratings())

    def without_ratings(self) -> Self:
        """The published view of hidden rows: all that an attack may be given."""
        return replace(self, rating=None)

    def recoded(self, user_ids: pl.Series, item_ids: pl.Series) -> Self:
        """The same rows, with codes into longer lists of ids."""
        if user_ids is self.user_ids and item_ids is self.item_ids:
            return self
        users, items = self.user_attributes, self.item_attributes
        unlabelled = self.unlabelled
        return replace(
            self,
            user=places_in(user_ids, self.user_ids).to_numpy()[self.user],
            item=places_in(item_ids, self.item_ids).to_numpy()[self.item],
            user_ids=user_ids,
            item_ids=item_ids,
            unlabelled=None if unlabelled is None else unlabelled.recoded(user_ids, item_ids),
            user_attributes=rows_at(users, places_in(self.user_ids, user_ids)),
            item_attributes=rows_at(items, places_in(self.item_ids, item_ids)),
        )


def ordered_by(*keys: Ints | None) -> Ints:
    """The order of the rows by those keys that exist, the first foremost."""
    rows = pl.DataFrame({str(place): key for place, key in enumerate(keys) if key is not None})
    return rows.select(pl.arg_sort_by(rows.columns)).to_series().to_numpy().astype(np.int64)


def middle_of_scale(*ratings: Floats | None) -> float | None:
    """The default like threshold: half way from the lowest rating to the highest."""
    seen = [values for values in ratings if values is not None and len(values)]
    return float(min(map(np.min, seen)) + max(map(np.max, seen))) / 2 if seen else None
