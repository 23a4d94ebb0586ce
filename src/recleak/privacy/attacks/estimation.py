"""Read a masking's settings off the release, where the release can tell them."""

from dataclasses import dataclass

import numpy as np

from recleak.core.arrays import Bools, Floats
from recleak.core.seeds import generator
from recleak.privacy.attacks.flips import infer_flips
from recleak.privacy.cells import Cells
from recleak.privacy.keys import Draws
from recleak.privacy.taste import Taste

_GROUP_COUNTS = (*range(1, 13), 15, 16, 20, 25, 30, 32, 40, 50, 64, 100)
_LEAST_SIDE = 6
_VARYING = 0.15
_UNLIKELY = 0.2
_PATCH_SIDE = 1500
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
    """Beta is the rate at which cells are shown where a real rating is least likely.

    Real ratings can only raise that rate, so of several ways to find such cells the lowest wins.
    """
    if min(release.n_users, release.n_items) < _LEAST_SIDE:
        return Filling(0.0, varies=False, clear=False)
    rng = generator(seed, "estimate filling")
    half = rng.permutation(release.n_items) % 2 == 0
    obscure = np.concatenate([_on_obscure_items(release, side, rng) for side in (half, ~half)], 1)
    in_each_row, *anywhere = _against_taste(release, rng, seed)
    spread = _spread(obscure)
    # Unlikely cells picked across users would be those of the users who drew a low beta.
    tallies = [obscure, in_each_row] if spread > _VARYING else [obscure, in_each_row, *anywhere]
    shown, cells = min((tally.sum(axis=1) for tally in tallies), key=_rate_at_most)
    rate = min(float(shown / max(cells, 1)), 0.99)
    fakes = rate * release.n_items
    # No user shows fewer cells than her share of fakes, give or take a coin for each.
    varies = bool(spread > _VARYING or np.quantile(release.per_user, 0.02) < fakes - 4 * fakes**0.5)
    if not varies:
        rate = _snap_to_lightest_user(release, rate, error=rate / max(shown, 1) ** 0.5)
    clear = bool(shown > 30 and fakes > 0.1 * release.per_user.mean())
    return Filling(float(f"{rate:.4g}"), varies, clear)


def _rate_at_most(tally: Floats) -> float:
    shown, cells = tally
    return float((shown + 2 * shown**0.5 + 2) / max(cells, 1))


def _on_obscure_items(release: Cells, judged: Bools, rng: np.random.Generator) -> Floats:
    """Shown cells and all cells, for each light user, among the obscure items.

    Users are judged light on one half of the items and counted on the other, and the other users
    say which items are obscure. So luck in the fakes picks none of the cells.
    """
    popular = judged & (release.per_item >= np.quantile(release.per_item[judged], 0.8))
    activity = _rate(release, popular) - _rate(release, judged & ~popular)
    light = np.zeros(release.n_users, dtype=bool)
    light[np.lexsort((rng.random(release.n_users), activity))[: release.n_users // 3]] = True
    raters = release.sum_by_item(~light[release.user]) + rng.random(release.n_items)
    obscure = ~judged & (raters <= np.quantile(raters[~judged], _UNLIKELY))
    shown = release.sum_by_user(obscure[release.item])[light]
    return np.stack([shown, np.full(len(shown), obscure.sum())])


def _against_taste(release: Cells, rng: np.random.Generator, seed: int) -> list[Floats]:
    """Shown cells and all cells, for each user, where her taste speaks against a rating.

    The first tally takes the least likely cells of each row, the others those of the whole grid.
    """
    users, items = (
        np.sort(rng.permutation(count)[:_PATCH_SIDE])
        for count in (release.n_users, release.n_items)
    )
    patch = release.at_pairs((users[:, None] * release.n_items + items).ravel())
    shown = release.holds(patch)
    taste = Taste.fit(release, np.ones(len(release)), Draws.seeded(release, seed, "filling"))
    # Each depth has its own blind spots, so a cell must be unlikely at all of them.
    likely = taste.predict(patch, shown.astype(np.float32)).max(axis=1).reshape(len(users), -1)

    def tally(share: float, axis: int | None) -> Floats:
        unlikely = likely <= np.quantile(likely, share, axis=axis, keepdims=True)
        return np.stack(
            [(unlikely & shown.reshape(likely.shape)).sum(axis=1), unlikely.sum(axis=1)]
        )

    return [tally(_UNLIKELY, 1), tally(_UNLIKELY, None), tally(_UNLIKELY / 4, None)]


def _spread(tally: Floats) -> float:
    """The squared coefficient of variation beyond Poisson's: a third if beta is uniform."""
    held = np.minimum(tally[0], np.quantile(tally[0], 0.98) + 1)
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
