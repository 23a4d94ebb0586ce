"""Compiled loops of the cell models. Import this module late: Numba is slow to load."""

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
    for user in np.flatnonzero(scale):
        row, stop = out[user], starts[user + 1]
        # Four cells at a time, so that their rows are fetched from memory together.
        rest = stop - (stop - starts[user]) % 4
        for cell in range(starts[user], rest, 4):
            a, b, c, d = item[cell], item[cell + 1], item[cell + 2], item[cell + 3]
            wa, wb, wc, wd = weights[cell], weights[cell + 1], weights[cell + 2], weights[cell + 3]
            for k in range(len(row)):
                row[k] += wa * dense[a, k] + wb * dense[b, k] + wc * dense[c, k] + wd * dense[d, k]
        for cell in range(rest, stop):
            a, wa = item[cell], weights[cell]
            for k in range(len(row)):
                row[k] += wa * dense[a, k]
        for k in range(len(row)):
            row[k] *= scale[user]


@_vector_kernel
def transposed_product(
    starts: Ints, item: Ints, weights: Floats, scale: Floats, dense: Floats, out: Floats
) -> None:
    """Put `matrix.T @ dense` in a zeroed `out`, for the matrix of `product`."""
    for user in np.flatnonzero(scale):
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
) -> Floats:
    """Depths by cells. The last five arguments are the fields of a `LowRankModel`."""
    out = np.empty((4, len(user)), dtype=np.float32)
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
        for depth, total in enumerate((first, second, third, fourth)):
            echo = leverage[part, column, depth]
            out[depth, cell] = (total - own[cell] * echo) / max(1 - echo, 0.1)
    return out


@kernel
def weight_within(
    starts: Ints, items: Ints, weights: Floats, user: Ints, item: Ints, reach: int
) -> Floats:
    """For sorted pairs, the weight of the user's cells within `reach` items: a sliding window."""
    near, first, last, stop, total = np.empty(len(user), dtype=np.float32), 0, 0, 0, 0.0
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
        near[pair] = total
    return near
