"""The mechanism that a contest can run on."""

from dataclasses import dataclass

from recleak.leaderboard.description import Budget
from recleak.leaderboard.mechanisms import Mechanism, make_mechanism
from recleak.probe.assessment import EXACT, Assessor
from recleak.probe.attacks import AUTO
from recleak.probe.audit import ProbeResult, audit_board
from recleak.probe.make_contest import make_contest
from recleak.probe.settings import ProbeSettings
from recleak.tasks import Problem

RIGHT_ORDER = 0.9
"""The least share of close pairs of honest models that a board should show in the right order."""
_CHECKS = (10, 3)
_THRESHOLDS = (0.6, 0.4, 1.0)
_STEPS = (0.5, 1, 2, 4, 8, 16)
"""Thresholds and a Ladder's steps are in tolerances, in the order in which they are tried."""


@dataclass(frozen=True)
class Choice:
    mechanism: Mechanism
    stateless_queries: int
    """A budget at which the final ranking was seen to hold under plain rounding. It may be 0."""
    plain: ProbeResult
    guarded: ProbeResult
    """The audits under plain rounding, and under `mechanism`."""


def choose_mechanism(
    problem: Problem, settings: ProbeSettings, *, seed: int, stateless: bool = False
) -> Choice:
    """Take the mechanism that the settings name, or else the best that holds.

    The final ranking comes first, then the order of honest teams, then the shown score. Fewer
    decimals serve none of them, so without state the only defence is a smaller budget.
    """
    settings = settings.model_copy(update={"attack": AUTO})
    assessor = Assessor(make_contest(problem, settings, seed=seed), settings, seed=seed)
    plain = audit_board(problem, assessor, EXACT)
    mechanism = EXACT
    if settings.names_mechanism:
        mechanism = settings.scoring_rule()
    elif not stateless:
        mechanism = _best(assessor)
    queries = settings.budget.queries
    while queries and not _ranking_holds(assessor, EXACT, settings.budget.cut_to(queries)):
        queries //= 3
    guarded = plain if mechanism == EXACT else audit_board(problem, assessor, mechanism)
    return Choice(mechanism, queries, plain, guarded)


def _best(assessor: Assessor) -> Mechanism:
    budget, tolerance = assessor.settings.budget, assessor.tolerance

    def scaled(share: float) -> float:
        return max(float(f"{share * tolerance:.2g}"), 1e-4)

    if not _ranking_holds(assessor, EXACT, budget):
        if assessor.contest.lists is not None and assessor.contest.parts.has_private:
            return EXACT  # No Ladder can be cleared here: see `Assessor.final`.
        ladders = (
            make_mechanism("ladder-noisy", eta=scaled(step), noise=scaled(step) / 4)
            for step in _STEPS
        )
        # Where none holds, a coarse board would only hide honest progress.
        return next((each for each in ladders if _ranking_holds(assessor, each, budget)), EXACT)
    if assessor.public(EXACT, budget).gain.high < tolerance:
        return EXACT
    guards = [
        make_mechanism("thresholdout", threshold=scaled(share), checks=checks)
        for checks in _CHECKS
        for share in _THRESHOLDS
    ]
    usable = []
    for guard in guards:
        if (assessor.right_order(guard) or 1) >= RIGHT_ORDER and _ranking_holds(
            assessor, guard, budget
        ):
            usable.append(guard)
            if assessor.public(guard, budget).gain.high < tolerance:
                return guard
    return min([EXACT, *usable], key=lambda each: assessor.public(each, budget).gain.value)


def _ranking_holds(assessor: Assessor, mechanism: Mechanism, budget: Budget) -> bool:
    """With no private rows, the public score is the final one."""
    final = assessor.final(mechanism, budget)
    if final is None:
        is_below = assessor.public(mechanism, budget).gain.high < assessor.tolerance
        return is_below and assessor.may_clear(mechanism)
    return final.may_clear and final.gain.high < assessor.tolerance
