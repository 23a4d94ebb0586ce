"""Out-of-fold features of the labelled rows that lie beside a row in a line.

They are measured against what the honest model expects, so they bring back no ordinary signal,
such as a generous user or a good item.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from recleak.core.arrays import Bools, Floats, Ints, Numbers
from recleak.metrics.auc import midranks
from recleak.models.baselines.base import Baseline, Fold
from recleak.models.line import Line, Window
from recleak.models.line_kernels import means_nearby, running_total

_PRIOR_ROWS = 1.5
"""Shrinks the mean of a window that holds few known labels."""
_NEIGHBOURS_IN_TIME = 10
_HALF_FULL = 5
"""A window of this many rows is trusted half way."""
_LEAST_VARIETY, _LEAST_DISCORD = 0.1, 0.3
"""Floors, in standard deviations, under the spread of a window's expectations and of its labels."""


@dataclass(frozen=True, eq=False)
class _FoldInLine:
    """A fold's columns in the order of a line. `places` are those of the candidates it asks."""

    fold: Fold
    line: Line
    places: Ints

    @cached_property
    def known(self) -> Bools:
        return self.fold.known.take(self.line.order)

    @cached_property
    def residual(self) -> Floats:
        return self.fold.residual.take(self.line.order)

    @cached_property
    def expected(self) -> Floats:
        """Beyond the mean of each place's group."""
        return self.line.centred(self.fold.expected.take(self.line.order)).astype(np.float32)


class WindowFeatures:
    """Makes columns over the baseline's candidates from one line through all published rows."""

    def __init__(self, baseline: Baseline, line: Line) -> None:
        self.baseline, self.line = baseline, line
        self._places = line.place.take(baseline.candidates.row)
        self._folds = {
            fold: _FoldInLine(fold, line, self._places.take(fold.asks)) for fold in baseline.folds
        }

    def plain(self, *columns: Numbers) -> list[Floats]:
        """Columns of the line that need no labels."""
        return [column.take(self._places).astype(np.float32) for column in columns]

    def logarithms(self, *columns: Numbers) -> list[Floats]:
        return [np.log1p(column) for column in self.plain(*columns)]

    def gaps(self) -> list[Floats]:
        """The distance to the row before and to the row after: as it is, and for its group."""
        line, gaps = self.line, []
        for window in (line.before(1), line.after(1)):
            exists, gap = window.size > 0, np.log(line.reach(window).clip(1e-9))
            usual = line.group_total(gap * exists) / line.group_total(exists).clip(1)
            gaps += [np.where(exists, each, np.nan) for each in (gap, gap - usual)]
        return self.plain(*gaps)

    def lateness(self, time: Ints) -> list[Floats]:
        """How far each row stands from where its time would put it, overall and nearby."""
        line, rank = self.line, midranks(time)[self.line.order]
        near = line.around(_NEIGHBOURS_IN_TIME)
        shifts = (
            line.progress * len(rank) - rank,
            near.total(running_total(rank)) / near.size - rank,
        )
        return self.plain(*map(np.arcsinh, shifts))

    def residuals(self, *windows: Window) -> list[Floats]:
        """By how much the known labels in each window beat what was expected of them."""

        def of_fold(fold: _FoldInLine) -> list[Floats]:
            residuals, counts = running_total(fold.residual), running_total(fold.known)
            asked = (window.take(fold.places) for window in windows)
            return [w.total(residuals) / (w.total(counts) + _PRIOR_ROWS) for w in asked]

        return self._out_of_fold(of_fold)

    def expected(self, *windows: Window) -> list[Floats]:
        """How much more is expected of the other rows in each window than of their whole group."""

        def of_fold(fold: _FoldInLine) -> list[Floats]:
            near = (_Nearby([window], fold.places) for window in windows)
            running = running_total(fold.expected)
            return [n.total(fold.expected, running) / (n.size + _PRIOR_ROWS) for n in near]

        return self._out_of_fold(of_fold)

    def neighbourhood(self, *windows: Window) -> list[Floats]:
        """What the rows nearby suggest for this one, and how well they agree among themselves.

        A row counts for more the more windows it is in. On a page of equally good items, or in a
        run of equal ratings, the suggestion is worth much more than elsewhere.
        """

        def of_fold(fold: _FoldInLine) -> list[Floats]:
            known, residual, places = fold.known, fold.residual, fold.places
            near, expected = _Nearby(windows, places), fold.expected
            label = (expected + residual) * known
            size, count = near.size + _PRIOR_ROWS / 3, near.total(known) + _PRIOR_ROWS
            level = near.total(expected) / size
            mean = (near.total(label) + _PRIOR_ROWS * level) / count
            variety = np.sqrt(np.abs(near.total(expected**2) / size - level**2)) + _LEAST_VARIETY
            discord = np.sqrt(np.abs((near.total(label**2) + 1) / count - mean**2)) + _LEAST_DISCORD
            pull, filled = mean - expected[places], near.size / (near.size + _HALF_FULL)
            excess = near.total(residual) / count
            return [excess, level, pull * filled, mean * filled, pull / variety, pull / discord]

        return self._out_of_fold(of_fold)

    def autocorrelation(self, *windows: Window) -> list[Floats]:
        """The residual nearby, weighed by how well it foretells this group's known labels."""
        starts, stops = (np.array(ends) for ends in zip(*windows, strict=True))

        def of_fold(fold: _FoldInLine) -> list[Floats]:
            known, residual, places = fold.known, fold.residual, fold.places
            nearby = means_nearby(residual, known, starts, stops, _PRIOR_ROWS)
            group = self.line.group.take(places)
            agreement = group.total(running_total(nearby * residual))
            slope = agreement / (group.total(running_total(nearby**2 * known)) + 1)
            return [slope * nearby[places], slope]

        return self._out_of_fold(of_fold)

    def _out_of_fold(self, of_fold: Callable[[_FoldInLine], list[Floats]]) -> list[Floats]:
        return self.baseline.out_of_fold(lambda fold: of_fold(self._folds[fold]))


class _Nearby:
    """The average of several windows at some places, always without the place itself."""

    def __init__(self, windows: Sequence[Window], places: Ints) -> None:
        self._windows, self._places = [window.take(places) for window in windows], places
        self._own = np.mean([(w.start <= places) & (places < w.stop) for w in self._windows], 0)
        self.size = np.mean([window.size for window in self._windows], 0) - self._own

    def total(self, values: Numbers, running: Floats | None = None) -> Floats:
        running = running_total(values) if running is None else running
        totals = sum(window.total(running) for window in self._windows) / len(self._windows)
        return np.asarray(totals - self._own * values[self._places])
