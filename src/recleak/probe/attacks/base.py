"""What every attack has in common."""

from abc import ABC, abstractmethod
from typing import ClassVar, Self

import numpy as np

from recleak.probe.boards import Board
from recleak.probe.view import FinalSubmission, View


class ProbingAttack(ABC):
    """A way to learn labels from scores. It keeps nothing between runs."""

    name: ClassVar[str]
    takes_rows: ClassVar[bool] = True
    takes_lists: ClassVar[bool] = False
    generalises: ClassVar[bool] = False
    """Whether it aims at what the public rows have in common with the private ones."""
    steers: ClassVar[bool] = False
    """Whether it moves its score to where a coarse board tells most, so loses less by one."""

    @classmethod
    def obstacle(cls, view: View) -> str | None:
        """Why the attack cannot be run on this competition, if it cannot."""
        return None

    @classmethod
    def contends(cls, view: View) -> bool:
        """False only where it is costly to run and sure not to be the strongest."""
        return True

    @classmethod
    def prepare(cls, view: View, *, seed: int) -> Self:
        """Do the work that trials on these rows share, whatever the board and its public rows."""
        return cls()

    @abstractmethod
    def run(self, view: View, board: Board, rng: np.random.Generator) -> FinalSubmission:
        """Spend at most the board's budget, then make the final submission."""
