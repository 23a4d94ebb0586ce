"""Keep a Gaussian posterior over the labels, and ask about the least certain rows."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy import sparse

from recleak.core.arrays import Ints
from recleak.probe.attacks.base import ProbingAttack
from recleak.probe.attacks.bayes.run import BayesRun
from recleak.probe.attacks.group_index import GroupIndex
from recleak.probe.attacks.shared_effects import shared_effects
from recleak.probe.boards import Board
from recleak.probe.view import FinalSubmission, View

_MOST_GROUPS = 300
"""A joint belief about more would cost more than a Ladder's few answers can tell."""


@dataclass(frozen=True, eq=False)
class Bayes(ProbingAttack):
    """Treats every answer, even a Ladder's silence, as evidence about a sum of labels.

    It knows how many rows are public, and an honest model's predictions or else which rows share
    a user, an item or a sitting. It steers the score to where the answer says the most.
    """

    name = "bayes"
    steers = True

    effects: sparse.csr_array
    order: Ints

    @classmethod
    def prepare(cls, view: View, *, seed: int) -> Self:
        return cls(shared_effects(view.rows, view.prior), view.least_certain_first())

    def run(self, view: View, board: Board, rng: np.random.Generator) -> FinalSubmission:
        learnt = BayesRun(view, view.linearised, board, rng, self.effects, self.order).play()
        return FinalSubmission(view.predictions(view.linearised.centre + learnt.centred()))


@dataclass(frozen=True, eq=False)
class BayesGroups(ProbingAttack):
    """The same with an effect for each group, of which alone the final submission is made."""

    name = "bayes-groups"
    generalises = True

    members: GroupIndex

    @classmethod
    def obstacle(cls, view: View) -> str | None:
        return None if view.groupings else "the rows fall into no groups"

    @classmethod
    def contends(cls, view: View) -> bool:
        """Where scores are exact, one group at a time can be asked about outright."""
        return view.disclosure.margin is not None or view.disclosure.grid * view.public_rows > 1

    @classmethod
    def prepare(cls, view: View, *, seed: int) -> Self:
        return cls(GroupIndex.of(view.groupings))

    def run(self, view: View, board: Board, rng: np.random.Generator) -> FinalSubmission:
        index, slope = self.members, view.prior.slope
        wanted, seen = index.totals(view.at_stake * slope, view.scored * slope)
        stake = index.variance**2 * wanted * seen
        kept = np.argsort(-stake)[:_MOST_GROUPS]
        members, sizes = index.matrix(kept), index.sizes[kept]
        shared = (stake[kept] / np.maximum(sizes, 1)) @ members
        members.data = slope.take(members.indices) * np.repeat(index.variance[kept] ** 0.5, sizes)
        effects = members.T.tocsr()
        order = np.argsort(np.abs(view.linearised.mean) / (shared + 1e-12))
        learnt = BayesRun(view, view.linearised, board, rng, effects, order).play()
        return FinalSubmission(view.prior.shifted(effects @ learnt.effect / slope))
