"""Small tables for the tests, and a plain view of what was read."""

from recleak.data.ratings import NANOSECONDS

HEADER = "user,item,rating,time"
ROWS = [
    ("zoé", "007", 3.5, 1_600_000_001),
    ("NA", "7", 0.0, 1_600_000_000),
    ("zoé", "7", -1.0, 1_600_000_002),
    ("12", "007", 5.0, 1_600_000_000),
]
LINES = [f"{user},{item},{rating:g},{time}" for user, item, rating, time in ROWS]
CLEAN = "\n".join([HEADER, *LINES]) + "\n"


def rows_of(ratings):
    """(user, item, rating, seconds) for each row, without the parts that the table lacks."""
    columns = [ratings.user_ids.gather(ratings.user), ratings.item_ids.gather(ratings.item)]
    if ratings.rating is not None:
        columns.append(ratings.rating.tolist())
    if ratings.time is not None:
        columns.append([time / NANOSECONDS for time in ratings.time.tolist()])
    return list(zip(*columns, strict=True))
