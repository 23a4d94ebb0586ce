"""The few choices that an attacker settles by submitting and reading the score.

This is the only place where hidden labels touch an attack. They pick an entry from a short list
that was made without them, and each row's entry is picked on other users' rows.
"""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from recleak.core.arrays import Floats, Ints
from recleak.core.seeds import generator
from recleak.models.honest.outcome import Outcome

_PARTS = 4
_LEVELLING_STEPS = 4
_MOST_ROWS_SCORED = 40_000


@dataclass(frozen=True)
class Move:
    """A change to the scores of the test rows, to be tried at rising strengths."""

    name: str
    change: Floats
    strengths: tuple[float, ...]

    def centred(self, blocks: Ints) -> "Move":
        means = np.bincount(blocks, self.change)[blocks] / np.bincount(blocks)[blocks]
        return Move(self.name, self.change - means, self.strengths)


@dataclass(frozen=True)
class Entry:
    """Scores of the test rows, and the names of the moves that parts agreed on, the best first."""

    score: Floats
    moves: tuple[str, ...] = ()


@dataclass(frozen=True)
class Leaderboard:
    outcome: Outcome
    truth: Floats
    users: Ints
    seed: int
    ranks_only: bool
    """Whether the metric is blind to a shift of all scores, as AUC is."""
    blocks: Ints | None = None
    """Groups of rows that no move may shift as a whole."""
    standard_errors: float = 3.0
    """How surely a move must point the right way, over users, before it is believed."""

    def climb(self, score: Floats, rounds: Sequence[Sequence[Move]]) -> Entry:
        """Make the best move of each round in turn, if any of them helps."""
        rng = generator(self.seed, "leaderboard")
        part_of = (rng.permutation(self.users.max() + 1) % _PARTS)[self.users]
        shuffled = rng.permutation(len(score))
        if self.ranks_only or self.blocks is not None:
            blocks = np.zeros_like(self.users) if self.blocks is None else self.blocks
            rounds = [[move.centred(blocks) for move in moves] for moves in rounds]
        final, votes, worth = score.copy(), Counter[str](), defaultdict[str, float](float)
        for part in range(_PARTS):
            others = np.sort(shuffled[part_of[shuffled] != part][:_MOST_ROWS_SCORED])
            current = score
            for moves in rounds:
                if best := self._best(current, moves, others):
                    move, strength, saved = best
                    current = current + strength * move.change
                    votes[move.name] += 1
                    worth[move.name] += saved
            final[part_of == part] = current[part_of == part]
        agreed = (name for name, count in votes.items() if 2 * count >= _PARTS)
        return Entry(final, tuple(sorted(agreed, key=lambda name: -worth[name])))

    def _best(
        self, score: Floats, moves: Sequence[Move], rows: Ints
    ) -> tuple[Move, float, float] | None:
        """The move and strength that save the most loss on these rows, and that saving."""
        truth, score, users = self.truth[rows], score[rows], self.users[rows]
        if self.ranks_only:
            score = self._levelled(truth, score)
        error = truth - self.outcome.prediction(score)
        start = self.outcome.loss(truth, score)
        best, least = None, start
        for move in moves:
            change = move.change[rows]
            last = start
            # The loss is convex along a move: it falls only at first, and only if it starts to.
            for strength in move.strengths if self._is_sure(change * error, users) else ():
                loss = self.outcome.loss(truth, score + strength * change)
                if loss > last:
                    break
                last = loss
                if loss < least:
                    best, least = (move, strength, start - loss), loss
        return best

    def _levelled(self, truth: Floats, score: Floats) -> Floats:
        """Shifted to the mean of these rows, so that no move wins by a shift alone."""
        for _ in range(_LEVELLING_STEPS):
            prediction = self.outcome.prediction(score)
            step = (truth - prediction).sum() / self.outcome.slope(prediction).sum()
            score = score + np.clip(step, -1, 1)
        return score

    def _is_sure(self, terms: Floats, users: Ints) -> bool:
        if terms.sum() <= 0:
            return False
        by_user = np.bincount(users, terms - terms.mean())
        return bool(terms.sum() > self.standard_errors * np.linalg.norm(by_user))
