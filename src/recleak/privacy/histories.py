"""Which rows of a table or a split tell what each person did."""

import numpy as np

from recleak.core.arrays import Bools, Ints
from recleak.data.ratings import Ratings
from recleak.data.splits import Split, whole
from recleak.data.stacking import with_unlabelled


def searchable_rows(split: Split) -> Ratings:
    """Both parts, unless only the training part has times: they tell more than further rows."""
    return split.train if split.train.time is not None and split.test.time is None else whole(split)


def histories(ratings: Ratings) -> Ratings:
    """What each person did: in lists of candidates, those that she chose."""
    if ratings.query is not None and ratings.rating is not None:
        return ratings.take(ratings.liked).without_ratings()
    if ratings.is_prefix is not None and not ratings.is_prefix.all():
        # The prefixes of one session would pass for several people who hide one another.
        ratings = ratings.take(~ratings.is_prefix)
    return with_unlabelled(ratings)


def latest_rows(ratings: Ratings, liked: Bools) -> Ints | slice:
    """The latest row of each pair, in the order of the pairs. A sorted table needs no copy."""
    pairs = ratings.pairs
    if np.all(pairs[1:] > pairs[:-1]):
        return slice(None)
    order = np.argsort(pairs)
    pairs = pairs[order]
    is_last = np.append(pairs[1:] != pairs[:-1], True)
    repeated = np.flatnonzero(~is_last | np.roll(~is_last, 1))
    rows = order[repeated]
    time = () if ratings.time is None else (ratings.time[rows],)
    order[repeated] = rows[np.lexsort((rows, liked[rows], *time, pairs[repeated]))]
    return np.asarray(order[is_last])
