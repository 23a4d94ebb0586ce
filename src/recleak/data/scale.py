"""Whether a column of numbers is a rating scale, a count, or a scale with a code in it."""

import numpy as np

from recleak.core.arrays import Floats

TELLING_ROWS = 30
"""In fewer rows, anything can happen by chance."""

# More rows add nothing to the shape of a scale.
_JUDGED_ROWS = 200_000
# Scales go up to 10 or to 100, but only counts leave their upper half nearly empty.
_SHORT_SCALE, _UPPER_HALF_OF_COUNTS = 10, 0.05
# Codes above a scale are 9, 99, 255 and the like.
_LEAST_HIGH_CODE = 9
# A real lowest rating is about as common as the next one, or rarer.
_PILE_RATIO, _PILE_SHARE, _PILE_SIGMAS = 1.5, 0.01, 2


def are_counts(values: Floats) -> bool:
    """Whether the values say how much, as plays and hours do, or are all 1.

    >>> are_counts(np.geomspace(1, 1e4, 40) ** 3), are_counts(np.arange(101.0))
    (True, False)
    """
    if len(values) < TELLING_ROWS or values.min() < 0:
        return False
    if values.min() == values.max():
        return bool(values[0] == 1)
    # Either end could be a code for "not rated", so the shape is judged without them.
    inner = _sample(values)
    inner = inner[(inner > inner.min()) & (inner < inner.max())]
    if not len(inner) or inner.max() <= _SHORT_SCALE:
        return False
    above_middle = np.count_nonzero(inner > (inner.min() + inner.max()) / 2)
    is_skewed = np.median(inner) - inner.min() < 0.1 * np.ptp(inner)
    return bool(is_skewed or above_middle < _UPPER_HALF_OF_COUNTS * len(inner))


def likely_code(values: Floats) -> float | None:
    """A value that stands apart from the scale, or piles up below it, as "not rated" does.

    >>> likely_code(np.repeat([1.0, 2, 3, 4, 5, 99], 10)), likely_code(np.repeat([0.0, 1], 30))
    (99.0, None)
    """
    if len(values) < TELLING_ROWS:
        return None
    levels, counts = np.unique(_sample(values), return_counts=True)
    if len(levels) < 3:
        return None
    gaps = np.diff(levels)
    if levels[-1] >= _LEAST_HIGH_CODE and gaps[-1] >= gaps[:-1].sum() and gaps[-1] > gaps[-2]:
        return float(levels[-1])
    is_below_positive_scale = levels[0] < 0 < levels[1] and len(levels) > 3
    is_apart = gaps[0] > gaps[1:].max() and (is_below_positive_scale or gaps[0] >= gaps[1:].sum())
    if levels[0] <= 0 and is_apart:
        return float(levels[0])
    surplus = counts[0] - _PILE_RATIO * counts[1]
    noise = _PILE_SIGMAS * np.sqrt(counts[0] + _PILE_RATIO**2 * counts[1])
    piles_up = surplus > noise and counts[0] > _PILE_SHARE * counts.sum()
    is_outside = levels[0] in (0, -1) and levels[1] >= 0 and len(levels) > 3
    return float(levels[0]) if piles_up and is_outside else None


def is_binary(values: Floats) -> bool:
    return bool(np.all((values == 0) | (values == 1)))


def _sample(values: Floats) -> Floats:
    """Rows from all over the table, and both its extremes, however rare."""
    if len(values) <= _JUDGED_ROWS:
        return values
    return np.append(values[:: len(values) // _JUDGED_ROWS], [values.min(), values.max()])
