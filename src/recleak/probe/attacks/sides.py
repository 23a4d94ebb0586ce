"""Every metric as the same game: put each row on the high side or the low side.

With only two predictions in use, each metric (squared, for RMSE) is linear in the labels:

    loss = chance - slope * agreement / rows,    agreement = sum of side * lean

A row's side is +1 or -1. Its lean is (label - centre) / public share, or 0 if it is private.
So an attack that is written for error serves the other metrics too.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np

from recleak.core.arrays import Floats, Ints, Numbers
from recleak.probe.view import View

_LEAST_DOUBT = 0.01
# Just inside the usual clipping at 1e-15, and a power of two, so that one minus it is exact.
_NEAR_ZERO = 2.0**-49


@dataclass(frozen=True)
class Sides:
    low: float
    high: float
    centre: float
    slope: float
    chance: float
    rows: int
    squared: bool = False

    @classmethod
    def of(cls, view: View) -> Self:
        """The two sides as far apart as the metric allows, which drowns rounding and noise."""
        mean, rows = view.prior.mean, len(view.rows)
        if view.metric == "error":
            return cls(0.0, 1.0, centre=0.5, slope=1.0, chance=0.5, rows=rows)
        if view.metric == "logloss":
            worst = -float(np.log(_NEAR_ZERO))
            return cls(
                _NEAR_ZERO, 1 - _NEAR_ZERO, centre=0.5, slope=worst, chance=worst / 2, rows=rows
            )
        if view.metric == "auc":
            share = float(np.clip(mean.mean(), _LEAST_DOUBT, 1 - _LEAST_DOUBT))
            return cls(
                0.0, 1.0, centre=share, slope=0.25 / (share * (1 - share)), chance=-0.5, rows=rows
            )
        lowest, highest = view.levels[[0, -1]]
        inset = (highest - lowest) / 10
        centre = float(np.clip(mean.mean(), lowest + inset, highest - inset))
        reach = float(min(centre - lowest, highest - centre))
        chance = reach**2 + float(np.mean(view.prior.variance + (mean - centre) ** 2))
        low, high = max(centre - reach, lowest), min(centre + reach, highest)
        return cls(low, high, centre, slope=2 * reach, chance=chance, rows=rows, squared=True)

    def predictions(self, side: Numbers) -> Floats:
        return np.where(side > 0, self.high, self.low)

    def agreement(self, loss: float) -> float:
        """What a loss from the board says of the submission's agreement with the labels."""
        linear = loss * abs(loss) if self.squared else loss
        return (self.chance - linear) * self.rows / self.slope

    def loss(self, agreement: float) -> float:
        linear = self.chance - self.slope * agreement / self.rows
        return float(max(linear, 0.0) ** 0.5) if self.squared else linear

    def width(self, difference: float, *, near: float) -> float:
        """A small difference of losses as a difference of agreements, near this agreement."""
        loss = self.loss(near)
        return self.agreement(loss) - self.agreement(loss + difference)

    def leans(self, view: View) -> tuple[Floats, Floats]:
        """The prior mean and variance of each row's lean."""
        mean = view.prior.mean - self.centre
        return mean, (view.prior.variance + mean**2) / view.public_share - mean**2


def least_certain_first(view: View, mean_lean: Floats) -> Ints:
    """The rows in the order that they are worth asking about. Equals go by item, popular first."""
    item = view.rows.item
    return np.lexsort((item, -np.bincount(item)[item], np.abs(mean_lean)))


def final_predictions(view: View, belief: Floats) -> Floats:
    """The best submission for one who expects these labels but is sure of none."""
    if view.metric == "rmse":
        return np.asarray(np.clip(belief, view.levels[0], view.levels[-1]))
    # Never less sure than the honest model was, or clipping alone would cost score.
    mean = view.prior.mean
    return np.clip(belief, np.minimum(mean, _LEAST_DOUBT), np.maximum(mean, 1 - _LEAST_DOUBT))
