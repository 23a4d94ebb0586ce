"""Large inputs: ratings whose moods leak by time, and a contest in which one column leaks."""

from itertools import cycle
from pathlib import Path

import numpy as np
import polars as pl

_TASTES = 4
_SITTING = 25
_LIST_LENGTH = 10
_ROWS_PER_USER, _ROWS_PER_ITEM = 60, 600
_CELLS_AT_ONCE = 10_000_000
_DEVICES = pl.Series(["phone", "tablet", "desktop", "television", "smart speaker"])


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


def impressions(rows, users, items, *, seed=0):
    """The same events in lists of ten, in each of which the best rated item is clicked."""
    events = generate(rows, users, items, seed=seed).sample(fraction=1, shuffle=True, seed=seed)
    place = pl.int_range(pl.len()).over("userId") // _LIST_LENGTH
    events = events.with_columns(
        impression_id=pl.struct("userId", place.alias("list")).rank("dense")
    )
    return events.sort("impression_id", maintain_order=True).select(
        "impression_id",
        "userId",
        "movieId",
        pl.col("timestamp").first().over("impression_id"),
        clicked=(pl.int_range(pl.len()) == pl.col("rating").arg_max()).over("impression_id") * 1,
    )


def write_contest(folder, test_rows, columns, *, seed=0):
    """Write train.csv and test.csv, of equal length, and solution.csv, for predicting clicks.

    Beside the ids, each row has that many `columns`. `dwell` is measured after the click, and
    leaks it. The others are facts about the user or the item, or noise.
    """
    folder, rng = Path(folder), np.random.default_rng(seed)
    folder.mkdir(parents=True, exist_ok=True)
    users = rng.normal(0, 0.7, max(2 * test_rows // _ROWS_PER_USER, 2000))
    items = rng.normal(-1, 0.7, max(2 * test_rows // _ROWS_PER_ITEM, 500))
    step = _CELLS_AT_ONCE // columns
    with (
        (folder / "train.csv").open("wb") as train,
        (folder / "test.csv").open("wb") as test,
        (folder / "solution.csv").open("wb") as solution,
    ):
        for start in range(0, test_rows, step):
            ids, is_first = np.arange(start, min(start + step, test_rows)), start == 0
            _clicks(ids, users, items, columns, rng).write_csv(train, include_header=is_first)
            hidden = _clicks(ids + test_rows, users, items, columns, rng)
            hidden.drop("clicked").write_csv(test, include_header=is_first)
            usage = pl.Series(["Public", "Private"])[(rng.random(len(ids)) > 0.3).astype(int)]
            hidden.select("id", "clicked", Usage=usage).write_csv(solution, include_header=is_first)


def _clicks(ids, users, items, columns, rng):
    size = len(ids)
    user, item = ((len(one) * rng.random(size) ** 2).astype(int) for one in (users, items))
    clicked = (users[user] + items[item] + rng.logistic(size=size) > 0).astype(np.int8)
    kinds = {
        "price": lambda n: np.round(5 + item * (7919 + n) % 19_997 / 100, 2),
        "device": lambda n: _DEVICES[user // n % len(_DEVICES)],
        "visits": lambda n: rng.geometric(0.05, size),
        "feature": lambda n: np.round(rng.normal(size=size), 4),
        "site": lambda n: "s" + pl.Series(rng.zipf(1.3, size) % 50_000 * 7919).cast(pl.String),
        "is_member": lambda n: user // n % 2,
        "offset": lambda n: pl.Series(rng.integers(-60, 60, size)).replace(range(50, 60), None),
    }
    others = {f"{name}_{n}": kinds[name](n) for n, name in zip(range(1, columns), cycle(kinds))}
    dwell = np.round(rng.lognormal(2 + clicked, 1), 1)
    rows = {"id": ids, "user_id": user, "item_id": item, **others, "dwell": dwell}
    return pl.DataFrame({**rows, "clicked": clicked})
