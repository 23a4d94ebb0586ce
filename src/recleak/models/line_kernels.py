"""The loops behind lines and their windows."""

import numpy as np

from recleak.core.arrays import Bools, Floats, Ints, Numbers
from recleak.core.compiled import kernel


@kernel
def counting_sort(rows: Ints, code: Ints, codes: int) -> Ints:
    """The `rows` by their `code`. Equal ones keep their order."""
    free = np.zeros(codes + 1, np.int32)
    for each in code:
        free[each + 1] += 1
    for each in range(codes):
        free[each + 1] += free[each]
    out = np.empty(len(rows), np.int32)
    for row in rows:
        out[free[code[row]]] = row
        free[code[row]] += 1
    return out


@kernel
def runs(values: Ints, within: Ints) -> tuple[Ints, Ints]:
    """Where each place's run starts and stops. A run ends where either column changes."""
    start, stop = np.empty(len(values), np.int32), np.empty(len(values), np.int32)
    first = 0
    for place in range(1, len(values) + 1):
        if place == len(values) or values[place] != values[first] or within[place] != within[first]:
            for member in range(first, place):
                start[member], stop[member] = first, place
            first = place
    return start, stop


@kernel
def first_reaching(level: Ints, wanted: Ints, start: Ints, stop: Ints) -> Ints:
    """For each place, the first in its group with the level that `wanted` gives for its own."""
    out, found = np.empty(len(level), np.int32), 0
    for place in range(len(level)):
        found, least = max(found, start[place]), wanted[level[place]]
        while found < stop[place] and level[found] < least:
            found += 1
        out[place] = found
    return out


@kernel
def running_total(values: Numbers) -> Floats:
    """Totals of the first 0, 1, 2, ... values, from which a window takes its own in one step."""
    running, total = np.empty(len(values) + 1), 0.0
    running[0] = 0
    for place in range(len(values)):
        total += values[place]
        running[place + 1] = total
    return running


@kernel
def means_nearby(values: Floats, known: Bools, starts: Ints, stops: Ints, prior: float) -> Floats:
    """For each place, the shrunken mean of the other known values in its several windows."""
    totals, counts = running_total(values), running_total(known)
    out = np.empty(len(values), np.float32)
    for place in range(len(values)):
        total, count = 0.0, 0.0
        for window in range(len(starts)):
            start, stop = starts[window, place], stops[window, place]
            is_inside = start <= place < stop
            total += totals[stop] - totals[start] - is_inside * values[place]
            count += counts[stop] - counts[start] - is_inside * known[place]
        out[place] = total / (count + prior * len(starts))
    return out
