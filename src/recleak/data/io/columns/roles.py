"""Which column is the user, the item, the rating, the time, and so on."""

import re
from collections.abc import Mapping
from typing import TypeAlias

from recleak.data.io.columns import names, shapes
from recleak.data.io.columns.cells import is_unknown
from recleak.data.io.columns.refusals import suggestion, unclear
from recleak.data.io.columns.times import looks_like_times
from recleak.data.io.sheet import Sheet, SheetColumn
from recleak.data.settings import ROLES, ReadSettings, columns_option, parse_columns

Places: TypeAlias = dict[str, int | None]
"""Each settled role and its column from 0, or None where the role is left out."""


def assign_roles(sheet: Sheet, settings: ReadSettings) -> dict[str, SheetColumn]:
    """Fill the open roles by the header's names, or else in the usual order if the values fit."""
    chosen, places = parse_columns(settings.columns), dict(sheet.roles)
    if sheet.header is None:
        _add_by_values(sheet, places, chosen)
    else:
        _add_by_names(sheet, places, settings)
    if places.get("user") is None:
        places["user"] = places.get("query")
    if missing := [role for role in ("user", "item") if places.get(role) is None]:
        cause = f"no column is named as the {' or the '.join(missing)}"
        cure = suggestion(sheet, places, chosen)
        if "user" in missing and cure is None:
            cause += " (one person's ratings cannot be audited: that takes many users)"
        raise unclear(sheet, cause, cure)
    order = sorted(places, key=lambda role: (*ROLES, role).index(role))
    return {role: sheet.columns[place] for role in order if (place := places[role]) is not None}


def _add_by_names(sheet: Sheet, places: Places, settings: ReadSettings) -> None:
    for role in ("rating", "query", "user", "item", "time", "row", "step"):
        found = [] if role in places else _fitting(sheet, role, places, settings)
        if len(found) > 1:
            rivals = " or ".join(repr(column.name) for column in found)
            chosen = {**parse_columns(settings.columns), role: str(found[0].place + 1)}
            cure = f"For {found[0].name!r}, add {columns_option(chosen)}"
            raise unclear(sheet, f"the {role} could be {rivals}", cure)
        if found:
            places[role] = found[0].place


def _fitting(sheet: Sheet, role: str, places: Places, settings: ReadSettings) -> list[SheetColumn]:
    """The best-named columns for a role, less those whose values rule it out."""
    found, rating = sheet.named(role, free_of=places), sheet.at(places.get("rating"))
    if role == "rating" and not found and settings.like_above is not None:
        return sheet.named("count", free_of=places)
    if role == "query":
        are_clicks = rating is not None and found and rating.head().n_unique() <= 3
        is_wanted = are_clicks or settings.task == "impressions"
        return [one for one in found if is_wanted and not one.is_distinct][:1]
    if role == "user":
        # Visitors who have not logged in are known by their session alone.
        sessions = sheet.named("session", free_of=places)
        return sessions if sessions and (not found or is_unknown(found[0]).any()) else found
    if role == "item" and places.get("query") is not None and "item" in (sheet.header or ()):
        # Beside the candidate, a list may name the article that the user was reading.
        return [column for column in sheet.columns if column.name == "item"]
    if role == "time":
        unusual = filter(_may_be_time, sheet.free(places))
        return list(filter(_holds_times, found)) or list(unusual)
    if role == "row" or (role == "step" and rating is None):
        return [column for column in found if not column.values.has_nulls()][:1]
    return [] if role == "step" else found


def date_beside(time: SheetColumn) -> SheetColumn | None:
    """The column of dates that goes with a time of day."""
    dates = (one for one in time.sheet.columns if "date" in names.plain(one.name))
    return next((one for one in dates if one.place != time.place), None)


def is_time_of_day(column: SheetColumn) -> bool:
    return bool(column.head(1).str.contains(r"^\d\d?:\d\d").any())


def _holds_times(column: SheetColumn) -> bool:
    """Words such as `evening`, and a time of day with no date, make an ordinary column."""
    text = column.head(1000)
    has_digits = 2 * text.str.contains(r"\d").sum() > len(text)
    return has_digits and not (is_time_of_day(column) and date_beside(column) is None)


def _may_be_time(column: SheetColumn) -> bool:
    """A time under a rare name must not go unaudited; `watch_time` is no moment, though."""
    hint = re.search("time|date|stamp|(^|_)da?t$|(ed|_)(at|on)$", column.name.casefold())
    return bool(hint) and looks_like_times(column) and not column.values.has_nulls()


def _add_by_values(sheet: Sheet, places: Places, chosen: Mapping[str, str]) -> None:
    given, free = dict(places), sheet.free(places)
    open_ids = [role for role in ("user", "item") if role not in given]
    ids, rest = free[: len(open_ids)], free[len(open_ids) :]
    if len(ids) < len(open_ids):
        raise unclear(sheet, "it has too few columns for a user and an item", "")
    fits = not any(map(shapes.holds_measures, ids))
    if len(ids) == 2:
        fits = fits and shapes.may_be_user_and_item(ids[0], ids[1], rest[0] if rest else None)
        ids = ids[::-1] if shapes.are_item_then_user(*ids) else ids
    places.update({role: column.place for role, column in zip(open_ids, ids, strict=True)})
    if rest and not given.keys() & {"rating", "step"} and _are_steps(rest[0], places, chosen):
        places["step"] = rest.pop(0).place
    for role, suits in (("rating", shapes.holds_ratings), ("time", looks_like_times)):
        if role not in given and rest and suits(rest[0]):
            places[role] = rest.pop(0).place
    # A last column that never changes, as in NCF's files with no times, can be nothing else.
    is_settled = "rating" in given or all(map(shapes.is_constant, rest))
    if not (fits and is_settled):
        cause = "it has no header, and its values don't fit user, item, rating, time"
        raise unclear(sheet, cause, suggestion(sheet, given, chosen))


def _are_steps(column: SheetColumn, places: Places, chosen: Mapping[str, str]) -> bool:
    """Small numbers that a user has once each could also be her ranking of the items."""
    user = column.sheet.at(places["user"])
    if user is None or looks_like_times(column) or not shapes.counts_steps(column, user):
        return False
    if shapes.is_scale(column):
        steps, ratings = (
            columns_option({**chosen, role: str(column.place + 1)}) for role in ("step", "rating")
        )
        cure = f"For steps, add {steps}; for ratings, add {ratings}"
        raise unclear(column.sheet, f"{column.name} could be steps or ratings", cure)
    return True
