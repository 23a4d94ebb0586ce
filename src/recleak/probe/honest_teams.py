"""How well a board orders honest teams."""

import numpy as np

from recleak.core.arrays import Floats
from recleak.core.parallel import parallel_map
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
        teams = parallel_map(self._team, range(_TEAMS), label="Simulating honest teams")
        self._teams = [terms for team in teams for terms in team]
        self._public = [contest.parts.public(seed, draw) for draw in range(_DRAWS)]
        # For each draw, the weights that give the mean over its public and its private part.
        parts = [(each, each if each.all() else ~each) for each in self._public]
        weights = np.array([part / part.sum() for pair in parts for part in pair])
        everyone = [self._terms(contest.prior.mean), *self._teams]
        self._means = np.reshape([weights @ terms for terms in everyone], (-1, _DRAWS, 2))

    def _team(self, team: int) -> list[Floats]:
        """The terms of its submissions, from the worst to the best."""
        rng, prior = generator(self._seed, "honest team", team), self._contest.prior
        parts = [rng.standard_normal(len(prior.mean))] + [
            rng.standard_normal(len(grouping.variance))[grouping.code]
            for grouping in self._contest.groupings
            if grouping.name in ("user", "item")
        ]
        error = np.sqrt(rng.dirichlet(np.ones(len(parts)))) @ parts
        sizes = _MOST_ERROR * np.sqrt(np.sort(rng.random(_SUBMISSIONS))[::-1])
        return [self._terms(prior.shifted(size * error)) for size in sizes]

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
        public = np.flatnonzero(self._public[draw])
        answers, means = self._contest.answers.take(public)[0], self._means[:, draw]
        honest, *scores = (HonestScores(*map(metric.from_mean, each)) for each in means)
        read = public if mechanism.disclosure(len(public)).paired else public[:0]
        shown = []
        for place, (terms, own) in enumerate(zip(self._teams, scores, strict=True)):
            if place % _SUBMISSIONS == 0:
                state: State = {}
            holdout, mean = honest.holdout(metric, own.private), means[place + 1, 0]
            loss, state = show_loss(
                mechanism, metric, answers, mean, terms[read], state, rng, holdout
            )
            shown.append(loss)
        exact = [-metric.sign * own.public for own in scores]
        return np.array(exact), np.array(shown)

    def _terms(self, predictions: Floats) -> Floats:
        """On all rows at once. Under AUC, their mean over a part is its score to first order."""
        return self._contest.metric.terms(self._contest.answers, predictions)
