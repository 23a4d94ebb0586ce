"""Columns whose cells are lists of items, typed or written as text."""

from collections.abc import Iterable, Mapping
from dataclasses import replace

import polars as pl

from recleak.core.errors import InputError
from recleak.data.io.sheet import Sheet, SheetColumn
from recleak.data.settings import LIST_ROLES

_TOKEN = r""""[^"]*"|'[^']*'|[^\s,;|\[\]()'"]+"""
_BARE_LIST = r"^[\w.-]*\d[\w.-]*([\s,;|]+[\w.-]*\d[\w.-]*)*$"
_PREFIXES = ("prefix", "item_id_list")
_MIND_HEADER = ("impression_id", "user_id", "time", "history", "impressions")


def as_lists(column: SheetColumn) -> pl.Series:
    """A list in each cell: from a typed list, JSON, `[1, 2]`, `1 2` or `1|2`, or one value."""
    raw = column.raw
    if isinstance(raw.dtype, pl.Array):
        raw = raw.arr.to_list()
    if raw.dtype != pl.List:
        text = column.text
        if text.str.contains(r"^\[?\s*\{").any():
            return _decoded(column)
        raw = text.str.extract_all(_TOKEN)
        if text.str.contains("[\"']").any():
            raw = raw.list.eval(pl.element().str.strip_chars("\"'"))
    return raw.fill_null(pl.lit([], raw.dtype))


def as_answers(column: SheetColumn) -> pl.Series:
    """The hidden items. An object's are those of all its kinds, as in OTTO's clicks and carts."""
    if not holds_objects(column):
        return as_lists(column)
    text = column.raw.struct.json_encode() if column.raw.dtype == pl.Struct else column.text
    items = text.fill_null("").str.replace_all(r'"[^"]*"\s*:|\bnull\b|[{}"]', " ")
    return items.str.extract_all(_TOKEN).list.unique(maintain_order=True)


def holds_objects(column: SheetColumn) -> bool:
    return column.head(1).str.starts_with("{").any()


def has_key(column: SheetColumn, key: str) -> bool:
    """Whether the cells are lists of objects with this key."""
    if isinstance(inner := getattr(column.raw.dtype, "inner", None), pl.Struct):
        return key in inner.to_schema()
    return column.head(100).str.contains(rf'"{pl.escape_regex(key)}"\s*:').any()


def _decoded(column: SheetColumn) -> pl.Series:
    try:
        if (lists := column.text.str.json_decode(infer_schema_length=None)).dtype == pl.List:
            return lists.fill_null(pl.lit([], lists.dtype))
    except pl.exceptions.PolarsError:
        pass
    raise InputError(
        f"{column.sheet.where(0)}: {column.name} holds objects, where a list of items, or of "
        "events of one form, is needed."
    )


def is_bracketed(column: SheetColumn) -> bool:
    text = column.head(1000)
    is_typed = column.raw.dtype in (pl.List, pl.Array)
    return is_typed or (len(text) > 0 and text.str.contains(r"^\[(?s:.*)\]$").all())


def holds_lists(column: SheetColumn) -> bool:
    """Whether the cells are lists in brackets, or runs of ids that each hold a digit."""
    if is_bracketed(column):
        return True
    text = column.head(1000)
    return bool(text.str.contains(_BARE_LIST).all() and text.str.contains(r"[\s,;|]").any())


def aligned_lists(
    sheet: Sheet, lengths: pl.Series, taken: Mapping[str, int | None]
) -> dict[int, pl.Series]:
    """The other columns that hold one value for each entry of a list, such as its time."""
    lists = {c.place: as_lists(c) for c in sheet.free(taken) if holds_lists(c) and _is_flat(c)}
    return {place: one for place, one in lists.items() if (one.list.len() == lengths).all()}


def _is_flat(column: SheetColumn) -> bool:
    return not column.head(1000).str.contains("{", literal=True).any()


def with_known_header(sheet: Sheet) -> Sheet:
    """MIND's behaviours have no header; nor need a user and her list of items."""
    if sheet.header is not None or sheet.roles:
        return sheet
    last = sheet.columns[-1]
    if (
        sheet.cells.width == 5
        and last.head(100).str.contains(r"^N\d+(-[01])?( N\d+(-[01])?)*$").all()
    ):
        return replace(sheet, header=_MIND_HEADER) if holds_lists(last) else sheet
    if sheet.cells.width == 2 and holds_lists(last) and sheet.columns[0].is_distinct:
        return replace(sheet, header=("user", "items"))
    return sheet


def find_lists(sheet: Sheet) -> dict[str, SheetColumn]:
    """The columns that make each row stand for several events or candidates, by their roles."""
    places = dict(sheet.roles)

    def claim(role: str, columns: Iterable[SheetColumn]) -> None:
        if role not in places and (column := next(iter(columns), None)) is not None:
            places[role] = column.place

    item = _item_column(sheet, places)
    if item is not None and is_bracketed(item):
        claim("sequence", [item])
        item = None
    claim("negatives", filter(holds_lists, sheet.named("negatives", free_of=places)))
    # Beside the one item of a row, other lists are only facts about that row, but for its prefix.
    if item is None:
        claim("candidates", filter(holds_lists, sheet.named("candidates", free_of=places)))
    if "candidates" in places:
        claim("chosen", sheet.named("chosen", free_of=places))
    sequences = filter(_holds_sequences, sheet.named("sequence", free_of=places))
    claim("sequence", (one for one in sequences if item is None or one.name.startswith(_PREFIXES)))
    nested = [one for one in sheet.free(places) if one.raw.dtype == pl.List]
    if item is None and len(nested) == 1 and not places.keys() & {"candidates", "target"}:
        claim("sequence", nested)
    if places.keys() & {"sequence", "negatives"} and "candidates" not in places:
        labels = (one for one in sheet.free(places) if one.name.casefold() == "label")
        singles = [one for one in labels if not holds_lists(one)]
        claim("target", sheet.named("target", free_of=places) or ([item] if item else singles))
    roles = (*LIST_ROLES, "negatives")
    return {role: sheet.columns[at] for role in roles if (at := places.get(role)) is not None}


def _item_column(sheet: Sheet, places: Mapping[str, int | None]) -> SheetColumn | None:
    """The column with the item of each row, unless the row's items are in a list."""
    if (place := places.get("item")) is not None:
        return sheet.columns[place]
    has_lists = (
        any(map(holds_lists, sheet.named(role, free_of=places)))
        for role in ("candidates", "chosen")
    )
    found = sheet.named("item", free_of=places)
    if not found or places.keys() & {"candidates", "sequence"} or all(has_lists):
        return None
    is_list = found[0] in sheet.named("sequence", free_of=places) and _holds_sequences(found[0])
    return None if is_list or found[0].values.has_nulls() else found[0]


def _holds_sequences(column: SheetColumn) -> bool:
    """Under `movies`, text such as `2001 2` could be a title, unless each user has one row."""
    sheet = column.sheet
    if is_bracketed(column) or column not in sheet.named("item") or sheet.named("target"):
        return holds_lists(column)
    return holds_lists(column) and all(one.is_distinct for one in sheet.named("user"))
