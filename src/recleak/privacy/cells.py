"""Likes and dislikes as the filled cells of a users-by-items grid."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import TYPE_CHECKING, Self

import numpy as np
import polars as pl

from recleak.core.arrays import Bools, Floats, Ints, Numbers
from recleak.data.ratings import Ratings

if TYPE_CHECKING:
    from scipy.sparse import csr_array


@dataclass(frozen=True, eq=False, repr=False)
class Cells:
    """Each pair of user and item once, sorted by user and then by item.

    The owner's ratings and a masked release both take this form. It keeps no time and no row
    order, so neither can mark a fake.
    """

    user: Ints
    item: Ints
    liked: Bools
    user_ids: pl.Series
    item_ids: pl.Series

    @classmethod
    def of(cls, ratings: Ratings) -> Self:
        """Binary ratings. Of a repeated pair the latest stays; of equally late ones, a like."""
        pairs, liked = ratings.pairs, ratings.liked
        order = np.argsort(pairs)
        if np.any(np.diff(pairs[order]) == 0):
            time = () if ratings.time is None else (ratings.time,)
            order = np.lexsort((liked, *time, pairs))
            order = order[np.append(np.diff(pairs[order]) != 0, True)]
        grid = cls(
            ratings.user[order],
            ratings.item[order],
            liked[order],
            ratings.user_ids,
            ratings.item_ids,
        )
        return grid.of_users(grid.per_user > 0)

    def __len__(self) -> int:
        return len(self.user)

    @property
    def n_users(self) -> int:
        return len(self.user_ids)

    @property
    def n_items(self) -> int:
        return len(self.item_ids)

    @cached_property
    def per_user(self) -> Ints:
        return np.diff(self.starts)

    @cached_property
    def per_item(self) -> Ints:
        return np.bincount(self.item, minlength=self.n_items)

    @cached_property
    def starts(self) -> Ints:
        """User `u` owns the cells from `starts[u]` up to `starts[u + 1]`."""
        return np.searchsorted(self.user, np.arange(self.n_users + 1, dtype=self.user.dtype))

    @cached_property
    def pairs(self) -> Ints:
        """One rising number for each cell."""
        return self.user.astype(np.int64) * self.n_items + self.item

    @property
    def signs(self) -> Floats:
        """1 for a like and -1 for a dislike."""
        return np.where(self.liked, np.float32(1), np.float32(-1))

    def at(self, user: Ints, item: Ints, liked: Bools | None = None) -> Self:
        """Other cells of the same grid, already in order. They are dislikes unless told."""
        values = np.zeros(len(user), dtype=bool) if liked is None else liked
        return replace(self, user=user, item=item, liked=values)

    def at_pairs(self, pairs: Ints, liked: Bools | None = None) -> Self:
        user, item = np.divmod(pairs, self.n_items)
        return self.at(user.astype(np.int32), item.astype(np.int32), liked)

    def showing(self, liked: Bools) -> Self:
        return replace(self, liked=liked)

    def where(self, kept: Bools) -> Self:
        return self.at(self.user[kept], self.item[kept], self.liked[kept])

    def of_users(self, chosen: Bools) -> Self:
        """A smaller grid, with the whole catalogue and the chosen users alone."""
        if chosen.all():
            return self
        kept = self.where(chosen[self.user])
        codes = np.cumsum(chosen, dtype=np.int32) - 1
        return replace(kept, user=codes[kept.user], user_ids=self.user_ids.filter(chosen))

    def joined(self, other: Self) -> Self:
        """These cells and those of `other`, which must share none with them."""
        coded = np.concatenate([2 * self.pairs + self.liked, 2 * other.pairs + other.liked])
        coded.sort(kind="stable")
        return self.at_pairs(coded >> 1, (coded & 1).astype(bool))

    def places(self, other: Self) -> Ints:
        """Where each cell of `other` stands among these, or -1."""
        if not len(self):
            return np.full(len(other), -1)
        place = np.minimum(np.searchsorted(self.pairs, other.pairs), len(self) - 1)
        return np.where(self.pairs[place] == other.pairs, place, -1)

    def holds(self, other: Self) -> Bools:
        """Whether each cell of `other` is one of these."""
        return self.places(other) >= 0

    def sum_by_user(self, values: Numbers) -> Floats:
        return np.asarray(np.bincount(self.user, values, self.n_users), dtype=np.float64)

    def sum_by_item(self, values: Numbers) -> Floats:
        return np.asarray(np.bincount(self.item, values, self.n_items), dtype=np.float64)

    def top(self, scores: Numbers, counts: Ints) -> Bools:
        """Mark the `counts[u]` highest scores of each user. Ties go to the earlier item."""
        from recleak.privacy.kernels import mark_top

        return mark_top(self.starts, scores.astype(np.float64), counts.astype(np.int64))

    def matrix(self, values: Floats) -> "csr_array[np.float32]":
        from scipy.sparse import csr_array

        entries = (values.astype(np.float32), self.item, self.starts)
        return csr_array(entries, shape=(self.n_users, self.n_items))
