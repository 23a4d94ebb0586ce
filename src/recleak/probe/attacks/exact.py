"""What the attacks that deduce labels have in common."""

from abc import abstractmethod
from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy import sparse

from recleak.core.arrays import Floats, Ints
from recleak.probe.attacks.base import Attack
from recleak.probe.attacks.effects import extend, shared_effects
from recleak.probe.attacks.sides import final_predictions
from recleak.probe.boards import Board
from recleak.probe.view import Guess, View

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
class ExactAttack(Attack):
    """Deduces the labels that the budget allows, the least certain first, and guesses the rest."""

    effects: sparse.csr_array

    @classmethod
    def prepare(cls, view: View, *, seed: int) -> Self:
        return cls(shared_effects(view.rows, view.prior))

    @abstractmethod
    def deduce(self, view: View, board: Board, wanted: Ints) -> Deduction:
        """Read the labels of the first rows of `wanted`."""

    def run(self, view: View, board: Board, rng: np.random.Generator) -> Guess:
        shuffled = rng.permutation(len(view.rows))
        wanted = shuffled[np.argsort(-view.prior.variance[shuffled], kind="stable")]
        found = self.deduce(view, board, wanted)
        # A private row may pass for a public one, and would then mislead about its neighbours.
        evidence = slice(None if view.public_share == 1 else 0)
        belief = extend(view, self.effects, found.rows[evidence], found.labels[evidence])
        predictions = final_predictions(view, belief)
        doubt = _DOUBT if view.metric == "logloss" else 0.0
        predictions[found.rows] = found.labels + doubt * (1 - 2 * found.labels)
        certain = np.zeros(len(predictions), dtype=bool)
        certain[found.rows] = found.sound
        return Guess(predictions, certain)
