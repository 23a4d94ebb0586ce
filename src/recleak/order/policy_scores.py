"""Scoring the `logging-policy` attack against the test labels."""

from dataclasses import dataclass
from functools import partial
from typing import Self

import numpy as np
from scipy.special import ndtri, stdtrit

from recleak.core.arrays import Floats, Ints, Numbers
from recleak.core.intervals import Estimate, paired_gain
from recleak.core.metrics import Metric, auc, improvement, score
from recleak.data.ratings import Ratings
from recleak.order.policy_attack import PolicyAttack


@dataclass(frozen=True)
class PolicyScores:
    """Scores with no evidence, with that of the mean shuffle, and with that of the true order."""

    metric: Metric
    honest: float
    shuffled: float
    true: float
    exposure: Estimate
    """A shuffle's gain over the honest model."""
    gain: Estimate
    """The true order's gain over the mean shuffle."""
    shuffled_alone: float
    true_alone: float
    """The AUC of the evidence, with no honest model."""
    rows: int
    of_rows: int

    @classmethod
    def of(
        cls, attack: PolicyAttack, test: Ratings, metric: Metric, *, of_rows: int, seed: int
    ) -> Self:
        """`test` holds the attacked rows, out of `of_rows` in the whole test part."""
        truth = test.values if metric == "rmse" else test.liked
        true, *shuffles = (score(metric, truth, line) for line in attack.predictions)
        true_alone, *shuffles_alone = (auc(test.liked, line) for line in attack.evidence)
        # Blocks hold similar users, so where only some were drawn, they are sampled units too.
        groupings = [np.arange(len(test)), test.user, *[attack.block] * (len(test) < of_rows)]
        gain = improvement(metric, float(np.mean(shuffles)), true)
        margin = _margin(metric, truth, attack.predictions, groupings, seed)
        return cls(
            metric=metric,
            honest=score(metric, truth, attack.honest),
            shuffled=float(np.mean(shuffles)),
            true=true,
            exposure=paired_gain(
                metric, truth, attack.honest, attack.predictions[1], users=test.user, seed=seed
            ),
            gain=Estimate(value=gain, low=gain - margin, high=gain + margin),
            shuffled_alone=float(np.mean(shuffles_alone)),
            true_alone=true_alone,
            rows=len(test),
            of_rows=of_rows,
        )


def _margin(
    metric: Metric, truth: Numbers, predictions: Floats, groupings: list[Ints], seed: int
) -> float:
    """Half the width of the interval for the true order's gain over the mean shuffle.

    Rows are resampled in each of the `groupings`, and the widest result counts. That misses the
    noise that all rows of one run share, such as the weight learnt for the evidence. So the spread
    between shuffles is added, once for their mean and once for the true order's own run.
    """
    true, *shuffles = predictions
    repeat = partial(np.tile, reps=len(shuffles))
    side_by_side = repeat(truth), np.concatenate(shuffles), repeat(true)
    errors = []
    for groups in groupings:
        if (count := len(np.unique(groups))) > 1:
            gain = paired_gain(metric, *side_by_side, users=repeat(groups), seed=seed)
            few_groups = stdtrit(count - 1, 0.975) / ndtri(0.975) * (count / (count - 1)) ** 0.5
            errors.append(few_groups * (gain.high - gain.low) / 2)
    spread = np.std([score(metric, truth, line) for line in shuffles], ddof=1)
    return float(np.hypot(max(errors), ndtri(0.975) * spread * (1 + 1 / len(shuffles)) ** 0.5))
