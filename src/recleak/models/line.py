"""Rows lined up by a key within groups, and windows onto the rows beside each of them."""

from copy import copy
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from recleak.core.arrays import Floats, Ints, Numbers
from recleak.core.codes import dense_codes
from recleak.core.seeds import generator
from recleak.models.line_kernels import counting_sort, first_reaching, running_total, runs


class Window(NamedTuple):
    """A stretch of the line for each place in it."""

    start: Ints
    stop: Ints

    @property
    def size(self) -> Ints:
        return self.stop - self.start

    def take(self, places: Ints) -> "Window":
        return Window(self.start.take(places), self.stop.take(places))

    def total(self, running: Floats) -> Floats:
        return running.take(self.stop) - running.take(self.start)


class Line:
    """Rows sorted by `key` within each `group`. Ties fall at random, never in the file's order.

    `order` gives the row at each place, and `place` the place of each row. Windows and all other
    arrays run in the order of the line. Only `group`, `tied`, `around` and `within` hold ties.

    >>> line = Line(np.array([30, 10, 20, 20]), seed=0)
    >>> line.before(2).size[line.place].tolist()
    [2, 0, 1, 1]
    """

    def __init__(self, key: Numbers, group: Ints | None = None, *, seed: int) -> None:
        self._levels, self._level_of_row = dense_codes(key)
        rows = _shuffled_rows(len(key), seed)
        self._by_key = counting_sort(rows, self._level_of_row, len(self._levels))
        self._arrange(group)

    def by(self, group: Ints) -> "Line":
        """The same key within other groups, at a quarter of the cost of a new line."""
        line = copy(self)
        line._arrange(group)
        return line

    def _arrange(self, group: Ints | None) -> None:
        rows = self._by_key
        self.order, groups = (rows, 0 * rows) if group is None else _grouped(rows, group)
        self.place, self._level = _places(self.order), self._level_of_row.take(self.order)
        self.group, self.tied = Window(*runs(groups, groups)), Window(*runs(self._level, groups))

    def before(self, rows: int) -> Window:
        return Window(np.maximum(self.tied.start - rows, self.group.start), self.tied.start)

    def after(self, rows: int) -> Window:
        return Window(self.tied.stop, np.minimum(self.tied.stop + rows, self.group.stop))

    def around(self, rows: int) -> Window:
        return Window(self.before(rows).start, self.after(rows).stop)

    def within_last(self, span: int) -> Window:
        return Window(
            self._find(np.searchsorted(self._levels, self._levels - span)), self.tied.start
        )

    def within_next(self, span: int) -> Window:
        levels = np.searchsorted(self._levels, self._levels + span, side="right")
        return Window(self.tied.stop, self._find(levels))

    def within(self, span: int) -> Window:
        return Window(self.within_last(span).start, self.within_next(span).stop)

    def _find(self, wanted_level: Ints) -> Ints:
        return first_reaching(self._level, wanted_level, *self.group)

    @property
    def earlier(self) -> Window:
        return Window(self.group.start, self.tied.start)

    @property
    def later(self) -> Window:
        return Window(self.tied.stop, self.group.stop)

    @property
    def progress(self) -> Floats:
        """How far through its group each place is, from 0 to 1."""
        return np.asarray((self.earlier.size + self.tied.size / 2) / self.group.size)

    def reach(self, window: Window) -> Floats:
        """The range of keys that each place and its window cover together."""
        first = self._level[np.minimum(window.start, self.tied.start)]
        last = self._level[np.maximum(window.stop, self.tied.stop) - 1]
        return np.asarray(self._levels[last].astype(np.float64) - self._levels[first])

    def group_total(self, values: Numbers) -> Floats:
        return self.group.total(running_total(values))

    def centred(self, values: Numbers) -> Floats:
        """Values in the order of the line, less the mean of their group."""
        return np.asarray(values - self.group_total(values) / self.group.size)


class Chain(NamedTuple):
    """For each row, its neighbours in its group. The number of rows stands for none."""

    next: Ints
    previous: Ints
    place: Ints

    @classmethod
    def of(cls, order: Ints, group: Ints, *, steps: Ints | None = None) -> "Chain":
        """`order` lists the rows. Neighbours with the same one of `steps` are passed over.

        >>> Chain.of(np.array([2, 1, 0]), np.array([7, 8, 7])).next.tolist()
        [3, 3, 0]
        """
        order, groups = _grouped(order.astype(np.int32), group)
        in_steps = order if steps is None else steps.take(order).astype(np.int32)
        whole, step = Window(*runs(groups, groups)), Window(*runs(in_steps, in_steps))
        rows, place = np.append(order, np.int32(len(order))), _places(order)
        following = np.where(step.stop < whole.stop, step.stop, -1)
        preceding = np.where(step.start > whole.start, step.start - 1, -1)
        return cls(
            rows[following][place], rows[preceding][place], (step.start - whole.start)[place]
        )


@lru_cache(maxsize=2)
def _shuffled_rows(count: int, seed: int) -> Ints:
    return generator(seed, "ties").permutation(count).astype(np.int32)


def _grouped(rows: Ints, group: Ints) -> tuple[Ints, Ints]:
    """The rows group by group, in their order within each, and a code for the group of each."""
    distinct, code = dense_codes(group)
    order = counting_sort(rows, code, len(distinct))
    return order, code.take(order)


def _places(order: Ints) -> Ints:
    place = np.empty_like(order)
    place[order] = np.arange(len(order), dtype=order.dtype)
    return place
