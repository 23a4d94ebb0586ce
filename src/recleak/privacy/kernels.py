"""Compiled loops over cells. Import this module late: Numba is slow to load.

Callers make the arrays, since each NumPy function in a kernel adds to its time to compile.
"""

import numpy as np

from recleak.core.arrays import Bools, Floats, Ints, Numbers
from recleak.core.compiled import kernel


@kernel
def find_cells(starts: Ints, items: Ints, user: Ints, item: Ints, places: Ints) -> None:
    """The place of each pair among the cells, or -1. It is a merge while a user's items rise."""
    place = stop = 0
    for pair in range(len(user)):
        if pair == 0 or user[pair] != user[pair - 1] or item[pair] < item[pair - 1]:
            place, stop = starts[user[pair]], starts[user[pair] + 1]
        while place < stop and items[place] < item[pair]:
            place += 1
        places[pair] = place if place < stop and items[place] == item[pair] else -1


@kernel
def merge_cells(
    starts: Ints, items: Ints, other_starts: Ints, other_items: Ints, is_first: Bools
) -> None:
    """Mark the places that the first set of cells takes, once the two are in order."""
    mine = theirs = 0
    for user in range(1, len(starts)):
        stop, other_stop = starts[user], other_starts[user]
        for place in range(mine + theirs, stop + other_stop):
            first = theirs == other_stop or (mine < stop and items[mine] < other_items[theirs])
            is_first[place], mine, theirs = first, mine + first, theirs + 1 - first


@kernel
def add_by(owner: Ints, values: Numbers, sums: Floats) -> None:
    """`np.bincount`, without its 64-bit copies of both arrays."""
    for place in range(len(owner)):
        sums[np.uint32(owner[place])] += values[place]


@kernel
def mark_top(starts: Ints, scores: Floats, counts: Ints, pool: Floats, marked: Bools) -> None:
    """Mark the highest scores of each run. The cut is found by quickselect, in a copy: `pool`."""
    for run in range(len(counts)):
        start, stop = starts[run], starts[run + 1]
        wanted, end, cut = counts[run], stop, np.inf
        while wanted and end > start:
            cut, above, level = pool[(start + end) >> 1], 0, 0
            for place in range(start, end):
                above += pool[place] > cut
                level += pool[place] == cut
            if above < wanted <= above + level:
                wanted -= above
                break
            go_up, kept = wanted <= above, start
            wanted -= 0 if go_up else above + level
            for place in range(start, end):
                score = pool[kept] = pool[place]
                kept += score > cut if go_up else score < cut
            end = kept
        for place in range(start, stop):
            tied = scores[place] == cut
            marked[place] = (scores[place] > cut) | (tied & (wanted > 0))
            wanted -= tied
