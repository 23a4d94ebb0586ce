"""What the board's next answer would teach, and what its last one did."""

import math
from statistics import NormalDist
from typing import TypeVar

from recleak.core.arrays import Floats
from recleak.leaderboard.mechanisms import Disclosure
from recleak.probe.attacks.bayes.posterior import Normal, Observation
from recleak.probe.linearised import LinearisedMetric

Spread = TypeVar("Spread", float, Floats)

_MOST_PASSES = 0.7
# The attacker only estimates the parameter-free threshold: to about this share of itself.
_MARGIN_DOUBT = 0.1


class ObservationModel:
    """One account's exchange with the board. All values but `shown` are agreements."""

    def __init__(self, rules: Disclosure, linear: LinearisedMetric) -> None:
        self._rules, self._linear = rules, linear
        self.shown = math.inf

    @property
    def gated(self) -> bool:
        """Whether the next submission must pass a bar to be shown."""
        return self._rules.margin is not None and self.shown < math.inf

    def bar(self, spread: Spread) -> Spread | float:
        """The agreement that a submission must exceed, at this distance from the leader."""
        fixed = self._linear.agreement(self.shown - (self._rules.margin or 0.0))
        return fixed + spread if self._rules.paired else fixed

    def noise(self, near: float) -> float:
        return self._rules.noise and self._linear.width(self._rules.noise, near=near) ** 2

    def aim(self, forecast: Normal, spread: float, *, reserve: float, queries: int) -> float:
        """Where the forecast should lie for the answer to teach the most.

        Coarse rounding tells which side of a boundary a score is on, so park it on one. A Ladder
        does the same at its bar, but each pass uses up some of the `reserve` by which the
        attacker can still improve: share that out over the account's remaining `queries`.
        """
        deviation = math.sqrt(forecast.variance + self.noise(forecast.mean))
        if self._rules.margin is None or (queries == 1 and not self.gated):
            return self._boundary(forecast.mean, deviation, reserve)
        if not self.gated:
            # Start low enough for every later query to pass, if the errors reach that far.
            rung = self._linear.width(self._rules.margin, near=forecast.mean) + spread + deviation
            depth = (queries - 1) * rung
            return self._boundary(forecast.mean + reserve - depth, deviation, depth)
        bar = self.bar(spread)
        rung = bar - self._linear.agreement(self.shown) + 0.7 * deviation
        passes = max((forecast.mean + reserve - bar) / rung, 0) + 1
        return bar + deviation * NormalDist().inv_cdf(min(passes / queries, _MOST_PASSES))

    def hear(self, shown: float, forecast: Normal, spread: float) -> Observation:
        noise = self.noise(forecast.mean) + 1e-6 * forecast.variance
        bar = self.bar(spread) if self.gated else -math.inf
        if self.gated and shown >= self.shown:
            doubt = _MARGIN_DOUBT * spread if self._rules.paired else 0.0
            return Observation(-math.inf, bar, noise + doubt**2)
        self.shown = shown
        low = self._linear.agreement(shown + self._rules.grid / 2)
        high = self._linear.agreement(shown - self._rules.grid / 2)
        return Observation(bar if low < bar < high and not self._rules.paired else low, high, noise)

    def _boundary(self, agreement: float, deviation: float, reserve: float) -> float:
        grid = self._rules.grid
        if self._linear.width(grid, near=agreement) < 2 * deviation:
            return agreement
        offset = 0.0 if self._rules.truncates else 0.5
        worse = (math.ceil(self._linear.loss(agreement) / grid - offset) + offset) * grid
        below, above = self._linear.agreement(worse), self._linear.agreement(worse - grid)
        # Go up only with a reserve to spare, or later corrections would have nothing to drop.
        spare = agreement + reserve - above > 3 * deviation
        return above if spare and above - agreement < agreement - below else below
