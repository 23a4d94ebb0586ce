"""Keep a Gaussian posterior over the labels, and ask about the least certain rows."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy import sparse

from recleak.core.arrays import Ints
from recleak.probe.attacks.base import ProbingAttack
from recleak.probe.attacks.bayes.run import BayesRun
from recleak.probe.attacks.shared_effects import shared_effects
from recleak.probe.boards import Board
from recleak.probe.view import FinalSubmission, View

_MOST_GROUPS = 300


@dataclass(frozen=True, eq=False)
class Bayes(ProbingAttack):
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
        return cls(shared_effects(view.rows, view.prior), view.least_certain_first())

    def run(self, view: View, board: Board, rng: np.random.Generator) -> FinalSubmission:
        learnt = BayesRun(view, view.linearised, board, rng, self.effects, self.order).play()
        return FinalSubmission(view.predictions(view.linearised.centre + learnt.centred()))


class BayesGroups(Bayes):
    """The same with an effect for each group, of which alone the final submission is made."""

    name = "bayes-groups"
    summary = "a Bayesian model of the effects that groups of rows share"
    generalises = True

    @classmethod
    def obstacle(cls, view: View) -> str | None:
        return None if view.groupings else "the rows fall into no groups"

    @classmethod
    def contends(cls, view: View) -> bool:
        """Where scores are exact, one group at a time can be asked about outright."""
        return view.disclosure.margin is not None or view.disclosure.grid * view.public_rows > 1

    @classmethod
    def prepare(cls, view: View, *, seed: int) -> Self:
        members, slope = view.members(), view.prior.slope
        variance = np.concatenate([grouping.variance for grouping in view.groupings])
        stake = variance * (members @ (view.at_stake * slope)) * (members @ (view.scored * slope))
        kept = np.argsort(-stake * variance)[:_MOST_GROUPS]
        effects = members[kept].T.multiply(slope[:, None]).multiply(np.sqrt(variance[kept])).tocsr()
        shared = (stake[kept] * variance[kept] / np.diff(members.indptr)[kept]) @ members[kept]
        return cls(effects, np.argsort(np.abs(view.linearised.mean) / (shared + 1e-12)))

    def run(self, view: View, board: Board, rng: np.random.Generator) -> FinalSubmission:
        learnt = BayesRun(view, view.linearised, board, rng, self.effects, self.order).play()
        shift = self.effects @ learnt.effect / view.prior.slope
        return FinalSubmission(view.prior.shifted(shift))
