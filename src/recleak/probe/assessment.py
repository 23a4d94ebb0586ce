"""One board's three merits: its shown scores, its final ranking, and its order of honest teams."""

import math
from dataclasses import dataclass, replace
from functools import cached_property

from recleak.core.intervals import Estimate
from recleak.leaderboard.description import Budget
from recleak.leaderboard.mechanisms import Mechanism, make_mechanism
from recleak.leaderboard.mechanisms.thresholdout import Thresholdout
from recleak.probe.attacker import Attacker, AttackGain
from recleak.probe.attacks import AUTO, ProbingAttack
from recleak.probe.contest import Contest
from recleak.probe.honest_teams import HonestTeams
from recleak.probe.partition import Partition
from recleak.probe.running_scores import RunningScore, running_score_for
from recleak.probe.settings import ProbeSettings

EXACT = make_mechanism("rounded", decimals=5)
# With no honest model to steer by, the attacks lose their grip on coarse scores past this size.
_MOST_ROWS_CLEARED_UNTRAINED = 20_000
_WEAKNESS = 3
"""On exact scores, the attacks on groups and lists that a Ladder allows gain about a third of
what the others do. So under a Ladder they clear only with that much to spare."""


@dataclass(frozen=True)
class FinalGain:
    """The gain on the private rows."""

    attack: str
    gain: Estimate
    through_checks: float | None = None
    """The part of it that a mechanism's own checks of the private rows give away."""
    on_exact_scores: bool = False
    """Whether it was measured on exact scores, which tell at least what the board's do."""
    may_clear: bool = True


class Assessor:
    """Measures boards on one contest, and remembers what it measured."""

    def __init__(
        self,
        contest: Contest,
        settings: ProbeSettings,
        *,
        seed: int,
        prepared: dict[str, ProbingAttack] | None = None,
    ) -> None:
        self.contest, self.settings, self._seed = contest, settings, seed
        self._prepared = {} if prepared is None else prepared
        self._public, self._private, self._checks = (
            Attacker(replace(contest, aim=aim), settings, seed=seed, prepared=self._prepared)
            for aim in ("public", "private", "checks")
        )
        self.tolerance = self._public.tolerance

    def with_parts(self, parts: Partition) -> "Assessor":
        contest = replace(self.contest, parts=parts)
        return Assessor(contest, self.settings, seed=self._seed, prepared=self._prepared)

    def applies(self, mechanism: Mechanism) -> bool:
        if isinstance(mechanism, Thresholdout) and not self.contest.parts.has_private:
            return False
        return self._public.obstacle(mechanism, self.settings.budget) is None

    def public(self, mechanism: Mechanism, budget: Budget, *, quick: bool = False) -> AttackGain:
        """The gain in the true public score, or under thresholdout in the shown one."""
        # Row by row, a gain follows the queries for each row, so a sample gets its share of them.
        scaled = budget.cut_to(math.ceil(budget.queries * self.contest.sampled))
        if not isinstance(mechanism, Thresholdout):
            return self._public.measure(mechanism, scaled, quick=quick)
        # Scores below a team's limit are exact, so she learns as much, and can show only this.
        true, final = self._public.measure(EXACT, scaled, quick=quick), self.final(mechanism)
        assert final is not None
        shown = {
            bound: min(value, mechanism.threshold + max(getattr(final.gain, bound), 0))
            for bound, value in true.gain
        }
        return replace(true, gain=Estimate(**shown))

    def final(self, mechanism: Mechanism, budget: Budget | None = None) -> FinalGain | None:
        """None where there are no private rows."""
        if not self.contest.parts.has_private:
            return None
        budget, rules = budget or self.settings.budget, mechanism.disclosure(len(self.contest.rows))
        if self.settings.attack != AUTO:
            named = self._public.measure(EXACT if rules.checks else mechanism, budget)
            return FinalGain(named.attack, named.other_gain or named.gain, may_clear=False)
        exact = self._private.measure(EXACT if mechanism.keeps_state else mechanism, budget)
        if rules.checks:
            return self._with_checks(exact, rules.checks * budget.accounts, rules.check_grid)
        if not mechanism.keeps_state or exact.gain.high < self.tolerance:
            return FinalGain(exact.attack, exact.gain, on_exact_scores=mechanism.keeps_state)
        own = self._private.measure(mechanism, budget)
        # On lists, ours learns too few groups to speak for an attacker who picks better ones.
        may_clear = self.contest.lists is None and self._is_far_below(own)
        return FinalGain(own.attack, own.gain, may_clear=may_clear)

    def may_clear(self, mechanism: Mechanism) -> bool:
        """Not with one attack alone, nor where ours are known to be weak."""
        contest, metric = self.contest, self.contest.metric
        if contest.lists is not None and mechanism.disclosure(len(contest.rows)).margin is not None:
            budget = self.settings.budget
            if contest.lists.single and self._is_far_below(self.public(mechanism, budget)):
                return True
            return (
                self.settings.attack == AUTO
                and self.public(EXACT, budget).gain.high < self.tolerance
            )
        outgrown = not contest.prior.trained and len(contest.rows) > _MOST_ROWS_CLEARED_UNTRAINED
        is_opaque = running_score_for(metric) is RunningScore and not metric.ranks_only
        return self.settings.attack == AUTO and not outgrown and not is_opaque

    def _is_far_below(self, found: AttackGain) -> bool:
        is_auto = self.settings.attack == AUTO and found.trials > 0
        return is_auto and _WEAKNESS * found.gain.high < self.tolerance

    def right_order(self, mechanism: Mechanism) -> float | None:
        return self._teams.right_order(mechanism) if self.contest.prior.trained else None

    def _with_checks(self, scores: AttackGain, checks: int, grid: float) -> FinalGain:
        """She is taken to bring on every check at will, and to read a private score from each."""
        decimals = min(max(math.ceil(-math.log10(grid) - 1e-9), 0), 12)
        budget = Budget(min(checks, self.settings.budget.queries))
        read = self._checks.measure(make_mechanism("rounded", decimals=decimals), budget)
        stronger, weaker = sorted((scores, read), key=lambda each: -each.gain.value)
        # She can use both, or leave out the one that loses.
        total = stronger.gain if weaker.gain.value <= 0 else _sum(stronger.gain, weaker.gain)
        return FinalGain(stronger.attack, total, through_checks=max(read.gain.value, 0))

    @cached_property
    def _teams(self) -> HonestTeams:
        return HonestTeams(self.contest, self.tolerance, seed=self._seed)


def _sum(first: Estimate, second: Estimate) -> Estimate:
    value = first.value + second.value
    below = math.hypot(first.value - first.low, second.value - second.low)
    above = math.hypot(first.high - first.value, second.high - second.value)
    return Estimate(value=value, low=value - below, high=value + above)
