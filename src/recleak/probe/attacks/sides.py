"""Every metric as the same game: put each row on the high side or the low side.

With only two predictions in use, each metric (squared, for RMSE) is linear in the labels:

    loss = chance - slope * mean over public rows of side * (label - centre),    side = +1 or -1

So an attack that is written for error serves the other metrics too.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np

from recleak.core.arrays import Floats, Numbers
from recleak.core.metrics import PROBABILITY_FLOOR
from recleak.probe.view import View

_LEAST_DOUBT = 0.01


@dataclass(frozen=True)
class Sides:
    low: float
    high: float
    centre: float
    slope: float
    chance: float
    squared: bool = False

    @classmethod
    def of(cls, view: View) -> Self:
        """The two sides as far apart as the metric allows, which drowns rounding and noise."""
        mean = view.prior.mean
        if view.metric == "error":
            return cls(0.0, 1.0, centre=0.5, slope=1.0, chance=0.5)
        if view.metric == "logloss":
            worst = -float(np.log(PROBABILITY_FLOOR))
            return cls(0.0, 1.0, centre=0.5, slope=worst, chance=worst / 2)
        if view.metric == "auc":
            share = float(np.clip(mean.mean(), _LEAST_DOUBT, 1 - _LEAST_DOUBT))
            return cls(0.0, 1.0, centre=share, slope=0.25 / (share * (1 - share)), chance=-0.5)
        lowest, highest = view.levels[[0, -1]]
        inset = (highest - lowest) / 10
        centre = float(np.clip(mean.mean(), lowest + inset, highest - inset))
        reach = float(min(centre - lowest, highest - centre))
        chance = reach**2 + float(np.mean(view.prior.variance + (mean - centre) ** 2))
        low, high = max(centre - reach, lowest), min(centre + reach, highest)
        return cls(low, high, centre, slope=2 * reach, chance=chance, squared=True)

    def predictions(self, side: Numbers) -> Floats:
        return np.where(side > 0, self.high, self.low)

    def linear(self, loss: float) -> float:
        """A loss from the board, on the scale where it is linear in the labels."""
        return loss * abs(loss) if self.squared else loss

    def stretch(self, linear: float) -> float:
        """How much the linear scale magnifies a small difference of losses near this value."""
        return 2 * float(max(linear, 1e-12) ** 0.5) if self.squared else 1.0


def final_predictions(view: View, belief: Floats) -> Floats:
    """The best submission for one who expects these labels but is sure of none."""
    if view.metric == "rmse":
        return np.asarray(np.clip(belief, view.levels[0], view.levels[-1]))
    # Never less sure than the honest model was, or clipping alone would cost score.
    mean = view.prior.mean
    return np.clip(belief, np.minimum(mean, _LEAST_DOUBT), np.maximum(mean, 1 - _LEAST_DOUBT))
