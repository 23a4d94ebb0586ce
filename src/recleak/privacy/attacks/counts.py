"""What follows from how many fakes each user holds."""

import numpy as np

from recleak.core.arrays import Floats, Ints
from recleak.privacy.attacks.base import SURE, sigmoid
from recleak.privacy.cells import Cells
from recleak.privacy.schemes.base import NoiseModel

_LOWEST_RATE, _HIGHEST_RATE = 1e-9, 0.99
_COUNT_SLACK, _HALVES_SLACK = 0.03, 0.2
"""The variance that rounding leaves in an exact count of fakes, and in each half of it."""


def fill_rates(release: Cells, noise: NoiseModel) -> Floats:
    """Each user's beta."""
    rate, shown, n_items = noise.fill_rate, release.per_user, release.n_items
    if (fakes := noise.fake_counts(release)) is not None:
        return np.clip(fakes / np.maximum(n_items - shown + fakes, 1), _LOWEST_RATE, _HIGHEST_RATE)
    if noise.fill_varies and rate > 0:
        return _own_fill_rates(release, rate)
    empty = np.maximum((n_items - shown) / (1 - rate), 1)
    # Where users fill a cell or two each, rounding moves the rate by much.
    whole = np.clip(shown - 1, 0, np.rint(rate * empty))
    rounded = whole / np.maximum(n_items - shown + whole, whole + 1)
    is_rounded = (noise.show_rate == 1) & (whole > 0) & (np.abs(whole - rate * empty) < 1)
    return np.maximum(np.where(is_rounded, rounded, rate), _LOWEST_RATE)


def _own_fill_rates(release: Cells, rate: float) -> Floats:
    """A user's share of the obscure items gives her beta away."""
    shown, n_items = release.per_user, release.n_items
    raters = np.maximum(release.per_item - rate * release.n_users, 0) + 1e-9
    obscure = raters <= np.median(raters)
    real_share, fake_share = raters[obscure].sum() / raters.sum(), obscure.mean()
    excess = release.sum_by_user(obscure[release.item]) - real_share * shown
    # The excess is `gap` for each fake, give or take the draw and the user's own taste.
    gap, mean = fake_share - real_share, rate * n_items
    real = np.maximum(shown - mean, 1)
    noise = np.minimum(shown, mean) / 4 + real * real_share + (real * real_share) ** 2 + 1e-9
    spread = mean**2 / 3
    fakes = mean + (excess - gap * mean) * gap * spread / (gap**2 * spread + noise)
    fakes = np.clip(fakes, 0.02 * mean, np.maximum(shown - 1, 0.02 * mean))
    return np.asarray(
        np.clip(fakes / (n_items - shown + fakes), _LOWEST_RATE, min(2 * rate, _HIGHEST_RATE))
    )


def rated_counts(release: Cells, noise: NoiseModel) -> Floats:
    """How many items each user rated. Whoever is in the data rated something."""
    if (fakes := noise.fake_counts(release)) is not None:
        return np.maximum(release.per_user - fakes, 1)
    rates = fill_rates(release, noise)
    rated = (release.per_user - rates * release.n_items) / np.maximum(noise.show_rate - rates, 1e-3)
    return np.asarray(np.clip(rated, 0.8, release.n_items))


def may_be_coins(release: Cells, noise: NoiseModel) -> bool:
    """Whether each empty cell may have been filled on a toss, as against an exact share of them.

    Tosses would leave some of the lightest users with fewer cells than that share.
    """
    if noise.fill_varies or noise.fill_exact is not None:
        return noise.fill_exact is False
    fakes = noise.fill_rate * release.n_items
    no_user_is_near = np.quantile(release.per_user, 0.1) > fakes + fakes**0.5 + 1
    return bool(no_user_is_near) or _falls_short(release, noise)


def _falls_short(release: Cells, noise: NoiseModel) -> bool:
    return bool(np.quantile(release.per_user, 0.002) < noise.fill_rate * release.n_items - 1)


def fills_exactly(release: Cells, noise: NoiseModel, log_odds: Floats) -> bool:
    """Whether the fakes that an attack has found bear out an exact share for each user."""
    if not may_be_coins(release, noise):
        return not noise.fill_varies or noise.fake_counts(release) is not None
    if noise.fill_exact is False or _falls_short(release, noise):
        return False
    rated = rated_counts(release, noise)
    miss = (release.sum_by_user(sigmoid(log_odds)) - rated)[rated <= np.median(rated)]
    return bool(miss.var() < np.mean(release.per_user - rated) / 2)


def match_total(release: Cells, log_odds: Floats, fill_rate: float) -> Floats:
    """Shift all log odds alike, until the release has as many fakes as the mean beta implies."""
    fakes = fill_rate / (1 - fill_rate) * (release.n_users * release.n_items - len(release))
    return _shift(log_odds, np.zeros_like(release.user), np.array([min(fakes, len(release))]))


def fills_in_halves(release: Cells, log_odds: Floats) -> bool:
    """Whether each user's fakes are half likes exactly, as against a coin for each."""
    p_fake = sigmoid(-log_odds)
    return bool(
        np.mean(release.sum_by_user(p_fake * release.signs) ** 2)
        < p_fake.sum() / release.n_users / 2
    )


def match_counts(release: Cells, log_odds: Floats, rated: Floats, *, halves: bool) -> Floats:
    """Shift each user's log odds of being real until she has the known number of fakes."""
    fakes, pools = np.maximum(release.per_user - rated, 0), 2 if halves else 1

    def of_block(block: Cells, log_odds: Floats) -> Floats:
        first, last = block.user[[0, -1]]
        pool = pools * (block.user - first) + (block.liked & halves)
        due = np.repeat(fakes[first : last + 1] / pools, pools)
        shifted = _shift(log_odds, pool, due)
        # An exact count also makes rivals of the cells, which matters where few are in doubt. This
        # is the saddle-point term, held to its exact value for two cells.
        p_real = sigmoid(shifted)
        variance = p_real * (1 - p_real)
        totals = np.bincount(pool, variance) + (_HALVES_SLACK if halves else _COUNT_SLACK)
        rivals = totals.astype(np.float32).take(pool) - variance
        sharper = np.sign(shifted) * np.minimum(np.abs(p_real - 0.5) / rivals, np.abs(shifted))
        return _shift(shifted + sharper, pool, due)

    return release.map_blocks(of_block, log_odds)


def _shift(log_odds: Floats, pool: Ints, fakes: Floats) -> Floats:
    """Newton's method, held back a little since counts are rounded."""
    from recleak.privacy.attacks.kernels import add_fake_moments

    shift, odds = np.zeros(len(fakes)), np.exp(np.minimum(log_odds, 3 * SURE), dtype=np.float32)
    for _ in range(6):
        mean, variance = np.zeros((2, len(fakes)))
        add_fake_moments(odds, pool, np.exp(shift), mean, variance)
        surplus = mean - fakes - _COUNT_SLACK * shift
        shift += np.clip(surplus / (variance + _COUNT_SLACK), -1.5, 1.5)
    return np.asarray(log_odds + shift.astype(np.float32).take(pool))
