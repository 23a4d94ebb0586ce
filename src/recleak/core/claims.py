"""What a reproduction of a paper returns."""

from typing import Literal, TypeAlias

from recleak.core.exhibits import Exhibit
from recleak.core.intervals import Estimate
from recleak.core.settings import Frozen

Outcome: TypeAlias = Literal["holds", "holds in part", "does not hold", "inconclusive"]


class Claim(Frozen):
    """A statement of the paper beside what was measured."""

    statement: str
    measure: str
    measured: Estimate
    chance: float | None = None
    outcome: Outcome
    comment: str = ""


class Figure(Frozen):
    """One of the paper's figures, or an experiment of ours. `name` is safe as a file name."""

    name: str
    title: str
    exhibits: tuple[Exhibit, ...]


class Reproduction(Frozen):
    paper: str
    seed: int
    claims: tuple[Claim, ...]
    figures: tuple[Figure, ...]
    notes: tuple[str, ...] = ()
