"""What rows have in common, for an attacker who has no training data.

Each label is taken to be a sum of small shared effects and a part of its own. The shares of the
variance below are round figures, typical of rating data.
"""

import numpy as np
from scipy import sparse
from scipy.sparse.linalg import lsqr

from recleak.core.arrays import Floats, Ints, Numbers
from recleak.data.ratings import NANOSECONDS, Ratings
from recleak.probe.prior import Prior
from recleak.probe.view import View

_EVERYONE, _ITEM_COUNT, _PERIOD, _ITEM, _USER, _SITTING = 0.1, 0.04, 0.01, 0.1, 0.08, 0.04
_PERIODS = 8
_SITTING_LENGTH = 1800 * NANOSECONDS

OWN_SHARE = 0.75
"""The share of a label's variance that no other row tells anything about."""


def shared_effects(rows: Ratings, prior: Prior) -> sparse.csr_array:
    """How much of each independent effect, of variance 1, is in each row's label.

    An honest model has already taken these effects out, so with one there are none.
    """
    if prior.trained:
        return sparse.csr_array((len(rows), 0))
    log_count = np.log(np.bincount(rows.item)[rows.item])
    popularity = (log_count - log_count.mean()) / max(float(log_count.std()), 0.1)
    place = np.arange(len(rows))
    parts = [
        _groups(np.zeros(len(rows)), _EVERYONE),
        sparse.csr_array(popularity[:, None] * _ITEM_COUNT**0.5),
        _groups(place * _PERIODS // len(rows), _PERIOD),
        _groups(rows.item, _ITEM),
        _groups(rows.user, _USER),
    ]
    if rows.time is not None:
        parts.append(_groups(rows.time // _SITTING_LENGTH * rows.n_users + rows.user, _SITTING))
    return sparse.csr_array(sparse.hstack(parts) * float(prior.variance.mean()) ** 0.5)


def extend(view: View, effects: sparse.csr_array, rows: Ints, labels: Numbers) -> Floats:
    """The expected label of every row, given the labels of some."""
    belief = view.prior.mean.copy()
    if effects.shape[1] and 0 < len(rows) < len(belief):
        own_deviation = float(OWN_SHARE * view.prior.variance.mean()) ** 0.5
        belief += effects @ lsqr(effects[rows], labels - belief[rows], damp=own_deviation)[0]
    return belief


def plausible_labels(effects: sparse.csr_array, rng: np.random.Generator) -> Floats:
    """Made-up labels, half of them likes, that share effects as real ones do."""
    rows, count = effects.shape
    taste = effects @ rng.normal(size=count) + rng.normal(0, OWN_SHARE**0.5 / 2, rows)
    return np.asarray(taste > np.median(taste), dtype=np.float64)


def _groups(key: Numbers, share: float) -> sparse.csr_array:
    group = np.unique(key, return_inverse=True)[1]
    return sparse.csr_array((np.full(len(key), share**0.5), (np.arange(len(key)), group)))
