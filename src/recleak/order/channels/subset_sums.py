"""Which of a user's few test rows add up to exactly what her training rows leave of a total."""

import numpy as np
from scipy.special import expit

from recleak.core.arrays import Floats, Ints
from recleak.models.baselines.base import Baseline
from recleak.order.channels.user_totals import UserTotal

SUBSET_SUMS = "the test rows that add up to what the training rows leave of it"

_MOST_ROWS = 16
_MOST_SUBSETS = 60_000_000
"""Over all users. Those with few rows come first, and also give the most away."""
_BLOCK = 1_000_000


def subset_sums(total: UserTotal, baseline: Baseline) -> Floats:
    """For each test row, how much likelier it is to count, among the subsets that fit."""
    tested, score = baseline.test_candidates, baseline.score[baseline.tested]
    score = score if total.of_likes else -score
    value = np.nan_to_num(total.attribute.cells.number)[tested.item]
    counts = np.bincount(tested.user)[tested.user] * np.isfinite(total.published[tested.user])
    by_user, shift, budget = np.argsort(tested.user), np.zeros(len(score)), _MOST_SUBSETS
    for size in range(1, _MOST_ROWS + 1):
        rows = by_user[counts[by_user] == size].reshape(-1, size)[: budget >> size]
        budget -= len(rows) << size
        for block in np.array_split(rows, 1 + (len(rows) << size) // _BLOCK):
            shift[block] = _shifts(total, tested.user[block[:, 0]], value[block], score[block])
    return shift


def _shifts(total: UserTotal, users: Ints, value: Floats, score: Floats) -> Floats:
    """`value` and `score` are users by their rows. The honest log odds weigh each subset."""
    size = value.shape[1]
    subsets = (np.arange(2**size)[:, np.newaxis] >> np.arange(size) & 1).astype(np.float64)
    count = total.training_count[users, np.newaxis] + subsets.sum(1) if total.is_mean else 1
    rest = total.published[users, np.newaxis] * count - total.training_sum[users, np.newaxis]
    fits = np.abs(value @ subsets.T - rest) <= total.rounding * count
    weight = fits * np.exp(score.clip(-10, 10) @ subsets.T)
    mass = weight.sum(1, keepdims=True)
    return np.where(mass > 0, weight @ subsets / np.maximum(mass, 1e-300) - expit(score), 0)
