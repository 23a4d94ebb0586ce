"""Rows that the attacker is confident of, answered wrongly on purpose to steer the score."""

import numpy as np

from recleak.core.arrays import Floats, Ints

_SEGMENTS = 48
# How far an honest model's confidence may be off, as a share of the cost that it predicts.
_MISCALIBRATION = 0.03


class Ballast:
    """The first `load` of these rows are on the wrong side. Dropping them raises the agreement.

    What a load truly costs is uncertain. The rows are cut into segments, and the belief about
    their costs (`cost`, `covariance`) improves with every answer, for all later accounts to use.
    """

    def __init__(self, rows: Ints, lean: Floats, variance: Floats) -> None:
        self.rows = rows
        self.load = 0
        self._variance = np.r_[0, np.cumsum(4 * variance[rows])]
        self._squares = self._variance + np.r_[0, np.cumsum(4 * lean[rows] ** 2)]
        self._edges = np.unique(np.linspace(0, len(rows), _SEGMENTS + 1).astype(np.int64))
        self.cost: Floats = np.diff(np.r_[0, np.cumsum(2 * np.abs(lean[rows]))][self._edges])
        self._segment_variance = np.diff(self._variance[self._edges])
        bias = _MISCALIBRATION * self.cost
        self.covariance: Floats = np.diag(self._segment_variance) + np.outer(bias, bias)
        self._climb = np.r_[0, np.cumsum(self.cost)]
        self.loaded: Floats = np.zeros(len(self.cost))
        """The share of each segment that is on the wrong side."""
        self.carried = 0.0
        """The agreement that dropping it all should win, by the honest model."""

    def squares_since(self, load: int) -> float:
        """The expected sum of squared changes in the rows' agreements since an earlier load."""
        return abs(float(self._squares[self.load] - self._squares[load]))

    def trim(self, rise: float) -> tuple[Ints, float]:
        """Raise the agreement by about `rise`.

        Returns the rows to flip, and the variance that the change has beyond its segments' costs.
        """
        before, within = self.load, self._variance_within_segment()
        self.load = round(float(np.interp(self.carried - rise, self._climb, self._edges)))
        if self.load == before:
            return self.rows[:0], 0.0
        self.carried = float(np.interp(self.load, self._edges, self._climb))
        self.loaded = np.clip((self.load - self._edges[:-1]) / np.diff(self._edges), 0, 1)
        first, last = sorted((before, self.load))
        at_most = float(self._variance[last] - self._variance[first])
        return self.rows[first:last], min(within + self._variance_within_segment(), at_most)

    def _variance_within_segment(self) -> float:
        return float(self._segment_variance @ (self.loaded * (1 - self.loaded)))
