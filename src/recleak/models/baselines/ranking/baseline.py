"""A baseline of retrieved candidates, which an attack may add its own to."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np

from recleak.core.arrays import Floats, Ints
from recleak.models.baselines.base import Baseline, Candidates, Fold
from recleak.models.baselines.ranking.views import QueryView
from recleak.models.objectives import ListObjective
from recleak.models.products import (
    Sparse,
)
from recleak.models.regression import fit_regression

_MOST_TEACHING_ROWS = 300_000
_SPARE_CANDIDATES = 5
"""An attack ranks anew twice the cutoff of the best honest candidates, and so many more."""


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
