"""Boosted trees: LightGBM on one thread, so that a seed fixes the result on any machine."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING, Literal, TypeAlias

import numpy as np

from recleak.core.arrays import Floats, Numbers
from recleak.models.regression import Loss

if TYPE_CHECKING:
    import lightgbm

Trees: TypeAlias = Callable[[Floats], Floats]
"""From rows of features to what the trees add to each row's starting score."""

_ROWS_FOR_BINS = 8_000
_LARGEST_STEP = 4.0
"""Where the starting score is sure and wrong, a leaf's Newton step would have no bound."""


@dataclass(frozen=True)
class BoostedTrees:
    """The size of an ensemble. `ridge` shrinks each leaf, in units of the loss's curvature."""

    trees: int = 50
    leaves: int = 16
    learning_rate: float = 0.15
    ridge: float = 20.0
    leaf_rows: int = 20
    bins: int = 63
    feature_share: float = 1.0

    def fit(
        self,
        features: Floats,
        labels: Numbers,
        loss: Literal["binary", "squared"] | Loss,
        *,
        start: Floats | None = None,
        weight: Floats | None = None,
        seed: int = 0,
    ) -> Trees:
        """Learn from rows by features, in which NaN is a missing value.

        Scores are log odds under the binary loss. They begin at `start`, or else at the best
        constant. `loss` may also be one of `regression`'s, which holds its own labels and weights.
        """
        import lightgbm

        options: dict[str, object] = {
            "objective": "l2" if loss == "squared" else "binary",
            "num_leaves": self.leaves,
            "learning_rate": self.learning_rate,
            "lambda_l2": self.ridge,
            "min_data_in_leaf": self.leaf_rows,
            "max_bin": self.bins,
            "feature_fraction": self.feature_share,
            "max_delta_step": 0 if loss == "squared" else _LARGEST_STEP,
            "bin_construct_sample_cnt": _ROWS_FOR_BINS,
            "seed": seed % 2**31,
            "num_threads": 1,
            "deterministic": True,
            "force_col_wise": True,
            "feature_pre_filter": False,
            "verbosity": -1,
        }
        if callable(loss):
            options["objective"] = lambda score, _: loss(score)[1:]
        if not features.size:
            return lambda rows: np.zeros(len(rows))
        data = lightgbm.Dataset(features, np.asarray(labels, np.float32), weight=weight)
        return _Ensemble(lightgbm.train(options, data.set_init_score(start), self.trees))


@dataclass(frozen=True)
class _Ensemble:
    booster: "lightgbm.Booster"

    def __call__(self, features: Floats) -> Floats:
        return np.asarray(self.booster.predict(features, raw_score=True, num_threads=1))
