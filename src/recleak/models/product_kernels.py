"""The compiled loops of `products`."""

from functools import partial
from typing import TypeAlias

import numpy as np

from recleak.core.arrays import Floats, Ints
from recleak.core.compiled import kernel

Parts: TypeAlias = tuple[Ints, Ints, Floats]
"""A sparse matrix: where each row starts, and the columns and values of the cells."""


@kernel
def _equal_rows(matrix: Parts) -> tuple[Ints, Ints]:
    """The filled rows by their first column, and the bounds of the runs of equal ones.

    Queries often share a row, as those of one window do, and then share its product.
    """
    starts, columns, values = matrix
    rows = np.flatnonzero(np.diff(starts))
    rows = rows[np.argsort(columns[starts[rows]], kind="mergesort")]
    is_new = np.ones(len(rows) + 1, np.bool_)
    for place in range(1, len(rows)):
        one, other = starts[rows[place - 1]], starts[rows[place]]
        size = starts[rows[place] + 1] - other
        is_new[place] = starts[rows[place - 1] + 1] - one != size
        for cell in range(size):
            if is_new[place]:
                break
            is_new[place] = (columns[one + cell] != columns[other + cell]) | (
                values[one + cell] != values[other + cell]
            )
    return rows, np.flatnonzero(is_new)


@kernel
def top_products(left: Parts, right: Parts, skip: Parts, scale: Floats, count: int) -> Parts:
    height, width = len(left[0]) - 1, len(scale)
    starts = np.zeros(height + 1, np.int64)
    columns, values = np.empty(height * count, np.int32), np.zeros(height * count, np.float32)
    total, touched = np.zeros(width, np.float32), np.empty(width + 1, np.uint32)
    keys, factor = np.empty(width, np.float32), scale.copy()
    rows, runs = _equal_rows(left)
    for run in range(len(runs) - 1):
        alike = rows[runs[run] : runs[run + 1]]
        size = _add_row(left, right, alike[0], total, touched)
        best = touched[:size]
        if len(alike) > 1:
            spare = np.max(skip[0][alike + 1] - skip[0][alike])
            best = best[total[best] * scale[best] >= _cut(best, total, scale, keys, count + spare)]
        for row in alike:
            for cell in range(skip[0][row], skip[0][row + 1]):
                factor[skip[1][cell]] = 0
            cut, end = _cut(best, total, factor, keys, count), row * count
            for column in best:
                if total[column] * factor[column] > cut:
                    columns[end], values[end] = column, total[column]
                    end += 1
            starts[row + 1] = end - row * count
            for cell in range(skip[0][row], skip[0][row + 1]):
                factor[skip[1][cell]] = scale[skip[1][cell]]
        for column in touched[:size]:
            total[column] = 0
    return np.cumsum(starts), columns[values > 0], values[values > 0]


@kernel
def _add_row(left: Parts, right: Parts, row: int, total: Floats, touched: Ints) -> int:
    """Put a row of the product in `total`, and its filled columns in `touched`. Count those."""
    size = 0
    for cell in range(left[0][row], left[0][row + 1]):
        middle, weight = left[1][cell], left[2][cell]
        for other in range(np.uint64(right[0][middle]), np.uint64(right[0][middle + 1])):
            column = touched[size] = right[1][other]
            value = weight * right[2][other]
            size += (total[column] == 0) & (value > 0)
            total[column] += value
    return size


@kernel
def _cut(columns: Ints, total: Floats, scale: Floats, keys: Floats, count: int) -> float:
    """The largest scaled total that is not among the `count` best. `keys` is room to work in."""
    if len(columns) <= count:
        return 0.0
    for place in range(len(columns)):
        keys[place] = total[columns[place]] * scale[columns[place]]
    return _largest(keys[: len(columns)], count + 1)


@kernel
def _largest(keys: Floats, rank: int) -> float:
    """The key of this rank, from 1, by Hoare's selection. It reorders the keys."""
    low, high = 0, len(keys) - 1
    while low < high:
        pivot, up, down = keys[rank - 1], low, high
        while up <= down:
            while keys[up] > pivot:
                up += 1
            while keys[down] < pivot:
                down -= 1
            if up <= down:
                keys[up], keys[down] = keys[down], keys[up]
                up, down = up + 1, down - 1
        low, high = (up if down < rank - 1 else low), (down if rank - 1 < up else high)
    return float(keys[rank - 1])


@kernel
def products_at(left: Parts, right: Parts, width: int, starts: Ints, columns: Ints) -> Floats:
    out, total = np.zeros(len(columns), np.float32), np.zeros(width, np.float32)
    rows, runs = _equal_rows(left)
    for run in range(len(runs) - 1):
        alike, wanted = rows[runs[run] : runs[run + 1]], False
        # Only the chosen cells are read, so only they need clearing.
        for row in alike:
            for place in range(starts[row], starts[row + 1]):
                total[columns[place]], wanted = 0, True
        for cell in range(left[0][alike[0]], left[0][alike[0] + 1] * wanted):
            middle, weight = left[1][cell], left[2][cell]
            for other in range(np.uint64(right[0][middle]), np.uint64(right[0][middle + 1])):
                total[right[1][other]] += weight * right[2][other]
        for row in alike:
            for place in range(starts[row], starts[row + 1]):
                out[place] = total[columns[place]]
    return out


@partial(kernel, vector=True)
def dots_at(stack: Floats, right: Floats, starts: Ints, columns: Ints) -> Floats:
    """Fetching a row of `right` is the cost, so each serves the whole stack."""
    out = np.empty((len(stack), len(columns)), np.float32)
    for row in range(len(starts) - 1):
        for place in range(starts[row], starts[row + 1]):
            for layer in range(len(stack)):
                total = np.float32(0)
                for axis in range(right.shape[1]):
                    total += stack[layer, row, axis] * right[columns[place], axis]
                out[layer, place] = total
    return out


@kernel
def overlaps(left: Parts, right: Parts, rows: Ints, others: Ints) -> Floats:
    out = np.zeros(len(rows), np.float32)
    for pair in range(len(rows)):
        start, stop = left[0][rows[pair]], left[0][rows[pair] + 1]
        for cell in range(right[0][others[pair]], right[0][others[pair] + 1]):
            place = start + np.searchsorted(left[1][start:stop], right[1][cell])
            if place < stop and left[1][place] == right[1][cell]:
                out[pair] += left[2][place] * right[2][cell]
    return out
