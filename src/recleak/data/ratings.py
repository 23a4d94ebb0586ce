"""The one table that every audit reads."""

from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Self

import numpy as np
import polars as pl

from recleak.core.arrays import Bools, Floats, Ints
from recleak.core.errors import InputError

NANOSECONDS = 1_000_000_000


@dataclass(frozen=True)
class Reading:
    """How a table was read. It goes into reports, so it holds no ids and no ratings."""

    source: str = "data frame"
    form: str = "data frame"
    columns: tuple[tuple[str, str], ...] = ()
    """Each role (user, item, rating, time, row) and the column that it came from."""
    unused: tuple[str, ...] = ()
    """Columns and files that were seen and not read, and so are not audited."""
    notes: tuple[str, ...] = ()
    files: tuple[Path, ...] = ()
    simulated: bool = False

    def joined(self, other: Self) -> Self:
        """This reading, with the files, notes and unused columns of another."""
        return replace(
            self,
            unused=tuple(dict.fromkeys(self.unused + other.unused)),
            notes=tuple(dict.fromkeys(self.notes + other.notes)),
            files=tuple(dict.fromkeys(self.files + other.files)),
            simulated=self.simulated or other.simulated,
        )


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
    time: Ints | None = None
    """Nanoseconds since the epoch, as int64."""
    row_id: pl.Series | None = None
    """The file's own id of each row, as text."""
    user_attributes: pl.DataFrame | None = None
    item_attributes: pl.DataFrame | None = None
    like_above: float | None = None
    """Ratings above this are likes. None only where there are no ratings."""
    like_above_given: bool = False
    reading: Reading = field(default_factory=Reading)

    def __post_init__(self) -> None:
        for column in (self.user, self.item, self.position, self.rating, self.time):
            if column is not None:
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
                f"{self.reading.source} has no rating column. The order, probe and privacy audits "
                "all need labels: name the column with --columns rating=NAME."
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

    def take(self, rows: Ints | Bools) -> Self:
        """These rows, in this order, with the same codes and attribute tables."""
        index = np.flatnonzero(rows) if rows.dtype == bool else rows
        return replace(
            self,
            user=self.user[index],
            item=self.item[index],
            position=self.position[index],
            rating=None if self.rating is None else self.rating[index],
            time=None if self.time is None else self.time[index],
            row_id=None if self.row_id is None else self.row_id.gather(index),
        )

    def of_users(self, kept: Bools) -> Self:
        """The rows of the users whose codes are marked."""
        return self.take(kept[self.user])

    def without_ratings(self) -> Self:
        """The published view of hidden rows: all that an attack may be given."""
        return replace(self, rating=None)

    def recoded(self, user_ids: pl.Series, item_ids: pl.Series) -> Self:
        """The same rows, with codes into longer lists of ids."""
        users, items = self.user_attributes, self.item_attributes
        return replace(
            self,
            user=places_in(user_ids, self.user_ids).to_numpy()[self.user],
            item=places_in(item_ids, self.item_ids).to_numpy()[self.item],
            user_ids=user_ids,
            item_ids=item_ids,
            user_attributes=rows_at(users, places_in(self.user_ids, user_ids)),
            item_attributes=rows_at(items, places_in(self.item_ids, item_ids)),
        )


def middle_of_scale(*ratings: Floats | None) -> float | None:
    """The default like threshold: half way from the lowest rating to the highest."""
    seen = [values for values in ratings if values is not None and len(values)]
    return float(min(map(np.min, seen)) + max(map(np.max, seen))) / 2 if seen else None


def places_in(distinct: pl.Series, ids: pl.Series) -> pl.Series:
    """Where each of `ids` stands in `distinct`; null where it does not."""
    return ids.cast(pl.Enum(distinct), strict=False).to_physical().cast(pl.Int32)


def rows_at(table: pl.DataFrame | None, places: pl.Series) -> pl.DataFrame | None:
    """These rows of an attribute table; a null place gives a row of nulls."""
    return None if table is None else table.select(pl.all().gather(places))


def encode_ids(ids: pl.Series) -> tuple[Ints, pl.Series]:
    """Each row's code, and the distinct ids as text in catalogue order."""
    if ids.dtype.is_integer() and len(ids) and ids.dtype not in (pl.Int128, pl.UInt128):
        numbers = ids.to_numpy()
        if numbers.min() >= 0 and numbers.max() <= 4 * len(numbers):
            return _encode_small_numbers(numbers)
    text = ids.cast(pl.String).rename("id")
    distinct = text.unique().sort()
    value = distinct.cast(pl.Int128, strict=False)
    if value.has_nulls():
        value = distinct.cast(pl.Float64, strict=False)
    if not value.has_nulls():
        distinct = distinct.to_frame().sort(value, maintain_order=True).to_series()
    return places_in(distinct, text).to_numpy(), distinct


def _encode_small_numbers(ids: Ints) -> tuple[Ints, pl.Series]:
    """The common case, by a look-up table, which is several times faster than hashing."""
    present = np.zeros(int(ids.max()) + 1, dtype=bool)
    present[ids] = True
    codes = np.cumsum(present, dtype=np.int32) - 1
    return codes[ids], pl.Series("id", np.flatnonzero(present)).cast(pl.String)
