"""Which items were met near a query, along any ordering of the events: time, place or id."""

from dataclasses import dataclass
from typing import Literal, Self

import numpy as np
from scipy.sparse import csr_array

from recleak.core.arrays import Floats, Ints, Numbers
from recleak.models.products import Sparse, products_at, ranges

WIDTHS = (4, 64, 1024, 16384)
"""Windows, in events."""
_BUCKETS = 4
"""A window is made of so many buckets of events, which all queries share."""

Side = Literal["before", "after", "around"]


@dataclass(frozen=True, eq=False)
class Nearby:
    items: Ints
    """Of the events, in the order of their keys."""
    places: Ints
    """For each query, the number of events with a lower key."""
    popularity: Floats
    """Each item's share of the events."""

    @classmethod
    def of(cls, keys: Numbers, items: Ints, query_keys: Numbers, n_items: int) -> Self:
        """Events with equal keys stay in the order given."""
        order = np.argsort(keys, kind="stable")
        places = np.searchsorted(keys, query_keys, sorter=order)
        return cls(items[order], places, event_shares(items, n_items))

    def window(self, width: int, side: Side) -> tuple[Sparse, Sparse]:
        """Two factors whose product is queries by items: the counts in each query's window.

        A query's own bucket counts as after it, so a window before it holds nothing later.
        """
        size, n_items = max(width // _BUCKETS, 1), len(self.popularity)
        buckets, own = len(self.items) // size + 1, self.places // size
        first = own if side == "after" else np.maximum(own - _BUCKETS, 0)
        last = own if side == "before" else np.minimum(own + _BUCKETS, buckets)
        starts, near = ranges(first, last - first)
        # Only the buckets that some query reads are held.
        read, near = np.unique(near, return_inverse=True)
        bounds, items = np.append(read * size, len(self.items)), self.items
        if 2 * len(read) < buckets:
            bounds, events = ranges(bounds[:-1], np.minimum(size, len(items) - bounds[:-1]))
            items = items[events]
        else:
            near, bounds = read[near], np.append(np.arange(buckets) * size, len(items))
        counts = _ones(items, bounds, n_items)
        return _ones(near, starts, counts.shape[0]), counts

    def lifts(self, lists: Sparse, side: Side) -> list[Floats]:
        """For each width, the log of how much more often than usual the window has a candidate."""
        usual = self.popularity[lists.indices]
        columns = []
        for width in WIDTHS:
            near, counts = self.window(width, side)
            events = np.repeat(
                (near @ np.diff(counts.indptr)).astype(np.float32), np.diff(lists.indptr)
            )
            columns.append(np.log((products_at(near, counts, lists) + 1) / (events * usual + 1)))
        return columns


def event_shares(items: Ints, n_items: int) -> Floats:
    return (np.bincount(items, minlength=n_items) / max(len(items), 1)).astype(np.float32)


def _ones(columns: Ints, starts: Ints, width: int) -> Sparse:
    cells = columns.astype(np.int32, copy=False), starts.astype(np.int32)
    return csr_array((np.ones(len(columns), np.float32), *cells), (len(starts) - 1, width))
