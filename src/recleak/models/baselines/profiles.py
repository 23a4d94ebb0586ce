"""What is known of users and items without any rating: attributes, and who met what."""

from dataclasses import dataclass

import numpy as np
import polars as pl
from scipy.sparse import csr_array

from recleak.core.arrays import Floats
from recleak.core.seeds import generator
from recleak.data.ratings import Ratings
from recleak.models.svd import truncated_svd, unit_rows
from recleak.models.vectors import widest_attributes

_TASTES = 16
_LEAST_SPREAD = 0.15
"""Keeps a rare tag from being scaled up into a large number."""


@dataclass(frozen=True)
class Profiles:
    """One row of standardised numbers for each user code, and one for each item code."""

    user: Floats
    item: Floats


def build_profiles(train: Ratings, test: Ratings, *, seed: int) -> Profiles:
    """Describe every id from all published pairs, those of the test rows included."""
    user, item = np.concatenate([train.user, test.user]), np.concatenate([train.item, test.item])
    shape = train.n_users, train.n_items
    met = csr_array((np.ones(len(user), np.float32), (user, item)), shape)
    per_user: Floats = met.sum(1)
    per_item: Floats = met.sum(0)
    damped = met * _damping(per_user)[:, None] * _damping(per_item)
    directions = truncated_svd(damped.tocsr(), _TASTES, generator(seed, "tastes")).vectors
    user_tastes = damped @ directions
    return Profiles(
        user=_profile(per_user, met @ np.log1p(per_item), user_tastes, train.user_attributes),
        item=_profile(
            per_item, met.T @ np.log1p(per_user), damped.T @ user_tastes, train.item_attributes
        ),
    )


def _damping(counts: Floats) -> Floats:
    # The added mean keeps small islands of rare ids from taking the leading directions.
    return np.asarray((counts + counts[counts > 0].mean()) ** -0.5)


def _profile(
    counts: Floats, partner_counts: Floats, tastes: Floats, attributes: pl.DataFrame | None
) -> Floats:
    size = np.log1p(counts)
    columns = [size, size**2, partner_counts / np.maximum(counts, 1), unit_rows(tastes)]
    if (described := widest_attributes(attributes)) is not None:
        columns.append(described)
    table = np.column_stack(columns).astype(np.float32)
    present = table[counts > 0]
    return np.asarray((table - present.mean(0)) / np.maximum(present.std(0), _LEAST_SPREAD))
