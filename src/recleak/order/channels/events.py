"""A second table of events, such as page views, matched to each row by its user and its item."""

from functools import reduce

import numpy as np
import polars as pl

from recleak.core.arrays import Floats, Ints
from recleak.data.ratings import NANOSECONDS
from recleak.data.tables import SideTable
from recleak.models.baselines.base import Baseline
from recleak.models.baselines.drift import DAY, HOUR, MINUTE
from recleak.models.columns.cells import ColumnValues
from recleak.models.columns.features import joint_key, key_features
from recleak.order.channels.attributes import aggregate_features, beyond_training
from recleak.order.channels.base import Features
from recleak.order.channels.guesses import cell_guesses
from recleak.order.channels.links import links, periods, table_periods
from recleak.tasks import Public
from recleak.tasks.base import STRAY_SHARE
from recleak.tasks.columns import ROLES, ids_of

_SPANS = (MINUTE, HOUR, DAY)
_COMMON_KINDS = 6
"""Events of each common kind, such as a view, a cart or a purchase, are counted apart."""
_MOST_KINDS = 50


def event_features(table: SideTable, public: Public, baseline: Baseline, seed: int) -> Features:
    """Events that surely came before a row are its past. Without times, none surely did."""
    roles = [role for role in ROLES if role in table.keys]
    groups = {
        role: (table.codes(role, ids_of(public.train, role)), getattr(public, role))
        for role in roles
    }
    columns = {column.name: ColumnValues(column) for column in table.columns}
    is_timed = table.time is not None and public.time is not None
    is_known = table.name in public.known_in_advance or table.purpose == "history"
    features = Features()
    singles = [*groups.values(), *links(table, public).values()]
    pairs = [_paired(singles[0], other) for other in singles[1:]]
    for place, (of_event, of_row) in enumerate(singles + pairs):
        matches = _Matches(table, of_event, of_row, public.time if is_timed else None)
        past, rest = matches.features(columns, baseline, brief=bool(pairs) and place < len(singles))
        features += Features(ordinary=past)
        features += Features(ordinary=rest.learnt) if is_known and not is_timed else rest
    if public.time is not None and (timed := table_periods(table, public.time)):
        _, period, starts = timed
        singles.append((period, periods(starts, public.time)))
    if singles:
        features += Features(
            guesses=_left_over(reduce(_paired, singles), columns, public, baseline)
        )
    for role in roles:
        of_event, of_row = groups[role]
        ids = len(ids_of(public.train, role))
        counts = ColumnValues(pl.Series(np.bincount(of_event[of_event >= 0], minlength=ids)))
        if aggregate := public.aggregates[role].find(counts):
            features += aggregate_features(aggregate, public, baseline)
        elif not is_known and not is_timed:
            features += Features(guesses=beyond_training(counts, of_row, public, baseline))
    return features


def _left_over(
    key: tuple[Ints, Ints], columns: dict[str, ColumnValues], public: Public, baseline: Baseline
) -> dict[str, Floats]:
    """A count of likes by the table's keys, less those of training, is that of the test rows."""
    of_event, of_row = (each + 1 for each in key)
    size, guesses = max(of_event.max(initial=0), of_row.max()) + 1, {}
    known = np.bincount(of_row[: len(public.train)], public.train.liked, size)
    own = of_row[baseline.test_candidates.row]
    counts = {f"the column {name}": c.number for name, c in columns.items() if not c.is_text}
    for name, values in (counts | {"its number of rows": np.ones(len(of_event))}).items():
        rest = np.bincount(of_event, np.nan_to_num(values), size) - known
        if np.mean(rest[known > 0] < 0) < STRAY_SHARE and rest[own].any():
            share = rest[own] / np.bincount(own)[own]
            guesses[f"{name}, less the training rows"] = share.clip(0, 1)
            guesses[f"whether the training rows leave any of {name}"] = np.sign(share)
    return guesses


def _paired(first: tuple[Ints, Ints], second: tuple[Ints, Ints]) -> tuple[Ints, Ints]:
    """From two keys, each of the events and of the rows, the key of both together."""
    pair = joint_key(np.append(*first) + 1, np.append(*second) + 1)
    return pair[: len(first[0])], pair[len(first[0]) :]


def start_of_tick(time: Ints, events: Ints) -> Ints:
    """Times cut as coarsely as the events' are: one dated to its day may have come at any hour."""
    return np.asarray(time - time % np.gcd.reduce(events, initial=DAY))


class _Matches:
    """The events of each row's group, in order of time, cut in two where the row's past ends."""

    def __init__(self, table: SideTable, of_event: Ints, of_row: Ints, time: Ints | None) -> None:
        self._group = of_row.astype(np.int64)
        self._time: Ints = np.zeros(len(of_row), np.int64)
        moments: Ints = np.zeros(len(of_event), np.int64)
        if time is not None and table.time is not None:
            moments, self._time = table.time, start_of_tick(time, table.time)
        self._levels, level = np.unique(moments, return_inverse=True)
        slots = of_event.astype(np.int64) * (len(self._levels) + 1) + level
        self._order = np.argsort(slots, kind="stable")
        self._slots, self._moments = slots[self._order], moments[self._order]
        self._first, self._last = self._at(-(2**63)), self._at(2**63 - 1)
        self._now = self._at(self._time)

    def _at(self, time: Ints | int) -> Ints:
        slots = self._group * (len(self._levels) + 1) + np.searchsorted(self._levels, time)
        return np.searchsorted(self._slots, slots)

    def features(
        self, columns: dict[str, ColumnValues], baseline: Baseline, *, brief: bool
    ) -> tuple[list[Floats], Features]:
        """Columns of the past, and all else."""
        own, now = baseline.candidates.row, self._now
        past, rest = [np.log1p(now - self._first)], [np.log1p(self._last - now)]
        guesses: dict[str, Floats] = {}
        following = np.where(now < self._last, now, -1)
        if len(self._levels) > 1:
            preceding = np.where(now > self._first, now - 1, -1)
            past.append(self._wait(preceding))
            rest.append(self._wait(following))
            rest += [np.log1p(self._at(self._time + span) - now) for span in _SPANS]
        learnt = [] if brief else key_features(following + 1, baseline)
        for name, cells in columns.items():
            event = np.append(self._order, -1)[following]
            rest.append(np.append(cells.rank, np.nan)[event])
            if brief:
                continue
            matched = ColumnValues(
                cells.raw.gather(pl.Series(event).set(pl.Series(event < 0), None))
            )
            learnt += key_features(matched.code, baseline)[:1] if matched.recurs else []
            if not matched.is_text:
                # A total for a day, say, is shared out among the rows that it covers.
                rest.append(np.arcsinh(matched.number / np.bincount(following + 1)[following + 1]))
            guesses |= cell_guesses(matched, np.arange(len(event)), baseline, f"the column {name}")
            for values in _summed(cells):
                total = np.append(0, np.cumsum(values[self._order]))
                past.append(np.arcsinh(total[now] - total[self._first]))
                rest.append(np.arcsinh(total[self._last] - total[now]))
        return [each[own] for each in past], Features(
            [*(each[own] for each in rest), *learnt], guesses
        )

    def _wait(self, event: Ints) -> Floats:
        seconds = np.abs(self._moments[event] - self._time) / NANOSECONDS
        return np.where(event < 0, np.nan, np.log1p(seconds))


def _summed(cells: ColumnValues) -> list[Floats]:
    if len(cells.distinct) > _MOST_KINDS:
        return [np.nan_to_num(cells.rank - 0.5)]
    return [(cells.code == kind) * 1.0 for kind in np.argsort(-cells.counts)[:_COMMON_KINDS]]
