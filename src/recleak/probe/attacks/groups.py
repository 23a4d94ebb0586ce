"""Learn the effects that groups of rows share, which carry over to the private rows."""

from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np
from scipy import sparse
from scipy.sparse.linalg import LinearOperator, cg

from recleak.core.arrays import Floats, Ints
from recleak.probe.attacks.base import ProbingAttack
from recleak.probe.attacks.group_index import GroupIndex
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
    """For each group, how its perturbation should change the sum of the terms."""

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
    """Shift one group's predictions at a time. The score tells how wrong the model is on it.

    It learns which groupings matter as it goes, and spends its queries on their largest and least
    known groups.
    """

    name = "groups"
    takes_lists = True
    generalises = True

    members: GroupIndex
    start: Floats
    perturbations: tuple[Perturbation, Perturbation]

    @classmethod
    def obstacle(cls, view: View) -> str | None:
        if view.disclosure.margin is not None:
            return "a Ladder doesn't answer every query"
        if not view.metric.ranks_only and running_score_for(view.metric) is RunningScore:
            return "it needs a metric of ranks, or a mean over rows"
        return None if view.groupings else "the rows fall into no groups"

    @classmethod
    def prepare(cls, view: View, *, seed: int) -> Self:
        start, down, up = (Perturbation.of(view, shift) for shift in (0.0, -_SHIFT, _SHIFT))
        return cls(GroupIndex.of(view.groupings), start.predictions, (down, up))

    def run(self, view: View, board: Board, rng: np.random.Generator) -> FinalSubmission:
        members, prior = self.members, view.prior
        board.edit(np.arange(len(self.start)), self.start)
        first = board.submit()
        forecast = self._forecast(view, view.rounding_error(first), rng)
        (stake,) = members.totals(view.at_stake * prior.slope**2 / prior.variance)
        residual, waiting = np.full(len(stake), np.nan), stake * forecast.signal != 0
        stage = -(-board.left // _STAGES)
        while board.left and waiting.any():
            variance = self._variances(forecast, residual, forecast.noise, power=1)
            spread = variance * forecast.signal**2
            value = waiting * stake * variance * spread / (spread + forecast.noise)
            for group in np.argsort(-value)[: min(stage, board.left, waiting.sum())]:
                rows = members.rows(group)
                board.edit(rows, self.perturbations[forecast.way[group]].predictions[rows])
                change = view.term_sum(board.submit()) - view.term_sum(first)
                board.edit(rows, self.start[rows])
                residual[group], waiting[group] = change - forecast.expected[group], False
        if np.isnan(residual).all():
            return FinalSubmission(prior.mean)
        shift = self._shift(view, forecast, residual)
        # The estimate is linear, so in log odds it would overshoot on a rare class.
        moves = prior.shifted(shift) - prior.mean, shift * prior.slope
        return FinalSubmission(prior.mean + np.where(np.abs(moves[0]) < np.abs(moves[1]), *moves))

    def _forecast(self, view: View, rounding: float, rng: np.random.Generator) -> _Forecast:
        """Each group is shifted the way that shows more of it, or either way if both do."""
        prior = view.prior
        # Under ranks, rows of one group that pass each other cancel.
        visible = 1 - view.metric.ranks_only * self.members.sizes / len(self.start)
        skew = 0 if prior.rated else np.maximum(1 - 6 * prior.variance, 0)

        def sums(change: Perturbation) -> Floats:
            noise = change.noise + (1 - view.scored) * change.expected**2
            fourth = skew * change.weight**2 * change.noise
            lines = change.weight * prior.slope, change.expected, noise, fourth
            return np.asarray(
                visible * self.members.totals(*(line * view.scored for line in lines))
            )

        ways = np.array([sums(change) for change in self.perturbations])
        ways[:, 2] += rounding**2 + 1e-12
        way = np.argmax(ways[:, 0] ** 2 / ways[:, 2] * rng.uniform(1, 2, (2, len(visible))), axis=0)
        signal, expected, noise, fourth = np.where(way, ways[1], ways[0])
        return _Forecast(way, visible, signal, expected, noise, 2 / (2 + fourth / noise**2))

    def _variances(
        self, forecast: _Forecast, residual: Floats, noise: Floats, power: float
    ) -> Floats:
        """The first guesses, each grouping's scaled as the answers so far suggest.

        The scale is a power mean of its posterior, so a higher power is more hopeful.
        """
        answered = np.flatnonzero(~np.isnan(residual))
        guess, grouping = self.members.variance, self.members.grouping
        total = (guess * forecast.signal**2)[answered, None] * _SCALES + noise[answered, None]
        misfit = (np.log(total) + residual[answered, None] ** 2 / total) / 2
        belongs = grouping[answered] == np.arange(grouping[-1] + 1)[:, None]
        fit = -((np.log(_SCALES) / _SCALE_DOUBT) ** 2) / 2
        fit = fit - (belongs * forecast.credit[answered]) @ misfit
        weight = np.exp(fit - fit.max(axis=1, keepdims=True))
        scales = (weight @ _SCALES**power / weight.sum(axis=1)) ** (1 / power)
        return np.asarray(guess * scales[grouping])

    def _shift(self, view: View, forecast: _Forecast, residual: Floats) -> Floats:
        """The posterior mean of each row's effects. Groups overlap, so they are solved together."""
        answered = np.flatnonzero(~np.isnan(residual))
        response, own = self._responses(view, forecast, answered)
        # `power` would sort the cells first.
        squares = sparse.csr_array(
            (response.data**2, response.indices, response.indptr), response.shape
        )
        variance, noise = self.members.variance, forecast.noise[answered]
        for _ in range(_REFITS):
            others = -(forecast.signal**2) * variance
            others[answered] += squares @ variance
            variance = self._variances(
                forecast, residual, forecast.noise + others.clip(0), power=0.1
            )
        rest, transposed = np.maximum(noise - own.diagonal(), noise / 20), response.T

        def covariance(weight: Floats) -> Floats:
            shared = response @ (variance * (transposed @ weight))
            return np.asarray(shared + own @ weight + rest * weight)

        operator = LinearOperator((len(answered), len(answered)), covariance, dtype=float)
        scaling = sparse.diags_array(1 / (squares @ variance + noise))
        weight = cg(operator, residual[answered], maxiter=_SOLVER_STEPS, M=scaling)[0]
        return self.members.by_row(variance * (transposed @ weight))

    def _responses(
        self, view: View, forecast: _Forecast, answered: Ints
    ) -> tuple[sparse.csr_array, sparse.csr_array]:
        """How each answer moves with each effect, and the answers' covariance from their rows."""
        weights, prior = [change.weight for change in self.perturbations], view.prior
        factors = view.scored * np.array(
            [prior.slope, *(prior.variance * each for each in weights)]
        )
        values = np.empty((2, len(self.start), 3))
        for way, weight in enumerate(weights):
            values[way] = (weight * factors).T
        response, down, up = self.members.overlaps(answered, forecast.way[answered], values)
        visible, other = np.repeat(forecast.visible[answered], np.diff(up.indptr)), up.indices
        response.data = response.data * visible
        own = np.where(forecast.way[other], up.data, down.data)
        up.data = own * visible * forecast.visible[other]
        return response, up[:, answered]
