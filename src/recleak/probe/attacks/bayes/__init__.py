"""The adaptive Bayesian attack."""

from recleak.probe.attacks.bayes.attack import Bayes

__all__ = ["Bayes"]
