"""Find a person's row from a few of her items (Narayanan and Shmatikov 2008).

The attacker knows the release, and some of the person's items, perhaps with whether she liked each
and in which fortnight. Each fact was either drawn from the person's row or is a mistake. A row's
score is the log likelihood ratio of the facts, so a rare fact in a short row counts most.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal, TypeAlias

import numpy as np

from recleak.core.arrays import Bools, Floats, Ints
from recleak.data.ratings import NANOSECONDS
from recleak.privacy.attacks.base import Guess
from recleak.privacy.cells import Cells

Detail: TypeAlias = Literal["items", "likes", "dates"]
"""What is known of each item. Each level includes those before it, where the data has them."""

CANDIDATES = 8
"""The rows that are kept for each person. The others hold next to none of the posterior."""
_FORTNIGHT = 14 * 86_400 * NANOSECONDS
_LEAST_MISTAKES = 0.02
"""No fact is trusted wholly, so that one mistake cannot rule out the right row."""
_ABOVE_ONE = np.nextafter(np.float32(1), np.float32(2))
"""So that every fact adds something to the score of a row that shows it."""


@dataclass(frozen=True)
class AuxiliaryKnowledge:
    """What the attacker could know of some people, in the order in which she would learn it."""

    people: int
    person: Ints
    turn: Ints
    """With k known items, she has the facts whose turn is below k."""
    item: Ints
    liked: Bools | None
    time: Ints | None
    wrong_share: float = 0.0


@dataclass(frozen=True)
class Matches:
    """People by candidate rows, the best first. A missing candidate is row -1, with score 0."""

    rows: Ints
    scores: Floats

    @property
    def single_row(self) -> Ints:
        """The best row where it beats every other, and else -1."""
        return np.where(self.scores[:, 0] > self.scores[:, 1], self.rows[:, 0], -1)

    @property
    def posterior(self) -> Floats:
        odds = np.exp(self.scores - self.scores[:, :1])
        return np.asarray(odds / odds.sum(axis=1, keepdims=True))


def link(
    release: Guess,
    facts: AuxiliaryKnowledge,
    counts: Sequence[int],
    detail: Detail,
    show_rate: float,
) -> list[Matches]:
    """The best rows for each of these rising numbers of known items.

    `show_rate` is the chance that a real rating is shown.
    """
    cells, mistakes = release.cells, max(1 - show_rate * (1 - facts.wrong_share), _LEAST_MISTAKES)
    known = np.flatnonzero(facts.turn < counts[-1])
    turns = facts.person[known].astype(np.int64) * counts[-1] + facts.turn[known]
    known, turns = known[np.argsort(turns)], np.sort(turns)
    ends = np.searchsorted(turns, np.add.outer(np.arange(facts.people) * counts[-1], [0, *counts]))
    time = facts.time[known] if detail == "dates" and facts.time is not None else None
    of_known, of_cells = _numbered_facts(facts.item[known], time, cells)
    count, of_known, p_like = int(of_known.max()) + 1, 2 * of_known, release.p_real[:0]
    if detail != "items" and facts.liked is not None:
        of_known, p_like = of_known + facts.liked[known], release.likes
    by_fact = _evidence(release, of_cells, count, p_like, trust=(1 - mistakes) / mistakes)
    terms = np.zeros(facts.people), np.zeros(cells.n_users), np.ones(cells.n_users)
    return best_rows(by_fact, of_known, ends, terms)


def best_rows(
    by_fact: tuple[Ints, Ints, Floats],
    known: Ints,
    ends: Ints,
    terms: tuple[Floats, Floats, Floats],
) -> list[Matches]:
    """For each step, the best of the rows that share a fact with each person.

    `by_fact` is the three arrays of a CSR matrix of positive evidence, facts by rows. In step `s`,
    person `p` adds the facts `known[ends[p, s] : ends[p, s + 1]]`. A score is the evidence, less
    the person's term and the row's, times the row's last term.
    """
    from recleak.privacy.attacks.linkage_kernels import rank_rows

    shape, count = (ends.shape[1] - 1, len(ends), CANDIDATES), len(terms[1])
    rows, scores = np.full(shape, -1), np.full(shape, -np.inf)
    room = np.zeros(count), np.empty(count + 1, dtype=np.uint32)
    rank_rows(*by_fact, known, ends, terms, room, rows, scores)
    return list(map(Matches, rows, np.where(rows >= 0, scores, 0.0)))


def _evidence(
    release: Guess, fact: Ints, facts: int, p_like: Floats, *, trust: float
) -> tuple[Ints, Ints, Floats]:
    """Each fact's log likelihood ratio in each row. `trust` is the odds against a mistake."""
    from recleak.privacy.attacks.linkage_kernels import list_by_fact

    cells, sizes = release.cells, np.zeros(2 * facts, dtype=np.int64)
    drawn = np.repeat((1 / np.maximum(release.per_user, 1e-30)).astype(np.float32), cells.per_user)
    drawn *= release.p_real
    columns = cells.user, fact, drawn, p_like.astype(np.float32, copy=False)
    list_by_fact(*columns, sizes, cells.user[:0], drawn[:0])
    starts = np.append(0, np.cumsum(sizes))
    rows, ratios = np.empty(starts[-1], np.int32), np.empty(starts[-1], np.float32)
    list_by_fact(*columns, starts[:-1].copy(), rows, ratios)
    usual = np.maximum(np.add.reduceat(ratios, starts[:-1][sizes > 0]), 1e-20) / cells.n_users
    ratios *= np.repeat(np.float32(trust) / usual, sizes[sizes > 0])
    ratios += _ABOVE_ONE
    return starts, rows, np.log(ratios, out=ratios)


def _numbered_facts(item: Ints, time: Ints | None, cells: Cells) -> tuple[Ints, Ints]:
    """A number for each known item, or item and fortnight, and for the cells that show one."""
    from recleak.privacy.attacks.linkage_kernels import find_facts

    if time is None or cells.time is None:
        items, of_known = np.unique(item, return_inverse=True)
        number = np.full(cells.n_items, -1, dtype=np.int32)
        number[items] = np.arange(len(items))
        return of_known, number[cells.item]
    known = np.column_stack([item, time // _FORTNIGHT])
    _, firsts, of_known = np.unique(known @ [2**32, 1], return_index=True, return_inverse=True)
    items, fortnights = known[firsts].T.copy()
    shown = np.floor_divide(cells.time, _FORTNIGHT, out=np.empty_like(cells.item), casting="unsafe")
    first = np.searchsorted(items, np.arange(cells.n_items + 1))
    find_facts(cells.item, shown, first, fortnights, of_cells := np.empty_like(shown))
    return of_known, of_cells
