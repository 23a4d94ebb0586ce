"""The few choices that an attacker settles by submitting and reading the score.

This is the only place where hidden labels touch an attack. They pick an entry from a short list
that was made without them, and each row's entry is picked on other users' rows.
"""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from recleak.core.arrays import Floats, Ints
from recleak.core.seeds import generator
from recleak.models.honest.outcome import Outcome

_STANDARD_ERRORS = 3.0
"""How surely a move must point the right way, over users, before it is believed."""
_PARTS = 4
_MOST_ROWS_SCORED = 40_000


@dataclass(frozen=True)
class Move:
    """A change to the scores of the test rows, to be tried at rising strengths."""

    name: str
    change: Floats
    strengths: tuple[float, ...]


@dataclass(frozen=True)
class Entry:
    """Scores of the test rows, and the names of the moves that most parts agreed on."""

    score: Floats
    moves: tuple[str, ...] = ()


@dataclass(frozen=True)
class Leaderboard:
    outcome: Outcome
    truth: Floats
    users: Ints
    seed: int

    def climb(self, score: Floats, rounds: Sequence[Sequence[Move]]) -> Entry:
        """Make the best move of each round in turn, if any of them helps."""
        rng = generator(self.seed, "leaderboard")
        part_of = (rng.permutation(self.users.max() + 1) % _PARTS)[self.users]
        shuffled = rng.permutation(len(score))
        final, votes = score.copy(), Counter[str]()
        for part in range(_PARTS):
            others = np.sort(shuffled[part_of[shuffled] != part][:_MOST_ROWS_SCORED])
            current = score
            for moves in rounds:
                if best := self._best(current, moves, others):
                    move, strength = best
                    current = current + strength * move.change
                    votes[move.name] += 1
            final[part_of == part] = current[part_of == part]
        return Entry(final, tuple(name for name, count in votes.items() if 2 * count > _PARTS))

    def _best(self, score: Floats, moves: Sequence[Move], rows: Ints) -> tuple[Move, float] | None:
        truth, score, users = self.truth[rows], score[rows], self.users[rows]
        error = truth - self.outcome.prediction(score)
        start = self.outcome.loss(truth, score)
        best, least = None, start
        for move in moves:
            change = move.change[rows]
            last = start
            # The loss is convex along a move: it falls only at first, and only if it starts to.
            for strength in move.strengths if _surely_positive(change * error, users) else ():
                loss = self.outcome.loss(truth, score + strength * change)
                if loss > last:
                    break
                last = loss
                if loss < least:
                    best, least = (move, strength), loss
        return best


def _surely_positive(terms: Floats, users: Ints) -> bool:
    if terms.sum() <= 0:
        return False
    by_user = np.bincount(users, terms - terms.mean())
    return bool(terms.sum() > _STANDARD_ERRORS * np.linalg.norm(by_user))
