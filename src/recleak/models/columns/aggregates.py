"""Tells a user's or an item's attribute that was computed from the labels from an honest one.

The mean of a few labels strays from the truth by chance. An attribute from outside the data can
know the truth, but not that chance. One that fits the training means more closely than their own
noise allows must have been computed from those very rows, and so perhaps from the test rows too.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import Literal, TypeAlias

import numpy as np
import polars as pl

from recleak.core.arrays import Bools, Floats, Ints, Numbers
from recleak.data.ratings import Ratings
from recleak.models.columns.cells import ColumnValues

Role: TypeAlias = Literal["user", "item"]
Statistic: TypeAlias = Literal["rating", "like", "count"] | float
"""What is averaged or summed. A number stands for the rows with that very rating."""

_MOST_NOISE_LEFT = 0.65
"""An aggregate leaves the test rows' share of the noise. An outside attribute leaves all of it,
or about 0.8 where all items have the same users, whose generosity is then no noise."""
_FEWEST_IDS = 25
_MOST_LEVELS = 12
_IDS_PER_CATEGORY = 10


@dataclass(frozen=True, eq=False)
class Aggregate:
    role: Role
    statistic: Statistic
    mean: Floats
    """For each id, the statistic's mean over all its rows, as the attribute implies it.
    For a count, the number of its rows."""
    training_total: Floats
    training_rows: Ints
    test_rows: Ints
    noise_left: float = 0.0


def values_of(rows: Ratings, statistic: Statistic) -> Floats:
    if statistic == "count":
        return np.ones(len(rows))
    if statistic == "rating":
        return rows.values
    return (rows.liked if statistic == "like" else rows.values == statistic).astype(np.float64)


@dataclass(frozen=True, eq=False)
class AggregateFinder:
    """`test` is None where the test rows' users and items are themselves the hidden answers."""

    role: Role
    train: Ratings
    test: Ratings | None

    def find(self, cells: ColumnValues) -> Aggregate | None:
        """`cells` has one value for each id. A text counts if any number inside it does."""
        found = (self._fitted(each) for each in (cells, *cells.fields))
        return min(filter(None, found), key=lambda each: each.noise_left, default=None)

    def _fitted(self, cells: ColumnValues) -> Aggregate | None:
        rows, tested = self._rows
        usable = ~cells.missing & (rows > (self.test is not None))
        if usable.sum() < _FEWEST_IDS or len(cells.distinct) < 2:
            return None
        if self.test is None:
            found = None if cells.is_text else _implied_count(cells.number, rows, usable)
            return (
                found
                if found is None
                else Aggregate(self.role, "count", found, rows * 1.0, rows, tested)
            )
        best, least = None, min(_MOST_NOISE_LEFT, 1 - 3 * (2 / usable.sum()) ** 0.5)
        for statistic, (total, variance) in self._totals.items():
            means = _Means(total / np.maximum(rows, 1), variance, rows, usable)
            if not variance[usable].any():
                continue
            fits = [means.by_order(cells)]
            fits += [] if cells.is_text else [means.by_formula(cells.number, rows + tested)]
            for left, mean in fits:
                if left < least:
                    best, least = (
                        Aggregate(self.role, statistic, mean, total, rows, tested, left),
                        left,
                    )
        return best

    @cached_property
    def _rows(self) -> tuple[Ints, Ints]:
        ids = self.train.n_users if self.role == "user" else self.train.n_items
        rows = np.bincount(getattr(self.train, self.role), minlength=ids)
        if self.test is None:
            return rows, 0 * rows
        return rows, np.bincount(getattr(self.test, self.role), minlength=ids)

    @cached_property
    def _totals(self) -> dict[Statistic, tuple[Numbers, Floats]]:
        """For each id, a statistic's total over its training rows, and its variance among them."""
        codes, rows, ratings = getattr(self.train, self.role), self._rows[0], self.train.values

        def of_sums(total: Numbers, squares: Numbers) -> tuple[Numbers, Floats]:
            errors = np.maximum(squares - total**2 / np.maximum(rows, 1), 0)
            return total, errors / np.maximum(rows - 1, 1)

        def of_marks(marks: Bools) -> tuple[Numbers, Floats]:
            total = np.bincount(codes[marks], minlength=len(rows)).astype(np.float64)
            return of_sums(total, total)

        totals: dict[Statistic, tuple[Numbers, Floats]] = {"like": of_marks(self.train.liked)}
        levels = pl.Series(ratings).unique().sort()
        if len(levels) > 2:
            sums = (np.bincount(codes, each, len(rows)) for each in (ratings, ratings**2))
            totals["rating"] = of_sums(*sums)
        if 2 < len(levels) <= _MOST_LEVELS:
            totals |= {level: of_marks(ratings == level) for level in levels}
        return totals


@dataclass(frozen=True)
class _Means:
    """Each fit gives the share of the means' noise that it leaves, and its value for every id."""

    mean: Floats
    variance: Floats
    rows: Ints
    usable: Bools

    def by_formula(self, value: Floats, all_rows: Ints) -> tuple[float, Floats]:
        """A mean, a smoothed mean, a rate or a sum, over all rows or over those of training."""
        over_all, over_training = 1 / np.maximum(all_rows, 1), 1 / np.maximum(self.rows, 1)
        one, weight = np.ones(len(value)), self.rows[self.usable] ** 0.5

        def fit(*terms: Floats) -> tuple[float, Floats]:
            design = np.column_stack(terms)
            seen, wanted = design[self.usable] * weight[:, None], self.mean[self.usable] * weight
            slopes = np.linalg.lstsq(seen, wanted)[0]
            freedom = 1 - len(terms) / len(wanted)
            return float(np.square(wanted - seen @ slopes).sum() / freedom), design @ slopes

        # Means can be close without any attribute, as where every list has one click.
        noise = min(float(self.variance[self.usable].sum()), fit(one, over_all, over_training)[0])
        fits = (fit(one, value, value * share, share) for share in (over_all, over_training))
        left, mean = min(fits, key=lambda each: each[0])
        return (left / noise if noise > 1e-9 else np.inf), mean

    def by_order(self, cells: ColumnValues) -> tuple[float, Floats]:
        """Anything that only rises or falls with the mean, such as a rank, a tier or a flag."""
        code, mean, levels = cells.code[self.usable], self.mean[self.usable], len(cells.counts)
        sizes = np.maximum(np.bincount(code, minlength=levels), 1)
        if levels * _IDS_PER_CATEGORY <= len(code):
            key = np.bincount(code, mean, levels) / sizes
        elif cells.is_text:
            return np.inf, self.mean
        else:
            key = np.arange(levels) * np.copysign(1, (code - code.mean()) @ mean)
        # What each value would stand for, if the attribute were in just the order of the means.
        ideal = np.bincount(code[np.argsort(key[code])], np.sort(mean), levels) / sizes
        spread, noise = ideal[code].var(), np.mean((self.variance / self.rows.clip(1))[self.usable])
        if spread <= mean.var() / 3 or not noise < mean.var() * 0.9:
            return np.inf, self.mean
        explained = (np.cov(ideal[code], mean, bias=True)[0, 1] / spread) ** 2
        seen = np.unique(code)
        implied = np.interp(cells.code, seen, ideal[seen])
        return float((1 - explained) * mean.var() / noise), np.where(cells.missing, np.nan, implied)


def _implied_count(value: Floats, rows: Ints, usable: Bools) -> Floats | None:
    """The attribute as a number of rows, if it follows theirs more closely than Poisson's law."""
    if value[usable].min() <= 0:
        return None
    scale = rows[usable].sum() / value[usable].sum()
    noise_left = np.mean(np.square(rows - scale * value)[usable] / (scale * value[usable]))
    if noise_left >= _MOST_NOISE_LEFT * min(1, rows[usable].var() / rows[usable].mean()):
        return None
    is_count = np.all(value[usable] % 1 == 0) and np.mean(value[usable] >= rows[usable]) > 0.99
    return value if is_count else scale * value
