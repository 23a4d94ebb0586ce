"""Serial numbers that were given before the split. Each missing number is a hidden event.

If the log was sorted then, the published rows on either side of a gap bracket what it held.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from typing import Literal

import numpy as np

from recleak.core.arrays import Floats, Ints, Numbers
from recleak.models.baselines.ranking.views import QueryView
from recleak.models.products import Sparse, row_of_cells, shares, tally
from recleak.order.channels.catalogue import Catalogue
from recleak.order.channels.ids import id_numbers
from recleak.order.channels.ranking.signals import PairWeights, Product, Signal
from recleak.tasks.columns import ids_of
from recleak.tasks.retrieval import Queries

_JUDGED_ROWS = 100_000
_SORTED = 0.95
"""The share of steps that must follow a key, for the log to count as sorted by it."""
_MOSTLY_RISING = 0.65
"""The same for a key that was read off those very steps. Chance gives a little over half."""
_FEWEST_STEPS = 30
_NARROWEST = 1e-4
"""Of a bracket, as a share of its key's range."""


@dataclass(frozen=True, eq=False)
class _SortKey:
    level: Literal["user", "item", "time"]
    values: Numbers
    """For each user, item or training row."""
    sign: int = 1

    def of_rows(self, public: Queries, rows: Ints) -> Numbers:
        return self.values[
            rows if self.level == "time" else getattr(public.train, self.level)[rows]
        ]

    def of_cells(
        self, view: QueryView, convert: Callable[[Numbers], Floats]
    ) -> Callable[[Sparse], Floats]:
        """The converted key of each candidate in any lists."""
        if self.level == "item":
            of_items = convert(self.values)
            return lambda lists: of_items[lists.indices]
        keys = self.values[view.users] if self.level == "user" else view.time
        assert keys is not None
        of_queries = convert(keys)
        return lambda lists: of_queries[row_of_cells(lists)]


def gap_signals(
    numbers: Ints, public: Queries, view: QueryView, catalogue: Catalogue
) -> list[Signal]:
    """`numbers` has one for each training row. They may also start afresh with each user."""
    order = np.argsort(numbers, kind="stable")
    if np.mean(np.diff(numbers[order]) > 0) < _SORTED:
        order = np.lexsort((numbers, public.train.user))
    steps = np.diff(numbers[order], prepend=numbers.min() - 1)
    stride = max(np.gcd.reduce(steps[1:]), 1)
    missing = np.where(steps > 0, steps, numbers[order] - numbers.min() + stride) // stride - 1
    if np.mean(steps != 0) < _SORTED or np.count_nonzero(missing) < _FEWEST_STEPS:
        return []
    if (keys := _sorted_by(order, public, view, catalogue)) is None:
        return []

    places = np.flatnonzero(view.events.marks(len(order))[order])
    if view.is_rehearsal:
        # The rehearsal has gaps of its own, and those of the test would only blur them.
        missing = np.diff(places, prepend=-1) - 1
    rows, gaps = order[places], np.append(missing.clip(0), 0)
    first, second = keys
    if first.level == "user" and second is None:
        # An order of time, say: the hidden item goes with the two that it stood between.
        beside = rows[(gaps[1:] > 0) | (gaps[:-1] > 0)]
        shape = public.train.n_users, public.train.n_items
        neighbours = tally(public.train.user[beside], public.train.item[beside], shape)[view.users]
        return [Product(shares(neighbours), view.graph.counts.close)]
    return [_brackets(first, second, rows, gaps, public, view)]


def _sorted_by(
    order: Ints, public: Queries, view: QueryView, catalogue: Catalogue
) -> tuple[_SortKey, _SortKey | None] | None:
    """The key whose rows stand together, and one of the other side that runs within them."""
    train, rows = public.train, order[:_JUDGED_ROWS]
    of_items = [id_numbers(train.item_ids), train.item_ids.rank().cast(int).to_numpy()]
    of_items += [each.cells.code for each in catalogue.attributes if not each.is_tags]
    start = np.full(train.n_users, len(train))
    start[train.user] = train.position
    of_users = [id_numbers(train.user_ids), train.user_ids.rank().cast(int).to_numpy(), start]
    items = [_SortKey("item", each) for each in of_items]
    askers = [_SortKey("user", each) for each in of_users]
    if view.time is not None and train.time is not None:
        askers.append(_SortKey("time", train.time))

    for first in (askers[0], *items[:1], *items[2:], *askers[3:]):
        values = first.of_rows(public, rows)
        within, distinct = np.diff(values) == 0, len(np.unique(values))
        if within.sum() < max(_SORTED * (len(rows) - distinct), _FEWEST_STEPS) or (
            _SORTED * np.count_nonzero(~within) > distinct
        ):
            continue
        for second in askers if first.level == "item" else items:
            signs = np.sign(np.diff(second.of_rows(public, rows).astype(float)))[within]
            if abs(signs.sum()) > _SORTED * max(int(np.count_nonzero(signs)), _FEWEST_STEPS):
                return first, replace(second, sign=int(np.sign(signs.sum())))
        if first.level != "time":
            return first, _read_off(first, order, public)
    return None


def _read_off(first: _SortKey, order: Ints, public: Queries) -> _SortKey | None:
    """An order that is not published, such as that of old ids, still shows in the runs."""
    level: Literal["user", "item"] = "user" if first.level == "item" else "item"
    ids = getattr(public.train, level)[order]
    within = np.diff(first.of_rows(public, order)) == 0
    run = np.cumsum(np.append(0, ~within))
    sizes = np.bincount(run)
    through = (np.arange(len(run)) - (np.cumsum(sizes) - sizes)[run] + 1) / (sizes[run] + 1)
    size = len(ids_of(public.train, level))
    # A place in a long run says more.
    totals, weights = (np.bincount(ids, each * sizes[run], size) for each in (through, 1))
    values = (totals + 0.5) / (weights + 1)
    rising = np.mean(np.diff(values[ids])[within] > 0)
    return _SortKey(level, values) if rising > _MOSTLY_RISING else None


def _brackets(
    first: _SortKey,
    second: _SortKey | None,
    rows: Ints,
    gaps: Ints,
    public: Queries,
    view: QueryView,
) -> Signal:
    """Events and candidates stand on one line: the run of their first key, plus a fraction.

    `gaps` counts the missing numbers before each of the `rows`, and after the last.
    """
    values, begins = np.unique(first.of_rows(public, rows), return_index=True)
    runs = np.argsort(np.argsort(begins))

    def run_of(keys: Numbers) -> Floats:
        at = np.searchsorted(values, keys) % len(values)
        return np.where(values[at] == keys, runs[at], np.nan)

    line, parts = run_of(first.of_rows(public, rows)), [first.of_cells(view, run_of)]
    if second is not None:
        every = np.sort(second.sign * second.of_rows(public, rows))

        def fraction(keys: Numbers) -> Floats:
            return np.asarray(np.searchsorted(every, second.sign * keys) / (len(every) + 1))

        line += fraction(second.of_rows(public, rows))
        parts.append(second.of_cells(view, fraction))
    ends = np.concatenate([[0], np.sort(line), [len(values)]])
    return PairWeights(partial(_in_gaps, parts, ends, np.append(0, np.cumsum(gaps))))


def _in_gaps(
    parts: list[Callable[[Sparse], Floats]], ends: Floats, total: Ints, lists: Sparse
) -> list[Floats]:
    """Whether a number is missing where the candidate would stand, and how narrow that gap is."""
    at = sum(part(lists) for part in parts)
    low, high = (np.searchsorted(ends[1:-1], at, side) for side in ("left", "right"))
    missing = (total[high + 1] - total[low]) * np.isfinite(at)
    width = np.clip(ends[high + 1] - ends[low], _NARROWEST, 1)
    return [each.astype(np.float32) for each in (missing > 0, np.log1p(missing / width))]
