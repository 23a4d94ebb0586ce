"""What every channel is."""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from recleak.core.arrays import Floats
from recleak.core.measurement import Unmeasured
from recleak.models.baselines.base import Baseline
from recleak.models.columns.column import Column
from recleak.order.remedies import DropColumn, RecomputeColumn, Transform
from recleak.tasks import Public


@dataclass(frozen=True, eq=False)
class Features:
    """What an attacker works out from a channel. NaN is a missing value."""

    learnt: Sequence[Floats] = ()
    """Columns over all the baseline's candidates. The rehearsal teaches what they mean."""
    guesses: Mapping[str, Floats] = field(default_factory=dict)
    """Columns over the test's candidates that may run with the labels, named for a reader."""
    changes: Mapping[str, Floats] = field(default_factory=dict)
    """What to add to the test scores, wholly or in part, as where answers can be looked up."""
    ordinary: Sequence[Floats] = ()
    """Like `learnt`, but honest. The null gets them unscrambled, so they are never charged."""
    baseline: Baseline | None = None
    """The baseline that these run over, if the channel proposed candidates or refitted it."""
    details: object = None
    """Whatever the finding's words need."""
    trees: bool = True
    """False where a line through the features is known to do as well, at half the cost."""

    def __add__(self, other: "Features") -> "Features":
        return Features(
            [*self.learnt, *other.learnt],
            {**self.guesses, **other.guesses},
            {**self.changes, **other.changes},
            [*self.ordinary, *other.ordinary],
            self.baseline or other.baseline,
            self.details or other.details,
            self.trees and other.trees,
        )


class Channel(ABC):
    """One way in which the published files may give hidden answers away."""

    name: str
    remedies: tuple[Transform, ...] = ()
    """The changes that may close it, mildest first. `harden` searches these."""
    refits: bool = False
    """Whether the honest model itself profits. The null then brings the baseline to beat."""

    def obstacle(self, public: Public) -> Unmeasured | None:
        """Why the channel cannot be attacked in this release, if it cannot."""
        return None

    def is_partly_open(self, public: Public) -> bool:
        """Whether an attack despite the obstacle can show a leak, though it can clear nothing."""
        return False

    @abstractmethod
    def features(self, public: Public, baseline: Baseline, seed: int) -> Features:
        """The attack. A candidate's features may use only the labels that its fold knows."""

    @abstractmethod
    def null(self, public: Public, rng: np.random.Generator) -> Public | None:
        """The same rows and codes, with this channel scrambled and nothing else.

        The channel is charged with what its attack gains beyond the same attack on this release.
        None stands for an attacker who has only the `ordinary` features.
        """

    def for_null(self, attack: Features) -> "Channel":
        """The channel that attacks the null. It keeps what the attack fitted, if it must."""
        return self


class ColumnChannel(Channel):
    """One published column. Its attack reads `public.columns`, where the null changes it."""

    def __init__(self, column: Column) -> None:
        self.column, self.name = column, f"column:{column.name}"
        place = column.source, column.table
        self.remedies = RecomputeColumn(*place), DropColumn(*place)

    def null(self, public: Public, rng: np.random.Generator) -> Public | None:
        return replace(public, columns={self.column.name: self.column.shuffled(rng)})
