"""Which training rows are held out together, so that they stand in for the test rows."""

import numpy as np

from recleak.core.arrays import Bools, Floats, Ints
from recleak.core.codes import dense_codes
from recleak.core.errors import InputError
from recleak.core.seeds import generator
from recleak.data.ratings import Ratings

FOLDS = 5
_CHANCE_EXCESS = 3.0
"""Test rows that repeat a pair this many times as often as training rows do were copied."""
_LEAST_CHANGE = 0.05
"""The share of the ratings' variance that true repeats of a pair show among themselves."""


def event_codes(train: Ratings, test: Ratings) -> Ints:
    """A code for each training row, then each test row. Copies of one event share a code.

    Copies have the same user, item and time. Time is set aside where there is none, and where
    repeats are no ordinary history.
    """
    pairs = dense_codes(np.concatenate([train.pairs, test.pairs]))[1]
    if train.time is None or test.time is None or not _repeats_are_history(pairs, train.values):
        return pairs
    times, moment = dense_codes(np.concatenate([train.time, test.time]))
    return dense_codes(pairs.astype(np.int64) * len(times) + moment)[1]


def _repeats_are_history(pairs: Ints, ratings: Floats) -> bool:
    """Whether training has about as many repeats as the test rows, and their ratings differ."""
    in_training, in_test = np.split(pairs, [len(ratings)])
    counts = np.bincount(in_training, minlength=len(pairs))
    if np.mean(counts[in_test] > 0) > _CHANCE_EXCESS * np.mean(counts[in_training] > 1):
        return False
    means = np.bincount(in_training, ratings)[in_training] / counts[in_training]
    repeats = len(ratings) - np.count_nonzero(counts)
    return bool(np.square(ratings - means).sum() > _LEAST_CHANGE * repeats * ratings.var())


def is_cold(known: Ints, asked: Ints) -> Bools:
    """Whether each asked code is missing from the known ones."""
    return np.isin(asked, known, invert=True, kind="table")


def assign_folds(train: Ratings, test: Ratings, events: Ints, *, seed: int) -> Ints:
    """The fold in which each row is predicted; ordinary test rows get number `FOLDS`.

    Whole users and items are held out as often as the test rows have cold ones. A test row that
    is a copy joins the fold of its original, so that no model sees the answer.
    """
    rng = generator(seed, "folds")
    distinct, event = dense_codes(events[: len(train)])
    if len(distinct) == 1:
        raise InputError("Every training row is a copy of one rating: there is nothing to learn.")
    drawn = (rng.permutation(len(distinct)) % FOLDS)[event]
    for known, asked in ((train.item, test.item), (train.user, test.user)):
        codes = int(known.max()) + 1
        already = np.mean(np.bincount(known)[known] == 1)
        whole = rng.random(codes) < is_cold(known, asked).mean() - already
        grouped = np.where(whole[known], (rng.permutation(codes) % FOLDS)[known], drawn)
        if np.bincount(grouped).max() <= len(train) / 2:
            drawn = grouped
    of_event = np.full(len(events), FOLDS, np.int8)
    of_event[events[: len(train)]] = drawn
    return of_event[events]
