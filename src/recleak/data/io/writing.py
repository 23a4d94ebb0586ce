"""Tables written so that they read back the same, here and in a spreadsheet.

These functions write straight to the path that they are given: call them inside
`core.output.staged`.
"""

from dataclasses import replace
from pathlib import Path

import numpy as np
import polars as pl

from recleak.data.header import HeaderField
from recleak.data.io.formulas import escape, needs_escape
from recleak.data.io.sheet import unused_name
from recleak.data.ratings import Ratings
from recleak.data.settings import parse_unrated
from recleak.data.stacking import stacked
from recleak.data.values import as_text

SIMULATED_MARK = "SIMULATED.txt"

_WORD_TYPES = (pl.Categorical, pl.Enum, pl.Duration, pl.Binary)
_USUAL_NAMES = {
    "row": "id",
    "query": "impression",
    "user": "user",
    "item": "item",
    "rating": "rating",
    "time": "time",
    "step": "step",
}


def write_csv(frame: pl.DataFrame, path: Path) -> None:
    """Write UTF-8 with a header. Tag sets are joined by `|`, and no text acts as a formula."""
    names = pl.select(escape(pl.lit(pl.Series(frame.columns)))).to_series()
    columns = {name: _as_written(column) for name, column in zip(names, frame, strict=True)}
    pl.DataFrame(columns).lazy().with_columns(escape(pl.col(pl.String))).sink_csv(path)


def _as_written(column: pl.Series) -> pl.Series:
    """An Enum stays one unless a value needs an escape: its text would take far more memory."""
    dtype = column.dtype
    if (
        isinstance(dtype, pl.Enum)
        and not pl.select(needs_escape(pl.lit(dtype.categories)).any()).item()
    ):
        return column
    return as_text(column) if dtype.is_nested() or dtype in _WORD_TYPES else column


def to_frame(ratings: Ratings) -> pl.DataFrame:
    """The columns id, user, item, rating and time, each where the table has it."""
    plain = replace(ratings, header=(), columns=None, query=None, step=None, unlabelled=None)
    return as_published(plain)


def as_published(ratings: Ratings) -> pl.DataFrame:
    """The rows under the owner's names, with her order of columns, her types and her spellings.

    A role or a column that the table no longer has is left out. A new row id comes first, and
    anything else that is new comes last. `unlabelled` rows stand among the others, by `position`.
    """
    rows = ratings
    if ratings.unlabelled is not None:
        blank = None if ratings.rating is None else np.full(len(ratings.unlabelled), _code(ratings))
        labelled = replace(ratings, unlabelled=None)
        rows = stacked(labelled, replace(ratings.unlabelled, rating=blank)).in_file_order()
    others = {} if rows.columns is None else rows.columns.to_dict()
    fields = list(ratings.header)
    for role, usual in _USUAL_NAMES.items():
        if role not in ratings.names:
            name = unused_name(usual, [*others, *(one.name for one in fields)])
            fields.insert(0 if role == "row" else len(fields), HeaderField(name, role))
    columns = [
        others.pop(one.name, None) if one.role is None else _written(rows, one) for one in fields
    ]
    return pl.DataFrame([*(one for one in columns if one is not None), *others.values()])


def _code(ratings: Ratings) -> float:
    """The number that the owner's file has for "not rated", or else NaN."""
    codes = pl.Series(parse_unrated(ratings.reading.unrated), dtype=pl.String)
    return float(next(iter(codes.cast(pl.Float64, strict=False).drop_nulls()), np.nan))


def _written(rows: Ratings, field: HeaderField) -> pl.Series | None:
    if field.role == "rating":
        return None if rows.rating is None else field.written_ratings(rows.rating)
    if field.role == "time":
        return None if rows.time is None else field.written_times(rows.time)
    if field.role == "step":
        return None if rows.step is None else field.written(pl.Series(rows.step))
    if field.role == "row":
        return None if rows.row_id is None else field.written(rows.row_id)
    codes, ids = getattr(rows, str(field.role)), getattr(rows, f"{field.role}_ids")
    return None if codes is None else field.written(ids).gather(codes)


def write_folder(ratings: Ratings, folder: Path) -> None:
    """Write ratings.csv, and users.csv and items.csv where there are attributes."""
    folder.mkdir(parents=True, exist_ok=True)
    write_csv(to_frame(ratings), folder / "ratings.csv")
    write_side_tables(ratings, folder)
    if ratings.reading.simulated:
        (folder / SIMULATED_MARK).write_text("recleak simulated this log. No user in it is real.\n")


def write_side_tables(ratings: Ratings, folder: Path) -> None:
    """Write users.csv and items.csv, in catalogue order, where there are attributes."""
    for role, ids, attributes in (
        ("user", ratings.user_ids, ratings.user_attributes),
        ("item", ratings.item_ids, ratings.item_attributes),
    ):
        if attributes is not None:
            write_csv(attributes.select(ids.rename(role), pl.all()), folder / f"{role}s.csv")
