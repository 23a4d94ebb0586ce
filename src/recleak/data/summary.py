"""How a table was read and what it holds, in figures. It names no user and no item."""

import math
from datetime import UTC, datetime, timedelta
from typing import Any, Unpack

import numpy as np
import polars as pl

from recleak.core.arrays import Ints
from recleak.core.exhibits import Table
from recleak.core.settings import Frozen
from recleak.data.io.release.assembly import read_release
from recleak.data.loading import load_split
from recleak.data.ratings import NANOSECONDS, TaskName
from recleak.data.settings import Source, SplitArguments, SplitSettings
from recleak.data.splits import Split, whole
from recleak.data.stacking import with_unlabelled
from recleak.data.tables import SideTable
from recleak.data.task import task_of_table

_UNITS = {"user": "user", "item": "item", "row": "row id", "query": "list"}


class Summary(Frozen):
    """What `recleak inspect --json` prints. Times are seconds since the epoch."""

    source: str
    form: str
    encoding: str | None = None
    task: TaskName = "rating"
    split: str | None = None
    """How the test part was chosen, where there is one."""
    simulated: bool
    columns: dict[str, str]
    other_columns: tuple[str, ...] = ()
    tables: dict[str, str] = {}
    """Each other table, and how it joins the rows or why it cannot."""
    rows: int
    rated_rows: int | None = None
    lists: int | None = None
    users: int
    items: int
    repeated_pairs: int
    """Rows whose user and item stand together in an earlier row."""
    rating_min: float | None
    rating_max: float | None
    rating_mean: float | None
    like_above: float | None
    like_above_given: bool
    like_share: float | None
    time_min: int | float | None
    time_max: int | float | None
    user_attributes: dict[str, str]
    item_attributes: dict[str, str]
    unused: tuple[str, ...]
    notes: tuple[str, ...]

    def table(self) -> Table:
        """The same, in words."""
        label, rated = ("label", "Labelled") if self._are_labels else ("rating", "Rated")
        roles = {label if role == "rating" else role: name for role, name in self.columns.items()}
        rows = {
            "Source": self.source,
            "Form": self.form,
            "Encoding": self.encoding or "",
            "Task": self.task,
            "Split": self.split or "",
            "Simulated": "yes: no user in it is real" if self.simulated else "",
            "Columns": ", ".join(f"{role}: {name}" for role, name in roles.items()),
            "Other columns": ", ".join(self.other_columns),
            "Other tables": "; ".join(f"{name} ({how})" for name, how in self.tables.items()),
            "Rows": f"{self.rows:,}",
            f"{rated} rows": "" if self.rated_rows in (None, self.rows) else f"{self.rated_rows:,}",
            "Lists": f"{self.lists:,}" if self.lists else "",
            "Users": f"{self.users:,}",
            "Items": f"{self.items:,}",
            "Repeated pairs": self._repeats(),
            **self._outcomes(),
            "Time": self._span(),
            "User attributes": _listed(self.user_attributes),
            "Item attributes": _listed(self.item_attributes),
            "Not read, so not audited": "; ".join(self.unused),
        }
        return Table(
            title="How the data was read",
            columns=("What", "As read"),
            rows=tuple((what, text) for what, text in rows.items() if text),
            note=" ".join(self.notes),
        )

    def _repeats(self) -> str:
        if not self.repeated_pairs:
            return "none"
        return f"{self.repeated_pairs:,} (the same user and item again; every row is kept)"

    @property
    def _are_labels(self) -> bool:
        """Whether the values are 0 and 1 alone, as clicks are."""
        spans_both = (self.rating_min, self.rating_max) == (0, 1)
        return spans_both and math.isclose(self.rating_mean or 0, self.like_share or 0)

    def _outcomes(self) -> dict[str, str]:
        if self.rating_mean is None:
            return {"Labels": "none: each row is an event"}
        if self._are_labels:
            return {"Labels": f"0 or 1; {self.like_share:.1%} are 1"}
        scale = f"{self.rating_min:g} to {self.rating_max:g}, mean {self.rating_mean:.3f}"
        if self.rating_min == self.rating_max:
            scale = f"all {self.rating_min:g}: one class only"
        why = "as given" if self.like_above_given else "the middle of the scale; see --like-above"
        likes = f"{self.like_share:.1%} of rows: ratings above {self.like_above:g} ({why})"
        return {"Ratings": scale, "Likes": likes}

    def _span(self) -> str:
        if self.time_min is None or self.time_max is None:
            return "none"
        epoch = datetime.fromtimestamp(0, UTC)
        first, last = (epoch + timedelta(seconds=time) for time in (self.time_min, self.time_max))
        return f"{first:%Y-%m-%d %H:%M:%S} to {last:%Y-%m-%d %H:%M:%S} UTC"


def summarize(data: Source | Split, **options: Unpack[SplitArguments]) -> Summary:
    """Describe data as `load_split` reads it. Users and items count where they have rows."""
    given: dict[str, Any] = {**options}
    settings = SplitSettings(**given)
    read = load_split(data, **options) if settings.split else read_release(data, settings)[0]
    ratings = whole(read) if isinstance(read, Split) else read
    rows = with_unlabelled(ratings)
    reading, values, time = ratings.reading, ratings.rating, rows.time
    if time is None and isinstance(read, Split):
        time = read.test.time if read.train.time is None else read.train.time
    return Summary(
        source=reading.source,
        form=reading.form,
        encoding=reading.encoding,
        task=task_of_table(ratings),
        split=read.description if isinstance(read, Split) else None,
        simulated=reading.simulated,
        columns=dict(reading.columns),
        other_columns=() if rows.columns is None else tuple(rows.columns.columns),
        tables={table.name: _how_joined(table) for table in ratings.tables},
        rows=len(rows),
        rated_rows=None if values is None else len(values),
        lists=None if rows.query is None else _count_present(rows.query),
        users=_count_present(rows.user),
        items=_count_present(rows.item),
        repeated_pairs=_count_repeats(rows.pairs),
        rating_min=None if values is None else float(values.min()),
        rating_max=None if values is None else float(values.max()),
        rating_mean=None if values is None else float(values.mean()),
        like_above=ratings.like_above,
        like_above_given=ratings.like_above_given,
        like_share=None if values is None else np.count_nonzero(ratings.liked) / len(values),
        time_min=None if time is None else _seconds(int(time.min())),
        time_max=None if time is None else _seconds(int(time.max())),
        user_attributes=_kinds(ratings.user_attributes),
        item_attributes=_kinds(ratings.item_attributes),
        unused=reading.unused,
        notes=reading.notes,
    )


def _how_joined(table: SideTable) -> str:
    if table.join is None:
        return str(table.obstacle)
    if table.join != "events":
        return f"by {_UNITS[table.join]}"
    role, *others = (role for role in ("user", "item") if role in table.keys)
    return "more events" if others else f"several rows for each {role}"


def _count_present(codes: Ints) -> int:
    return int(np.count_nonzero(np.bincount(codes)))


def _count_repeats(pairs: Ints) -> int:
    pairs = np.sort(pairs)
    return int(np.count_nonzero(pairs[1:] == pairs[:-1]))


def _seconds(nanoseconds: int) -> int | float:
    return nanoseconds / NANOSECONDS if nanoseconds % NANOSECONDS else nanoseconds // NANOSECONDS


def _kinds(attributes: pl.DataFrame | None) -> dict[str, str]:
    schema = {} if attributes is None else attributes.schema
    return {
        name: "number" if dtype.is_numeric() else "tags" if dtype.is_nested() else "category"
        for name, dtype in schema.items()
    }


def _listed(kinds: dict[str, str]) -> str:
    return ", ".join(f"{name} ({kind})" for name, kind in kinds.items()) or "none"
