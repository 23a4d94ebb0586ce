"""The groups that rows fall into: users, items, days, a column's values, and rival models."""

from collections.abc import Iterator
from itertools import chain
from typing import TypeAlias

import numpy as np
import polars as pl

from recleak.core.arrays import Floats, Ints
from recleak.data.compact import stacked_frames
from recleak.data.ratings import NANOSECONDS, Ratings
from recleak.data.values import typed
from recleak.probe.prior import Grouping
from recleak.tasks import Problem

Codes: TypeAlias = Iterator[tuple[str, Ints]]

_DAY = 86_400 * NANOSECONDS
_BINS, _MODEL_BINS = 8, 3
_LEAST_MEAN_SIZE = 2
# Variances in squared log odds, in round figures that are typical of rating data. The effect of a
# new user or item is large, and a few training rows reveal most of it. What is left is drift.
_NEW, _NEW_DAY, _HALVING_ROWS = 0.8, 0.1, 6
_DRIFT, _LEFT_OVER = 0.03, 0.005
_REHEARSED = 200_000
_TOLD_BY_TRAINING = 0.002
"""A grouping that explains this share of the rehearsal's errors needs no leaderboard."""


def groupings_of(problem: Problem, places: Ints, rehearsed: Floats) -> list[Grouping]:
    """For the test candidates at these places. `rehearsed` is the rehearsal's honest mean."""
    model, public = problem.baseline, problem.public
    every, train = model.candidates, public.train
    known = np.arange(0, len(rehearsed), len(rehearsed) // _REHEARSED + 1)
    chosen = np.append(known, model.tested.start + places)
    user, item, row = every.user[chosen], every.item[chosen], every.row[chosen]
    tested, residual = slice(len(known), None), (model.rehearsal.labels - rehearsed)[known]

    def grouping(name: str, code: Ints, seen: Ints, new: float, floor: float) -> Grouping:
        values, dense = _distinct(code[tested])
        count = np.bincount(seen, minlength=values[-1] + 1)[values]
        return Grouping(name, dense.astype(np.int32), floor + new / (1 + count / _HALVING_ROWS))

    found = [
        grouping("user", user, train.user, _NEW, _DRIFT),
        grouping("item", item, train.item, _NEW, _DRIFT),
    ]
    if public.time is not None:
        for name, code in column_codes("day", pl.Series(public.time[row] // _DAY)):
            found.append(grouping(name, code, code[: len(known)], _NEW_DAY, _LEFT_OVER))
    shown = np.bincount(train.item, minlength=train.n_items)[item]
    models: dict[str, Floats] = {
        f"blend:{name}": score - model.score for name, score in model.simple_scores.items()
    }
    if not problem.metric.ranks_only:
        models["calibration"] = model.score
    for name, code in chain(
        _attribute_codes(train, public.test, user, item, row),
        [("popularity", _bins(shown, _BINS))],
        ((name, _bins(score[chosen], _MODEL_BINS)) for name, score in models.items()),
    ):
        # What training already tells is the order audit's to report, whatever the board shows.
        if _explained(residual, code[: len(known)]) < _TOLD_BY_TRAINING:
            new = grouping(name, code, code[: len(known)], _NEW / 4, _LEFT_OVER)
            # A column with a value for each item would have every item asked about twice.
            if not any(_are_alike(new, earlier) for earlier in found):
                found.append(new)
    return found


def untrained_groupings(rows: Ratings) -> list[Grouping]:
    """For one who has no training data, and so no model to find fault with."""
    codes = {"user": rows.user, "item": rows.item}
    dense = {name: np.unique(code, return_inverse=True)[1] for name, code in codes.items()}
    return [Grouping(name, code, np.full(code.max() + 1, _NEW)) for name, code in dense.items()]


def row_codes(rows: Ratings, periods: int) -> Codes:
    """The ways to group a table's rows by what they hold themselves."""
    yield from (("user", rows.user), ("item", rows.item))
    if rows.time is not None:
        yield "day", _distinct(rows.time // _DAY - rows.time.min() // _DAY)[1]
        yield "period", _bins(rows.time, periods)
    for column in () if rows.columns is None else rows.columns:
        yield from column_codes(f"column:{column.name}", column)


def column_codes(name: str, column: pl.Series, rows: Ints | slice = slice(None)) -> Codes:
    """By value where values recur, and numbers with many values by range as well."""
    values = typed(column)
    code = values.rank("dense").fill_null(0).to_numpy().astype(np.int64)[rows]
    if 0 < np.ptp(code) <= len(code) / _LEAST_MEAN_SIZE:
        yield name, code
    if values.dtype != pl.String and np.ptp(code) > 2 * _BINS:
        ranges = np.zeros_like(code)
        ranges[code > 0] = 1 + _bins(code[code > 0], _BINS)
        yield f"{name} (ranges)", ranges


def _attribute_codes(train: Ratings, test: Ratings, user: Ints, item: Ints, row: Ints) -> Codes:
    tables = [(test.user_attributes, user), (test.item_attributes, item)]
    if test.columns is not None:
        earlier = test.columns.clear(len(train)) if train.columns is None else train.columns
        tables.append((stacked_frames([earlier, test.columns]).select(test.columns.columns), row))
    for table, index in tables:
        used, place = _distinct(index)
        for column in () if table is None else table:
            yield from column_codes(f"column:{column.name}", column.gather(used), place)


def _are_alike(one: Grouping, other: Grouping) -> bool:
    """Whether they make the same groups, under any numbers."""
    if len(one.variance) != len(other.variance):
        return False
    partner = np.empty(len(one.variance), dtype=other.code.dtype)
    partner[one.code] = other.code
    return np.array_equal(partner[one.code], other.code)


def _distinct(code: Ints) -> tuple[Ints, Ints]:
    """`np.unique` with its inverse, without a sort."""
    is_used = np.bincount(code) > 0
    return np.flatnonzero(is_used), (np.cumsum(is_used) - 1)[code]


def _bins(values: Floats | Ints, count: int) -> Ints:
    edges = np.sort(values)[np.arange(1, count) * (len(values) - 1) // count]
    return sum((values > edge for edge in edges), np.zeros(len(values), np.int8)).astype(np.intp)


def _explained(residual: Floats, code: Ints) -> float:
    """The share of the residuals' variance that lies between groups, beyond chance."""
    residual = residual - residual.mean()
    totals, squares = np.bincount(code, residual), np.bincount(code, residual**2)
    ratios = totals[squares > 0] ** 2 / squares[squares > 0]
    return float(ratios.sum() - len(ratios) - 3 * (2 * len(ratios)) ** 0.5) / len(residual)
