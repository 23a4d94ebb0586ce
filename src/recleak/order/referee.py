"""Scores test predictions against the hidden labels, and says how sure a gain is."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from recleak.core.arrays import Floats
from recleak.core.findings import SCORE_TOLERANCE
from recleak.core.intervals import Estimate, paired_gain
from recleak.core.metrics import METRIC_LABELS, Metric, score
from recleak.data.splits import Split
from recleak.models.honest.outcome import Outcome, target_values
from recleak.order.leaderboard import Leaderboard
from recleak.order.settings import OrderSettings
from recleak.order.trials import Trial

_FEWEST_USERS = 20
_FEWEST_ITEMS = 10
_NOTICEABLE_EVIDENCE = 12.0
"""The log likelihood that a leak must be worth, over all rows, to be found with confidence."""


@dataclass(frozen=True)
class Referee:
    metric: Metric
    tolerance: float
    resolution: float
    """The smallest gain that so many rows can be trusted to show."""
    board: Leaderboard

    @classmethod
    def of(cls, split: Split, outcome: Outcome, settings: OrderSettings, *, seed: int) -> Self:
        metric, test = settings.metric, split.test
        scale = 2 * outcome.unit if metric == "rmse" else 1.0
        balance = 4 * outcome.mean * (1 - outcome.mean) if metric == "auc" else 1.0
        # Too few users cannot be resampled, so rows stand in for them.
        users = test.user if len(np.unique(test.user)) >= _FEWEST_USERS else np.arange(len(test))
        truth = target_values(test, outcome.target)
        # Among a handful of items, any order lines up with their quality by luck.
        few_items = np.square(np.bincount(test.item) / len(test)).sum() > 1 / _FEWEST_ITEMS
        blocks = test.item if few_items else None
        return cls(
            metric=metric,
            tolerance=settings.tolerance or SCORE_TOLERANCE * scale,
            resolution=scale
            * min(_NOTICEABLE_EVIDENCE / (balance * min(len(split.train), len(test))), 0.5),
            board=Leaderboard(
                outcome, truth, users, seed, ranks_only=metric == "auc", blocks=blocks
            ),
        )

    @property
    def unit(self) -> str:
        return METRIC_LABELS[self.metric]

    def score(self, scores: Floats) -> float:
        return score(self.metric, self.board.truth, self.board.outcome.prediction(scores))

    def gap(self, before: Floats, after: Floats) -> Estimate:
        board = self.board
        predictions = map(board.outcome.prediction, (before, after))
        return paired_gain(
            self.metric, board.truth, *predictions, users=board.users, seed=board.seed
        )

    def gain(self, before: Floats, trial: Trial) -> Estimate:
        """The attacker's gap, widened to what so many rows can neither show nor rule out."""
        gap = self.gap(before, trial.attacker.score)
        high = max(gap.high, self.gap(before, trial.reckless.score).high, self.resolution)
        low = gap.low if gap.value > self.resolution else min(gap.low, 0.0)
        return Estimate(value=gap.value, low=low, high=high)
