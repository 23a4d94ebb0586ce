"""A detecting matrix in the style of Lindström's: k subset sums reveal about k log2(k) / 2 bits.

Number the weighings x = 1..k and read integers as sets of bits. Each a = 1..k owns one coin for
each of its set bits b_0 < b_1 < ...: coin (a, j) is on the scale in weighing x if x and a share an
odd number of bits and x has none of b_{j+1}, b_{j+2}, ... An alternating sum of the weights over
the subsets of a then cancels the coins of every smaller a, and counts coin (a, j) 2^j times.
"""

from dataclasses import dataclass
from functools import lru_cache
from typing import Self

import numpy as np

from recleak.core.arrays import Bools, Ints

MOST_WEIGHINGS = 1023
"""The matrix grows with the square of the weighings, and its yield only with their logarithm."""


@dataclass(frozen=True, eq=False)
class DetectingMatrix:
    on_scale: Bools
    """A line for each weighing and a column for each coin."""
    owner: Ints
    """Each coin's a, in order."""
    bits: int
    """A coin weighs a whole number below 2 ** bits."""

    @classmethod
    def plan(cls, *, coins: int, most: int, bits: int = 1) -> Self:
        """The fewest weighings for these coins, or as many coins as `most` weighings can take."""
        on_scale, owner = _full_matrix(bits)
        coins = min(coins, int(np.searchsorted(owner, most, side="right")))
        return cls(on_scale[: owner[coins - 1], :coins], owner[:coins], bits)

    def decode(self, weights: Ints) -> tuple[Ints, bool]:
        """Each coin's weight, and whether those explain every weighing."""
        rest = np.array(weights, dtype=np.int64)
        coins = np.zeros(len(self.owner), dtype=np.int64)
        first = np.searchsorted(self.owner, np.arange(1, len(rest) + 2))
        signs = _subset_signs()
        for a in range(len(rest), 0, -1):
            own = slice(first[a - 1], first[a])
            packed = int(signs[a - 1, :a] @ rest[:a])
            coins[own] = (packed >> self.bits * np.arange(own.stop - own.start)) % 2**self.bits
            rest -= self.on_scale[:, own] @ coins[own]
        return coins, not rest.any()


@lru_cache
def _full_matrix(bits: int) -> tuple[Bools, Ints]:
    """CoinWeighing heavier than one bit leave the next columns of their owner empty."""
    owners, above = [], []
    for a in range(1, MOST_WEIGHINGS + 1):
        for place in [place for place in range(a.bit_length()) if a >> place & 1][::bits]:
            owners.append(a)
            above.append(a >> (place + 1) << (place + 1))
    x = np.arange(1, MOST_WEIGHINGS + 1, dtype=np.int16)[:, None]
    odd = np.bitwise_count(x & np.array(owners, dtype=np.int16)) % 2 == 1
    return odd & (x & np.array(above, dtype=np.int16) == 0), np.array(owners)


@lru_cache
def _subset_signs() -> Ints:
    """At [a - 1, x - 1]: 0 unless x is a subset of a, else 1 if x has an odd size, else -1."""
    x = np.arange(1, MOST_WEIGHINGS + 1, dtype=np.int16)
    sign = 2 * (np.bitwise_count(x) % 2).astype(np.int8) - 1
    return np.asarray((x[:, None] & x == x) * sign)
