"""A column of the events. A query keeps that of its hidden event, if the test file has it."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from recleak.core.arrays import Floats, Ints
from recleak.models.baselines.base import Baseline
from recleak.models.baselines.ranking.views import QueryView
from recleak.models.columns.cells import ColumnValues
from recleak.models.columns.column import Column
from recleak.models.products import identity, one_hot, shares, tally
from recleak.order.channels.base import ColumnChannel, Features
from recleak.order.channels.catalogue import Catalogue, ItemAttribute, for_each_id, spaced
from recleak.order.channels.guesses import cell_guesses
from recleak.order.channels.ranking.base import RetrievalChannel
from recleak.order.channels.ranking.gaps import gap_signals
from recleak.order.channels.ranking.row_order import row_signals
from recleak.order.channels.ranking.signals import (
    LISTED,
    NearValue,
    Product,
    Signal,
    counted,
    left_out,
)
from recleak.tasks import Public
from recleak.tasks.retrieval import Queries

ROWS_PER_KEY = 3
_BINS = 64
"""A number that does not recur, such as a price, is matched by its part of the range."""
_MOST_LEFT = 0.8
"""Of an attribute's variance. A formula that leaves more is found by the bins as well."""
_FEWEST_ROWS = 50
_WIDEST_NUMBERING = 50
"""Whole numbers that lie further apart than this, on average, count no rows."""


class CatalogueChannel(RetrievalChannel, ColumnChannel):
    """A column that is set against what the release says of its items."""

    def __init__(self, column: Column, catalogue: Catalogue, cells: ColumnValues) -> None:
        super().__init__(column)
        self.catalogue, self.cells = catalogue, cells


class EventColumnChannel(CatalogueChannel):
    def signals(self, public: Queries, view: QueryView) -> list[Signal]:
        column, cut = public.columns[self.column.name], len(public.train)
        signals = event_signals(column, public, view)
        signals += self._held_values(column, public, view) + self._worked_out(column, public, view)
        if _counts_rows(cells := column.cells):
            numbers = np.nan_to_num(cells.number).astype(np.int64)
            signals += gap_signals(numbers[:cut], public, view, self.catalogue)
        if _is_own(column, public) and not cells.recurs and not cells.missing[:cut].all():
            signals += row_signals(public, view, cells.code, "value", shared=True)
        return signals

    def features(self, public: Public, baseline: Baseline, seed: int) -> Features:
        column = public.columns[self.column.name]
        features = super().features(public, baseline, seed)
        if public.test.query is None or column.is_known or not column.in_test:
            return features
        # Given candidates have a row each, and so a cell of their own.
        return features + Features(
            guesses=cell_guesses(column.cells, np.arange(len(public)), baseline)
        )

    def _held_values(self, column: Column, public: Queries, view: QueryView) -> list[Signal]:
        """A cell holds the hidden item's attribute: the query's own, or one of the user's rows."""
        cells, own, queries = column.cells, view.histories, identity(len(view.users))
        asking = [view.rows] * _is_own(column, public)
        is_of_others = self.catalogue.of_items(self.cells) is None
        asking += [own.last(own.row, -1)] * (is_of_others and public.sequential)
        judged = np.arange(len(public.train)), np.arange(len(public.train), len(public))
        signals: list[Signal] = []
        for attribute in self.catalogue.partners(self.cells, *judged):
            size, named = len(cells.counts), attribute.named_by(cells)
            if cells.is_text:
                marks = (one_hot(_at(cells.code, rows, -1), size) for rows in asking)
                signals += [counted(each, named, attribute, view) for each in marks]
            else:
                signals += [
                    NearValue(_at(cells.number, rows, np.nan), attribute) for rows in asking
                ]
            if is_of_others:
                # What the user's published items do not account for stands for a hidden one.
                held = tally(own.owner, cells.code[own.row], (len(own), size)) @ named
                rest = (held - view.met @ attribute.members).maximum(0)
                usual = counted(view.graph.recent(own), attribute.members, attribute, view)
                signals += [
                    counted(queries, rest, attribute, view),
                    replace(usual, is_ordinary=True),
                ]
        return signals

    def _worked_out(self, column: Column, public: Queries, view: QueryView) -> list[Signal]:
        """A difference, a ratio or a running total gives the hidden item's attribute."""
        if self.cells.is_text or not public.sequential or not self.catalogue.numbers:
            return []
        own, is_own = view.histories, _is_own(column, public)
        signals: list[Signal] = []
        for attribute, weights in self._formulas(public, is_own):
            last = own.last(own.row, -1), own.last(own.item, -1), own.sizes
            terms = _terms(column.cells, attribute, view.rows if is_own else None, *last)
            signals.append(NearValue(terms @ weights, attribute))
        return signals

    def _formulas(self, public: Queries, is_own: bool) -> Iterator[tuple[ItemAttribute, Floats]]:
        """The attributes that a line through the terms foretells better than the last item does."""
        events = self.catalogue.histories
        at = spaced(np.flatnonzero(events.step > 0))
        before = events.row[at - 1], events.item[at - 1], events.step[at]
        for attribute in self.catalogue.numbers:
            terms = _terms(self.cells, attribute, events.row[at] if is_own else None, *before)
            wanted = attribute.cells.number[events.item[at]]
            usable = np.isfinite(terms).all(1) & np.isfinite(wanted)
            if usable.sum() < _FEWEST_ROWS:
                continue
            terms, wanted = terms[usable], wanted[usable]
            lengths = np.linalg.norm(terms, axis=0) + 1e-12
            weights = np.linalg.lstsq(terms / lengths, wanted)[0] / lengths
            plain = terms[:, :2] @ np.linalg.lstsq(terms[:, :2], wanted)[0]
            if np.var(wanted - terms @ weights) < _MOST_LEFT * np.var(wanted - plain):
                yield attribute, weights


def event_signals(column: Column, public: Queries, view: QueryView) -> list[Signal]:
    """A cell may name the hidden item, or go with some items. So may a cell of an earlier event."""
    cells, events, own, size = column.cells, view.events, view.histories, len(column.cells.counts)
    last = own.last(own.row, -1)
    asking = [last, view.rows] if _is_own(column, public) else [last]
    signals: list[Signal] = []
    if (named := cells.naming(public.train.item_ids)) is not None:
        signals += [
            Product(one_hot(_at(cells.code, rows, -1), size), named, LISTED) for rows in asking
        ]
        signals.append(
            Product(tally(own.owner, cells.code[own.row], (len(own), size)), named, LISTED)
        )
        signals += left_out(one_hot(_at(cells.code, asking[-1], -1), size) @ named, view)
    if not column.is_known:
        key, steps = _key(cells), np.flatnonzero(events.age > 0)
        pairs = [(events.row[steps], events.item[steps + 1]), (events.row, events.item)]
        for rows, (sources, items) in zip(asking, pairs, strict=False):
            # What the last item's own category suggests, the honest model could learn as well.
            if rows is not last or for_each_id(cells, public.train.item, events.n_items) is None:
                signals.append(goes_with(key, rows, sources, items, events.n_items))
    return signals


def goes_with(key: Ints, asking: Ints, sources: Ints, items: Ints, n_items: int) -> Signal:
    """For each query's key, the share of each item among the `sources` with that key."""
    size = int(key.max()) + 1
    return Product(
        one_hot(_at(key, asking, -1), size), shares(tally(key[sources], items, (size, n_items)))
    )


def _terms(
    cells: ColumnValues,
    attribute: ItemAttribute,
    rows: Ints | None,
    last_rows: Ints,
    last_items: Ints,
    steps: Ints,
) -> Floats:
    """Events by terms: the last item's attribute, and each cell times one, that and the step."""
    before = _at(attribute.cells.number, last_items, np.nan)
    numbers = [_at(cells.number, each, np.nan) for each in (last_rows, rows) if each is not None]
    products = (number * factor for number in numbers for factor in (1, before, steps))
    return np.column_stack([np.ones(len(before)), before, *products])


def _is_own(column: Column, public: Queries) -> bool:
    """Whether a query's own cell is open to attack."""
    return column.in_test and not column.is_known and public.test.query is None


def _counts_rows(cells: ColumnValues) -> bool:
    values = cells.distinct
    if not values.dtype.is_numeric() or len(values) < 2 or (values % 1 != 0).any():
        return False
    return bool(np.median(np.diff(values.to_numpy())) <= _WIDEST_NUMBERING)


def _key(cells: ColumnValues) -> Ints:
    if cells.is_text or len(cells.distinct) * ROWS_PER_KEY < len(cells):
        return cells.code
    return np.nan_to_num(cells.rank * _BINS, nan=_BINS).astype(np.int32)


def _at(values: np.ndarray, rows: Ints, missing: float) -> np.ndarray:
    return np.where(rows < 0, missing, values[rows])
