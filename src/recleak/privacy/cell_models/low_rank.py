"""A low-rank model of which items go together, for attacks and for decoys alike.

A cell never helps to predict itself: item vectors come from other folds of users, and the cell is
taken out of its user's vector. So a filled cell and an empty one can be compared fairly.
"""

from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np

from recleak.core.arrays import Floats, Ints, Numbers
from recleak.core.parallel import parallel_map
from recleak.core.seeds import generator
from recleak.models.svd import truncated_svd
from recleak.privacy.cells import Cells

_FOLDS = 5
_MUCH_DATA = 500_000
"""In cells. More data sets the components further apart, and fewer steps find them."""
_DEPTHS = (1 / 16, 1 / 5, 1 / 2, 1)


@dataclass(frozen=True)
class LowRankModel:
    """Predicts a cell's weight from the rest of its row, at four ranks from coarse to fine."""

    fold: Ints
    """Of each user."""
    users: Floats
    """Users by rank."""
    items: Floats
    """Folds by items by rank."""
    mixing: Floats
    """Folds by depths by rank: how much each component counts at each depth."""
    leverage: Floats
    """Folds by items by depths: how much a cell would add to its own prediction."""

    @classmethod
    def fit(cls, cells: Cells, weights: Floats, seed: int, *, rough: bool = False) -> Self:
        """A `rough` model takes one step less towards its components."""
        # A power of two near a tenth of the root of the number of ratings.
        rank = int(np.clip(2 ** np.rint(np.log2(np.abs(weights).sum() + 1) / 2 - 3.3), 8, 64))
        rng, steps = generator(seed, "low rank"), 5 if len(cells) < _MUCH_DATA else 3
        fold = rng.integers(_FOLDS, size=cells.n_users)
        start = rng.standard_normal((cells.n_items, rank), dtype=np.float32)
        weights = weights.astype(np.float32, copy=False)
        # Without this, the few most active users would choose the components.
        evening = (cells.sum_by_user(np.abs(weights)) + 1) ** -0.25
        users = np.zeros((cells.n_users, rank), dtype=np.float32)
        items = np.empty((_FOLDS, cells.n_items, rank), dtype=np.float32)
        mixing = np.empty((_FOLDS, len(_DEPTHS), rank), dtype=np.float32)
        within_depth = np.arange(rank) < np.ceil(rank * np.array(_DEPTHS))[:, None]
        # The first step is a sum over users, so each fold's part of it serves four models.
        folds = (_ScaledRows(cells, weights, evening * (fold == own)) for own in range(_FOLDS))
        first_steps = [rows.T @ (rows @ start) for rows in folds]

        def fit_fold(held_out: int) -> None:
            others: Any = _ScaledRows(cells, weights, evening * (fold != held_out))
            basis = np.sum(first_steps[:held_out] + first_steps[held_out + 1 :], axis=0)
            items[held_out], energy = truncated_svd(others, rank, basis, steps=steps - 1)
            own = fold == held_out
            users[own] = (_ScaledRows(cells, weights, own) @ items[held_out])[own]
            # The weakest component is taken for noise, and that much is taken off each.
            mixing[held_out] = within_depth * (1 - 0.9 * energy[-1] / energy)

        parallel_map(fit_fold, range(_FOLDS), label="Fitting tastes", local=True)
        return cls(fold, users, items, mixing, items**2 @ mixing.mT)

    def predict(self, cells: Cells, own: Floats) -> Floats:
        """Depths by cells. `own` is the weight that each cell had in the fit, 0 if empty."""
        from recleak.privacy.cell_models.kernels import predict_cells

        fields = self.fold, self.users, self.items, self.mixing, self.leverage
        out = np.empty((len(_DEPTHS), len(cells)), dtype=np.float32)
        predict_cells(cells.user, cells.item, own.astype(np.float32), *fields, out)
        return out

    def predict_rows(self, users: Ints) -> Floats:
        """Users by items, at the finest depth, as if every cell were empty."""
        out = np.empty((len(users), self.items.shape[1]), dtype=np.float32)
        for fold in range(_FOLDS):
            rows = self.fold[users] == fold
            out[rows] = (self.users[users[rows]] * self.mixing[fold, -1]) @ self.items[fold].T
        return out


@dataclass(frozen=True)
class _ScaledRows:
    """The matrix of `weights`, with each user's row times her `scale`. It copies no cell."""

    cells: Cells
    weights: Floats
    scale: Numbers
    transposed: bool = False

    @property
    def T(self) -> Self:  # noqa: N802
        return replace(self, transposed=not self.transposed)

    def __matmul__(self, dense: Floats) -> Floats:
        from recleak.privacy.cell_models.kernels import product, transposed_product

        cells, dense = self.cells, np.ascontiguousarray(dense, dtype=np.float32)
        multiply, rows = (
            (transposed_product, cells.n_items) if self.transposed else (product, cells.n_users)
        )
        out = np.zeros((rows, dense.shape[1]), dtype=np.float32)
        multiply(cells.starts, cells.item, self.weights, self.scale.astype(np.float32), dense, out)
        return out
