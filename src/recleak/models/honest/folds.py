"""Which training rows are held out together, so that they stand in for the test rows."""

import numpy as np
import polars as pl

from recleak.core.arrays import Bools, Ints
from recleak.core.errors import InputError
from recleak.core.seeds import generator
from recleak.data.ratings import Ratings

FOLDS = 5
_CHANCE_EXCESS = 3.0


def event_codes(train: Ratings, test: Ratings) -> Ints:
    """A code for each training row, then each test row. Copies of one event share a code.

    Copies have the same user, item and time. Time is set aside where there is none, and where
    far more test pairs stand in training than repeats within training can account for.
    """
    pairs = _codes(pl.Series(np.concatenate([train.pairs, test.pairs])))
    if train.time is None or test.time is None:
        return pairs
    in_training = np.bincount(pairs[: len(train)], minlength=len(pairs))[pairs]
    repeated = np.mean(in_training[: len(train)] > 1)
    if np.mean(in_training[len(train) :] > 0) > _CHANCE_EXCESS * repeated:
        return pairs
    time = np.concatenate([train.time, test.time])
    return _codes(pl.DataFrame({"pair": pairs, "time": time}).to_struct())


def _codes(values: pl.Series) -> Ints:
    return values.rank("dense").to_numpy().astype(np.int32) - 1


def is_cold(known: Ints, asked: Ints) -> Bools:
    """Whether each asked code is missing from the known ones."""
    return np.isin(asked, known, invert=True, kind="table")


def assign_folds(train: Ratings, test: Ratings, events: Ints, *, seed: int) -> Ints:
    """The fold in which each row is predicted; ordinary test rows get number `FOLDS`.

    Whole users and items are held out as often as the test rows have cold ones. A test row that
    is a copy joins the fold of its original, so that no model sees the answer.
    """
    rng = generator(seed, "folds")
    distinct, event = np.unique(events[: len(train)], return_inverse=True)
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
