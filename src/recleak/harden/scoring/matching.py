"""Match a submission to the solution. No refusal here depends on the answers.

Exported scorers carry this code, so it needs NumPy alone.
"""

from dataclasses import dataclass
from typing import TypeAlias

import numpy as np

from recleak.core.arrays import Bools, Floats, Ints
from recleak.core.errors import InputError
from recleak.leaderboard.validation import check_predictions
from recleak.metrics.base import Answers

PUBLIC, PRIVATE, IGNORED = "Public", "Private", "Ignored"


@dataclass(frozen=True)
class ItemLists:
    """A list of item ids for each row, laid end to end."""

    items: Ints
    sizes: Ints

    def __getitem__(self, rows: Ints) -> "ItemLists":
        taken, _ = Answers(self.items, self.starts).take(rows)
        return ItemLists(taken.labels, self.sizes[rows])

    @property
    def starts(self) -> Ints:
        return np.concatenate([[0], np.cumsum(self.sizes)])

    def pairs(self, catalogue: int) -> Ints:
        """One number for each row and item."""
        return np.repeat(np.arange(len(self.sizes)) * (catalogue + 1), self.sizes) + self.items

    def check(self, ids: Ints, catalogue: int) -> None:
        """Refuse empty lists, and unknown or repeated items. `ids` names the rows."""
        _refuse_any(ids[self.sizes == 0], "no items for an id")
        faulty = np.flatnonzero((self.items < 1) | (self.items > catalogue))
        unknown = np.unique(self.starts.searchsorted(faulty, "right") - 1)
        _refuse_any(ids[unknown], f"an unknown item (they run from 1 to {catalogue}) for an id")
        repeating = np.unique(_repeats(np.sort(self.pairs(catalogue))) // (catalogue + 1))
        _refuse_any(ids[repeating], "a repeated item for an id")


Values: TypeAlias = Floats | ItemLists
"""For each row, a number or a list of items."""


@dataclass(frozen=True)
class Graded:
    """Predictions beside their answers, as a metric takes them."""

    answers: Answers
    predictions: Floats
    rows: Ints
    """A row of the solution for each query."""


@dataclass(frozen=True)
class Solution:
    """The test rows and their answers. `lists` holds the list of each row, for impressions."""

    ids: Ints
    labels: Values
    lists: Ints | None
    bounds: tuple[float, float]
    catalogue: int
    """How many items there are to rank. 0 where each row takes a number."""

    def match(self, ids: Ints, values: Values) -> Values:
        """A submission's values in the order of the solution, if they are valid."""
        values = values[_places(ids, self.ids)]
        if isinstance(values, ItemLists):
            values.check(self.ids, self.catalogue)
            return values
        return check_predictions(
            values,
            count=len(self.ids),
            bounds=self.bounds,
            name_of=lambda row: f"id '{self.ids[row]}'",
        )

    def grade(self, values: Values, part: Bools) -> Graded:
        """Set matched values beside the answers, for the marked rows."""
        rows, starts = np.flatnonzero(part), None
        if self.lists is not None:
            rows = rows[np.argsort(self.lists[rows], kind="stable")]
            starts = np.flatnonzero(np.r_[True, np.diff(self.lists[rows]) != 0, True])
        given, right = values[rows], self.labels[rows]
        if isinstance(given, ItemLists) and isinstance(right, ItemLists):
            pairs, answers = given.pairs(self.catalogue), np.sort(right.pairs(self.catalogue))
            hits = answers.take(answers.searchsorted(pairs), mode="clip") == pairs
            falling = -np.arange(len(hits), dtype=float)
            return Graded(Answers(hits, given.starts, right.sizes), falling, rows)
        firsts = rows if starts is None else rows[starts[:-1]]
        return Graded(Answers(np.asarray(right), starts), np.asarray(given), firsts)


def _places(ids: Ints, test_ids: Ints) -> Ints:
    """For each test row, its place in the submission.

    >>> _places(np.array([30, 10, 20]), np.array([10, 20, 30]))
    array([1, 2, 0])
    """
    first, count = test_ids.min(), len(test_ids)
    # Consecutive ids, as harden writes them, give their ranks without a sort.
    if test_ids.max() - first + 1 == count:
        wanted, given = test_ids - first, ids - first
        is_known = (given >= 0) & (given < count)
    else:
        ordered = np.sort(test_ids)
        wanted, given = ordered.searchsorted(test_ids), ordered.searchsorted(ids)
        is_known = ordered.take(given, mode="clip") == ids
    _refuse_any(np.sort(ids[~is_known]), "an id that is not in test.csv")
    by_rank = np.full(count, -1)
    by_rank[given] = np.arange(len(ids))
    if np.count_nonzero(by_rank >= 0) < len(ids):
        _refuse_any(_repeats(np.sort(ids)), "a repeated id")
    places: Ints = by_rank[wanted]
    _refuse_any(test_ids[places < 0], "no prediction for an id")
    return places


def _repeats(ordered: Ints) -> Ints:
    return np.unique(ordered[1:][ordered[1:] == ordered[:-1]])


def _refuse_any(ids: Ints, fault: str) -> None:
    if len(ids):
        others = f" (and {len(ids) - 1:,} more)" if len(ids) > 1 else ""
        raise InputError(f"The submission has {fault}: '{ids[0]}'{others}.")
