"""The queries of the rehearsal or of the test, with their candidates."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np
from scipy.sparse import csr_array

from recleak.core.arrays import Bools, Floats, Ints
from recleak.metrics import Answers
from recleak.models.baselines.ranking.graph import ItemGraph, cosines
from recleak.models.baselines.ranking.history import Histories
from recleak.models.baselines.ranking.nearby import Nearby
from recleak.models.products import (
    Sparse,
    identity,
    products_at,
    ranges,
    row_of_cells,
    shares,
    top_products,
    with_values,
)


@dataclass(frozen=True, eq=False, kw_only=True)
class QueryView:
    """The queries of the rehearsal or of the test, and the events that may be read for them."""

    events: Histories
    """One history for each user code."""
    graph: ItemGraph
    users: Ints
    rows: Ints
    """The published row of each query. Training rows count first."""
    time: Ints | None
    """When each query is asked."""
    timeline: Nearby | None
    """The events by time, with the queries among them."""
    repeats: bool
    """Whether users meet an item again."""
    is_rehearsal: bool
    lists: Sparse
    """Queries by items: the candidates, with their honest scores."""

    @cached_property
    def histories(self) -> Histories:
        """One for each query."""
        return self.events.take(self.users)

    @cached_property
    def met(self) -> Sparse:
        """Queries by items: the user's own events."""
        return self.histories.matrix()

    @cached_property
    def query(self) -> Ints:
        """Of each candidate."""
        return row_of_cells(self.lists)

    @cached_property
    def chances(self) -> Sparse:
        """The lists, with the honest model's chance for each candidate."""
        highest = np.maximum.reduceat(self.lists.data, self.lists.indptr[:-1])
        return shares(with_values(self.lists, np.exp(self.lists.data - highest[self.query])))

    def take(self, queries: Ints) -> Self:
        starts, places = ranges(self.lists.indptr[queries], np.diff(self.lists.indptr)[queries])
        cells = self.lists.data[places], self.lists.indices[places], starts
        return replace(
            self,
            users=self.users[queries],
            rows=self.rows[queries],
            time=None if self.time is None else self.time[queries],
            timeline=self.timeline and replace(self.timeline, places=self.timeline.places[queries]),
            lists=csr_array(cells, (len(queries), self.events.n_items)),
        )

    def listing(self, items: Ints, starts: Ints) -> Self:
        """With these candidates, in this order, repeats included."""
        cells = np.ones(len(items), np.float32), items, starts
        return replace(self, lists=csr_array(cells, self.lists.shape))

    def scored(self, scores: Floats) -> Self:
        return replace(self, lists=with_values(self.lists, scores))

    def best(self, left: Sparse, right: Sparse, count: int, *, seen: bool = False) -> Sparse:
        """Proposals: each query's top items in a product, of those that its user may yet meet."""
        skip = None if seen or self.repeats else self.met
        # The trifle in the popularity settles ties.
        return top_products(left, right, count, scale=self.graph.popularity**0.01, skip=skip)

    def at(self, matrix: Sparse) -> Floats:
        """A matrix of queries by items, as a column over the candidates."""
        return products_at(identity(len(self.users)), matrix, self.lists)

    def shortlisted(self, count: int, proposals: Sequence[Sparse]) -> Self:
        """The best few candidates and the proposed ones. Those never scored get zero, and the
        others at least one.
        """
        lowest = np.minimum.reduceat(self.lists.data, self.lists.indptr[:-1])
        pool = self.scored(self.lists.data - lowest[self.query] + 1).lists
        wider = replace(self, lists=sum(proposals, self._highest(pool, count)))
        return wider.scored(wider.at(pool))

    def score_at(self, rank: int) -> Floats:
        """Of each query's candidate of this rank, or of its last. Scores must be positive."""
        best = self._highest(self.lists, rank)
        return np.minimum.reduceat(np.append(best.data, np.inf), best.indptr[:-1])

    def _highest(self, scores: Sparse, count: int) -> Sparse:
        # A trifle keeps equal scores, which would all be left out, apart.
        apart = self.graph.popularity**1e-4
        return top_products(identity(len(self.users)), scores, count, scale=apart)

    def context(self) -> list[Floats]:
        """What tells how likely a candidate is, also one that the honest model never scored."""
        profile = self.graph.profiles(self.histories)[-1]
        return [
            np.log(self.graph.popularity)[self.lists.indices],
            *cosines([profile], self.graph.counts.directions, self.lists),
        ]

    def labels(self, hidden: Sparse) -> Bools:
        """Of the candidates, given users by items."""
        return np.asarray(self.at(hidden[self.users]) > 0)

    def teaching(self, hidden: Sparse, most_rows: int) -> tuple[Self, Answers]:
        """Some of the queries that have a right candidate, since only those teach anything."""
        useful = np.unique(self.query[self.labels(hidden)])
        rows = np.diff(self.lists.indptr)[useful].sum()
        view = self.take(useful[np.random.default_rng(0).random(len(useful)) * rows < most_rows])
        relevant = np.diff(hidden.indptr)[view.users]
        return view, Answers(view.labels(hidden), view.lists.indptr, relevant)
