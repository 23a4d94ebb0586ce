"""What is predicted, a like or a rating, and how scores become predictions of it."""

from dataclasses import dataclass
from typing import Literal, Self, TypeAlias

import numpy as np
from scipy.special import expit, logit

from recleak.core.arrays import Floats
from recleak.data.ratings import Ratings

Target: TypeAlias = Literal["like", "rating"]

_LEAST_CHANCE = 1e-4
_NEWTON_STEPS = 15
_PRIOR_ROWS = 5.0


def target_values(ratings: Ratings, target: Target) -> Floats:
    return ratings.liked.astype(np.float64) if target == "like" else ratings.values


def rating_signal(ratings: Ratings, target: Target) -> Floats:
    """What the models fit, standardised. Stars say more about a like than the like alone does."""
    stars, wanted = standardised(ratings.values), standardised(target_values(ratings, target))
    return standardised(stars + wanted)


def standardised(values: Floats) -> Floats:
    return np.asarray((values - values.mean()) / (values.std() or 1.0), dtype=np.float32)


@dataclass(frozen=True)
class Outcome:
    """The scale of the target. A score is the log odds of a like, or a rating in like units."""

    target: Target
    mean: float
    unit: float
    lowest: float
    highest: float

    @classmethod
    def of(cls, train: Ratings, target: Target) -> Self:
        values = target_values(train, target)
        if target == "like":
            share = float(values.sum() + 0.5) / (len(values) + 1)
            return cls(target, share, 1.0, _LEAST_CHANCE, 1 - _LEAST_CHANCE)
        unit = float(values.std()) / 2 or 1.0
        return cls(target, float(values.mean()), unit, float(values.min()), float(values.max()))

    def prediction(self, score: Floats) -> Floats:
        score = score.astype(np.float64)
        value = expit(score) if self.target == "like" else score * self.unit
        return np.asarray(np.clip(value, self.lowest, self.highest))

    def score(self, prediction: Floats) -> Floats:
        bounded = np.clip(prediction, self.lowest, self.highest)
        return np.asarray(logit(bounded) if self.target == "like" else bounded / self.unit)

    def loss(self, truth: Floats, score: Floats) -> float:
        """Minus the log likelihood. Ratings are taken as Gaussian, with their own variance."""
        if self.target == "rating":
            return float(np.square(truth / self.unit - score).sum()) / 8
        return float(np.sum(np.log1p(np.exp(-np.abs(score))) + score * ((score > 0) - truth)))

    def slope(self, prediction: Floats) -> Floats:
        """How fast the prediction moves with the score."""
        if self.target == "like":
            return prediction * (1 - prediction)
        return np.full(len(prediction), self.unit)

    def blend(self, columns: Floats, truth: Floats, *, apply_to: Floats) -> Floats:
        """Learn a weighted sum of columns as a score: logistic or linear regression.

        With few rows it falls back on the first column, read as a prediction of `rating_signal`.
        """
        design = np.column_stack([np.ones(len(columns)), columns])
        prior = np.zeros(design.shape[1])
        prior[:2] = self.score(np.array(self.mean)), 2.0
        weights, penalty = prior.copy(), _PRIOR_ROWS * self.unit / 4
        for _ in range(_NEWTON_STEPS):
            fitted = self.prediction(design @ weights)
            gradient = design.T @ (truth - fitted) - penalty * (weights - prior)
            curvature = (design.T * self.slope(fitted)) @ design + penalty * np.eye(len(prior))
            step = np.linalg.solve(curvature, gradient)
            weights += step / max(1.0, np.abs(step).max())
            if np.abs(step).max() < 1e-3:
                break
        return np.asarray(weights[0] + apply_to @ weights[1:])
