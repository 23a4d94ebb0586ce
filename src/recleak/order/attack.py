"""From a channel's clues to the moves that an attacker would try, without any hidden label."""

from dataclasses import dataclass

import numpy as np

from recleak.core.arrays import Floats
from recleak.models.honest.model import HonestModel
from recleak.order.channels.clues import Clues
from recleak.order.leaderboard import Move

LEARNT = "what the training rows teach"
LOOKED_UP = "looking up copied rows"

_TRUST = (0.25, 0.5, 0.75, 1.0, 1.5, 2.5, 5.0)
"""Multiples of the learner's change. One Newton step falls short of a total leak."""
_GUESS_STRENGTHS = (0.04, 0.08, 0.15, 0.25, 0.4, 0.6, 1.0, 1.6, 2.5, 4.0, 8.0, 16.0)
"""Log odds for each standard deviation of a guess."""
_DRIFT_STRENGTHS = _GUESS_STRENGTHS[:7]
_ANSWER_STRENGTHS = (0.05, 0.1, 0.25, 0.5, 1.0)


@dataclass(frozen=True)
class Attack:
    learnt: list[Move]
    guesses: list[Move]
    answers: list[Move]

    def __add__(self, other: "Attack") -> "Attack":
        return Attack(
            self.learnt + other.learnt, self.guesses + other.guesses, self.answers + other.answers
        )

    @property
    def rounds(self) -> list[list[Move]]:
        return [self.answers + self.learnt, self.answers + self.guesses, self.guesses]


def plan_attack(model: HonestModel, clues: Clues, *, deployed: bool = False) -> Attack:
    """A `deployed` model may guess only at mild trends: test rows sorted by label are no drift."""
    strengths = _DRIFT_STRENGTHS if deployed else _GUESS_STRENGTHS
    guesses = [
        Move(name, sign * (guess - guess.mean()) / guess.std(), strengths)
        for name, guess in clues.guesses.items()
        if guess.std() > 1e-6
        for sign in (1, -1)
    ]
    return Attack(_learnt(model, clues.features), guesses, _looked_up(model, clues.answers))


def _learnt(model: HonestModel, features: list[Floats]) -> list[Move]:
    if not features:
        return []
    changes = model.learner.changes(model.score, features, model.context, of=model.test_rows)
    return [Move(LEARNT, change, _TRUST) for change in changes]


def _looked_up(model: HonestModel, answers: Floats | None) -> list[Move]:
    if answers is None:
        return []
    change = model.learner.outcome.score(answers) - model.on_test(model.score)
    return [Move(LOOKED_UP, np.nan_to_num(change), _ANSWER_STRENGTHS)]
