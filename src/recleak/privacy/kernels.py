"""Compiled loops. Import this module late: Numba is slow to load."""

import numpy as np

from recleak.core.arrays import Bools, Floats, Ints
from recleak.core.compiled import kernel
from recleak.privacy.keys import scramble

_scramble = kernel(scramble)


@kernel
def draws_below(user_words: Ints, item_words: Ints, limits: Ints, pairs: Ints) -> int:
    """Count the cells whose draw is below their user's limit, and list as many as fit."""
    found, n_items = 0, len(item_words)
    hits = np.zeros(n_items + 8 - n_items % 8, dtype=np.uint8)
    eights = hits.view(np.uint64)
    for user in range(len(user_words)):
        word, limit = user_words[user], limits[user]
        # With no branch in it, this loop runs on vector instructions.
        for item in range(n_items):
            hits[item] = _scramble(word + item_words[item]) < limit
        for eight in range(len(eights)):
            if eights[eight]:
                for item in range(8 * eight, 8 * eight + 8):
                    if found < len(pairs):
                        pairs[found] = user * n_items + item
                    found += 1 if hits[item] else 0
    return found


@kernel
def divide_draws(user_words: Ints, item_words: Ints, weights: Floats) -> None:
    """Replace each weight of a users-by-items block by its cell's draw over that weight."""
    for user in range(len(user_words)):
        row, word = weights[user], user_words[user]
        for item in range(len(item_words)):
            draw = np.int32(_scramble(word + item_words[item]) >> np.uint64(33))
            row[item] = np.float32(draw) / max(row[item], np.float32(1e-20))


@kernel
def count_below(values: Ints, limits: Ints, counts: Ints, start: int) -> None:
    """For rising `values` and rising `limits`, a merge in place of a search for each limit."""
    below = start
    for place in range(len(limits)):
        while below < len(values) and values[below] < limits[place]:
            below += 1
        counts[place] = below


@kernel
def mark_top(starts: Ints, scores: Floats, counts: Ints) -> Bools:
    """Mark the highest scores of each run. The cut is found by quickselect."""
    marked = np.zeros(len(scores), dtype=np.bool_)
    pool = np.empty(len(scores))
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
