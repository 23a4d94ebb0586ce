"""The area under the ROC curve."""

import numpy as np

from recleak.core.arrays import Floats, Numbers
from recleak.metrics.base import ANY_NUMBER, Answers, Metric


class AreaUnderCurve(Metric):
    """The chance that a random like outranks a random dislike. Ties count half."""

    name = "auc"
    label = "AUC"
    higher_is_better = True
    ranks_only = True
    bounds = ANY_NUMBER

    def terms(self, answers: Answers, predictions: Floats) -> Floats:
        """DeLong's placements, scaled so that their mean is the AUC and their spread its error."""
        liked = np.asarray(answers.labels, dtype=bool)
        placement = placements(liked, predictions)
        area, share = placement.compress(liked).mean(), liked.mean()
        return np.asarray(area + (placement - area) / np.where(liked, share, 1 - share))

    def score(self, answers: Answers, predictions: Floats) -> float:
        return auc(answers.labels, predictions)


def auc(positive: Numbers, scores: Numbers) -> float:
    """The AUC of one vector of scores.

    >>> auc(np.array([0, 0, 1, 1]), np.array([0.1, 0.6, 0.6, 0.9]))
    0.875
    """
    positive = np.asarray(positive, dtype=bool)
    # Sorting values is several times quicker than finding their order.
    high, low = (np.sort(np.compress(part, scores)) for part in (positive, ~positive))
    doubled = low.searchsorted(high).sum() + low.searchsorted(high, "right").sum()
    return float(doubled / (2 * len(high) * len(low)))


def placements(positive: Numbers, scores: Numbers) -> Floats:
    """For each row, the share of the other class's rows that it is rightly ordered against."""
    order = np.argsort(scores)
    ranked, is_positive = scores[order], positive[order]
    level = np.zeros(len(order), dtype=np.intp)
    np.cumsum(ranked[1:] != ranked[:-1], out=level[1:])
    # For each distinct score, a cell for its negatives and then one for its positives.
    cell = 2 * level + is_positive
    counts = np.bincount(cell, minlength=2 * level.max(initial=0) + 2)
    shares = np.empty(len(counts))
    for side in (0, 1):
        own = counts[side::2]
        below = (np.cumsum(own) - own / 2) / own.sum()
        shares[1 - side :: 2] = 1 - below if side else below
    placement = np.empty(len(order))
    placement[order] = shares[cell]
    return placement


def midranks(values: Numbers) -> Floats:
    """Ranks from 1, with tied values sharing their mean rank."""
    _, level, ties = np.unique(values, return_inverse=True, return_counts=True)
    return np.asarray((np.cumsum(ties) - (ties - 1) / 2)[level])
