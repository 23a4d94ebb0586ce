"""Which rows are in which groups, over all groupings at once."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy import sparse

from recleak.core.arrays import Floats, Ints
from recleak.core.compiled import kernel
from recleak.probe.prior import Grouping
from recleak.probe.view import View

_MOST_EFFECTS = 300
"""A joint belief about more would cost more than a Ladder's few answers can tell."""


@dataclass(frozen=True, eq=False)
class Membership:
    """Groups are numbered through all groupings. A row may also be a list's candidate."""

    matrix: sparse.csr_array
    """A line for each group, and a column for each row."""
    groups: Ints
    """A line for each row, with its group in each grouping."""
    grouping: Ints
    """Each group's grouping."""
    variance: Floats
    """Of each group's effect, before any answer."""

    @classmethod
    def of(cls, groupings: Sequence[Grouping]) -> Self:
        counts = np.array([len(each.variance) for each in groupings])
        groups = np.stack([each.code for each in groupings], axis=1, dtype=np.int32)
        groups += np.cumsum(counts) - counts
        starts = np.arange(0, groups.size + 1, len(counts), dtype=np.int32)
        cells = np.ones(groups.size), groups.ravel(), starts
        matrix = sparse.csc_array(cells, (counts.sum(), len(groups))).tocsr()
        variance = np.concatenate([each.variance for each in groupings])
        return cls(matrix, groups, np.repeat(np.arange(len(counts)), counts), variance)

    @property
    def sizes(self) -> Ints:
        return np.diff(self.matrix.indptr)

    def rows(self, group: int) -> Ints:
        return np.asarray(self.matrix.indices[slice(*self.matrix.indptr[group : group + 2])])

    def loadings(self, view: View) -> tuple[sparse.csr_array, Floats]:
        """How each row's label moves with the effects that matter most, each of variance 1.

        Also how much of what is at stake each row shares through them.
        """
        slope = view.prior.slope
        wanted, seen = (self.matrix @ (part * slope) for part in (view.at_stake, view.scored))
        stake = self.variance**2 * wanted * seen
        kept = np.argsort(-stake)[:_MOST_EFFECTS]
        members = self.matrix[kept]
        shared = (stake / self.sizes)[kept] @ members
        deviation = np.repeat(np.sqrt(self.variance[kept]), np.diff(members.indptr))
        members.data = slope.take(members.indices) * deviation
        return members.T.tocsr(), shared

    def overlaps(self, chosen: Ints, kind: Ints, values: Floats) -> list[sparse.csr_array]:
        """For each column of values, its sum over the rows that a chosen group shares with any.

        `values[kind[i]]` serves `chosen[i]`, and has a line for each row and three columns.
        """
        count = len(self.grouping)
        most = int(np.minimum(self.sizes[chosen, None], np.bincount(self.grouping)).sum())
        members = self.matrix.indptr, self.matrix.indices, self.groups
        starts, others, sums = _overlaps(*members, chosen, kind, values, most)
        return [sparse.csr_array((each, others, starts), (len(chosen), count)) for each in sums.T]


@kernel
def _overlaps(
    first: Ints, rows: Ints, groups: Ints, chosen: Ints, kind: Ints, values: Floats, most: int
) -> tuple[Ints, Ints, Floats]:
    """Gustavson's sparse product, without the copies of the members that SciPy's would need."""
    starts, others = np.zeros(len(chosen) + 1, np.int64), np.empty(most, np.int64)
    sums, cell, end = np.empty((most, 3), np.float64), np.zeros(len(first), np.int64), 0
    for line in range(len(chosen)):
        start, own = end, values[kind[line]]
        for member in range(first[chosen[line]], first[chosen[line] + 1]):
            row = rows[member]
            one, two, three = own[row, 0], own[row, 1], own[row, 2]
            if one == 0 and two == 0 and three == 0:
                continue
            for grouping in range(groups.shape[1]):
                other = np.uint32(groups[row, grouping])
                if cell[other] <= start:
                    others[end], sums[end, 0], sums[end, 1], sums[end, 2] = other, 0, 0, 0
                    cell[other] = end = end + 1
                place = np.uint64(cell[other] - 1)
                sums[place, 0] += one
                sums[place, 1] += two
                sums[place, 2] += three
        starts[line + 1] = end
    return starts, others[:end], sums[:end]
