"""Files that only repeat rows of the training file, as ML-100k's folds do."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import polars as pl

from recleak.core.arrays import Ints
from recleak.data.io.flatten import flatten
from recleak.data.io.sheet import Sheet
from recleak.data.settings import ReadSettings
from recleak.data.values import typed


@dataclass(frozen=True)
class PublishedRows:
    """The sheets of the training part."""

    sheets: list[Sheet]

    def include(self, sheet: Sheet) -> bool:
        """Whether every row of the sheet is here, cell for cell. One finer time makes it new."""
        if not any(_are_alike(sheet, own) for own in self.sheets):
            return False
        rows, known = np.sort(_hashes(sheet)), self._sorted_hashes
        return bool(np.all(known[np.searchsorted(known[:-1], rows)] == rows))

    @cached_property
    def _sorted_hashes(self) -> Ints:
        return np.sort(np.concatenate([_hashes(sheet) for sheet in self.sheets]))


def _are_alike(sheet: Sheet, own: Sheet) -> bool:
    return sheet.cells.width == own.cells.width and sheet.header in (None, own.header)


def _hashes(sheet: Sheet) -> Ints:
    """One for each event. A number hashes alike however it is written or held."""
    cells = flatten(sheet, ReadSettings()).cells
    return pl.DataFrame([typed(column) for column in cells]).hash_rows().to_numpy()
