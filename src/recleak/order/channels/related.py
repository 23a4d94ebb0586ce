"""Which columns say something only together.

The training labels tell. In the test rows, which may differ, the honest scores stand in for them.
"""

from collections import defaultdict
from collections.abc import Collection
from dataclasses import dataclass
from functools import cached_property
from itertools import combinations, islice

import numpy as np

from recleak.core.arrays import Floats, Ints
from recleak.core.codes import dense_codes
from recleak.models.baselines.base import Baseline
from recleak.models.baselines.drift import DAY
from recleak.models.columns.cells import ColumnValues
from recleak.models.line import Chain
from recleak.order.channels.catalogue import Catalogue
from recleak.tasks import Public

_MOST_WORK = 20_000_000
"""Rows times pairs. The more pairs there are, the fewer rows each is tried on."""
_ROWS = (4_000, 400_000)
_MOST_PAIRS = 20_000
_BINS = 8
_SURE = 6.0
"""In standard errors, and high: pairs are many, and the statistic has a long tail."""
_MOST_PARTNERS = 2
_CLOSE = 0.9
"""Columns whose ranks correlate so strongly measure one thing, and their difference is new."""
_LEAST_EQUAL = 0.01
_SAMPLE = 5_000
_RUNNING_ROWS, _MOST_RUNNING_KEYS = 30_000, 40
_FEWEST_LEVELS = 100
_SMALL_STEP = 0.25
"""Of the step between two rows of a user, of an item, or drawn at random."""


@dataclass(frozen=True, eq=False)
class RelatedColumns:
    """One search serves all the columns of a release."""

    public: Public
    baseline: Baseline

    @cached_property
    def catalogue(self) -> Catalogue:
        return Catalogue(self.public)

    def keys(self, name: str) -> list[Ints]:
        """The keys of all rows that share labels jointly with this column, and not alone."""
        return [self._keys[other] for other in self._partners[name][:_MOST_PARTNERS]]

    def test_keys(self, name: str) -> list[Ints]:
        """Likewise among the test rows alone, and for the other columns of the rows."""
        return [self._keys[other] for other in self._test_partners[name][:_MOST_PARTNERS]]

    def running_within(self, name: str) -> Ints | None:
        """The column within whose values this number moves by small steps, as a budget does."""
        cells = self.public.columns[name].cells
        if cells.is_text or len(cells.distinct) < _FEWEST_LEVELS:
            return None
        rank = cells.rank[self._first_rows]

        def step(key: str | int) -> float:
            earlier, later = self._successive[key]
            steps = np.abs(rank[later] - rank[earlier])
            steps = steps[steps > 0]
            return float(np.median(steps)) if len(steps) >= _FEWEST_LEVELS else np.inf

        best = min((key for key in self._successive if key != name), key=step)
        is_new = isinstance(best, str) and step(best) < _SMALL_STEP * min(step(0), step(1), 0.3)
        return self._keys[best] if is_new else None

    @cached_property
    def _first_rows(self) -> Ints:
        return self.public.in_order[:_RUNNING_ROWS]

    @cached_property
    def _successive(self) -> dict[str | int, tuple[Ints, Ints]]:
        """Among the first rows, for each key: the rows that have a next one, and that one."""
        rows = np.arange(len(self._first_rows))
        pairs: dict[str | int, tuple[Ints, Ints]] = {}
        for name, key in islice(self._keys.items(), _MOST_RUNNING_KEYS):
            following = Chain.of(rows, key[self._first_rows]).next
            pairs[name] = rows[following < len(rows)], following[following < len(rows)]
        return pairs

    def close_to(self, name: str) -> list[tuple[ColumnValues, Ints]]:
        """The columns that are nearly this one, or often equal to it, and each row's cell."""
        cells, sample = self.public.columns[name].cells, self._sample
        values, ranks, likeness = identity(cells)[sample], _centred(cells.rank[sample]), {}
        by_chance = np.square(cells.counts[:-1] / len(cells)).sum()
        for other, (other_values, other_ranks) in self._sampled.items():
            is_equal = np.mean(values == other_values) > by_chance * 1.3 + _LEAST_EQUAL
            likeness[other] = max(ranks @ other_ranks, _CLOSE * is_equal) * (other != name)
        close = sorted((n for n in likeness if likeness[n] >= _CLOSE), key=lambda n: -likeness[n])
        return [self._cells[other] for other in close[:_MOST_PARTNERS]]

    @cached_property
    def _cells(self) -> dict[str, tuple[ColumnValues, Ints]]:
        public = self.public
        at = {"row": np.arange(len(public)), "user": public.user, "item": public.item}
        return {name: (c.cells, at[c.level]) for name, c in public.columns.items() if c.in_test}

    @cached_property
    def _sample(self) -> slice:
        return slice(None, None, 1 + len(self.public) // _SAMPLE)

    @cached_property
    def _sampled(self) -> dict[str, tuple[Floats, Floats]]:
        return {
            name: (identity(cells)[at[self._sample]], _centred(cells.rank[at[self._sample]]))
            for name, (cells, at) in self._cells.items()
        }

    @cached_property
    def _keys(self) -> dict[str | int, Ints]:
        """The user, the item and the day go by number, since a column could have any name."""
        public = self.public
        keys: dict[str | int, Ints] = {0: public.user, 1: public.item}
        if public.time is not None:
            keys[2] = dense_codes(public.time // DAY)[1]
        return keys | {name: key_of(cells)[at] for name, (cells, at) in self._cells.items()}

    @cached_property
    def _partners(self) -> dict[str | int, list[str | int]]:
        fold, train = self.baseline.folds[-1], self.public.train
        # Whole users, so that the rows of one sitting stay together.
        rows = np.argsort(train.user, kind="stable")
        rows = rows[fold.known[rows]]
        return self._search(self._keys, rows, fold.residual[rows])

    @cached_property
    def _test_partners(self) -> dict[str | int, list[str | int]]:
        names = [name for name in self._cells if self.public.columns[name].level == "row"]
        rows, score = self.baseline.test_candidates.row, self.baseline.score[self.baseline.tested]
        return self._search(names, rows, score)

    def _search(
        self, names: Collection[str | int], rows: Ints, target: Floats
    ) -> dict[str | int, list[str | int]]:
        """For each key, the others with which it explains the rows' `target`, best first."""
        pairs = [*filter(self._is_open, islice(combinations(names, 2), _MOST_PAIRS))]
        most = np.clip(_MOST_WORK // max(len(pairs), 1), *_ROWS)
        rows, residual = rows[:most], target[:most].astype(np.float64)
        keys = {name: dense_codes(self._keys[name][rows])[1].astype(np.intp) for name in names}
        alone = {name: _without(key, residual) for name, key in keys.items()}
        strength = {
            (a, b): _shared(keys[a], keys[b], _without(keys[b], alone[a])) for a, b in pairs
        }
        partners = defaultdict(list)
        for first, second in sorted(pairs, key=lambda pair: -strength[pair]):
            if strength[first, second] > _SURE:
                partners[first].append(second)
                partners[second].append(first)
        return partners

    def _is_open(self, pair: tuple[str | int, str | int]) -> bool:
        columns = (self.public.columns[name] for name in pair if isinstance(name, str))
        return any(column.level == "row" and not column.is_known for column in columns)


def are_close(first: ColumnValues, second: ColumnValues) -> bool:
    """Whether two columns of numbers measure one thing."""
    if first.is_text or second.is_text:
        return False
    sample = slice(None, None, 1 + len(first) // _SAMPLE)
    return bool(_centred(first.rank[sample]) @ _centred(second.rank[sample]) >= _CLOSE)


def _centred(ranks: Floats) -> Floats:
    """Of length one, so that products are correlations."""
    filled = ~np.isnan(ranks)
    centred = np.where(filled, ranks - ranks[filled].sum() / max(filled.sum(), 1), 0)
    return np.asarray(centred / (np.linalg.norm(centred) + 1e-9))


def key_of(cells: ColumnValues) -> Ints:
    """The value where values recur, and else its eighth of the range."""
    if cells.is_text or len(cells.distinct) < len(cells) / 2:
        return cells.code
    return np.nan_to_num(cells.rank * _BINS, nan=_BINS).astype(np.int32)


def identity(cells: ColumnValues) -> Floats:
    """Numbers that are equal between two columns where their cells are."""
    return cells.by_value(cells.distinct.hash() % 2**52) if cells.is_text else cells.number


def _without(key: Ints, values: Floats) -> Floats:
    return np.asarray(values - (np.bincount(key, values) / np.bincount(key))[key])


def _shared(first: Ints, second: Ints, residual: Floats) -> float:
    """How alike the residuals of rows with both keys equal are, in standard errors."""
    cells = first * (second.max() + 1) + second
    if cells.max() > 4 * len(cells):
        cells = dense_codes(cells)[1]
    squares = np.square(residual)
    products = np.square(np.bincount(cells, residual)).sum() - squares.sum()
    variance = 2 * (np.square(np.bincount(cells, squares)).sum() - squares @ squares)
    return float(products / (variance + 1) ** 0.5)
