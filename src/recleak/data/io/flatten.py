"""Sheets whose rows hold lists, reshaped to a row for each event."""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np
import polars as pl

from recleak.core.errors import InputError
from recleak.core.limits import check_table
from recleak.data.io.columns.cells import read_ids
from recleak.data.io.columns.lists import aligned_lists, as_answers, as_lists, find_lists
from recleak.data.io.matrix import from_matrix
from recleak.data.io.sheet import Sheet, SheetColumn, unused_name
from recleak.data.settings import ROLES, ReadSettings, parse_columns, parse_unrated
from recleak.data.tables import SideTable
from recleak.data.values import FLAG

_TEXTS = pl.List(pl.String)


def flatten(sheet: Sheet, settings: ReadSettings) -> Sheet:
    """The same sheet, if it has a row for each event already."""
    if settings.form == "matrix":
        return from_matrix(sheet, parse_unrated(settings.unrated))
    if not (lists := find_lists(sheet)):
        return sheet
    places = {**sheet.roles, **{role: column.place for role, column in lists.items()}}
    if settings.task == "impressions" and lists.keys() == {"sequence"}:
        lists, places["candidates"] = {"candidates": lists["sequence"]}, places.pop("sequence")
    has_candidates = bool(lists.keys() & {"candidates", "negatives"})
    if "chosen" in lists and not has_candidates:
        raise InputError("--columns names the chosen items: name their candidates too.")
    rows = (_from_candidates if has_candidates else _from_sequences)(sheet, lists, places)
    header, chosen = rows.header or (), parse_columns(settings.columns)
    inner = {role: header.index(name) for role, name in chosen.items() if name in header}
    return replace(rows, roles={**inner, **rows.roles})


def _from_sequences(
    sheet: Sheet, lists: dict[str, SheetColumn], places: dict[str, int | None]
) -> Sheet:
    """A row with a prefix and a target is a user of its own."""
    has_prefix = len(lists) > 1
    parts = [as_lists(lists["sequence"])] if "sequence" in lists else []
    parts += [_answers(lists["target"], sheet.at(places.get("usage")))] if "target" in lists else []
    items = parts[0].cast(_TEXTS).list.concat(parts[1].cast(_TEXTS)) if has_prefix else parts[0]
    user = _key(sheet, places, "user", "session", distinct=has_prefix)
    made = {"user": _row_numbers(sheet)} if user is None else {}
    if user is not None:
        places["user"] = user.place
    entries = {"item": items}
    if has_prefix:
        lists["target"].refuse(parts[1].list.len() == 0, "holds no item.")
        entries["prefix"] = _are_first(items, parts[0])
        places.setdefault("rating", None)
    return _exploded(sheet, places, made, entries)


def _answers(target: SheetColumn, usage: SheetColumn | None) -> pl.Series:
    """An ignored row needs no answer. It borrows one, since each event must have an item."""
    items = as_answers(target)
    if usage is None or (given := _entries(items)).is_empty():
        return items
    is_ignored = usage.text.str.contains("^(?i:ignored)$")
    is_blank = is_ignored & (items.list.len() == 0)
    return pl.select(pl.when(is_blank).then(given[:1].implode()).otherwise(items)).to_series()


def _from_candidates(
    sheet: Sheet, lists: dict[str, SheetColumn], places: dict[str, int | None]
) -> Sheet:
    """Each row is a list. Its labels are in the items, as `N7-1`, or in another column."""
    chosen = lists.get("chosen") or lists.get("target")
    shown = lists.get("candidates") or lists["negatives"]
    items = as_lists(shown)
    shown.refuse(items.list.len() == 0, "holds no item.")
    entries: dict[str, pl.Series] = {}
    if "candidates" not in lists:
        if chosen is None:
            raise InputError(f"{sheet.name} has negatives, but no item that they stand against.")
        positives = as_lists(chosen).cast(_TEXTS)
        items = positives.list.concat(items.cast(_TEXTS))
        entries["rating"] = _are_first(items, positives).cast(pl.Int8)
    elif chosen is not None:
        entries["rating"] = _labels(chosen, items)
    elif items.dtype == _TEXTS and items.explode().str.contains(".-[01]$").all():
        entries["rating"] = items.explode().str.tail(1).cast(pl.Int8)
        items = items.list.eval(pl.element().str.head(-2))
    query = _key(sheet, places, "query", "row", distinct=True)
    if query is not None:
        places["query"] = query.place
    if "sequence" in lists:
        sheet = _with_history(sheet, lists["sequence"], places)
    made = {"query": _row_numbers(sheet)} if query is None else {}
    return _exploded(sheet, places, made, {"item": items, **entries})


def _labels(chosen: SheetColumn, items: pl.Series) -> pl.Series:
    """From a 0 or 1 for each candidate, or from the ids of those chosen."""
    picks = as_lists(chosen).cast(_TEXTS)
    flat = picks.explode().str.to_lowercase()
    is_flag = flat.str.contains(FLAG).all()
    if is_flag and (picks.list.len() == items.list.len()).all():
        return flat.str.contains("^[1t]").cast(pl.Int8)
    items = items.cast(_TEXTS)
    chosen.refuse(picks.list.set_difference(items).list.len() > 0, "is not among the candidates.")
    return picks.gather(_origins(items)).list.contains(items.explode()).cast(pl.Int8)


def _with_history(sheet: Sheet, history: SheetColumn, places: dict[str, int | None]) -> Sheet:
    """A history that is the same in all of a user's rows is a table; else it stays a column."""
    user = _key(sheet, places, "user", distinct=False)
    rows = None if user is None else pl.DataFrame({"user": read_ids(user), "item": history.raw})
    if rows is None or rows.n_unique() > rows.n_unique("user"):
        del places["sequence"]
        return sheet
    events = rows.with_columns(item=as_lists(history)).unique(
        "user", keep="first", maintain_order=True
    )
    table = SideTable(
        name="history.csv",
        frame=events.filter(pl.col("item").list.len() > 0).explode("item"),
        join="events",
        keys={"user": "user", "item": "item"},
        purpose="history",
    )
    return replace(sheet, tables=(*sheet.tables, table))


def _key(
    sheet: Sheet, places: Mapping[str, int | None], *roles: str, distinct: bool
) -> SheetColumn | None:
    """The column given for the first of these roles, or else named for any of them."""
    found = sheet.named(*roles, free_of=places)
    if roles[0] in places:
        found = [] if (place := places[roles[0]]) is None else [sheet.columns[place]]
    return next((one for one in found if not distinct or one.is_distinct), None)


def _row_numbers(sheet: Sheet) -> pl.Series:
    return pl.int_range(1, len(sheet.cells) + 1, eager=True)


def _origins(lists: pl.Series) -> pl.Series:
    """The row that each entry of the lists stands in."""
    return pl.Series(np.repeat(np.arange(len(lists), dtype=np.uint32), lists.list.len()))


def _are_first(lists: pl.Series, starts: pl.Series) -> pl.Series:
    """For each entry of the lists, whether it came from the shorter list that each starts with."""
    steps = _entries(pl.select(pl.int_ranges(lists.list.len())).to_series())
    return steps < starts.list.len().gather(_origins(lists))


def _entries(lists: pl.Series) -> pl.Series:
    return lists.filter(lists.list.len() > 0).explode()


def _exploded(
    sheet: Sheet,
    places: Mapping[str, int | None],
    made: Mapping[str, pl.Series],
    entries: Mapping[str, pl.Series],
) -> Sheet:
    """A row for each entry of the lists in `entries["item"]`, with the other columns repeated.

    `made` has new columns with a value for each old row, and `entries` with one for each new row.
    """
    items = entries["item"]
    check_table(sheet.name, int(items.list.len().cast(pl.Int64).sum()), sheet.cells.width)
    rows = _origins(items)
    if rows.is_empty():
        raise InputError(f"{sheet.name} has no items in its lists.")
    kept = {role: at for role, at in places.items() if role in (*ROLES, "usage")}
    used = {role: at for role, at in places.items() if role not in kept or role == "item"}
    aligned = aligned_lists(sheet, items.list.len(), used)
    columns = [
        (_entries(aligned[c.place]) if c.place in aligned else c.raw.gather(rows)).rename(c.name)
        for c in sheet.free(used)
    ]
    roles = {role: at if at is None else sheet.columns[at].name for role, at in kept.items()}
    new = {role: one.gather(rows) for role, one in made.items()}
    new |= {**entries, "item": _entries(items)}
    if new["item"].dtype == pl.Struct:
        columns += new.pop("item").struct.unnest().get_columns()
    for role, values in new.items():
        usual = {"query": "impression", "rating": "label"}.get(role, role)
        columns.append(values.rename(unused_name(usual, [column.name for column in columns])))
        roles[role] = columns[-1].name
    return sheet.reshaped(columns, rows, roles)
