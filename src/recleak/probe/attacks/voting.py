"""Attacks that submit vectors of zeros and ones, keep the good ones, and let those vote."""

from abc import abstractmethod
from collections.abc import Iterator

import numpy as np

from recleak.core.arrays import Bools, Floats
from recleak.probe.attacks.base import ProbingAttack
from recleak.probe.boards import Board
from recleak.probe.linearised import LinearisedMetric
from recleak.probe.packed_boards import BitBoards, Bits, pack, padded, unpack
from recleak.probe.view import FinalSubmission, View

_MOST_ROWS_A_QUERY = 5
"""Of the rarer class."""


class VotingAttack(ProbingAttack):
    """Written for many trials at once. A run against a single board is a batch of one."""

    @classmethod
    def contends(cls, view: View) -> bool:
        """A vote of k queries is right about sqrt(k / rows) more often than chance, at most."""
        rarer = (
            min(view.prior.mean.mean(), 1 - view.prior.mean.mean()) if not view.prior.rated else 0.5
        )
        return bool(rarer * view.public_rows < _MOST_ROWS_A_QUERY * view.budget.queries)

    @abstractmethod
    def queries(self, boards: BitBoards, rng: np.random.Generator) -> Iterator[tuple[Bits, Floats]]:
        """Spend the budget, giving each query with the errors that it was shown."""

    def keeps(self, shown: Floats, best: Floats) -> Bools:
        """Shirali, section 2.2, step 2: better than chance and than every query so far."""
        return shown < np.minimum(best, 0.5)

    def start(self, view: View) -> Floats | float:
        """What is believed before the vote."""
        return view.linearised.centre

    def votes(self, boards: BitBoards, rng: np.random.Generator) -> Iterator[Bits]:
        """Each trial's majority after each query, in one array that is updated in place.

        Ties go to 0. The first query stands in until one is kept.
        """
        narrowest = np.min_scalar_type(-boards.budget.queries - 1)
        lead = np.zeros((boards.trials, padded(boards.rows)), dtype=narrowest)
        for query, (bits, shown) in enumerate(self.queries(boards, rng)):
            if query == 0:
                majority = bits.copy()
            if boards.budget.opens_account(query):
                best = np.full(boards.trials, np.inf)
            kept = np.flatnonzero(self.keeps(shown, best))
            best = np.minimum(best, shown)
            if len(kept):
                lead[kept] = tally = lead[kept] + (2 * unpack(bits[kept]).view(np.int8) - 1)
                majority[kept] = pack(tally > 0)
            yield majority

    def run(self, view: View, board: Board, rng: np.random.Generator) -> FinalSubmission:
        linear = view.linearised
        *_, majority = self.votes(_OneBoard(board, linear, len(view.rows)), rng)
        side = 2.0 * unpack(majority)[0, : len(view.rows)] - 1
        # The vote is right little more often than chance, and most metrics punish confidence.
        trust = min(0.5 * (board.spent / len(side)) ** 0.5, 0.5)
        belief = self.start(view) + side * trust * float(view.prior.variance.mean()) ** 0.5
        return FinalSubmission(view.predictions(belief))


class _OneBoard:
    """Any board, on any metric, made to look like a batch of one that scores by error."""

    def __init__(self, board: Board, linear: LinearisedMetric, rows: int) -> None:
        self.trials, self.rows, self.budget = 1, rows, board.budget
        self._board, self._linear = board, linear

    def submit(self, bits: Bits) -> Floats:
        linear = self._linear
        self._board.edit(np.arange(self.rows), linear.predictions(unpack(bits)[0, : self.rows]))
        return np.array([0.5 - linear.agreement(self._board.submit()) / self.rows])
