"""The one learner behind the honest model and every attack: a linear step, then boosted trees."""

from collections.abc import Sequence
from functools import partial

import numpy as np

from recleak.core.arrays import Floats
from recleak.core.seeds import spawn
from recleak.models.baselines.base import Baseline
from recleak.models.boosting import BoostedTrees
from recleak.models.regression import Loss, fit_regression

_RIDGE = 40.0
"""On standardised features: the weight of about 200 rows that show no effect."""
_NEWTON_STEPS = 3
_RELEVANCE_STEPS = 8
_SPARSITY = 2.0
"""Twice MacKay's ridge, which drops the features that are under about three standard errors."""
_FEWEST_QUERIES_FOR_TREES = 500
_QUERIES_PER_TREE = 2_000
"""No rows are spared for early stopping, so the ensemble grows with the rehearsal instead."""
_TREES = (12, 50)
_LEAF_ROWS = 200
_MANY_FEATURES = 32
"""So many overlap, and each tree does as well on a random half of them."""
_SURE = 3.5
"""In standard errors. A feature that is worth a tolerance shows three times as surely."""
_BINS, _BIN_WIDTH = 32, 0.25


def learn_changes(
    baseline: Baseline,
    features: Sequence[Floats],
    *,
    trees: bool = True,
    at: slice = slice(None),
    seed: int,
) -> list[Floats]:
    """What the rehearsal teaches to add to the scores `at`: by a line, and by trees on top of it.

    NaN is a missing value.
    """
    design = standardised(baseline, features)
    if not _shows_anything(baseline, design):
        return [np.zeros(len(design[at]), np.float32)]
    linear = design @ linear_weights(baseline, design)
    queries, seen = len(baseline.rehearsal), baseline.rehearsed
    if not trees or queries < _FEWEST_QUERIES_FOR_TREES:
        return [linear[at]]
    del design
    score = baseline.score + linear
    table = partial(_table, [*features, *baseline.context, score])
    boosting = BoostedTrees(
        trees=int(np.clip(queries // _QUERIES_PER_TREE, *_TREES)),
        leaf_rows=min(_LEAF_ROWS, queries // 20),
        feature_share=0.5 if len(features) >= _MANY_FEATURES else 1.0,
    )
    labels = baseline.rehearsal.labels
    ensemble = boosting.fit(
        table(seen), labels, _loss(baseline), start=score[seen], seed=spawn(seed, "trees")
    )
    return [linear[at], linear[at] + ensemble(table(at))]


def _table(columns: Sequence[Floats], rows: slice) -> Floats:
    return np.array([column[rows] for column in columns], np.float32).T


def teaches_anything(baseline: Baseline, features: Sequence[Floats]) -> bool:
    return bool(features) and _shows_anything(baseline, standardised(baseline, features))


def standardised(baseline: Baseline, features: Sequence[Floats]) -> Floats:
    """Candidates by features, scaled on the rehearsal. Missing values get the mean."""
    design = np.array(features, np.float32)
    for column in design:
        seen = column[baseline.rehearsed]
        if not (is_finite := np.isfinite(seen)).all() or not len(seen):
            seen = seen[is_finite] if is_finite.any() else np.zeros(1, np.float32)
        mean, spread = seen.mean(), seen.std() + 1e-6
        # Test rows can lie far outside the rehearsal's range, where a line means nothing.
        column.clip(seen.min(), seen.max(), out=column)
        column -= mean
        column /= spread
        column[np.isnan(column)] = 0
    return design.T


def linear_weights(baseline: Baseline, design: Floats) -> Floats:
    """Each feature gets its own ridge (MacKay's relevance determination), which mutes noise."""
    seen, offset = design[baseline.rehearsed], baseline.score[baseline.rehearsed]
    fit = partial(fit_regression, seen, _loss(baseline), offset=offset, steps=_NEWTON_STEPS)
    weights = fit(ridge=_RIDGE).astype(np.float32)
    curvature = _loss(baseline)(offset + seen @ weights).curvature.astype(np.float32)
    hessian, ridge = (seen.T * curvature) @ seen, np.full(len(weights), _RIDGE)
    pull = hessian @ weights + ridge * weights
    for _ in range(_RELEVANCE_STEPS):
        covariance = np.linalg.inv(hessian + np.diag(ridge))
        determined = 1 - ridge * np.diag(covariance)
        ridge = np.clip(_SPARSITY * determined / ((covariance @ pull) ** 2 + 1e-12), _RIDGE, 1e9)
    return fit(ridge=ridge).astype(np.float32)


def _shows_anything(baseline: Baseline, design: Floats) -> bool:
    """Score tests of each feature: as a line, as a factor on the score, and in any shape.

    They cost a twentieth of the trees, which most channels of most releases then do without.
    """
    score = baseline.score[baseline.rehearsed]
    if not len(score):
        return False
    _, gradient, curvature = _loss(baseline)(score)
    gradient, score = gradient - gradient.mean(), score - score.mean()
    for column in design[baseline.rehearsed].T:
        for term in (column, column * score):
            if (gradient @ term) ** 2 > _SURE**2 * (curvature @ term**2 + 1):
                return True
        bins = (column / _BIN_WIDTH + _BINS / 2).clip(0, _BINS).astype(np.uint8)
        weights = np.bincount(bins, curvature)
        freedom = np.sum(weights / (weights + 1))
        statistic = np.sum(np.bincount(bins, gradient) ** 2 / (weights + 1))
        if statistic > freedom + _SURE * (2 * freedom) ** 0.5 + _SURE**2 / 2:
            return True
    return False


def _loss(baseline: Baseline) -> Loss:
    return baseline.objective.loss(baseline.rehearsal)
