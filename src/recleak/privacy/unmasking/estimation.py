"""Read a masking's settings off the release, where the release can tell them."""

from dataclasses import dataclass

import numpy as np

from recleak.core.arrays import Bools, Floats
from recleak.core.seeds import generator
from recleak.privacy.attacks.flips import infer_flips
from recleak.privacy.cell_models.low_rank import LowRankModel
from recleak.privacy.cells import Cells

_MOST_EXACT_GROUPS = 30
_GROUP_COUNTS = (*range(1, _MOST_EXACT_GROUPS + 1), 40, 50, 64, 100)
_LEAST_SIDE = 6
_VARYING = 0.18
"""About half the spread that users' own betas give, which is a third."""
_UNLIKELY = 0.2
"""The share of items that count as obscure, or as popular, and of cells that count as unlikely."""
_LEAST_FAKES, _LEAST_DOUBTFUL_FAKES = 0.1, 0.25
"""Below this share of the shown cells, apparent fakes may be real ratings of obscure items."""
_EXPLAINED = 0.7
"""Apparent fakes are doubtful where the users' activity explains this share of them."""
_CLEAR_ERRORS, _SLACK_ERRORS = 5, 3
"""In standard errors: a fill rate that is surely above zero, and a count that chance allows."""
_OUTLIERS = 0.02
"""The share of users at either end whose counts are not trusted."""
_LOPSIDED = 0.03
"""A theta this near 0 or 1 inverts too few groups to tell how many there are."""
_PATCH_SIDE = 1500
_SEARCH_CELLS = 80_000
_CLEAR_LEAD = 10.0
"""In log likelihood."""


@dataclass(frozen=True)
class FillEstimate:
    rate: float
    varies: bool
    clear: bool
    """False where the rate might as well be that of real ratings on obscure items."""


@dataclass(frozen=True)
class _Tally:
    """For some users: how many of their unlikely cells are shown, out of how many."""

    shown: Floats
    cells: Floats
    real_rate: float = 0.0
    """A rough estimate of the part of the shown rate that is real ratings."""

    @property
    def shown_rate(self) -> float:
        return float(self.shown.sum() / max(self.cells.sum(), 1))

    @property
    def rate(self) -> float:
        """Beta. The correction is a long extrapolation, so it is only half believed."""
        return min(self.shown_rate - min(self.real_rate / 2, self.shown_rate / 4), 0.99)

    @property
    def error(self) -> float:
        return float((self.shown.sum() + 1) ** 0.5 / max(self.cells.sum(), 1))

    @property
    def spread(self) -> float:
        """The squared coefficient of variation beyond Poisson's: a third if beta is uniform."""
        held = np.minimum(self.shown, np.quantile(self.shown, 1 - _OUTLIERS) + 1)
        return float((held.var() - held.mean()) / max((self.rate * self.cells.mean()) ** 2, 1e-9))


def estimate_filling(release: Cells, *, seed: int) -> FillEstimate:
    """Beta is the rate at which cells are shown where a real rating is least likely.

    Real ratings can only raise that rate, so of several ways to find such cells the lowest wins.
    """
    if min(release.n_users, release.n_items) < _LEAST_SIDE:
        return FillEstimate(0.0, varies=False, clear=False)
    rng = generator(seed, "estimate filling")
    obscure = _on_obscure_items(release, rng)
    in_each_row, *anywhere = _where_unlikely(release, rng, seed)
    # Real ratings spread the counts too, so the second tally is heard only if it holds fewer.
    is_cleaner = in_each_row.shown_rate < obscure.shown_rate
    is_spread = obscure.spread > _VARYING or (is_cleaner and in_each_row.spread > _VARYING)
    # Unlikely cells picked across users would be those of the users who drew a low beta.
    tallies = [obscure, in_each_row, *([] if is_spread else anywhere)]
    best = min(tallies, key=lambda tally: tally.rate + 2 * tally.error)
    fakes = best.rate * release.n_items
    # No user shows fewer cells than her share of fakes, give or take a coin for each.
    varies = (
        is_spread or np.quantile(release.per_user, _OUTLIERS) < fakes - _SLACK_ERRORS * fakes**0.5
    )
    rate = best.rate if varies else _snap_to_lightest_user(release, best.rate, error=best.error)
    is_doubtful = obscure.real_rate >= _EXPLAINED * obscure.shown_rate
    least_share = _LEAST_DOUBTFUL_FAKES if is_doubtful else _LEAST_FAKES
    clear = rate > _CLEAR_ERRORS * best.error and fakes > least_share * release.per_user.mean()
    return FillEstimate(float(f"{min(rate, 0.99):.4g}"), bool(varies), bool(clear))


def _on_obscure_items(release: Cells, rng: np.random.Generator) -> _Tally:
    """What light users show of the obscure items, less what their activity would explain.

    Users are judged light on one half of the items and counted on the other. One third of the users
    say which items are obscure, and another how the rate rises with activity. So luck in the fakes
    picks none of the cells.
    """
    half = rng.permutation(release.n_items) % 2 == 0
    shown, cells, real_rates = [], [], []
    for judged in (half, ~half):
        popular = judged & (
            release.per_item >= np.quantile(release.per_item[judged], 1 - _UNLIKELY)
        )
        activity = _rate(release, popular) - _rate(release, judged & ~popular)
        light, *others = np.array_split(np.lexsort((rng.random(release.n_users), activity)), 3)
        choosers, active = np.array_split(rng.permutation(np.concatenate(others)), 2)
        raters = release.sum_by_item(
            np.isin(np.arange(release.n_users), choosers)[release.user]
        ) + rng.random(release.n_items)
        obscure = ~judged & (raters <= np.quantile(raters[~judged], _UNLIKELY))
        low = _rate(release, obscure)
        lead = _rate(release, ~judged) - low
        slope = (low[active].mean() - low[light].mean()) / max(
            lead[active].mean() - lead[light].mean(), 1e-12
        )
        real_rates.append(np.clip(slope, 0, 2) * max(lead[light].mean(), 0))
        shown.append(low[light] * obscure.sum())
        cells.append(np.full(len(light), obscure.sum()))
    return _Tally(np.concatenate(shown), np.concatenate(cells), float(np.mean(real_rates)))


def _where_unlikely(release: Cells, rng: np.random.Generator, seed: int) -> list[_Tally]:
    """What users show where their taste speaks against a rating.

    The first tally takes the least likely cells of each row, the others those of the whole grid.
    """
    users, items = (
        np.sort(rng.permutation(count)[:_PATCH_SIDE])
        for count in (release.n_users, release.n_items)
    )
    patch = release.at_pairs((users[:, None] * release.n_items + items).ravel())
    shown = release.holds(patch).reshape(len(users), -1)
    model = LowRankModel.fit(release, np.ones(len(release), dtype=np.float32), seed)
    # Each depth has its own blind spots, so a cell must be unlikely at all of them.
    likely = model.predict(patch, shown.ravel().astype(np.float32)).max(axis=0).reshape(shown.shape)

    def tally(share: float, axis: int | None) -> _Tally:
        unlikely = likely <= np.quantile(likely, share, axis=axis, keepdims=True)
        return _Tally((unlikely & shown).sum(axis=1), unlikely.sum(axis=1))

    return [tally(_UNLIKELY, 1), tally(_UNLIKELY, None), tally(_UNLIKELY / 4, None)]


def _snap_to_lightest_user(release: Cells, rate: float, *, error: float) -> float:
    """Where users fill an exact share and some have one real rating, theirs gives beta exactly."""
    bound = (int(release.per_user.min()) - 1) / max(release.n_items - 1, 1)
    coin_spread = (rate / release.n_items) ** 0.5
    return (
        bound if abs(bound - rate) <= _SLACK_ERRORS * error + coin_spread * (bound < rate) else rate
    )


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
    kept = users[release.user] & (rng.random(len(release), dtype=np.float32) < chance)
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
        clear &= groups is None or groups < _MOST_EXACT_GROUPS
    if theta is None:
        theta = infer_flips(sample, weights, groups=groups, theta=None, rounds=12).keep_probability
    return Flipping(theta, groups, clear and _LOPSIDED < theta < 1 - _LOPSIDED)
