"""Tell a person's gender, age and the like from a set of items.

The attacker knows the histories and attributes of some other people, and learns from them which
items go with which attribute (Weinsberg et al. 2012). The model is kernel ridge regression.
"""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Self

import numpy as np
import polars as pl

from recleak.core.arrays import Floats
from recleak.models.item_neighbours import gram

if TYPE_CHECKING:
    from scipy.sparse import csr_array

_MOST_CLASSES = 3
_RARE_SHARE, _RARE_COUNT = 0.05, 20
"""A class with fewer people than either cannot be learnt or scored."""
_RIDGE = 1.0


def attribute_classes(column: pl.Series) -> Floats:
    """People by classes: 1 or 0, and NaN where unknown. Numbers are cut at their median."""
    if column.count() < 2 * _RARE_COUNT:
        return np.empty((len(column), 0))
    if column.dtype.is_numeric():
        median = column.median()
        tests = [max(column > median, column >= median, key=lambda test: test.cast(int).var() or 0)]
    else:
        tags = (
            column
            if column.dtype == pl.List
            else column.cast(pl.String).reshape((-1, 1)).arr.to_list()
        )
        counts = (
            tags.explode()
            .drop_nulls()
            .alias("tag")
            .value_counts()
            .sort("count", "tag", descending=True)
        )
        common = counts["tag"][: 1 if len(counts) == 2 else _MOST_CLASSES]
        tests = [tags.list.contains(tag) for tag in common]
    known = column.is_not_null().to_numpy()
    least = max(_RARE_SHARE * known.sum(), _RARE_COUNT)
    classes = [np.where(known, test.cast(pl.Float64).to_numpy(), np.nan) for test in tests]
    usable = [each for each in classes if least <= np.nansum(each) <= known.sum() - least]
    return np.reshape(usable, (len(usable), len(column))).T


@dataclass(frozen=True)
class AttributeModel:
    weights: Floats
    """Items by classes."""

    @classmethod
    def fit(cls, histories: "csr_array[Any]", classes: Floats) -> Self:
        rows = (histories / _lengths(histories)).tocsr()
        known = ~np.isnan(classes)
        centred = np.where(known, classes - np.nansum(classes, 0) / np.maximum(known.sum(0), 1), 0)
        by_item = rows.T.tocsr()[np.bincount(rows.indices, minlength=rows.shape[1]) > 0]
        kernel = gram(by_item) + _RIDGE * np.eye(len(centred))
        return cls(np.asarray(rows.T @ np.linalg.solve(kernel, centred)))

    def predict(self, histories: "csr_array[Any]") -> Floats:
        """Rows by classes: how much likelier than usual each class is."""
        return np.asarray(histories @ self.weights / _lengths(histories))


def _lengths(matrix: "csr_array[Any]") -> Floats:
    return np.asarray(np.sqrt(matrix.power(2).sum(axis=1) + 1e-9)[:, None])
