"""One leaderboard, as an attack sees it, and its simulation."""

import math
from abc import ABC, abstractmethod

import numpy as np

from recleak.core.arrays import Floats, Ints
from recleak.leaderboard.description import Budget
from recleak.leaderboard.mechanisms import Disclosure, Mechanism
from recleak.leaderboard.scoring import State, show_loss
from recleak.probe.running_scores import RunningScore


class Board(ABC):
    """A draft submission that an attack edits and submits."""

    def __init__(self, budget: Budget, rules: Disclosure | None = None) -> None:
        self.budget = budget
        self._cut_off = rules.grid / 2 if rules and rules.truncates else 0.0
        self.spent = 0

    @property
    def left(self) -> int:
        return self.budget.queries - self.spent

    @abstractmethod
    def edit(self, rows: Ints, predictions: Floats) -> None:
        """Change these distinct rows of the draft. An attack's first edit sets every row."""

    def submit(self) -> float:
        """Spend a query on the draft. The answer is a loss: for AUC, minus the score."""
        if not self.left:
            raise RuntimeError("the attack has overspent its budget")
        shown = self._show()
        self.spent += 1
        # The middle of the values that truncate to this, as a rounded score is of its own.
        return shown + math.copysign(self._cut_off, shown)

    @abstractmethod
    def _show(self) -> float: ...


class SimulatedBoard(Board):
    """Answers as the scorer would. `place` is each row's place in `running`, or -1 if private."""

    def __init__(
        self,
        mechanism: Mechanism,
        running: RunningScore,
        place: Ints,
        budget: Budget,
        rng: np.random.Generator,
    ) -> None:
        rules = mechanism.disclosure(len(running.answers))
        super().__init__(budget, rules)
        self._mechanism, self._running, self._place, self._rng = mechanism, running, place, rng
        self._paired = rules.paired
        self._state: State = {}

    def edit(self, rows: Ints, predictions: Floats) -> None:
        place = self._place[rows]
        scored = (place >= 0).nonzero()[0]
        self._running.edit(place[scored], predictions[scored])

    def _show(self) -> float:
        running, state = (
            self._running,
            None if self.budget.opens_account(self.spent) else self._state,
        )
        terms = running.terms() if self._paired else np.empty(0)
        shown, self._state = show_loss(
            self._mechanism,
            running.metric,
            running.answers,
            running.mean(),
            terms,
            state,
            self._rng,
        )
        return shown
