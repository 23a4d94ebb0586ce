"""A training part and a hidden test part."""

from dataclasses import dataclass
from typing import Literal, TypeAlias

from recleak.data.ratings import Ratings

SplitKind: TypeAlias = Literal["given", "random", "last-per-user", "global-time"]


@dataclass(frozen=True)
class Split:
    """Two tables with the same codes, attribute tables and like threshold.

    In a `given` split each part's `position` counts in its own file; in the others, both count
    in the one file that they were cut from.
    """

    train: Ratings
    test: Ratings
    kind: SplitKind
    description: str
