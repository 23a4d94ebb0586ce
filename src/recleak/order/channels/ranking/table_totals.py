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

_MOST_MEASURES = 4
_LEAST_EXPLAINED = 0.4
"""The training part's share of a total. One that is much larger counts other things too."""
_AS_GOOD = 0.9
_ROUNDING = 0.01
"""In events."""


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
        cells, ones = (
            grouping.published(np.ones(len(grouping.target.codes))),
            np.ones(events.n_items),
        )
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
    table: SideTable, groupings: Sequence[Grouping], events: Histories, catalogue: Catalogue
) -> tuple[list[TableTotal], list[TableTotal]]:
    """The totals whose formula is found, and each grouping's values as they stand."""
    exact, plain = [], []
    for grouping in groupings:
        measures = [
            ColumnValues(each) for each in table.columns if each.name not in grouping.columns
        ]
        measures = [each for each in measures if not each.is_text and not each.is_moment][
            :_MOST_MEASURES
        ]
        counts = TableTotal.of_rows(grouping, events)
        plain += [_with(counts, each.rank) for each in measures] or [counts]
        tried = [counts, *_formulas(counts, measures, events, catalogue)]
        exact.append(max(tried, key=lambda each: each.explained))
    least = max([_LEAST_EXPLAINED, *(_AS_GOOD * each.explained for each in exact)])
    return [each for each in exact if each.explained >= least], plain


def _formulas(
    counts: TableTotal, measures: Sequence[ColumnValues], events: Histories, catalogue: Catalogue
) -> Iterator[TableTotal]:
    """Each measure as a count, as a share of its context, and as a sum of each attribute."""
    sums = []
    for attribute in catalogue.numbers if measures else ():
        values = np.nan_to_num(attribute.cells.number)
        if values.min() >= 0 and (usual := values @ attribute.popularity):
            training = counts.grouping.totals(events, values / usual, counts.published)
            sums.append((replace(counts, training=training, weights=values / usual), usual))
    context = row_of_cells(counts.published)
    for measure in measures:
        yield (total := _with(counts, measure.number))
        yield from (_with(each, measure.number / usual) for each, usual in sums)
        # The cells that no hidden event is in have the most events for their share.
        size = np.zeros(counts.published.shape[0])
        np.maximum.at(size, context, counts.training / total.published.data.clip(1e-9))
        if (measure.number % 1 > 0).any():
            events_in_all = np.round(total.published.data * size[context])
            yield replace(total, published=with_values(total.published, events_in_all))


def _with(total: TableTotal, values: Floats) -> TableTotal:
    """With a value for each row of the table. None may be zero, or its cell would be lost."""
    return replace(total, published=total.grouping.published(np.nan_to_num(values).clip(1e-9)))
