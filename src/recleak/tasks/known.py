"""What a row itself holds. Where that is known in advance, it joins the honest model."""

from dataclasses import replace

import numpy as np
import polars as pl

from recleak.core.arrays import Floats, Ints
from recleak.data.ratings import NANOSECONDS
from recleak.models.baselines.base import Baseline
from recleak.models.baselines.drift import DAY, HOUR, MINUTE
from recleak.models.columns.cells import ColumnValues
from recleak.models.columns.features import (
    cell_features,
    digit_features,
    holds,
    key_features,
    roundness,
    signed_log,
    varies,
)
from recleak.models.learner import learn_changes
from recleak.models.line import Line
from recleak.models.windows import WindowFeatures
from recleak.tasks.base import Public
from recleak.tasks.columns import time_names

_SECONDS_OF_A_DATE = 1e8
"""Smaller numbers are no times since the epoch."""


def with_known_columns(public: Public, baseline: Baseline, *, seed: int) -> Baseline:
    """One that was computed from labels stays out, whatever the owner says of it."""
    features = []
    for column in public.columns.values():
        if column.is_known and column.level == "row" and column.in_test and not column.aggregate:
            features += own_features(column.cells, public, baseline)
    if knows_time(public) and public.time is not None:
        timeline = WindowFeatures(baseline, Line(public.time, public.user, seed=seed))
        features += own_time_features(public.time, timeline)
    if not features:
        return baseline
    return replace(
        baseline, score=baseline.score + learn_changes(baseline, features, seed=seed)[-1]
    )


def knows_time(public: Public) -> bool:
    return bool(time_names(public.train) & public.known_in_advance)


def own_time_features(time: Ints, user: WindowFeatures) -> list[Floats]:
    """A row's hour, weekday and last digits, and the pause and the sitting that lead up to it."""
    line, baseline = user.line, user.baseline
    when, moments = time[baseline.candidates.row], pl.Series(time).cast(pl.Datetime("ns")).dt
    calendar = [when % DAY / HOUR, when // DAY % 7.0]
    for part in (moments.day(), moments.hour(), moments.minute(), moments.second()):
        calendar += key_features(part.to_numpy(), baseline)[:1]
    ticks = ColumnValues(pl.Series(time % (1000 * DAY) // max(np.gcd.reduce(time), 1000)))
    calendar += digit_features(ticks, np.arange(len(time)), baseline)
    digits = [when % NANOSECONDS / 1e6, roundness(when % DAY / 1e9)]
    crowds = (line.within_last(span).size for span in (MINUTE, HOUR))
    lengths = user.logarithms(*crowds, line.earlier.size, line.reach(line.earlier) / NANOSECONDS)
    return [*calendar, *filter(varies, digits), user.gaps()[0], *lengths]


def own_features(cells: ColumnValues, public: Public, baseline: Baseline) -> list[Floats]:
    """What a row's own cell says, alone and beside the row's item and time."""
    own, candidates = baseline.candidates.row, baseline.candidates
    rows = np.arange(len(public))
    features = cell_features(cells, rows, baseline)
    if (named := cells.naming(public.train.item_ids)) is not None:
        features.append(holds(named, cells.code[own], candidates.item))
    if (seconds := seconds_after(cells, rows, public, baseline)) is not None:
        features.append(signed_log(seconds))
    return features


def seconds_after(
    cells: ColumnValues, at: Ints, public: Public, baseline: Baseline
) -> Floats | None:
    """If the cells are times: how long after each candidate's row its cell is."""
    if public.time is None or (seconds := as_seconds(cells)) is None:
        return None
    own = baseline.candidates.row
    return np.asarray(seconds[at[own]] - public.time[own] / NANOSECONDS)


def as_seconds(cells: ColumnValues) -> Floats | None:
    """The cells as seconds since the epoch, if they are times in whatever unit."""
    if cells.is_text or not len(cells.distinct):
        return None
    if (size := np.nanmedian(np.abs(cells.number))) < _SECONDS_OF_A_DATE:
        return None
    return np.asarray(cells.number / 1000 ** (np.log10(size / _SECONDS_OF_A_DATE) // 3))
