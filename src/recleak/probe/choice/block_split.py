"""Public parts from one end of the test, for rows that no grouping keeps apart.

Each list holds many items, so lists cannot be drawn by item. But items come and go, and the lists
at one end share few of them with the rest, or none if those between are not scored.
"""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from recleak.core.arrays import Bools, Floats, Ints
from recleak.core.seeds import generator
from recleak.data.splits import Split

_LEAST_PUBLIC = 100
"""Rows or lists. A share is not cut to fewer, since the board would show little but luck."""
_SMALLER = (2 / 3, 1 / 2, 1 / 3)
_MOST_EXCESS = 1.2
"""Equal times stay together, which may make a block this much larger than was asked."""
_CAUGHT, _WIDEST_GAP = 0.98, 0.5
"""A gap holds this share of the other rows that show Public's new items, and at most this share
of all other rows."""
_AVERAGINGS = 50


@dataclass(frozen=True, eq=False)
class BlockSplit:
    """The arrays run over the rows of the whole test part."""

    end: str
    """`earliest` or `latest`; without times, `cluster` or `opposite cluster`."""
    share: float
    public: Bools
    gap: Bools
    """The rows next to it, which are published but never scored."""

    @property
    def name(self) -> str:
        return f"{self.end} {self.share:.0%}" + " with a gap" * bool(self.gap.any())


def block_splits(
    split: Split, unit: Ints, share: float, *, may_shrink: bool, seed: int
) -> Iterator[BlockSplit]:
    """The largest first. `unit` is each test row's list, or the row itself."""
    rows, unit = split.test, np.unique(unit, return_inverse=True)[1]
    count, ends = int(unit.max()) + 1, ("earliest", "latest")
    place: Floats | Ints
    if rows.time is not None:
        place = np.full(count, rows.time.max())
        np.minimum.at(place, unit, rows.time)
    elif split.task == "impressions":
        place, ends = _by_shared_items(unit, rows.item, seed), ("cluster", "opposite cluster")
    else:
        return
    smaller = [cut * share for cut in _SMALLER] if may_shrink else []
    for part in (share, *(each for each in smaller if round(each * count) >= _LEAST_PUBLIC)):
        for end, key in zip(ends, (place, -place), strict=True):
            inside = key <= np.sort(key)[max(round(part * count), 1) - 1]
            if inside.all() or inside.mean() > _MOST_EXCESS * part:
                continue
            public = inside[unit]
            yield BlockSplit(end, float(inside.mean()), public, np.zeros_like(public))
            if split.task == "impressions" and (gap := _gap(split, key[unit], public)).any():
                yield BlockSplit(end, float(inside.mean()), public, gap)


def _gap(split: Split, key: Floats | Ints, public: Bools) -> Bools:
    """Up to where Public's new items are no longer shown. It is empty if they stay too long."""
    item = split.test.item
    shared = ~public & np.isin(item, np.setdiff1d(item[public], split.train.item))
    if not shared.any():
        return shared
    gap: Bools = ~public & (key <= np.quantile(key[shared], _CAUGHT, method="higher"))
    return gap if gap.sum() <= _WIDEST_GAP * (~public).sum() else np.zeros_like(gap)


def _by_shared_items(query: Ints, item: Ints, seed: int) -> Floats:
    """A place for each list, near those that show the same items: a spectral ordering."""
    item = np.unique(item, return_inverse=True)[1]
    sizes, shown = np.bincount(query), np.bincount(item)
    place = generator(seed, "ordering").standard_normal(len(sizes))
    for _ in range(_AVERAGINGS):
        place = np.bincount(query, (np.bincount(item, place[query]) / shown)[item]) / sizes
        place = (place - place.mean()) / (place.std() or 1)
    return place
