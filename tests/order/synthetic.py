"""Ratings with generous users, good and popular items and tastes, and nothing else."""

from functools import cache

import numpy as np

from benchmarks.trust_cases import scrubbed
from recleak.data.ratings import Ratings


@cache
def ratings(rows=20_000, users=400, items=300):
    rng = np.random.default_rng(0)
    user, item = rng.integers(users, size=rows), (items * rng.random(rows) ** 1.5).astype(int)
    generosity, quality = rng.normal(0, 0.45, users), rng.normal(0, 0.4, items)
    taste = (rng.normal(0, 0.6, (users, 2))[user] * rng.normal(0, 0.6, (items, 2))[item]).sum(1)
    stars = 3.7 + generosity[user] + quality[item] - item / items / 2 + taste
    stars = np.clip(np.rint(stars + rng.normal(0, 0.8, rows)), 1, 5)
    return Ratings.from_columns(user=user, item=item, rating=stars)


def draft(*sizes):
    return scrubbed(ratings(*sizes), np.random.default_rng(1))
