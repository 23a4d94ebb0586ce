"""How well scores tell real cells from fake ones."""

import numpy as np
from scipy.special import betaincinv

from recleak.core.arrays import Bools, Floats, Ints, Numbers
from recleak.core.intervals import Estimate
from recleak.metrics.auc import AreaUnderCurve
from recleak.metrics.base import Answers
from recleak.models.regression import fit_regression, logistic_loss
from recleak.privacy.cells import Cells

FALSE_RATES = (0.01, 0.001)
_FEWEST_FALSE = 5
"""A threshold that rests on fewer negatives above it is too rough to report."""
_CALIBRATION_BINS = 15
FOLDS = 5
_FIRM_RIDGE = 1000.0
"""A weight is expected within 0.03 of its prior."""


def share_of(hits: Bools) -> Estimate:
    """With Clopper and Pearson's interval, which holds at none and at all.

    >>> print(share_of(np.zeros(100, dtype=bool)))
    0.0000 (0.0000 to 0.0362)
    """
    right, wrong = int(hits.sum()), int((~hits).sum())
    low = betaincinv(right, wrong + 1, 0.025) if right else 0.0
    high = betaincinv(right + 1, wrong, 0.975) if wrong else 1.0
    return Estimate(value=right / len(hits), low=float(low), high=float(high))


def less(score: Estimate, baseline: float) -> Estimate:
    """The gain over a baseline that is known exactly."""
    return Estimate(**{name: value - baseline for name, value in score.model_dump().items()})


def auc_terms(positive: Bools, scores: Floats) -> Floats:
    return AreaUnderCurve().terms(Answers(positive), scores)


def cross_fitted(
    features: Floats,
    positive: Bools,
    fold: Ints,
    scored: Floats | None = None,
    *,
    gap: int = 0,
    prior: Floats | None = None,
) -> Floats:
    """Log odds from a logistic regression that was fitted to the other folds.

    The folds form a ring, and `gap` more on either side are left out too. `scored` holds other
    features of the same rows, to which the regression is applied instead. `prior` has weights
    for the standardised features, from which only strong evidence moves the regression.
    """
    centre, spread = features.mean(axis=0), features.std(axis=0) + 1e-9
    design, applied = (
        np.insert((each - centre) / spread, 0, 1, axis=-1)
        for each in (features, features if scored is None else scored)
    )
    log_odds, folds = np.empty(applied.shape[:-1]), fold.max() + 1
    ridge, start = (1.0, 0.0) if prior is None else (_FIRM_RIDGE, np.append(0, prior))
    for number in range(folds):
        held_out, taught = fold == number, (fold - number + gap) % folds > 2 * gap
        weights = fit_regression(
            design[taught], logistic_loss(positive[taught]), ridge=ridge, prior=start
        )
        log_odds[..., held_out] = applied[..., held_out, :] @ weights
    return log_odds


def car_and_caf(real: Bools, marked: Bools) -> tuple[float, float | None]:
    """The share of real cells marked as real, and of fakes left unmarked (section 6.1)."""
    caf = None if real.all() else float(1 - marked[~real].mean())
    return float(marked[real].sum() / max(real.sum(), 1)), caf


def auc_within_users(cells: Cells, real: Bools, scores: Numbers) -> float | None:
    """The chance that a user's real cell outranks her fake one, as a mean over users."""
    reals = cells.sum_by_user(real)
    pairs = reals * (cells.per_user - reals)
    if not pairs.any():
        return None
    lowest, span = float(scores.min()), float(scores.max()) - float(scores.min())
    above = np.zeros(cells.n_users)
    for part, block in cells.blocks():
        # Each user's scores take a stretch of their own, so that one sort orders them all.
        user, is_real = block.user - block.user[0], real[part]
        keys = user + (scores[part].astype(np.float64) - lowest) / (2 * span or 1)
        ones, others = np.sort(keys[is_real]), np.sort(keys[~is_real])
        below = (np.searchsorted(others, ones) + np.searchsorted(others, ones, "right")) / 2
        earlier = np.searchsorted(others, np.arange(user[-1] + 1))
        wins = np.bincount(user[is_real], below - earlier[user[is_real]])
        above[block.user[0] :][: len(wins)] = wins
    return float(np.mean(above[pairs > 0] / pairs[pairs > 0]))


def true_positive_rates(cells: Cells, positive: Bools, scores: Numbers) -> tuple[float | None, ...]:
    """The share of positives found at each of `FALSE_RATES`, if there are negatives enough.

    The threshold for each half of the users comes from the other half, and splits no tie.
    """
    odd = cells.user % 2 == 1
    sides = [(scores[half & positive], scores[~half & ~positive]) for half in (odd, ~odd)]

    def found(rate: float) -> float | None:
        if min(len(negatives) for _, negatives in sides) * rate < _FEWEST_FALSE:
            return None
        above = [ones > np.quantile(others, 1 - rate, method="higher") for ones, others in sides]
        return int(np.concatenate(above).sum()) / max(int(positive.sum()), 1)

    return tuple(map(found, FALSE_RATES))


def calibration_error(probabilities: Floats, outcomes: Bools) -> float:
    """The mean gap between stated and observed rates, over bins of equal width."""
    bins = np.minimum(probabilities * _CALIBRATION_BINS, _CALIBRATION_BINS - 1).astype(np.int64)
    return float(np.abs(np.bincount(bins, probabilities - outcomes)).sum() / max(len(bins), 1))


def worst_tenth(truth: Cells, hits: Bools) -> float:
    """The mean success against the tenth of users for whom it is highest."""
    rates = np.sort(truth.sum_by_user(hits) / np.maximum(truth.per_user, 1))
    return float(rates[-max(len(rates) // 10, 1) :].mean())
