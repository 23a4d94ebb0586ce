"""The small-step climb."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Self

import numpy as np

from recleak.core.arrays import Ints
from recleak.probe.attacks.base import ProbingAttack
from recleak.probe.boards import Board
from recleak.probe.view import FinalSubmission, View

_FAINT = 1e-3
"""The centred label of a row that no accepted block has said anything about."""


@dataclass(frozen=True, eq=False)
class Climb(ProbingAttack):
    """Flip one block of the leading submission at a time, and keep the flip if the score moves.

    The parameter-free Ladder asks little of a submission that resembles the leader, so a fixed
    share of the blocks gets through. A block holds few items, so on a large test set it learns
    which items are liked, under any mechanism. It knows how many rows are public.
    """

    name = "climb"

    order: Ints

    @classmethod
    def prepare(cls, view: View, *, seed: int) -> Self:
        return cls(view.least_certain_first())

    def run(self, view: View, board: Board, rng: np.random.Generator) -> FinalSubmission:
        linear = view.linearised
        centred = linear.mean.copy()
        side = np.where(centred > 0, 1.0, -1.0)
        blocks = _blocks(self.order, _block_size(view), rng)
        board.edit(np.arange(len(side)), linear.predictions(side))
        while board.left:
            if board.budget.opens_account(board.spent):
                leading = board.submit()
                continue
            block = next(blocks)
            board.edit(block, linear.predictions(-side[block]))
            shown = board.submit()
            if shown < leading:
                side[block] *= -1
                gained = (linear.agreement(shown) - linear.agreement(leading)) / 2
                centred[block] += side[block] * (gained - side[block] @ centred[block]) / len(block)
                leading = shown
            else:
                board.edit(block, linear.predictions(side[block]))
        centred = side * np.maximum(side * centred, _FAINT)
        return FinalSubmission(view.predictions(linear.centre + centred))


def _block_size(view: View) -> int:
    """Enough rows for a flip to clear the margin by luck, and to reach every row in the budget."""
    linear = view.linearised
    variance = float(linear.variance.mean())
    margin = linear.width(view.disclosure.margin or view.disclosure.grid, near=0)
    public = view.public_rows / view.budget.queries
    # The parameter-free threshold is the root of the size. It refuses ties, which makes odd
    # sizes, and sizes between 2 and 8, poor value.
    public = 2 if public < 6 else max(2 * round(public / 2), 8)
    size = round(max(margin**2 / (4 * variance), public / view.public_share))
    return max(min(size, len(view.rows) // 2), 1)


def _blocks(order: Ints, size: int, rng: np.random.Generator) -> Iterator[Ints]:
    while True:
        for start in range(0, len(order) - size + 1, size):
            yield order[start : start + size]
        order = rng.permutation(order)
