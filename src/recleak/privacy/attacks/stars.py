"""Tell fakes by their values, in a file of stars or of any other scale.

The attacker knows the masked file alone. Pipelines give fakes a mean, a model's prediction, a
constant or a random value, and each leaves a mark that real ratings lack.
"""

import numpy as np
import polars as pl

from recleak.core.arrays import Bools, Floats, Ints
from recleak.privacy.attacks.base import sigmoid
from recleak.privacy.cells import Cells

_MARKED = 8.0
"""The log odds that a sure mark is worth."""
_MOST = 0.5
"""A mark is a pipeline's where more than this share of users, or of items, bears it."""
_NEARLY_ALL, _MANY_CELLS, _FEW_OWNERS = 0.97, 10, 20
_SELDOM_SHARED, _OFTEN_SHARED = 0.3, 0.12
"""The part of a mark that is left where real ratings bear it too, by how often they do."""
_STAR = 0.5
"""The finest step of a scale of stars."""
_LEAST_ON_SCALE = 0.01
_LEVELS = 10
_ROUNDS = 15
_PRIOR_CELLS = 5.0


def value_features(cells: Cells) -> Floats:
    """Cells by features: the value, how common it is, and how it sits in its row and column."""
    values, (_, level) = cells.stars, _levels(cells)
    columns = [values, np.bincount(level)[level]]
    for owner in (cells.user, cells.item):
        alike, gap = _alike(owner, level), values - _mean(owner, values)
        columns += [gap, np.abs(gap), alike, alike / np.bincount(owner)[owner]]
    return np.stack(columns, axis=1, dtype=np.float32, casting="unsafe")


def read_marks(cells: Cells, log_odds: Floats) -> Floats | None:
    """New log odds of being real, if the fakes bear a mark that no real rating would."""
    values, (levels, level) = cells.stars, _levels(cells)
    on_scale = (levels % _STAR == 0)[level]
    decimals = next((d for d in range(6) if np.allclose(levels, levels.round(d), 0, 1e-6)), 6)
    marked, rounding = ~on_scale, 0.5 * 10.0**-decimals + 1e-6
    # Noise on every value leaves some on the scale too, as often as rounding puts them there.
    if not marked.any() or on_scale.mean() < max(3 * rounding / _STAR, _LEAST_ON_SCALE):
        marked = np.zeros(len(cells), dtype=bool)
    for owner in (cells.user, cells.item):
        alike, size = _alike(owner, level), np.bincount(owner).astype(np.int32)[owner]
        at_mean = np.abs(values - _mean(owner, values)) <= rounding
        # A rounded mean is often the commonest real value too, so it takes far more to believe.
        least_cells, least_share = (2, _MOST) if decimals else (_MANY_CELLS, _NEARLY_ALL)
        is_telling = (alike < size) & (size > least_cells)
        bearers = len(np.unique(owner[at_mean & is_telling & (alike > 1) & _is_most(owner, alike)]))
        if bearers > least_share * max(len(np.unique(owner[is_telling])), _FEW_OWNERS):
            shared = _SELDOM_SHARED if decimals else _OFTEN_SHARED
            # Where the mean is on the scale, a real rating may equal it.
            return _with_marks(
                log_odds, np.where(at_mean | marked, -np.where(on_scale, np.float32(shared), 1), 1)
            )
    return _with_marks(log_odds, np.where(marked, np.float32(-1), 1)) if marked.any() else None


def learn_values(cells: Cells, log_odds: Floats) -> Floats:
    """Update calibrated log odds by the kinds of value that the likely fakes turn out to have.

    This is expectation-maximisation on a table of kinds, for real and for fake cells.
    """
    values, (levels, level) = cells.stars, _levels(cells)
    edges = np.quantile(values, np.linspace(0, 1, _LEVELS + 1)[1:-1])
    kind = level if len(levels) <= 2 * _LEVELS else np.searchsorted(edges, values)
    is_commonest = _is_most(cells.user, _alike(cells.user, level))
    is_usual = (
        np.abs(values - _mean(owner, values)) <= values.std() / 2
        for owner in (cells.user, cells.item)
    )
    for mark in (is_commonest, *is_usual):
        kind = 2 * kind + mark
    sizes = np.bincount(kind)
    evidence, usual = np.zeros(len(sizes), np.float32), _PRIOR_CELLS * sizes / len(cells)
    for _ in range(_ROUNDS):
        reals = np.bincount(kind, sigmoid(log_odds + evidence[kind]))
        real, fake = (
            (count + usual) / (count.sum() + _PRIOR_CELLS) for count in (reals, sizes - reals)
        )
        evidence[sizes > 0] = np.log(real[sizes > 0] / fake[sizes > 0])
    return np.asarray(log_odds + evidence[kind])


def likes_from_values(cells: Cells) -> Floats:
    """The chance of a like. Values that seldom repeat are taken to carry noise."""
    if not cells.has_values:
        return cells.liked.astype(np.float32)
    values = cells.stars
    like_above = (values[cells.liked].min() + values[~cells.liked].max()) / 2
    levels, counts = np.unique(values, return_counts=True)
    is_noisy = np.sort(counts)[-_LEVELS:].sum() < _MOST * len(values) and counts[
        levels % _STAR == 0
    ].sum() < _MOST * len(values)
    return sigmoid(
        np.divide(values - like_above, values.std() / (2 if is_noisy else 20), dtype=np.float32)
    )


def _with_marks(log_odds: Floats, marks: Floats) -> Floats:
    return np.asarray(_MARKED * marks + np.clip(log_odds, -_MARKED, _MARKED) / 4)


def _levels(cells: Cells) -> tuple[Floats, Ints]:
    """The distinct values, and the place of each cell's among them."""
    levels = np.unique(cells.stars)
    return levels, np.searchsorted(levels, cells.stars).astype(np.int32)


def _mean(owner: Ints, values: Floats) -> Floats:
    return np.asarray(np.bincount(owner, values) / np.bincount(owner).clip(1))[owner]


def _alike(owner: Ints, level: Ints) -> Ints:
    """For each cell, how many of its owner's cells have its value."""
    pairs = np.multiply(owner, level.max() + 1, dtype=np.int64)
    pairs += level
    return pl.DataFrame({"pair": pairs}).select(pl.len().over("pair")).to_series().to_numpy()


def _is_most(owner: Ints, counts: Ints) -> Bools:
    most = np.zeros(owner.max() + 1, dtype=counts.dtype)
    np.maximum.at(most, owner, counts)
    return np.asarray(counts == most[owner])
