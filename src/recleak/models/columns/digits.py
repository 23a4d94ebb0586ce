"""A label may hide in one digit, bit or character of a value, or in its remainder."""

from collections.abc import Callable, Iterator
from functools import partial

import numpy as np
import polars as pl

from recleak.core.arrays import Floats, Ints, Numbers
from recleak.models.columns.cells import ColumnValues

_MODULI = (*range(2, 17), 17, 19, 23, 24, 29, 31, 32, 37, 41, 43, 47, 53, 59, 60, 61, 64, 97, 100)
_DECIMALS = 6
_MOST_BITS = 32
_CHARACTERS = (*range(16), -1, -2, -3, -4)
_FEWEST_VALUES = 30
"""With fewer, the value itself is learnt."""
_MOST_ROWS, _MOST_PAIRS = 20_000, 60_000
_LARGEST_JOINT = 32
"""Past this modulus there are too many pairs of remainders, and only the sum is tried."""
_SURE = 6.0
"""In standard errors, and high, since about a hundred parts are tried."""

_Part = Callable[[pl.Series], Ints]


def telling_part(cells: ColumnValues, at: Ints, target: Floats) -> Ints | None:
    """Each cell's part that best explains the `target` of the cells `at`, if any part does."""
    if len(cells.distinct) < _FEWEST_VALUES:
        return None
    sample = slice(None, None, 1 + len(at) // _MOST_ROWS)
    code, target = cells.code[at[sample]], target[sample]
    filled = code < len(cells.distinct)
    if not filled.any():
        return None
    # Each value counts once, or the luck of a common one would pass for a pattern.
    present, value = np.unique(code[filled], return_inverse=True)
    target = target[filled] - target[filled].mean()
    totals = np.bincount(value, target)
    values = _readable(cells.distinct)
    tried, surest = values.gather(present), _SURE
    best: _Part | None = None
    for part in _parts(tried):
        if (sureness := _sureness(part(tried), totals)) > surest:
            best, surest = part, sureness
    return None if best is None else np.append(best(values) + 1, 0)[cells.code]


def telling_remainders(first: Ints, second: Ints, at: Ints, target: Floats) -> Ints | None:
    """Likewise for two numbers a row. Their remainders hold any sum, product or cheap hash."""
    sample = slice(None, None, 1 + len(at) // _MOST_PAIRS)
    rows, target = at[sample], target[sample] - target[sample].mean()

    def key(modulus: int, rows: Ints | slice) -> Ints:
        if modulus > _LARGEST_JOINT:
            return np.asarray((first[rows] + second[rows]) % modulus)
        return np.asarray(first[rows] % modulus * modulus + second[rows] % modulus)

    sureness = {modulus: _sureness(key(modulus, rows), target) for modulus in _MODULI}
    best = max(sureness, key=sureness.__getitem__)
    return key(best, slice(None)) if sureness[best] > _SURE else None


def _sureness(key: Ints, target: Numbers) -> float:
    """How far the target differs between the keys, in standard errors."""
    variance = np.bincount(key, np.square(target))
    freedom = np.count_nonzero(variance)
    statistic = np.sum(np.bincount(key, target) ** 2 / (variance + 1e-12))
    return float((statistic - freedom - _SURE) / (2 * freedom + 1) ** 0.5)


def _readable(values: pl.Series) -> pl.Series:
    """Text, or whole numbers: a moment in microseconds, a fraction with its first decimals."""
    if values.dtype == pl.String:
        return values
    values = values.to_physical()
    if values.dtype.is_float() and (values % 1 != 0).any():
        values = (values * 10**_DECIMALS).round()
    return values.cast(pl.Int64, strict=False).fill_null(0).abs()


def _parts(values: pl.Series) -> Iterator[_Part]:
    if values.dtype == pl.String:
        yield from (partial(_character, place) for place in _CHARACTERS)
        return
    largest = int(values.to_numpy().max())
    yield from (partial(_digit, 1, modulus) for modulus in _MODULI)
    yield from (partial(_digit, 10**place, 10) for place in range(1, len(str(largest))))
    yield from (partial(_digit, 2**bit, 2) for bit in range(min(largest.bit_length(), _MOST_BITS)))


def _digit(unit: int, base: int, values: pl.Series) -> Ints:
    return np.asarray(values.to_numpy() // unit % base)


def _character(place: int, values: pl.Series) -> Ints:
    return values.str.slice(place, 1).rank("dense").to_numpy().astype(np.int64)
