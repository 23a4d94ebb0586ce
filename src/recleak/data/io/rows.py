"""From a sheet to the ratings table."""

from dataclasses import replace
from typing import Any

import numpy as np
import polars as pl

from recleak.core.arrays import Bools, Floats, Ints
from recleak.data.header import HeaderField
from recleak.data.ids import encode_ids
from recleak.data.io.columns.cells import read_ids, read_numbers, read_ratings
from recleak.data.io.columns.refusals import refuse_false_first_row
from recleak.data.io.columns.roles import assign_roles, date_beside, is_time_of_day
from recleak.data.io.columns.times import read_times, time_form
from recleak.data.io.flatten import flatten
from recleak.data.io.sheet import Sheet, SheetColumn
from recleak.data.ratings import Ratings, Reading, middle_of_scale
from recleak.data.settings import ROLES, ReadSettings, parse_columns, parse_unrated
from recleak.data.values import by_category

_USAGE = pl.Enum(["public", "private", "ignored"])
_SHORTEST_MOMENT = 9
_SPELT_ROWS, _MOST_SPELLINGS = 10_000, 200


def read_rows(sheet: Sheet, settings: ReadSettings) -> Ratings:
    """Every event of the sheet, in its order. Those with no label are among the `unlabelled`."""
    if settings.skip_lines is None:
        refuse_false_first_row(sheet)
    sheet = flatten(sheet, settings)
    roles = assign_roles(sheet, settings)
    ratings = Ratings.from_columns(user=read_ids(roles["user"]), item=read_ids(roles["item"]))
    header = {one.place: _field(one, role) for role, one in roles.items() if role in ROLES}
    used = {role: one.name for role, one in roles.items() if role in ROLES}
    taken = {role: column.place for role, column in roles.items()}
    fields, is_unlabelled = _read_labels(roles, settings)
    if "rating" in roles:
        place, spellings = taken["rating"], _spellings(roles["rating"], fields["rating"])
        header[place] = replace(header[place], spellings=spellings)
    if (time := roles.get("time")) is not None:
        if is_time_of_day(time) and (date := date_beside(time)) is not None:
            time, taken["date"] = _with_date(time, date), date.place
            used["time"] = f"{date.name} and {time.name}"
        fields["time"], how = _read_time(time, parse_columns(settings.columns).get("dates"))
        used["time"] += f" ({how})"
        header[time.place] = replace(header[time.place], time_form=time_form(time, how))
    others = sheet.free(taken)
    header |= {column.place: _field(column, None) for column in others}
    ratings = replace(
        ratings,
        **fields,
        **_read_keys(roles, ratings),
        columns=sheet.frame(others) if others else None,
        tables=sheet.tables,
        header=tuple(header[place] for place in sorted(header)),
        reading=_reading(sheet, roles, used, settings),
    ).without_labels_of(is_unlabelled)
    return replace(ratings, like_above=middle_of_scale(ratings.rating))


def _field(column: SheetColumn, role: str | None) -> HeaderField:
    name = role if role and column.sheet.header is None else column.distinct_name
    return HeaderField(name, role, column.raw.dtype if column.sheet.is_typed else None)


def _read_labels(
    roles: dict[str, SheetColumn], settings: ReadSettings
) -> tuple[dict[str, Any], Bools]:
    """The ratings and the Usage, and which rows have no label."""
    fields: dict[str, Any] = {}
    ignored, is_unlabelled = None, np.zeros(1, dtype=bool)
    if (column := roles.get("usage")) is not None:
        usage = by_category(column.values, _as_usage)
        column.refuse(usage.is_null(), "is no Usage, which is Public, Private or Ignored.")
        ignored = usage == "ignored"
        fields["is_public"], is_unlabelled = (usage == "public").to_numpy(), ignored.to_numpy()
    if "rating" in roles:
        fields["rating"] = read_ratings(roles["rating"], parse_unrated(settings.unrated), ignored)
        is_unlabelled = np.isnan(fields["rating"])
    return fields, is_unlabelled


def _as_usage(text: pl.Series) -> pl.Series:
    return text.str.to_lowercase().str.strip_suffix("test").cast(_USAGE, strict=False)


def _read_keys(roles: dict[str, SheetColumn], ratings: Ratings) -> dict[str, Any]:
    fields: dict[str, Any] = {}
    if "row" in roles:
        fields["row_id"] = read_ids(roles["row"]).cast(pl.String).rename("id")
    if "step" in roles:
        steps = read_numbers(roles["step"])
        roles["step"].refuse(pl.Series(steps != np.rint(steps)), "is not a whole number.")
        fields["step"] = steps.astype(np.int64)
    if "prefix" in roles:
        fields["is_prefix"] = roles["prefix"].raw.to_numpy()
    if "query" in roles:
        ids = read_ids(roles["query"])
        query, query_ids = encode_ids(ids)
        owner = np.empty(len(query_ids), dtype=ratings.user.dtype)
        owner[query] = ratings.user
        if np.any(owner[query] != ratings.user):
            # Lists that are numbered afresh for each user.
            query, query_ids = encode_ids(
                ratings.user_ids[ratings.user] + "/" + ids.cast(pl.String)
            )
        fields |= {"query": query, "query_ids": query_ids}
    return fields


def _spellings(column: SheetColumn, ratings: Floats) -> dict[float, str]:
    """Decimal commas are not kept, since what recleak writes is separated by commas."""
    if column.raw.dtype not in (pl.String, pl.Enum):
        return {}
    text = column.values.head(_SPELT_ROWS).cast(pl.String)
    pairs = pl.DataFrame({"value": ratings[:_SPELT_ROWS], "text": text}).drop_nans("value")
    pairs = pairs.unique("value", keep="first")
    is_short = len(pairs) <= _MOST_SPELLINGS and not text.str.contains(",|\N{MINUS SIGN}").any()
    return dict(pairs.iter_rows()) if is_short else {}


def _with_date(time: SheetColumn, date: SheetColumn) -> SheetColumn:
    date.refuse(date.values.is_null(), "is empty.")
    joined = (date.text + " " + time.text).rename(time.raw.name)
    return replace(time.sheet, cells=time.sheet.cells.with_columns(joined)).columns[time.place]


def _read_time(time: SheetColumn, date_order: str | None) -> tuple[Ints, str]:
    if time.sheet.ends_mid_line and time.place == time.sheet.cells.width - 1:
        *others, last = time.values.tail(1000).cast(pl.String).fill_null("").str.len_chars()
        if len(others) > 1 and min(others) >= max(_SHORTEST_MOMENT, last + 1):
            raise time.fault(
                len(time.values) - 1,
                "is shorter than every time above it, and the file stops there, in mid-line.",
            )
    return read_times(time, date_order)


def _reading(
    sheet: Sheet, roles: dict[str, SheetColumn], used: dict[str, str], settings: ReadSettings
) -> Reading:
    notes = sheet.notes
    is_told = {"user", "item"} <= sheet.roles.keys()
    if sheet.header is None and not is_told:
        order = ", ".join(sorted(used, key=lambda role: roles[role].place))
        notes += (f"{sheet.name} has no header, and is read as {order}. --columns changes that.",)
    return Reading(
        source=sheet.name,
        form=sheet.form,
        encoding=sheet.encoding,
        columns=tuple(used.items()),
        notes=notes,
        files=sheet.files,
        rows=len(sheet.cells),
        unrated=None if settings.unrated is None else str(settings.unrated),
    )
