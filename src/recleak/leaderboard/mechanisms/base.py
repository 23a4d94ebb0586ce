"""What every mechanism has in common."""

from abc import ABC, abstractmethod
from dataclasses import dataclass, field
from typing import ClassVar

import numpy as np
from pydantic import JsonValue

from recleak.core.arrays import Floats
from recleak.core.settings import Settings

TIE = 1e-12
"""Losses this close are equal, so that float noise never decides a strict comparison."""


@dataclass(frozen=True, slots=True)
class Attempt:
    """One submission to each of many independent boards. Lower losses are better."""

    loss: Floats
    last_shown: Floats
    """What each board showed last: infinity before its first submission."""
    spread: Floats
    """The standard error of the difference from the leader, for mechanisms that are `paired`."""
    rows: int
    holdout: tuple[float, float] | None = None
    """The honest model's public loss, and the submission's as its private lead would make it."""
    memory: dict[str, Floats] = field(default_factory=dict)
    """The team's state. A mechanism may keep more in it."""


@dataclass(frozen=True)
class Disclosure:
    """What the published rules tell a participant. Attacks read this, never a mechanism."""

    grid: float
    """Scores are rounded to a multiple of this."""
    margin: float | None = None
    """How much a submission must beat the shown score by to be shown. None: all are shown."""
    paired: bool = False
    """Whether one standard error of the difference from the leader adds to the margin."""
    noise: float = 0.0
    """The standard deviation of the noise added before all else."""
    truncates: bool = False
    """Whether scores are cut off at the grid, and not rounded."""
    checks: int = 0
    """The most times that one account's scores can depend on the private rows."""
    check_grid: float = 0.0
    """How finely each of those gives a private score away."""


class Mechanism(Settings, ABC):
    """A rule for what a leaderboard shows."""

    name: ClassVar[str]
    keeps_state: ClassVar[bool] = False

    @abstractmethod
    def show(self, attempt: Attempt, rng: np.random.Generator) -> Floats:
        """The loss that each board shows. A submission that changes it becomes the leader."""

    @abstractmethod
    def disclosure(self, rows: int) -> Disclosure:
        """The rule as a participant knows it, on a board of `rows` public rows."""

    @abstractmethod
    def describe(self) -> str:
        """A noun phrase for reports."""

    def as_settings(self) -> dict[str, JsonValue]:
        """Plain values that `make_mechanism(**values)` turns back into this mechanism."""
        return {"name": self.name, **self.model_dump()}


def round_to(loss: Floats, grid: float) -> Floats:
    """The nearest multiple of `grid`, with no trace of the digits below it."""
    return np.asarray(np.rint(loss / grid) * grid)
