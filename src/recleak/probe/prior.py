"""What a participant believes of the labels before any query."""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np

from recleak.core.arrays import Floats, Ints

LIKE_LEVELS = np.array([0.0, 1.0])
_LEAST_CHANCE = 1e-9
_MOST_SHIFT = 60
"""It makes any chance 0 or 1 to the last digit that counts, and overflows no float."""


@dataclass(frozen=True, eq=False)
class Prior:
    """For each row, or for each candidate of each list."""

    mean: Floats
    variance: Floats
    levels: Floats
    """The values that a label can take, in order: 0 and 1, or the rating scale."""
    trained: bool
    """Whether it comes from an honest model of the training data."""
    rated: bool = False

    @classmethod
    def flat(cls, rows: int, levels: Floats, *, rated: bool = False) -> Self:
        """The belief of one who knows nothing of the labels, not even the share of likes."""
        return cls(np.full(rows, levels.mean()), np.full(rows, levels.var()), levels, False, rated)

    @classmethod
    def of_chances(cls, chances: Floats) -> Self:
        chances = np.clip(chances, _LEAST_CHANCE, 1 - _LEAST_CHANCE)
        return cls(chances, np.maximum(chances * (1 - chances), 1e-6), LIKE_LEVELS, trained=True)

    @cached_property
    def slope(self) -> Floats:
        """How fast each mean moves with a shift."""
        return np.sqrt(self.variance) / 2 if self.rated else self.variance

    def shifted(self, shift: Floats | float) -> Floats:
        """The means after a shift in log odds, or for ratings in halves of a deviation."""
        if self.rated:
            return np.asarray(np.clip(self.mean + shift * self.slope, *self.levels[[0, -1]]))
        return np.asarray(
            1 / (1 + self._odds_against * np.exp(-np.clip(shift, -_MOST_SHIFT, _MOST_SHIFT)))
        )

    @cached_property
    def _odds_against(self) -> Floats:
        return (1 - self.mean) / self.mean


@dataclass(frozen=True, eq=False)
class Grouping:
    """Rows that may share an effect which the honest model lacks, such as those of one user."""

    name: str
    code: Ints
    variance: Floats
    """Of each group's effect, as a shift: a first guess, which attacks refine from the scores."""
