"""Out-of-fold features of the rows that lie beside a row in a line.

They are measured against what the honest model expects, so they bring back no ordinary signal,
such as a generous user or a good item.
"""

from collections.abc import Callable, Sequence

import numpy as np

from recleak.core.arrays import Floats, Ints, Numbers
from recleak.models.honest.model import Fold, HonestModel
from recleak.order.line import Line, Window, running_total

_PRIOR_ROWS = 1.5


class Features:
    """Makes columns over the honest model's asked rows from one line."""

    def __init__(self, model: HonestModel, line: Line) -> None:
        self.model, self.line = model, line
        self._places = line.place[model.asked]

    def plain(self, *columns: Numbers) -> list[Floats]:
        """Columns of the line that need no ratings."""
        return [column[self._places].astype(np.float32) for column in columns]

    def logarithms(self, *columns: Numbers) -> list[Floats]:
        return [np.log1p(column) for column in self.plain(*columns)]

    def surprises(self, *windows: Window) -> list[Floats]:
        """By how much the known ratings in each window beat what was expected of them."""

        def of_fold(fold: Fold, places: Ints) -> list[Floats]:
            residuals = running_total(fold.residual[self.line.order])
            counts = running_total(fold.known[self.line.order])
            asked = (window.take(places) for window in windows)
            return [w.total(residuals) / (w.total(counts) + _PRIOR_ROWS) for w in asked]

        return self._out_of_fold(of_fold)

    def company(self, *windows: Window) -> list[Floats]:
        """How much more is expected of the other rows in each window than of their whole group."""

        def of_fold(fold: Fold, places: Ints) -> list[Floats]:
            expected = self._unusual(fold.expected[self.line.order])
            near = (_Nearby([window], places) for window in windows)
            running = running_total(expected)
            return [n.total(expected, running) / (n.size + _PRIOR_ROWS) for n in near]

        return self._out_of_fold(of_fold)

    def neighbourhood(self, *windows: Window) -> list[Floats]:
        """What the rows nearby suggest for this one, and how well they agree among themselves.

        A row counts for more the more windows it is in. On a page of equally good items, or in a
        run of equal ratings, the suggestion is worth much more than elsewhere.
        """

        def of_fold(fold: Fold, places: Ints) -> list[Floats]:
            near, order = _Nearby(windows, places), self.line.order
            known, residual = fold.known[order], fold.residual[order]
            expected = self._unusual(fold.expected[order])
            rating = (expected + residual) * known
            size, count = near.size + _PRIOR_ROWS / 3, near.total(known) + _PRIOR_ROWS
            level, surprise = near.total(expected) / size, near.total(residual) / count
            mean = (near.total(rating) + _PRIOR_ROWS * level) / count
            variety = np.sqrt(np.abs(near.total(expected**2) / size - level**2)) + 0.1
            discord = np.sqrt(np.abs((near.total(rating**2) + 1) / count - mean**2)) + 0.3
            pull, filled = mean - expected[places], near.size / (near.size + 5)
            return [surprise, level, pull * filled, mean * filled, pull / variety, pull / discord]

        return self._out_of_fold(of_fold)

    def streakiness(self, *windows: Window) -> list[Floats]:
        """The surprise nearby, weighed by how well it foretells this group's known ratings."""
        near = _Nearby(windows, np.arange(len(self.line.order)))

        def of_fold(fold: Fold, places: Ints) -> list[Floats]:
            known, residual = fold.known[self.line.order], fold.residual[self.line.order]
            surprise = near.total(residual) / (near.total(known) + _PRIOR_ROWS)
            group = self.line.group.take(places)
            agreement = group.total(running_total(surprise * residual))
            slope = agreement / (group.total(running_total(surprise**2 * known)) + 1)
            return [slope * surprise[places], slope]

        return self._out_of_fold(of_fold)

    def _unusual(self, values: Floats) -> Floats:
        return values - self.line.group_total(values) / self.line.group.size

    def _out_of_fold(self, of_fold: Callable[[Fold, Ints], list[Floats]]) -> list[Floats]:
        parts = [of_fold(fold, self._places[fold.asks]) for fold in self.model.folds]
        columns = np.empty((len(parts[0]), len(self._places)), np.float32)
        for fold, part in zip(self.model.folds, parts, strict=True):
            columns[:, fold.asks] = part
        return list(columns)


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
