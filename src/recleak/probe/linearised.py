"""Every metric as the same game: put each row on the high side or the low side.

With only two predictions in use, a metric's mean term is linear in the labels:

    mean loss = chance - slope * agreement / rows,    agreement = sum of side * centred label

A row's side is +1 or -1. Its centred label is (label - centre) / public share, or 0 if it is
private. So an attack that is written for error serves the other metrics too.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np

from recleak.core.arrays import Floats, Numbers
from recleak.metrics import Answers, Metric
from recleak.probe.prior import Prior

# Just inside the usual clipping of log loss at 1e-15, and one minus it is exact.
_NEAR_ZERO = 2.0**-49
_MADE_UP_ROWS = 10_000


@dataclass(frozen=True, eq=False)
class LinearisedMetric:
    metric: Metric
    low: float
    high: float
    centre: float
    slope: float
    chance: float
    mean: Floats
    variance: Floats
    """The prior mean and variance of each row's centred label."""

    @classmethod
    def of(cls, metric: Metric, prior: Prior, public_share: float) -> Self:
        """Measure the metric on made-up labels of two values, with the prior's mean and spread."""
        average = float(prior.mean.mean())
        if metric.target == "rating":
            spread = float(prior.variance.mean() + prior.mean.var()) ** 0.5
            lower, upper, share = average - spread, average + spread, 0.5
        else:
            lower, upper, share = 0.0, 1.0, average
        is_upper = np.arange(_MADE_UP_ROWS) < np.clip(share * _MADE_UP_ROWS, 1, _MADE_UP_ROWS - 1)
        answers = Answers(np.where(is_upper, upper, lower))
        low, high = _two_predictions(metric, answers, prior.levels)

        def loss(raised: Numbers) -> float:
            return -metric.sign * float(metric.terms(answers, np.where(raised, high, low)).mean())

        all_low, all_high = loss(is_upper & False), loss(is_upper | True)
        up, down = ((all_low - loss(rows)) / rows.mean() for rows in (is_upper, ~is_upper))
        slope = max((up - down) / (upper - lower) / 2, 1e-12)
        centre = round(upper - up / slope / 2, 9)
        mean = prior.mean - centre
        variance = (prior.variance + mean**2) / public_share - mean**2
        # Trials share these, so one that wrote to them would pass labels on to the next.
        mean.flags.writeable = variance.flags.writeable = False
        return cls(metric, low, high, centre, slope, (all_low + all_high) / 2, mean, variance)

    def predictions(self, side: Numbers) -> Floats:
        return self._both.take(side > 0)

    def loss(self, agreement: float) -> float:
        """The loss that the board computes for a submission with this agreement."""
        sign = -self.metric.sign
        mean_loss = self.chance - self.slope * agreement / len(self.mean)
        return sign * self.metric.from_mean(sign * mean_loss)

    def agreement(self, loss: float) -> float:
        """What a loss from the board says of the submission's agreement with the labels."""
        square, linear, constant = self._inverse
        return (square * abs(loss) + linear) * loss + constant

    def width(self, difference: float, *, near: float) -> float:
        """A small difference of losses as a difference of agreements, near this agreement."""
        loss = self.loss(near)
        return self.agreement(loss) - self.agreement(loss + difference)

    @cached_property
    def _both(self) -> Floats:
        return np.array([self.low, self.high])

    @cached_property
    def _inverse(self) -> list[float]:
        """A parabola through three points: exact for a plain mean and for the root of one."""
        agreements = np.array([-0.2, 0, 0.2]) * len(self.mean) * (self.chance / self.slope or 1)
        losses = np.array([self.loss(agreement) for agreement in agreements])
        powers = np.stack([losses * abs(losses), losses, np.ones(3)], axis=1)
        return list(map(float, np.linalg.lstsq(powers, agreements)[0]))


def _two_predictions(metric: Metric, answers: Answers, levels: Floats) -> tuple[float, float]:
    """As far apart as the labels are, which drowns rounding and noise."""
    lowest, highest = map(float, np.clip(levels[[0, -1]], *metric.bounds))
    if metric.target == "rating":
        inset = (highest - lowest) / 10
        centre = float(np.clip(answers.labels.mean(), lowest + inset, highest - inset))
        reach = min(centre - lowest, highest - centre)
        return max(centre - reach, lowest), min(centre + reach, highest)
    with np.errstate(all="ignore"):
        at, near = (metric.score(answers, np.full(len(answers), p)) for p in (0.0, _NEAR_ZERO))
    return (lowest, highest) if np.isclose(at, near) else (_NEAR_ZERO, 1 - _NEAR_ZERO)
