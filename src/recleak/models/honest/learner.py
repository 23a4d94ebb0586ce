"""The one learner behind the honest model and every attack: a linear step, then boosted trees."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from sklearn.ensemble import HistGradientBoostingRegressor

from recleak.core.arrays import Floats, Ints
from recleak.core.seeds import spawn
from recleak.models.honest.outcome import Outcome

_FEWEST_ROWS_FOR_TREES = 500
_RIDGE_ROWS = 200.0
_LEAST_SLOPE = 0.005
_QUANTILES = np.array([0, 0.005, 0.015, *np.linspace(0.03, 0.97, 25), 0.985, 0.995])
_ROWS_FOR_QUANTILES = 10_000


@dataclass(frozen=True)
class Learner:
    """Learns what a score has missed. The rows with a known `truth` come first in every array."""

    outcome: Outcome
    truth: Floats
    seed: int

    def changes(
        self,
        score: Floats,
        features: Sequence[Floats],
        context: Sequence[Floats],
        *,
        of: slice = slice(None),
    ) -> list[Floats]:
        """What to add to the score of some rows: after the linear step, and after the trees too.

        The trees may use `context` to judge when a feature counts.
        """
        linear = self._linear_step(score, features)
        if len(self.truth) < _FEWEST_ROWS_FOR_TREES:
            return [linear[of]]
        score = score + linear
        return [linear[of], linear[of] + self._tree_step(score, [*features, *context, score], of)]

    def _newton_target(self, score: Floats) -> tuple[Floats, Floats]:
        """The target and weights of the regression that makes one Newton step on the loss."""
        prediction = self.outcome.prediction(score[: len(self.truth)])
        slope = np.maximum(self.outcome.slope(prediction), _LEAST_SLOPE * self.outcome.unit)
        return (self.truth - prediction) / slope, slope / slope.mean()

    def _linear_step(self, score: Floats, features: Sequence[Floats]) -> Floats:
        target, weight = self._newton_target(score)
        design = np.array(features, np.float32)
        for column in design:
            seen = column[: len(target)]
            # Test rows can lie far outside the training range, where a line means nothing.
            column[:] = (column.clip(seen.min(), seen.max()) - seen.mean()) / (seen.std() + 1e-6)
        weighted = design[:, : len(target)] * np.sqrt(weight, dtype=np.float32)
        gram = weighted @ weighted.T + _RIDGE_ROWS * np.eye(len(design))
        slopes = np.linalg.solve(gram, weighted @ (target * np.sqrt(weight)).astype(np.float32))
        return np.asarray(slopes.astype(np.float32) @ design)

    def _tree_step(self, score: Floats, features: Sequence[Floats], of: slice) -> Floats:
        target, weight = self._newton_target(score)
        levels = np.column_stack([self._levels(column) for column in features])
        trees = HistGradientBoostingRegressor(
            learning_rate=0.15,
            max_iter=50,
            max_leaf_nodes=16,
            min_samples_leaf=min(200, len(target) // 20),
            l2_regularization=100.0,
            early_stopping=True,
            n_iter_no_change=5,
            tol=5e-4,
            random_state=spawn(self.seed, "trees") % 2**32,
        )
        trees.fit(levels[: len(target)], target, sample_weight=weight)
        return np.asarray(trees.predict(levels[of]))

    def _levels(self, column: Floats) -> Ints:
        """Bin by quantiles. scikit-learn would do so too, but slowly when rows have weights."""
        seen = len(self.truth)
        sample = np.sort(column[: seen : 1 + seen // _ROWS_FOR_QUANTILES])
        levels = np.zeros(len(column), np.uint8)
        for edge in np.unique(sample[(_QUANTILES * len(sample)).astype(int)]):
            levels += column > edge
        return levels
