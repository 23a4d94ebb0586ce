"""The tables of a release in which the hidden answers are items."""

from dataclasses import replace
from functools import cached_property

import numpy as np
import polars as pl

from recleak.core.arrays import Floats, Ints
from recleak.core.measurement import Unmeasured
from recleak.core.seeds import generator
from recleak.data.tables import SideTable
from recleak.models.baselines.base import Baseline
from recleak.models.baselines.ranking.views import QueryView
from recleak.models.columns.cells import ColumnValues
from recleak.models.columns.column import Column
from recleak.models.products import identity, tally
from recleak.order.channels.base import Features
from recleak.order.channels.catalogue import Catalogue
from recleak.order.channels.events import start_of_tick
from recleak.order.channels.ranking.base import RetrievalChannel
from recleak.order.channels.ranking.event_columns import event_signals
from recleak.order.channels.ranking.grouping import Grouping, ItemKey
from recleak.order.channels.ranking.ids import id_ranks, nameable
from recleak.order.channels.ranking.item_columns import item_features
from recleak.order.channels.ranking.numbering import numbering_columns, numbering_signals
from recleak.order.channels.ranking.row_order import row_signals, user_signals
from recleak.order.channels.ranking.signals import LISTED, Product, Signal, counted, left_out
from recleak.order.channels.ranking.table_keys import find_groupings
from recleak.order.channels.ranking.table_totals import TableTotal, find_totals
from recleak.order.channels.tables import TableChannel
from recleak.tasks import Public
from recleak.tasks.columns import cells_at, ids_of, table_rows
from recleak.tasks.retrieval import Queries

_NOT_UNDERSTOOD = (
    "Not all that its rows are keyed by could be matched with the items, users or times of the "
    "events, so totals in it that count the hidden events cannot be ruled out."
)


class RetrievalTableChannel(RetrievalChannel, TableChannel):
    def __init__(self, table: SideTable, catalogue: Catalogue) -> None:
        super().__init__(table)
        self.catalogue = catalogue

    def is_partly_open(self, public: Public) -> bool:
        return False


class KeyedTableChannel(RetrievalTableChannel):
    """One row for each id. Its order is a second numbering, and leaks as the first can."""

    def signals(self, public: Queries, view: QueryView) -> list[Signal]:
        table, train = self.published(public), public.train
        if table.join == "item":
            users = id_ranks(train.user_ids)
            return numbering_signals(public, view, _ranks(table, public), nameable(train), users)
        if table.join == "user":
            return user_signals(view, _ranks(table, public))
        rows, signals = table_rows(table, public), []
        if (rows[: len(train)] >= 0).any() and public.one_each:
            signals += row_signals(public, view, rows, "place in the table", shared=True)
        for cells in table.columns:
            is_known = bool({table.name, cells.name} & public.known_in_advance)
            column = Column(name="", source="", cells=cells_at(cells, rows), is_known=is_known)
            signals += event_signals(column, public, view)
        return signals

    def columns(self, public: Queries, view: QueryView) -> list[Floats]:
        table = self.published(public)
        if table.join != "item":
            return []
        return numbering_columns(view, _ranks(table, public), sequential=public.sequential)

    def features(self, public: Public, baseline: Baseline, seed: int) -> Features:
        features, table = super().features(public, baseline, seed), self.published(public)
        if table.join != "item" or table.name in public.known_in_advance:
            return features
        rows = table.rows("item", public.train.item_ids)
        places = cells_at(pl.int_range(len(table.frame), eager=True), rows)
        return features + item_features(places, public, features.baseline or baseline)


class EventTableChannel(RetrievalTableChannel):
    """Further events, or totals of them. Its null has only the totals of the training part."""

    def obstacle(self, public: Public) -> Unmeasured | None:
        table = self.table
        if table.join is None or table.name in public.known_in_advance:
            return super().obstacle(public)
        if not self._groupings:
            return Unmeasured("inconclusive", _NOT_UNDERSTOOD)
        keys = table.frame.select(self._groupings[0].columns)
        is_log = "user" in table.keys or keys.width == table.frame.width
        is_understood = is_log or not keys.is_duplicated().any()
        return None if is_understood else Unmeasured("inconclusive", _NOT_UNDERSTOOD)

    def is_partly_open(self, public: Public) -> bool:
        return bool(self._groupings)

    def signals(self, public: Queries, view: QueryView) -> list[Signal]:
        table, (exact, plain) = self.table, self._totals
        is_known = table.name in public.known_in_advance
        is_timed = table.time is not None and view.time is not None
        signals = [each for total in exact for each in total.subtracted(view)]
        if self._groupings and "user" in table.keys:
            target, is_explained = self._groupings[0].target, exact and not signals
            if (is_timed and not is_explained) or (target.attribute is None and not is_known):
                signals += _later_events(table, target, public, view)
            # With times, a user's values are those of her past, but for the later events.
            plain = [] if is_timed else plain
        if not is_known:
            signals += [each for total in plain for each in total.compared(view)]
        return [each for each in signals if each.is_ordinary or not public.withheld]

    def features(self, public: Public, baseline: Baseline, seed: int) -> Features:
        assert isinstance(public, Queries)
        features, table = super().features(public, baseline, seed), self.table
        if "item" not in table.keys or table.name in public.known_in_advance or self._totals[0]:
            return features
        items = table.codes("item", public.train.item_ids)
        rows = np.bincount(items[items >= 0], minlength=public.train.n_items)
        of_rows = item_features(
            ColumnValues(pl.Series(rows)), public, features.baseline or baseline
        )
        return features + (Features(ordinary=of_rows.ordinary) if public.withheld else of_rows)

    def null(self, public: Public, rng: np.random.Generator) -> Public:
        assert isinstance(public, Queries)
        return replace(public, withheld=True)

    @cached_property
    def _groupings(self) -> list[Grouping]:
        public = self.catalogue.public
        assert isinstance(public, Queries)
        return find_groupings(self.table, public, self.catalogue)

    @cached_property
    def _totals(self) -> tuple[list[TableTotal], list[TableTotal]]:
        return find_totals(self.table, self._groupings, self.catalogue)


def _ranks(table: SideTable, public: Public) -> Ints:
    assert table.join is not None
    rows = table.rows(table.join, ids_of(public.train, table.join))
    # Ids that the table lacks fall at random, since their own order is for `ids` to tell.
    return np.argsort(np.lexsort((generator(0, "unlisted").random(len(rows)), rows)))


def _later_events(
    table: SideTable, target: ItemKey, public: Queries, view: QueryView
) -> list[Signal]:
    """The user's events that are not surely past: all of them, the first and the last."""
    query = np.full(public.train.n_users + 1, -1)
    query[view.users] = np.arange(len(view.users))
    query = query[table.codes("user", public.train.user_ids)]
    events = np.flatnonzero((query >= 0) & (target.codes >= 0))
    if table.time is not None and view.time is not None:
        events = events[table.time[events] >= start_of_tick(view.time, table.time)[query[events]]]
        events = events[np.argsort(table.time[events], kind="stable")]
    first, last = (
        order[np.unique(query[order], return_index=True)[1]] for order in (events, events[::-1])
    )
    attribute, own = target.attribute, identity(len(view.users))
    shape = (
        len(view.users),
        public.train.n_items if attribute is None else attribute.members.shape[1],
    )
    counts = [tally(query[each], target.codes[each], shape) for each in (events, first, last)]
    if attribute is None:
        return [*(Product(own, each, LISTED) for each in counts), *left_out(counts[0], view)]
    return [counted(own, each, attribute, view) for each in counts]
