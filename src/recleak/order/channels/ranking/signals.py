"""The ways in which an attack weighs each query's items, and proposes some of its own."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from scipy.sparse import csr_array

from recleak.core.arrays import Floats
from recleak.models.baselines.ranking.nearby import WIDTHS, Nearby, Side
from recleak.models.baselines.ranking.views import QueryView
from recleak.models.products import (
    Sparse,
    identity,
    overlaps,
    products_at,
    row_of_cells,
    scaled,
    tally,
    top_products,
    with_values,
)
from recleak.order.channels.catalogue import ItemAttribute

PROPOSALS = 6
"""For each query, from each source."""
LISTED = 25
"""Proposals from a source that names items, and may name many."""
_MOST_GROUPS = 100
_MOST_SEARCHED = 5_000_000
"""Pairs of a query and a popular item that are weighed one by one."""
_LEFT_OUT = "the items that it leaves out"
_LEAST_LISTED = 0.5
_SURE = 3
"""A weight that counts so many times its log odds overrules the honest model's order."""


@dataclass(frozen=True, eq=False, kw_only=True)
class Signal(ABC):
    """It belongs to one view, whose queries are the rows of any lists that it is given."""

    guess: str | None = None
    """Its name for a reader, where the rehearsal may not show what the test does."""
    is_ordinary: bool = False
    """Whether an honest model could have it, so that the null does too."""

    @abstractmethod
    def columns(self, lists: Sparse) -> list[Floats]:
        """Over the cells of queries by items."""

    def proposed(self, view: QueryView) -> list[Sparse]:
        """The honest candidates that rise most by the last column, which is like log odds."""
        return [self._reweighed(view, view.chances)]

    def _reweighed(self, view: QueryView, chances: Sparse) -> Sparse:
        odds = np.exp(np.clip(_SURE * np.nan_to_num(self.columns(chances)[-1]), -30, 30))
        return view.best(
            identity(len(view.users)), with_values(chances, chances.data * odds), LISTED
        )


@dataclass(frozen=True, eq=False)
class Product(Signal):
    """A weight for each query and item, as the product of two sparse factors."""

    left: Sparse
    right: Sparse
    proposals: int = PROPOSALS
    """How many of its heaviest items join each query's candidates."""
    seen: bool = False
    """Whether to propose items that the user has met, even if users never meet one twice."""

    def columns(self, lists: Sparse) -> list[Floats]:
        return [np.sqrt(products_at(self.left, self.right, lists))]

    def proposed(self, view: QueryView) -> list[Sparse]:
        if not self.proposals:
            return []
        return [view.best(self.left, self.right, self.proposals, seen=self.seen)]


@dataclass(frozen=True, eq=False)
class ItemCounts(Signal):
    """A product that counts events, so that a zero may rule an item out."""

    left: Sparse
    right: Sparse
    popularity: Floats

    def columns(self, lists: Sparse) -> list[Floats]:
        counts = products_at(self.left, self.right, lists)
        lift = counts / (self.popularity * len(self.popularity)).astype(np.float32)[lists.indices]
        return [np.sign(counts), np.log1p(lift), np.log1p(counts)]

    def proposed(self, view: QueryView) -> list[Sparse]:
        return [view.best(self.left, self.right, LISTED), *super().proposed(view)]


@dataclass(frozen=True, eq=False)
class GroupCounts(Signal):
    """Events that are known only by their item's group, such as its category."""

    counts: Sparse
    """Queries by groups."""
    attribute: ItemAttribute
    view: QueryView

    def columns(self, lists: Sparse) -> list[Floats]:
        counts, members = self.counts, self.attribute.members
        usual = self.attribute.group_share[counts.indices]
        # A group that the honest model expects already tells little of any one item in it.
        expected = (products_at(self.view.chances, members, counts) + usual) / 2
        lifts = (with_values(counts, counts.data / share) for share in (usual, expected))
        query = row_of_cells(lists)
        columns = [np.log1p(overlaps(each, members, query, lists.indices)) for each in lifts]
        return [np.sign(columns[0]), *columns]

    def proposed(self, view: QueryView) -> list[Sparse]:
        members, popularity = self.attribute.members.T.tocsr(), view.graph.popularity
        weights = scaled(members, 1 / self.attribute.group_share, popularity)
        likeliest = top_products(identity(members.shape[0]), weights, 2 * LISTED)
        return [view.best(self.counts, likeliest, LISTED), *super().proposed(view)]


def counted(
    left: Sparse, right: Sparse, attribute: ItemAttribute | None, view: QueryView
) -> Signal:
    """The columns of `right` are the attribute's groups, or without one, the items."""
    if attribute is None:
        return ItemCounts(left, right, view.graph.popularity / view.graph.popularity.sum())
    apart = np.linspace(1, 1.001, right.shape[1])
    return GroupCounts(top_products(left, right, _MOST_GROUPS, scale=apart), attribute, view)


@dataclass(frozen=True, eq=False)
class NearValue(Signal):
    """A number for each query, which the hidden item's attribute may equal or lie near."""

    numbers: Floats
    attribute: ItemAttribute
    proposes: bool = True

    def columns(self, lists: Sparse) -> list[Floats]:
        return self.attribute.closeness(self.numbers, row_of_cells(lists), lists.indices)

    def proposed(self, view: QueryView) -> list[Sparse]:
        if not self.proposes:
            return []
        group, queries = self.attribute.cells.code, np.flatnonzero(np.isfinite(self.numbers))
        line = np.lexsort((-view.graph.popularity, group))
        first = np.searchsorted(group[line], self.attribute.nearest(self.numbers[queries]))
        near = line[(first[:, np.newaxis] + np.arange(LISTED) - LISTED // 3).clip(0, len(line) - 1)]
        nearest = tally(queries.repeat(LISTED), near.ravel(), view.lists.shape)
        return [view.best(identity(len(view.users)), nearest, LISTED), *super().proposed(view)]


@dataclass(frozen=True, eq=False)
class PairWeights(Signal):
    """Weights that must be worked out pair by pair. Only popular items are searched."""

    weigh: Callable[[Sparse], list[Floats]]

    def columns(self, lists: Sparse) -> list[Floats]:
        return self.weigh(lists)

    def proposed(self, view: QueryView) -> list[Sparse]:
        popularity, queries = view.graph.popularity, len(view.users)
        head = np.sort(np.argsort(-popularity)[: _MOST_SEARCHED // max(queries, 1)])
        items, starts = np.tile(head, queries), np.arange(queries + 1) * len(head)
        searched = csr_array((popularity[items], items, starts), view.lists.shape)
        return [self._reweighed(view, searched), *super().proposed(view)]


def left_out(listed: Sparse, view: QueryView) -> list[Signal]:
    """A list that skips what a user has met, as a shelf of bestsellers does, skips the answer too.

    `listed` is queries by items.
    """
    listed, queries = listed.sign(), len(view.users)
    share = listed.sum(0) / (queries + 1 - view.histories.distinct.sum(0))
    surprise = -np.log1p(-share.clip(0, queries / (queries + 1))).astype(np.float32)

    def weigh(lists: Sparse) -> list[Floats]:
        return [surprise[lists.indices] * (1 - products_at(identity(queries), listed, lists))]

    return [PairWeights(weigh, guess=_LEFT_OUT)] if share.max() > _LEAST_LISTED else []


def nearby_signals(nearby: Nearby, side: Side) -> list[Signal]:
    """The widest window only tells what is popular, and proposes nothing."""
    return [
        Product(*nearby.window(width, side), PROPOSALS * (width < WIDTHS[-1])) for width in WIDTHS
    ]
