"""Submissions of zeros and ones for many trials at once, 64 rows to a machine word."""

from typing import Protocol, TypeAlias

import numpy as np
from numpy.typing import NDArray

from recleak.core.arrays import Bools, Floats, Ints
from recleak.core.seeds import generator, spawn
from recleak.leaderboard.description import Budget
from recleak.leaderboard.mechanisms import Attempt, Mechanism
from recleak.leaderboard.scoring import paired_spread

Bits: TypeAlias = NDArray[np.uint64]
"""A line of words for each trial. The bits past the last row mean nothing."""


def padded(rows: int) -> int:
    """The number of bits in the words that hold `rows`."""
    return -(-rows // 64) * 64


def pack(values: Bools) -> Bits:
    spare = padded(values.shape[1]) - values.shape[1]
    whole = np.pad(values, ((0, 0), (0, spare))) if spare else values
    return np.packbits(whole.ravel()).view(np.uint64).reshape(len(values), -1)


def unpack(bits: Bits) -> NDArray[np.uint8]:
    return np.unpackbits(bits.view(np.uint8), axis=1)


def random_bits(rng: np.random.Generator, trials: int, rows: int) -> Bits:
    return np.asarray(rng.bit_generator.random_raw((trials, padded(rows) // 64)))


def count_ones(bits: Bits) -> Ints:
    # einsum adds up short lines several times faster than sum does.
    return np.asarray(np.einsum("tw->t", np.bitwise_count(bits).astype(np.int32)))


class BitBoards(Protocol):
    """A leaderboard for each trial, as a voting attack sees them."""

    trials: int
    rows: int
    budget: Budget

    def submit(self, bits: Bits) -> Floats:
        """The error that each board shows."""


class ErrorBoards:
    """Simulated boards that score by error. `public` has a line for each trial, from `first` on."""

    def __init__(
        self,
        mechanism: Mechanism,
        labels: Bools,
        public: Bools,
        budget: Budget,
        *,
        seed: int,
        first: int,
    ) -> None:
        (self.trials, self.rows), self.budget = public.shape, budget
        self._mechanism, self._rng = mechanism, generator(seed, "board", first)
        # NumPy's quickest bits, since the attack's draws are half of a trial's cost.
        self.draws = np.random.Generator(np.random.SFC64(spawn(seed, "attack", first)))
        self._labels, self._public = pack(np.broadcast_to(labels, public.shape)), pack(public)
        self._public_rows = int(public[0].sum())
        self._paired = mechanism.disclosure(self._public_rows).paired
        self._leader = np.zeros_like(self._labels)
        self._shown: Floats = np.full(self.trials, np.inf)
        self._spent = 0

    def submit(self, bits: Bits) -> Floats:
        if self.budget.opens_account(self._spent):
            self._shown = np.full(self.trials, np.inf)
        self._spent += 1
        wrong = self._wrong(bits)
        errors = count_ones(wrong)
        spread: Floats = np.zeros(self.trials)
        if self._paired:
            change = (errors - count_ones(self._leader)).astype(np.float64)
            spread = paired_spread(change, count_ones(wrong ^ self._leader), self._public_rows)
        attempt = Attempt(errors / self._public_rows, self._shown, spread, self._public_rows)
        self._shown = self._mechanism.show(attempt, self._rng)
        if self._paired:
            moved = self._shown != attempt.last_shown
            self._leader[moved] = wrong[moved]
        return self._shown

    def true_error(self, bits: Bits) -> Floats:
        """The exact error on the public rows: for whoever judges the attack."""
        return count_ones(self._wrong(bits)) / self._public_rows

    def _wrong(self, bits: Bits) -> Bits:
        return (bits ^ self._labels) & self._public
