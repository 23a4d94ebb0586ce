"""The small-step climb against Ladders."""

from collections.abc import Iterator

import numpy as np

from recleak.core.arrays import Ints
from recleak.probe.attacks.base import Attack
from recleak.probe.attacks.sides import Sides, final_predictions, least_certain_first
from recleak.probe.boards import Board
from recleak.probe.view import Guess, View

_FAINT = 1e-3


class Climb(Attack):
    """Flip one block of the leading submission at a time, and keep the flip if the score moves.

    The parameter-free Ladder asks little of a submission that resembles the leader, so a fixed
    share of the blocks gets through. It knows how many rows are public.
    """

    name = "climb"
    summary = "small changes to the leading submission, kept when the score moves"

    @classmethod
    def obstacle(cls, view: View) -> str | None:
        return "it needs a Ladder" if view.disclosure.margin is None else None

    @classmethod
    def contends(cls, view: View) -> bool:
        """With an honest model to steer by, the Bayesian attack passes far more often."""
        return not view.prior.trained

    def run(self, view: View, board: Board, rng: np.random.Generator) -> Guess:
        sides = Sides.of(view)
        lean, variance = sides.leans(view)
        side = np.where(lean > 0, 1.0, -1.0)
        order = least_certain_first(view, lean)
        blocks = _blocks(order, _block_size(view, sides, float(variance.mean())), rng)
        board.edit(order, sides.predictions(side[order]))
        while board.left:
            if board.budget.opens_account(board.spent):
                leading = board.submit()
                continue
            block = next(blocks)
            board.edit(block, sides.predictions(-side[block]))
            shown = board.submit()
            if shown < leading:
                side[block] *= -1
                gained = (sides.agreement(shown) - sides.agreement(leading)) / 2
                lean[block] += side[block] * (gained - side[block] @ lean[block]) / len(block)
                leading = shown
            else:
                board.edit(block, sides.predictions(side[block]))
        lean = side * np.maximum(side * lean, _FAINT)
        return Guess(final_predictions(view, sides.centre + lean))


def _block_size(view: View, sides: Sides, variance: float) -> int:
    """Enough rows for a flip to clear the margin by luck, and to reach every row in the budget."""
    margin = sides.width(view.disclosure.margin or 0.0, near=0)
    spread_out = min(len(view.rows) / view.budget.queries, 14 / view.public_share)
    size = max(margin**2 / (4 * variance), spread_out, 2 / view.public_share)
    # An odd block ties with the parameter-free threshold more often, and ties are refused.
    return max(min(2 * round(size / 2), len(view.rows) // 2), 1)


def _blocks(order: Ints, size: int, rng: np.random.Generator) -> Iterator[Ints]:
    while True:
        for start in range(0, len(order) - size + 1, size):
            yield order[start : start + size]
        order = rng.permutation(order)
