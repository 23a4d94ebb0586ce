"""Parts of a matrix product that would be too large to hold: its largest cells, or chosen ones."""

from typing import Any, Final, TypeAlias

import numpy as np
from scipy.sparse import csr_array, eye_array

from recleak.core.arrays import Floats, Ints, Numbers
from recleak.core.compiled import kernel

Sparse: TypeAlias = "csr_array[Any]"
_Parts: TypeAlias = tuple[Ints, Ints, Floats]
_PLAIN: Final = ("C", "W")


def ranges(first: Ints, sizes: Ints) -> tuple[Ints, Ints]:
    """Runs of consecutive numbers, end to end, after the CSR offsets of the runs.

    >>> ranges(np.array([7, 2]), np.array([2, 3]))
    (array([0, 2, 5]), array([7, 8, 2, 3, 4]))
    """
    starts = np.append(0, np.cumsum(sizes))
    return starts, np.arange(starts[-1]) + np.repeat(first - starts[:-1], sizes)


def identity(size: int) -> Sparse:
    return eye_array(size, dtype=np.float32, format="csr")


def tally(rows: Ints, columns: Ints, shape: tuple[int, int]) -> Sparse:
    """How often each pair occurs. A pair with a negative code does not count."""
    kept = (rows >= 0) & (columns >= 0)
    return csr_array((np.ones(kept.sum(), np.float32), (rows[kept], columns[kept])), shape)


def one_hot(codes: Ints, size: int) -> Sparse:
    return tally(np.arange(len(codes)), codes, (len(codes), size))


def with_values(matrix: Sparse, values: Numbers) -> Sparse:
    """The same cells, in the same order."""
    return csr_array((np.asarray(values, np.float32), matrix.indices, matrix.indptr), matrix.shape)


def row_of_cells(matrix: Sparse) -> Ints:
    return np.repeat(np.arange(matrix.shape[0]), np.diff(matrix.indptr))


def scaled(matrix: Sparse, rows: Floats | float, columns: Floats | None = None) -> Sparse:
    """Each cell times a factor for its row and one for its column."""
    factor = np.repeat(np.broadcast_to(rows, matrix.shape[0]), np.diff(matrix.indptr))
    if columns is not None:
        factor = factor * columns[matrix.indices]
    values = (matrix.data * factor).astype(np.float32)
    return csr_array((values, matrix.indices.copy(), matrix.indptr), matrix.shape)


def shares(matrix: Sparse) -> Sparse:
    """Each row divided by its sum."""
    return scaled(matrix, 1 / np.maximum(matrix.sum(1), 1e-20))


def top_products(
    left: Sparse,
    right: Sparse,
    count: int,
    *,
    scale: Floats | None = None,
    skip: "Sparse | None" = None,
) -> Sparse:
    """The `count` largest cells in each row of `left @ right`, outside the cells of `skip`.

    Cells are compared after multiplying each column by its `scale`, and are returned without it.
    Those that tie with the first cell left out are left out too. No value may be negative.
    """
    shape = left.shape[0], right.shape[1]
    scale = np.ones(shape[1]) if scale is None else scale
    parts = map(_parts, (left, right, csr_array(shape) if skip is None else skip))
    starts, columns, values = _top_products(
        next(parts), next(parts), next(parts), scale.astype(np.float32), min(count, shape[1])
    )
    # SciPy would otherwise sort in place when it pleases, under the feet of other threads.
    return csr_array((values, columns, starts.astype(np.int32)), shape).sorted_indices()


def products_at(left: Sparse, right: Sparse, cells: Sparse) -> Floats:
    """The values of `left @ right` in the stored cells of a third matrix, in their order."""
    return _products_at(_parts(left), _parts(right), right.shape[1], *_parts(cells)[:2])


def dots_at(left: Floats, right: Floats, cells: Sparse) -> Floats:
    """The same for `left @ right.T`, where both are dense."""
    left, right = (np.require(side, np.float32, _PLAIN) for side in (left, right))
    return _dots_at(left, right, *_parts(cells)[:2])


def overlaps(left: Sparse, right: Sparse, rows: Ints, others: Ints) -> Floats:
    """`left @ right.T` at pairs of rows. Those of `right` should be short."""
    pairs = (np.require(each, np.int64, _PLAIN) for each in (rows, others))
    return _overlaps(_parts(left.sorted_indices()), _parts(right), next(pairs), next(pairs))


def _parts(matrix: Sparse) -> _Parts:
    """One set of types, so that each kernel is compiled once. Unsigned indices need no check."""
    columns = np.require(matrix.indices, np.int32, _PLAIN).view(np.uint32)
    starts, values = np.require(matrix.indptr, np.int64, _PLAIN), matrix.data
    return starts, columns, np.require(values, np.float32, _PLAIN)


@kernel
def _equal_rows(matrix: _Parts) -> tuple[Ints, Ints]:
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
def _top_products(left: _Parts, right: _Parts, skip: _Parts, scale: Floats, count: int) -> _Parts:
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
def _add_row(left: _Parts, right: _Parts, row: int, total: Floats, touched: Ints) -> int:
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
def _products_at(left: _Parts, right: _Parts, width: int, starts: Ints, columns: Ints) -> Floats:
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


@kernel
def _dots_at(left: Floats, right: Floats, starts: Ints, columns: Ints) -> Floats:
    out = np.empty(len(columns), np.float32)
    for row in range(len(starts) - 1):
        for place in range(starts[row], starts[row + 1]):
            out[place] = np.dot(left[row], right[columns[place]])
    return out


@kernel
def _overlaps(left: _Parts, right: _Parts, rows: Ints, others: Ints) -> Floats:
    out = np.zeros(len(rows), np.float32)
    for pair in range(len(rows)):
        start, stop = left[0][rows[pair]], left[0][rows[pair] + 1]
        for cell in range(right[0][others[pair]], right[0][others[pair] + 1]):
            place = start + np.searchsorted(left[1][start:stop], right[1][cell])
            if place < stop and left[1][place] == right[1][cell]:
                out[pair] += left[2][place] * right[2][cell]
    return out
