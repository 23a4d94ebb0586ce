"""From values to places along an axis, and the round values to mark on it."""

import math
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Self

_MOST_STEPS = 6
"""More labels than this run into each other on a phone."""
_MARGIN = 0.05
"""The share of the values' span that is left free at each end, so that no mark is cut."""


@dataclass(frozen=True)
class Scale:
    """Puts the value `low` at `start` and `high` at `end`. A log scale holds their logarithms."""

    low: float
    high: float
    start: float
    end: float
    is_log: bool
    ticks: tuple[float, ...]

    @classmethod
    def of(cls, values: Iterable[float], start: float, end: float, *, log: bool = False) -> Self:
        """The scale that shows all of `values`.

        >>> Scale.of([0.013, 0.08], 0, 100).ticks
        (0.02, 0.04, 0.06, 0.08)
        >>> Scale.of([1, 300], 0, 100, log=True).ticks
        (1.0, 10.0, 100.0)
        """
        shown = [value for value in values if math.isfinite(value) and (value > 0 or not log)]
        spread = [math.log10(value) if log else value for value in shown] or [0.0]
        low, high = min(spread), max(spread)
        margin = _MARGIN * (high - low or abs(high) or 1)
        low, high = low - margin, high + margin
        if log and high - low > 2:
            ticks = [10**power for power in _round_values(low, high, whole=True)]
        elif log:
            powers = range(math.floor(low), math.ceil(high))
            ticks = [digit * 10.0**power for power in powers for digit in (1, 2, 5)]
            ticks = [tick for tick in ticks if low <= math.log10(tick) <= high] or shown[:1]
        else:
            ticks = _round_values(low, high, whole=len({*shown}) > 2 and _are_whole(shown))
        return cls(low, high, start, end, log, tuple(float(f"{tick:.12g}") for tick in ticks))

    def __call__(self, value: float) -> float:
        """A value that is off the scale, such as zero on a log scale, goes to the nearer end."""
        if self.is_log:
            value = math.log10(value) if value > 0 else -math.inf
        share = min(max((value - self.low) / (self.high - self.low), 0), 1)
        return self.start + share * (self.end - self.start)


def _round_values(low: float, high: float, *, whole: bool) -> list[float]:
    """The multiples of the finest round step that leaves room for their labels."""
    finest = max((high - low) / _MOST_STEPS, float(whole))
    power = 10.0 ** math.floor(math.log10(finest))
    step = next(digit * power for digit in (1, 2, 5, 10) if digit * power >= finest)
    return [count * step for count in range(math.ceil(low / step), math.floor(high / step) + 1)]


def _are_whole(values: Iterable[float]) -> bool:
    return all(float(value).is_integer() for value in values)
