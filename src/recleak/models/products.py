"""Parts of a matrix product that would be too large to hold: its largest cells, or chosen ones."""

from typing import Any, Final, TypeAlias

import numpy as np
from scipy.sparse import csr_array, eye_array

from recleak.core.arrays import Floats, Ints, Numbers
from recleak.models import product_kernels as kernels

Sparse: TypeAlias = "csr_array[Any]"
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
    starts, columns, values = kernels.top_products(
        next(parts), next(parts), next(parts), scale.astype(np.float32), min(count, shape[1])
    )
    # SciPy would otherwise sort in place when it pleases, under the feet of other threads.
    return csr_array((values, columns, starts.astype(np.int32)), shape).sorted_indices()


def products_at(left: Sparse, right: Sparse, cells: Sparse) -> Floats:
    """The values of `left @ right` in the stored cells of a third matrix, in their order."""
    return kernels.products_at(_parts(left), _parts(right), right.shape[1], *_parts(cells)[:2])


def dots_at(left: Floats, right: Floats, cells: Sparse) -> Floats:
    """The same for `left @ right.T`, where both are dense. `left` may be a stack of matrices."""
    stack = np.require(left if left.ndim == 3 else left[np.newaxis], np.float32, _PLAIN)
    dots = kernels.dots_at(stack, np.require(right, np.float32, _PLAIN), *_parts(cells)[:2])
    return dots.reshape(*left.shape[:-2], cells.nnz)


def overlaps(left: Sparse, right: Sparse, rows: Ints, others: Ints) -> Floats:
    """`left @ right.T` at pairs of rows. Those of `right` should be short."""
    pairs = (np.require(each, np.int64, _PLAIN) for each in (rows, others))
    return kernels.overlaps(_parts(left.sorted_indices()), _parts(right), next(pairs), next(pairs))


def _parts(matrix: Sparse) -> kernels.Parts:
    """One set of types, so that each kernel is compiled once. Unsigned indices need no check."""
    columns = np.require(matrix.indices, np.int32, _PLAIN).view(np.uint32)
    starts, values = np.require(matrix.indptr, np.int64, _PLAIN), matrix.data
    return starts, columns, np.require(values, np.float32, _PLAIN)
