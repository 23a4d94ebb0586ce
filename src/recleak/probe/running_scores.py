"""A draft's terms, kept up to date so that an edit costs only the rows that it changes."""

import numpy as np

from recleak.core.arrays import Floats, Ints
from recleak.core.compiled import kernel
from recleak.metrics import Answers, Metric
from recleak.metrics.auc import AreaUnderCurve

RANK_STEPS = 1024
"""AUC is quickest on predictions from 0 to 1 that are multiples of one over this."""
_CELLS = RANK_STEPS + 1


class RunningScore:
    """For any metric: it scores the whole draft each time."""

    def __init__(self, metric: Metric, answers: Answers) -> None:
        self.metric, self.answers = metric, answers
        self._draft = np.zeros(len(answers.labels))

    def edit(self, places: Ints, predictions: Floats) -> None:
        self._draft[places] = predictions

    def terms(self) -> Floats:
        return self.metric.terms(self.answers, self._draft)

    def mean(self) -> float:
        return float(self.terms().mean())


class RowwiseScore(RunningScore):
    """For a metric whose terms each depend on one query alone."""

    def __init__(self, metric: Metric, answers: Answers) -> None:
        super().__init__(metric, answers)
        self._terms, self._total = np.zeros(len(answers)), 0.0

    def edit(self, places: Ints, predictions: Floats) -> None:
        terms = self.metric.terms(Answers(self.answers.labels[places]), predictions)
        self._total += float((terms - self._terms[places]).sum())
        self._terms[places] = terms

    def terms(self) -> Floats:
        return self._terms

    def mean(self) -> float:
        return self._total / len(self._terms)


class ListwiseScore(RunningScore):
    """The same for lists, which are scored again only when the score is asked for."""

    def __init__(self, metric: Metric, answers: Answers) -> None:
        super().__init__(metric, answers)
        assert answers.starts is not None
        self._query = np.repeat(np.arange(len(answers)), np.diff(answers.starts))
        self._terms, self._stale = np.zeros(len(answers)), np.ones(len(answers), dtype=bool)

    def edit(self, places: Ints, predictions: Floats) -> None:
        super().edit(places, predictions)
        self._stale[self._query[places]] = True

    def terms(self) -> Floats:
        if self._stale.any():
            answers, places = self.answers.take(self._stale)
            self._terms[self._stale] = self.metric.terms(answers, self._draft[places])
            self._stale[:] = False
        return self._terms


class RunningAuc(RunningScore):
    """For AUC: counts of each class at each step spare a sort, while the draft keeps to steps."""

    def __init__(self, metric: Metric, answers: Answers) -> None:
        super().__init__(metric, answers)
        self._cell = answers.labels.astype(np.int32) * _CELLS
        self._counts = np.bincount(self._cell, minlength=2 * _CELLS)
        self._sizes = self._counts[::_CELLS, None].copy()
        self._pairs = float(self._sizes.prod())
        self._on_steps = True

    def edit(self, places: Ints, predictions: Floats) -> None:
        self._on_steps &= _recount(self._draft, self._cell, self._counts, places, predictions)

    def terms(self) -> Floats:
        if not self._on_steps:
            return super().terms()
        counts = self._counts.reshape(2, -1)
        dislikes_below, likes_below = (counts.cumsum(axis=1) - counts / 2) / self._sizes
        area, shares = self.mean(), self._sizes / len(self._cell)
        by_cell = area + (np.array([1 - likes_below, dislikes_below]) - area) / shares
        return np.asarray(by_cell.take(self._cell))

    def mean(self) -> float:
        return _ordered_pairs(self._counts) / self._pairs if self._on_steps else super().mean()


@kernel
def _recount(draft: Floats, cell: Ints, counts: Ints, places: Ints, predictions: Floats) -> bool:
    """Move these rows to the cells of their new predictions. Whether all of those are steps."""
    on_steps = True
    for edit in range(len(places)):
        place, scaled = places[edit], predictions[edit] * RANK_STEPS
        step = int(min(max(scaled, 0.0), RANK_STEPS))
        on_steps &= step == scaled
        counts[cell[place]] -= 1
        draft[place], cell[place] = predictions[edit], (cell[place] >= _CELLS) * _CELLS + step
        counts[cell[place]] += 1
    return on_steps


@kernel
def _ordered_pairs(counts: Ints) -> float:
    """The pairs in which the like outranks the dislike. Ties count half."""
    doubled = below = 0
    for step in range(_CELLS):
        doubled += counts[_CELLS + step] * (2 * below + counts[step])
        below += counts[step]
    return doubled / 2


def running_score_for(metric: Metric) -> type[RunningScore]:
    """The quickest that is right. A user's metric is tried out, since it declares nothing."""
    if type(metric) is AreaUnderCurve:
        return RunningAuc
    if metric.target == "ranking":
        return ListwiseScore
    labels, predictions = np.arange(64) % 3 % 2 * 1.0, np.random.default_rng(0).random(64)
    whole, part = (metric.terms(Answers(labels[:n]), predictions[:n]) for n in (64, 23))
    return RowwiseScore if np.array_equal(whole[:23], part) else RunningScore
