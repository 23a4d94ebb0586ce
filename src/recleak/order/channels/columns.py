"""A column of the rows themselves: its own cell, the cells of nearby rows, and its partners."""

from dataclasses import replace

import numpy as np

from recleak.core.arrays import Bools, Floats, Ints
from recleak.models.baselines.base import Baseline
from recleak.models.columns.cells import ColumnValues
from recleak.models.columns.column import Column, dealt_out
from recleak.models.columns.features import (
    joint_key,
    key_features,
    signed_log,
)
from recleak.models.line import Line
from recleak.models.windows import WindowFeatures
from recleak.order.channels.attributes import aggregate_features
from recleak.order.channels.base import ColumnChannel, Features
from recleak.order.channels.guesses import cell_guesses, mean_of_others
from recleak.order.channels.other_rows import other_row_features, running_features
from recleak.order.channels.related import RelatedColumns, identity, key_of
from recleak.tasks import Public
from recleak.tasks.known import own_features

_ROWS_PER_TICK = 20
"""A column with fewer values than one for so many rows is too coarse to order them."""
_RUNS_WITH_TIME = 0.9


class RowColumnChannel(ColumnChannel):
    """A column that is known in advance is honest in its own row, and an attack in all others."""

    def __init__(self, column: Column, related: RelatedColumns) -> None:
        super().__init__(column)
        self.related = related

    def features(self, public: Public, baseline: Baseline, seed: int) -> Features:
        column = public.columns[self.column.name]
        cells, rows = column.cells, np.arange(len(public))
        features = Features(other_row_features(column, public, baseline))
        features += Features(self._held_attributes(cells, public, baseline))
        if column.in_test and len(cells.distinct) > len(cells) / _ROWS_PER_TICK:
            features += Features(_as_a_clock(cells, public, baseline, seed))
        if (group := self.related.running_within(column.name)) is not None:
            features += Features(running_features(cells, group, public, baseline))
        if column.aggregate is not None:
            features += aggregate_features(column.aggregate, public, baseline)
        if not column.in_test:
            return features
        own = own_features(cells, public, baseline)
        if column.is_known:
            return features + Features(ordinary=[] if column.aggregate else own)
        guesses = cell_guesses(cells, rows, baseline)
        if column is self.column:
            # A scrambled column has no partners, and would only borrow what they leak.
            own += self._with_partners(cells, baseline)
            guesses |= self._with_test_partners(cells, baseline)
        return features + Features(own, guesses)

    def null(self, public: Public, rng: np.random.Generator) -> Public:
        """A column that only training has may follow its own row's label, and still does here."""

        def strata(liked: Bools, rows: int) -> Ints:
            in_training = liked.astype(np.int8) * (not self.column.in_test)
            return np.pad(in_training, (0, rows - len(liked)), constant_values=2)

        column = self.column.shuffled(rng, strata(public.train.liked, len(public)))
        if (around := public.surroundings) is not None and column.surrounding is not None:
            cells = dealt_out(column.surrounding, rng, strata(around.liked, around.size))
            column = replace(column, surrounding=cells)
        return replace(public, columns={column.name: column})

    def _held_attributes(
        self, cells: ColumnValues, public: Public, baseline: Baseline
    ) -> list[Floats]:
        """The user's next row may hold an attribute of what she chose, as a last price does."""
        catalogue, candidates = self.related.catalogue, baseline.candidates
        partners = catalogue.partners(self.column.cells, np.arange(len(public)))
        if not partners or catalogue.of_items(self.column.cells) is not None:
            return []
        following = np.append(public.chains["user"].next, len(public))
        rows = [following[candidates.row], following[following[candidates.row]]]
        rows += [candidates.row] * (self.column.in_test and not self.column.is_known)
        return [
            m for each in partners for at in rows for m in each.matches(cells, at, candidates.item)
        ]

    def _with_test_partners(self, cells: ColumnValues, baseline: Baseline) -> dict[str, Floats]:
        own, score = baseline.test_candidates.row, baseline.score[baseline.tested]
        guesses: dict[str, Floats] = {}
        for place, key in enumerate(self.related.test_keys(self.column.name), 1):
            keys = joint_key(key_of(cells)[own], key[own]), key[own]
            jointly, alone = (mean_of_others(each, score - score.mean()) for each in keys)
            guesses[f"its value together with another column's ({place})"] = jointly - alone
        return guesses

    def _with_partners(self, cells: ColumnValues, baseline: Baseline) -> list[Floats]:
        """What two columns tell together, less what the other one tells alone."""
        features, own = [], baseline.candidates.row
        for key in self.related.keys(self.column.name):
            jointly = key_features(joint_key(key_of(cells), key), baseline)
            features += list(np.subtract(jointly, key_features(key, baseline)))
        for other, at in self.related.close_to(self.column.name):
            features.append((identity(cells)[own] == identity(other)[at[own]]).astype(np.float32))
            first, second = cells.number[own], other.number[at[own]]
            share = first / (np.abs(first) + np.abs(second) + 1e-12)
            features += [signed_log(first - second), signed_log(share - 0.5)]
        return features


def _as_a_clock(cells: ColumnValues, public: Public, baseline: Baseline, seed: int) -> list[Floats]:
    """A counter, a second time or an id puts the rows in an order of its own."""
    key = np.nan_to_num(cells.rank if cells.is_text else cells.number)
    line = Line(key, seed=seed)
    of_user, of_all = WindowFeatures(baseline, line.by(public.user)), WindowFeatures(baseline, line)
    near = of_user.residuals(of_user.line.around(2)) + of_all.residuals(of_all.line.around(4))
    time, features = public.time, near + of_user.gaps()
    if time is not None and np.ptp(time) and np.corrcoef(key, time)[0, 1] > _RUNS_WITH_TIME:
        features += of_all.lateness(time)
    return features
