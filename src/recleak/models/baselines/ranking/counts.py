"""What the honest model counts: items that follow one another, or share a user."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from recleak.core.arrays import Floats
from recleak.models.baselines.ranking.history import Histories
from recleak.models.products import Sparse, identity, scaled, shares, top_products
from recleak.models.svd import truncated_svd, unit_rows

_EDGES = 200
"""Each item keeps its strongest edges only."""
_CLOSE_EDGES = 20
_RANK = 128
_MOST_VECTOR_CELLS = 32_000_000
_WINDOW = 0.8 ** np.arange(12)
_ADJACENT = np.array([1.0, 0.3])
_NONE = np.zeros(0)
_PRIOR_EVENTS = 3


@dataclass(frozen=True, eq=False, kw_only=True)
class Counts:
    affinity: Sparse
    """The graph that retrieves."""
    close: Sparse
    """The few strongest edges of each item, as shares."""
    graphs: tuple[Sparse, ...]
    """Several normalisations for a ranker to weigh, the most general first."""
    vectors: Floats
    """Items lie close if they stand near each other in sequences, or else as in `tastes`."""
    tastes: Floats
    """Items lie close if they have the same users."""
    traits: tuple[Floats, ...] = ()
    """For each item, such as how late in a sequence it comes."""

    @cached_property
    def directions(self) -> Floats:
        return unit_rows(self.vectors)

    @cached_property
    def strength(self) -> float:
        """Half of what an item's strongest edge usually weighs."""
        return float(self.affinity.max(axis=1).mean()) / 2


def count_sequences(histories: Histories, popularity: Floats, rng: np.random.Generator) -> Counts:
    later, earlier, after, before = (
        _strongest(*histories.surroundings(*sides), popularity)
        for sides in ((_NONE, _WINDOW), (_WINDOW, _NONE), (_NONE, _ADJACENT), (_ADJACENT, _NONE))
    )
    damping = popularity**-0.5
    forward, backward = (scaled(counts, damping, damping) for counts in (later, earlier))
    both = forward + backward
    close, degree = _closest(both), both.sum(1)
    evening = (degree + degree.mean() / 5 + 1e-9) ** -0.5
    # The added diagonal makes the largest singular values those of the smoothest directions.
    smooth = scaled(both, evening, evening) + 0.3 * identity(len(degree))
    lift = scaled(later, 1.0, popularity.mean() ** 0.5 / popularity).log1p()
    steps = (scaled(counts, 1 / popularity) for counts in (after, before))
    age, size = histories.age, histories.sizes[histories.owner]
    return Counts(
        affinity=forward + backward / 2,
        close=close,
        graphs=(both, forward, *steps, lift, top_products(close, both, _EDGES)),
        vectors=_vectors(smooth, rng),
        tastes=_tastes(histories, popularity, rng),
        traits=tuple(
            _item_means(histories, values)
            for values in (age == 0, np.log1p(age), age / size, np.log(size))
        ),
    )


def count_sets(histories: Histories, popularity: Floats, rng: np.random.Generator) -> Counts:
    met, damping = histories.sets(), popularity**-0.5
    walks, together = (_strongest(side.T.tocsr(), met, popularity) for side in (shares(met), met))
    affinity, cosine = (scaled(counts, damping, damping) for counts in (walks, together))
    tastes = _tastes(histories, popularity, rng)
    return Counts(
        affinity=affinity,
        close=_closest(affinity),
        graphs=(affinity, cosine, cosine.power(3), scaled(walks, 1 / popularity)),
        vectors=tastes,
        tastes=tastes,
    )


def _strongest(left: Sparse, right: Sparse, popularity: Floats) -> Sparse:
    return top_products(left, right, _EDGES, scale=popularity**-0.5, skip=identity(len(popularity)))


def _closest(graph: Sparse) -> Sparse:
    return shares(top_products(identity(graph.shape[0]), graph, _CLOSE_EDGES))


def _tastes(histories: Histories, popularity: Floats, rng: np.random.Generator) -> Floats:
    return _vectors(
        scaled(histories.sets(), (histories.sizes + 1.0) ** -0.5, popularity**-0.5), rng
    )


def _vectors(matrix: Sparse, rng: np.random.Generator) -> Floats:
    rank = int(np.clip(_MOST_VECTOR_CELLS // max(matrix.shape), 16, _RANK))
    # Vectors as long as the catalogue would hold every item apart, and relate none.
    return truncated_svd(matrix, min(rank, 4 + matrix.shape[1] // 8), rng, steps=3).vectors


def _item_means(histories: Histories, values: Floats) -> Floats:
    prior = _PRIOR_EVENTS * values.sum() / max(len(values), 1)
    totals, counts = (
        np.bincount(histories.item, each, histories.n_items) for each in (values, None)
    )
    return np.asarray((totals + prior) / (counts + _PRIOR_EVENTS))
