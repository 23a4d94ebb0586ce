"""Rows that the attacker is confident of, answered wrongly on purpose to steer the score."""

import numpy as np

from recleak.core.arrays import Floats, Ints
from recleak.probe.attacks.bayes.belief import Normal

# How far an honest model's confidence may be off, as a share of the change that it predicts.
_MISCALIBRATION = 0.03


class Ballast:
    """The first `load` of these rows are on the wrong side. Dropping them raises the agreement."""

    def __init__(self, rows: Ints, lean: Floats, variance: Floats) -> None:
        self.rows = rows
        self.load = 0
        self._cost = np.r_[0, np.cumsum(2 * np.abs(lean[rows]))]
        self._variance = np.r_[0, np.cumsum(4 * variance[rows])]
        self._squares = np.r_[0, np.cumsum(4 * (variance[rows] + lean[rows] ** 2))]

    @property
    def carried(self) -> float:
        """The agreement that dropping it all would win."""
        return float(self._cost[self.load])

    @property
    def capacity(self) -> float:
        return float(self._cost[-1])

    def squares_since(self, load: int) -> float:
        """The expected sum of squared changes in the rows' agreements since an earlier load."""
        return abs(float(self._squares[self.load] - self._squares[load]))

    def trim(self, rise: float) -> tuple[Ints, Normal]:
        """Raise the agreement by about `rise`: the rows to flip, and the change that they make."""
        before = self.load
        self.load = min(int(np.searchsorted(self._cost, self.carried - rise)), len(self.rows))
        change = float(self._cost[before]) - self.carried
        variance = abs(float(self._variance[self.load] - self._variance[before]))
        flipped = self.rows[min(before, self.load) : max(before, self.load)]
        return flipped, Normal(change, variance + (_MISCALIBRATION * change) ** 2)
