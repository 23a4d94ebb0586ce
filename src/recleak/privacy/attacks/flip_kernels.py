"""The compiled expectation step of `flips`. Import this module late: Numba is slow to load."""

from functools import partial

import numpy as np

from recleak.core.arrays import Floats, Ints
from recleak.core.compiled import kernel

_CAUTION = np.float32(0.8)
"""A user's ratings within a group are not independent, so each counts for less than it might."""
_ONE, _HALF, _SUREST = np.float32(1), np.float32(0.5), np.float32(0.499)
_NEGLIGIBLE = 1e-6
"""A kind of user that is less likely than this adds nothing to her cells."""
_TINY = 1e-100
"""Products are rescaled before they underflow."""
_STRETCH = 64
"""So many factors between 0.1 and 0.9 stay well above that."""

_vector_kernel = partial(kernel, vector=True)


@_vector_kernel
def weigh_flips(
    runs: Ints,
    first_runs: Ints,
    signs: Floats,
    real: Floats,
    odds: Floats,
    kinds: tuple[Ints, Floats, Floats],
    keep: float,
) -> tuple[Floats, Floats, float]:
    """Sum over each user's kind and each run's flip.

    Run `r` starts at the cell `runs[r]`, and user `u` at the run `first_runs[u]`. Each kind has a
    row of `odds` of a like, a factor on those odds, and a prior. Returns the sums of `_add_kind`,
    the expected number of users of each kind, and the log likelihood.
    """
    rows, factors, prior = kinds
    sums, users = np.zeros((5, len(signs)), np.float32), np.zeros(len(prior))
    shape = len(prior), np.diff(runs[first_runs]).max()
    leans, p_kept = np.empty(shape, np.float32), np.empty(shape, np.float32)
    joint, log_likelihood = np.empty(len(prior)), 0.0
    for user in range(len(first_runs) - 1):
        own_runs = runs[first_runs[user] : first_runs[user + 1] + 1]
        start, stop = own_runs[0], own_runs[-1]
        own_signs, own_real = signs[start:stop], real[start:stop]
        for kind in range(len(prior)):
            own_odds, lean, factor = odds[rows[kind]][start:stop], leans[kind], factors[kind]
            for cell in range(stop - start):
                like = own_odds[cell] * factor
                lean[cell] = _SUREST * own_signs[cell] * (like - _ONE) / (like + _ONE)
            joint[kind] = np.log(prior[kind]) + _fit_runs(
                own_runs, own_real, lean, keep, p_kept[kind]
            )
        peak, total = joint.max(), 0.0
        for kind in range(len(prior)):
            joint[kind] = np.exp(joint[kind] - peak)
            total += joint[kind]
        log_likelihood += peak + np.log(total)
        for kind in range(len(prior)):
            p_kind = joint[kind] / total
            users[kind] += p_kind
            if p_kind > _NEGLIGIBLE:
                _add_kind(np.float32(p_kind), own_real, leans[kind], p_kept[kind], sums, start)
    return sums, users, log_likelihood


@_vector_kernel
def _fit_runs(runs: Ints, real: Floats, lean: Floats, keep: float, p_kept: Floats) -> float:
    """One user's log likelihood as one kind. Fills in the chance that each cell's run was kept."""
    likelihood, log_likelihood = 1.0, 0.0
    for run in range(len(runs) - 1):
        start, stop = np.uint64(runs[run] - runs[0]), np.uint64(runs[run + 1] - runs[0])
        kept, inverted, first = keep, 1 - keep, start
        while first < stop:
            last = min(first + np.uint64(_STRETCH), stop)
            for cell in range(first, last):
                said = _CAUTION * real[cell] * lean[cell]
                kept *= _HALF + said
                inverted *= _HALF - said
            either, first = kept + inverted, last
            kept, inverted, likelihood = kept / either, inverted / either, likelihood * either
            if likelihood < _TINY:
                likelihood, log_likelihood = 1.0, log_likelihood + np.log(likelihood)
        for cell in range(start, stop):
            p_kept[cell] = kept
    return float(log_likelihood + np.log(likelihood))


@_vector_kernel
def _add_kind(
    p_kind: np.float32, real: Floats, lean: Floats, p_kept: Floats, sums: Floats, start: int
) -> None:
    """Add one kind's part to the chance of each cell's run being kept, and then to four weights.

    They have the cell's own term divided out, which leaves what the other cells say. Two are for a
    kept and an inverted run, and two for each of those together with the value that is shown.
    """
    posterior, kept, inverted = sums[0][start:], sums[1][start:], sums[2][start:]
    true, false = sums[3][start:], sums[4][start:]
    for cell in range(len(real)):
        said, share = _CAUTION * real[cell] * lean[cell], p_kind * p_kept[cell]
        if_kept, if_inverted = share / (_HALF + said), (p_kind - share) / (_HALF - said)
        posterior[cell] += share
        kept[cell] += if_kept
        inverted[cell] += if_inverted
        true[cell] += if_kept * (_HALF + lean[cell])
        false[cell] += if_inverted * (_HALF - lean[cell])
