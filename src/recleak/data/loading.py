"""The way in: files, folders and frames to tables."""

from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any, TypeAlias

import polars as pl

from recleak.core.arrays import Floats
from recleak.core.errors import InputError
from recleak.data.formulas import unescape
from recleak.data.ratings import NANOSECONDS, Ratings, Reading, places_in, rows_at
from recleak.data.splits import Split, given_split, make_split
from recleak.data.writing import SIMULATED_MARK

Source: TypeAlias = Any
Columns: TypeAlias = Mapping[str, str | int] | str | None

_GENRES = (
    "unknown Action Adventure Animation Children's Comedy Crime Documentary Drama Fantasy "
    "Film-Noir Horror Musical Mystery Romance Sci-Fi Thriller War Western"
)
_HEADERS = {
    "u.user": ["user", "age", "gender", "occupation", "zip"],
    "users.dat": ["user", "gender", "age", "occupation", "zip"],
    "movies.dat": ["item", "title", "genres"],
    "u.item": ["item", "title", "date", "video", "url", *_GENRES.split()],
}


def read_table(source: Source) -> pl.DataFrame:
    """A small table as text columns."""
    if isinstance(source, pl.DataFrame):
        return source.cast(pl.String)
    path = Path(source)
    if not path.is_file():
        raise InputError(f"There is no file {path}.")
    text = path.read_text("utf-8", "replace").replace("::", "\t")
    first = text.split("\n", 1)[0]
    separator = next(mark for mark in "\t,| " if mark in first)
    headed = not any(map(str.isdigit, first.split(separator)[0]))
    table = pl.read_csv(
        text.encode(),
        separator=separator,
        has_header=headed,
        infer_schema=False,
        quote_char='"' if separator == "," else None,
    )
    if not headed:
        table.columns = _HEADERS.get(path.name, ["user", "item", "rating", "time"][: table.width])
    return table.rename(lambda name: name.split(":")[0]).select(unescape(pl.all()))


def _find(folder: Path, *patterns: str) -> Path | None:
    return next((path for pattern in patterns for path in folder.glob(pattern)), None)


def _attributes(source: Source, ids: pl.Series) -> pl.DataFrame | None:
    if source is None:
        return None
    table = read_table(source)
    if "Western" in table.columns:
        tags = pl.concat_list(pl.when(pl.col(g) == "1").then(pl.lit(g)) for g in _GENRES.split())
        table = table.select("item", "title", genres=tags.list.drop_nulls().list.join("|"))
    if "class" in table.columns:
        table = table.with_columns(genres=pl.col("class").str.replace_all(" ", "|"))
    kept = []
    for column in table.get_columns()[1:]:
        numbers = column.cast(pl.Float64, strict=False)
        if column.name == "title":
            kept.append(column.str.extract(r"\((\d{4})\)").cast(pl.Float64).rename("year"))
        elif column.name == "genres":
            kept.append(column.str.split("|"))
        elif column.name not in ("zip", "zip_code", "class", "movie_title"):
            is_number = numbers.null_count() == column.null_count() and column.name != "occupation"
            kept.append(numbers if is_number else column)
    return rows_at(pl.DataFrame(kept), places_in(table.to_series(0), ids))


def load(
    source: Source,
    *,
    users: Source = None,
    items: Source = None,
    columns: Columns = None,
    like_above: float | None = None,
) -> Ratings:
    """Read a ratings file, a folder or a frame."""
    if isinstance(source, Ratings):
        if like_above is None:
            return source
        return replace(source, like_above=like_above, like_above_given=True)
    reading = Reading()
    if isinstance(source, str | Path):
        path = Path(source)
        reading = Reading(path.name, "text", simulated=(path / SIMULATED_MARK).exists())
        if path.is_dir():
            source = _find(path, "u.data", "ratings.*", "*.inter", "train.*")
            users = users or _find(path, "*.user", "users.*")
            items = items or _find(path, "*.item", "items.*", "movies.*")
    table = read_table(source).rename(lambda name: "item" if "movie" in name else name[:4])
    ratings = Ratings.from_columns(
        user=table["user"],
        item=table["item"],
        rating=table["rati"].cast(pl.Float64).to_numpy() if "rati" in table else None,
        time=table["time"].cast(pl.Int64).to_numpy() * NANOSECONDS if "time" in table else None,
        like_above=like_above,
    )
    return replace(
        ratings,
        row_id=table.get_column("id", default=None),
        user_attributes=_attributes(users, ratings.user_ids),
        item_attributes=_attributes(items, ratings.item_ids),
        reading=reading,
    )


def load_split(
    source: Source,
    *,
    test: Source = None,
    split: str = "random",
    test_share: float = 0.2,
    seed: int = 0,
    users: Source = None,
    items: Source = None,
    columns: Columns = None,
    like_above: float | None = None,
) -> Split:
    """Read a training part and a test part, or read one table and cut it."""
    train = load(source, users=users, items=items, columns=columns, like_above=like_above)
    if test is None:
        return make_split(train, split, test_share=test_share, seed=seed)
    return given_split(train, load(test, users=users, items=items, columns=columns))


def load_item_numbers(source: Source, item_ids: pl.Series) -> Floats:
    """One number for each item, NaN where the file has none."""
    table = read_table(source)
    numbers = table.to_series(1).cast(pl.Float64)
    return numbers.gather(places_in(table.to_series(0), item_ids)).to_numpy()


def read_submission(source: Source) -> tuple[pl.Series, Floats]:
    """Row ids as text, and one prediction for each."""
    table = read_table(source)
    return table.to_series(0), table.to_series(1).cast(pl.Float64).to_numpy()
