"""Tables with one row for each user or item, matched to the ratings by id."""

from collections.abc import Iterable
from dataclasses import replace

import polars as pl

from recleak.core.errors import InputError
from recleak.data.ids import LEAST_MATCH, places_in, require_same_spelling
from recleak.data.io.columns import names
from recleak.data.io.columns.cells import key_text, read_ids
from recleak.data.io.forms.frames import FRAME, read_polars
from recleak.data.io.release.attributes import GENRES, read_attributes
from recleak.data.io.sheet import Sheet, SheetColumn
from recleak.data.ratings import Ratings, Reading
from recleak.data.settings import columns_option
from recleak.data.tables import Join, SideTable

# The tables of MovieLens and MIND have no header. Each is known by its width and one column.
_TITLE, _SEX = r"\(\d{4}\)", "^[MF]$"
_ENTITIES = ("title_entities", "abstract_entities")
_KNOWN_HEADERS = (
    (2, _SEX, ("user", "age", "gender", "occupation", "zip code")),
    (1, _SEX, ("user", "gender", "age", "occupation", "zip code")),
    (1, _TITLE, ("item", "title", "genres")),
    (1, _TITLE, ("item", "title", "release date", "video release date", "URL", *GENRES)),
    (0, r"^N\d+$", ("item", "category", "subcategory", "title", "abstract", "url", *_ENTITIES)),
)


def read_side_table(sheet: Sheet, role: Join, ratings: Ratings) -> tuple[SideTable, Reading]:
    """The table of the users or the items, which must fit the ratings, and how it was read."""
    ids = ratings.user_ids if role == "user" else ratings.item_ids
    sheet = _with_header(sheet, role)
    key = find_key(sheet, role, ratings.names.get(role))
    others = () if ratings.columns is None else ratings.columns.columns
    cure = ""
    if key.name in others:
        cure = f" The ratings have a {key.name} too: add {columns_option({role: key.name})}"
    rows = match_rows(key, ids, role, cure)
    notes = sheet.notes
    if rows.has_nulls():
        notes += (f"{sheet.name} has no row for {rows.null_count():,} of {len(ids):,} {role}s.",)
    table = SideTable(
        name=f"{role}s.csv" if sheet.name == FRAME else sheet.name,
        frame=frame_with_keys(sheet, [key]),
        join=role,
        keys={role: key.distinct_name},
    )
    return table, Reading(notes=notes, files=sheet.files)


def with_tables(ratings: Ratings, tables: Iterable[SideTable]) -> Ratings:
    """The ratings with these tables, and with user and item attributes made anew from them."""
    ids = {"user": ratings.user_ids, "item": ratings.item_ids}
    found: dict[str, dict[str, pl.Series]] = {"user": {}, "item": {}}
    kept = []
    for table in tables:
        sources = {}
        if table.join in ("user", "item") and table.purpose is None and table.columns.width:
            rows = pl.Series(table.rows(table.join, ids[table.join])).replace(-1, None)
            columns = read_polars(table.frame).columns
            others = [one for one in columns if one.name != table.keys[table.join]]
            for name, (values, made_from) in read_attributes(others).items():
                earlier = found[table.join].get(name, values.clear(len(rows)))
                if earlier.dtype == values.dtype:
                    merged = earlier.zip_with(earlier.is_not_null(), values.gather(rows))
                    found[table.join][name], sources[name] = merged, made_from
        kept.append(replace(table, attributes=sources))
    users, items = (pl.DataFrame(one) if one else None for one in found.values())
    had_table = {one.join for one in (*ratings.tables, *kept)}
    return replace(
        ratings,
        tables=tuple(kept),
        user_attributes=users if "user" in had_table else ratings.user_attributes,
        item_attributes=items if "item" in had_table else ratings.item_attributes,
    )


def frame_with_keys(sheet: Sheet, keys: Iterable[SheetColumn]) -> pl.DataFrame:
    """The whole sheet, with keys that read as the ratings' ids do."""
    changed = (one for one in keys if sheet.is_typed and not one.raw.dtype.is_integer())
    return sheet.frame().with_columns(key_text(one).rename(one.distinct_name) for one in changed)


def _with_header(sheet: Sheet, role: str) -> Sheet:
    if sheet.header is not None:
        return sheet
    for place, pattern, header in _KNOWN_HEADERS:
        if sheet.cells.width == len(header):
            telling = sheet.columns[place].text
            if 2 * telling.str.contains(pattern).sum() > len(telling):
                return replace(sheet, header=header)
    return replace(sheet, header=(role, *(column.name for column in sheet.columns[1:])))


def find_key(sheet: Sheet, role: str, name: str | None = None) -> SheetColumn:
    """The column of ids: by the name that the ratings use, by a usual name, or else the first."""
    header = sheet.header or ()
    if header[:1] == (role,):
        return sheet.columns[0]
    named = names.best_named(role, header)
    other = "item" if role == "user" else "user"
    if not named and name not in header and names.best_named(other, header[:1]):
        raise InputError(f"{sheet.name} is a table of {other}s, where one of {role}s is needed.")
    plain_id = [place for place, title in enumerate(header) if names.plain(title) == "id"]
    # Beside `id`, a column named just `movie` is a title.
    if plain_id and not any(names.plain(header[place]).endswith("id") for place in named):
        named = plain_id
    elif name in header:
        named = [header.index(name)]
    return sheet.columns[named[0] if named else 0]


def match_rows(key: SheetColumn, ids: pl.Series, role: str, cure: str = "") -> pl.Series:
    """The table's row for each of `ids`, null where it has none."""
    keys = read_ids(key).cast(pl.String)
    is_first = keys.is_first_distinct()
    if not is_first.all():
        text = pl.DataFrame([column.text for column in key.sheet.columns])
        is_new = text.select(pl.struct(pl.all()).is_first_distinct()).to_series()
        key.refuse(
            is_new & ~is_first, f"has an earlier row with other values. Keep one for each {role}."
        )
    distinct = keys.filter(is_first)
    require_same_spelling(role, ("the ratings file", ids), (key.sheet.name, distinct))
    rows = is_first.arg_true().gather(places_in(distinct, ids))
    if rows.count() < LEAST_MATCH * min(len(ids), len(distinct)):
        raise InputError(
            f"Only {rows.count():,} of the {len(ids):,} {role}s in the ratings are in "
            f"{key.sheet.name}, whose ids look like {keys[0][:40]!r}; theirs look like "
            f"{ids[0][:40]!r}.{cure}"
        )
    return rows
