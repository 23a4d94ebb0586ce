"""Sums along a sequence in which older terms fade."""

import numpy as np

from recleak.core.arrays import Floats, Ints
from recleak.core.compiled import kernel

_PRIOR_WEIGHT = 0.1


@kernel
def fading_products(
    own: Floats,
    vectors: Floats,
    code: Ints,
    weight: Floats,
    group: Ints,
    decays: Floats,
    step: int,
    slot: Ints,
    out: Floats,
) -> None:
    """An event's `own` vector times the fading, weighted sum of those before it in its group.

    With `step` -1, of those after it. `out` has a row for each decay, scaled to about equal
    variance, and an event's `slot` is its column there, or -1. `vectors` and `decays` stand side
    by side once for each row of `out`, which makes the inner loop long enough for SIMD.
    """
    width, total = own.shape[1], np.zeros(len(decays), np.float32)
    mass = np.zeros(len(out), np.float32)
    first = 0 if step > 0 else len(code) - 1
    for event in range(first, first + step * len(code), step):
        if event != first and group[event] != group[event - step]:
            total[:], mass[:] = 0, 0
        row, column, strength = np.uint32(code[event]), slot[event], weight[event]
        for memory in range(len(out)):
            if column >= 0:
                product = np.float32(0)
                for axis in range(width):
                    product += own[row, axis] * total[np.uint64(memory * width + axis)]
                out[memory, column] = product / np.sqrt(mass[memory] + np.float32(_PRIOR_WEIGHT))
            mass[memory] = decays[np.uint64(memory * width)] * mass[memory] + np.float32(1)
        for lane in range(len(total)):
            total[lane] = decays[lane] * total[lane] + strength * vectors[row, lane]
