"""What the tasks that score lists have in common."""

from dataclasses import replace

import numpy as np
import polars as pl
from scipy.sparse import csr_array

from recleak.core.arrays import Floats
from recleak.core.errors import InputError
from recleak.data.ids import places_in
from recleak.data.loading import read_table
from recleak.metrics import Answers
from recleak.models.baselines.base import Baseline
from recleak.models.baselines.ranking.baseline import RetrievalBaseline
from recleak.tasks.base import Predictions, Problem
from recleak.tasks.predictions import on_scale_of, row_predictions

_NOTICEABLE_QUERIES = 3
"""The rule of three: what touches this many queries on average is missed one time in twenty."""


def list_resolution(answers: Answers) -> float:
    return min(_NOTICEABLE_QUERIES / len(answers), 0.5)


def adopt_rows(problem: Problem, predictions: Predictions) -> tuple[Baseline, Floats]:
    """The owner's score for each published candidate, as the honest model."""
    ours = problem.baseline
    values = row_predictions(problem, predictions)[
        problem.candidates.row - len(problem.split.train)
    ]
    score = np.append(ours.score[ours.rehearsed], on_scale_of(ours.score[ours.tested], values))
    return replace(ours, score=score), values


def adopt_lists(
    problem: Problem, ours: RetrievalBaseline, source: Predictions
) -> tuple[Baseline, Floats]:
    """The owner's ranked lists, with the scores that our own model has at those ranks."""
    view, test = ours.views[1], problem.public.test
    table = read_table(source)  # type: ignore[arg-type]
    if table.width != 2:
        raise InputError(
            "The baseline should have two columns: the user, and her items, best first."
        )
    keys, lists = table.to_series(0).cast(pl.String), table.to_series(1)
    names_rows = table.columns[0] in ("id", dict(test.reading.columns).get("row"))
    wanted = test.row_id if names_rows and test.row_id is not None else test.user_ids[test.user]
    places = places_in(keys.unique(maintain_order=True), wanted)
    if keys.n_unique() < len(keys) or places.has_nulls():
        raise InputError("The baseline should have one list for each test user.")
    if not lists.dtype.is_nested():
        lists = lists.cast(pl.String).str.extract_all(r"\S+")
    lists = lists.gather(places).cast(pl.List(pl.String)).list.unique(maintain_order=True)
    sizes = lists.list.len().fill_null(0).to_numpy().astype(np.int64)
    items = places_in(test.item_ids, lists.explode())
    if items.has_nulls() or not sizes.all():
        raise InputError("The baseline has an empty list, or an item that is not in the data.")

    starts, own = np.append(0, np.cumsum(sizes)), view.lists
    rank, query = (
        np.arange(starts[-1]) - starts[:-1].repeat(sizes),
        np.arange(len(sizes)).repeat(sizes),
    )
    falling = own.data[np.lexsort((-own.data, view.query))]
    scores = falling[np.minimum(own.indptr[query] + rank, own.indptr[query + 1] - 1)] - rank / 1000
    theirs = csr_array((scores.astype(np.float32), items.to_numpy(), starts), own.shape)
    return ours.with_views(ours.whole_rehearsal, replace(view, lists=theirs)), theirs.data
