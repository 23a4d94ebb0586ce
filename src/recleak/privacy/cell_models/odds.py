"""Smooth log odds from a few features: logistic regression, with an optional floor on the odds."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from recleak.core.arrays import Bools, Floats
from recleak.models.regression import fit_regression, logistic_loss

_KNOTS = np.array([-1.0, 0.0, 1.0], dtype=np.float32)
_FARTHEST = 4
"""In standard deviations. A product would run away with an outlier."""


@dataclass(frozen=True)
class OddsModel:
    """A bent line in each feature, plus the product of each two."""

    centre: Floats
    spread: Floats
    weights: Floats

    @classmethod
    def fit(
        cls,
        features: Floats,
        positive: Bools,
        *,
        offset: Floats | float = 0.0,
        floor: Floats | float = 0.0,
    ) -> Self:
        """Fit f where the odds of `positive` are `floor + exp(f + offset)`."""
        features = np.asfortranarray(features)
        seen = features if len(features) else np.zeros((1, features.shape[1]))
        centre, spread = seen.mean(axis=0), seen.std(axis=0) + np.float32(1e-3)
        design = _expand((features - centre) / spread)
        ridge, prior = np.ones(len(design)), np.zeros(len(design))
        ridge[0], prior[0] = 1e-3, -np.sum(offset) / max(np.size(offset), 1)
        loss = logistic_loss(positive, floor)
        weights = fit_regression(
            design.T, loss, ridge=ridge, prior=prior, offset=offset, tolerance=1
        )
        return cls(centre, spread, weights.astype(np.float32))

    def log_odds(self, features: Floats) -> Floats:
        """As the weights times `_expand`, with the products summed as a quadratic form."""
        columns, count = _clipped((features - self.centre) / self.spread), len(self.centre)
        lines, products = np.split(self.weights[1:], [count * (1 + len(_KNOTS))])
        straight, *bends = lines.reshape(-1, count)
        form = np.zeros((count, count), dtype=np.float32)
        form[np.triu_indices(count)] = products / 2
        score = (
            self.weights[0] + straight @ columns + np.einsum("fc,fc->c", form @ columns, columns)
        )
        for knot, bend in zip(_KNOTS, bends, strict=True):
            score += bend @ np.maximum(columns - knot, 0)
        return np.asarray(score)


def _clipped(standard: Floats) -> Floats:
    """Features by rows."""
    return np.clip(standard.T, -_FARTHEST, _FARTHEST).astype(np.float32, order="C", copy=False)


def _expand(standard: Floats) -> Floats:
    """Terms by rows, the intercept first."""
    columns = _clipped(standard)
    bends = [np.maximum(columns - knot, 0) for knot in _KNOTS]
    products = [columns[place] * columns[place:] / 2 for place in range(len(columns))]
    return np.concatenate([np.ones_like(columns[:1]), columns, *bends, *products])
