"""One run of the Bayesian attack: rounds of questions, each round about one pool of rows."""

import math

import numpy as np
from scipy import sparse

from recleak.core.arrays import Floats, Ints
from recleak.probe.attacks.bayes.ballast import Ballast
from recleak.probe.attacks.bayes.belief import Beliefs, Evidence, Normal, Pool
from recleak.probe.attacks.bayes.dialogue import Dialogue
from recleak.probe.attacks.bayes.plan import make_plan
from recleak.probe.attacks.bayes.question import Question
from recleak.probe.attacks.effects import OWN_SHARE
from recleak.probe.attacks.sides import Sides
from recleak.probe.boards import Board
from recleak.probe.view import View

# Trimming the ballast adds noise, so a gap of fewer deviations is closed within the question.
_WORTH_A_TRIM = 0.7
# With no ballast, a question may be so bold that its forecast is this many deviations too low.
_LONG_SHOT = -1.0


class Inquiry:
    """Holds the draft, as a side for each row. `order` runs from the least certain row."""

    def __init__(
        self,
        view: View,
        board: Board,
        rng: np.random.Generator,
        *,
        effects: sparse.csr_array,
        order: Ints,
    ) -> None:
        self._rules, self._board, self._rng = view.disclosure, board, rng
        self._sides = Sides.of(view)
        lean, variance = self._sides.leans(view)
        self._typical_variance = float(variance[order[: len(order) // 4 + 1]].mean())
        self._plan = make_plan(view, self._sides, np.abs(lean[order]), self._typical_variance)
        self._targets, confident = np.split(order, [self._plan.targets])
        self._ballast = Ballast(confident[::-1], lean, variance)
        self._dialogue = Dialogue(view.disclosure, self._sides)

        self._side = np.empty(len(lean))
        self._set(np.arange(len(lean)), np.where(lean > 0, 1.0, -1.0))
        self._draft: Normal | None = None
        self._leader, self._leader_load = self._side.copy(), 0
        self._differences_outside_pool = 0

        count = effects.shape[1]
        if count:
            variance = variance - (1 - OWN_SHARE) * view.prior.variance
        self._beliefs = Beliefs(lean, variance, effects, np.zeros(count), np.ones(count))

    def expected_labels(self) -> Floats:
        return self._sides.centre + self._beliefs.lean()

    def play_round(self) -> None:
        queries = min(self._plan.queries, self._board.left)
        lean = self._beliefs.lean()
        ranked = np.argpartition(np.abs(lean[self._targets]), self._plan.pool - 1)
        rows, resting = np.split(self._targets[ranked], [self._plan.pool])
        self._differences_outside_pool = int((self._side[resting] != self._leader[resting]).sum())
        pool = self._open_pool(rows, lean, queries)
        for _ in range(queries):
            self._ask(pool)
        self._draft = pool.latest()
        pool.close()

    def _open_pool(self, rows: Ints, lean: Floats, queries: int) -> Pool:
        """Start a joint belief on these rows that keeps what is known of the draft's agreement."""
        expected = float(self._side @ lean) if self._draft is None else self._draft.mean
        inside = self._side[rows] @ lean[rows] - self._ballast.loaded @ self._ballast.cost
        outside = expected - float(inside)
        # Besides chance, allow for an honest model that is off, and for RMSE's unknown constant.
        doubt = (len(lean) - len(rows)) * self._typical_variance + (0.1 * outside) ** 2
        if self._sides.squared:
            doubt += (0.3 * self._sides.agreement(0)) ** 2
        pool = Pool(self._beliefs, self._ballast, rows, Normal(outside, doubt), queries=queries + 1)
        if self._draft is not None:
            pool.forecast(self._side[rows])
            pool.observe(Evidence(expected, expected, self._draft.variance))
        return pool

    def _ask(self, pool: Pool) -> None:
        budget, spent = self._board.budget, self._board.spent
        if budget.opens_account(spent):
            self._dialogue.open_account()
        question = Question(pool)
        question.pose(self._block_size(pool, question), self._rng)
        left = min(budget.per_account - spent % budget.per_account, self._board.left)
        forecast = self._steer(pool, question, left)
        self._set(pool.rows, question.side)

        before, shown = self._dialogue.shown, self._board.submit()
        pool.observe(self._dialogue.hear(shown, forecast, self._spread(pool, question)))
        if self._rules.paired and shown < before:
            self._leader[self._targets] = self._side[self._targets]
            self._leader_load, self._differences_outside_pool = self._ballast.load, 0

    def _steer(self, pool: Pool, question: Question, queries: int) -> Normal:
        """Bring the forecast to where the answer teaches most, and return it."""
        forecast = pool.forecast(question.side)
        spread, reserve = self._spread(pool, question), self._ballast.carried
        gap = self._dialogue.aim(forecast, spread, reserve=reserve, queries=queries) - forecast.mean
        if abs(gap) > _WORTH_A_TRIM * forecast.deviation:
            flipped, blur = self._ballast.trim(gap)
            self._set(flipped, -self._side[flipped])
            pool.blur(blur)
            return pool.forecast(question.side) if len(flipped) else forecast
        return pool.forecast(question.side) if question.tilt(gap) else forecast

    def _block_size(self, pool: Pool, question: Question) -> int:
        """With no ballast to drop, only the size of the question sets the odds of passing a bar."""
        if self._rules.margin is None or self._ballast.load:
            return self._plan.block
        if not self._dialogue.gated:
            return self._plan.block if len(self._ballast.rows) else self._plan.pool
        forecast = pool.forecast(question.side)
        squares = 2 * self._typical_variance * np.arange(1, self._plan.pool + 1)
        bar = self._dialogue.bar(np.sqrt(self._spread(pool, question) ** 2 + squares))
        deviation = np.sqrt(forecast.variance + squares + self._dialogue.noise(forecast.mean))
        odds = (forecast.mean - question.costs() - bar) / deviation
        return int(np.flatnonzero(odds >= min(odds.max(), _LONG_SHOT))[-1]) + 1

    def _spread(self, pool: Pool, question: Question) -> float:
        """The standard error of the difference between the question and the leader."""
        if not self._rules.paired:
            return 0.0
        inside = np.count_nonzero(question.side != self._leader[pool.rows])
        squares = 4 * self._typical_variance * (inside + self._differences_outside_pool)
        return math.sqrt(squares + self._ballast.squares_since(self._leader_load))

    def _set(self, rows: Ints, side: Floats) -> None:
        self._side[rows] = side
        self._board.edit(rows, self._sides.predictions(side))
