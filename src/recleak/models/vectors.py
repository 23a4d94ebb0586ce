"""Users and items as vectors, made without labels (Shirali, section 5.2)."""

import numpy as np
import polars as pl

from recleak.core.arrays import Floats, Ints
from recleak.core.seeds import generator
from recleak.data.ratings import Ratings
from recleak.models.svd import truncated_svd, unit_rows

_MAX_CATEGORIES = 64
_MOST_ATTRIBUTES = 48
_AXES = 8


def vectors_of(log: Ratings, *, seed: int) -> tuple[Floats, Floats]:
    """A vector for each user and each item: from its side table, else from who rated what."""
    users, items = map(attribute_vectors, (log.user_attributes, log.item_attributes))
    if users is not None and items is not None:
        return users, items
    by_presence = _presence_vectors(log, seed)
    return by_presence[0] if users is None else users, by_presence[1] if items is None else items


def attribute_vectors(attributes: pl.DataFrame | None) -> Floats | None:
    """One row for each id, or None if no column tells two ids apart.

    A number's whole range, a differing category and a differing tag each add 1 to the squared
    distance. Columns with very many categories, such as titles, are names and are left out.
    """
    if attributes is None or attributes.is_empty():
        return None
    vectors = np.hstack([_encode(column) for column in attributes])
    varying = np.ptp(vectors, axis=0) > 0
    return vectors[:, varying] if varying.any() else None


def widest_attributes(attributes: pl.DataFrame | None) -> Floats | None:
    """The same, in the few dozen axes that vary most."""
    vectors = attribute_vectors(attributes)
    return None if vectors is None else vectors[:, np.argsort(-vectors.std(0))[:_MOST_ATTRIBUTES]]


def coarsen(vectors: Floats, weights: Ints, most: int) -> Floats:
    """Move each vector to the nearest of at most `most` of them, chosen to move little weight."""
    distinct, kind = np.unique(vectors, axis=0, return_inverse=True)
    if len(distinct) <= most:
        return vectors
    kind = kind.ravel()
    weight = np.bincount(kind, weights) + 1e-9
    moved, target = np.full(len(distinct), np.inf), np.zeros(len(distinct), dtype=int)
    chosen = weight.argmax()
    for _ in range(most):
        apart = ((distinct - distinct[chosen]) ** 2).sum(axis=1)
        target[apart < moved] = chosen
        moved = np.minimum(moved, apart)
        chosen = (weight * moved).argmax()
    return distinct[target[kind]]


def _encode(column: pl.Series) -> Floats:
    if column.dtype.is_numeric():
        return _unit_range(column)[:, None]
    is_tags = column.dtype == pl.List
    counts = (column.explode() if is_tags else column).drop_nulls().rename("value").value_counts()
    values = counts.sort("count", "value", descending=True)["value"]
    if values.is_empty() or (len(values) > _MAX_CATEGORIES and not is_tags):
        return np.empty((len(column), 0))
    has = [column.list.contains(v) if is_tags else column == v for v in values[:_MAX_CATEGORIES]]
    marks = np.column_stack([mark.fill_null(False).to_numpy() for mark in has])
    return np.asarray(marks * (1.0 if is_tags else 0.5**0.5))


def _unit_range(column: pl.Series) -> Floats:
    """Numbers within 0 to 1 are taken to be coordinates already. Unknown ones get the median."""
    values = column.cast(pl.Float64).to_numpy()
    known = values[np.isfinite(values)]
    if len(known) == 0:
        return np.zeros(len(values))
    values = np.where(np.isfinite(values), values, np.median(known))
    if known.min() >= 0 and known.max() <= 1:
        return np.asarray(values)
    return np.asarray((values - known.min()) / (np.ptp(known) or 1.0))


def _presence_vectors(log: Ratings, seed: int) -> tuple[Floats, Floats]:
    """The leading singular vectors of the degree-scaled presence matrix, as directions."""
    from scipy.sparse import csr_array

    weight = (_count(log.user) * _count(log.item)) ** -0.5
    presence = csr_array((weight, (log.user, log.item)), shape=(log.n_users, log.n_items))
    items = truncated_svd(presence, _AXES, generator(seed, "presence vectors"), steps=3).vectors
    # Scaled so that two unrelated directions are at squared distance 1.
    return unit_rows(presence @ items) * 0.5**0.5, unit_rows(items) * 0.5**0.5


def _count(codes: Ints) -> Floats:
    return np.bincount(codes)[codes].astype(np.float64)
