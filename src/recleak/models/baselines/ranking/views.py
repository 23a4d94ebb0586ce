"""A baseline of retrieved candidates, which an attack may add its own to."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Self

import numpy as np
from scipy.sparse import csr_array

from recleak.core.arrays import Bools, Floats, Ints
from recleak.metrics import Answers
from recleak.models.baselines.base import Baseline, Candidates, Fold
from recleak.models.baselines.ranking.graph import ItemGraph, cosines
from recleak.models.baselines.ranking.history import Histories
from recleak.models.baselines.ranking.nearby import Nearby
from recleak.models.objectives import ListObjective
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
from recleak.models.regression import fit_regression

_MOST_TEACHING_ROWS = 300_000
_SPARE_CANDIDATES = 5
"""An attack ranks anew twice the cutoff of the best honest candidates, and so many more."""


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
        # A trifle keeps equal scores, which would all be left out, apart.
        apart = self.graph.popularity**1e-4
        best = top_products(identity(len(self.users)), pool, count, scale=apart)
        wider = replace(self, lists=sum(proposals, best))
        return wider.scored(wider.at(pool))

    def score_at(self, rank: int) -> Floats:
        """Of each query's candidate of this rank, or of its last. Scores must be positive."""
        apart = self.graph.popularity**1e-4
        best = top_products(identity(len(self.users)), self.lists, rank, scale=apart)
        return np.minimum.reduceat(np.append(best.data, np.inf), best.indptr[:-1])

    def context(self) -> list[Floats]:
        """What tells how likely a candidate is, also one that the honest model never scored."""
        profile = self.graph.profiles(self.histories)[-1]
        return [
            np.log(self.graph.popularity)[self.lists.indices],
            cosines(profile, self.graph.counts.vectors, self.lists),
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


@dataclass(frozen=True, eq=False, kw_only=True)
class RetrievalBaseline(Baseline):
    views: tuple[QueryView, QueryView]
    """Of the rehearsal and of the test, with the queries that `candidates` holds."""
    whole_rehearsal: QueryView
    hidden: Sparse
    """Users by items: the rehearsal's answers."""
    given_rows: Ints | None
    """Where the test's candidates are published, and so fixed, the row of each."""
    sampling_advantage: Floats | None
    """For each item, the part of its test score that is owed to how negatives were drawn."""
    cutoff: int
    """How many of a query's candidates the metric reads."""

    def with_views(self, rehearsal: QueryView, test: QueryView) -> Self:
        """The same model, for other candidates or scores."""
        return replace(self, **laid_out(rehearsal, test, self.hidden, self.given_rows))

    def proposing(self, *proposals: Sequence[Sparse]) -> Self:
        """The baseline that an attack starts from: the best candidates, and those it proposes.

        The proposals are for the whole rehearsal, and then for the test.
        """
        views = zip((self.whole_rehearsal, self.views[1]), proposals, strict=True)
        count = 2 * self.cutoff + _SPARE_CANDIDATES
        wider = self.with_views(*(view.shortlisted(count, more) for view, more in views))
        # Unless the unscored are put in their place first, every attack would gain by doing so.
        unscored, seen = wider.score == 0, wider.rehearsed
        terms = [np.ones_like(wider.score), *(each - each.mean() for each in wider.context)]
        design = np.column_stack(terms) * unscored[:, np.newaxis]
        loss = wider.objective.loss(wider.rehearsal)
        weights = fit_regression(design[seen], loss, ridge=1.0, offset=wider.score[seen], steps=6)
        # None may enter the part of a list that counts, which would change the honest score.
        (limit,) = wider.columns(lambda view: [view.score_at(self.cutoff)[view.query]])
        return replace(wider, score=wider.score + np.minimum(design @ weights, limit * 0.99))

    def columns(self, of_view: Callable[[QueryView], Sequence[Floats]]) -> list[Floats]:
        """Whole columns, from a function that gives them for the candidates of one view."""
        parts = zip(*map(of_view, self.views), strict=True)
        return [np.concatenate(part, dtype=np.float32) for part in parts]


def laid_out(
    rehearsal: QueryView, test: QueryView, hidden: Sparse, given_rows: Ints | None
) -> dict[str, Any]:
    """The fields of a `RetrievalBaseline` that follow from its two views."""
    taught, answers = rehearsal.teaching(hidden, _MOST_TEACHING_ROWS)
    views, cut = (taught, test), taught.lists.nnz
    candidates = Candidates(
        user=np.concatenate([view.users[view.query] for view in views]),
        item=np.concatenate([view.lists.indices for view in views]),
        row=np.append(
            taught.rows[taught.query], test.rows[test.query] if given_rows is None else given_rows
        ),
        starts=np.append(taught.lists.indptr, cut + test.lists.indptr[1:]),
    )
    published = max(candidates.row.max(), len(test.events.row)) + 1
    asks = np.split(np.arange(len(candidates)), [cut])
    return {
        "views": views,
        "whole_rehearsal": rehearsal,
        "candidates": candidates,
        "rehearsal": answers,
        "objective": ListObjective(),
        "score": np.concatenate([view.lists.data for view in views]),
        "folds": tuple(
            Fold(places, view.events.marks(published))
            for places, view in zip(asks, views, strict=True)
        ),
        "context": [
            np.concatenate(part) for part in zip(*map(QueryView.context, views), strict=True)
        ],
    }
