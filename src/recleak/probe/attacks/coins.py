"""Exact decoding by coin weighing."""

from collections.abc import Iterator

import numpy as np

from recleak.core.arrays import Floats, Ints
from recleak.probe.attacks.exact import Deduction, ExactAttack
from recleak.probe.attacks.sides import Sides
from recleak.probe.attacks.weighing import Weighings
from recleak.probe.boards import Board
from recleak.probe.view import View


class Coins(ExactAttack):
    """Where a score gives the exact count of errors, each query weighs a subset of the labels.

    It knows how many rows are public. With all of them public, 253 queries give 1,000 labels.
    """

    name = "coins"
    summary = "exact decoding of error counts, as in coin weighing"

    @classmethod
    def obstacle(cls, view: View) -> str | None:
        if view.metric not in ("error", "logloss"):
            return "it needs error or log loss"
        return blurred(view, one_row=Sides.of(view).slope / view.public_rows)

    def deduce(self, view: View, board: Board, wanted: Ints) -> Deduction:
        sides = Sides.of(view)
        board.edit(wanted, np.full(len(wanted), sides.low))
        likes = self._errors(view, sides, board.submit())
        some_private = view.public_share < 1
        labels = view.prior.mean.copy()
        read = np.zeros(len(wanted), dtype=bool)
        sound = True
        for rows, plan, losses in weigh(board, sides, wanted, bits=2 if some_private else 1):
            # A raised row mends an error if it is a like and makes one if not: it weighs 2 or 0.
            # A private row weighs 1.
            weights = likes - self._errors(view, sides, losses) + plan.on_scale.sum(axis=1)
            coins, explained = plan.decode(weights if some_private else weights // 2)
            labels[rows], read[rows] = coins > 0, (coins != 1 if some_private else True)
            sound &= explained
        return Deduction(np.flatnonzero(read), labels[read], sound)

    @staticmethod
    def _errors(view: View, sides: Sides, losses: Floats | float) -> Ints:
        return np.asarray(np.rint(losses / sides.slope * view.public_rows), dtype=np.int64)


def blurred(view: View, *, one_row: float) -> str | None:
    """Why the scores don't resolve a change of `one_row`, if they don't."""
    if view.disclosure.margin is not None:
        return "a Ladder doesn't answer every query"
    if view.disclosure.noise or view.disclosure.grid > one_row * (1 + 1e-9):
        return "the scores are too coarse to count single rows"
    return None


def weigh(
    board: Board, sides: Sides, wanted: Ints, *, bits: int
) -> Iterator[tuple[Ints, Weighings, Floats]]:
    """Raise subsets of rows in a draft that is all low, and give the losses that they score."""
    while board.left and len(wanted):
        plan = Weighings.plan(coins=len(wanted), most=board.left, bits=bits)
        rows, wanted = np.split(wanted, [len(plan.owner)])
        losses = []
        for raised in plan.on_scale:
            board.edit(rows, sides.predictions(raised))
            losses.append(board.submit())
        board.edit(rows, np.full(len(rows), sides.low))
        yield rows, plan, np.array(losses)
