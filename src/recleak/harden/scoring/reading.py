"""Read a competition's solution, and a submission to it."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
import polars as pl

from recleak.core.arrays import Bools
from recleak.core.errors import InputError
from recleak.data.io.columns.cells import read_ids, read_numbers
from recleak.data.io.formulas import unescape
from recleak.data.loading import TableSource, submission_columns
from recleak.harden.scoring.competition import Rules, damaged
from recleak.harden.scoring.matching import (
    IGNORED,
    PRIVATE,
    PUBLIC,
    Graded,
    ItemLists,
    Solution,
)
from recleak.leaderboard.validation import check_answers
from recleak.metrics import Answers

_USAGES = [PUBLIC, PRIVATE, IGNORED]
_BETWEEN_ITEMS = r"[\s|]+"  # A frame's list column reaches here joined by pipes.


@dataclass(frozen=True)
class SolutionFile:
    """The solution with its columns' names, and the rows of Public and of Private, if any."""

    solution: Solution
    id_column: str
    label_column: str
    list_column: str | None
    parts: dict[str, Bools]

    def read_submission(self, submission: TableSource) -> dict[str, Graded]:
        key, value = submission_columns(submission, self.id_column, self.label_column)
        ids = read_ids(key)
        ids = (ids if ids.dtype.is_integer() else ids.cast(pl.String)).cast(pl.Int64, strict=False)
        key.refuse(ids.is_null(), "is an id that is not in test.csv.")
        values = item_lists(value.text) if self.solution.catalogue else read_numbers(value)
        values = self.solution.match(ids.to_numpy(), values)
        return {name: self.solution.grade(values, rows) for name, rows in self.parts.items()}


def item_lists(text: pl.Series) -> ItemLists:
    """Split cells such as `5 17 2`. What is no whole number becomes 0, which is no item's id."""
    cells = text.fill_null("").str.replace_all(_BETWEEN_ITEMS, " ").str.strip_chars()
    words = cells.str.split(" ")
    items = words.filter(cells != "").explode().cast(pl.Int64, strict=False).fill_null(0)
    return ItemLists(items.to_numpy(), (words.list.len() * (cells != "")).cast(pl.Int64).to_numpy())


def read_solution(path: Path, rules: Rules) -> SolutionFile:
    """A fault names the file and never a label, since a team may get to see it."""
    try:
        table = _read_table(path, rules)
    except (OSError, ValueError, pl.exceptions.PolarsError):
        raise damaged(path, "it is missing, or not the table that harden wrote.") from None
    ids, labels, *lists, usage = table.get_columns()
    if ids.has_nulls() or table.filter(usage.ne_missing(IGNORED)).null_count().sum_horizontal()[0]:
        raise damaged(path, "it has a blank cell.")
    if (ids.sort().diff() == 0).any():
        raise damaged(path, "it has a repeated id.")
    solution = Solution(
        ids=ids.to_numpy(),
        labels=item_lists(labels) if rules.catalogue else labels.to_numpy(),
        lists=lists[0].to_numpy() if lists else None,
        bounds=rules.bounds,
        catalogue=rules.catalogue or 0,
    )
    code = usage.to_physical().to_numpy()
    parts = {name: code == _USAGES.index(name) for name in (PUBLIC, PRIVATE)}
    parts = {name: rows for name, rows in parts.items() if rows.any()}
    if PUBLIC not in parts or not all(_is_sound(solution, rows, rules) for rows in parts.values()):
        raise damaged(path, f"its answers cannot be scored by {rules.metric.label}.")
    names = pl.select(unescape(pl.lit(pl.Series(table.columns)))).to_series()
    return SolutionFile(solution, names[0], names[1], names[2] if lists else None, parts)


def _read_table(path: Path, rules: Rules) -> pl.DataFrame:
    has_lists = rules.task != "rating" and not rules.catalogue
    types = [
        pl.Int64(),
        pl.String() if rules.catalogue else pl.Float64(),
        *[pl.Int64()] * has_lists,
        pl.Enum(_USAGES),
    ]
    names = pl.scan_csv(path, glob=False).collect_schema().names()
    return pl.read_csv(path, schema=dict(zip(names, types, strict=True)), glob=False)


def _is_sound(solution: Solution, part: Bools, rules: Rules) -> bool:
    rows = np.flatnonzero(part)
    labels = solution.labels[rows]
    try:
        if isinstance(labels, ItemLists):
            labels.check(solution.ids[rows], solution.catalogue)
        else:
            one_list = None if solution.lists is None else np.array([0, len(rows)])
            check_answers(rules.metric, Answers(labels, one_list))
    except InputError:
        return False
    return True
