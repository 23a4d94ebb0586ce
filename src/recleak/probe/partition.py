"""Which test rows are public and which private."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from recleak.core.arrays import Bools, Ints
from recleak.core.seeds import generator

_DRAWS = 20


@dataclass(frozen=True, eq=False)
class Partition:
    """The owner's own parts, or else a fresh draw in each trial. Arrays run over the queries."""

    is_high: Bools
    """Two classes, of which a draw of single rows keeps the proportion."""
    share: float
    needs_both: bool = False
    """Whether a part with one class has no score, as under AUC."""
    given: Bools | None = None
    groups: Ints | None = None
    """Whole groups are drawn, if there are any."""

    def public(self, seed: int, trial: int) -> Bools:
        if self.given is not None:
            return self.given
        public = np.full(len(self.is_high), self.share == 1)
        if self.share == 1:
            return public
        rng = generator(seed, "public rows", trial)
        if self.groups is None:
            for rows, count in self._strata:
                public[rng.choice(rows, count, replace=False, shuffle=False)] = True
            return public
        sizes = np.bincount(self.groups)
        for _ in range(_DRAWS):
            drawn = rng.permutation(len(sizes))
            chosen = drawn[np.cumsum(sizes[drawn]) - sizes[drawn] / 2 < self.share * len(public)]
            public = np.isin(self.groups, chosen, kind="table")
            if self.can_score(public) and self.can_score(~public):
                break
        return public

    def can_score(self, part: Bools) -> bool:
        size, high = np.count_nonzero(part), np.count_nonzero(part & self.is_high)
        return bool(0 < high < size if self.needs_both else size)

    def keeps_whole(self, group: Ints) -> bool:
        """Whether the owner's parts cut through these groups far less than chance would."""
        if self.given is None:
            return False
        size, inside = np.bincount(group), np.bincount(group, self.given)
        by_chance = (size - 1).sum() * self.share * (1 - self.share)
        return bool((inside * (1 - inside / size)).sum() < by_chance / 2)

    def is_block(self, time: Ints | None) -> bool:
        """Whether one of the owner's parts ends before the other begins."""
        if self.given is None or time is None or self.given.all():
            return False
        inside, outside = time[self.given], time[~self.given]
        return bool(inside.max() < outside.min() or outside.max() < inside.min())

    @cached_property
    def has_private(self) -> bool:
        return self.can_score(~self.public(0, 0))

    @cached_property
    def _strata(self) -> list[tuple[Ints, int]]:
        """Each class, and how many of it are public: at least one, where it has any."""
        high, low = np.flatnonzero(self.is_high), np.flatnonzero(~self.is_high)
        total = max(round(self.share * len(self.is_high)), 2)
        from_high = np.clip(round(total * len(high) / len(self.is_high)), 1, total - 1)
        from_high = min(max(from_high, total - len(low)), len(high))
        return [(high, from_high), (low, min(total - from_high, len(low)))]
