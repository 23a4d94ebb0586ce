"""How a table may group the events: by what was met, and by whom, when or after what."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Literal

import numpy as np

from recleak.core.arrays import Floats, Ints
from recleak.models.baselines.ranking.history import Histories
from recleak.models.baselines.ranking.views import QueryView
from recleak.models.products import Sparse, identity, one_hot, products_at, scaled, shares, tally
from recleak.order.channels.catalogue import ItemAttribute
from recleak.order.channels.links import periods
from recleak.tasks.retrieval import Queries

_LATER_PERIODS = (1.0, 0.5, 0.25, 0.125)
"""Weights, where all that is known of a hidden event's time is the user's last one."""


@dataclass(frozen=True, eq=False)
class ItemKey:
    """A column that holds items, or with an `attribute`, groups of them."""

    column: str
    codes: Ints
    """For each row of the table, or -1."""
    attribute: ItemAttribute | None


@dataclass(frozen=True, eq=False)
class ContextKey:
    """A column that holds something which is known of a query, as of any event."""

    column: str
    codes: Ints
    level: Literal["user", "row", "time", "previous", "history"]
    values: Ints
    """The code of each user, published row or item. For times, the starts of the periods."""


@dataclass(frozen=True, eq=False)
class Grouping:
    """One reading of a table. Its cells are contexts by the target's items or groups."""

    target: ItemKey
    contexts: Sequence[ContextKey]
    public: Queries

    @property
    def columns(self) -> list[str]:
        return [self.target.column, *(key.column for key in self.contexts)]

    @property
    def is_of_pairs(self) -> bool:
        """Whether it counts any two items of a user."""
        return any(key.level == "history" for key in self.contexts)

    def published(self, values: Floats) -> Sparse:
        """The cells, from a value for each row of the table."""
        rows = np.arange(len(values))
        contexts = tally(
            self._context([key.codes for key in self.contexts], rows), rows, (self._size, len(rows))
        )
        return (
            contexts @ scaled(one_hot(self.target.codes, self._members.shape[1]), values)
        ).sorted_indices()

    def totals(self, events: Histories, weights: Floats, cells: Sparse) -> Floats:
        """What these events give in the stored cells, with a weight for each item."""
        members = scaled(self._members, weights)
        if self.is_of_pairs:
            met = events.distinct
            return products_at((met @ self._of_items).T.tocsr(), met @ members, cells)
        pairs = tally(self._of_events(events), events.item, (self._size, events.n_items))
        return products_at(pairs, members, cells)

    def asking(self, view: QueryView) -> Sparse:
        """Queries by contexts."""
        own, levels = view.histories, {key.level for key in self.contexts}
        if self.is_of_pairs:
            return shares(own.sets() @ self._of_items)
        if not self.public.one_each and levels - {"user", "previous"}:
            # A set has no one moment, but was met in the same periods as the published events.
            contexts = self._of_events(own, view.users[own.owner])
            return shares(tally(own.owner, contexts, (len(own), self._size)))
        weights = _LATER_PERIODS if "time" in levels and self.public.test.time is None else (1.0,)
        codes = view.users, view.rows, own.last(own.item, -1), view.time
        parts = [
            weight * one_hot(self._context(self._codes(*codes, later=step), view.users), self._size)
            for step, weight in enumerate(weights)
        ]
        return sum(parts[1:], parts[0])

    def _of_events(self, events: Histories, users: Ints | None = None) -> Ints:
        previous, time = (
            np.where(events.step > 0, np.roll(events.item, 1), -1),
            self.public.train.time,
        )
        users = events.owner if users is None else users
        codes = self._codes(users, events.row, previous, None if time is None else time[events.row])
        return self._context(codes, users)

    def _codes(
        self, users: Ints, rows: Ints, previous: Ints, time: Ints | None, later: int = 0
    ) -> list[Ints]:
        at = {"user": users, "row": rows, "previous": previous}
        return [
            periods(key.values, time, later)
            if key.level == "time" and time is not None
            else np.append(key.values, -1)[at[key.level]]
            for key in self.contexts
        ]

    def _context(self, codes: Sequence[Ints], like: Ints) -> Ints:
        """The place of each combination of codes among those of the table, or -1."""
        joint = _joint(codes, len(like))
        place = np.searchsorted(self._combinations, joint) % self._size
        return np.where((self._combinations[place] == joint) & (joint != -1), place, -1)

    @cached_property
    def _combinations(self) -> Ints:
        return np.unique(_joint([key.codes for key in self.contexts], len(self.target.codes)))

    @property
    def _size(self) -> int:
        return len(self._combinations)

    @property
    def _of_items(self) -> Sparse:
        """Items by contexts, for a table of pairs."""
        values = self.contexts[0].values
        return one_hot(self._context([values], values), self._size)

    @property
    def _members(self) -> Sparse:
        attribute = self.target.attribute
        return identity(self.public.train.n_items) if attribute is None else attribute.members


def _joint(codes: Sequence[Ints], size: int) -> Ints:
    joint, is_missing = np.zeros(size, np.int64), np.zeros(size, bool)
    for each in codes:
        joint, is_missing = joint * (2**31 - 1) + each, is_missing | (each < 0)
    return np.where(is_missing, -1, joint)
