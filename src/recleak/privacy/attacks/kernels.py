"""Compiled loops of the attacks. Import this module late: Numba is slow to load."""

import numpy as np

from recleak.core.arrays import Floats, Ints
from recleak.core.compiled import kernel

_LEAST_RATIO = np.nextafter(np.float32(1), np.float32(2))
"""Above 1, so that every fact adds something to the score of a row that shows it."""


@kernel
def fake_moments(odds: Floats, pool: Ints, scale: Floats) -> tuple[Floats, Floats]:
    """The mean and variance of each pool's fakes, once its odds of being real are scaled."""
    mean, variance = np.zeros(len(scale)), np.zeros(len(scale))
    for cell in range(len(odds)):
        own = np.uint32(pool[cell])
        p_fake = np.divide(1.0, 1.0 + odds[cell] * scale[own])
        mean[own] += p_fake
        variance[own] += p_fake * (1 - p_fake)
    return mean, variance


@kernel
def find_facts(item: Ints, fortnight: Ints, first: Ints, fortnights: Ints) -> Ints:
    """The fact that each cell shows, or -1. Item `i` has the rising `fortnights[first[i]:...]`."""
    facts = np.full(len(item), -1, dtype=np.int32)
    for cell in range(len(item)):
        low, size = first[item[cell]], first[item[cell] + 1] - first[item[cell]]
        while size > 1:
            low += (size >> 1) * (fortnights[low + (size >> 1)] <= fortnight[cell])
            size -= size >> 1
        if size and fortnights[low] == fortnight[cell]:
            facts[cell] = low
    return facts


@kernel
def ratios_by_fact(
    user: Ints,
    fact: Ints,
    p_real: Floats,
    p_like: Floats,
    lengths: Floats,
    facts: int,
    trust: float,
) -> tuple[Ints, Ints, Floats]:
    """Each fact's likelihood ratio in the rows that show it, as the arrays of a CSR matrix.

    Row `2 f` is for the fact `f` with a dislike, and the next for it with a like. An empty `p_like`
    puts all in the first. `trust` is the odds against a mistake.
    """
    starts, totals = np.zeros(2 * facts + 2, dtype=np.int64), np.zeros(2 * facts)
    rows, ratios = np.empty(0, dtype=np.int32), np.empty(0, dtype=np.float32)
    for is_counting in (True, False):
        for cell in range(len(user)):
            if fact[cell] < 0 or p_real[cell] == 0:
                continue
            like, drawn = p_like[cell] if len(p_like) else 0.0, p_real[cell] / lengths[user[cell]]
            first, last = int(like == 1), int(like > 0)
            for value in range(first, last + 1):
                place, chance = 2 * fact[cell] + value, drawn * (like if value else 1 - like)
                if is_counting:
                    starts[place + 2] += 1
                    totals[place] += chance
                else:
                    ratio = 1 + trust * len(lengths) * chance / totals[place]
                    rows[starts[place + 1]] = user[cell]
                    ratios[starts[place + 1]] = max(ratio, _LEAST_RATIO)
                    starts[place + 1] += 1
        if is_counting:
            starts = np.cumsum(starts)
            rows, ratios = np.empty(starts[-1], np.int32), np.empty(starts[-1], np.float32)
    return starts[:-1], rows, ratios


@kernel
def best_rows(
    by_fact: tuple[Ints, Ints, Floats],
    known: Ints,
    ends: Ints,
    offsets: tuple[Floats, Floats],
    scale: Floats,
    keep: int,
) -> tuple[Ints, Floats]:
    """Steps by people by the `keep` best rows that share a fact, and their scores.

    `by_fact` is a CSR matrix of positive evidence. In step `s`, person `p` adds the facts
    `known[ends[p, s] : ends[p, s + 1]]`. A score is the evidence, less the `offsets` of the person
    and of the row, times the row's `scale`.
    """
    (starts, rows, evidence), (of_person, of_row) = by_fact, offsets
    people, steps = len(ends), ends.shape[1] - 1
    best, scores = np.full((steps, people, keep), -1), np.full((steps, people, keep), -np.inf)
    totals, touched = np.zeros(len(scale)), np.empty(len(scale) + 1, dtype=np.uint32)
    for person in range(people):
        count = 0
        for step in range(steps):
            for fact in known[ends[person, step] : ends[person, step + 1]]:
                for entry in range(np.uint64(starts[fact]), np.uint64(starts[fact + 1])):
                    row = touched[np.uint32(count)] = np.uint32(rows[entry])
                    count += totals[row] == 0
                    totals[row] += evidence[entry]
            leaders, leads = best[step, person], scores[step, person]
            for row in touched[:count]:
                score, rank = (totals[row] - of_person[person] - of_row[row]) * scale[row], keep - 1
                if score > leads[rank]:
                    while rank and score > leads[rank - 1]:
                        leaders[rank], leads[rank] = leaders[rank - 1], leads[rank - 1]
                        rank -= 1
                    leaders[rank], leads[rank] = row, score
        for row in touched[:count]:
            totals[row] = 0
    return best, scores
