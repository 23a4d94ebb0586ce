"""Measure the faults of a masking pipeline: whatever marks the fakes, beside their items."""

from dataclasses import dataclass

import numpy as np
from scipy.special import expit, logit

from recleak.core.arrays import Bools, Floats, Ints
from recleak.core.intervals import grouped_mean
from recleak.core.measurement import Measurement
from recleak.models.boosting import BoostedTrees
from recleak.privacy.cell_models.features import training_sample
from recleak.privacy.cells import Cells


@dataclass(frozen=True)
class Fault:
    """One clue tried on one release: the log odds of being real, without it and with it."""

    name: str
    before: Floats
    after: Floats
    may_clear: bool = True
    """Whether the attack needs no truth to find this fault."""
    order: Ints | None = None
    """Each user's cells as the clue orders them, unless it follows the items and tells nothing."""
    features: Floats | None = None
    """The clue for each cell, to learn from where there is a truth."""

    def measure(self, release: Cells, real: Bools | None, tolerance: float) -> Measurement:
        """Compare balanced accuracy, which a clue can raise however rare real or fake rows are.

        With no truth at hand, the attack's own final probabilities stand in for it.
        """
        p_real = expit(self.after.astype(np.float64)) if real is None else real.astype(np.float64)
        without, using = [_calls(self.before)], [_calls(self.after)]
        if real is not None and self.order is not None:
            # Call each user's first rows real, or her last ones.
            turn, counts = np.argsort(self.order), release.sum_by_user(real).astype(np.int64)
            using += [release.top(-turn, counts), release.top(turn, counts)]
        if real is not None and self.features is not None:
            plain: list[Floats | Ints]
            plain = [self.before, release.per_item[release.item], release.per_user[release.user]]
            without.append(_learnt_calls(release, real, plain))
            using.append(_learnt_calls(release, real, [*plain, self.features]))
        if_real, if_fake = (p / max(2 * p.mean(), 1e-9) for p in (p_real, 1 - p_real))
        before, after = (
            max((np.where(call, if_real, if_fake) for call in calls), key=np.sum)
            for calls in (without, without + using)
        )
        return Measurement(
            metric="balanced accuracy",
            baseline=float(before.mean()),
            gain=grouped_mean(after - before, release.user),
            tolerance=tolerance,
            may_clear=self.may_clear or real is not None,
        )


def _calls(log_odds: Floats) -> Bools:
    return np.asarray(
        log_odds > logit(np.clip(expit(log_odds).mean(dtype=np.float64), 1e-9, 1 - 1e-9))
    )


def _learnt_calls(release: Cells, real: Bools, columns: list[Floats | Ints]) -> Bools:
    """Each half of the users is judged by trees that learnt from the other."""
    features, sample = np.column_stack(columns), training_sample(release, 0)
    odd, log_odds = release.user % 2 == 1, np.zeros(len(release))
    for half in (odd, ~odd):
        if len(np.unique(real[taught := sample & ~half])) == 2 and half.any():
            trees = BoostedTrees().fit(features[taught], real[taught], "binary")
            log_odds[half] = trees(features[half])
    return _calls(log_odds)
