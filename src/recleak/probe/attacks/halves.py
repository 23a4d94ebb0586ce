"""The Bayesian attack on ranked lists."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy import sparse

from recleak.core.arrays import Bools, Floats, Ints
from recleak.probe.attacks.base import ProbingAttack
from recleak.probe.attacks.bayes.plan import SHARE_LEFT_FOR_ERRORS
from recleak.probe.attacks.bayes.run import BayesRun
from recleak.probe.boards import Board
from recleak.probe.linearised import LinearisedMetric
from recleak.probe.lists import RankedLists
from recleak.probe.view import FinalSubmission, View

_LEAST_FACTOR = 0.05


@dataclass(frozen=True, eq=False)
class Halves(ProbingAttack):
    """Deal each list's candidates into two halves, and submit one or the other half first.

    That makes a list a row with two sides, and the scores tell which half holds its right item.
    The surest lists are submitted forwards or backwards instead, as deliberate errors, so it works
    under any mechanism.
    """

    name = "halves"
    takes_rows = False
    takes_lists = True
    steers = True

    ranks: Ints
    """Each candidate's rank on the low side, and on the high side."""
    half: Floats
    """Half the difference between what it is worth on the two."""
    mean: Floats
    squares: Floats
    """For each list, the mean and mean square of what the high side gains, if it is public."""
    level: float
    is_sure: Bools

    @classmethod
    def prepare(cls, view: View, *, seed: int) -> Self:
        lists, chance = view.lists, view.prior.mean
        assert lists is not None
        rank, first, backwards = lists.rank, lists.starts[lists.query], lists.backwards
        at_stake = lists.total((lists.worth - lists.worth[backwards]) * chance)
        is_sure = at_stake > np.quantile(at_stake, 1 - SHARE_LEFT_FOR_ERRORS)
        # The first, fourth and fifth against the second and third keeps the halves about level.
        in_one = (rank + 1) % 4 < 2
        dealt = [
            np.argsort(np.lexsort((later, lists.query))) - first for later in (in_one, ~in_one)
        ]
        ranks = np.where(is_sure[lists.query], [backwards - first, rank], dealt)
        low, high = lists.worth[first + ranks]
        half = (high - low) / 2
        mean = lists.total(half * chance)
        squares = lists.total(half**2 * chance) + (not lists.single) * mean**2
        level = -float(lists.total((high + low) / 2 * chance).mean())
        return cls(ranks, half, mean, squares, level, is_sure)

    def run(self, view: View, board: Board, rng: np.random.Generator) -> FinalSubmission:
        assert view.lists is not None
        variance = np.maximum(self.squares / view.public_share - self.mean**2, 1e-9)
        linear = LinearisedMetric(view.metric, 0.0, 1.0, 0.0, 1.0, self.level, self.mean, variance)
        order, no_effects = (
            np.lexsort((-variance, self.is_sure)),
            sparse.csr_array((len(variance), 0)),
        )
        sides = _ListBoard(board, view.lists, self.ranks)
        learnt = BayesRun(view, linear, sides, rng, no_effects, order).play().centred()
        pull = (learnt - linear.mean) / linear.variance / view.public_share
        factor = np.maximum(1 + self.half * pull[view.lists.query], _LEAST_FACTOR)
        return FinalSubmission(view.prior.mean * factor)


class _ListBoard(Board):
    """Its rows are lists: 0 and 1 choose between the two ranks of their candidates."""

    def __init__(self, board: Board, lists: RankedLists, ranks: Ints) -> None:
        super().__init__(board.budget)
        self._board, self._lists, self._ranks = board, lists, ranks
        self._sides = np.full(len(lists), -1)

    def edit(self, rows: Ints, predictions: Floats) -> None:
        changed = rows[self._sides[rows] != predictions]
        self._sides[rows] = predictions
        places = self._lists.candidates(changed)
        self._board.edit(places, -1.0 * self._ranks[self._sides[self._lists.query[places]], places])

    def _show(self) -> float:
        return self._board.submit()
