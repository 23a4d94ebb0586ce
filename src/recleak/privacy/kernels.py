"""Compiled loops over cells. Import this module late: Numba is slow to load."""

import numpy as np

from recleak.core.arrays import Bools, Floats, Ints, Numbers
from recleak.core.compiled import kernel


@kernel
def find_cells(starts: Ints, items: Ints, user: Ints, item: Ints) -> Ints:
    """The place of each pair among the cells, or -1. It is a merge while a user's items rise."""
    places, place, stop = np.empty(len(user), dtype=np.int32), 0, 0
    for pair in range(len(user)):
        if pair == 0 or user[pair] != user[pair - 1] or item[pair] < item[pair - 1]:
            place, stop = starts[max(user[pair], 0)], starts[user[pair] + 1]
        while place < stop and items[place] < item[pair]:
            place += 1
        places[pair] = place if place < stop and items[place] == item[pair] else -1
    return places


@kernel
def merge_cells(
    one: tuple[Ints, Ints, Bools], other: tuple[Ints, Ints, Bools]
) -> tuple[Ints, Bools]:
    """From two sets of starts, items and likes to the items and likes of both, in order."""
    (starts, items, liked), (other_starts, other_items, other_liked) = one, other
    size, mine, theirs = len(items) + len(other_items), 0, 0
    all_items, all_liked = np.empty(size, dtype=np.int32), np.empty(size, dtype=np.bool_)
    for user in range(1, len(starts)):
        stop, other_stop = starts[user], other_starts[user]
        for place in range(mine + theirs, stop + other_stop):
            if theirs == other_stop or (mine < stop and items[mine] < other_items[theirs]):
                all_items[place], all_liked[place] = items[mine], liked[mine]
                mine += 1
            else:
                all_items[place], all_liked[place] = other_items[theirs], other_liked[theirs]
                theirs += 1
    return all_items, all_liked


@kernel
def sums_by(owner: Ints, values: Numbers, size: int) -> Floats:
    """`np.bincount`, without its 64-bit copies of both arrays."""
    sums = np.zeros(size)
    for place in range(len(owner)):
        sums[np.uint32(owner[place])] += values[place]
    return sums


@kernel
def mark_top(starts: Ints, scores: Floats, counts: Ints) -> Bools:
    """Mark the highest scores of each run. The cut is found by quickselect."""
    marked = np.zeros(len(scores), dtype=np.bool_)
    pool = np.empty(np.diff(starts).max() if len(counts) else 0)
    for run in range(len(counts)):
        start, stop = starts[run], starts[run + 1]
        wanted = min(counts[run], stop - start)
        if wanted <= 0:
            continue
        size, cut = stop - start, 0.0
        for place in range(size):
            pool[place] = scores[start + place]
        while size:
            cut, above, level = pool[size // 2], 0, 0
            for place in range(size):
                above += pool[place] > cut
                level += pool[place] == cut
            if above < wanted <= above + level:
                wanted -= above
                break
            go_up, kept = wanted <= above, 0
            wanted -= 0 if go_up else above + level
            for place in range(size):
                score = pool[kept] = pool[place]
                kept += score > cut if go_up else score < cut
            size = kept
        for place in range(start, stop):
            tied = scores[place] == cut
            marked[place] = (scores[place] > cut) | (tied & (wanted > 0))
            wanted -= tied
    return marked
