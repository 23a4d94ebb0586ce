"""Honest predictors: they see who, what, the attributes and the training ratings, and no more."""

from recleak.models.honest.quick import quick_predictions

__all__ = ["quick_predictions"]
