"""Which rows each kind of split hides."""

import numpy as np

from recleak.core.arrays import Bools, Ints
from recleak.data.ratings import Ratings, ordered_by


def at_random(size: int, share: float, rng: np.random.Generator) -> Bools:
    return rng.permutation(size) < max(1, round(share * size))


def share_of_each_user(
    user: Ints, time: Ints | None, share: float, rng: np.random.Generator
) -> Bools:
    """Each user's latest rows, or with no times any of them, but never all. Ties fall at random."""
    order = ordered_by(user, time, rng.permutation(len(user)))
    counts = np.bincount(user)
    hidden = np.minimum(np.maximum(np.rint(share * counts), 1), counts - 1).astype(np.int64)
    in_test = np.empty(len(user), dtype=bool)
    in_test[order] = np.arange(len(user)) >= np.repeat(np.cumsum(counts) - hidden, counts)
    return in_test


def last_of_each_user(ratings: Ratings) -> Bools:
    """The end of each sequence. Ties keep the file's order, which the audit then examines."""
    rows = np.flatnonzero((np.bincount(ratings.user) > 1)[ratings.user])
    # Narrowing to each user's latest rows, key by key, spares a sort of the whole table.
    for key in (ratings.time, ratings.step, ratings.position, np.arange(len(ratings))):
        if key is not None:
            user, value = ratings.user[rows], key[rows]
            latest = np.full(ratings.n_users, np.iinfo(value.dtype).min, value.dtype)
            np.maximum.at(latest, user, value)
            rows = rows[value == latest[user]]
    in_test = np.zeros(len(ratings), dtype=bool)
    in_test[rows] = True
    return in_test


def after_one_cut(time: Ints, share: float) -> Bools:
    """The cut nearest to `share` that keeps equal times together."""
    place = min(round((1 - share) * len(time)), len(time) - 1)
    moment = np.partition(time, place)[place]
    cuts: list[Bools] = [time >= moment, time > moment]
    return min(cuts, key=lambda cut: (cut.all() or not cut.any(), abs(cut.mean() - share)))


def first_after_cut(ratings: Ratings, is_later: Bools) -> Bools:
    """For each user with rows on both sides of a cut, her first row after it."""
    order = ratings.in_sequence()
    user, later = ratings.user[order], is_later[order]
    is_next = np.zeros(len(order), dtype=bool)
    is_next[order[1:]] = (user[1:] == user[:-1]) & later[1:] & ~later[:-1]
    return is_next
