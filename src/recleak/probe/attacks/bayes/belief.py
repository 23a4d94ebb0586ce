"""A Gaussian belief about the labels, updated by one linear measurement at a time."""

import math
from dataclasses import dataclass

import numpy as np
from scipy import sparse

from recleak.core.arrays import Floats, Ints


@dataclass(frozen=True)
class Normal:
    mean: float
    variance: float

    @property
    def deviation(self) -> float:
        return math.sqrt(self.variance)


@dataclass(frozen=True)
class Evidence:
    """The agreement of a submission, plus noise of this variance, lies between these bounds."""

    low: float
    high: float
    noise: float


@dataclass
class Beliefs:
    """Independent Gaussians: each row's own part of its lean, and each shared effect."""

    own: Floats
    own_variance: Floats
    loadings: sparse.csr_array
    effect: Floats
    effect_variance: Floats

    def lean(self) -> Floats:
        return np.asarray(self.own + self.loadings @ self.effect) if len(self.effect) else self.own


class Pool:
    """The joint belief about a few rows, their effects, and the agreement of all other rows.

    The covariance is a diagonal less one outer product for each query, so memory is queries times
    pool, never rows squared. `close` keeps the marginals and forgets the rest.
    """

    def __init__(self, beliefs: Beliefs, rows: Ints, others: Normal, *, queries: int) -> None:
        self._beliefs, self.rows, self._size = beliefs, rows, len(rows)
        loadings = beliefs.loadings[rows]
        self._effects = np.unique(loadings.indices)
        self._loadings = loadings[:, self._effects]
        self._transposed = self._loadings.T.tocsr()
        self._mean = np.r_[beliefs.own[rows], beliefs.effect[self._effects], others.mean]
        self._diagonal = np.r_[
            beliefs.own_variance[rows], beliefs.effect_variance[self._effects], others.variance
        ]
        self._learnt = np.empty((queries, len(self._mean)))
        self._count = 0

    @property
    def has_effects(self) -> bool:
        return len(self._effects) > 0

    def lean(self) -> Floats:
        own = self._mean[: self._size]
        return np.asarray(own + self._shared(self._mean)) if self.has_effects else own

    def shared_pull(self, side: Floats) -> Floats:
        """The covariance of each row's shared effects with the agreement of `side`."""
        return self._shared(self._covariance(self._direction(side, others=0.0)))

    def forecast(self, side: Floats) -> Normal:
        """The agreement of a submission with these sides in the pool: the next to be observed."""
        self._asked = self._direction(side, others=1.0)
        self._pull = self._covariance(self._asked)
        return self.latest()

    def latest(self) -> Normal:
        """The belief about the submission that was last forecast."""
        return Normal(float(self._asked @ self._mean), max(float(self._asked @ self._pull), 1e-9))

    def shift_others(self, change: Normal) -> None:
        """Rows outside the pool have changed sides since the last forecast."""
        self._mean[-1] += change.mean
        self._diagonal[-1] += change.variance
        self._pull[-1] += change.variance

    def observe(self, evidence: Evidence) -> None:
        """Match the mean and variance of the exact posterior (assumed-density filtering)."""
        forecast = self.latest()
        deviation = math.sqrt(forecast.variance + evidence.noise)
        shift, left = truncated_moments(
            (evidence.low - forecast.mean) / deviation, (evidence.high - forecast.mean) / deviation
        )
        self._mean += self._pull * (shift / deviation)
        self._learnt[self._count] = self._pull * (math.sqrt(1 - left) / deviation)
        self._pull = self._pull * (1 - (1 - left) * forecast.variance / deviation**2)
        self._count += 1

    def close(self) -> None:
        learnt = self._learnt[: self._count]
        variance = np.maximum(self._diagonal - np.einsum("ql,ql->l", learnt, learnt), 1e-9)
        beliefs, size = self._beliefs, self._size
        beliefs.own[self.rows], beliefs.effect[self._effects] = np.split(self._mean[:-1], [size])
        beliefs.own_variance[self.rows] = variance[:size]
        beliefs.effect_variance[self._effects] = variance[size:-1]

    def _direction(self, side: Floats, *, others: float) -> Floats:
        effects = self._transposed @ side if self.has_effects else side[:0]
        return np.concatenate((side, effects, (others,)))

    def _covariance(self, direction: Floats) -> Floats:
        learnt = self._learnt[: self._count]
        return np.asarray(self._diagonal * direction - (learnt @ direction) @ learnt)

    def _shared(self, latent: Floats) -> Floats:
        return np.asarray(self._loadings @ latent[self._size : -1])


def truncated_moments(low: float, high: float) -> tuple[float, float]:
    """The mean and variance of a standard normal that is known to lie between the bounds.

    >>> [round(value, 4) for value in truncated_moments(0, math.inf)]
    [0.7979, 0.3634]
    """
    if high - low < 1e-3:
        return (low + high) / 2, (high - low) ** 2 / 12
    if low < -high:
        mean, variance = truncated_moments(-high, -low)
        return -mean, variance
    if low > 8:
        return low, 0.0
    low, high = max(low, -40.0), min(high, 40.0)
    mass = (math.erfc(low / math.sqrt(2)) - math.erfc(high / math.sqrt(2))) / 2
    at_low, at_high = (math.exp(-(z**2) / 2) / math.sqrt(2 * math.pi) / mass for z in (low, high))
    mean = at_low - at_high
    return mean, min(max(1 + low * at_low - high * at_high - mean**2, 0.0), 1.0)
