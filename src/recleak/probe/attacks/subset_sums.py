"""Subset sums through AUC."""

import numpy as np

from recleak.core.arrays import Floats, Ints, Numbers
from recleak.probe.attacks.coins import blurred, weigh
from recleak.probe.attacks.exact import Deduction, ExactAttack
from recleak.probe.attacks.sides import Sides
from recleak.probe.boards import Board
from recleak.probe.view import View

_LIKE_COUNTS_TRIED = 8


class SubsetSums(ExactAttack):
    """Rank a subset above the other rows, and AUC tells how many likes it holds: a weighing.

    With P likes and N dislikes in all, and t likes in a subset of size s,
    AUC = 1/2 + (t / P - (s - t) / N) / 2. P is found as the count that makes every t whole.
    """

    name = "subset-sums"
    summary = "exact decoding of the likes in subsets, which AUC gives away"

    @classmethod
    def obstacle(cls, view: View) -> str | None:
        if view.metric != "auc":
            return "it needs AUC"
        if view.public_share < 1:
            return "it needs to know which rows are public"
        return blurred(view, one_row=2 / view.public_rows)

    def deduce(self, view: View, board: Board, wanted: Ints) -> Deduction:
        sides = Sides.of(view)
        board.edit(wanted, np.full(len(wanted), sides.low))
        batches = list(weigh(board, sides, wanted, bits=1))
        sizes = np.concatenate([plan.on_scale.sum(axis=1) for _, plan, _ in batches])
        aucs = -np.concatenate([losses for _, _, losses in batches])
        readings = []
        for likes in _like_counts(view, sizes, aucs):
            decoded = [
                plan.decode(np.rint(_likes_in(view, likes, plan.on_scale.sum(axis=1), -losses)))
                for _, plan, losses in batches
            ]
            labels = np.concatenate([coins for coins, _ in decoded]).astype(np.float64)
            readings.append((all(explained for _, explained in decoded), labels))
        fitting = [labels for explained, labels in readings if explained]
        if not fitting:
            return Deduction(wanted[:0], np.empty(0), sound=False)
        agreed = all(np.array_equal(labels, fitting[0]) for labels in fitting)
        sound = agreed and len(readings) < _LIKE_COUNTS_TRIED
        return Deduction(wanted[: len(fitting[0])], fitting[0], sound)


def _likes_in(view: View, likes: Numbers, sizes: Numbers, aucs: Numbers) -> Floats:
    rows = view.public_rows
    return np.asarray(likes * ((rows - likes) * (2 * aucs - 1) + sizes) / rows)


def _like_counts(view: View, sizes: Ints, aucs: Floats) -> Ints:
    """The values of P that every score allows, those nearest the prior first."""
    rows = view.public_rows
    likes = np.arange(1, rows)
    for size, auc in zip(sizes, aucs, strict=True):
        count = _likes_in(view, likes, size, auc)
        slack = view.disclosure.grid * likes * (rows - likes) / rows + 1e-7
        likes = likes[np.abs(count - np.rint(count).clip(0, size)) <= slack]
    return likes[np.argsort(np.abs(likes - view.prior.mean.sum()))[:_LIKE_COUNTS_TRIED]]
