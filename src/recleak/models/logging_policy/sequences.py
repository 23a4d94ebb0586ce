"""The events of each user, or of each item, in the order in which they happened."""

from collections.abc import Iterator, Sequence
from copy import copy
from itertools import chain

import numpy as np

from recleak.core.arrays import Floats, Ints, Numbers
from recleak.models.line import Line
from recleak.models.logging_policy.kernels import fading_products

_ONE = np.ones((1, 1), np.float32)


class Sequences:
    """Arguments and results run over the rows of the log. Results come in pairs: later, earlier."""

    def __init__(self, line: Line, asked: Ints) -> None:
        """`line` has the rows from first to last. Results are for the `asked` rows."""
        self.order, self.group, self._line = line.order, line.group.start, line
        self._ask(line.place.take(asked))

    def only(self, asks: Ints) -> "Sequences":
        """With results for these of the asked rows."""
        fewer = copy(self)
        fewer._ask(self.asked.take(asks))
        return fewer

    def _ask(self, places: Ints) -> None:
        self.asked, group = places, self._line.group.take(places)
        self.later, self.earlier = group.stop - places - 1, places - group.start
        self._slot = np.full(len(self.order), -1, np.int32)
        self._slot[places] = np.arange(len(places))

    def similarities(
        self,
        vectors: Floats,
        code: Ints,
        decays: Sequence[float],
        weight: Numbers | None = None,
        own: Floats | None = None,
    ) -> Iterator[Floats]:
        """How much the vector of a row's code resembles those beside it, nearer ones most.

        The row itself has its vector in `own`, if that is given.
        """
        weight = np.ones(len(code), np.float32) if weight is None else weight.take(self.order)
        own = np.ascontiguousarray(vectors if own is None else own, np.float32)
        vectors = np.ascontiguousarray(np.tile(vectors, len(decays)), np.float32)
        events = code.take(self.order).astype(np.int32), weight.astype(np.float32), self.group
        lanes = np.repeat(np.array(decays, np.float32), own.shape[1])
        later, earlier = np.empty((2, len(decays), len(self.asked)), np.float32)
        for step, out in ((-1, later), (1, earlier)):
            fading_products(own, vectors, *events, lanes, step, self._slot, out)
        return chain.from_iterable(zip(later, earlier, strict=True))

    def sums(self, values: Numbers, decays: Sequence[float]) -> Iterator[Floats]:
        """The values beside a row, nearer ones counting more."""
        return self.similarities(_ONE, np.zeros(len(values), np.int32), decays, values)

    def following(self, steps: int) -> Ints:
        """The row so many steps later, or the group's last."""
        return self.order[self.asked + np.minimum(self.later, steps)]

    def waits(self, clock: Ints, steps: int) -> Iterator[Floats]:
        """The logarithm of the mean gap to the nearest `steps` rows, or to the log's end."""
        along = clock.take(self.order)
        for sign, left, end in ((1, self.later, len(along)), (-1, self.earlier, -1)):
            taken = np.minimum(left, steps)
            reached = np.where(left < steps, end, along[self.asked + sign * taken])
            yield np.log(np.abs(reached - along[self.asked]) / (taken + 0.5), dtype=np.float32)
