"""What a numbering of the items gives away, be it their ids or their places in a table."""

from collections.abc import Iterator

import numpy as np
from scipy.ndimage import maximum_filter1d, median_filter, minimum_filter1d
from scipy.sparse import csr_array

from recleak.core.arrays import Bools, Floats, Ints, Numbers
from recleak.models.baselines.ranking.views import QueryView
from recleak.models.products import identity, ranges
from recleak.order.channels.ranking.signals import Product, Signal
from recleak.tasks.retrieval import Queries

_REACH = 25
"""Each number is compared with so many others, so that a stray one spoils only its neighbours."""
_MOST_CLAIMS = 30
"""A skipped number that so many queries could have used is no help to any."""
_STEPS = np.array([-2, -1, 1, 2, 3])


def numbering_signals(
    public: Queries, view: QueryView, rank: Ints, named: Bools, users: Ints
) -> list[Signal]:
    """`rank` orders the items and `users` the users. Only `named` items can be proposed unseen."""
    signals = [
        signal
        for keys, places in _lines(public, view, users)
        for signal in _skipped(view, rank, named, keys, places)
    ]
    by_rank = np.argsort(rank)
    near = by_rank[np.clip(rank[:, np.newaxis] + _STEPS, 0, len(rank) - 1).ravel()]
    starts = np.arange(len(rank) + 1) * len(_STEPS)
    adjacent = csr_array((named[near].astype(np.float32), near, starts), (len(rank), len(rank)))
    return [*signals, Product(view.graph.recent(view.histories), adjacent)]


def _lines(public: Queries, view: QueryView, users: Ints) -> Iterator[tuple[Numbers, Numbers]]:
    """The orders in which numbers may have been given: a key for each event, and each query."""
    events, train = view.events, public.train
    if public.sequential:
        # Within a user too, numbers run with the sequence.
        scale = events.sizes.max(initial=0) + 2
        yield (users * scale).repeat(events.sizes) - events.age, users[view.users] * scale + 0.5
        last_row = view.histories.last(view.histories.row, 0)
        yield train.position[events.row], train.position[last_row] + 0.5
    else:
        start = np.full(len(events), np.inf)
        np.minimum.at(start, events.owner, train.position[events.row].astype(float))
        yield from ((keys.repeat(events.sizes), keys[view.users]) for keys in (users, start))
    if view.time is not None and train.time is not None:
        yield train.time[events.row], view.time


def _skipped(
    view: QueryView, rank: Ints, named: Bools, keys: Numbers, places: Numbers
) -> list[Signal]:
    """Items numbered by first appearance: a number that turns up late was used by a hidden event.

    That event lay between the first appearances of the numbers on either side. `keys` place the
    events on a line, and `places` the queries.
    """
    first = np.full(len(rank), np.inf)
    np.minimum.at(first, view.events.item, keys.astype(float))
    by_rank, half = np.argsort(rank), len(first) // 2
    first = first[by_rank]
    if half and np.median(first[:half]) > np.median(first[half:]):
        first, by_rank = first[::-1], by_rank[::-1]
    latest = minimum_filter1d(
        np.append(first[1:], np.inf), _REACH, origin=-(_REACH // 2), mode="nearest"
    )
    is_skipped = (first > latest) | np.isinf(first)
    earliest = maximum_filter1d(
        np.where(is_skipped, -np.inf, first), _REACH, origin=_REACH // 2, mode="nearest"
    )

    order = np.argsort(places, kind="stable")
    low, high = (
        np.searchsorted(places[order], earliest),
        np.searchsorted(places[order], latest, "right"),
    )
    claims = np.where(
        is_skipped & named[by_rank] & (high - low <= _MOST_CLAIMS), high - low, 0
    ).clip(0)
    number, slot = np.repeat(np.arange(len(first)), claims), ranges(low, claims)[1]
    run = np.cumsum(~is_skipped)
    step, length = np.arange(len(run)) - np.searchsorted(run, run), np.bincount(run)[run]
    # A run of skipped numbers was used up in the order of the queries that could claim it.
    offset = (slot - low[number] + 0.5) / claims[number] - (step[number] - 0.5) / np.maximum(
        length[number] - 1, 1
    )
    weights = (
        1 / claims[number],
        np.exp(-3 * np.abs(offset)) / claims[number],
        1 / np.maximum(step[number], 1),
    )
    matrices = [
        csr_array((each.astype(np.float32), (order[slot], by_rank[number])), view.lists.shape)
        for each in weights
    ]
    # A set can hide many new items.
    counts = 0, 4 * len(_STEPS), 0
    return [Product(identity(len(places)), *each) for each in zip(matrices, counts, strict=True)]


def numbering_columns(view: QueryView, rank: Ints, *, sequential: bool) -> list[Floats]:
    """Where a candidate's number lies among those of the user's own items, and of the catalogue."""
    own, query, number = view.histories, view.query, rank[view.lists.indices]
    span = 2 * len(rank)
    marks = np.sort(
        np.append(
            own.owner.astype(np.int64) * span + rank[own.item], [-span, span * (len(own) + 1)]
        )
    )
    keys = query * span + number
    above = np.searchsorted(marks, keys)
    distances = [
        np.minimum(gap, len(rank)) for gap in (marks[above] - keys, keys - marks[above - 1])
    ]
    columns = [*np.log1p(distances), number / len(rank)]
    if sequential:
        from_last = number - own.last(rank[own.item], 0)[query]
        columns += [np.arcsinh(from_last), np.log1p(np.abs(from_last))]
    # Numbers that were given out by popularity tell how many events each item has lost.
    counts = np.floor(view.graph.popularity)[np.argsort(rank)]
    return [*columns, np.arcsinh(median_filter(counts, _REACH) - counts)[number]]
