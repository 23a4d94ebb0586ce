"""A published column, and where it stands."""

from dataclasses import dataclass, replace
from typing import Literal, Self

import numpy as np
import polars as pl

from recleak.core.arrays import Ints
from recleak.models.columns.aggregates import Aggregate
from recleak.models.columns.cells import ColumnValues


@dataclass(frozen=True, eq=False, kw_only=True)
class Column:
    name: str
    """Its own name, after that of its table where another column has the same."""
    source: str
    """Its name in its file."""
    table: str | None = None
    """The file's name, unless that is the training or the test file."""
    level: Literal["row", "user", "item"] = "row"
    """What `cells` has one value for. Rows are all the published ones, those of training first."""
    cells: ColumnValues
    is_known: bool = False
    """Whether the owner says that a deployed model has it before the outcome."""
    in_test: bool = True
    """False for a column of rows that only the training file has."""
    aggregate: Aggregate | None = None
    """Set if it was computed from the labels of each user or item."""
    surrounding: pl.Series | None = None
    """In a sample: its cells in the rows that `Public.surroundings` leads to."""

    def shuffled(self, rng: np.random.Generator, strata: Ints | None = None) -> Self:
        """With its values dealt out afresh, each within its stratum."""
        cells = ColumnValues(dealt_out(self.cells.raw, rng, strata))
        return replace(self, cells=cells, aggregate=None)


def dealt_out(values: pl.Series, rng: np.random.Generator, strata: Ints | None) -> pl.Series:
    order = rng.permutation(len(values))
    if strata is not None:
        order[np.argsort(strata, kind="stable")] = order[np.argsort(strata[order], kind="stable")]
    return values.gather(order)
