"""Which rows are in which groups, over all groupings at once."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy import sparse

from recleak.core.arrays import Floats, Ints
from recleak.core.compiled import kernel
from recleak.probe.prior import Grouping


@dataclass(frozen=True, eq=False)
class GroupIndex:
    """Groups are numbered through all groupings. A row may also be a list's candidate."""

    groups: Ints
    """A line for each row, with its group in each grouping."""
    starts: Ints
    members: Ints
    """Group g has the rows `members[starts[g]:starts[g + 1]]`."""
    grouping: Ints
    """Each group's grouping."""
    variance: Floats
    """Of each group's effect, before any answer."""

    @classmethod
    def of(cls, groupings: Sequence[Grouping]) -> Self:
        counts = [len(each.variance) for each in groupings]
        firsts = (np.cumsum(counts) - counts).astype(np.uint32)
        groups = np.ascontiguousarray(np.array([each.code for each in groupings], np.uint32).T)
        groups += firsts
        sizes = [np.bincount(each.code, minlength=len(each.variance)) for each in groupings]
        starts = np.append(0, np.cumsum(np.concatenate(sizes)))
        grouping = np.repeat(np.arange(len(counts)), counts)
        variance = np.concatenate([each.variance for each in groupings])
        return cls(groups, starts, _members(groups, starts.copy()), grouping, variance)

    @property
    def sizes(self) -> Ints:
        return np.diff(self.starts)

    def rows(self, group: int) -> Ints:
        return self.members[self.starts[group] : self.starts[group + 1]].astype(np.intp)

    def matrix(self, chosen: Ints) -> sparse.csr_array:
        """A line for each chosen group, with a 1 for each of its rows."""
        rows = np.concatenate([self.members[slice(*self.starts[g : g + 2])] for g in chosen])
        starts = np.append(0, np.cumsum(self.sizes[chosen])).astype(np.int32)
        return sparse.csr_array((np.ones(len(rows)), rows, starts), (len(chosen), len(self.groups)))

    def totals(self, *lines: Floats) -> Floats:
        """Each line's sum over each group."""
        return _totals(self.groups, np.stack(lines, axis=1, dtype=float), len(self.grouping)).T

    def by_row(self, effects: Floats) -> Floats:
        """For each row, the sum of its groups' effects."""
        return _by_row(self.groups, effects)

    def overlaps(self, chosen: Ints, kind: Ints, values: Floats) -> list[sparse.csr_array]:
        """For each column of values, its sum over the rows that a chosen group shares with any.

        `values[kind[i]]` serves `chosen[i]`, and has a line for each row and three columns.
        """
        shape = len(chosen), len(self.grouping)
        most = int(np.minimum(self.sizes[chosen, None], np.bincount(self.grouping)).sum())
        arrays = self.starts, self.members, self.groups
        starts, others, sums = _overlaps(*arrays, chosen, kind, values, most)
        return [sparse.csr_array((each, others, starts), shape) for each in sums.T]


@kernel
def _members(groups: Ints, ends: Ints) -> Ints:
    members = np.empty(groups.size, np.int32)
    for row in range(len(groups)):
        for grouping in range(groups.shape[1]):
            members[ends[groups[row, grouping]]] = row
            ends[groups[row, grouping]] += 1
    return members


@kernel
def _totals(groups: Ints, values: Floats, count: int) -> Floats:
    totals = np.zeros((count, values.shape[1]), np.float64)
    for row in range(len(groups)):
        for column in range(values.shape[1]):
            value = values[row, column]
            if value != 0:
                for grouping in range(groups.shape[1]):
                    totals[groups[row, grouping], column] += value
    return totals


@kernel
def _by_row(groups: Ints, effects: Floats) -> Floats:
    totals = np.empty(len(groups), np.float64)
    for row in range(len(groups)):
        total = 0.0
        for grouping in range(groups.shape[1]):
            total += effects[groups[row, grouping]]
        totals[row] = total
    return totals


@kernel
def _overlaps(
    first: Ints, members: Ints, groups: Ints, chosen: Ints, kind: Ints, values: Floats, most: int
) -> tuple[Ints, Ints, Floats]:
    """Gustavson's sparse product, without the copies of the members that SciPy's would need."""
    count, width, end = len(first) - 1, groups.shape[1], 0
    starts, others = np.zeros(len(chosen) + 1, np.int64), np.empty(most, np.int64)
    sums, total = np.empty((most, 3), np.float64), np.zeros((count, 3), np.float64)
    for line in range(len(chosen)):
        rows, own = members[first[chosen[line]] : first[chosen[line] + 1]], values[kind[line]]
        for row in rows:
            one, two, three = own[row, 0], own[row, 1], own[row, 2]
            if one != 0 or two != 0 or three != 0:
                for grouping in range(width):
                    group = groups[row, grouping]
                    total[group, 0] += one
                    total[group, 1] += two
                    total[group, 2] += three
        # Collect the sums from the rows' own groups or from all, whichever are fewer.
        is_small = len(rows) * width < count
        for place in range(len(rows) * width if is_small else count):
            other = np.int64(groups[rows[place // width], place % width]) if is_small else place
            if total[other, 0] != 0 or total[other, 1] != 0 or total[other, 2] != 0:
                others[end] = other
                for column in range(3):
                    sums[end, column], total[other, column] = total[other, column], 0
                end += 1
        starts[line + 1] = end
    return starts, others[:end], sums[:end]
