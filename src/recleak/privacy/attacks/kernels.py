"""Compiled loops of the attacks. Import this module late: Numba is slow to load.

Callers make the arrays, since each NumPy function in a kernel adds to its time to compile.
"""

import math
from functools import partial

import numpy as np

from recleak.core.arrays import Floats, Ints
from recleak.core.compiled import kernel

_CAUTION = np.float32(0.8)
"""A user's ratings within a group are not independent, so each counts for less than it might."""
_HALF = np.float32(0.5)
_NEGLIGIBLE = 1e-6
"""A kind of user that is less likely than this adds nothing to her cells."""
_TINY, _STRETCH = 1e-100, 64
"""Products are rescaled before they underflow. So many factors of 0.1 stay well above that."""

_vector_kernel = partial(kernel, vector=True)


@_vector_kernel
def add_fake_moments(
    odds: Floats, pool: Ints, scale: Floats, mean: Floats, variance: Floats
) -> None:
    """The mean and variance of each pool's fakes, once its odds of being real are scaled."""
    for cell in range(len(odds)):
        own = np.uint32(pool[cell])
        p_fake = 1.0 / (1.0 + odds[cell] * scale[own])
        mean[own] += p_fake
        variance[own] += p_fake * (1 - p_fake)


@_vector_kernel
def fit_runs(
    runs: Ints,
    first_runs: Ints,
    real: Floats,
    lean: Floats,
    keep: float,
    p_kept: Floats,
    fits: Floats,
) -> None:
    """For one kind: the chance that each cell's run was kept, and each user's log likelihood.

    Run `r` starts at the cell `runs[r]`, and user `u` at the run `first_runs[u]`. A real rating in
    a kept run shows its value with a chance of a half, plus its `lean`.
    """
    for user in range(len(fits)):
        likelihood, fit = 1.0, 0.0
        for run in range(first_runs[user], first_runs[user + 1]):
            kept, inverted, first, stop = keep, 1 - keep, runs[run], runs[run + 1]
            while first < stop:
                last = first + _STRETCH if first + _STRETCH < stop else stop
                for cell in range(np.uint64(first), np.uint64(last)):
                    said = _CAUTION * real[cell] * lean[cell]
                    kept *= _HALF + said
                    inverted *= _HALF - said
                either, first = kept + inverted, last
                kept, inverted, likelihood = kept / either, inverted / either, likelihood * either
                if likelihood < _TINY:
                    likelihood, fit = 1.0, fit + math.log(likelihood)
            for cell in range(np.uint64(runs[run]), np.uint64(stop)):
                p_kept[cell] = kept
        fits[user] = fit + math.log(likelihood)


@_vector_kernel
def add_kind(
    starts: Ints, p_kind: Floats, real: Floats, lean: Floats, p_kept: Floats, sums: Floats
) -> None:
    """Add one kind's part to five rows of `sums`. The first is the chance that the run was kept.

    The others have the cell's own term divided out, which leaves what the other cells say. Two are
    for a kept and an inverted run, and two for each of those together with the value that is shown.
    """
    for user in range(len(p_kind)):
        weight = p_kind[user]
        if weight > _NEGLIGIBLE:
            for cell in range(np.uint64(starts[user]), np.uint64(starts[user + 1])):
                own, share = lean[cell], weight * p_kept[cell]
                said = _CAUTION * real[cell] * own
                if_kept, if_inverted = share / (_HALF + said), (weight - share) / (_HALF - said)
                sums[0, cell] += share
                sums[1, cell] += if_kept
                sums[2, cell] += if_inverted
                sums[3, cell] += if_kept * (_HALF + own)
                sums[4, cell] += if_inverted * (_HALF - own)
