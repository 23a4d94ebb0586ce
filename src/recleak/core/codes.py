"""Small whole numbers that stand for values."""

import numpy as np

from recleak.core.arrays import Ints, Numbers

_TABLE_ROOM = 4
"""Whole numbers are coded through a table, and not sorted, if it has so few entries a value."""


def dense_codes(values: Numbers) -> tuple[Numbers, Ints]:
    """The distinct values in rising order, and the place of each value among them.

    >>> [each.tolist() for each in dense_codes(np.array([7, 3, 7]))]
    [[3, 7], [1, 0, 1]]
    """
    if values.dtype.kind == "i" and len(values):
        least, most = int(values.min()), int(values.max())
        if most - least < _TABLE_ROOM * len(values):
            offsets, occurs = values.astype(np.int64) - least, np.zeros(most - least + 1, bool)
            occurs[offsets] = True
            places = np.cumsum(occurs, dtype=np.int32) - 1
            return np.flatnonzero(occurs) + least, places.take(offsets)
    distinct, codes = np.unique(values, return_inverse=True)
    return distinct, codes.astype(np.int32)
