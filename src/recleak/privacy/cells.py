"""Likes and dislikes as the filled cells of a users-by-items grid."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import pairwise
from typing import TYPE_CHECKING, Self

import numpy as np
import polars as pl

from recleak.core import progress
from recleak.core.arrays import Bools, Floats, Ints, Numbers
from recleak.core.parallel import parallel_map
from recleak.data.ratings import Ratings
from recleak.privacy.histories import latest_rows

if TYPE_CHECKING:
    from scipy.sparse import csr_array

_BLOCK_CELLS = 1 << 15


@dataclass(frozen=True, eq=False, repr=False)
class Cells:
    """Each pair of user and item once, sorted by user and then by item.

    The owner's ratings and a masked release both take this form. In an implicit log every cell
    is a like.
    """

    user: Ints
    item: Ints
    liked: Bools
    user_ids: pl.Series
    item_ids: pl.Series
    rating: Floats | None = field(default=None, kw_only=True)
    time: Ints | None = field(default=None, kw_only=True)
    """As in the table that the cells were read from. Cells that are derived may lack them."""
    repeats: int = field(default=0, kw_only=True)
    """The rows of the table that were left out, since a later one has their user and item."""

    @classmethod
    def of(cls, ratings: Ratings) -> Self:
        """Of a repeated pair the latest stays; of equally late ones, a like."""
        liked = np.ones(len(ratings), dtype=bool) if ratings.rating is None else ratings.liked
        order = latest_rows(ratings, liked)
        user, item = (codes[order].astype(np.int32) for codes in (ratings.user, ratings.item))
        ids, repeats = (ratings.user_ids, ratings.item_ids), len(ratings) - len(user)
        grid = cls(user, item, liked[order], *ids, repeats=repeats).with_columns_of(ratings, order)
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
        return self.sum_by_item(np.ones(len(self), dtype=bool)).astype(np.int64)

    @cached_property
    def starts(self) -> Ints:
        """User `u` owns the cells from `starts[u]` up to `starts[u + 1]`."""
        return np.searchsorted(self.user, np.arange(self.n_users + 1, dtype=self.user.dtype))

    @property
    def pairs(self) -> Ints:
        """One rising number for each cell."""
        return self.user.astype(np.int64) * self.n_items + self.item

    @cached_property
    def has_values(self) -> bool:
        """Whether there are both likes and dislikes."""
        return bool(self.liked.any() and not self.liked.all())

    @cached_property
    def is_graded(self) -> bool:
        """Whether there are more values than a like and a dislike."""
        values = self.rating
        if values is None or not len(values):
            return False
        return bool(np.any((values > values.min()) & (values < values.max())))

    @property
    def stars(self) -> Floats:
        """The ratings on their own scale, or else 1 for a like and 0 for a dislike."""
        return self.liked.astype(np.float64) if self.rating is None else self.rating

    @property
    def signs(self) -> Floats:
        """1 for a like and -1 for a dislike."""
        return (2 * self.liked.view(np.int8) - 1).astype(np.float32)

    def at(self, user: Ints, item: Ints, liked: Bools | None = None) -> Self:
        """Other cells of the same grid, already in order. They are dislikes unless told."""
        values = np.zeros(len(user), dtype=bool) if liked is None else liked
        return replace(self, user=user, item=item, liked=values, rating=None, time=None)

    def at_pairs(self, pairs: Ints, liked: Bools | None = None) -> Self:
        user, item = (np.empty(len(pairs), dtype=np.int32) for _ in range(2))
        np.divmod(pairs, self.n_items, out=(user, item), casting="unsafe")
        return self.at(user, item, liked)

    def showing(self, liked: Bools) -> Self:
        return replace(self, liked=liked)

    def where(self, kept: Bools | Ints) -> Self:
        return self.at(self.user[kept], self.item[kept], self.liked[kept])

    def of_users(self, chosen: Bools) -> Self:
        """A smaller grid, with the whole catalogue and the chosen users alone."""
        if chosen.all():
            return self
        rows = np.repeat(chosen, self.per_user)
        kept = self.where(rows).with_columns_of(self, rows)
        codes = np.cumsum(chosen, dtype=np.int32) - 1
        return replace(
            kept, user=codes[kept.user], user_ids=self.user_ids.filter(pl.Series(chosen))
        )

    def with_columns_of(self, source: "Ratings | Cells", rows: Ints | Bools | slice) -> Self:
        """With the ratings and times that these `rows` of the source have."""
        rating, time = source.rating, source.time
        return replace(
            self,
            rating=None if rating is None else rating[rows],
            time=None if time is None else time[rows],
        )

    def blocks(self) -> Iterator[tuple[slice, Self]]:
        """Runs of whole users, short enough to stay in the cache, and where each run lies."""
        cuts = np.unique(np.append(self.starts[self.user[::_BLOCK_CELLS]], len(self)))
        for start, stop in pairwise(cuts if len(self) else (0, 0)):
            part = slice(start, stop)
            yield part, self.at(self.user[part], self.item[part], self.liked[part])

    def map_blocks(self, work: Callable[..., Floats], *columns: Numbers) -> Floats:
        """`work(block, *columns)` for each block, end to end, in single precision."""

        def of_block(block: tuple[slice, Self]) -> Floats:
            return work(block[1], *(column[block[0]] for column in columns))

        first, *others = self.blocks()
        head = of_block(first)
        joined = np.empty((len(self), *head.shape[1:]), dtype=np.float32)
        joined[first[0]] = head
        if others:
            with progress.listening(progress.silent):
                parallel_map(
                    lambda block: np.copyto(joined[block[0]], of_block(block)),
                    others,
                    label="",
                    local=True,
                )
        return joined

    def joined(self, other: Self) -> Self:
        """These cells and those of `other`, which must share none with them."""
        from recleak.privacy.kernels import merge_cells

        is_mine = np.empty(len(self) + len(other), dtype=bool)
        merge_cells(self.starts, self.item, other.starts, other.item, is_mine)
        user = np.repeat(np.arange(self.n_users, dtype=np.int32), self.per_user + other.per_user)
        both = self.at(user, np.empty_like(user))
        for side, cells in ((is_mine, self), (~is_mine, other)):
            both.item[side], both.liked[side] = cells.item, cells.liked
        return both

    def places(self, other: Self) -> Ints:
        """Where each cell of `other` stands among these, or -1."""
        return self.find(other.user, other.item)

    def find(self, user: Ints, item: Ints) -> Ints:
        """Like `places`, and quick where each user's items rise. A code of -1 is nowhere."""
        from recleak.privacy.kernels import find_cells

        places = np.empty(len(user), dtype=np.int32)
        find_cells(
            self.starts, self.item, np.asarray(user, np.int32), np.asarray(item, np.int32), places
        )
        return places

    def holds(self, other: Self) -> Bools:
        """Whether each cell of `other` is one of these."""
        return self.places(other) >= 0

    def sum_by_user(self, values: Numbers) -> Floats:
        return _sums(self.user, values, self.n_users)

    def sum_by_item(self, values: Numbers) -> Floats:
        return _sums(self.item, values, self.n_items)

    def top(self, scores: Numbers, counts: Ints) -> Bools:
        """Mark the `counts[u]` highest scores of each user. Ties go to the earlier item."""
        from recleak.privacy.kernels import mark_top

        marked, counts = (
            np.empty(len(self), dtype=bool),
            np.clip(counts, 0, self.per_user).astype(np.int64),
        )
        for part, block in self.blocks() if len(self) else ():
            first, last, own = block.user[0], block.user[-1], scores[part].astype(np.float64)
            starts = self.starts[first : last + 2] - part.start
            mark_top(starts, own, counts[first : last + 1], own.copy(), marked[part])
        return marked

    def top_expected(self, scores: Numbers, p_real: Floats) -> Bools:
        """Mark as many of each user's highest scores as she is expected to have real cells."""
        return self.top(scores, np.rint(self.sum_by_user(p_real)).astype(np.int64))

    def matrix(self, values: Floats | None = None) -> "csr_array[np.float32]":
        """With these values in the cells, or else with ones."""
        from scipy.sparse import csr_array

        values = np.ones(len(self), dtype=np.float32) if values is None else values
        entries = (values.astype(np.float32, copy=False), self.item, self.starts.astype(np.int32))
        return csr_array(entries, shape=(self.n_users, self.n_items))


def _sums(owner: Ints, values: Numbers, size: int) -> Floats:
    from recleak.privacy.kernels import add_by

    add_by(owner, values, sums := np.zeros(size))
    return sums
