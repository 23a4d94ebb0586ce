"""What moving one row's prediction does to the score, as a line in that row's label."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from recleak.core.arrays import Floats
from recleak.metrics import Answers
from recleak.probe.running_scores import RANK_STEPS
from recleak.probe.view import View


@dataclass(frozen=True, eq=False)
class Perturbation:
    """A public row adds `expected + weight * (label - prior mean)` to the sum of the terms."""

    predictions: Floats
    expected: Floats
    weight: Floats
    noise: Floats
    """The variance of that, with what the labels of any rows that it passes add."""

    @classmethod
    def of(cls, view: View, shift: float) -> Self:
        prior, metric = view.prior, view.metric
        moved = prior.shifted(shift)
        if metric.ranks_only:
            return cls(*_passing(view, moved, rising=shift > 0))
        spread = np.sqrt(prior.variance)
        lower, upper = (prior.mean - spread, prior.mean + spread) if prior.rated else (0.0, 1.0)
        if_lower, if_upper = (
            metric.sign * (metric.terms(answers, moved) - metric.terms(answers, prior.mean))
            for answers in (Answers(np.broadcast_to(each, moved.shape)) for each in (lower, upper))
        )
        weight = (if_upper - if_lower) / (upper - lower)
        expected = if_lower + weight * (prior.mean - lower)
        return cls(moved, expected, weight, weight**2 * prior.variance)


def _passing(view: View, moved: Floats, *, rising: bool) -> tuple[Floats, Floats, Floats, Floats]:
    """Under ranks, a row gains on each row that it passes the difference of their labels."""
    predictions: Floats
    mean, lists = view.prior.mean, view.lists
    if lists is None:
        order, share = np.argsort(mean), float(mean.mean())
        key = mean[order]
        chance = key
        step = np.full(len(key), 1 / (len(key) * share * (1 - share)))
    else:
        key, chance = lists.query - mean, mean
        falls = np.abs(np.diff(lists.worth, prepend=0, append=0))
        falls[lists.starts] = 0
        step = falls[1:] if rising else falls[:-1]
    sums = np.pad(
        np.cumsum([step, step * chance, step**2 * chance * (1 - chance)], axis=1), ((0, 0), (1, 0))
    )

    if lists is None:
        # A shift keeps the order, and a search for sorted values is many times quicker.
        rank = np.empty_like(order)
        rank[order] = np.arange(len(order))

        def midway(values: Floats) -> Floats:
            first, last = key.searchsorted(values), key.searchsorted(values, "right")
            return np.asarray((sums.take(first[rank], axis=1) + sums.take(last[rank], axis=1)) / 2)

        start, end = midway(key), midway(moved[order])
        predictions = np.rint(end[0] / sums[0, -1] * RANK_STEPS) / RANK_STEPS
    else:
        start = sums[:, np.arange(len(key)) + (not rising)]
        end, predictions = sums[:, key.searchsorted(lists.query - moved)], moved
    passed, lost, noise = np.abs(end - start)
    sign = 1 if rising else -1
    noise += passed**2 * view.prior.variance
    return predictions, sign * (passed * mean - lost), sign * passed, noise
