"""The honest model of next-item and top-n: retrieve from an item graph, then rank by a network."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial

import numpy as np
from scipy.sparse import csr_array

from recleak.core.arrays import Bools, Floats, Ints
from recleak.core.parallel import parallel_map
from recleak.core.seeds import generator
from recleak.data.ratings import Ratings
from recleak.data.sampling import choose_users
from recleak.models.baselines.ranking.baseline import RetrievalBaseline, laid_out
from recleak.models.baselines.ranking.graph import ItemGraph
from recleak.models.baselines.ranking.history import Histories, rows_by_list
from recleak.models.baselines.ranking.nearby import Nearby
from recleak.models.baselines.ranking.ranker import Ranker
from recleak.models.baselines.ranking.rehearsal import hide_events
from recleak.models.baselines.ranking.views import QueryView
from recleak.models.svd import unit_rows
from recleak.models.vectors import attribute_vectors

_CANDIDATES = 100
_MOST_GRAPH_EVENTS = 3_000_000
_MOST_TEACHING_ROWS = 1_000_000
_LEAST_REPEATS = 0.002
"""Below this share of events, a repeated item is a slip in the data and not worth a place."""
_MATCHED_NEGATIVES = 40
_LEAST_EVENNESS = 0.2
"""Negatives that lie nearer than this to real items, on the way to even draws, match them."""


def fit_retrieval_baseline(
    train: Ratings,
    test: Ratings,
    *,
    known: Sequence[Ints],
    sequential: bool,
    one_each: bool,
    cutoff: int,
    seed: int,
) -> RetrievalBaseline:
    """`test` has a row for each query, or for each given candidate.

    A model that is not `sequential` reads no order and no times.
    """
    rng = generator(seed, "rehearsal")
    order = None if sequential else np.argsort(train.user + rng.random(len(train)) / 2)
    events = Histories.of(train, order)
    is_hidden = hide_events(events, test.user, rng, one_each=one_each)
    hidden, rest = events.keep(is_hidden), events.keep(~is_hidden)
    rehearsed = hidden.row[hidden.starts[:-1][hidden.sizes > 0]]

    teaches = _teaching_events(train, seed)
    distinct = [events, rest] if teaches[hidden.row].any() else [events]
    fit = partial(_fit_graph, teaches, sequential, seed)
    graphs = parallel_map(fit, distinct, label="Relating items")
    view = partial(
        _view, train, test, repeats=1 - events.distinct.nnz / len(train) > _LEAST_REPEATS
    )
    rehearsal = view(rest, graphs[-1], rehearsed)

    attributes = attribute_vectors(train.item_attributes)
    centred = None if attributes is None else unit_rows(attributes - attributes.mean(0))
    ranker, given = Ranker(max(_CANDIDATES, 2 * cutoff), known, centred), None
    if test.query is None:
        tested = view(events, graphs[0], len(train) + np.arange(len(test)))
        rehearsal, tested = parallel_map(ranker.retrieve, [rehearsal, tested], label="Retrieving")
    else:
        rows, starts = rows_by_list(test.query)
        given = len(train) + rows
        tested = view(events, graphs[0], given[starts[:-1]]).listing(test.item[rows], starts)
        rehearsal = rehearsal.listing(*_matched_lists(train.item[rehearsed], rng))

    answers = hidden.matrix()
    taught, labels = rehearsal.teaching(answers, _MOST_TEACHING_ROWS)
    (network,) = parallel_map(
        partial(ranker.learn, labels, seed), [taught], label="Learning to rank"
    )
    rehearsal, tested = (
        replace(ranker.rank(each, network), graph=each.graph.stripped())
        for each in (rehearsal, tested)
    )
    advantage = None if given is None else _sampling_advantage(rehearsal, tested)
    if advantage is not None:
        tested = tested.scored(tested.lists.data + advantage[tested.lists.indices])
    return RetrievalBaseline(
        hidden=answers,
        given_rows=given,
        sampling_advantage=advantage,
        cutoff=cutoff,
        **laid_out(rehearsal, tested, answers, given),
    )


def _teaching_events(train: Ratings, seed: int) -> Bools:
    """The rows that the graph may count. A test row's prefix can hold another's answer."""
    usable = np.ones(len(train), bool) if train.is_prefix is None else ~train.is_prefix
    sizes = np.bincount(train.user[usable], minlength=train.n_users)
    return np.asarray(usable & choose_users(sizes, _MOST_GRAPH_EVENTS, seed=seed)[train.user])


def _fit_graph(teaches: Bools, sequential: bool, seed: int, events: Histories) -> ItemGraph:
    kept = events.keep(teaches[events.row])
    kept = kept.take(np.flatnonzero(kept.sizes))
    return ItemGraph.fit(kept, generator(seed, "graph"), sequential=sequential)


def _view(
    train: Ratings, test: Ratings, events: Histories, graph: ItemGraph, rows: Ints, *, repeats: bool
) -> QueryView:
    """Of the queries in these published rows, with no candidates yet."""
    users, time, timeline = _of_rows(train.user, test.user, rows), None, None
    if graph.sequential and train.time is not None:
        if test.time is None:
            time = np.append(train.time, train.time.max())[events.last(events.row, -1)[users]]
        else:
            time = _of_rows(train.time, test.time, rows)
        timeline = Nearby.of(train.time[events.row], events.item, time, train.n_items)
    return QueryView(
        events=events,
        graph=graph,
        users=users,
        rows=rows,
        time=time,
        timeline=timeline,
        repeats=repeats,
        is_rehearsal=len(events.row) < len(train) or not len(rows),
        lists=csr_array((len(rows), train.n_items)),
    )


def _of_rows(train: Ints, test: Ints, rows: Ints) -> Ints:
    """The rows are all of one part."""
    return train[rows] if rows.max(initial=0) < len(train) else test[rows - len(train)]


def _matched_lists(answers: Ints, rng: np.random.Generator) -> tuple[Ints, Ints]:
    """Each answer among other users' answers, so that the model learns no trick of sampling."""
    negatives = rng.choice(answers, (len(answers), _MATCHED_NEGATIVES))
    starts = np.arange(len(answers) + 1) * (_MATCHED_NEGATIVES + 1)
    return np.column_stack([answers, negatives]).ravel(), starts


def _sampling_advantage(rehearsal: QueryView, tested: QueryView) -> Floats | None:
    """What popularity is worth where the given negatives are rarer items than real ones are.

    Any model profits from that, so the honest one does too.
    """
    size = np.log(rehearsal.graph.popularity, dtype=np.float32)
    if not rehearsal.lists.nnz:
        return size
    real, listed = (size[view.lists.indices].mean() for view in (rehearsal, tested))
    evenness = (real - listed) / max(real - size.mean(), 0.1)
    return min(evenness, 1) * size if evenness > _LEAST_EVENNESS else None
