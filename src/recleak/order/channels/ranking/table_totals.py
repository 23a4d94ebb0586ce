"""A table of totals over all events, less the same totals over the published ones."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from recleak.core.arrays import Floats
from recleak.data.tables import SideTable
from recleak.models.baselines.ranking.history import Histories
from recleak.models.baselines.ranking.views import QueryView
from recleak.models.columns.cells import ColumnValues
from recleak.models.products import Sparse, row_of_cells, with_values
from recleak.order.channels.catalogue import Catalogue
from recleak.order.channels.ranking.grouping import Grouping
from recleak.order.channels.ranking.signals import Signal, counted
from recleak.tasks.base import STRAY_SHARE

_LEAST_EXPLAINED = 0.4
"""The training part's share of a total. One that is much larger counts other things too."""
_AS_GOOD = 0.9
_ROUNDING = 0.01
"""In events."""
_NEARLY_WHOLE = 0.1


@dataclass(frozen=True, eq=False)
class TableTotal:
    """Both values are in events: a sum of prices is divided by the usual price."""

    grouping: Grouping
    published: Sparse
    training: Floats
    """For each stored cell."""
    weights: Floats
    """Of each item."""

    @classmethod
    def of_rows(cls, grouping: Grouping, events: Histories) -> Self:
        """The table's rows, as a count of events."""
        cells = grouping.published(np.ones(len(grouping.target.codes)))
        ones = np.ones(events.n_items)
        return cls(grouping, cells, grouping.totals(events, ones, cells), ones)

    @property
    def explained(self) -> float:
        """The share that the training rows account for, or zero if they overrun it."""
        overruns = self.training > self.published.data * 1.0001 + _ROUNDING
        if overruns.sum() > STRAY_SHARE * np.count_nonzero(self.training):
            return 0.0
        return float(self.training.sum() / (self.published.data.sum() + _ROUNDING))

    def subtracted(self, view: QueryView) -> list[Signal]:
        """The rehearsal gets what the same total over the training part would leave of it."""
        rest = self.published.data - self.training
        if not self._left_over(rest).nnz:
            return []
        if view.is_rehearsal:
            rest = self.training - self._known(view)
        return [self._signal(self._left_over(rest), view)]

    def compared(self, view: QueryView) -> list[Signal]:
        """Where the formula is unknown: the values, and the cells that no known event is in."""
        known = with_values(self.published, self._known(view))
        signals = [
            self._signal(self.published, view),
            replace(self._signal(known, view), is_ordinary=True),
        ]
        if (self.training == 0).any():
            is_filled = self.training > 0 if view.is_rehearsal else True
            signals.append(self._signal(self._left_over(1.0 * (known.data == 0) * is_filled), view))
        return signals

    def _known(self, view: QueryView) -> Floats:
        if not view.is_rehearsal:
            return self.training
        return self.grouping.totals(view.events, self.weights, self.published)

    def _left_over(self, rest: Floats) -> Sparse:
        cells = with_values(self.published, rest * (rest > _ROUNDING + 1e-5 * self.training)).copy()
        cells.eliminate_zeros()
        # A hidden item adds to its pair with every item of the user, so each pair counts once.
        return cells.sign() if self.grouping.is_of_pairs else cells

    def _signal(self, cells: Sparse, view: QueryView) -> Signal:
        return counted(self.grouping.asking(view), cells, self.grouping.target.attribute, view)


def find_totals(
    table: SideTable, groupings: Sequence[Grouping], catalogue: Catalogue
) -> tuple[list[TableTotal], list[TableTotal]]:
    """The totals whose formula is found, and the values of the other measures as they stand."""
    if not groupings:
        return [], []
    counts = [TableTotal.of_rows(each, catalogue.histories) for each in groupings]
    free = map(ColumnValues, table.columns.drop(groupings[0].columns, strict=False))
    measures = [each for each in free if not each.is_text and not each.is_moment]
    exact, plain = _best(counts), list[TableTotal]()
    if not measures:
        return exact, [] if exact else counts
    sums = [found for each in counts for found in _sums(each, catalogue)]
    for measure in measures:
        as_counts = [_with(each, measure.number) for each in counts]
        as_sums = [_with(each, measure.number / usual) for each, usual in sums]
        found = _best([*as_counts, *as_sums]) or _best([*filter(None, map(_as_shares, as_counts))])
        exact += found
        plain += [] if found else [_with(each, measure.rank) for each in counts]
    return exact, plain


def _best(totals: Sequence[TableTotal]) -> list[TableTotal]:
    """Several may hold, as where a table lists each pair of items once."""
    least = max([_LEAST_EXPLAINED, *(_AS_GOOD * each.explained for each in totals)])
    return [each for each in totals if each.explained >= least]


def _sums(counts: TableTotal, catalogue: Catalogue) -> Iterator[tuple[TableTotal, float]]:
    """Of each attribute, with its usual value."""
    for attribute in catalogue.numbers:
        values = np.nan_to_num(attribute.cells.number)
        if values.min() >= 0 and (usual := float(values @ attribute.popularity)):
            training = counts.grouping.totals(catalogue.histories, values / usual, counts.published)
            yield replace(counts, training=training, weights=values / usual), usual


def _as_shares(total: TableTotal) -> TableTotal | None:
    """The counts, if the values are shares of their context."""
    context, values = row_of_cells(total.published), total.published.data.clip(1e-9)
    # The cells that no hidden event is in have the most events for their share.
    size = np.zeros(total.published.shape[0])
    np.maximum.at(size, context, total.training / values)
    events = values * size[context]
    if np.sum(np.abs(events - np.round(events)) < _NEARLY_WHOLE) <= _AS_GOOD * len(events):
        return None
    return replace(total, published=with_values(total.published, np.round(events).clip(1)))


def _with(total: TableTotal, values: Floats) -> TableTotal:
    """With a value for each row of the table. None may be zero, or its cell would be lost."""
    return replace(total, published=total.grouping.published(np.nan_to_num(values).clip(1e-9)))
