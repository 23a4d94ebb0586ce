"""A draft's terms, kept up to date so that an edit costs only the rows that it changes."""

import numpy as np

from recleak.core.arrays import Floats, Ints
from recleak.metrics import Answers, Metric
from recleak.metrics.auc import AreaUnderCurve

RANK_STEPS = 1024
"""AUC is quickest on predictions from 0 to 1 that are multiples of one over this."""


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
        self._first_cell = answers.labels.astype(np.intp) * (RANK_STEPS + 1)
        self._cell = self._first_cell.copy()
        self._counts = np.bincount(self._cell, minlength=2 * RANK_STEPS + 2)
        self._sizes = self._counts.reshape(2, -1).sum(axis=1, keepdims=True)
        self._on_steps = True

    def edit(self, places: Ints, predictions: Floats) -> None:
        super().edit(places, predictions)
        steps = (predictions.clip(0, 1) * RANK_STEPS).astype(np.intp)
        self._on_steps &= bool((steps == predictions * RANK_STEPS).all())
        np.subtract.at(self._counts, self._cell[places], 1)
        self._cell[places] = cells = self._first_cell[places] + steps
        np.add.at(self._counts, cells, 1)

    def terms(self) -> Floats:
        if not self._on_steps:
            return super().terms()
        dislikes_below, likes_below = self._shares_below()
        area, shares = self.mean(), self._sizes / self._sizes.sum()
        by_cell = area + (np.array([1 - likes_below, dislikes_below]) - area) / shares
        return np.asarray(by_cell.ravel()[self._cell])

    def mean(self) -> float:
        if not self._on_steps:
            return super().mean()
        return float(self._shares_below()[0] @ self._counts[RANK_STEPS + 1 :] / self._sizes[1, 0])

    def _shares_below(self) -> Floats:
        counts = self._counts.reshape(2, -1)
        return np.asarray((counts.cumsum(axis=1) - counts / 2) / self._sizes)


def running_score_for(metric: Metric) -> type[RunningScore]:
    """The quickest that is right. A user's metric is tried out, since it declares nothing."""
    if type(metric) is AreaUnderCurve:
        return RunningAuc
    if metric.target == "ranking":
        return ListwiseScore
    labels, predictions = np.arange(64) % 3 % 2 * 1.0, np.random.default_rng(0).random(64)
    whole, part = (metric.terms(Answers(labels[:n]), predictions[:n]) for n in (64, 23))
    return RowwiseScore if np.array_equal(whole[:23], part) else RunningScore
