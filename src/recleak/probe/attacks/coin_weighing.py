"""Exact decoding by coin weighing, through a count of errors or through AUC."""

from collections.abc import Iterator

import numpy as np

from recleak.core.arrays import Floats, Ints, Numbers
from recleak.metrics.auc import AreaUnderCurve
from recleak.probe.attacks.detecting_matrix import DetectingMatrix
from recleak.probe.attacks.exact import Deduction, ExactAttack
from recleak.probe.boards import Board
from recleak.probe.linearised import LinearisedMetric
from recleak.probe.view import View

_LIKE_COUNTS_TRIED = 8


class CoinWeighing(ExactAttack):
    """Where a score gives the exact count of errors, each query weighs a subset of the labels.

    It knows how many rows are public. With all of them public, 253 queries give 1,000 labels.
    """

    name = "coins"

    @classmethod
    def obstacle(cls, view: View) -> str | None:
        if view.metric.target != "like" or view.metric.ranks_only or view.linearised.centre != 0.5:
            return "it needs a metric that counts errors, as error and log loss can"
        return _too_coarse(view, one_row=view.linearised.slope / view.public_rows)

    def deduce(self, view: View, board: Board, wanted: Ints) -> Deduction:
        linear = view.linearised
        board.edit(wanted, np.full(len(wanted), linear.low))
        start = board.submit()
        some_private = view.public_share < 1
        labels = view.prior.mean.copy()
        read = np.zeros(len(wanted), dtype=bool)
        sound = True
        for rows, plan, losses in _weigh(board, linear, wanted, bits=2 if some_private else 1):
            # A raised row mends an error if it is a like and makes one if not: it weighs 2 or 0.
            # A private row weighs 1.
            mended = np.rint((start - losses) / linear.slope * view.public_rows)
            weights = mended + plan.on_scale.sum(axis=1)
            coins, explained = plan.decode(weights if some_private else weights // 2)
            labels[rows], read[rows] = coins > 0, (coins != 1 if some_private else True)
            sound &= explained
        return Deduction(np.flatnonzero(read), labels[read], sound)


class SubsetSums(ExactAttack):
    """Rank a subset above the other rows, and AUC tells how many likes it holds: a weighing.

    With P likes and N dislikes in all, and t likes in a subset of size s,
    AUC = 1/2 + (t / P - (s - t) / N) / 2. P is found as the count that makes every t whole.
    """

    name = "subset-sums"

    @classmethod
    def obstacle(cls, view: View) -> str | None:
        if not isinstance(view.metric, AreaUnderCurve):
            return "it needs AUC"
        if view.public_share < 1:
            return "it needs to know which rows are public"
        return _too_coarse(view, one_row=2 / view.public_rows)

    def deduce(self, view: View, board: Board, wanted: Ints) -> Deduction:
        linear = view.linearised
        board.edit(wanted, np.full(len(wanted), linear.low))
        batches = list(_weigh(board, linear, wanted, bits=1))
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


def _too_coarse(view: View, *, one_row: float) -> str | None:
    """Why the scores don't resolve a change of `one_row`, if they don't."""
    if view.disclosure.margin is not None:
        return "a Ladder doesn't answer every query"
    if view.disclosure.noise or view.disclosure.grid > one_row * (1 + 1e-9):
        return "the scores are too coarse to count single rows"
    return None


def _weigh(
    board: Board, linear: LinearisedMetric, wanted: Ints, *, bits: int
) -> Iterator[tuple[Ints, DetectingMatrix, Floats]]:
    """Raise subsets of rows in a draft that is all low, and give the losses that they score."""
    while board.left and len(wanted):
        plan = DetectingMatrix.plan(coins=len(wanted), most=board.left, bits=bits)
        rows, wanted = np.split(wanted, [len(plan.owner)])
        losses = []
        for raised in plan.on_scale:
            board.edit(rows, linear.predictions(raised))
            losses.append(board.submit())
        board.edit(rows, np.full(len(rows), linear.low))
        yield rows, plan, np.array(losses)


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
