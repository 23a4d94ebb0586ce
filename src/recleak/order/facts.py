"""Plain facts about a split, counted over every row."""

import numpy as np
import polars as pl

from recleak.core.arrays import Bools, Numbers
from recleak.core.errors import InputError
from recleak.core.exhibits import Table
from recleak.data.ratings import Ratings
from recleak.data.splits import Split
from recleak.models.honest.folds import is_cold
from recleak.order.release import Release

_LEAST_SHARED = 0.05
_SORTED = 0.99
_LEAST_STEPS = 20
_MOST_ROWS_CHECKED = 500_000

_LABELS = {
    "pair_in_training": "whose user and item also stand together in training",
    "later_training": "with a later training row",
    "later_training_of_user": "with a later training row of the same user",
    "later_training_of_item": "with a later training row of the same item",
    "tied_with_training": "at the same instant as a training row of the same user",
    "cold_user": "of cold users, who have no training row",
    "cold_item": "of cold items, which have no training row",
}


def overlap_shares(release: Release) -> dict[str, float]:
    """The share of test rows of each kind."""
    train, test = release.train, release.test
    kinds: dict[str, Bools] = {"pair_in_training": _found(test.pairs, train.pairs)}
    if release.instants is not None:
        kinds |= {
            "later_training": release.has_later_training(np.zeros_like(release.user)),
            "later_training_of_user": release.has_later_training(release.user),
            "later_training_of_item": release.has_later_training(release.item),
            "tied_with_training": ~is_cold(*np.split(release.instants, [len(train)])),
        }
    kinds["cold_user"] = is_cold(train.user, test.user)
    kinds["cold_item"] = is_cold(train.item, test.item)
    return {kind: float(rows.mean()) for kind, rows in kinds.items()}


def _found(wanted: Numbers, among: Numbers) -> Bools:
    return pl.Series(wanted).is_in(pl.Series(among).implode()).to_numpy()


def require_shared_ids(shares: dict[str, float]) -> None:
    users, items = 1 - shares["cold_user"], 1 - shares["cold_item"]
    if max(users, items) < _LEAST_SHARED:
        raise InputError(
            f"Train and test share almost no ids: {users:.1%} of test rows have a user that stands "
            f"in training, and {items:.1%} such an item. An audit of them would look like an "
            "all-clear. Check that both parts write their ids, and order their columns, alike."
        )


def overlap_table(shares: dict[str, float], test_rows: int) -> Table:
    return Table(
        title="How the test rows stand to the training rows",
        columns=("Test rows", "Number", "Share"),
        rows=tuple(
            (_LABELS[kind], round(share * test_rows), f"{share:.1%}")
            for kind, share in shares.items()
        ),
    )


def describe_sorting(rows: Ratings) -> str:
    """The columns that a part is sorted by, each breaking the ties of those before it."""
    rows = rows.take(np.argsort(rows.position, kind="stable")[:_MOST_ROWS_CHECKED])
    columns = {"time": rows.time, "user": rows.user, "item": rows.item, "rating": rows.rating}
    steps = {name: np.diff(column) for name, column in columns.items() if column is not None}
    keys, tied = [], np.ones(len(rows) - 1, bool)
    while key := next((name for name, step in steps.items() if _one_way(step[tied])), None):
        keys.append(key)
        tied &= steps.pop(key) == 0
    return f"sorted by {', then '.join(keys)}" if keys else "not sorted by any column"


def _one_way(steps: Numbers) -> bool:
    """Whether steps go one way, but for a few strays, and too often for chance."""
    up, down = np.count_nonzero(steps > 0), np.count_nonzero(steps < 0)
    return bool(len(steps) >= _LEAST_STEPS and max(up, down) > _SORTED * (up + down))


def notes(split: Split, sample: Split, shares: dict[str, float]) -> tuple[str, ...]:
    """What was assumed, and what was left out."""
    lines = [_assumed_release(split)]
    if sample is not split:
        lines.append(
            f"The attacks ran on all rows of users drawn at random: {len(sample.train):,} training "
            f"and {len(sample.test):,} test rows. The intervals are those of that sample."
        )
    if shares["pair_in_training"]:
        lines.append(
            "Repeated pairs are kept. A test row with the user, item and time of a training row is "
            "a copy, and so is any repeat where there are no times, where training has far "
            "fewer repeats, or where repeats hardly ever change the rating. The honest model is "
            "blind to the original, and the ids attack looks it up. Other repeats are history."
        )
    lines += [
        f"Hardly any test {kind} stands in training. If this is no cold-start task, check that "
        f"both parts write {kind} ids alike."
        for kind in ("user", "item")
        if 1 - shares[f"cold_{kind}"] < _LEAST_SHARED
    ]
    if unused := dict.fromkeys(split.train.reading.unused + split.test.reading.unused):
        lines.append(f"Not audited, and able to leak if published: {', '.join(unused)}.")
    if split.train.user_attributes is not None or split.train.item_attributes is not None:
        lines.append("Attributes count as honest. One that was made from test labels is not found.")
    return tuple(lines)


def _assumed_release(split: Split) -> str:
    if split.kind == "given":
        return (
            "Both files are taken to be published as they stand, without the test ratings. The "
            f"training file is {describe_sorting(split.train)}; the test file is "
            f"{describe_sorting(split.test)}."
        )
    return (
        "The release is taken to be this one file, in its own order, with the test ratings left "
        f"blank. It is {describe_sorting(split.train)}. To audit two files, add --test."
    )
