"""How a list's score depends on the places of its candidates, for any ranking metric."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from recleak.core.arrays import Floats, Ints
from recleak.metrics import Answers, Metric

_PLACES_MEASURED = 128
"""Past these, a place's worth is interpolated up to the last."""


@dataclass(frozen=True, eq=False)
class RankedLists:
    """Each list's candidates stand best first by the honest model, so a candidate is a place."""

    starts: Ints
    query: Ints
    rank: Ints
    """From 0 in each list."""
    worth: Floats
    """What a right item at each place adds to its list's term."""
    single: bool
    """Whether a list is expected to have one right item, so that finding it settles the list."""

    @classmethod
    def of(cls, metric: Metric, starts: Ints, relevant: Ints) -> Self:
        """`relevant` is the number of right items that a participant expects each list to have."""
        sizes = np.diff(starts)
        query = np.repeat(np.arange(len(sizes)), sizes)
        kinds, kind = np.unique(np.column_stack([sizes, relevant]), axis=0, return_inverse=True)
        tables = [_worth(metric, size, right) for size, right in kinds]
        first = np.cumsum(kinds[:, 0]) - kinds[:, 0]
        rank = np.arange(len(query)) - starts[query]
        worth = np.concatenate(tables)[first[kind.ravel()][query] + rank]
        return cls(starts, query, rank, worth, single=bool((relevant == 1).all()))

    def __len__(self) -> int:
        return len(self.starts) - 1

    @property
    def sizes(self) -> Ints:
        return np.diff(self.starts)

    @property
    def backwards(self) -> Ints:
        """For each candidate, the place that it takes when its list is reversed."""
        return self.starts[1:][self.query] - 1 - self.rank

    def total(self, values: Floats) -> Floats:
        """Each list's sum."""
        return np.asarray(np.add.reduceat(values, self.starts[:-1]))

    def candidates(self, queries: Ints) -> Ints:
        return Answers(self.rank, self.starts).take(queries)[1]


def _worth(metric: Metric, size: int, relevant: int) -> Floats:
    """Measured on made-up lists, each with its one hit at another place."""
    places = np.unique(np.minimum([*range(_PLACES_MEASURED), size], size - 1))
    labels = (np.arange(size) == places[:, None]).ravel()
    answers = Answers(labels, np.arange(len(places) + 1) * size, np.full(len(places), relevant))
    terms = metric.sign * metric.terms(answers, -np.tile(np.arange(size, dtype=float), len(places)))
    return np.asarray(np.interp(np.arange(size), places, terms - terms[-1]))
