"""The attack on groups, for ranked lists whose scores are coarse or behind a Ladder."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from scipy import sparse
from scipy.special import logit

from recleak.core.arrays import Bools, Floats, Ints
from recleak.probe.attacks.base import ProbingAttack
from recleak.probe.attacks.bayes import BayesGroups
from recleak.probe.attacks.bayes.plan import Plan
from recleak.probe.attacks.bayes.run import BayesRun
from recleak.probe.attacks.group_index import GroupIndex
from recleak.probe.attacks.perturbation import Perturbation
from recleak.probe.boards import Board
from recleak.probe.linearised import LinearisedMetric
from recleak.probe.lists import RankedLists
from recleak.probe.view import FinalSubmission, View

_SHIFT = 0.5
"""In log odds, either way. Two groups on opposite sides then differ as under `groups`."""
_MOST_GROUPS, _ROUND = 100, 300
"""A Ladder's few answers tell little of more groups. A round's cost grows with its square."""
_SHARE_OF_ERRORS = 0.4
_INTERACTION = 0.25
"""Whether two candidates swap depends on both sides. That adds this share of their noise."""


@dataclass(frozen=True, eq=False)
class ListGroups(ProbingAttack):
    """The Bayesian attack, with a group of candidates for a row: its sides are up and down.

    The surest lists are set aside, and submitted backwards as deliberate errors.
    """

    name = "list-groups"
    takes_rows = False
    takes_lists = True
    generalises = True

    index: GroupIndex
    expected: Floats
    weight: Floats
    noise: Floats
    """As in a `Perturbation`, for half the difference between a shift up and one down."""

    @classmethod
    def obstacle(cls, view: View) -> str | None:
        return BayesGroups.obstacle(view)

    @classmethod
    def contends(cls, view: View) -> bool:
        return BayesGroups.contends(view)

    @classmethod
    def prepare(cls, view: View, *, seed: int) -> Self:
        down, up = (Perturbation.of(view, shift) for shift in (-_SHIFT, _SHIFT))
        halves = (up.expected - down.expected) / 2, (up.weight - down.weight) / 2
        return cls(GroupIndex.of(view.groupings), *halves, (up.noise + down.noise) / 4)

    def run(self, view: View, board: Board, rng: np.random.Generator) -> FinalSubmission:
        lists, prior = view.lists, view.prior
        assert lists is not None
        hits, half = prior.mean * view.scored, (lists.worth - lists.worth[lists.backwards]) / 2
        cost = lists.total(half * hits)
        count = round(_SHARE_OF_ERRORS * np.count_nonzero(cost > 0))
        errors = np.argsort(cost)[len(cost) - count :]
        is_error = np.isin(lists.query, errors, kind="table")
        seen = view.scored * ~is_error
        kept, amount, expected, noise = self._worth_asking(view, seen)
        members, deviation = self.index.matrix(kept), self.index.variance[kept] ** 0.5
        shifts = sparse.diags_array(amount) @ members

        # The rows are the groups, and then the lists that may be reversed.
        mean = np.append(expected, cost[errors])
        spread = np.append(noise, (lists.total(half**2 * hits) - cost**2)[errors]).clip(1e-9)
        level = -float((lists.worth - half * is_error) @ hits) / view.public_rows
        slope = len(mean) / view.public_rows
        linear = LinearisedMetric(view.metric, -1.0, 1.0, 0.0, slope, level, mean, spread)
        response = shifts.multiply(self.weight * prior.slope * seen) @ members.T
        unmoved = sparse.csr_array((count, len(kept)))
        effects = sparse.csr_array(sparse.vstack([response.multiply(deviation), unmoved]))
        blur = (_INTERACTION * noise.sum()) ** 0.5 / view.public_rows
        rules = replace(view.disclosure, noise=float(np.hypot(view.disclosure.noise, blur)))

        sides = _GroupBoard(board, view, lists, shifts, errors, is_error)
        plan = Plan(targets=len(kept), pool=len(kept), queries=_ROUND, block=len(kept))
        noisy, order = replace(view, disclosure=rules), np.arange(len(mean))
        learnt = BayesRun(noisy, linear, sides, rng, effects, order, plan).play()
        return FinalSubmission(prior.shifted((learnt.effect * deviation) @ members))

    def _worth_asking(self, view: View, seen: Floats) -> tuple[Ints, Floats, Floats, Floats]:
        """The groups, the share of the shift that each gets, and their `expected` and `noise`."""
        index, slope = self.index, view.prior.slope
        lines = (seen * line for line in (self.weight * slope, self.expected, self.noise))
        stake, signal, expected, noise = index.totals(view.at_stake * slope, *lines)
        shown = index.variance * signal**2
        spread = shown + noise + 1e-9
        kept = np.argsort(-stake * index.variance * shown / spread)[:_MOST_GROUPS]
        # At full shift, a few large groups would drown all the others.
        amount = np.minimum(np.median(spread[kept]) / spread[kept], 1) ** 0.5
        return kept, amount, amount * expected[kept], amount**2 * noise[kept]


class _GroupBoard(Board):
    """Its rows are groups, shifted by their side, and then lists, reversed on the low side."""

    def __init__(
        self,
        board: Board,
        view: View,
        lists: RankedLists,
        shifts: sparse.csr_array,
        errors: Ints,
        is_error: Bools,
    ) -> None:
        super().__init__(board.budget)
        self._board, self._lists, self._errors = board, lists, errors
        self._moved = np.flatnonzero(shifts.sum(axis=0) * ~is_error)
        self._shifts, self._sides = shifts.T.tocsr()[self._moved], np.zeros(shifts.shape[0])
        self._log_odds = logit(view.prior.mean)
        board.edit(np.arange(len(is_error)), self._log_odds)

    def edit(self, rows: Ints, predictions: Floats) -> None:
        is_group = rows < len(self._sides)
        self._sides[rows[is_group]] = predictions[is_group]
        queries = self._errors[rows[~is_group] - len(self._sides)]
        places = self._lists.candidates(queries)
        way = np.repeat(predictions[~is_group], self._lists.sizes[queries])
        self._board.edit(places, -way * self._lists.rank[places])

    def _show(self) -> float:
        shift = _SHIFT * (self._shifts @ self._sides)
        self._board.edit(self._moved, self._log_odds[self._moved] + shift)
        return self._board.submit()
