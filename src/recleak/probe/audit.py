"""What can a participant gain from leaderboard scores, on the public board and in the end?"""

import math
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from recleak.core.errors import InputError
from recleak.core.intervals import Estimate
from recleak.core.measurement import Measurement, Result, Unmeasured
from recleak.leaderboard.description import Budget
from recleak.leaderboard.mechanisms import Mechanism, make_mechanism
from recleak.metrics import Metric
from recleak.probe.assessment import EXACT, Assessor, FinalGain
from recleak.probe.attacker import AttackGain
from recleak.probe.attacks import AUTO
from recleak.probe.make_contest import make_contest
from recleak.probe.settings import ProbeSettings
from recleak.tasks import Problem

_BUDGET_RATIO = 3
_BLUR_ROWS = 5
"""A constant's score tells the share of likes, so it is given only to within this many rows."""


@dataclass(frozen=True)
class BoardResult:
    mechanism: Mechanism
    budget: Budget
    public: AttackGain
    right_order: float | None = None


@dataclass(frozen=True, kw_only=True)
class ProbeResult:
    settings: ProbeSettings
    metric: Metric
    test_rows: int
    public_rows: int
    """Both count lists, where those are scored, and only the sample, where one was attacked."""
    sampled: float
    has_lists: bool
    has_usage: bool
    """Whether the public rows are the owner's own."""
    leaderboard: Measurement
    final_ranking: Result
    final: FinalGain | None
    curve: tuple[BoardResult, ...]
    """From one query up to the whole budget. Each is its own attack, planned for that budget."""
    compared: tuple[BoardResult, ...]
    """The audited mechanism, then the common ones."""

    @property
    def main(self) -> BoardResult:
        return self.compared[0]

    @property
    def queries_to_pass(self) -> int | None:
        """Where the gain passes the tolerance for good, or None if it ends below it."""
        gains, tolerance = [p.public.gain.value for p in self.curve], self.leaderboard.tolerance
        last_below = max(
            (place for place, gain in enumerate(gains) if gain <= tolerance), default=-1
        )
        if last_below == len(gains) - 1:
            return None
        # Gains bend less than a logarithm does, so this errs towards too few queries.
        ends = slice(max(last_below, 0), last_below + 2)
        logs = [math.log(point.budget.queries) for point in self.curve[ends]]
        return math.ceil(math.exp(np.interp(tolerance, gains[ends], logs)))


def audit_leaderboard(problem: Problem, settings: ProbeSettings, *, seed: int) -> ProbeResult:
    """Attack the test answers through a simulated leaderboard.

    A gain is how much better the attacker's final submission scores than her honest one. Its
    interval is over trials, each with its own draw of public rows unless the owner gave them.
    """
    assessor = Assessor(make_contest(problem, settings, seed=seed), settings, seed=seed)
    return audit_board(problem, assessor, settings.scoring_rule())


def audit_board(problem: Problem, assessor: Assessor, mechanism: Mechanism) -> ProbeResult:
    contest, settings, budget = assessor.contest, assessor.settings, assessor.settings.budget
    if mechanism.disclosure(1).checks and not contest.parts.has_private:
        raise InputError(f"{mechanism.name} needs private rows. Give a public share below 1.")
    baseline, grid = problem.honest_score, 0.0
    if settings.sample is not None or not contest.prior.trained:
        baseline = contest.metric.score(contest.answers, contest.honest)
    if settings.sample is None and not contest.prior.trained:
        grid = _BLUR_ROWS / len(contest.rows)
        baseline = round(baseline / grid) * grid
    # Just short of the labels themselves, which a user's log loss may not take.
    labels = contest.answers.labels
    perfect = contest.metric.score(contest.answers, labels + 1e-12 * (labels.mean() - labels))
    reported = partial(_reported, grid=grid, most=contest.metric.gain(baseline, perfect))

    def result(mechanism: Mechanism, budget: Budget, *, quick: bool = True) -> BoardResult:
        found = assessor.public(mechanism, budget, quick=quick)
        other = found.other_gain and reported(found.other_gain)
        found = replace(found, gain=reported(found.gain), other_gain=other)
        order = assessor.right_order(mechanism) if budget == settings.budget else None
        return BoardResult(mechanism, budget, found, order)

    curve = [result(mechanism, budget, quick=False)]
    while (queries := curve[0].budget.queries) > 1:
        curve.insert(0, result(mechanism, budget.cut_to(max(round(queries / _BUDGET_RATIO), 1))))
    others = [each for each in _common(assessor) if assessor.applies(each)]
    others = [each for each in others if each.describe() != mechanism.describe()]
    final = assessor.final(mechanism)
    measurement = partial(
        Measurement,
        metric=contest.metric.name,
        baseline=baseline,
        tolerance=assessor.tolerance,
        higher_is_better=contest.metric.higher_is_better,
    )
    return ProbeResult(
        settings=settings,
        metric=contest.metric,
        test_rows=len(contest.rows),
        public_rows=int(contest.parts.public(0, 0).sum()),
        sampled=contest.sampled,
        has_lists=contest.lists is not None,
        has_usage=contest.parts.given is not None,
        leaderboard=measurement(
            gain=curve[-1].public.gain, may_clear=assessor.may_clear(mechanism)
        ),
        final_ranking=Unmeasured("not-applicable", "There are no private rows to rank teams by.")
        if final is None
        else measurement(
            gain=reported(final.gain), may_clear=final.may_clear and assessor.may_clear(EXACT)
        ),
        final=final,
        curve=tuple(curve),
        compared=(curve[-1], *(result(other, budget) for other in others)),
    )


def _common(assessor: Assessor) -> list[Mechanism]:
    mechanisms = [EXACT, make_mechanism("rounded", decimals=2)]
    if assessor.settings.attack == AUTO and assessor.contest.prior.trained:
        mechanisms.append(make_mechanism("thresholdout"))
    return [*mechanisms, *map(make_mechanism, ("ladder-free", "ladder", "ladder-noisy"))]


def _reported(gain: Estimate, *, grid: float, most: float) -> Estimate:
    """Blurred, since one who learns every label gains exactly the constant's loss.

    It is capped too: a part may have more to gain than the whole, whose score is the baseline.
    """
    shift = round(gain.value / grid) * grid - gain.value if grid else 0.0
    return Estimate(**{name: min(value + shift, max(most, 0)) for name, value in gain})
