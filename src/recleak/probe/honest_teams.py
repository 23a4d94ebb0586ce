"""How well a board orders honest teams."""

import numpy as np

from recleak.core.arrays import Floats
from recleak.core.seeds import generator
from recleak.leaderboard.mechanisms import Mechanism
from recleak.leaderboard.scoring import HonestScores, State, show_loss
from recleak.probe.contest import Contest

CLOSE = (0.8, 2.4)
"""In tolerances: how far apart two models are that a board should order, and may fail to."""
_TEAMS, _SUBMISSIONS, _DRAWS = 8, 4, 6
_MOST_ERROR = 0.6
"""The deviation of a first model's errors, in log odds. It costs about 0.02 AUC."""


class HonestTeams:
    """Each team starts with errors of its own added to our honest model, and mends them by steps.

    The errors are by row, user and item, as those of real models are.
    """

    def __init__(self, contest: Contest, tolerance: float, *, seed: int) -> None:
        self._contest, self._tolerance, self._seed = contest, tolerance, seed
        rng, prior = generator(seed, "honest teams"), contest.prior
        self._honest = self._terms(prior.mean)
        self._teams = []
        for _ in range(_TEAMS):
            parts = [rng.standard_normal(len(prior.mean))] + [
                rng.standard_normal(len(grouping.variance))[grouping.code]
                for grouping in contest.groupings
                if grouping.name in ("user", "item")
            ]
            error = np.sqrt(rng.dirichlet(np.ones(len(parts)))) @ parts
            sizes = _MOST_ERROR * np.sqrt(np.sort(rng.random(_SUBMISSIONS))[::-1])
            self._teams.append([self._terms(prior.shifted(size * error)) for size in sizes])

    def right_order(self, mechanism: Mechanism) -> float | None:
        """The share of close pairs of submissions shown as their exact public scores stand.

        A tie is not the right order. None if no two are close.
        """
        draws = [self._scores(mechanism, draw) for draw in range(_DRAWS)]
        exact, shown = (
            np.ravel([each[:, None] - each for each in kind]) for kind in zip(*draws, strict=True)
        )
        is_close = (CLOSE[0] * self._tolerance <= exact) & (exact <= CLOSE[1] * self._tolerance)
        return float((shown[is_close] > 0).mean()) if is_close.any() else None

    def _scores(self, mechanism: Mechanism, draw: int) -> tuple[Floats, Floats]:
        """Each submission's exact public loss, and the one that it is shown."""
        metric, rng = self._contest.metric, generator(self._seed, "honest board", draw)
        public = self._contest.parts.public(self._seed, draw)
        answers = self._contest.answers.take(public)[0]
        private = ~public if not public.all() else public

        def scores(terms: Floats) -> HonestScores:
            return HonestScores(
                *(metric.from_mean(terms[part].mean()) for part in (public, private))
            )

        honest, exact, shown = scores(self._honest), [], []
        for team in self._teams:
            state: State = {}
            for terms in team:
                own, scored = scores(terms), terms[public]
                holdout = honest.holdout(metric, own.private)
                loss, state = show_loss(
                    mechanism, metric, answers, scored.mean(), scored, state, rng, holdout
                )
                exact.append(-metric.sign * own.public)
                shown.append(loss)
        return np.array(exact), np.array(shown)

    def _terms(self, predictions: Floats) -> Floats:
        """On all rows at once. Under AUC, their mean over a part is its score to first order."""
        return self._contest.metric.terms(self._contest.answers, predictions)
