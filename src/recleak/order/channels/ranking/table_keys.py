"""Which columns of a table stand for the items, the users or the times of the events."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from recleak.core.arrays import Ints
from recleak.data.ids import places_in
from recleak.data.tables import SideTable
from recleak.data.values import as_text
from recleak.models.columns.cells import ColumnValues
from recleak.order.channels.catalogue import Catalogue, spaced
from recleak.order.channels.links import links, table_periods
from recleak.order.channels.ranking.grouping import ContextKey, Grouping, ItemKey
from recleak.tasks import Public
from recleak.tasks.retrieval import Queries

_LEAST_NAMED = 0.5


def find_groupings(table: SideTable, public: Queries, catalogue: Catalogue) -> list[Grouping]:
    """Of two columns of items, either may be the one that was met first."""
    targets = list(_item_keys(table, public, catalogue))[:2]
    taken = {key.column for key in targets}
    contexts = [key for key in _context_keys(table, public) if key.column not in taken]
    if len(targets) < 2 or (targets[0].attribute is None) != (targets[1].attribute is None):
        return [Grouping(target, contexts, public) for target in targets[:1]]
    first, second = targets
    return in_turn(first, second, contexts, public) + in_turn(second, first, contexts, public)


def in_turn(
    earlier: ItemKey, target: ItemKey, contexts: Sequence[ContextKey], public: Queries
) -> list[Grouping]:
    """The earlier item is any of the user's, or in a sequence, the one just before."""
    attribute = earlier.attribute
    values = np.arange(public.train.n_items) if attribute is None else attribute.cells.code
    key = ContextKey(earlier.column, earlier.codes, "history", values)
    keys = [[key], [*contexts, replace(key, level="previous")]]
    return [Grouping(target, each, public) for each in keys[: 1 + public.sequential]]


def _item_keys(table: SideTable, public: Queries, catalogue: Catalogue) -> Iterator[ItemKey]:
    train = public.train
    if "item" in table.keys:
        yield ItemKey(table.keys["item"], table.codes("item", train.item_ids), None)
    for column in table.columns:
        cells, rows = ColumnValues(column), np.arange(len(column))
        # Numbers match by chance, so they must also share a name.
        alike = [
            a for a in catalogue.partners(cells, rows) if cells.is_text or a.name in column.name
        ]
        if alike:
            # Of a text and its tags, the one that the column holds whole.
            groups = [np.append(each.groups_of(cells.distinct), -1)[cells.code] for each in alike]
            best = int(np.argmax([np.mean(each >= 0) for each in groups]))
            yield ItemKey(column.name, groups[best], alike[best])
        elif holds_items(
            codes := places_in(train.item_ids, as_text(column)).fill_null(-1).to_numpy(), public
        ):
            yield ItemKey(column.name, codes, None)


def holds_items(codes: Ints, public: Public) -> bool:
    """A count could be an id too, but keeps to the lowest few."""
    named = spaced(codes[codes >= 0])
    if len(named) == 0 or np.mean(codes >= 0) < _LEAST_NAMED:
        return False
    theirs, ours = (
        np.ptp(np.quantile(each, [0.2, 0.8])) for each in (named, spaced(public.train.item))
    )
    return bool(4 * theirs > ours)


def _context_keys(table: SideTable, public: Queries) -> Iterator[ContextKey]:
    train = public.train
    if "user" in table.keys:
        users = table.codes("user", train.user_ids)
        yield ContextKey(table.keys["user"], users, "user", np.arange(train.n_users))
    if timed := table_periods(table, train.time):
        yield ContextKey(timed[0], timed[1], "time", timed[2])
    for name, (codes, of_rows) in links(table, public).items():
        if len(np.unique(of_rows[len(train) :])) > 1:
            yield ContextKey(name, codes, "row", of_rows)
