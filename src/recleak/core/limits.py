"""The largest inputs that recleak takes. Past them it refuses before memory grows."""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar

from recleak.core.errors import InputError

# A whole audit needs about 300 bytes for a row, so this many fit in 23 GB.
MAX_ROWS = 50_000_000
# Room for a contest with 15 million rows in each part and 25 columns.
MAX_CELLS = 750_000_000
MAX_LINE_BYTES = 1 << 20
MAX_UNPACKED_BYTES = 4 << 30
# Real ratings pack to a fifth or so. A bomb packs to a thousandth.
MAX_PACKING_RATIO = 200
# A document is parsed whole, into objects that take over ten times its size.
MAX_JSON_BYTES = 256 << 20
# Every cell of a worksheet or a dense matrix takes room, empty or not.
MAX_GRID_CELLS = 50_000_000
MAX_QUERIES = 100_000
MAX_TRIALS = 100_000
# Trials times queries: an hour or two of work. A vote on errors is simulated 64 rows at a time.
MAX_SUBMISSIONS, MAX_PACKED_SUBMISSIONS = 30_000_000, 1_000_000_000
MAX_MASKED_CELLS = 150_000_000


_row_limit: ContextVar[int | None] = ContextVar("row_limit", default=None)


@contextmanager
def row_limit(rows: int) -> Iterator[None]:
    """Read up to so many rows inside the block, for work that needs less memory than an audit."""
    token = _row_limit.set(rows)
    try:
        yield
    finally:
        _row_limit.reset(token)


def check_table(name: str, rows: int, columns: int = 1) -> None:
    """Refuse a table that is too long or too large, before it is built."""
    cure = "Audit a sample of the users, with all their rows."
    if rows > (most := _row_limit.get() or MAX_ROWS):
        raise InputError(f"{name} has more rows than the limit of {most:,}. {cure}")
    if rows * columns > MAX_CELLS:
        raise InputError(f"{name} has more cells than the limit of {MAX_CELLS:,}. {cure}")
