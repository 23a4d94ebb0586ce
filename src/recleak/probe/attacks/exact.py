"""What the attacks that deduce labels have in common."""

from abc import abstractmethod
from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy import sparse

from recleak.core.arrays import Floats, Ints
from recleak.probe.attacks.base import ProbingAttack
from recleak.probe.attacks.shared_effects import extend, shared_effects
from recleak.probe.boards import Board
from recleak.probe.view import FinalSubmission, View

# Sure enough to take nearly all of a row's log loss, without risking an infinite one.
_DOUBT = 1e-6


@dataclass(frozen=True)
class Deduction:
    """The labels that these rows have if they are public."""

    rows: Ints
    labels: Floats
    sound: bool
    """False where noise, or scores that break the published rules, may have misled it."""


@dataclass(frozen=True)
class ExactAttack(ProbingAttack):
    """Deduces the labels that the budget allows, the least certain first, and guesses the rest."""

    effects: sparse.csr_array

    @classmethod
    def prepare(cls, view: View, *, seed: int) -> Self:
        return cls(shared_effects(view.rows, view.prior))

    @abstractmethod
    def deduce(self, view: View, board: Board, wanted: Ints) -> Deduction:
        """Read the labels of the first rows of `wanted`."""

    def run(self, view: View, board: Board, rng: np.random.Generator) -> FinalSubmission:
        shuffled = rng.permutation(len(view.rows))
        wanted = shuffled[np.argsort(-view.prior.variance[shuffled], kind="stable")]
        found = self.deduce(view, board, wanted)
        # A private row may pass for a public one, and would then mislead about its neighbours.
        evidence = slice(None if view.public_share == 1 else 0)
        belief = extend(view, self.effects, found.rows[evidence], found.labels[evidence])
        predictions = view.predictions(belief)
        predictions[found.rows] = found.labels
        if view.metric.target == "like":
            # Far enough that no other row outranks a like, if the metric allows it.
            lowest, highest = np.clip([-1, 2], *view.metric.bounds)
            predictions[found.rows] = np.where(found.labels, highest - _DOUBT, lowest + _DOUBT)
        certain = np.zeros(len(predictions), dtype=bool)
        certain[found.rows] = found.sound
        return FinalSubmission(predictions, certain)
