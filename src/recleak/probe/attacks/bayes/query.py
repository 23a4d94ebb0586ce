"""The sides that one query gives to the rows of a pool."""

import numpy as np

from recleak.core.arrays import Floats, Ints
from recleak.core.compiled import kernel
from recleak.probe.attacks.bayes.posterior import JointPosterior

_POWER_STEPS = 2
# Tilting more of a block than this would make each query too like the last.
_MOST_TILTED = 0.25
_DIGIT_BITS = 11
"""Two such digits of a float32 hold its exponent and four significant decimals."""


class Query:
    """Starts as the best guess. `pose` then changes the sides of the least certain rows."""

    def __init__(self, pool: JointPosterior) -> None:
        self._pool, self._centred = pool, pool.centred()
        self.side, self._order = _guess_and_order(self._centred)
        self._block = self._order[:0]

    def costs(self) -> Floats:
        """The agreement that posing a block of 1, 2, ... rows is expected to lose."""
        return np.cumsum(np.abs(self._centred[self._order]))

    def pose(self, size: int, rng: np.random.Generator) -> None:
        self._block = self._order[:size]
        _flip_one_of_each_pair(self.side, self._block, rng.random(-(-size // 2)))
        if self._pool.has_effects:
            self._align_with_effects()

    def tilt(self, rise: float) -> bool:
        """Flip rows of the block to raise the forecast by about `rise`. Whether any was flipped."""
        return bool(rise) and _tilt(self.side, self._centred, self._block, rise) > 0

    def _align_with_effects(self) -> None:
        """Power iteration: rows with an unknown effect in common go to one side, so it adds up."""
        asked = np.zeros(len(self.side))
        for _ in range(_POWER_STEPS):
            asked[self._block] = self.side[self._block]
            pull = self._pool.shared_pull(asked)[self._block]
            self.side[self._block] = np.where(pull > 0, 1.0, -1.0)


@kernel
def _guess_and_order(centred: Floats) -> tuple[Floats, Ints]:
    """Each row's likelier side, and the rows from the least certain, by a radix sort."""
    rows, mask = len(centred), (1 << _DIGIT_BITS) - 1
    side, size = np.empty(rows, np.float64), np.empty(rows, np.float32)
    order, by_low = np.empty(rows, np.int64), np.empty(rows, np.int64)
    for row in range(rows):
        side[row], size[row] = 2.0 * (centred[row] > 0) - 1, abs(centred[row])
    bits, high_shift, low_shift = size.view(np.int32), 31 - _DIGIT_BITS, 31 - 2 * _DIGIT_BITS
    low, high = np.zeros(mask + 2, np.int32), np.zeros(mask + 2, np.int32)
    for row in range(rows):
        low[(bits[row] >> low_shift & mask) + 1] += 1
        high[(bits[row] >> high_shift & mask) + 1] += 1
    below_low = below_high = 0
    for digit in range(mask + 1):
        below_low, below_high = below_low + low[digit], below_high + high[digit]
        low[digit], high[digit] = below_low, below_high
    for row in range(rows):
        digit = bits[row] >> low_shift & mask
        by_low[low[digit]] = row
        low[digit] += 1
    for place in range(rows):
        digit = bits[by_low[place]] >> high_shift & mask
        order[high[digit]] = by_low[place]
        high[digit] += 1
    return side, order


@kernel
def _flip_one_of_each_pair(side: Floats, block: Ints, draws: Floats) -> None:
    """Neighbours are about as certain as each other, so the forecast holds steady."""
    for place in range(len(block)):
        side[block[place]] *= 2.0 * ((draws[place >> 1] < 0.5) ^ (place & 1)) - 1


@kernel
def _tilt(side: Floats, centred: Floats, block: Ints, rise: float) -> int:
    flipped, left, way = 0, abs(rise), -2.0 if rise > 0 else 2.0
    for place in range(len(block) - 1, -1, -1):
        row = block[place]
        move = way * side[row] * centred[row]
        if move > 0:
            left -= move
            if left <= 0 or flipped + 1 > _MOST_TILTED * len(block):
                break
            side[row] *= -1
            flipped += 1
    return flipped
