"""Compiled loops of the cell models. Import this module late: Numba is slow to load.

Callers make the arrays, since each NumPy function in a kernel adds to its time to compile.
"""

from functools import partial

import numpy as np

from recleak.core.arrays import Floats, Ints
from recleak.core.compiled import kernel

_vector_kernel = partial(kernel, vector=True)


@_vector_kernel
def product(
    starts: Ints, item: Ints, weights: Floats, scale: Floats, dense: Floats, out: Floats
) -> None:
    """Put `matrix @ dense` in a zeroed `out`. The matrix is `weights`, with scaled rows."""
    for user in range(len(scale)):
        if not scale[user]:
            continue
        row, stop = out[user], starts[user + 1]
        # Two cells at a time, so that their rows are fetched from memory together.
        for cell in range(starts[user], stop, 2):
            second, factor = cell + (cell + 1 < stop), scale[user]
            a, b = np.uint32(item[cell]), np.uint32(item[second])
            wa, wb = factor * weights[cell], factor * weights[second] * (second > cell)
            for k in range(len(row)):
                row[k] += wa * dense[a, k] + wb * dense[b, k]


@_vector_kernel
def transposed_product(
    starts: Ints, item: Ints, weights: Floats, scale: Floats, dense: Floats, out: Floats
) -> None:
    """Put `matrix.T @ dense` in a zeroed `out`, for the matrix of `product`."""
    for user in range(len(scale)):
        if not scale[user]:
            continue
        row = dense[user]
        for cell in range(starts[user], starts[user + 1]):
            weight, column = scale[user] * weights[cell], np.uint32(item[cell])
            for k in range(len(row)):
                out[column, k] += weight * row[k]


@_vector_kernel
def predict_cells(
    user: Ints,
    item: Ints,
    own: Floats,
    fold: Ints,
    users: Floats,
    items: Floats,
    mixing: Floats,
    leverage: Floats,
    out: Floats,
) -> None:
    """Depths by cells. `fold` to `leverage` are the fields of a `LowRankModel`."""
    for cell in range(len(user)):
        row, column = np.uint32(user[cell]), np.uint32(item[cell])
        part = np.uint32(fold[row])
        first = second = third = fourth = np.float32(0)
        for k in range(users.shape[1]):
            term = users[row, k] * items[part, column, k]
            first += term * mixing[part, 0, k]
            second += term * mixing[part, 1, k]
            third += term * mixing[part, 2, k]
            fourth += term * mixing[part, 3, k]
        out[0, cell], out[1, cell], out[2, cell], out[3, cell] = first, second, third, fourth
        for depth in range(len(out)):
            echo = leverage[part, column, depth]
            out[depth, cell] = (out[depth, cell] - own[cell] * echo) / (
                1 - echo if echo < 0.9 else 0.1
            )


@kernel
def add_weight_within(
    starts: Ints, items: Ints, weights: Floats, user: Ints, item: Ints, reach: int, near: Floats
) -> None:
    """For sorted pairs, the weight of the user's cells within `reach` items: a sliding window."""
    first, last, stop, total = 0, 0, 0, 0.0
    for pair in range(len(user)):
        if pair == 0 or user[pair] != user[pair - 1]:
            first = last = starts[user[pair]]
            stop, total = starts[user[pair] + 1], 0.0
        while last < stop and items[last] <= item[pair] + reach:
            total += weights[last]
            last += 1
        while first < last and items[first] < item[pair] - reach:
            total -= weights[first]
            first += 1
        near[pair] += total
