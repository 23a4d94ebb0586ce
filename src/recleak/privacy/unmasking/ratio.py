"""Recognise a masking that gives each user even fakes in proportion to her ratings."""

import numpy as np

from recleak.core.arrays import Floats
from recleak.core.seeds import generator
from recleak.privacy.cells import Cells

_OBSCURE = 0.3
"""The share of items on which nearly every cell is taken to be a fake."""
_LEAST_COUNT = 500
"""Of such cells, below which the users' counts cannot show how they vary."""
_LEAST_FAKES, _MOST_FAKES = 0.15, 0.95
"""Shares of the file. Real ratings of obscure items would explain less."""
_NEARLY, _LEVEL = 0.75, 0.9
_MOST_DISPERSION = 2.0
"""Poisson counts have 1. A beta for each user, or a taste for the obscure, gives far more."""
_MANY_LENGTHS = 10
"""So many lengths of rows share no factor by chance."""


def estimate_ratio(release: Cells, *, seed: int) -> float | None:
    """The fakes for each rating, if obscure items take the same share of every user's row."""
    rng, counts = generator(seed, "estimate ratio"), np.zeros(release.n_users)
    half, wanted = release.user % 2 == 0, int(_OBSCURE * release.n_items)
    for counted in (half, ~half):
        # The other half of the users says which items are obscure, so that luck picks none.
        raters = release.sum_by_item(~counted) + rng.random(release.n_items)
        is_obscure = np.argsort(np.argsort(raters)) < wanted
        counts += release.sum_by_user(counted & is_obscure[release.item])
    if counts.sum() < _LEAST_COUNT:
        return None
    shown = release.per_user.astype(np.float64)

    def fake_share(quantile: float) -> float:
        """Among light users, who seldom rate obscure items. It is an upper bound even so."""
        light = shown <= np.quantile(shown, quantile)
        return float(counts[light].sum() / shown[light].sum() * release.n_items / wanted)

    # A whole ratio leaves the length of every row a multiple of one more, unless the row is full.
    lengths, fakes = np.unique(release.per_user[shown < release.n_items]), fake_share(0.5)
    multiple = int(np.gcd.reduce(lengths)) if len(lengths) >= _MANY_LENGTHS else 1
    if multiple > 1 and fakes > _NEARLY * (1 - 1 / multiple):
        return multiple - 1.0
    in_ratio, constant = _dispersion(counts, shown), _dispersion(counts, np.ones(len(counts)))
    # Where each user draws her own beta, the lightest are those with hardly any fakes.
    fits = in_ratio < min(_NEARLY * constant, _MOST_DISPERSION) and fake_share(0.1) > _LEVEL * fakes
    return round(fakes / (1 - fakes), 2) if fits and _LEAST_FAKES < fakes < _MOST_FAKES else None


def _dispersion(counts: Floats, exposure: Floats) -> float:
    """Pearson's statistic for each user, if counts are in proportion to exposure."""
    expected = exposure * counts.sum() / exposure.sum()
    return float(np.mean((counts - expected) ** 2 / expected))
