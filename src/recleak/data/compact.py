"""Columns of text held in little memory, and frames put one below the other.

No type is inferred. A column is held as integers, or as an Enum of its distinct values, only where
that gives back the very same text.
"""

from collections.abc import Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor

import polars as pl

from recleak.data.values import as_text, by_category

# Polars copies an Enum's categories whenever Python asks for its type.
_MOST_CATEGORIES = 250_000
_LEAST_REPEATS = 4
# Text takes 16 bytes a cell or more, so only so many cells wait to be compacted.
_BATCH_CELLS = 16_000_000


def compacted(cells: pl.DataFrame) -> pl.DataFrame:
    """The same cells, with each column of text in its smallest form."""
    with ThreadPoolExecutor(pl.thread_pool_size()) as pool:
        return pl.DataFrame(list(pool.map(_compacted, cells)))


def _compacted(text: pl.Series) -> pl.Series:
    if text.dtype != pl.String or not text.count():
        return text
    # The first cells rule out most columns, at no cost.
    if _as_integers(text.head(100)) is not None and (numbers := _as_integers(text)) is not None:
        return numbers.shrink_dtype()
    distinct = text.to_frame().select(pl.all().approx_n_unique()).item()
    if distinct > min(_MOST_CATEGORIES, len(text) // _LEAST_REPEATS):
        return text
    return text.cast(pl.Enum(text.unique().drop_nulls().sort()))


def _as_integers(text: pl.Series) -> pl.Series | None:
    """None if a cell is no integer, or is written as 007, +7 or -0, which all sort before 1."""
    numbers = text.cast(pl.Int64, strict=False)
    is_plain = text.filter(text < "1").unique().str.contains("^(0$|-[1-9])").all()
    return numbers if is_plain and numbers.count() == text.count() else None


def stacked_compactly(frames: Iterable[pl.DataFrame]) -> pl.DataFrame:
    """Frames of text as one, compacted as they come."""
    batch: list[pl.DataFrame] = []
    done, cells = [], 0
    for frame in frames:
        if cells >= _BATCH_CELLS:
            done.append(compacted(pl.concat(batch, how="diagonal")))
            batch, cells = [], 0
        batch.append(frame)
        cells += len(frame) * frame.width
    done.append(compacted(pl.concat(batch, how="diagonal")))
    # Values may repeat over the whole table though they seldom do in one batch.
    return done[0] if len(done) == 1 else compacted(stacked_frames(done))


def stacked_frames(frames: Sequence[pl.DataFrame]) -> pl.DataFrame:
    """Frames by column name."""
    return pl.concat(held_alike(frames), how="diagonal_relaxed")


def held_alike(frames: Sequence[pl.DataFrame]) -> list[pl.DataFrame]:
    """The frames, with one type for each column that they hold in different ways.

    Integers and floats are left as they are beside each other, since they are written differently.
    """
    columns = [frame.to_dict() for frame in frames]
    for name in {name for own in columns for name in own}:
        holders = [own for own in columns if name in own and own[name].dtype != pl.Null]
        for own, column in zip(holders, _alike([own[name] for own in holders]), strict=True):
            own[name] = column
    return [pl.DataFrame(own) for own in columns]


def _alike(parts: list[pl.Series]) -> list[pl.Series]:
    dtypes = [part.dtype for part in parts]
    if all(dtype == dtypes[0] for dtype in dtypes[1:]):
        return parts
    if all(dtype.is_integer() for dtype in dtypes):
        widest = pl.concat([part.clear().to_frame() for part in parts], how="vertical_relaxed")
        return [part.cast(widest.dtypes[0]) for part in parts]
    if all(dtype.is_numeric() for dtype in dtypes):
        return parts
    categories = [dtype.categories for dtype in dtypes if isinstance(dtype, pl.Enum)]
    if len(categories) == len(parts):
        distinct = pl.concat(categories).unique().sort()
        if len(distinct) <= _MOST_CATEGORIES:
            shared = pl.Enum(distinct)
            return [by_category(part, lambda text: text.cast(shared)) for part in parts]
    return [as_text(part) for part in parts]
