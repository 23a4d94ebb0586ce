"""The other files of a release, each joined to the rows by whatever ids it shares with them."""

from collections.abc import Mapping
from contextlib import suppress
from dataclasses import replace

import numpy as np
import polars as pl

from recleak.core.errors import InputError
from recleak.data.ids import LEAST_MATCH, require_same_spelling
from recleak.data.io.columns import names
from recleak.data.io.columns.cells import key_text
from recleak.data.io.columns.lists import with_known_header
from recleak.data.io.columns.times import looks_like_times, read_times
from recleak.data.io.flatten import flatten
from recleak.data.io.forms import read_sheet
from recleak.data.io.release.copies import PublishedRows
from recleak.data.io.release.side_tables import frame_with_keys
from recleak.data.io.sheet import Sheet, SheetColumn
from recleak.data.io.sources.files import File
from recleak.data.io.sources.folders import PartFiles
from recleak.data.io.sources.layouts import SAMPLE_SUBMISSION, is_named
from recleak.data.ratings import Ratings, Reading
from recleak.data.settings import ReadSettings
from recleak.data.tables import Join, Purpose, SideTable

_JUDGED_IDS = 10_000
_NO_KEY = "It has no column that is named for, and holds, the ids of the users, items or rows."


def read_other_tables(
    files: Mapping[str, File | PartFiles],
    parts: list[Ratings],
    published: PublishedRows,
    encoding: str | None,
) -> tuple[list[SideTable], Reading]:
    """A table for each file, but for those that only repeat published rows."""
    tables, copies, paths = [], [], []
    for name, file in files.items():
        paths += [file.path] if isinstance(file, File) else [one.path for _, one in file.files]
        # In a table of items, a list holds tags rather than events.
        is_of_items = names.mentions("item", name) and not names.mentions("user", name)
        settings = ReadSettings(encoding=encoding, form="table" if is_of_items else None)
        try:
            sheet = read_sheet(file, settings)
            if published.include(with_known_header(sheet)):
                copies.append(name)
                continue
            is_sample = is_named(SAMPLE_SUBMISSION, file.name)
            is_keyed_by_item = (sheet.header or ("",))[0] == parts[0].names.get("item")
            if not (is_sample or is_of_items or is_keyed_by_item):
                sheet = flatten(with_known_header(sheet), settings)
        except InputError:
            # The reader's own message would quote cells, and this one goes into reports.
            cause = "It cannot be read as a table. `recleak inspect` on the file says why."
            tables.append(SideTable.unjoined(name, cause))
            continue
        purpose: Purpose | None = "history" if is_named(".*histor(y|ies)", file.name) else None
        table = _joined(name, sheet, parts)
        tables.append(replace(table, purpose="sample-submission" if is_sample else purpose))
    note = f"{', '.join(copies)}: only rows that are read already, so no part of the release."
    return tables, Reading(
        unused=tuple(copies), notes=(note,) if copies else (), files=tuple(paths)
    )


def _joined(name: str, sheet: Sheet, parts: list[Ratings]) -> SideTable:
    keys: dict[str, SheetColumn] = {}
    for role in ("user", "item", "query", "row"):
        taken = {role: column.place for role, column in keys.items()}
        column = _key_column(name, sheet, role, parts, taken)
        if column is not None and _matches(column, role, parts):
            keys[role] = column
    if "row" in keys and not _names_the_same_rows(keys, parts):
        del keys["row"]
    if (join := _join(keys)) is None:
        return SideTable.unjoined(name, _NO_KEY, sheet.frame())
    table = SideTable(
        name=name,
        frame=frame_with_keys(sheet, keys.values()),
        join=join,
        keys={role: column.distinct_name for role, column in keys.items()},
    )
    if _is_shaped_like(sheet, parts[0]) and not _shares_pairs(table, parts):
        return SideTable.unjoined(name, _NO_KEY, sheet.frame())
    if join == "events":
        for column in filter(looks_like_times, sheet.named("time")):
            with suppress(InputError):
                time = read_times(column, None)[0]
                return replace(table, keys={**table.keys, "time": column.distinct_name}, time=time)
    return table


def _key_column(
    name: str, sheet: Sheet, role: str, parts: list[Ratings], taken: dict[str, int]
) -> SheetColumn | None:
    """By the name that the ratings use, a usual name, or else the name of the file."""
    if (column := sheet.at(sheet.roles.get(role))) is not None:
        return column
    if _is_shaped_like(sheet, parts[0]):
        fields = zip(sheet.columns, parts[0].header, strict=True)
        return next((column for column, own in fields if own.role == role), None)
    free = {names.plain(one.name): one for one in sheet.free(taken)}
    found = [free.get(names.plain(part.names.get(role, "?")) or "?") for part in parts]
    found += [one for one in sheet.named(role, free_of=taken) if not _counts(one, role, parts[0])]
    if role in ("user", "item") and names.mentions(role, name):
        found += [free.get(title) for title in ("id", "remapid", "column1")]
    return next(filter(None, found), None)


def _counts(column: SheetColumn, role: str, train: Ratings) -> bool:
    """Under a plural such as `users`, numbers that cover few of the ids say how many, not which."""
    ids = {"user": train.n_users, "item": train.n_items}.get(role, 0)
    is_plural = names.plain(column.name).endswith("s") and column.raw.dtype.is_numeric()
    return is_plural and 2 * column.values.n_unique() < ids


def _is_shaped_like(sheet: Sheet, train: Ratings) -> bool:
    is_alike = sheet.form == train.reading.form and sheet.cells.width == len(train.header)
    return sheet.header is None and is_alike


def _shares_pairs(table: SideTable, parts: list[Ratings]) -> bool:
    """Two nameless columns of numbers could as well be users and the users whom they trust."""
    if not table.keys.keys() >= {"user", "item"}:
        return False
    user, item = table.codes("user", parts[0].user_ids), table.codes("item", parts[0].item_ids)
    pairs = np.where((user < 0) | (item < 0), -1, user.astype(np.int64) * parts[0].n_items + item)
    known = pl.Series(np.concatenate([part.pairs for part in parts]))
    return bool(2 * pl.Series(pairs).is_in(known.implode()).sum() > len(pairs))


def _matches(column: SheetColumn, role: str, parts: list[Ratings]) -> bool:
    field = {"user": "user_ids", "item": "item_ids", "query": "query_ids", "row": "row_id"}[role]
    known = [ids for part in parts if (ids := getattr(part, field)) is not None]
    own = key_text(column).drop_nulls()
    if not known or own.is_empty():
        return False
    ids = pl.concat(known)
    if role != "row":
        ids, own = ids.unique(), own.unique(maintain_order=True)
    if role in ("user", "item"):
        require_same_spelling(role, (parts[0].reading.source, ids), (column.sheet.name, own))
    step = len(own) // _JUDGED_IDS + 1
    found = step * ids.filter(ids.is_in(own.gather_every(step).implode())).n_unique()
    return bool(found >= max(1, LEAST_MATCH * min(len(own), len(ids))))


def _names_the_same_rows(keys: dict[str, SheetColumn], parts: list[Ratings]) -> bool:
    """A table's `id` may number its own rows. Then its users or items are not those of ours."""
    role = next((role for role in ("user", "item") if role in keys), None)
    if role is None:
        return True
    theirs = pl.DataFrame({"row": key_text(keys["row"]), "id": key_text(keys[role])})
    ours = pl.concat(
        pl.DataFrame({"row": part.row_id, "id": getattr(part, f"{role}_ids")[getattr(part, role)]})
        for part in parts
        if part.row_id is not None
    )
    return 2 * len(theirs.join(ours, ours.columns, "semi")) > len(theirs.join(ours, "row", "semi"))


def _join(keys: dict[str, SheetColumn]) -> Join | None:
    """Rows and lists may each have several rows of a table; users and items have one, or events."""
    if "row" in keys:
        return "row"
    if keys.keys() >= {"user", "item"}:
        return "events"
    if "query" in keys:
        return "query"
    for role, column in keys.items():
        if column.values.drop_nulls().is_unique().all():
            return "user" if role == "user" else "item"
    return "events" if keys else None
