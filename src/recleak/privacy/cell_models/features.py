"""What the rest of a grid says about whether one cell was rated."""

import math
from dataclasses import dataclass
from typing import Self

import numpy as np

from recleak.core.arrays import Bools, Floats, Ints
from recleak.core.seeds import generator
from recleak.models.item_neighbours import RidgeNeighbours
from recleak.privacy.cell_models.low_rank import LowRankModel
from recleak.privacy.cell_models.odds import OddsModel
from recleak.privacy.cells import Cells

TRAINING_CELLS = 100_000
LOW_RANK_COLUMNS = slice(3, 7)
_REACHES = (1 / 150, 1 / 50)
"""The shares of the catalogue, on either side of an item, that count as its vicinity."""


class Margins:
    """A user's activity and an item's popularity, for any cell, filled or empty.

    `rated` is how many items each user is thought to have rated. With `coins`, each empty cell
    was filled on a toss of its own, so a user's count is a noisy feature that includes the cell.
    """

    def __init__(
        self, grid: Cells, rated: Floats, *, fill_rate: float = 0.0, coins: bool = False
    ) -> None:
        self._grid, self._fill_rate, self._coins = grid, fill_rate, coins
        self._odds = np.log((rated + 0.5) / (np.maximum(grid.n_items - rated, 0) + 0.5))
        self._resolution = max(0.05 * fill_rate, 0.02 * float(rated.mean()) / grid.n_items, 1e-9)

    def of(self, cells: Cells) -> Floats:
        """Cells by features. None of them reads the cell itself."""
        return cells.map_blocks(self._of_block)

    def log_odds(self, model: OddsModel, cells: Cells) -> Floats:
        return cells.map_blocks(lambda block: model.log_odds(self._of_block(block)))

    def scaled(self, rates: Floats) -> Floats:
        """Rates on a scale that is logarithmic above their noise."""
        # The inverse hyperbolic sine. NumPy's own is several times slower than its logarithm.
        size = np.abs(rates / np.float32(self._resolution), dtype=np.float32)
        return np.asarray(np.copysign(np.log(size + np.sqrt(size**2 + 1)), rates))

    def _of_block(self, cells: Cells) -> Floats:
        return np.vstack(self._columns(cells, self._grid.places(cells)), dtype=np.float32).T

    def _columns(self, cells: Cells, place: Ints) -> list[Floats]:
        grid = self._grid
        raters = (grid.per_item.take(cells.item) - (place >= 0)) / max(grid.n_users - 1, 1)
        blur = 1 + (self._fill_rate / grid.n_users) ** 0.5 / self._resolution
        popularity = self.scaled((raters - self._fill_rate) / blur)
        if not self._coins:
            return [self._odds.take(cells.user), popularity]
        fakes = self._fill_rate * grid.n_items
        others = grid.per_user.take(cells.user) - (place >= 0)
        return [np.arcsinh((others - fakes) / (fakes + 1) ** 0.5), popularity]


class CellFeatures(Margins):
    """The margins, then vicinity and taste. `weights` is how far each filled cell is believed,
    or None where all are alike.

    `item_to_item` adds a sharper feature. It suits fixed weights and true labels: where the weights
    come from an earlier pass, it hears a cell's own echo in them.
    """

    def __init__(
        self,
        grid: Cells,
        rated: Floats,
        weights: Floats | None,
        seed: int,
        *,
        fill_rate: float = 0.0,
        coins: bool = False,
        item_to_item: bool = False,
        rough: bool = False,
    ) -> None:
        super().__init__(grid, rated, fill_rate=fill_rate, coins=coins)
        weights = np.ones(len(grid), np.float32) if weights is None else weights
        self._weights = weights = weights.astype(np.float32, copy=False)
        self._vicinity = _Vicinity(grid, weights)
        self._neighbours = RidgeNeighbours(grid.matrix(weights)) if item_to_item else None
        self.low_rank = LowRankModel.fit(grid, weights, seed, rough=rough)

    def _columns(self, cells: Cells, place: Ints) -> list[Floats]:
        own = self._weights.take(place) * (place >= 0)
        taste = self.scaled(self.low_rank.predict(cells, own))
        columns = [*super()._columns(cells, place), self._vicinity.lift(cells, own), taste]
        if self._neighbours is None:
            return columns
        close = self.scaled(self._neighbours.predict(cells.user, cells.item, own))
        return [*columns, np.nan_to_num(close - taste[-1])]


class _Vicinity:
    """Whether a user favours an item's stretch of the catalogue.

    Ids are mostly handed out over time, so neighbours tend to share a year or a shelf.
    """

    def __init__(self, grid: Cells, weights: Floats) -> None:
        self._grid, self._weights = grid, weights
        item, popularity = np.arange(grid.n_items), grid.sum_by_item(weights)
        self._activity = (grid.sum_by_user(weights) / max(popularity.sum(), 1e-9)).astype(
            np.float32
        )
        self._reaches = [math.ceil(grid.n_items * share) for share in _REACHES]
        running = np.append(0, np.cumsum(popularity))
        windows = [
            running.take(item + reach + 1, mode="clip") - running.take(item - reach, mode="clip")
            for reach in self._reaches
        ]
        self._usual = np.sum(windows - popularity, axis=0, dtype=np.float32)

    def lift(self, cells: Cells, own: Floats) -> Floats:
        """The log of the user's weight near each cell, over what her activity would explain."""
        from recleak.privacy.cell_models.kernels import add_weight_within

        grid = self._grid.starts, self._grid.item, self._weights
        near = -len(self._reaches) * own
        for reach in self._reaches:
            add_weight_within(*grid, cells.user, cells.item, reach, near)
        usual = self._activity.take(cells.user) * self._usual.take(cells.item)
        return np.asarray(np.log((near + 1) / (usual + 1)))


def training_sample(cells: Cells, seed: int) -> Bools:
    """Enough cells to fit a small model."""
    draws = generator(seed, "training cells").random(len(cells))
    return draws < TRAINING_CELLS / max(len(cells), 1)


@dataclass(frozen=True)
class Contrast:
    """Random filled and empty cells, from which to learn what tells them apart."""

    filled: Cells
    empty: Cells
    tilt: float
    """The sample's odds of a filled cell, over the grid's."""

    @classmethod
    def draw(cls, grid: Cells, seed: int) -> Self:
        size, rng = grid.n_users * grid.n_items, generator(seed, "empty cells")
        anywhere = grid.at_pairs(
            np.sort(rng.choice(size, min(TRAINING_CELLS, size), replace=False))
        )
        empty_rate = len(anywhere) / size
        filled_rate = TRAINING_CELLS / max(len(grid), TRAINING_CELLS)
        filled = grid.where(training_sample(grid, seed))
        return cls(filled, anywhere.where(~grid.holds(anywhere)), filled_rate / empty_rate)

    def learn(self, features: Margins, fill_rates: Floats | None = None) -> OddsModel:
        """The odds that a cell is filled, beyond what each user's even filling would give."""
        user: Ints = np.concatenate([self.filled.user, self.empty.user])
        floor = 0.0 if fill_rates is None else (fill_rates / (1 - fill_rates))[user]
        return OddsModel.fit(
            np.concatenate([features.of(self.filled), features.of(self.empty)]),
            np.arange(len(user)) < len(self.filled),
            offset=float(np.log(self.tilt)),
            floor=self.tilt * floor,
        )
