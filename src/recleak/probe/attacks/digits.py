"""Digit packing, for the metrics that take real-valued predictions."""

import math
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from scipy.special import expit

from recleak.core.arrays import Floats, Ints
from recleak.metrics import Answers
from recleak.metrics.losses import PROBABILITY_FLOOR, LogLoss, RootMeanSquaredError
from recleak.probe.attacks.exact import Deduction, ExactAttack
from recleak.probe.boards import Board
from recleak.probe.view import View

_WORST_LOG_LOSS = -math.log(PROBABILITY_FLOOR)
# Up to this stake a prediction near zero costs a dislike nothing, at any precision in use.
_ONE_SIDED_STAKE = _WORST_LOG_LOSS - 10
_NOISE_ALLOWANCE = 3.0
"""In standard deviations."""
_FLOAT_ERROR = 1e-11


@dataclass(frozen=True)
class DigitEncoding:
    """A way to move one row's prediction so that the total loss falls by stake * label index.

    The fall may be shifted by a constant, as long as one label then looks like a private row.
    """

    move: Callable[[Floats], tuple[Floats, Floats]]
    """From stakes to the predictions before and after."""
    labels: Floats
    """The possible labels, evenly spaced, from that whose loss falls least."""
    most: float
    """The largest stake."""
    blur: float
    """The most that a change in the total loss can be misread by."""
    start_known: bool = False
    """Whether the loss before any move is the same for all labels, which saves a query."""

    def stakes(self, rows: int, queries: int) -> Floats:
        """The stakes of one query's rows: no more of them, and no larger, than need be."""
        least, base = 2.02 * self.blur, len(self.labels)
        if least > self.most:
            return np.empty(0)
        possible = 1 + int(math.log(self.most / least, base))
        count = min(possible, -(-rows // max(queries, 1)))
        room = self.most / (least * base ** (count - 1))
        return np.asarray(least * room**0.5 * float(base) ** np.arange(count))


class Digits(ExactAttack):
    """Stake 1, 2, 4, ... on a few rows, and the score spells out their labels digit by digit.

    It knows how many rows are public. Under log loss each query can only lower the score, so a
    Ladder answers them all.
    """

    name = "digits"

    @classmethod
    def obstacle(cls, view: View) -> str | None:
        if not isinstance(view.metric, LogLoss | RootMeanSquaredError):
            return "it needs log loss or RMSE"
        if view.disclosure.paired or (view.disclosure.margin and view.metric.target == "rating"):
            return "this Ladder would not answer every query"
        encoding = _encoding(view)
        if encoding is None or not len(encoding.stakes(1, 1)):
            return "the scores are too coarse to show a single row"
        return None

    def deduce(self, view: View, board: Board, wanted: Ints) -> Deduction:
        encoding = _encoding(view)
        assert encoding is not None
        queries = board.left - (not encoding.start_known)
        stakes = encoding.stakes(len(wanted), queries)
        rows = wanted[: len(stakes) * queries]
        before, after = encoding.move(np.resize(stakes, len(rows)))
        board.edit(wanted, np.where(encoding.start_known, 0.5, view.prior.mean[wanted]))
        board.edit(rows, before)
        first_label = Answers(np.full(len(rows), encoding.labels[0]))
        least_fall = view.metric.terms(first_label, before) - view.metric.terms(first_label, after)

        total = len(wanted) * math.log(2) if encoding.start_known else _total(view, board.submit())
        readings = 1 if encoding.start_known else 2
        sound = not view.disclosure.noise and readings * _blur(view, total) <= encoding.blur
        index = np.empty(len(rows), dtype=np.int64)
        for start in range(0, len(rows), len(stakes)):
            part = slice(start, start + len(stakes))
            board.edit(rows[part], after[part])
            reading = _total(view, board.submit())
            staked = stakes[: len(rows[part])]
            total -= least_fall[part].sum()
            index[part] = _spell(total - reading, staked, len(encoding.labels))
            total -= index[part] @ staked
            sound &= abs(total - reading) <= 1.01 * encoding.blur
            # An error in the first reading would otherwise be carried through all the others.
            total = total if encoding.start_known else reading
        return Deduction(rows, encoding.labels[index], sound)


def _spell(fall: float, stakes: Floats, base: int) -> list[int]:
    number = min(max(round(fall / float(stakes[0])), 0), base ** len(stakes) - 1)
    return [number // base**place % base for place in range(len(stakes))]


def _total(view: View, loss: float) -> float:
    return view.public_rows * (loss**2 if view.metric.target == "rating" else loss)


def _blur(view: View, total: float) -> float:
    """The most that one reading of a total loss near `total` can be off by."""
    error = max(view.disclosure.grid / 2, _FLOAT_ERROR) + _NOISE_ALLOWANCE * view.disclosure.noise
    stretch = (
        2 * (total / view.public_rows) ** 0.5 + error if view.metric.target == "rating" else 1.0
    )
    return float(view.public_rows * error * stretch)


def _encoding(view: View) -> DigitEncoding | None:
    if view.metric.target == "rating":
        return _rating_encoding(view)
    rules = view.disclosure
    if view.public_share == 1 and rules.margin is None and not rules.noise:
        return DigitEncoding(
            lambda stake: (np.full(len(stake), 0.5), expit(-stake)),
            labels=np.array([1.0, 0.0]),
            most=_WORST_LOG_LOSS,
            blur=_blur(view, 0),
            start_known=True,
        )
    return DigitEncoding(
        lambda stake: (np.full(len(stake), PROBABILITY_FLOOR), PROBABILITY_FLOOR * np.exp(stake)),
        labels=np.array([0.0, 1.0]),
        most=_ONE_SIDED_STAKE,
        blur=2 * _blur(view, 0) + 1e-4,
    )


def _rating_encoding(view: View) -> DigitEncoding | None:
    """Move from just below a pivot to as far above it, off the scale if the metric takes that."""
    lowest, highest = view.prior.levels[[0, -1]]
    gap = float(np.diff(view.prior.levels).min())
    places = (view.prior.levels - lowest) / gap
    if places[-1] > 1000 or not np.allclose(places, places.round()):
        return None
    labels = np.linspace(lowest, highest, round(places[-1]) + 1)
    pivot = (lowest + highest) / 2 if view.public_share == 1 else labels[len(labels) // 2]
    likely = float(np.mean(view.prior.variance + (view.prior.mean - pivot) ** 2))
    # Past this reach, the stakes swell the error as fast as they outgrow its rounding.
    useful = 3 * (view.public_rows * likely / view.budget.queries) ** 0.5
    reach = float(min(pivot - view.metric.bounds[0], view.metric.bounds[1] - pivot, useful))
    return DigitEncoding(
        lambda stake: (pivot - stake / (4 * gap), pivot + stake / (4 * gap)),
        labels=labels,
        most=4 * gap * reach,
        blur=2 * _blur(view, 2 * view.public_rows * likely + 1.5 * view.budget.queries * reach**2),
    )
