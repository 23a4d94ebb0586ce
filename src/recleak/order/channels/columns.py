"""A column of the rows themselves: its own cell, the cells of nearby rows, and its partners."""

from dataclasses import replace

import numpy as np
from scipy.sparse import csr_array

from recleak.core.arrays import Floats, Ints
from recleak.models.baselines.base import Baseline
from recleak.models.columns.cells import ColumnValues
from recleak.models.columns.column import Column
from recleak.models.columns.features import (
    holds,
    joint_key,
    key_features,
    signed_log,
)
from recleak.models.line import Line
from recleak.models.windows import WindowFeatures
from recleak.order.channels.attributes import aggregate_features
from recleak.order.channels.base import ColumnChannel, Features
from recleak.order.channels.guesses import cell_guesses
from recleak.order.channels.related import RelatedColumns, identity, key_of
from recleak.tasks import Public
from recleak.tasks.known import own_features

_ROWS_PER_TICK = 20
"""A column with fewer values than one for so many rows is too coarse to order them."""
_RUNS_WITH_TIME = 0.9
_FEW_VALUES = 12
"""A number with no more values than this may be a category."""


class RowColumnChannel(ColumnChannel):
    """A column that is known in advance is honest in its own row, and an attack in all others."""

    def __init__(self, column: Column, related: RelatedColumns) -> None:
        super().__init__(column)
        self.related = related

    def features(self, public: Public, baseline: Baseline, seed: int) -> Features:
        column = public.columns[self.column.name]
        cells, rows = column.cells, np.arange(len(public))
        features = Features(_of_other_rows(cells, public, baseline))
        if column.in_test and len(cells.distinct) > len(cells) / _ROWS_PER_TICK:
            features += Features(_as_a_clock(cells, public, baseline, seed))
        if column.aggregate is not None:
            features += aggregate_features(column.aggregate, public, baseline)
        if not column.in_test:
            return features
        own = own_features(cells, public, baseline)
        if column.is_known:
            return features + Features(ordinary=[] if column.aggregate else own)
        if column is self.column:
            # A scrambled column has no partners, and would only borrow what they leak.
            own += self._with_partners(cells, baseline)
        return features + Features(own, cell_guesses(cells, rows, baseline))

    def null(self, public: Public, rng: np.random.Generator) -> Public:
        """A column that only training has may follow its own row's label, and still does here."""
        strata = np.full(len(public), 2)
        strata[: len(public.train)] = 0 if self.column.in_test else public.train.liked
        return replace(public, columns={self.column.name: self.column.shuffled(rng, strata)})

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


def _of_other_rows(cells: ColumnValues, public: Public, baseline: Baseline) -> list[Floats]:
    """A later row may tell of this one's outcome, and a running total may count it."""
    own, features = baseline.candidates.row, []
    # The last entry stands for a row that does not exist.
    rank, number = np.append(cells.rank, np.nan), np.append(cells.number, np.nan)
    code = np.append(cells.code, len(cells.counts))
    is_category = cells.is_text or len(cells.distinct) <= _FEW_VALUES
    named = cells.naming(public.train.item_ids)
    for role, chain in public.chains.items():
        for other in (chain.next, chain.previous):
            features.append(rank[other[own]])
            if cells.missing.any():
                features.append(np.append(cells.missing, np.nan)[other[own]])
            if role != "file":
                features.append(signed_log(number[other[own]] - number[own]))
            if role == "user" and cells.recurs:
                features.append((code[other[own]] == code[own]).astype(np.float32))
            if role == "user" and is_category and cells.recurs:
                features += key_features(code[other], baseline)[:1]
            if role == "user" and named is not None:
                exists = other[own] < len(public)
                features.append(
                    holds(named, cells.code[other[own] * exists], baseline.candidates.item) * exists
                )
        if role != "file" and not cells.is_text:
            features += _against_group(number, own, chain.next, chain.place, getattr(public, role))
    following = np.append(public.chains["user"].next, len(public))
    features.append(rank[following[following[own]]])
    if named is not None:
        by_user = csr_array(
            (np.ones(len(public), np.float32), (public.user, cells.code)),
            (public.train.n_users, named.shape[0]),
        )
        total = holds(
            (by_user @ named).sorted_indices(), baseline.candidates.user, baseline.candidates.item
        )
        features.append(np.log1p(total - holds(named, cells.code[own], baseline.candidates.item)))
    return features


def _against_group(
    number: Floats, own: Ints, following: Ints, place: Ints, group: Ints
) -> list[Floats]:
    """Undoes a running mean, a mean that leaves out only its own row, and a scale of each id."""
    added = (number[following[own]] - number[own]) * (place[own] + 1) + number[own]
    values, filled = np.nan_to_num(number[:-1]), ~np.isnan(number[:-1])
    count = np.bincount(group, filled).clip(1)
    excess = (values - (np.bincount(group, values) / count)[group]) * filled
    spread = np.sqrt(np.bincount(group, np.square(excess)) / count)
    standard = excess[own] / (spread[group[own]] + 1e-9 * np.abs(values[own]) + 1e-30)
    return [signed_log(added), standard, signed_log(excess[own] * count[group[own]])]
