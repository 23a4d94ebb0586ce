"""What a release says of its items, and which other cells hold the same kind of value.

A cell need not name a hidden item to give it away. Its price, or its brand, may be enough.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import polars as pl
from scipy.sparse import csr_array

from recleak.core.arrays import Floats, Ints
from recleak.data.ids import places_in
from recleak.models.baselines.ranking.history import Histories
from recleak.models.columns.cells import ColumnValues
from recleak.models.columns.embeddings import paired_vectors
from recleak.models.columns.features import has_words
from recleak.models.products import Sparse, one_hot, overlaps
from recleak.tasks import Public
from recleak.tasks.base import STRAY_SHARE
from recleak.tasks.columns import cells_at

_SAMPLE = 20_000
_MOST_PARTNERS = 2
_MOST_NUMBERS = 12
_MOST_TAGS = 5_000
"""More distinct words than this are prose."""
_LEAST_MATCH = 0.03
_MOST_DISTANCE = 0.25
"""Kolmogorov's, between two columns of numbers that may measure the same thing."""
_FINEST_SHARE = 1e-4
_MOST_DECIMALS = 6
_ROUNDING = 1e-6


@dataclass(frozen=True, eq=False)
class ItemAttribute:
    """Items with the same value, or the same tag, form a group."""

    name: str
    cells: ColumnValues
    """One for each item."""
    popularity: Floats
    """Each item's share of the events."""
    is_tags: bool = False

    @cached_property
    def members(self) -> Sparse:
        """Items by groups."""
        if self.is_tags:
            return csr_array(one_hot(self.cells.code, len(self.cells.counts)) @ self.cells.words[0])
        return one_hot(np.where(self.cells.missing, -1, self.cells.code), len(self.cells.distinct))

    @cached_property
    def group_share(self) -> Floats:
        return np.asarray(self.popularity @ self.members)

    def groups_of(self, values: pl.Series) -> Ints:
        """The group that each value stands for, or -1."""
        if not self.cells.is_text:
            return self._equal(ColumnValues(values).number)
        groups = self.cells.words[1] if self.is_tags else self.cells.distinct
        return places_in(groups, values.cast(pl.String)).fill_null(-1).to_numpy()

    def named_by(self, cells: ColumnValues) -> Sparse:
        """The codes of a column by the groups that they hold, as a whole or among their words."""
        size, whole = self.members.shape[1], np.append(self.groups_of(cells.distinct), -1)
        if (whole >= 0).mean() > 0.5 or not has_words(cells):
            return one_hot(whole, size)
        return csr_array(cells.words[0] @ one_hot(self.groups_of(cells.words[1]), size))

    def nearest(self, numbers: Floats) -> Ints:
        """The group whose value is closest to each number."""
        return np.searchsorted((self._values[1:] + self._values[:-1]) / 2, numbers)

    def place(self, numbers: Floats) -> Floats:
        """The share of events whose item has a lower value. NaN stays."""
        return np.where(np.isnan(numbers), np.nan, self._places[self.nearest(numbers)])

    def closeness(self, numbers: Floats, asking: Ints, items: Ints) -> list[Floats]:
        """Of each item's value to one of the `numbers`. The last column is like log odds."""
        group = self.cells.code[items]
        share = np.append(self.group_share, np.nan).astype(np.float32)[group] + _FINEST_SHARE
        apart = self.place(numbers)[asking] - np.append(self._places, np.nan)[group]
        apart = np.abs(apart, dtype=np.float32)
        equal = np.where(self._equal(numbers)[asking] == group, -np.log(share), 0)
        return [equal, -np.square(apart), -np.log(2 * apart + share)]

    def matches(self, cells: ColumnValues, rows: Ints, items: Ints) -> list[Floats]:
        """How well each item's value fits the cell of the row beside it. Past the last is none."""
        if not cells.is_text:
            return self.closeness(np.append(cells.number, np.nan), rows, items)
        codes = np.append(cells.code, len(cells.distinct))[rows]
        return [np.sign(overlaps(self.named_by(cells), self.members, codes, items))]

    def by_rank(self, numbers: Floats) -> Floats:
        """The values that stand as high among the events as the numbers do among themselves."""
        ranks = ColumnValues(pl.Series(numbers)).rank / max(np.isfinite(numbers).mean(), 1e-9)
        return np.asarray(np.interp(ranks, self._places, self._values))

    def likeness(self, cells: ColumnValues, rows: Ints) -> float:
        """How surely these cells hold values of this attribute, from 0 to 1."""
        rows = rows[cells.code[rows] < len(cells.distinct)]
        if cells.is_text != self.cells.is_text or len(np.unique(cells.code[rows])) < 2:
            return 0.0
        if cells.is_text:
            return float(np.mean(np.diff(self.named_by(cells).indptr)[cells.code[rows]] > 0))
        numbers = cells.number[rows]
        equal, by_chance = (
            np.mean(self._equal(numbers + step) >= 0) for step in (0, unit(numbers))
        )
        inside = numbers[(self._values[0] <= numbers) & (numbers <= self._values[-1])]
        if len(inside) < _LEAST_MATCH * len(numbers):
            return 0.0
        theirs = np.bincount(self.nearest(inside), minlength=len(self._values)) / len(inside)
        distance = np.abs(np.cumsum(theirs - self.group_share / self.group_share.sum())).max()
        return float(
            max(equal * (equal > 3 * by_chance), (1 - distance) * (distance < _MOST_DISTANCE))
        )

    @cached_property
    def _values(self) -> Floats:
        values = np.zeros(len(self.cells.counts))
        values[self.cells.code] = self.cells.number
        return values[:-1]

    @cached_property
    def _places(self) -> Floats:
        return np.asarray(
            (np.cumsum(self.group_share) - self.group_share / 2) / self.group_share.sum()
        )

    def _equal(self, numbers: Floats) -> Ints:
        group = self.nearest(numbers)
        return np.where(np.abs(self._values[group] - numbers) < _ROUNDING, group, -1)


@dataclass(frozen=True, eq=False)
class Catalogue:
    """The channels of a release share it. Nothing is worked out until one of them asks."""

    public: Public

    @cached_property
    def events(self) -> tuple[Ints, Ints]:
        """The users and items of the training rows that were chosen."""
        train = self.public.train
        chosen = slice(None) if self.public.hides_items else train.liked
        return train.user[chosen], train.item[chosen]

    @cached_property
    def histories(self) -> Histories:
        return Histories.of(self.public.train)

    @cached_property
    def popularity(self) -> Floats:
        counts = np.bincount(self.events[1], minlength=self.public.train.n_items) + 1
        return np.asarray(counts / counts.sum())

    @cached_property
    def axes(self) -> set[str]:
        """The columns that are parts of vectors. They are attacked together."""
        pairs = paired_vectors(self.public.columns.values())
        return {column.name for pair in pairs for columns, _ in pair for column in columns}

    @cached_property
    def attributes(self) -> list[ItemAttribute]:
        return list(self._attributes())

    @property
    def numbers(self) -> list[ItemAttribute]:
        return [each for each in self.attributes if not each.cells.is_text][:_MOST_NUMBERS]

    def partners(self, cells: ColumnValues, *rows: Ints) -> list[ItemAttribute]:
        """The attributes whose values the cells seem to hold, in any of these sets of rows."""
        samples = [spaced(each) for each in rows]
        likeness = {a: max(a.likeness(cells, each) for each in samples) for a in self.attributes}
        alike = [each for each in likeness if likeness[each] > _LEAST_MATCH]
        return sorted(alike, key=lambda each: -likeness[each])[:_MOST_PARTNERS]

    def of_items(self, cells: ColumnValues) -> ColumnValues | None:
        """A column of the rows as one of the items, if that is all it is."""
        public = self.public
        item = public.train.item if public.hides_items else public.item
        return for_each_id(cells, item, public.train.n_items)

    def _attributes(self) -> Iterator[ItemAttribute]:
        for name, column in self.public.columns.items():
            if column.level == "user" or name in self.axes:
                continue
            cells = column.cells if column.level == "item" else self.of_items(column.cells)
            if cells is not None and len(cells.distinct) > 1:
                yield ItemAttribute(column.source, cells, self.popularity)
                if has_words(cells) and len(cells.words[1]) <= _MOST_TAGS:
                    yield ItemAttribute(column.source, cells, self.popularity, is_tags=True)


def for_each_id(cells: ColumnValues, ids: Ints, size: int) -> ColumnValues | None:
    """One cell for each id, if the rows of an id agree. `ids` are those of the first rows."""
    row = np.full(size, -1)
    row[ids] = np.arange(len(ids))
    sample = spaced(np.arange(len(ids)))
    others = sample[row[ids[sample]] != sample]
    if 4 * len(others) < len(sample):
        return None
    differ = np.mean(cells.code[others] != cells.code[row[ids[others]]])
    # In a column that is mostly one value, rows agree by chance.
    by_chance = np.mean(cells.code[others] != cells.code[np.roll(others, len(others) // 2)])
    return cells_at(cells.raw, row) if differ < STRAY_SHARE * by_chance else None


def spaced(rows: Ints) -> Ints:
    """Enough of them to judge a column by."""
    return rows[:: 1 + len(rows) // _SAMPLE]


def unit(numbers: Floats) -> float:
    """The last decimal place that the numbers are written to."""
    known = numbers[np.isfinite(numbers)][:_SAMPLE]
    whole = (d for d in range(_MOST_DECIMALS) if np.allclose(known, known.round(d), 0, 1e-9))
    return float(10.0 ** -next(whole, _MOST_DECIMALS))
