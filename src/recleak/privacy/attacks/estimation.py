"""Read a masking's settings off the release, where the release can tell them."""

from dataclasses import dataclass

import numpy as np

from recleak.core.arrays import Bools, Floats
from recleak.core.seeds import generator
from recleak.privacy.attacks.flips import infer_flips
from recleak.privacy.cells import Cells
from recleak.privacy.clues import Contrast
from recleak.privacy.keys import Draws
from recleak.privacy.taste import Taste

_GROUP_COUNTS = (*range(1, 13), 15, 16, 20, 25, 30, 32, 40, 50, 64, 100)
_LEAST_USERS, _LEAST_ITEMS = 6, 6
_VARYING = 0.15
_UNLIKELY = 0.2
_LEAST_EMPTY_CELLS = 50_000
_SEARCH_CELLS = 150_000
_CLEAR_LEAD = 10.0
"""In log likelihood."""


@dataclass(frozen=True)
class Filling:
    rate: float
    varies: bool
    clear: bool
    """False where the rate might as well be that of real ratings on obscure items."""


def estimate_filling(release: Cells, *, seed: int) -> Filling:
    """Beta is the rate at which light users show obscure items, since nearly all those are fake.

    A user's activity is judged on one half of the items and her obscure cells are counted on the
    other. The more active users alone say which are obscure. So luck in the fakes picks nothing.
    """
    rng = generator(seed, "estimate filling")
    half = rng.permutation(release.n_items) % 2 == 0
    if release.n_users < _LEAST_USERS or release.n_items < _LEAST_ITEMS:
        return Filling(0.0, varies=False, clear=False)
    sides = [_obscure_counts(release, judged, rng) for judged in (half, ~half)]
    rate, spread, shown = (float(mean) for mean in np.mean(sides, axis=0))
    fakes = rate * release.n_items
    # No user shows fewer cells than her share of fakes, give or take a coin for each.
    varies = bool(spread > _VARYING or np.quantile(release.per_user, 0.02) < fakes - 4 * fakes**0.5)
    if not varies:
        rate = min(rate, _rate_against_taste(release, rate, seed))
        rate = _snap_to_lightest_user(release, rate, error=rate / max(shown, 1) ** 0.5)
    return Filling(
        float(f"{rate:.4g}"),
        varies,
        clear=bool(shown > 15 and fakes > 0.1 * release.per_user.mean()),
    )


def _obscure_counts(
    release: Cells, judged: Bools, rng: np.random.Generator
) -> tuple[float, float, float]:
    """The rate, how much it varies among light users, and how many cells it rests on."""
    popular = judged & (release.per_item >= np.quantile(release.per_item[judged], 0.8))
    activity = _rate(release, popular) - _rate(release, judged & ~popular)
    ranked = np.lexsort((rng.random(release.n_users), activity))
    light = np.zeros(release.n_users, dtype=bool)
    light[ranked[: release.n_users // 3]] = True
    raters = release.sum_by_item(~light[release.user]) + rng.random(release.n_items)
    obscure = ~judged & (raters <= np.quantile(raters[~judged], 0.25))
    counts = release.sum_by_user(obscure[release.item])[light]
    # A few light users do rate obscure items; counts that chance cannot explain are cut back.
    spread, typical = _spread(counts), counts.mean()
    held = counts if spread > _VARYING else np.minimum(counts, typical + 3 * typical**0.5 + 1)
    return min(held.mean() / obscure.sum(), 0.99), spread, float(counts.sum())


def _rate_against_taste(release: Cells, rate: float, seed: int) -> float:
    """The rate at which cells are shown where taste most speaks against a real rating."""
    draws = Draws.seeded(release, seed, "estimate filling")
    raters = np.maximum(release.per_item - rate * release.n_users, 0)
    weights = ((raters + 1) / (release.per_item + 1))[release.item].astype(np.float32)
    taste, contrast = Taste.fit(release, weights, draws), Contrast.draw(release, draws)
    if len(contrast.empty) < _LEAST_EMPTY_CELLS:
        return rate
    # Each depth has its own blind spots, so a cell must be unlikely at all of them.
    empty = taste.predict(contrast.empty, np.zeros(len(contrast.empty))).max(axis=1)
    shown = taste.predict(release, weights).max(axis=1)
    n_empty = _UNLIKELY * (release.n_users * release.n_items - len(release))
    n_shown = np.count_nonzero(shown < np.quantile(empty, _UNLIKELY))
    return float(n_shown / (n_shown + n_empty))


def _spread(counts: Floats) -> float:
    """The squared coefficient of variation beyond Poisson's: a third if beta is uniform."""
    held = np.minimum(counts, np.quantile(counts, 0.98) + 1)
    return float((held.var() - held.mean()) / max(held.mean() ** 2, 1e-9))


def _snap_to_lightest_user(release: Cells, rate: float, *, error: float) -> float:
    """Where users fill an exact share and some have one real rating, theirs gives beta exactly."""
    bound = (int(release.per_user.min()) - 1) / max(release.n_items - 1, 1)
    coin_spread = (rate / release.n_items) ** 0.5
    return bound if rate - 3 * error - coin_spread <= bound <= rate + 3 * error else rate


def _rate(release: Cells, items: Bools) -> Floats:
    return release.sum_by_user(items[release.item]) / max(int(items.sum()), 1)


@dataclass(frozen=True)
class Flipping:
    theta: float
    groups: int | None
    groups_clear: bool


def estimate_flipping(
    release: Cells, p_real: Floats, *, theta: float | None, groups: int | None, seed: int
) -> Flipping:
    """Try numbers of groups, and single cells, and keep the one that explains the values best."""
    rng = generator(seed, "estimate flipping")
    # Cells that are surely fake say nothing, so most of them are left out.
    chance = np.minimum(4 * p_real + 1e-9, 1)
    users = rng.random(release.n_users) * chance.sum() < _SEARCH_CELLS
    kept = users[release.user] & (rng.random(len(release)) < chance)
    kept = kept if kept.any() else np.ones(len(release), dtype=bool)
    sample, weights = release.where(kept), p_real[kept]
    clear = True
    if groups is None:
        options = [count for count in _GROUP_COUNTS if count < release.n_items] or [1]
        fits = {
            count: infer_flips(sample, weights, groups=count, theta=theta).log_likelihood
            for count in (*options, None)
        }
        groups, runner_up = sorted(fits, key=fits.__getitem__, reverse=True)[:2]
        clear = fits[groups] - fits[runner_up] > _CLEAR_LEAD
    if theta is None:
        theta = infer_flips(sample, weights, groups=groups, theta=None, rounds=12).keep_probability
    return Flipping(theta, groups, clear and 0.03 < theta < 0.97)
