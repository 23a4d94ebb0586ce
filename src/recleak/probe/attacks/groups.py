"""Learn the effects that groups of rows share, which carry over to the private rows."""

from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np
from scipy import sparse
from scipy.sparse.linalg import LinearOperator, cg

from recleak.core.arrays import Floats, Ints
from recleak.probe.attacks.base import ProbingAttack
from recleak.probe.attacks.perturbation import Perturbation
from recleak.probe.boards import Board
from recleak.probe.running_scores import RunningScore, running_score_for
from recleak.probe.view import FinalSubmission, View

_SHIFT = 1.0
"""In log odds: large enough to show in a rounded score, and small enough to stay nearly linear."""
_STAGES = 24
_SCALES = np.exp(np.linspace(-5, 5, 41))
_SCALE_DOUBT = 1.5
"""How far the first guess of a grouping's variance may be off, as a deviation of its logarithm."""
_REFITS, _SOLVER_STEPS = 4, 40


class _Forecast(NamedTuple):
    """For each group, how its nudge should change the sum of the terms."""

    way: Ints
    visible: Floats
    signal: Floats
    """The change for each unit of the group's effect."""
    expected: Floats
    noise: Floats
    """The mean and variance of the change, if there is no effect."""
    credit: Floats
    """How much its size says of a variance: little, where it rests on one rare label."""


@dataclass(frozen=True, eq=False)
class Groups(ProbingAttack):
    """Nudge one group's predictions at a time. The score tells how wrong the model is on it.

    It learns which groupings matter as it goes, and spends its queries on their largest and least
    known groups.
    """

    name = "groups"
    summary = "nudges to one user's, item's or other group's rows at a time"
    takes_lists = True
    generalises = True

    members: sparse.csr_array
    """A line for each group of every grouping, and a column for each row."""
    kind: Ints
    """Each group's grouping."""
    guess: Floats
    """The variance of each group's effect, before any answer."""
    start: Floats
    nudges: tuple[Perturbation, Perturbation]

    @classmethod
    def obstacle(cls, view: View) -> str | None:
        if view.disclosure.margin is not None:
            return "a Ladder doesn't answer every query"
        if not view.metric.ranks_only and running_score_for(view.metric) is RunningScore:
            return "it needs a metric of ranks, or a mean over rows"
        return None if view.groupings else "the rows fall into no groups"

    @classmethod
    def prepare(cls, view: View, *, seed: int) -> Self:
        sizes = [len(grouping.variance) for grouping in view.groupings]
        start, *nudges = (Perturbation.of(view, shift) for shift in (0.0, -_SHIFT, _SHIFT))
        kind = np.repeat(np.arange(len(sizes)), sizes)
        guess = np.concatenate([grouping.variance for grouping in view.groupings])
        return cls(view.members(), kind, guess, start.predictions, (nudges[0], nudges[1]))

    def run(self, view: View, board: Board, rng: np.random.Generator) -> FinalSubmission:
        members, prior = self.members, view.prior
        board.edit(np.arange(len(self.start)), self.start)
        first = board.submit()
        forecast = self._forecast(view, view.rounding_error(first), rng)
        stake = members @ (view.at_stake * prior.slope**2 / prior.variance)
        surprise, waiting = np.full(len(stake), np.nan), stake * forecast.signal != 0
        stage = -(-board.left // _STAGES)
        while board.left and waiting.any():
            variance = self._variances(forecast, surprise, forecast.noise, power=1)
            spread = variance * forecast.signal**2
            value = waiting * stake * variance * spread / (spread + forecast.noise)
            for group in np.argsort(-value)[: min(stage, board.left, waiting.sum())]:
                rows = members.indices[members.indptr[group] : members.indptr[group + 1]]
                board.edit(rows, self.nudges[forecast.way[group]].predictions[rows])
                change = view.term_sum(board.submit()) - view.term_sum(first)
                board.edit(rows, self.start[rows])
                surprise[group], waiting[group] = change - forecast.expected[group], False
        if np.isnan(surprise).all():
            return FinalSubmission(prior.mean)
        shift = self._shift(view, forecast, surprise)
        # The estimate is linear, so in log odds it would overshoot on a rare class.
        moves = prior.shifted(shift) - prior.mean, shift * prior.slope
        return FinalSubmission(prior.mean + np.where(np.abs(moves[0]) < np.abs(moves[1]), *moves))

    def _forecast(self, view: View, rounding: float, rng: np.random.Generator) -> _Forecast:
        """Each group is nudged the way that shows more of it, or either way if both do."""
        prior = view.prior
        # Under ranks, rows of one group that pass each other cancel.
        visible = 1 - view.metric.ranks_only * np.diff(self.members.indptr) / len(self.start)
        skew = 0 if prior.rated else np.maximum(1 - 6 * prior.variance, 0)

        def sums(nudge: Perturbation) -> Floats:
            noise = nudge.noise + (1 - view.scored) * nudge.expected**2
            fourth = skew * nudge.weight**2 * nudge.noise
            lines = np.column_stack([nudge.weight * prior.slope, nudge.expected, noise, fourth])
            return np.asarray(
                visible * (self.members @ (lines * np.reshape(view.scored, (-1, 1)))).T
            )

        ways = np.array([sums(nudge) for nudge in self.nudges])
        ways[:, 2] += rounding**2 + 1e-12
        way = np.argmax(ways[:, 0] ** 2 / ways[:, 2] * rng.uniform(1, 2, (2, len(visible))), axis=0)
        signal, expected, noise, fourth = np.where(way, ways[1], ways[0])
        return _Forecast(way, visible, signal, expected, noise, 2 / (2 + fourth / noise**2))

    def _variances(
        self, forecast: _Forecast, surprise: Floats, noise: Floats, power: float
    ) -> Floats:
        """The first guesses, each grouping's scaled as the answers so far suggest.

        The scale is a power mean of its posterior, so a higher power is more hopeful.
        """
        told = np.flatnonzero(~np.isnan(surprise))
        total = (self.guess * forecast.signal**2)[told, None] * _SCALES + noise[told, None]
        misfit = (np.log(total) + surprise[told, None] ** 2 / total) / 2
        fit = np.tile(-((np.log(_SCALES) / _SCALE_DOUBT) ** 2) / 2, (self.kind[-1] + 1, 1))
        np.subtract.at(fit, self.kind[told], forecast.credit[told, None] * misfit)
        weight = np.exp(fit - fit.max(axis=1, keepdims=True))
        scales = (weight @ _SCALES**power / weight.sum(axis=1)) ** (1 / power)
        return np.asarray(self.guess * scales[self.kind])

    def _shift(self, view: View, forecast: _Forecast, surprise: Floats) -> Floats:
        """The posterior mean of each row's effects. Groups overlap, so they are solved together."""
        told = np.flatnonzero(~np.isnan(surprise))
        asked = self.members[told]
        group = np.repeat(told, np.diff(asked.indptr))
        weights = np.array([nudge.weight for nudge in self.nudges])
        asked.data = weights[forecast.way[group], asked.indices] * forecast.visible[group]
        response = asked.multiply(view.scored * view.prior.slope).tocsr() @ self.members.T
        squares, variance, noise = response.power(2), self.guess, forecast.noise[told]
        for _ in range(_REFITS):
            others = -(forecast.signal**2) * variance
            others[told] += squares @ variance
            variance = self._variances(
                forecast, surprise, forecast.noise + others.clip(0), power=0.1
            )
        own = asked.multiply(np.sqrt(view.scored * view.prior.variance)).tocsr()
        rest = np.maximum(noise - own.power(2).sum(axis=1), noise / 20)

        def covariance(weight: Floats) -> Floats:
            shared = response @ (variance * (response.T @ weight))
            return np.asarray(shared + own @ (own.T @ weight) + rest * weight)

        operator = LinearOperator((len(told), len(told)), covariance, dtype=float)
        scaling = sparse.diags_array(1 / (squares @ variance + noise))
        weight = cg(operator, surprise[told], maxiter=_SOLVER_STEPS, M=scaling)[0]
        return np.asarray((variance * (weight @ response)) @ self.members)
