"""One run of the Bayesian attack: rounds of queries, each round about one pool of rows."""

import math

import numpy as np
from scipy import sparse

from recleak.core.arrays import Floats, Ints
from recleak.probe.attacks.bayes.deliberate_errors import DeliberateErrors
from recleak.probe.attacks.bayes.observation import ObservationModel
from recleak.probe.attacks.bayes.plan import Plan, make_plan
from recleak.probe.attacks.bayes.posterior import JointPosterior, Marginals, Normal, Observation
from recleak.probe.attacks.bayes.query import Query
from recleak.probe.attacks.shared_effects import OWN_SHARE
from recleak.probe.boards import Board
from recleak.probe.linearised import LinearisedMetric
from recleak.probe.view import View

# Changing the errors adds noise, so a gap of fewer deviations is closed within the query.
_WORTH_A_TRIM = 0.7
# With no errors to mend, a query may be so bold that its forecast is this many deviations low.
_LONG_SHOT = -1.0
# In deviations. It lets the variance decide among rows whose centred labels are all near zero.
_LEAST_CERTAINTY = 0.05


class BayesRun:
    """Holds the draft, as a side for each row. `order` runs from the least certain row."""

    def __init__(
        self,
        view: View,
        linear: LinearisedMetric,
        board: Board,
        rng: np.random.Generator,
        effects: sparse.csr_array,
        order: Ints,
        plan: Plan | None = None,
    ) -> None:
        self._rules, self._linear, self._board, self._rng = view.disclosure, linear, board, rng
        centred, variance, count = linear.mean.copy(), linear.variance.copy(), effects.shape[1]
        typical = order[: len(order) // 4 + 1 if plan is None else plan.targets]
        self._typical_variance = float(variance[typical].mean())
        self._plan = plan or make_plan(
            view, linear, np.abs(centred[order]), self._typical_variance, shared=count > 0
        )
        self._targets, confident = np.split(order, [self._plan.targets])
        self._errors = DeliberateErrors(confident[::-1], centred, variance)
        self._model = ObservationModel(view.disclosure, self._linear)

        self._side = 2.0 * (centred > 0) - 1
        board.edit(np.arange(len(centred)), linear.predictions(self._side))
        self._draft: Normal | None = None
        self._leader, self._leader_wrong = self._side.copy(), 0
        self._differences_outside_pool = 0

        if count and not view.prior.trained:
            variance = variance - (1 - OWN_SHARE) * view.prior.variance
        self._target_variance = variance[self._targets]
        self._marginals = Marginals(centred, variance, effects, np.zeros(count), np.ones(count))

    def play(self) -> Marginals:
        while self._board.left:
            self._play_round()
        return self._marginals

    def _play_round(self) -> None:
        queries = min(self._plan.queries, self._board.left)
        centred = self._marginals.centred()
        # A private row's centred label settles at zero, but so does its variance.
        unknown = self._marginals.own_variance[self._targets] / self._target_variance
        certainty = np.abs(centred[self._targets]) + _LEAST_CERTAINTY * self._typical_variance**0.5
        ranked = np.argpartition(certainty / unknown, self._plan.pool - 1)
        rows, resting = np.split(self._targets[ranked], [self._plan.pool])
        rows.sort()
        if self._rules.paired:
            self._differences_outside_pool = int((self._side != self._leader)[resting].sum())
        pool = self._open_pool(rows, centred, queries)
        for _ in range(queries):
            self._draft = self._ask(pool)
        pool.close()

    def _open_pool(self, rows: Ints, centred: Floats, queries: int) -> JointPosterior:
        """Start a joint belief on these rows that keeps what is known of the draft's agreement."""
        expected = float(self._side @ centred) if self._draft is None else self._draft.mean
        inside = self._side[rows] @ centred[rows] - self._errors.wrong_share @ self._errors.cost
        outside = expected - float(inside)
        # Allow for chance, an honest model that is off, and a level that the prior only guesses.
        doubt = (len(centred) - len(rows)) * self._typical_variance + (0.1 * outside) ** 2
        if self._linear.metric.target != "like":
            doubt += (0.3 * self._linear.agreement(0)) ** 2
        pool = JointPosterior(
            self._marginals, self._errors, rows, Normal(outside, doubt), queries=queries + 1
        )
        if self._draft is not None:
            pool.forecast(self._side[rows])
            pool.observe(Observation(expected, expected, self._draft.variance))
        return pool

    def _ask(self, pool: JointPosterior) -> Normal:
        """Submit one query, and return what is then believed of its agreement."""
        budget, spent = self._board.budget, self._board.spent
        if budget.opens_account(spent):
            self._model.shown = math.inf
        query = Query(pool)
        query.pose(self._block_size(pool, query), self._rng)
        left = min(budget.per_account - spent % budget.per_account, self._board.left)
        forecast = self._steer(pool, query, left)
        self._flip(pool.rows.compress(query.side != self._side[pool.rows]))

        before, shown = self._model.shown, self._board.submit()
        belief = pool.observe(self._model.hear(shown, forecast, self._spread(pool, query)))
        if self._rules.paired and shown < before:
            self._leader[:] = self._side
            self._leader_wrong, self._differences_outside_pool = self._errors.wrong, 0
        return belief

    def _steer(self, pool: JointPosterior, query: Query, queries: int) -> Normal:
        """Bring the forecast to where the answer teaches most, and return it."""
        forecast = pool.forecast(query.side)
        spread, reserve = self._spread(pool, query), self._errors.reserve
        gap = self._model.aim(forecast, spread, reserve=reserve, queries=queries) - forecast.mean
        if abs(gap) > _WORTH_A_TRIM * forecast.deviation:
            flipped, blur = self._errors.trim(gap)
            if not len(flipped):
                return forecast
            self._flip(flipped)
            return pool.forecast_after_trim(blur)
        return pool.forecast(query.side) if query.tilt(gap) else forecast

    def _block_size(self, pool: JointPosterior, query: Query) -> int:
        """With no errors to mend, only the size of the query sets the odds of passing a bar."""
        if self._rules.margin is None or self._errors.wrong:
            return self._plan.block
        if not self._model.gated:
            return self._plan.block if len(self._errors.rows) else self._plan.pool
        forecast = pool.forecast(query.side)
        squares = 2 * self._typical_variance * np.arange(1, self._plan.pool + 1)
        bar = self._model.bar(np.sqrt(self._spread(pool, query) ** 2 + squares))
        deviation = np.sqrt(forecast.variance + squares + self._model.noise(forecast.mean))
        odds = (forecast.mean - query.costs() - bar) / deviation
        return int(np.flatnonzero(odds >= min(odds.max(), _LONG_SHOT))[-1]) + 1

    def _spread(self, pool: JointPosterior, query: Query) -> float:
        """The standard error of the difference between the query and the leader."""
        if not self._rules.paired:
            return 0.0
        inside = np.count_nonzero(query.side != self._leader[pool.rows])
        squares = 4 * self._typical_variance * (inside + self._differences_outside_pool)
        return math.sqrt(squares + self._errors.squares_since(self._leader_wrong))

    def _flip(self, rows: Ints) -> None:
        self._side[rows] = side = -self._side[rows]
        self._board.edit(rows, self._linear.predictions(side))
