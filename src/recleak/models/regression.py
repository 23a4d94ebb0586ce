"""Ridge regression under any smooth loss, by Newton's method."""

from collections.abc import Callable
from typing import NamedTuple, TypeAlias

import numpy as np

from recleak.core.arrays import Floats, Ints, Numbers

_CURVATURE_ROWS = 40_000
"""The curvature only steers the steps, so a share of the rows will do for it."""
_STEP_LENGTHS = 0.5 ** np.arange(12)
_LARGEST_LOG_ODDS = 30


class Derivatives(NamedTuple):
    """A total loss, and its first and (expected) second derivative in each row's score."""

    loss: float
    gradient: Floats
    curvature: Floats


Loss: TypeAlias = Callable[[Floats], Derivatives]


def squared_loss(values: Numbers, weight: Floats | float = 1.0) -> Loss:
    """Half the weighted squared error."""

    def derivatives(score: Floats) -> Derivatives:
        error = score - values
        curvature = np.broadcast_to(weight, len(error))
        return Derivatives(float(np.sum(weight * error**2)) / 2, weight * error, curvature)

    return derivatives


def logistic_loss(labels: Numbers, floor: Floats | float = 0.0) -> Loss:
    """Minus the log likelihood, where the odds of a positive label are `floor + exp(score)`."""
    # Single precision is several times as fast, and the sum is taken in double.
    labels, floor = np.asarray(labels, np.float32), np.asarray(floor, np.float32)
    has_floor = floor.any()

    def derivatives(score: Floats) -> Derivatives:
        score = score.astype(np.float32).clip(-_LARGEST_LOG_ODDS, _LARGEST_LOG_ODDS)
        odds = excess = np.exp(score)
        if has_floor:
            odds = floor + excess
            score = np.log(odds)
        against = 1 / (1 + odds)
        loss = -np.sum(np.log(against) + labels * score, dtype=np.float64)
        chance = odds * against
        gradient, curvature = chance - labels, chance * against
        if has_floor:
            share = excess / odds
            gradient, curvature = share * gradient, share**2 * curvature
        return Derivatives(float(loss), gradient, curvature)

    return derivatives


def softmax_loss(labels: Numbers, starts: Ints) -> Loss:
    """Minus the log likelihood of choosing each list's positives. `starts` are CSR offsets."""
    sizes = np.diff(starts)
    first, sizes = starts[:-1][sizes > 0], sizes[sizes > 0]
    positive = np.flatnonzero(labels)
    chosen = np.repeat(np.add.reduceat(labels, first, dtype=np.float32), sizes)

    def derivatives(score: Floats) -> Derivatives:
        score = score.astype(np.float32)
        score -= np.repeat(np.maximum.reduceat(score, first), sizes)
        score -= np.repeat(np.log(np.add.reduceat(np.exp(score), first)), sizes)
        chance = np.exp(score)
        expected = chosen * chance
        loss = -score[positive].sum(dtype=np.float64)
        return Derivatives(float(loss), expected - labels, expected * (1 - chance))

    return derivatives


def fit_regression(
    design: Floats,
    loss: Loss,
    *,
    ridge: Floats | float,
    prior: Floats | float = 0.0,
    offset: Floats | float = 0.0,
    steps: int = 15,
    tolerance: float = 0.01,
) -> Floats:
    """The weights that minimise `loss(design @ weights + offset)`, shrunk towards `prior`.

    `design` is rows by terms, with a column of ones if an intercept is wanted. The search starts
    from `prior` and ends when a step lowers the loss by less than `tolerance`.
    """
    rows, terms = design.shape
    ridge, weights = np.broadcast_to(ridge, terms), np.zeros(terms) + prior

    def evaluate(weights: Floats) -> Derivatives:
        at = loss(design @ weights.astype(design.dtype) + offset)
        return at._replace(loss=at.loss + float(ridge @ (weights - prior) ** 2) / 2)

    stride = 1 + rows // _CURVATURE_ROWS
    now = evaluate(weights)
    for _ in range(steps):
        slope = now.gradient.astype(design.dtype) @ design + ridge * (weights - prior)
        scaled = design[::stride].T * np.sqrt(stride * now.curvature[::stride], dtype=design.dtype)
        step = np.linalg.solve(scaled @ scaled.T + np.diag(ridge), slope)
        for length in _STEP_LENGTHS:
            if (then := evaluate(weights - length * step)).loss <= now.loss:
                break
        else:
            break
        weights, gain, now = weights - length * step, now.loss - then.loss, then
        if gain < tolerance:
            break
    return weights
