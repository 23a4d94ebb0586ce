"""Runs the attack on each channel, beside the baseline that is fair to it."""

from dataclasses import dataclass, replace
from functools import partial

from recleak.core.arrays import Floats
from recleak.core.parallel import parallel_map
from recleak.models.honest.model import HonestModel
from recleak.order.attack import Attack, plan_attack
from recleak.order.channels.clues import Clues
from recleak.order.channels.ids import id_clues
from recleak.order.channels.sequence import sequence_clues
from recleak.order.channels.time import future_clues, past_clues
from recleak.order.leaderboard import Entry, Leaderboard
from recleak.order.release import Release

_PAST = "past"


@dataclass(frozen=True)
class Trial:
    attacker: Entry
    reckless: Entry
    """An attacker who also makes moves that the test rows cannot confirm: an upper bound."""
    deployed: Entry | None
    """A model that follows drift from the past alone, where the channel would show that drift."""


def run_trials(
    release: Release, model: HonestModel, channels: list[str], board: Leaderboard, *, seed: int
) -> dict[str, Trial]:
    with_past = [name for name in channels if _shows_drift(release, name)]
    names = [*channels, _PAST] if with_past else channels
    plan = partial(_plan, release, model, with_past, seed)
    attacks = dict(zip(names, parallel_map(plan, names, label="Trying each channel"), strict=True))
    for name in with_past:
        attacks[name] += attacks[_PAST]
    honest = model.on_test(model.score)
    climb = partial(board.climb, honest)
    rounds = [attacks[name].rounds for name in names]
    entries = dict(zip(names, parallel_map(climb, rounds, label="Scoring attacks"), strict=True))
    return {
        name: Trial(
            attacker=entries[name],
            reckless=_climb_recklessly(board, honest, attacks[name]),
            deployed=entries[_PAST] if name in with_past else None,
        )
        for name in channels
    }


def _climb_recklessly(board: Leaderboard, honest: Floats, attack: Attack) -> Entry:
    """Lessons are few and need no evidence. Guesses are many, and still need some."""
    board = replace(board, blocks=None)
    taught = replace(board, standard_errors=0.0).climb(honest, [attack.learnt])
    return replace(board, standard_errors=2.0).climb(taught.score, [attack.guesses])


def _shows_drift(release: Release, channel: str) -> bool:
    """Where the task is to foretell the future, a numbering that runs with time is only a clock."""
    rows = {"row-order": release.positions, "ids": release.row_ids}.get(channel)
    is_clock = release.looks_forward and rows is not None and release.is_clock(rows)
    return channel == "time" or is_clock


def _plan(
    release: Release, model: HonestModel, with_past: list[str], seed: int, name: str
) -> Attack:
    clues = past_clues(release, model, seed) if name in (_PAST, *with_past) else Clues()
    if name == _PAST:
        return plan_attack(model, clues, deployed=True)
    if name == "time":
        clues += future_clues(release, model, seed)
    elif name == "row-order":
        clues += sequence_clues(release, release.positions, model, seed)
    else:
        clues += id_clues(release, model, seed)
    return plan_attack(model, clues)
