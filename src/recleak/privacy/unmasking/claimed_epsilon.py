"""Test a claimed epsilon for one cell, on a masked file and its truth.

If the claim holds, no output is more than e^epsilon times as likely from one true state as from
another. The states are compared item by item, so that popularity alone proves nothing.
"""

from dataclasses import dataclass
from itertools import permutations

import numpy as np
from scipy.special import betaincinv

from recleak.core.arrays import Floats, Ints
from recleak.core.intervals import Estimate
from recleak.core.measurement import Measurement
from recleak.privacy.cells import Cells
from recleak.privacy.evaluation.scoring import less

_LEVELS = 10
_TOLERANCE = 0.1
"""Of one more than the claim, since the rare outputs that tell are rarer as epsilon grows."""


@dataclass(frozen=True)
class EpsilonTest:
    measurement: Measurement
    of_values: float
    """The lower bound where it is taken as public which cells were rated."""
    altered: float
    """The share of real ratings that are missing or show another value."""


def check_epsilon(truth: Cells, release: Cells, claimed: float) -> EpsilonTest:
    """Both lie on one grid, where every user has a true rating."""
    is_fine = release.is_graded and truth.is_graded
    state, output = _states(truth, is_fine), _states(release, release.is_graded)
    place = release.places(truth)
    shown = np.where(place >= 0, output[place], 0)
    counts = np.zeros((state.max() + 1, output.max() + 1, truth.n_items))
    is_fake = ~truth.holds(release)
    np.add.at(counts, (state, shown, truth.item), 1)
    np.add.at(counts[0], (output[is_fake], release.item[is_fake]), 1)
    counts[0, 0] = truth.n_users - counts.sum(axis=(0, 1))

    pairs = list(permutations(range(len(counts)), 2))
    alpha = 0.025 / (2 * len(pairs) * counts.shape[1])
    losses = {pair: _largest_loss(counts[pair[0]], counts[pair[1]], alpha) for pair in pairs}
    found = max(losses.values(), key=lambda loss: loss.low)
    same = truth.stars == release.stars[place] if is_fine else truth.liked == release.liked[place]
    return EpsilonTest(
        Measurement(
            metric="epsilon",
            baseline=claimed,
            gain=less(found, claimed),
            tolerance=_TOLERANCE * (1 + claimed),
        ),
        of_values=max([0.0, *(loss.low for pair, loss in losses.items() if 0 not in pair)]),
        altered=float(np.mean((place < 0) | ~same)),
    )


def _states(cells: Cells, by_level: bool) -> Ints:
    """From 1, since 0 is an empty cell."""
    if not by_level:
        return 1 + cells.liked.astype(np.int64) * cells.has_values
    levels = np.unique(cells.stars)
    if len(levels) > _LEVELS + 1:
        levels = np.unique(np.quantile(cells.stars, np.linspace(0, 1, _LEVELS, endpoint=False)))
    return np.searchsorted(levels, cells.stars, side="right")


def _largest_loss(one: Floats, other: Floats, alpha: float) -> Estimate:
    """From two states' counts, as outputs by items: the log ratio with the highest lower bound."""
    size = np.minimum(one.sum(axis=0), other.sum(axis=0))
    often, seldom = (
        counts / np.maximum(counts.sum(axis=0), 1) @ size + 0.5 for counts in (one, other)
    )

    def bound(count: Floats, level: float) -> Floats:
        """Jeffreys's, which is finite for an output that was never seen."""
        return np.asarray(np.log(betaincinv(count, size.sum() + 1 - count, level)))

    low, high = (bound(often, level) - bound(seldom, 1 - level) for level in (alpha, 1 - alpha))
    best = np.argmax(low)
    return Estimate(value=np.log(often / seldom)[best], low=low[best], high=high[best])
