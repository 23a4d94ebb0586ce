"""Keep a Gaussian posterior over the labels, and ask about the least certain rows."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy import sparse

from recleak.core.arrays import Ints
from recleak.probe.attacks.base import Attack
from recleak.probe.attacks.bayes.inquiry import Inquiry
from recleak.probe.attacks.effects import shared_effects
from recleak.probe.attacks.sides import Sides, final_predictions, least_certain_first
from recleak.probe.boards import Board
from recleak.probe.view import Guess, View


@dataclass(frozen=True, eq=False)
class Bayes(Attack):
    """Treats every answer, even a Ladder's silence, as evidence about a sum of labels.

    It knows how many rows are public, and an honest model's predictions or else which rows share
    a user, an item or a sitting. It steers the score to where the answer says the most.
    """

    name = "bayes"
    summary = "a Bayesian model of the labels that asks about the least certain rows"

    effects: sparse.csr_array
    order: Ints

    @classmethod
    def prepare(cls, view: View, *, seed: int) -> Self:
        lean, _ = Sides.of(view).leans(view)
        return cls(shared_effects(view.rows, view.prior), least_certain_first(view, lean))

    def run(self, view: View, board: Board, rng: np.random.Generator) -> Guess:
        inquiry = Inquiry(view, board, rng, effects=self.effects, order=self.order)
        while board.left:
            inquiry.play_round()
        return Guess(final_predictions(view, inquiry.expected_labels()))
