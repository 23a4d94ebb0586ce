"""Compiled loops of the search for rows. Import this module late: Numba is slow to load.

Callers make the arrays, since each NumPy function in a kernel adds to its time to compile.
"""

import numpy as np

from recleak.core.arrays import Floats, Ints
from recleak.core.compiled import kernel


@kernel
def find_facts(item: Ints, fortnight: Ints, first: Ints, fortnights: Ints, facts: Ints) -> None:
    """The fact that each cell shows, or -1. Item `i` has the rising `fortnights[first[i]:...]`."""
    for cell in range(len(item)):
        low, size = first[item[cell]], first[item[cell] + 1] - first[item[cell]]
        while size > 1:
            low += (size >> 1) * (fortnights[low + (size >> 1)] <= fortnight[cell])
            size -= size >> 1
        facts[cell] = low if size and fortnights[low] == fortnight[cell] else -1


@kernel
def list_by_fact(
    user: Ints, fact: Ints, drawn: Floats, p_like: Floats, ends: Ints, rows: Ints, chances: Floats
) -> None:
    """List the rows that show each fact, and the chance of drawing it from each: a counting sort.

    List `2 f` is for the fact `f` with a dislike, and the next for it with a like. An empty
    `p_like` puts all in the first. With no room in `rows`, it only moves the lists' `ends`.
    """
    for cell in range(len(user)):
        if fact[cell] >= 0 and drawn[cell] > 0:
            like = p_like[cell] if len(p_like) else 0.0
            for value in range(1 if like == 1 else 0, 2 if like > 0 else 1):
                own = 2 * fact[cell] + value
                if len(rows):
                    rows[ends[own]] = user[cell]
                    chances[ends[own]] = drawn[cell] * (like if value else 1 - like)
                ends[own] += 1


@kernel
def rank_rows(
    starts: Ints,
    rows: Ints,
    evidence: Floats,
    known: Ints,
    ends: Ints,
    terms: tuple[Floats, Floats, Floats],
    room: tuple[Floats, Ints],
    best: Ints,
    scores: Floats,
) -> None:
    """The loop of `linkage.best_rows`. `room` is for each row's total, and the rows touched."""
    (of_person, of_row, scale), (totals, touched) = terms, room
    steps, people, keep = best.shape
    for person in range(people):
        count = 0
        for step in range(steps):
            for turn in range(ends[person, step], ends[person, step + 1]):
                fact = known[turn]
                for entry in range(np.uint64(starts[fact]), np.uint64(starts[fact + 1])):
                    row = touched[np.uint32(count)] = np.uint32(rows[entry])
                    count += totals[row] == 0
                    totals[row] += evidence[entry]
            leaders, leads, least = best[step, person], scores[step, person], -np.inf
            for place in range(count):
                row, rank = touched[place], keep - 1
                score = (totals[row] - of_person[person] - of_row[row]) * scale[row]
                if score > least:
                    while rank and score > leads[rank - 1]:
                        leaders[rank], leads[rank] = leaders[rank - 1], leads[rank - 1]
                        rank -= 1
                    leaders[rank], leads[rank] = row, score
                    least = leads[keep - 1]
        for place in range(count):
            totals[touched[place]] = 0
