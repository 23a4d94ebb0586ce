"""Work on a few thousand users at a time, which bounds the memory of any work done row by row."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from itertools import pairwise
from typing import TypeVar

import numpy as np

from recleak.core.arrays import Numbers
from recleak.core.parallel import parallel_map
from recleak.privacy.cells import Cells

Result = TypeVar("Result")

BATCH_CELLS = 1 << 20


@dataclass(frozen=True)
class Batch:
    """A run of users as a grid of their own, and where they and their cells lie in the whole."""

    cells: Cells
    users: slice
    part: slice


def map_batches(
    work: Callable[[Batch], Result], cells: Cells, *, label: str, cost: Numbers | None = None
) -> list[Result]:
    """`cost` is how many cells the work holds for each user. By default, those are her own."""
    number = np.cumsum(cells.per_user if cost is None else cost) // BATCH_CELLS
    cuts = np.append(np.flatnonzero(np.diff(number, prepend=-1)), cells.n_users).tolist()

    def of_users(users: tuple[int, int]) -> Result:
        first, stop = users
        part = slice(cells.starts[first], cells.starts[stop])
        own = cells.at(cells.user[part] - first, cells.item[part], cells.liked[part])
        own = replace(own, user_ids=cells.user_ids[first:stop]).with_columns_of(cells, part)
        return work(Batch(own, slice(first, stop), part))

    return parallel_map(of_users, pairwise(cuts), label=label, local=True)


def concatenated(parts: list[Cells], grid: Cells) -> Cells:
    """The cells made from each batch of the grid, back on that grid."""
    per_user = np.concatenate([part.per_user for part in parts])
    whole = grid.at(
        np.repeat(np.arange(grid.n_users, dtype=np.int32), per_user),
        np.concatenate([part.item for part in parts]),
        np.concatenate([part.liked for part in parts]),
    )
    ratings = [part.rating for part in parts if part.rating is not None]
    return replace(whole, rating=np.concatenate(ratings)) if ratings else whole
