"""A source put together: its rows, its other tables, and the like threshold."""

from dataclasses import replace

import polars as pl

from recleak.core import progress
from recleak.core.errors import InputError
from recleak.data.ids import encode_ids
from recleak.data.io.forms import read_sheet
from recleak.data.io.release.copies import PublishedRows
from recleak.data.io.release.joins import read_other_tables
from recleak.data.io.release.parts import MissingAnswersError, read_parts, read_sheets
from recleak.data.io.release.side_tables import read_side_table, with_tables
from recleak.data.io.sheet import Sheet
from recleak.data.io.sources.layouts import Layout, arranged
from recleak.data.ratings import Ratings
from recleak.data.settings import ReadSettings
from recleak.data.splits import Split
from recleak.data.tables import Join, SideTable
from recleak.data.task import RETRIEVAL, task_of_parts

_ONLY_TRAINING = "The test file has no answers, so only the training file is read."


def read_release(source: object, settings: ReadSettings) -> tuple[Ratings | Split, str | None]:
    """One table or a given split; and why a folder's test file is no test part, if it is none."""
    layout, missing = arranged(source, settings), None
    with progress.task("Reading the data"):
        sheets = read_sheets(layout.row_parts, settings)
        try:
            data = _read_rows(layout, sheets, settings)
        except MissingAnswersError as error:
            if layout.has_given_test:
                raise
            missing = f"{error} To audit a part cut from the training file, add --split random."
            layout, sheets = layout.without("test", "validation"), {"train": sheets["train"]}
            data = _read_rows(layout, sheets, settings)
        parts = [data.train, data.test] if isinstance(data, Split) else [data]
        published = PublishedRows([sheets[p] for p in ("train", "validation") if p in sheets])
        train = _with_tables(parts, published, layout, settings)
    if layout.reading is not None:
        reading = layout.describing(train.reading)
        train = replace(train, reading=reading.noting(_ONLY_TRAINING) if missing else reading)
    if settings.like_above is not None:
        train = replace(train, like_above=settings.like_above, like_above_given=True)
    if not isinstance(data, Split):
        return train, missing
    shared = ["tables", "user_attributes", "item_attributes"]
    shared += ["like_above", "like_above_given"] if data.shares_scale else []
    test = data.test.recoded(train.user_ids, train.item_ids)
    test = replace(test, **{name: getattr(train, name) for name in shared})
    return replace(data, train=train, test=test), None


def _read_rows(layout: Layout, sheets: dict[str, Sheet], settings: ReadSettings) -> Ratings | Split:
    parts = layout.row_parts
    if isinstance(split := parts["train"], Split):
        if len(parts) > 1:
            raise InputError("A split has its test part already: give no other.")
        if settings.task in (None, split.task):
            return split
        train = replace(split.train, reading=replace(split.train.reading, task=settings.task))
        return replace(split, train=train, task=task_of_parts(train, split.test))
    data = read_parts(parts, sheets, settings, is_published=not layout.has_given_test)
    # With no labels to miss, only a sample submission shows that the test rows are questions.
    if isinstance(data, Split) and data.task in RETRIEVAL and layout.awaits_answers:
        raise MissingAnswersError(data.test.reading.source)
    return data


def _with_tables(
    parts: list[Ratings], published: PublishedRows, layout: Layout, settings: ReadSettings
) -> Ratings:
    """The first part, with every other table of the release and the attributes that these give."""
    train, test = parts[0], parts[-1]
    own = [replace(one, name=f"test_{one.name}") for one in test.tables if one not in train.tables]
    tables, reading = [*train.tables, *own], train.reading
    roles: tuple[Join, ...] = ("item", "user")
    for role in roles:
        if (source := layout.parts.get(f"{role}s")) is not None:
            sheet = read_sheet(source, ReadSettings(encoding=settings.encoding, form="table"))
            table, found = read_side_table(sheet, role, train)
            tables = [table, *(one for one in tables if one.join != role)]
            reading = reading.joined(found)
    if layout.others:
        others, found = read_other_tables(layout.others, parts, published, settings.encoding)
        tables, reading = tables + others, reading.joined(found)
    train = _with_history_items(train, tables)
    if tuple(tables) == train.tables and reading is train.reading:
        return train
    return with_tables(replace(train, reading=reading), tables)


def _with_history_items(ratings: Ratings, tables: list[SideTable]) -> Ratings:
    """Items that only a history names belong to the catalogue too."""
    histories = (one for one in tables if one.purpose == "history" and "item" in one.keys)
    seen = [one.frame[one.keys["item"]].drop_nulls().unique().cast(pl.String) for one in histories]
    ids = encode_ids(pl.concat([ratings.item_ids, *seen]))[1] if seen else ratings.item_ids
    return ratings if len(ids) == ratings.n_items else ratings.recoded(ratings.user_ids, ids)
