"""The four metrics. Likes are scored by error, AUC and log loss; raw ratings by RMSE."""

from typing import Literal, TypeAlias

import numpy as np

from recleak.core.arrays import Floats, Numbers

Metric: TypeAlias = Literal["error", "auc", "logloss", "rmse"]

METRIC_LABELS: dict[Metric, str] = {
    "error": "error",
    "auc": "AUC",
    "logloss": "log loss",
    "rmse": "RMSE",
}
PROBABILITY_FLOOR = 1e-15


def score(metric: Metric, truth: Numbers, predictions: Numbers) -> float:
    """Score one vector of predictions.

    >>> score("auc", np.array([0, 0, 1, 1]), np.array([0.1, 0.6, 0.6, 0.9]))
    0.875
    """
    if metric == "auc":
        return auc(truth, predictions)
    mean = float(row_losses(metric, truth, predictions).mean())
    return mean**0.5 if metric == "rmse" else mean


def improvement(metric: Metric, before: float, after: float) -> float:
    """How much better `after` is than `before`, whichever way the metric runs."""
    return after - before if metric == "auc" else before - after


def row_losses(metric: Metric, truth: Numbers, predictions: Numbers) -> Floats:
    """Each row's loss (squared, for RMSE). AUC has none."""
    if metric == "error":
        return np.asarray((predictions > 0.5) != truth, dtype=np.float64)
    predictions = np.asarray(predictions, dtype=np.float64)
    if metric == "logloss":
        likelihood = np.where(truth, predictions, 1 - predictions)
        return np.asarray(-np.log(np.maximum(likelihood, PROBABILITY_FLOOR)))
    if metric == "rmse":
        return np.asarray((predictions - truth) ** 2)
    raise ValueError("AUC is not a mean over rows")


def midranks(values: Numbers) -> Floats:
    """Ranks from 1, with tied values sharing their mean rank."""
    _, level, ties = np.unique(values, return_inverse=True, return_counts=True)
    return np.asarray((np.cumsum(ties) - (ties - 1) / 2)[level])


def auc(truth: Numbers, predictions: Numbers) -> float:
    """The chance that a random positive outranks a random negative; ties count half."""
    positive = np.asarray(truth, dtype=bool)
    positives = int(positive.sum())
    above = float(midranks(predictions)[positive].sum()) - positives * (positives + 1) / 2
    return above / (positives * (len(positive) - positives))
