"""Large ratings files with skewed activity and popularity, tastes, and moods that leak by time."""

import numpy as np
import polars as pl

_TASTES = 4
_SITTING = 25


def generate(rows, users, items, *, seed=0):
    rng = np.random.default_rng(seed)
    activity = rng.lognormal(0, 1, users)
    # Repeated pairs are dropped, so draw with room to spare.
    drawn = int(1.5 * rows)
    user = np.repeat(np.arange(users), rng.multinomial(drawn, activity / activity.sum()))
    rank = (30 * (1 + items / 30) ** rng.random(drawn) - 30).astype(np.int64)
    pairs = pl.Series(user * items + rng.permutation(items)[rank]).unique().sort().to_numpy()
    pairs = rng.permutation(pairs)[:rows]
    user, item = np.divmod(pairs[np.argsort(pairs // items, kind="stable")], items)

    sitting = np.arange(rows) // _SITTING
    liking = rng.normal(0, 0.4, users)[user] + rng.normal(0, 0.5, items)[item]
    for _ in range(_TASTES):
        liking += rng.normal(0, 0.5, users)[user] * rng.normal(0, 0.5, items)[item]
    liking += rng.normal(0, 0.4, sitting[-1] + 1)[sitting] + rng.normal(0, 0.6, rows)
    start = rng.integers(1_200_000_000, 1_600_000_000, sitting[-1] + 1)
    return pl.DataFrame(
        {
            "userId": user + 1,
            "movieId": item + 1,
            "rating": np.clip(np.rint(2 * (3.5 + liking)) / 2, 0.5, 5),
            "timestamp": start[sitting] + 20 * (np.arange(rows) % _SITTING),
        }
    ).sort("userId", "movieId")
