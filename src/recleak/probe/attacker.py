"""Find the strongest attack on a board by trying them all, and measure it."""

import math
from collections.abc import Collection
from dataclasses import dataclass
from functools import partial

import numpy as np

from recleak.core.errors import InputError
from recleak.core.intervals import Estimate, mean_estimate
from recleak.core.seeds import spawn
from recleak.leaderboard.description import Budget
from recleak.leaderboard.mechanisms import Mechanism
from recleak.probe.attacks import ATTACKS, AUTO, ProbingAttack
from recleak.probe.attacks.wboost import WBoost
from recleak.probe.contest import Contest, Outcomes
from recleak.probe.settings import ProbeSettings
from recleak.probe.view import View

_QUICK_TRIALS = 3
"""The trials of a side comparison, whatever the main one gets."""
_ROUNDS = (2, 2, 4)
"""The trials that each remaining attack gets in each round. A side comparison has just one."""
_CLEAR_LEAD, _LUCKY = 2.5, 1.96
"""In standard errors."""
_NEGLIGIBLE = 0.1
"""Of the tolerance: attacks this close are not worth telling apart."""
_FAR_BEHIND = 0.3
"""Of the best gain: a side comparison leaves out attacks that fell this far short."""


@dataclass(frozen=True)
class AttackGain:
    """What the strongest attack gains from one board: means over trials."""

    attack: str
    trials: int
    gain: Estimate
    other_gain: Estimate | None = None
    """On the rows that it did not aim at."""
    certain: float = 0.0


class Attacker:
    """Runs the attack that the settings name, or the strongest that is not `barred`.

    Those that attack the same rows may share `prepared`, which each of them adds to.
    """

    def __init__(
        self,
        contest: Contest,
        settings: ProbeSettings,
        *,
        seed: int,
        barred: Collection[str] = (),
        prepared: dict[str, ProbingAttack] | None = None,
    ) -> None:
        self.contest, self._settings, self._seed = contest, settings, seed
        wboost = WBoost(**settings.model_dump(include={"window", "alpha"}, exclude_none=True))
        self._prepared = {} if prepared is None else prepared
        self._prepared[wboost.name] = wboost
        self._measured: dict[tuple[Mechanism, Budget, bool], AttackGain] = {}
        self._barred = set(barred)
        self._first_round: dict[str, float] = {}
        self._first_mechanism: Mechanism | None = None
        self.tolerance = settings.tolerance_for(contest.metric, contest.answers)

    def obstacle(self, mechanism: Mechanism, budget: Budget) -> str | None:
        if self._settings.attack == AUTO:
            return None
        return _obstacle(ATTACKS[self._settings.attack], self.contest.view(mechanism, budget))

    def measure(self, mechanism: Mechanism, budget: Budget, *, quick: bool = False) -> AttackGain:
        """Fresh trials, so that luck in the choice doesn't count. `quick` is a side comparison."""
        for key in ((mechanism, budget, False), (mechanism, budget, quick)):
            if key in self._measured:
                return self._measured[key]
        attack = self.choose(mechanism, budget, quick=quick)
        if attack is None:
            return AttackGain("none", 0, Estimate(value=0, low=0, high=0))
        play = partial(
            self.contest.play, attack, mechanism, budget, seed=spawn(self._seed, "trials")
        )
        fewest, most = (_QUICK_TRIALS, _QUICK_TRIALS) if quick else self._trials(budget)
        outcomes = play(trials=fewest, other=not quick)
        so_far = self._estimate(outcomes)
        if most > fewest and so_far.high - so_far.low > abs(so_far.value - self.tolerance):
            outcomes = Outcomes(*np.hstack([outcomes, play(trials=most - fewest, first=fewest)]))
        gains, other, certain, luck, _ = outcomes
        other_gain = None if np.isnan(other).any() else mean_estimate(other)
        gain = self._estimate(outcomes)
        # What a submission may gain by luck alone is no leak, so it lowers the interval's floor.
        low = gain.value - math.hypot(gain.value - gain.low, _LUCKY * luck.mean())
        gain = Estimate(value=gain.value, low=low, high=gain.high)
        found = AttackGain(attack.name, len(gains), gain, other_gain, certain.mean())
        return self._measured.setdefault((mechanism, budget, quick), found)

    def choose(
        self, mechanism: Mechanism, budget: Budget, *, quick: bool = False
    ) -> ProbingAttack | None:
        """Try the attacks that apply on the same public rows, dropping those clearly behind."""
        attacks = self._contenders(mechanism, budget, quick)
        gains = np.empty((len(attacks), 0))
        for number, trials in enumerate((1,) if quick else _ROUNDS):
            if len(attacks) <= 1:
                break
            seed = spawn(self._seed, "round", number)
            run = [
                self.contest.play(a, mechanism, budget, trials=trials, seed=seed) for a in attacks
            ]
            gains = np.hstack([gains, [outcomes.gain for outcomes in run]])
            means = gains.mean(axis=1)
            if quick:
                return attacks[int(means.argmax())]
            if not self._first_round and not mechanism.keeps_state:
                self._first_mechanism = mechanism
                self._first_round = {a.name: mean for a, mean in zip(attacks, means, strict=True)}
            # Two trials may agree by chance, so no attack counts as steadier than the median.
            variance = gains.var(axis=1, ddof=1)
            variance = np.maximum(variance, np.median(variance)) / gains.shape[1]
            doubt = _CLEAR_LEAD * np.sqrt(variance + variance[means.argmax()])
            is_close = (means >= means.max() - doubt) & (doubt > _NEGLIGIBLE * self.tolerance)
            leader, *others = np.argsort(-means, kind="stable")
            staying = [leader, *(place for place in others if is_close[place])]
            attacks, gains = [attacks[place] for place in staying], gains[staying]
        return attacks[0] if attacks else None

    def _estimate(self, outcomes: Outcomes) -> Estimate:
        """A team selects two final submissions, so she can hedge her change or its opposite."""
        if self.contest.aim != "private":
            return mean_estimate(outcomes.gain)
        gains = max(outcomes.gain, outcomes.opposite, key=lambda each: float(each.mean()))
        alone, kept = mean_estimate(gains), mean_estimate(np.maximum(gains, 0))
        # A few trials that all lost are no proof that the next would.
        low, high = min(alone.low, kept.low), max(alone.high, kept.high)
        return Estimate(value=kept.value, low=low, high=high)

    def _contenders(self, mechanism: Mechanism, budget: Budget, quick: bool) -> list[ProbingAttack]:
        view, names = self.contest.view(mechanism, budget), [self._settings.attack]
        if obstacle := self.obstacle(mechanism, budget):
            raise InputError(f"The {names[0]} attack does not apply here: {obstacle}. Try auto.")
        if names == [AUTO]:
            names = [
                name
                for name, kind in ATTACKS.items()
                if name not in self._barred
                and (kind.generalises or self.contest.aim != "private")
                and _obstacle(kind, view) is None
                and kind.contends(view)
            ]
        if quick and self._first_round and names:
            ahead, is_other = self._promising(names), mechanism != self._first_mechanism
            names = [name for name in names if name in ahead or (is_other and ATTACKS[name].steers)]
        for name in set(names) - self._prepared.keys():
            self._prepared[name] = ATTACKS[name].prepare(view, seed=spawn(self._seed, name))
        return [self._prepared[name] for name in names]

    def _promising(self, names: list[str]) -> list[str]:
        """Those not far behind in the first round. One that missed it stands where its like did."""

        def standing(name: str) -> float:
            kind, first = ATTACKS[name].generalises, self._first_round
            alike = [gain for other, gain in first.items() if ATTACKS[other].generalises == kind]
            return first.get(name, max(alike, default=0.0))

        best = max(map(standing, names))
        return [name for name in names if standing(name) >= best - _FAR_BEHIND * abs(best)]

    def _trials(self, budget: Budget) -> tuple[int, int]:
        """The fewest, and the most where those leave doubt. Small contests vary more."""
        cost = budget.queries * (1 + len(self.contest.prior.mean) / 20_000)
        cost = max(cost, len(self.contest.prior.mean) / 100)
        if self._settings.trials or self._settings.votes:
            fixed = self._settings.trials or int(np.clip(200_000 / cost, 8, 200))
            return fixed, fixed
        return int(np.clip(1_500 / cost, 4, 8)), int(np.clip(8_000 / cost, 6, 32))


def _obstacle(kind: type[ProbingAttack], view: View) -> str | None:
    if not (kind.takes_rows if view.lists is None else kind.takes_lists):
        return f"it does not attack {'single rows' if view.lists is None else 'ranked lists'}"
    return kind.obstacle(view)
