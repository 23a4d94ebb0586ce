"""A training part and a hidden test part. Both keep the file's row order."""

from dataclasses import dataclass, replace
from typing import Literal, Self, TypeAlias

import numpy as np
import polars as pl

from recleak.core.arrays import Bools, Ints
from recleak.core.errors import InputError
from recleak.core.seeds import generator
from recleak.data import holdout
from recleak.data.compact import held_alike
from recleak.data.ratings import Ratings, TaskName, middle_of_scale
from recleak.data.stacking import on_same_codes, stacked, with_unlabelled
from recleak.data.task import RETRIEVAL, task_of_parts, task_of_table

SplitKind: TypeAlias = Literal["given", "random", "last-per-user", "leave-last-out", "global-time"]

_HOW = {
    "random": "drawn at random",
    "last-per-user": "the latest of each user",
    "leave-last-out": "the last of each user",
    "global-time": "all those after one moment",
}


@dataclass(frozen=True)
class Split:
    """Two tables with the same codes, attributes and side tables.

    In a `given` split each part's `position` counts in its own file; in the others, both count
    in the one file that they were cut from. The parts have one like threshold, unless the test
    part's labels are 0 and 1 where the training part has ratings or none: see `shares_scale`.

    For `next-item` and `top-n`, `train` holds the published events and `test` the hidden ones,
    whatever their ratings. `Ratings.in_sequence` gives their order. With given negatives,
    `test.query` is set and `test.liked` marks the hidden events. For `impressions` both parts
    have `query`, and no list lies in both.
    """

    train: Ratings
    test: Ratings
    kind: SplitKind
    description: str
    task: TaskName = "rating"

    @property
    def shares_scale(self) -> bool:
        """Whether the test part's `values` mean what the training part's do."""
        return self.test.rating is None or self.test.like_above == self.train.like_above

    def of_users(self, kept: Bools) -> Self:
        """The rows, in both parts, of the users whose codes are marked."""
        return replace(self, train=self.train.of_users(kept), test=self.test.of_users(kept))


def make_split(
    ratings: Ratings, kind: str | None = None, *, test_share: float = 0.2, seed: int
) -> Split:
    """Cut one table in two, by default as its task is usually cut. Lists stay whole."""
    if not 0 < test_share < 1:
        raise InputError(f"The test share is a fraction between 0 and 1, not {test_share}.")
    task = task_of_table(ratings, kind)
    if task in RETRIEVAL:
        ratings = with_unlabelled(ratings)
    units, unit_of_row = _units(ratings)
    chosen = _checked(kind or _usual_kind(task, units), task, ratings)
    in_test = _hidden(units, chosen, task, test_share, seed)[unit_of_row]
    in_train, how = ~in_test, _HOW[chosen]
    if task == "next-item" and chosen == "global-time":
        in_test = holdout.first_after_cut(ratings, in_test)
        how = "each user's first after one moment; later rows are left out"
    if not (in_train.any() and in_test.any()):
        raise InputError(
            f"A {chosen} split of {ratings.reading.source} leaves one part empty: it has too few "
            "rows for each user, or too few distinct times. Choose another --split, or give "
            "--test FILE."
        )
    if units is not ratings:
        how = f"in whole lists, {how}"
    elif task == "top-n" and chosen == "random":
        how += " within each user"
    description = f"{chosen} split: {in_test.sum():,} test rows ({in_test.mean():.0%}), {how}"
    test = replace(ratings.take(in_test), unlabelled=None)
    return Split(ratings.take(in_train), test, chosen, description, task)


def _units(ratings: Ratings) -> tuple[Ratings, Ints | slice]:
    """What is hidden whole, which is a row or else a list's first row, and each row's unit."""
    if ratings.query is None:
        return ratings, slice(None)
    _, first_rows, unit_of_row = np.unique(ratings.query, return_index=True, return_inverse=True)
    return ratings.take(first_rows), unit_of_row


def _usual_kind(task: TaskName, units: Ratings) -> str:
    if task == "impressions" and units.time is not None and np.ptp(units.time) > 0:
        return "global-time"
    return "leave-last-out" if task == "next-item" else "random"


def _checked(kind: str, task: TaskName, ratings: Ratings) -> SplitKind:
    if kind == "given":
        raise InputError("A given split needs a test file: add --test FILE.")
    if kind not in _HOW:
        raise InputError(f"There is no split {kind!r}. Choose from {', '.join(_HOW)}.")
    if task == "next-item" and kind in ("random", "last-per-user"):
        raise InputError(
            f"A {kind} split hides several items of a user, and next-item hides one. "
            "Use --split leave-last-out, or --task top-n."
        )
    if kind in ("last-per-user", "global-time") and ratings.time is None:
        raise InputError(
            f"A {kind} split needs times, and {ratings.reading.source} has none. Name the column "
            "with --columns time=NAME, or use --split random or leave-last-out."
        )
    return kind  # type: ignore[return-value]


def _hidden(units: Ratings, kind: SplitKind, task: TaskName, share: float, seed: int) -> Bools:
    rng = generator(seed, "split")
    if kind == "leave-last-out":
        return holdout.last_of_each_user(units)
    if kind == "global-time" and units.time is not None:
        return holdout.after_one_cut(units.time, share)
    if kind == "last-per-user":
        return holdout.share_of_each_user(units.user, units.time, share, rng)
    if task == "top-n":
        return holdout.share_of_each_user(units.user, None, share, rng)
    return holdout.at_random(len(units), share, rng)


def given_split(train: Ratings, test: Ratings) -> Split:
    """Put two tables on the same codes, with one like threshold taken from both."""
    train, test = on_same_codes(train, test)
    if train.columns is not None and test.columns is not None:
        ours, theirs = held_alike([train.columns, test.columns])
        train, test = replace(train, columns=ours), replace(test, columns=theirs)
    given = [part.like_above for part in (train, test) if part.like_above_given]
    train, test = (
        replace(
            part,
            user_attributes=_either(train.user_attributes, test.user_attributes),
            item_attributes=_either(train.item_attributes, test.item_attributes),
            like_above=given[0] if given else middle_of_scale(train.rating, test.rating),
            like_above_given=bool(given),
        )
        for part in (train, test)
    )
    description = f"given split: {len(test):,} test rows, from {test.reading.source}"
    return Split(train, test, "given", description, task_of_parts(train, test))


def _either(first: pl.DataFrame | None, second: pl.DataFrame | None) -> pl.DataFrame | None:
    if first is None or second is None:
        return second if first is None else first
    shared = [name for name, dtype in first.schema.items() if second.schema.get(name) == dtype]
    return first.with_columns(first[name].fill_null(second[name]) for name in shared)


def whole(split: Split) -> Ratings:
    """Both parts as one table: in the file's order, or for a given split, training rows first.

    Given negatives and ignored answers are no events, and are left out. Test rows with no rating
    on the training part's scale are among the `unlabelled`.
    """
    train, test = split.train, split.test
    if split.task in RETRIEVAL:
        test = replace(test, unlabelled=None)
        if test.query is not None:
            test = replace(test.take(test.liked), query=None, rating=None)
    if split.kind == "given":
        test = test.after(train)
    if train.rating is not None and (test.rating is None or not split.shares_scale):
        test = with_unlabelled(test).without_ratings()
        joined = replace(train, unlabelled=stacked(train.unlabelled, test))
    else:
        joined = stacked(train, test)
    joined = replace(joined, reading=replace(joined.reading.joined(test.reading), task=split.task))
    return joined.in_file_order()
