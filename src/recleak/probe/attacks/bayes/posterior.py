"""A Gaussian belief about the labels, updated by one linear measurement at a time."""

import math
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy import sparse

from recleak.core.arrays import Floats, Ints
from recleak.probe.attacks.bayes.deliberate_errors import DeliberateErrors


class Normal(NamedTuple):
    mean: float
    variance: float

    @property
    def deviation(self) -> float:
        return math.sqrt(self.variance)


class Observation(NamedTuple):
    """The agreement of a submission, plus noise of this variance, lies between these bounds."""

    low: float
    high: float
    noise: float


@dataclass
class Marginals:
    """Independent Gaussians: each row's own part of its centred label, and each shared effect."""

    own: Floats
    own_variance: Floats
    loadings: sparse.csr_array
    effect: Floats
    effect_variance: Floats

    def centred(self) -> Floats:
        return np.asarray(self.own + self.loadings @ self.effect) if len(self.effect) else self.own


class JointPosterior:
    """The joint belief about a pool of rows, their effects, the errors' cost, and all other rows.

    The covariance is the prior's less one outer product for each query, so memory is queries times
    pool, never rows squared. `close` keeps the marginals and forgets the rest.
    """

    def __init__(
        self,
        marginals: Marginals,
        errors: DeliberateErrors,
        rows: Ints,
        others: Normal,
        *,
        queries: int,
    ) -> None:
        self._marginals, self._errors, self.rows = marginals, errors, rows
        self._effects: Ints = np.arange(0)
        if len(marginals.effect):
            loadings = marginals.loadings[rows]
            self._effects = np.unique(loadings.indices)
            self._loadings = loadings[:, self._effects]
            self._transposed = self._loadings.T.tocsr()
        self.has_effects = len(self._effects) > 0

        # The unknowns, in order: own parts, effects, the errors' segments, and the other rows.
        self._own = slice(len(rows))
        self._shared = slice(len(rows), len(rows) + len(self._effects))
        self._segments = slice(self._shared.stop, -1)
        self._mean = np.concatenate(
            [marginals.own[rows], marginals.effect[self._effects], errors.cost, [others.mean]]
        )
        variances = marginals.own_variance[rows], marginals.effect_variance[self._effects]
        self._diagonal = np.concatenate([*variances, np.zeros(len(errors.cost)), [others.variance]])
        self._learnt = np.empty((queries, len(self._mean)))
        self._count = 0
        self._asked = np.ones(len(self._mean))
        self._forecast = Normal(0.0, 0.0)

    def centred(self) -> Floats:
        own = self._mean[self._own]
        if not self.has_effects:
            return np.asarray(own)
        return np.asarray(own + self._loadings @ self._mean[self._shared])

    def shared_pull(self, side: Floats) -> Floats:
        """The covariance of each row's shared effects with the pool's agreement with `side`."""
        learnt, effects = self._learnt[: self._count], self._transposed @ side
        projection = learnt[:, self._own] @ side + learnt[:, self._shared] @ effects
        pull = self._diagonal[self._shared] * effects - projection @ learnt[:, self._shared]
        return np.asarray(self._loadings @ pull)

    def forecast(self, side: Floats) -> Normal:
        """The agreement of a submission with these sides in the pool: the next to be observed."""
        asked = self._asked
        asked[self._own] = side
        if self.has_effects:
            asked[self._shared] = self._transposed @ side
        np.negative(self._errors.wrong_share, out=asked[self._segments])
        self._projection = self._learnt[: self._count] @ asked
        self._prior_pull = self._diagonal * asked
        return self._finish_forecast()

    def forecast_after_trim(self, blur: float) -> Normal:
        """The same once the errors have changed, by an unknown amount of this variance besides."""
        asked, segments = self._asked, self._segments
        change = -self._errors.wrong_share - asked[segments]
        asked[segments] += change
        self._projection += self._learnt[: self._count, segments] @ change
        self._prior_pull[-1] = self._diagonal[-1] = self._diagonal[-1] + blur
        return self._finish_forecast()

    def _finish_forecast(self) -> Normal:
        asked, segments = self._asked, self._segments
        self._prior_pull[segments] = self._errors.covariance @ asked[segments]
        variance = float(asked @ self._prior_pull - self._projection @ self._projection)
        self._forecast = Normal(float(asked @ self._mean), max(variance, 1e-9))
        return self._forecast

    def observe(self, observation: Observation) -> Normal:
        """Match the mean and variance of the exact posterior (assumed-density filtering).

        Returns the new belief about the submission that was forecast.
        """
        mean, variance = self._forecast
        deviation = math.sqrt(variance + observation.noise)
        shift, left = truncated_moments(
            (observation.low - mean) / deviation, (observation.high - mean) / deviation
        )
        pull = np.dot(self._projection, self._learnt[: self._count], out=self._learnt[self._count])
        np.subtract(self._prior_pull, pull, out=pull)
        self._mean += pull * (shift / deviation)
        pull *= math.sqrt(1 - left) / deviation
        self._count += 1
        explained = (1 - left) * variance / deviation**2
        return Normal(mean + variance * shift / deviation, max(variance * (1 - explained), 1e-9))

    def close(self) -> None:
        learnt, marginals = self._learnt[: self._count], self._marginals
        variance = np.maximum(self._diagonal - np.einsum("ql,ql->l", learnt, learnt), 1e-9)
        marginals.own[self.rows] = self._mean[self._own]
        marginals.own_variance[self.rows] = variance[self._own]
        marginals.effect[self._effects] = self._mean[self._shared]
        marginals.effect_variance[self._effects] = variance[self._shared]
        self._errors.cost = self._mean[self._segments]
        self._errors.covariance -= learnt[:, self._segments].T @ learnt[:, self._segments]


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
