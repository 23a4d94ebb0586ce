"""Compiled draws. Each user's key is a row of two words."""

import numpy as np

from recleak.core.arrays import Floats, Ints
from recleak.core.compiled import kernel
from recleak.core.prf import siphash

_siphash = kernel(siphash, inline=True)
_EIGHT_BYTES = np.uint64(8 << 56)


@kernel
def _draw_row(format_1: bool, key: Ints, words: Ints, draws: Ints) -> None:
    """With no branch in them, these loops run on vector instructions."""
    low, high = key[0], key[1]
    if not format_1:
        for place in range(len(words)):
            draws[place] = _siphash(low, high, words[place], _EIGHT_BYTES)
        return
    # The SplitMix64 finaliser, which is no vetted pseudorandom function.
    for place in range(len(words)):
        word = low + words[place]
        word = (word ^ (word >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
        word = (word ^ (word >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
        draws[place] = word ^ (word >> np.uint64(31))


@kernel
def draw_runs(format_1: bool, keys: Ints, starts: Ints, words: Ints, draws: Ints) -> None:
    """A draw for each word. User `u` has those from `starts[u]` up to `starts[u + 1]`."""
    for user in range(len(keys)):
        start, stop = starts[user], starts[user + 1]
        _draw_row(format_1, keys[user], words[start:stop], draws[start:stop])


@kernel
def draws_below(
    format_1: bool, keys: Ints, words: Ints, limits: Ints, draws: Ints, pairs: Ints
) -> int:
    """Count the cells whose draw is below their user's limit, and list as many as fit.

    `draws` is room for one row.
    """
    found = 0
    for user in range(len(limits)):
        if not limits[user]:
            continue
        _draw_row(format_1, keys[user], words, draws)
        limit = limits[user]
        for item in range(len(words)):
            if draws[item] < limit:
                if found < len(pairs):
                    pairs[found] = user * len(words) + item
                found += 1
    return found


@kernel
def divide_draws(format_1: bool, key: Ints, words: Ints, weights: Floats) -> None:
    """Replace each weight of one user's row by its cell's draw over that weight."""
    draws = np.empty_like(words)
    _draw_row(format_1, key, words, draws)
    for item in range(len(words)):
        draw = np.float32(np.int32(draws[item] >> np.uint64(33)))
        weights[item] = np.divide(draw, max(weights[item], np.float32(1e-20)))
