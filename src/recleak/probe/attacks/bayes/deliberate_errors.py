"""Rows that the attacker is confident of, answered wrongly on purpose to steer the score."""

import numpy as np

from recleak.core.arrays import Floats, Ints

_SEGMENTS = 48
# How far an honest model's confidence may be off, as a share of the cost that it predicts.
_MISCALIBRATION = 0.03


class DeliberateErrors:
    """The first `wrong` of these rows are on the wrong side. Mending them raises the agreement.

    What they truly cost is uncertain. The rows are cut into segments, and the belief about
    their costs (`cost`, `covariance`) improves with every answer, for all later accounts to use.
    """

    def __init__(self, rows: Ints, centred: Floats, variance: Floats) -> None:
        self.rows = rows
        self.wrong = 0
        # Running totals over the rows, from zero.
        size, spread = np.abs(centred[rows]), variance[rows]
        cost, self._variance, self._squares = (
            np.append(0, np.cumsum(each)) for each in (2 * size, 4 * spread, 4 * (spread + size**2))
        )
        self._edges = np.unique(np.linspace(0, len(rows), _SEGMENTS + 1).astype(np.int64))
        self._sizes, self._climb = np.diff(self._edges), cost[self._edges]
        self.cost: Floats = np.diff(self._climb)
        self._segment_variance = np.diff(self._variance[self._edges])
        bias = _MISCALIBRATION * self.cost
        self.covariance: Floats = np.diag(self._segment_variance) + np.outer(bias, bias)
        self._within = 0.0
        """The variance that a partly wrong segment has beyond its share of the whole's cost."""
        self.wrong_share: Floats = np.zeros(len(self.cost))
        """The share of each segment that is on the wrong side."""
        self.reserve = 0.0
        """The agreement that mending them all should win, by the honest model."""

    def squares_since(self, wrong: int) -> float:
        """The expected sum of the rows' squared changes since this many were wrong."""
        return abs(float(self._squares[self.wrong] - self._squares[wrong]))

    def trim(self, rise: float) -> tuple[Ints, float]:
        """Raise the agreement by about `rise`.

        Returns the rows to flip, and the variance that the change has beyond its segments' costs.
        """
        before, within = self.wrong, self._within
        self.wrong = round(float(np.interp(self.reserve - rise, self._climb, self._edges)))
        if self.wrong == before:
            return self.rows[:0], 0.0
        self.reserve = float(np.interp(self.wrong, self._edges, self._climb))
        self.wrong_share = share = np.minimum(
            np.maximum(self.wrong - self._edges[:-1], 0) / self._sizes, 1
        )
        self._within = float(self._segment_variance @ (share * (1 - share)))
        first, last = sorted((before, self.wrong))
        at_most = float(self._variance[last] - self._variance[first])
        return self.rows[first:last], min(within + self._within, at_most)
