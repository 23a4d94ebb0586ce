"""From a trial to gains and a verdict."""

from dataclasses import dataclass
from typing import Self

from recleak.core.arrays import Floats
from recleak.core.findings import Verdict, judge
from recleak.core.intervals import Estimate
from recleak.core.metrics import improvement
from recleak.models.honest.model import HonestModel
from recleak.order.referee import Referee
from recleak.order.trials import Trial

_SEVERITY: tuple[Verdict, ...] = ("none-found", "inconclusive", "leak")


@dataclass(frozen=True)
class Rival:
    """A simpler honest model, and how far the stacked one leads it."""

    name: str
    scores: Floats
    honest: float
    lead: Estimate


@dataclass(frozen=True)
class Standings:
    """How the honest models do on the test rows. The rivals come weakest first."""

    scores: Floats
    honest: float
    rivals: tuple[Rival, ...]

    @classmethod
    def of(cls, model: HonestModel, referee: Referee) -> Self:
        stacked = model.on_test(model.score)
        rivals = []
        for name, score in model.simple_scores.items():
            scores = model.on_test(score)
            rivals.append(Rival(name, scores, referee.score(scores), referee.gap(scores, stacked)))
        rivals.sort(key=lambda rival: -rival.lead.value)
        return cls(stacked, referee.score(stacked), tuple(rivals))


@dataclass(frozen=True)
class Cheat:
    """A rival that adds the attacker's change to its own scores."""

    rival: Rival
    score: float
    overtakes: bool


@dataclass(frozen=True)
class Ruling:
    """`verdict` follows from `gain`, which is `attacked` over `baseline`."""

    verdict: Verdict
    baseline: float
    attacked: float
    gain: Estimate
    whole: Estimate
    past_only: Estimate | None
    beyond_past: Estimate | None
    moves: tuple[str, ...]
    cheats: tuple[Cheat, ...]


def rule(trial: Trial, standings: Standings, referee: Referee) -> Ruling:
    """Judge both the whole gain and the gain over a deployed model, and keep the milder verdict.

    The baseline is the honest model, unless it was the deployed one that changed the verdict.
    """
    baseline, attacked = standings.scores, trial.attacker.score
    gain = whole = referee.gain(baseline, trial)
    verdict, past_only, beyond_past = judge(whole, referee.tolerance), None, None
    if trial.deployed is not None:
        past_only = referee.gap(baseline, trial.deployed.score)
        beyond_past = referee.gain(trial.deployed.score, trial)
        milder = min(verdict, judge(beyond_past, referee.tolerance), key=_SEVERITY.index)
        if milder != verdict:
            verdict, gain, baseline = milder, beyond_past, trial.deployed.score
    return Ruling(
        verdict=verdict,
        baseline=referee.score(baseline),
        attacked=referee.score(attacked),
        gain=gain,
        whole=whole,
        past_only=past_only,
        beyond_past=beyond_past,
        moves=trial.attacker.moves,
        cheats=_cheats(attacked - baseline, standings, referee) if verdict == "leak" else (),
    )


def _cheats(change: Floats, standings: Standings, referee: Referee) -> tuple[Cheat, ...]:
    cheats = []
    for rival in standings.rivals:
        score = referee.score(rival.scores + change)
        ahead = improvement(referee.metric, standings.honest, score) > 0
        cheats.append(Cheat(rival, score, overtakes=ahead and rival.lead.value > 0))
    return tuple(cheats)
