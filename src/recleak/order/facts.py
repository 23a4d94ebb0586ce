"""Plain facts about a split, counted over every row."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Self

import numpy as np
import polars as pl

from recleak.core.arrays import Numbers
from recleak.data.ratings import Ratings
from recleak.data.splits import Split
from recleak.models.baselines.folds import is_cold
from recleak.tasks.base import STRAY_SHARE, has_later_training

_LEAST_STEPS = 20
"""Fewer rows than this can be in order by chance."""
_MOST_ROWS_CHECKED = 500_000


@dataclass(frozen=True)
class Facts:
    shares: Mapping[str, float]
    """The share of test rows of each kind, such as `cold_user`."""
    train_sorting: tuple[str, ...]
    """The columns that the part is sorted by, each breaking the ties of those before it."""
    test_sorting: tuple[str, ...]

    @classmethod
    def of(cls, split: Split) -> Self:
        train, test = split.train, split.test
        shares = {"pair_in_training": _share_among(test.pairs, train.pairs)}
        if train.time is not None and test.time is not None:
            shares |= {
                "later_training": float(np.mean(test.time < train.time.max())),
                "later_training_of_user": float(has_later_training(train, test, "user").mean()),
                "later_training_of_item": float(has_later_training(train, test, "item").mean()),
                "tied_with_training": _share_among(_instants(test), _instants(train)),
            }
        shares["cold_user"] = float(is_cold(train.user, test.user).mean())
        shares["cold_item"] = float(is_cold(train.item, test.item).mean())
        return cls(shares, _sorting(train), _sorting(test))


def _instants(rows: Ratings) -> Numbers:
    """A hash of each row's user and time. At 64 bits, collisions move no share."""
    instants = pl.DataFrame({"user": rows.user, "time": rows.time}).cast(pl.Int64)
    return instants.hash_rows().to_numpy(writable=True)


def _share_among(asked: Numbers, known: Numbers) -> float:
    """It sorts both in place, which spares memory."""
    asked.sort()
    known.sort()
    return float(np.mean(known.take(np.searchsorted(known, asked), mode="clip") == asked))


def _sorting(rows: Ratings) -> tuple[str, ...]:
    first = np.argsort(rows.position, kind="stable")[:_MOST_ROWS_CHECKED]
    columns = {"time": rows.time, "user": rows.user, "item": rows.item, "rating": rows.rating}
    steps = {name: np.diff(column[first]) for name, column in columns.items() if column is not None}
    keys, tied = [], np.ones(len(first) - 1, bool)
    while key := next((name for name, step in steps.items() if _one_way(step[tied])), None):
        keys.append(key)
        tied &= steps.pop(key) == 0
    return tuple(keys)


def _one_way(steps: Numbers) -> bool:
    up, down = np.count_nonzero(steps > 0), np.count_nonzero(steps < 0)
    return bool(len(steps) >= _LEAST_STEPS and min(up, down) < STRAY_SHARE * (up + down))
