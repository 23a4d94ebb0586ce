"""Each user's published events, in order."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy.sparse import csr_array

from recleak.core.arrays import Bools, Floats, Ints, Numbers
from recleak.data.ratings import Ratings
from recleak.models.products import Sparse, ranges

_LEAST_WEIGHT = 0.02
"""Older events would cost time and change no ranking."""
_LONGEST_SET = 500
"""The pairs in a set grow with the square of its size."""


@dataclass(frozen=True, eq=False)
class Histories:
    """History h has the events from `starts[h]` up to `starts[h + 1]`, oldest first."""

    starts: Ints
    row: Ints
    """Each event's row in the training part."""
    item: Ints
    n_items: int

    @classmethod
    def of(cls, train: Ratings, row: Ints | None = None) -> Self:
        """One for each user code. `row` lists the rows user by user; by default, in sequence."""
        row = train.in_sequence() if row is None else row
        sizes = np.bincount(train.user, minlength=train.n_users)
        starts = np.append(0, np.cumsum(sizes))
        return cls(starts, row.astype(np.int32), train.item[row], train.n_items)

    def __len__(self) -> int:
        return len(self.starts) - 1

    @property
    def sizes(self) -> Ints:
        return np.diff(self.starts)

    @property
    def owner(self) -> Ints:
        """The history of each event."""
        return np.repeat(np.arange(len(self), dtype=np.int32), self.sizes)

    @property
    def step(self) -> Ints:
        """How many events come before each in its history."""
        steps = np.arange(len(self.row), dtype=np.int32)
        return np.subtract(steps, self.starts[:-1].astype(np.int32).repeat(self.sizes), out=steps)

    @property
    def age(self) -> Ints:
        """How many events follow each in its history."""
        return np.asarray((self.sizes - 1).astype(np.int32).repeat(self.sizes) - self.step)

    def last(self, values: Ints, default: int) -> Ints:
        """Of each history, the value of its last event."""
        found, filled = np.full(len(self), default), self.sizes > 0
        found[filled] = values[self.starts[1:][filled] - 1]
        return found

    def marks(self, rows: int) -> Bools:
        """Which of so many rows are among the events."""
        marks = np.zeros(rows, bool)
        marks[self.row] = True
        return marks

    def latest(self, count: int) -> Self:
        """The same histories, with at most so many events each."""
        if self.sizes.max(initial=0) <= count:
            return self
        sizes = np.minimum(self.sizes, count)
        starts, events = ranges(self.starts[1:] - sizes, sizes)
        return type(self)(starts, self.row[events], self.item[events], self.n_items)

    def take(self, histories: Ints) -> Self:
        starts, events = ranges(self.starts[histories], self.sizes[histories])
        return type(self)(starts, self.row[events], self.item[events], self.n_items)

    def in_order(self, keys: Numbers) -> Self:
        """The same histories, each sorted by a key for each event."""
        events = np.lexsort((keys, self.owner))
        return type(self)(self.starts, self.row[events], self.item[events], self.n_items)

    def keep(self, events: Bools) -> Self:
        """The same histories, with only these events."""
        starts = np.cumsum(np.append(False, events), dtype=np.int32)[self.starts].astype(np.int64)
        return type(self)(starts, self.row[events], self.item[events], self.n_items)

    def matrix(self, decay: float = 1.0) -> Sparse:
        """Histories by items. An event weighs `decay` times as much as the next."""
        if decay == 1:
            events, weight = self, np.ones(len(self.row), np.float32)
        else:
            events = self.latest(int(np.log(_LEAST_WEIGHT) / np.log(decay)) + 1 if decay else 1)
            weight = np.float32(decay) ** events.age.astype(np.float32)
        cells = weight, events.item.astype(np.int32), events.starts.astype(np.int32)
        matrix = csr_array(cells, (len(self), self.n_items))
        matrix.sum_duplicates()
        return matrix

    @property
    def distinct(self) -> Sparse:
        """Histories by items, with a one for each item."""
        matrix = self.matrix()
        matrix.data[:] = 1
        return matrix

    def sets(self) -> Sparse:
        """Histories by items, with a one for each of the latest items."""
        return self.latest(_LONGEST_SET).distinct

    def surroundings(self, before: Floats, after: Floats) -> tuple[Sparse, Sparse]:
        """Two factors whose product counts, for each item, the items that stand near it.

        `before[d]` and `after[d]` weigh an event that lies d + 1 steps away on that side.
        """
        event = np.arange(len(self.row), dtype=np.int32)
        back = np.minimum(self.step, len(before))
        starts, near = ranges(event - back, back + 1 + np.minimum(self.age, len(after)))
        step = near - np.repeat(event - len(before), np.diff(starts))
        weight = np.concatenate([before[::-1], [0], after], dtype=np.float32)[step]
        shape = len(event), self.n_items
        at = csr_array((np.ones(len(event), np.float32), (self.item, event)), shape[::-1])
        return at, csr_array((weight, self.item[near], starts), shape)


def rows_by_list(query: Ints) -> tuple[Ints, Ints]:
    """The rows, list by list and each list in its published order, and the lists' CSR offsets."""
    sizes = np.bincount(query)
    return np.argsort(query, kind="stable"), np.append(0, np.cumsum(sizes[sizes > 0]))
