"""What an attacker on a masked release is given, and what she answers."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import TypeAlias

import numpy as np

from recleak.core.arrays import Bools, Floats, Ints
from recleak.privacy.attacks.rules import Affinity
from recleak.privacy.cells import Cells
from recleak.privacy.schemes.base import NoiseModel

SURE = 20.0
"""The log odds that stand for certainty."""


def sigmoid(log_odds: Floats) -> Floats:
    """`scipy.special.expit`, on vector instructions and with no second array."""
    odds_against = np.negative(log_odds)
    with np.errstate(over="ignore"):
        np.exp(odds_against, out=odds_against)
    odds_against += 1
    return np.asarray(np.reciprocal(odds_against, out=odds_against))


@dataclass(frozen=True)
class Guess:
    """An attacker's beliefs about some cells."""

    cells: Cells
    log_odds: Floats
    """That the cell is a real rating. Mere scores, if she says which cells she has `marked`."""
    p_like: Floats | None = None
    """That the true rating is a like, if there is one. None if she does not read values."""
    marked: Bools | None = None

    @classmethod
    def believing(cls, cells: Cells) -> "Guess":
        """Every cell is real, and shows its true value."""
        return cls(cells, np.broadcast_to(np.float32(SURE), len(cells)))

    @cached_property
    def p_real(self) -> Floats:
        return sigmoid(self.log_odds)

    @cached_property
    def per_user(self) -> Floats:
        """How many real cells each user is expected to have."""
        return self.cells.sum_by_user(self.p_real)

    @property
    def likes(self) -> Floats:
        """`p_like`, or the shown values where she does not read them."""
        return self.cells.liked.astype(np.float32) if self.p_like is None else self.p_like

    def without_users(self, gone: Bools) -> "Guess":
        """The same cells, where those of these users have no chance of being real."""
        log_odds = np.where(np.repeat(gone, self.cells.per_user), -np.inf, self.log_odds)
        return Guess(self.cells, log_odds, self.p_like)

    def of_rows(self, rows: Ints) -> tuple["Guess", Ints]:
        """About these users alone, with their new codes. A row of -1 stays so."""
        chosen = np.zeros(self.cells.n_users, dtype=bool)
        chosen[rows] = True
        return self.of_users(chosen), np.where(rows >= 0, np.cumsum(chosen)[rows] - 1, -1)

    def of_users(self, chosen: Bools) -> "Guess":
        kept = np.repeat(chosen, self.cells.per_user)
        p_like = None if self.p_like is None else self.p_like[kept]
        return Guess(self.cells.of_users(chosen), self.log_odds[kept], p_like)


@dataclass(frozen=True)
class Knowledge:
    """All that follows from the release and from public facts. It holds no true rating."""

    release: Cells
    noise: NoiseModel
    blind: Guess
    asked: Cells
    """The shown cells, and any empty ones that might hide a rating."""
    seed: int
    votes: Floats | None = None
    affinity: Affinity | None = None


Attacker: TypeAlias = Callable[[Cells], Guess]
"""From the true ratings of some users to beliefs that are scored on the other users."""
CellAttack: TypeAlias = Callable[[Knowledge], Guess | Attacker | None]
"""Gives a guess, or an attacker who must first be trained, or None where it does not apply."""
